//! Gaps, relatives and small groups must not pass for findings.

use bnkit::api;
use bnkit::base::{Key, Node};
use bnkit::cohort::{Cohort, edges};
use ndarray::{Array2, Axis};
use serde_json::{Value, json};

use crate::support::*;

fn says(result: &Node, key: &str, words: &str) -> bool {
    result.texts(key).iter().any(|line| line.contains(words))
}

/// Noise at two sites that differ on every edge. The people that `lacks` picks have no first two regions.
fn with_gaps(seed: u64, lacks: fn(usize) -> bool) -> Cohort {
    let (mut values, offset) = (noise(200, edges::count(14), seed), noise(1, 91, seed + 99) * 1.5);
    for (person, mut row) in values.rows_mut().into_iter().enumerate() {
        row.scaled_add(if person < 100 { 1.0 } else { -1.0 }, &offset.row(0));
        row.iter_mut().take(13 + 12).filter(|_| lacks(person)).for_each(|value| *value = f64::NAN);
    }
    let sites: Vec<usize> = (0..200).map(|person| person / 100).collect();
    from_edges(&values, json!({"labels": alternating(200), "site": sites}))
}

#[test]
fn an_edge_is_tested_on_the_people_who_have_it() {
    let lacks = |person| person < 80 && person % 2 == 1;
    let (mut small, mut strict) = (0, 0);
    for seed in 0..20 {
        let cohort = with_gaps(seed, lacks);
        let result = api::compare(&cohort, &json!({"permutations": 199}), None).unwrap();
        small += result.values("edges.p_value")[..25].iter().filter(|&&p| p < 0.05).count();
        strict += usize::from(result.number("edges.significant_fwe") > 0.0);
        let others = cohort.select(&bnkit::stats::rows_where(0..200, |person| !lacks(person)));
        let alone = api::compare(&others, &json!({"permutations": 0}), None).unwrap();
        assert_near(&result.values("edges.t")[..25], &alone.values("edges.t")[..25], 1e-6);
    }
    assert!(small < 40 && strict <= 3, "{small} of 500, {strict} of 20");
}

#[test]
fn people_with_a_missing_region_are_no_subtype() {
    for seed in 0..3 {
        let given = json!({"biclusters": 2, "runs": 4, "supervision": 0});
        let result =
            api::bicluster(&with_gaps(seed, |person| person < 30), &given, None).unwrap().0;
        assert!(!result.flag("subtypes.distinct") && !result.flag("stability.any_stable"));
    }
}

#[test]
fn repeated_scans_are_no_subtypes_and_no_evidence_of_motion() {
    let (families, mut moved): (Vec<usize>, _) = ((0..96).map(|row| row / 8).collect(), 0);
    for seed in 0..10 {
        let values =
            noise(12, 45, seed).select(Axis(0), &families) + noise(96, 45, 50 + seed) * 0.2;
        let motion = noise(12, 1, 80 + seed).select(Axis(0), &families).column(0).to_vec();
        let labels: Vec<usize> = families.iter().map(|family| family % 2).collect();
        let given = json!({"family": families, "labels": labels, "columns": {"mean_fd": motion}});
        let cohort = from_edges(&values, given);
        let found = api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 1}), None).unwrap().0;
        assert!(found.has("subtypes.distinct") && !found.flag("subtypes.distinct"));
        let result = evaluate(&cohort, json!({"model": "linear", "folds": 3}));
        assert!(result.number("motion.p_value") > 0.0);
        moved += usize::from(result.number("motion.p_value") < 0.05);
    }
    assert!(moved <= 2, "{moved}");
}

#[test]
fn a_handful_of_patients_is_seldom_better_than_chance() {
    let given = json!({"model": "linear", "connectivity": "pearson"});
    let train = from_edges(&noise(40, 45, 0), json!({"labels": alternating(40)}));
    let model = api::fit(&train, &given, None).unwrap();
    for patients in [2, 3] {
        let (mut evaluated, mut predicted) = (0, 0);
        for seed in 1..=200 {
            let labels = Key(seed).shuffled((0..30).map(|person| usize::from(person < patients)));
            let cohort = from_edges(&noise(30, 45, seed), json!({"labels": labels}));
            let own = and(given.clone(), json!({"folds": patients, "scores_only": true}));
            evaluated += usize::from(evaluate(&cohort, own).flag("above_chance"));
            let result = api::predict(&model, &cohort, &Value::Null, None).unwrap();
            predicted += usize::from(result.flag("above_chance"));
        }
        assert!(evaluated <= 10 && predicted <= 10, "{patients}: {evaluated}, {predicted} of 200");
    }
}

#[test]
fn sites_with_one_class_and_too_few_permutations_spoil_nothing() {
    let labels: Vec<usize> =
        (0..200).map(|person| if person < 80 { person % 2 } else { person / 40 % 2 }).collect();
    let mut values = noise(200, 45, 1);
    values
        .column_mut(30)
        .iter_mut()
        .zip(&labels)
        .for_each(|(value, &label)| *value += 4.0 * label as f64);
    let sites: Vec<usize> = (0..200).map(|person| person / 40).collect();
    let cohort = from_edges(&values, json!({"labels": labels, "site": sites}));
    let result =
        evaluate(&cohort, json!({"model": "linear", "fold_by": "site", "permutations": 5}));
    assert!(result.flag("above_chance") && result.number("metrics.f1") > 0.85);
    assert_eq!(result.number("explanation.edges.0.stability"), 1.0);
    assert!(says(&result, "summary", "3 of 5 folds"));
}

#[test]
fn a_saved_model_says_what_is_new_to_it() {
    let ids: Vec<String> = (0..24).map(|person| format!("sub-{person}")).collect();
    let cohort = |values: Array2<f64>, [site, sex, label]: [[&str; 2]; 3]| {
        let by = |words: [&str; 2], every: usize| {
            json!((0..24).map(|at| words[at / every % 2]).collect::<Vec<_>>())
        };
        let given = json!({"ids": ids, "labels": by(label, 1), "site": by(site, 12), "columns": {"sex": by(sex, 2)}, "covariates": "sex"});
        from_edges(&values, given)
    };
    let train = cohort(noise(24, 45, 0), [["A", "B"], ["F", "M"], ["HC", "ASD"]]);
    let model = api::fit(&train, &json!({"model": "linear", "harmonise": true}), None).unwrap();
    let predict =
        |words| api::predict(&model, &cohort(noise(24, 45, 1), words), &Value::Null, None);
    assert_fault(predict([["A", "B"], ["female", "male"], ["HC", "ASD"]]), &["'sex'", "'female'"]);
    let result = predict([["A", "C"], ["f", ""], ["HC", "SZ"]]).unwrap();
    for words in
        ["as they are: C.", "12 scans have no value", "24 scans have the IDs", "'SZ' was scored as"]
    {
        assert!(says(&result, "warnings", words), "{words}: {:?}", result.texts("warnings"));
    }
    let one = api::predict(&model, &train.select(&[3]), &Value::Null, None).unwrap();
    assert!(says(&one, "summary", "(the probability of ASD is 0."));
    assert_fault(api::compare(&train, &json!({"connectivity": "fisher,partial"}), None), &["one"]);
}
