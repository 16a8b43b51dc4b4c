//! Held-out people shape nothing, and relatives never straddle folds.

use bnkit::api;
use bnkit::base::Key;
use bnkit::cohort::folds::Kinship;
use ndarray::Array2;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// Fold 0's predictions for everyone but its first person, whose label, age and data may be replaced.
fn others_in_the_fold(options: &Value, replaced: bool) -> Vec<f64> {
    let mut series: Vec<Array2<f64>> = (0..48).map(|person| noise(40, 12, person)).collect();
    // Empty regions on both sides make the filling of edges matter.
    series[3].column_mut(2).fill(0.0);
    series[4].column_mut(5).fill(0.0);
    let (mut labels, mut ages) =
        (alternating(48), (0..48).map(|person| 20 + person * 5 % 17).collect::<Vec<_>>());
    if replaced {
        (series[0], labels[0], ages[0]) = (noise(70, 12, 99) + 3.0 * noise(70, 1, 98), 1, 90);
    }
    let columns = json!({"age": ages, "fold": (0..48).map(|person| person % 3).collect::<Vec<_>>(), "site": (0..48).map(|person| person / 24).collect::<Vec<_>>()});
    let cohort =
        from_series(&series, json!({"labels": labels, "columns": columns, "covariates": "age"}))
            .unwrap();
    let result =
        evaluate(&cohort, and(options.clone(), json!({"fold_by": "fold", "scores_only": true})));
    result.values("predictions.probability").iter().step_by(3).copied().collect()
}

#[test]
fn a_held_out_person_changes_nothing_in_their_fold() {
    let steps = json!([{}, {"harmonise": true}, {"preset": "reference"}]);
    let models = MODELS.into_iter().flat_map(|model| {
        steps.as_array().unwrap().iter().map(move |step| and(small(model), step.clone()))
    });
    let measures = ["pearson", "fisher", "ledoit_wolf", "partial", "regional"].map(|kind| json!({"model": "linear", "connectivity": kind, "standardise": true, "harmonise": true}));
    for options in models
        .chain(measures)
        .chain([json!({"model": "linear", "search": {"shrinkage": [0.1, 0.5, 0.9]}})])
    {
        let (before, after) =
            (others_in_the_fold(&options, false), others_in_the_fold(&options, true));
        assert!(before[0] != after[0] && before[1..] == after[1..], "{options}");
    }
}

#[test]
fn repeated_scans_cannot_be_recognised_across_folds() {
    let people = noise(60, 45, 1);
    let scans =
        ndarray::concatenate![ndarray::Axis(0), &people + &(noise(60, 45, 2) * 0.1), people];
    let ids: Vec<String> =
        (0..120).map(|scan| format!("sub-{}_ses-{}", scan % 60, scan / 60)).collect();
    let result = evaluate(
        &from_edges(&scans, json!({"ids": ids, "labels": alternating(120)})),
        json!({"model": "linear"}),
    );
    assert!(result.values("folds.fold_index").chunks(120).all(|folds| folds[..60] == folds[60..]));
    assert!(result.number("metrics.auc") < 0.7 && result.number("metrics.brier") < 0.28);
}

#[test]
fn given_folds_must_keep_families_together() {
    let cohort = from_edges(
        &noise(20, 10, 1),
        json!({"labels": alternating(20), "family": (0..20).map(|person| person / 2).collect::<Vec<_>>(), "columns": {"fold": alternating(20)}}),
    );
    assert_fault(
        api::evaluate(&cohort, &json!({"model": "linear", "fold_by": "fold"}), None),
        &["'1' and '2'", "different folds"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn folds_and_permutations_respect_sites_people_and_families(people in prop::collection::vec((1..3_usize, 0..25_usize, 0..2_usize, 0..2_usize), 30..60), seed: u64) {
        let scans: Vec<_> = people.iter().enumerate().flat_map(|(person, &(count, family, site, label))| (0..count).map(move |scan| (person, scan, family, site, label))).collect();
        type Scan = (usize, usize, usize, usize, usize);
        let column = |of: &dyn Fn(&Scan) -> String| scans.iter().map(of).collect::<Vec<_>>();
        let options = json!({"ids": column(&|s| format!("p{}_ses-{}", s.0, s.1)), "family": column(&|s| s.2.to_string()), "site": column(&|s| s.3.to_string()), "labels": column(&|s| s.4.to_string())});
        let cohort = from_edges(&noise(scans.len(), 10, seed), options);
        let kinship = Kinship::of(&cohort);
        let folds = kinship.folds(3, cohort.outcome().ok().as_ref(), Key(seed));
        let sources = kinship.exchange(&folds).permutation(Key(seed));
        prop_assert_eq!(sources.iter().collect::<std::collections::HashSet<_>>().len(), scans.len());
        for (a, b) in (0..scans.len()).flat_map(|a| (0..scans.len()).map(move |b| (a, b))) {
            let (from_a, from_b) = (scans[sources[a]], scans[sources[b]]);
            prop_assert!(scans[a].2 != scans[b].2 || folds[a] == folds[b]);
            prop_assert_eq!((scans[a].0 == scans[b].0, scans[a].2 == scans[b].2), (from_a.0 == from_b.0, from_a.2 == from_b.2));
            prop_assert_eq!((folds[a], scans[a].3), (folds[sources[a]], from_a.3));
        }
    }
}
