//! Gaps, relatives and small groups must not pass for findings.

use bnkit::api;
use bnkit::base::Key;
use bnkit::cohort::{Cohort, edges};
use bnkit::stats::positions_where;
use ndarray::{Axis, s};
use serde_json::{Value, json};

use crate::support::*;

/// The edges of the first two of 14 regions, which come first.
const GAP_EDGES: usize = 13 + 12;

/// Noise at two sites that differ on every edge. People with a gap lack the first two regions.
fn with_gaps(seed: u64, has_gap: fn(usize) -> bool) -> Cohort {
    let sites = in_groups_of(100, 200);
    let offset = noise(1, edges::count(14), seed + 99) * 1.5;
    let mut values = noise(200, edges::count(14), seed);
    for (person, mut row) in values.rows_mut().into_iter().enumerate() {
        let sign = if sites[person] == 0 { 1.0 } else { -1.0 };
        row.scaled_add(sign, &offset.row(0));
        if has_gap(person) {
            row.slice_mut(s![..GAP_EDGES]).fill(f64::NAN);
        }
    }
    from_edges(&values, json!({"labels": alternating(200), "site": sites}))
}

#[test]
fn an_edge_is_tested_on_the_people_who_have_it() {
    let has_gap = |person| person < 80 && person % 2 == 1;
    let mut edge_rejections = 0;
    let mut family_rejections = 0;
    for seed in 0..20 {
        let cohort = with_gaps(seed, has_gap);
        let result = api::compare(&cohort, &json!({"permutations": 199}), None).unwrap();
        let p_values = &result.values("edges.p_value")[..GAP_EDGES];
        assert_all(p_values, |p| (0.0..=1.0).contains(p));
        edge_rejections += p_values.iter().filter(|&&p| p < 0.05).count();
        family_rejections += usize::from(result.number("edges.significant_fwe") > 0.0);

        let complete = cohort.select(&positions_where(0..200, |person| !has_gap(person)));
        let alone = api::compare(&complete, &json!({"permutations": 0}), None).unwrap();
        let expected = &alone.values("edges.t")[..GAP_EDGES];
        assert_near(&result.values("edges.t")[..GAP_EDGES], expected, 1e-6);
    }
    assert!(edge_rejections < 40, "{edge_rejections} of 500");
    assert!(family_rejections <= 3, "{family_rejections} of 20");
}

#[test]
fn people_with_a_missing_region_are_no_subtype() {
    let options = json!({"biclusters": 2, "runs": 4, "supervision": 0});
    for seed in 0..3 {
        let cohort = with_gaps(seed, |person| person < 30);
        let (result, _) = api::bicluster(&cohort, &options, None).unwrap();
        assert!(!result.flag("subtypes.distinct"), "seed {seed}");
        assert!(!result.flag("stability.any_stable"), "seed {seed}");
    }
}

#[test]
fn repeated_scans_are_no_subtypes_and_no_evidence_of_motion() {
    let families = in_groups_of(8, 96);
    let labels: Vec<usize> = families.iter().map(|family| family % 2).collect();
    let mut rejections = 0;
    for seed in 0..10 {
        let values =
            noise(12, 45, seed).select(Axis(0), &families) + noise(96, 45, 50 + seed) * 0.2;
        let motion = noise(12, 1, 80 + seed).select(Axis(0), &families).column(0).to_vec();
        let table = json!({"family": families, "labels": labels, "columns": {"mean_fd": motion}});
        let cohort = from_edges(&values, table);
        let (biclusters, _) =
            api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 1}), None).unwrap();
        assert!(!biclusters.flag("subtypes.distinct"), "seed {seed}");

        let evaluation = evaluate(&cohort, json!({"model": "linear", "folds": 3}));
        let p_value = evaluation.number("motion.p_value");
        assert!(p_value > 0.0);
        rejections += usize::from(p_value < 0.05);
    }
    assert!(rejections <= 2, "{rejections} of 10");
}

#[test]
fn a_handful_of_patients_is_seldom_better_than_chance() {
    let linear = json!({"model": "linear", "connectivity": "pearson"});
    let train = from_edges(&noise(40, 45, 0), json!({"labels": alternating(40)}));
    let model = api::fit(&train, &linear, None).unwrap();
    for patients in [2, 3] {
        let mut lucky_evaluations = 0;
        let mut lucky_predictions = 0;
        for seed in 1..=200 {
            let labels = Key(seed).shuffled((0..30).map(|person| usize::from(person < patients)));
            let cohort = from_edges(&noise(30, 45, seed), json!({"labels": labels}));
            let options = and(linear.clone(), json!({"folds": patients, "scores_only": true}));
            lucky_evaluations += usize::from(evaluate(&cohort, options).flag("above_chance"));
            let prediction = api::predict(&model, &cohort, &Value::Null, None).unwrap();
            lucky_predictions += usize::from(prediction.flag("above_chance"));
        }
        assert!(lucky_evaluations <= 10, "{patients} patients: {lucky_evaluations} of 200");
        assert!(lucky_predictions <= 10, "{patients} patients: {lucky_predictions} of 200");
    }
}

#[test]
fn sites_with_one_class_and_too_few_permutations_spoil_nothing() {
    // Only the first two of the five sites have both classes.
    let sites = in_groups_of(40, 200);
    let labels: Vec<usize> =
        (0..200).map(|person| if person < 80 { person % 2 } else { sites[person] % 2 }).collect();
    let mut values = noise(200, 45, 1);
    for (person, &label) in labels.iter().enumerate() {
        values[[person, 30]] += 4.0 * label as f64;
    }
    let cohort = from_edges(&values, json!({"labels": labels, "site": sites}));
    let result =
        evaluate(&cohort, json!({"model": "linear", "fold_by": "site", "permutations": 5}));
    assert!(result.flag("above_chance"));
    assert!(result.number("metrics.f1") > 0.85);
    assert_eq!(result.number("explanation.edges.0.stability"), 1.0);
    assert_says(&result, "summary", "3 of 5 folds");
}

/// 24 people, always under the same IDs, whose table uses these words.
fn worded_cohort(seed: u64, sites: [&str; 2], sexes: [&str; 2], labels: [&str; 2]) -> Cohort {
    let ids: Vec<String> = (0..24).map(|person| format!("sub-{person}")).collect();
    let in_turn = |words: [&str; 2], period: usize| -> Value {
        (0..24).map(|person| words[person / period % 2]).collect()
    };
    let table = json!({
        "ids": ids,
        "labels": in_turn(labels, 1),
        "site": in_turn(sites, 12),
        "columns": {"sex": in_turn(sexes, 2)},
        "covariates": "sex",
    });
    from_edges(&noise(24, 45, seed), table)
}

#[test]
fn a_saved_model_says_what_is_new_to_it() {
    let train = worded_cohort(0, ["A", "B"], ["F", "M"], ["HC", "ASD"]);
    let model = api::fit(&train, &json!({"model": "linear", "harmonise": true}), None).unwrap();
    let predict = |cohort: &Cohort| api::predict(&model, cohort, &Value::Null, None);

    let other_sexes = worded_cohort(1, ["A", "B"], ["female", "male"], ["HC", "ASD"]);
    assert_fault(predict(&other_sexes), &["'sex'", "'female'"]);

    let result = predict(&worded_cohort(1, ["A", "C"], ["f", ""], ["HC", "SZ"])).unwrap();
    assert_says(&result, "warnings", "as they are: C.");
    assert_says(&result, "warnings", "12 scans have no value");
    assert_says(&result, "summary", "Left out of the score: 24 scans");
    assert_says(&result, "warnings", "'SZ' was scored as");

    let one_person = predict(&train.select(&[3])).unwrap();
    assert_says(&one_person, "summary", "(the probability of ASD is 0.");
    assert_fault(api::compare(&train, &json!({"connectivity": "fisher,partial"}), None), &["one"]);
}
