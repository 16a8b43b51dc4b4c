//! Held-out people shape nothing, and relatives never straddle folds.

use std::collections::HashSet;

use bnkit::api;
use bnkit::base::Key;
use bnkit::cohort::folds::Kinship;
use bnkit::cohort::{Cohort, Exchange};
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;

/// The predictions for fold 0, whose first person may get another label, age and time series.
fn first_fold(options: &Value, replace_first_person: bool) -> Vec<f64> {
    let mut series: Vec<Array2<f64>> = (0..48).map(|person| noise(40, 12, person)).collect();
    // Empty regions on both sides make the filling of edges matter.
    series[3].column_mut(2).fill(0.0);
    series[4].column_mut(5).fill(0.0);
    let mut labels = alternating(48);
    let mut ages: Vec<usize> = (0..48).map(|person| 20 + person * 5 % 17).collect();
    if replace_first_person {
        series[0] = noise(70, 12, 99) + 3.0 * noise(70, 1, 98);
        labels[0] = 1;
        ages[0] = 90;
    }
    let folds: Vec<usize> = (0..48).map(|person| person % 3).collect();
    let columns = json!({"age": ages, "fold": folds, "site": in_groups_of(24, 48)});
    let table = json!({"labels": labels, "columns": columns, "covariates": "age"});
    let cohort = from_series(&series, table).unwrap();
    let result =
        evaluate(&cohort, and(options.clone(), json!({"fold_by": "fold", "scores_only": true})));
    result.values("predictions.probability").iter().step_by(3).copied().collect()
}

#[test]
fn a_held_out_person_changes_nothing_in_their_fold() {
    let mut pipelines = vec![json!({"model": "linear", "search": {"shrinkage": [0.1, 0.5, 0.9]}})];
    for model in MODELS {
        for steps in [json!({}), json!({"harmonise": true}), json!({"preset": "reference"})] {
            pipelines.push(and(small(model), steps));
        }
    }
    for measure in ["pearson", "fisher", "ledoit_wolf", "partial", "regional"] {
        let steps = json!({"connectivity": measure, "standardise": true, "harmonise": true});
        pipelines.push(and(small("linear"), steps));
    }
    for options in pipelines {
        let before = first_fold(&options, false);
        let after = first_fold(&options, true);
        assert_eq!(before.len(), 16);
        assert!((before[0] - after[0]).abs() > 0.0, "{options}");
        assert_eq!(before[1..], after[1..], "{options}");
    }
}

#[test]
fn repeated_scans_cannot_be_recognised_across_folds() {
    let people = noise(60, 45, 1);
    let scans = ndarray::concatenate![Axis(0), &people + &(noise(60, 45, 2) * 0.1), people];
    let ids: Vec<String> =
        (0..120).map(|scan| format!("sub-{}_ses-{}", scan % 60, scan / 60)).collect();
    let cohort = from_edges(&scans, json!({"ids": ids, "labels": alternating(120)}));
    let result = evaluate(&cohort, json!({"model": "linear"}));
    let repeats = result.values("folds.fold_index").chunks(120);
    assert_all(repeats, |folds| folds[..60] == folds[60..]);
    assert!(result.number("metrics.auc") < 0.7);
    assert!(result.number("metrics.brier") < 0.28);
}

#[test]
fn given_folds_must_keep_families_together() {
    let table = json!({
        "labels": alternating(20),
        "family": in_groups_of(2, 20),
        "columns": {"fold": alternating(20)},
    });
    let cohort = from_edges(&noise(20, 10, 1), table);
    assert_fault(
        api::evaluate(&cohort, &json!({"model": "linear", "fold_by": "fold"}), None),
        &["'1' and '2'", "different folds"],
    );
}

#[derive(Debug)]
struct Scan {
    person: usize,
    session: usize,
    family: usize,
    site: usize,
    label: usize,
}

/// The scans of 30 to 59 people, each with one or two sessions, in up to 25 families.
fn any_scans() -> impl Strategy<Value = Vec<Scan>> {
    let any_person = (1..3_usize, 0..25_usize, 0..2_usize, 0..2_usize);
    prop::collection::vec(any_person, 30..60).prop_map(|people| {
        let mut scans = Vec::new();
        for (person, (sessions, family, site, label)) in people.into_iter().enumerate() {
            for session in 0..sessions {
                scans.push(Scan { person, session, family, site, label });
            }
        }
        scans
    })
}

fn cohort_of(scans: &[Scan], seed: u64) -> Cohort {
    let column = |cell: fn(&Scan) -> String| scans.iter().map(cell).collect::<Vec<_>>();
    let table = json!({
        "ids": column(|scan| format!("p{}_ses-{}", scan.person, scan.session)),
        "family": column(|scan| scan.family.to_string()),
        "site": column(|scan| scan.site.to_string()),
        "labels": column(|scan| scan.label.to_string()),
    });
    from_edges(&noise(scans.len(), 10, seed), table)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn folds_and_permutations_respect_sites_people_and_families(scans in any_scans(), seed: u64) {
        let cohort = cohort_of(&scans, seed);
        let kinship = Kinship::of(&cohort);
        let folds = kinship.folds(3, cohort.outcome().ok().as_ref(), Key(seed));
        prop_assert_eq!(folds.iter().collect::<HashSet<_>>().len(), 3);
        // For each scan, the one whose label it takes.
        let sources = Exchange::new(&cohort, &kinship, &folds).permutation(Key(seed));
        prop_assert_eq!(sources.iter().collect::<HashSet<_>>().len(), scans.len());

        let same_person = |a: usize, b: usize| scans[a].person == scans[b].person;
        let same_family = |a: usize, b: usize| scans[a].family == scans[b].family;
        for a in 0..scans.len() {
            prop_assert_eq!(folds[a], folds[sources[a]]);
            prop_assert_eq!(scans[a].site, scans[sources[a]].site);
            for b in 0..scans.len() {
                prop_assert!(!same_family(a, b) || folds[a] == folds[b]);
                prop_assert_eq!(same_person(a, b), same_person(sources[a], sources[b]));
                prop_assert_eq!(same_family(a, b), same_family(sources[a], sources[b]));
            }
        }
    }
}
