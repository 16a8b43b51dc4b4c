//! Labels that vary within a person or a family.

use ndarray::Axis;

use super::*;

/// So many people scanned before and after, who resemble themselves, and then some scanned once.
fn before_and_after(seed: u64, pairs: usize, singles: usize, effect: f64) -> Cohort {
    let scan_count = 2 * pairs + singles;
    let mut people = in_groups_of(2, 2 * pairs);
    people.extend(pairs..pairs + singles);
    let mut values = noise(scan_count, EDGES, seed)
        + noise(pairs + singles, EDGES, seed + 500).select(Axis(0), &people) * 1.5;
    plant(&mut values, 0..10, |scan| effect * (scan % 2) as f64);
    let id = |scan: usize| format!("sub-{}_ses-{}", people[scan], scan % 2);
    let ids: Vec<String> = (0..scan_count).map(id).collect();
    from_edges(&values, json!({"ids": ids, "labels": alternating(scan_count)}))
}

#[test]
fn pairs_and_singles_are_all_tested_and_hold_their_level() {
    let permuted = json!({"model": "linear", "permutations": 99, "scores_only": true});
    for singles in [0, 20] {
        let cohort = |seed, effect| before_and_after(seed, 30, singles, effect);
        let beats_permutations = |cohort| evaluate(&cohort, permuted.clone()).flag("above_chance");
        assert!(times_claimed(100, |seed| gives_edges(&cohort(seed, 0.0))) <= 10);
        assert!(times_claimed(60, |seed| beats_permutations(cohort(seed, 0.0))) <= 7);
        assert!(times_claimed(30, |seed| is_a_finding(&cohort(seed, 0.0))) <= 2);
        assert_eq!(times_claimed(5, |seed| gives_edges(&cohort(seed, 1.2))), 5);
        assert_eq!(times_claimed(5, |seed| beats_permutations(cohort(seed, 1.5))), 5);
        assert_eq!(times_claimed(5, |seed| is_a_finding(&cohort(seed, 1.5))), 5);
    }
    let result = compare(&before_and_after(0, 30, 20, 0.0), json!({}));
    assert_eq!(result.number("tested"), 80.0);
    assert_says(&result, "summary", "of 50 people");
    assert_says(&result, "summary", "varies within 30 of 50 people");
}

#[test]
fn people_who_never_came_back_are_no_change() {
    let mut families = in_groups_of(2, 60);
    families.extend(30..60);
    let labels: Vec<usize> = (0..90).map(|scan| usize::from(scan < 60 && scan % 2 == 1)).collect();
    let cohort = |seed: u64| {
        let mut values = noise(90, EDGES, seed);
        plant(&mut values, 0..30, |scan| 2.0 * f64::from(scan >= 60));
        from_edges(&values, json!({"labels": labels, "family": families}))
    };
    assert!(times_claimed(20, |seed| linear(&cohort(seed)).flag("above_chance")) <= 2);
    assert!(times_claimed(40, |seed| gives_edges(&cohort(seed))) <= 5);

    // The same where their second scan is there, but cannot be used.
    let mut values = noise(120, EDGES, 0);
    plant(&mut values, 0..30, |scan| 3.0 * f64::from(scan >= 60));
    let motion = normals(120, 0);
    let cell = |scan: usize| (scan < 60 || scan.is_multiple_of(2)).then_some(motion[scan]);
    let columns =
        json!({"family": in_groups_of(2, 120), "mean_fd": Vec::from_iter((0..120).map(cell))});
    let result = compare(
        &from_edges(&values, json!({"labels": alternating(120), "columns": columns})),
        json!({}),
    );
    assert_eq!(result.number("design.paired"), 30.0);
    assert_eq!(result.number("edges.significant_fdr"), 0.0);
}

#[test]
fn a_change_far_smaller_than_the_differences_between_people_is_found() {
    let families = in_groups_of(2, 80);
    let mut values = noise(80, EDGES, 0) * 0.1 + noise(40, EDGES, 1).select(Axis(0), &families);
    plant(&mut values, 0..EDGES, |person| 0.15 * (person % 2) as f64);
    let cohort = from_edges(&values, json!({"labels": alternating(80), "family": families}));
    assert!(linear(&cohort).flag("above_chance"));
    assert!(compare(&cohort, json!({})).number("edges.significant_fwe") > 50.0);
}

#[test]
fn the_stored_cases_of_pairs_and_scanners_are_right() {
    let Some(cases) = shared("cases") else { return };
    let load = |case: &str, options: Value| {
        let table = json!({"participants": cases.join(case).join("people.csv")});
        let cohort = api::load(&[cases.join(case).join("fc")], &and(table, options), None).unwrap();
        let expected = std::fs::read_to_string(cases.join(case).join("expected.json")).unwrap();
        (cohort, serde_json::from_str::<Node>(&expected).unwrap())
    };
    let (cohort, expected) =
        load("paired_pre_post", json!({"label": "condition", "positive": "post"}));
    let permuted = evaluate(&cohort, json!({"model": "linear", "permutations": 199}));
    assert_eq!(permuted.number("permutation.p_value"), expected.number("p_swapping_within_person"));
    let result = compare(&cohort, json!({}));
    assert_near(result.values("edges.t"), expected.values("t"), 1e-4);
    assert_eq!(result.number("edges.significant_fdr"), expected.number("significant_fdr"));

    let (cohort, _) = load("scanner_codes", json!({"covariates": "scanner,mean_fd"}));
    assert_eq!(compare(&cohort, json!({})).number("edges.significant_fdr"), 0.0);
}
