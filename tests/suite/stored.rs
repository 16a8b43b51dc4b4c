//! Against what nilearn, scikit-learn, neuroCombat, scipy and statsmodels gave (`tests/cases/make.py`).

use bnkit::api;
use bnkit::base::linalg::double;
use bnkit::cohort::{Cohort, edges};
use bnkit::io::archive::Archive;
use bnkit::stats::hypothesis::Regression;
use ndarray::{Array2, ArrayD, Axis};
use serde_json::{Value, json};

use crate::support::*;

fn case(name: &str) -> ArrayD<f64> {
    Archive::open(&project("tests/cases/cases.npz"))
        .unwrap()
        .read(name)
        .unwrap()
        .numbers()
        .unwrap()
        .clone()
}

fn cohort(options: Value) -> Cohort {
    let series: Vec<Array2<f64>> = case("series")
        .outer_iter()
        .map(|one| one.to_owned().into_dimensionality().unwrap())
        .collect();
    let column = |name| case(name).into_iter().collect::<Vec<_>>();
    from_series(&series, and(json!({"columns": {"label": column("label"), "site": column("site"), "age": column("age")}}), options)).unwrap()
}

fn harmonised(options: Value) -> Array2<f64> {
    let matrices =
        double(&api::connectivity(&cohort(options), &json!({"harmonise": true}), None).unwrap().1);
    Array2::from_shape_vec((48, 55), matrices.outer_iter().flat_map(edges::from_matrix).collect())
        .unwrap()
}

#[test]
fn connectivity_matches_nilearn() {
    for (kind, tolerance) in [
        ("pearson", 1e-6),
        ("fisher", 1e-5),
        ("ledoit_wolf", 1e-6),
        ("partial", 1e-5),
        ("tangent", 3e-4),
    ] {
        let (_, found) =
            api::connectivity(&cohort(json!({})), &json!({"connectivity": kind}), None).unwrap();
        assert_near(&double(&found), &case(kind), tolerance);
    }
}

#[test]
fn combat_matches_neurocombat() {
    assert_near(&harmonised(json!({})), &case("combat"), 2e-5);
    // neuroCombat puts the covariate's effect back, so the two differ by a multiple of it.
    let difference = harmonised(json!({"covariates": "age"}))
        - case("combat_age").into_dimensionality::<ndarray::Ix2>().unwrap();
    let basis = Regression::new(
        &[0.0; 48],
        case("age").insert_axis(Axis(1)).into_dimensionality().unwrap().view(),
    )
    .basis;
    assert!(difference.iter().any(|gap| gap.abs() > 0.01));
    assert_near(&Regression::residuals(&basis, difference), &Array2::zeros((48, 55)), 2e-5);
}

#[test]
fn linear_matches_scikit_learn() {
    for (name, label, options, key, tolerance) in [
        ("logistic", "label", json!({"penalty": 0.5}), "probabilities", 1e-5),
        (
            "balanced",
            "label",
            json!({"penalty": 0.5, "class_weight": "balanced"}),
            "probabilities",
            1e-5,
        ),
        ("multinomial", "site", json!({"penalty": 0.5}), "probabilities", 1e-5),
        ("ridge", "age", json!({"penalty": 0.5}), "value", 1e-3),
        ("ridge_cv", "age", json!({"penalty": 0}), "value", 1e-3),
    ] {
        let all = cohort(json!({"label": label}));
        let options = and(
            json!({"model": "linear", "preset": "reference", "connectivity": "pearson"}),
            options,
        );
        let model = api::fit(&all.select(&(0..36).collect::<Vec<_>>()), &options, None).unwrap();
        let result =
            api::predict(&model, &all.select(&(36..48).collect::<Vec<_>>()), &Value::Null, None)
                .unwrap();
        assert_near(result.values(&format!("predictions.{key}")), &case(name), tolerance);
    }
}

#[test]
fn group_statistics_match_statsmodels_and_scipy() {
    let result =
        api::compare(&cohort(json!({"covariates": "age"})), &json!({"permutations": 499}), None)
            .unwrap();
    let ols = case("ols");
    let (slope, t, deviation) =
        (ols.index_axis(Axis(1), 0), ols.index_axis(Axis(1), 1), ols.index_axis(Axis(1), 2));
    assert_near(result.values("edges.difference"), slope.view(), 1e-5);
    assert_near(result.values("edges.t"), t, 1e-4);
    assert_near(result.values("edges.effect_size"), &(&slope / &deviation), 1e-4);
    assert_near(result.values("edges.p_value"), &case("ols_p"), 1e-4);
    assert_near(result.values("edges.q_value"), &case("ols_q"), 1e-4);
    assert!(
        result
            .values("edges.p_fwe")
            .iter()
            .zip(result.values("edges.p_value"))
            .all(|(strict, plain)| strict >= plain)
    );
    for (line, name) in result.items("demographics").iter().zip(["anova", "chi_squared"]) {
        assert_near(&[line.number("statistic"), line.number("p_value")], &case(name), 1e-9);
    }
    let first_edge: Vec<f64> = case("pearson").outer_iter().map(|matrix| matrix[[0, 1]]).collect();
    let effect = Regression::new(case("age").as_slice().unwrap(), Array2::zeros((48, 0)).view())
        .effect(&first_edge);
    assert_near(&[effect.r, effect.p], &case("pearson_test"), 1e-9);
}

#[test]
fn the_largest_statistic_controls_the_family_wise_error() {
    let rejections = (0..200).filter(|&seed| {
        let sites: Vec<usize> = (0..40)
            .map(|person| usize::from(person % 2 == 0 && person < 30 || person > 34))
            .collect();
        let values = noise(40, 28, seed)
            + Array2::from_shape_fn((40, 1), |(person, _)| 2.0 * sites[person] as f64);
        let cohort = from_edges(&values, json!({"labels": alternating(40), "site": sites}));
        api::compare(&cohort, &json!({"permutations": 99, "seed": seed}), None)
            .unwrap()
            .number("edges.significant_fwe")
            > 0.0
    });
    assert!((2..=16).contains(&rejections.count()));
}
