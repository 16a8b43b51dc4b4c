//! Against what nilearn, scikit-learn, neuroCombat, scipy and statsmodels gave, as stored by
//! `tests/cases/make.py`.

use bnkit::api;
use bnkit::base::linalg::{orthonormal, to_f64};
use bnkit::cohort::{Cohort, edges};
use bnkit::stats::hypothesis::{pearson, residuals, with_intercept};
use ndarray::{Array2, ArrayD};
use serde_json::{Value, json};

use crate::support::*;

/// The size of the stored cohort.
const PEOPLE: usize = 48;
const EDGES: usize = 55;

/// One of the stored arrays.
fn case(name: &str) -> ArrayD<f64> {
    stored("cases.npz", name)
}

fn matrix_case(name: &str) -> Array2<f64> {
    case(name).into_dimensionality().unwrap()
}

fn vector_case(name: &str) -> Vec<f64> {
    case(name).into_iter().collect()
}

fn cohort(options: Value) -> Cohort {
    let series: Vec<Array2<f64>> = case("series")
        .outer_iter()
        .map(|person| person.to_owned().into_dimensionality().unwrap())
        .collect();
    let columns = json!({
        "label": vector_case("label"),
        "site": vector_case("site"),
        "age": vector_case("age"),
    });
    from_series(&series, and(json!({"columns": columns}), options)).unwrap()
}

/// People x edges after ComBat, for the cohort with these options.
fn harmonised(options: Value) -> Array2<f64> {
    let (_, matrices) =
        api::connectivity(&cohort(options), &json!({"harmonise": true}), None).unwrap();
    let values = to_f64(&matrices).outer_iter().flat_map(edges::from_matrix).collect();
    Array2::from_shape_vec((PEOPLE, EDGES), values).unwrap()
}

#[test]
fn connectivity_matches_nilearn() {
    let cohort = cohort(json!({}));
    for (measure, tolerance) in [
        ("pearson", 1e-6),
        ("fisher", 1e-5),
        ("ledoit_wolf", 1e-6),
        ("partial", 1e-5),
        ("tangent", 3e-4),
    ] {
        let (_, matrices) =
            api::connectivity(&cohort, &json!({"connectivity": measure}), None).unwrap();
        assert_near(&to_f64(&matrices), &case(measure), tolerance);
    }
}

#[test]
fn combat_matches_neurocombat() {
    assert_near(&harmonised(json!({})), &case("combat"), 2e-5);

    // neuroCombat puts the covariate's effect back, so the two differ by a multiple of it.
    let difference = harmonised(json!({"covariates": "age"})) - matrix_case("combat_age");
    assert!(difference.iter().any(|gap| gap.abs() > 0.01));
    let ages = Array2::from_shape_vec((PEOPLE, 1), vector_case("age")).unwrap();
    let basis = orthonormal(with_intercept(ages.view()).view());
    assert_near(&residuals(&basis, difference), &Array2::zeros((PEOPLE, EDGES)), 2e-5);
}

#[test]
fn linear_matches_scikit_learn() {
    let linear = json!({"model": "linear", "preset": "reference", "connectivity": "pearson"});
    let balanced = json!({"penalty": 0.5, "class_weight": "balanced"});
    for (name, label, options, key, tolerance) in [
        ("logistic", "label", json!({"penalty": 0.5}), "probabilities", 1e-5),
        ("balanced", "label", balanced, "probabilities", 1e-5),
        ("multinomial", "site", json!({"penalty": 0.5}), "probabilities", 1e-5),
        ("ridge", "age", json!({"penalty": 0.5}), "value", 1e-3),
        ("ridge_cv", "age", json!({"penalty": 0}), "value", 1e-3),
    ] {
        let everyone = cohort(json!({"label": label}));
        let train = everyone.select(&Vec::from_iter(0..36));
        let test = everyone.select(&Vec::from_iter(36..PEOPLE));
        let model = api::fit(&train, &and(linear.clone(), options), None).unwrap();
        let result = api::predict(&model, &test, &Value::Null, None).unwrap();
        assert_near(result.values(&format!("predictions.{key}")), &case(name), tolerance);
    }
}

#[test]
fn group_statistics_match_statsmodels_and_scipy() {
    let cohort = cohort(json!({"covariates": "age"}));
    let result =
        api::compare(&cohort, &json!({"permutations": 499, "adjust": "none"}), None).unwrap();
    let ols = matrix_case("ols");
    let slope = ols.column(0);
    let t = ols.column(1);
    let deviation = ols.column(2);
    assert_near(result.values("edges.difference"), slope, 1e-5);
    assert_near(result.values("edges.t"), t, 1e-4);
    assert_near(result.values("edges.effect_size"), &(&slope / &deviation), 1e-4);
    assert_near(result.values("edges.p_value"), &case("ols_p"), 1e-4);
    assert_near(result.values("edges.q_value"), &case("ols_q"), 1e-4);
    for edge in 0..EDGES {
        assert!(result.values("edges.p_fwe")[edge] >= result.values("edges.p_value")[edge]);
    }

    for (row, name) in ["anova", "chi_squared"].into_iter().enumerate() {
        let line = &result.items("demographics")[row];
        assert_near(&[line.number("statistic"), line.number("p_value")], &case(name), 1e-9);
    }

    let first_edge: Vec<f64> = case("pearson").outer_iter().map(|matrix| matrix[[0, 1]]).collect();
    let test = pearson(&vector_case("age"), &first_edge);
    assert_near(&[test.statistic, test.p_value], &case("pearson_test"), 1e-9);
}

#[test]
fn the_largest_statistic_controls_the_family_wise_error() {
    // Site 1 holds most of the controls, and raises every edge.
    let sites: Vec<usize> = (0..40)
        .map(|person| usize::from((person % 2 == 0 && person < 30) || person > 34))
        .collect();
    let offsets = Array2::from_shape_fn((40, 1), |(person, _)| 2.0 * sites[person] as f64);
    let mut rejections = 0;
    for seed in 0..200 {
        let values = noise(40, 28, seed) + &offsets;
        let cohort = from_edges(&values, json!({"labels": alternating(40), "site": sites}));
        let options = json!({"permutations": 99, "seed": seed});
        let result = api::compare(&cohort, &options, None).unwrap();
        rejections += usize::from(result.number("edges.significant_fwe") > 0.0);
    }
    assert!((2..=16).contains(&rejections), "{rejections} of 200");
}
