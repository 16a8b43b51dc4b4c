//! "Better than chance" means beyond site.

use bnkit::base::Key;
use bnkit::stats::mean;
use ndarray::Axis;

use super::*;

/// Sites of 30 people whose offsets never change, with so many patients in ten at each.
fn at_sites(seed: u64, patients_in_ten: &[usize], effect: f64) -> Cohort {
    let people = 30 * patients_in_ten.len();
    let sites = in_groups_of(30, people);
    let is_patient = |person: usize| usize::from(person % 10 < patients_in_ten[sites[person]]);
    let mut values = noise(patients_in_ten.len(), EDGES, 999).select(Axis(0), &sites)
        + noise(people, EDGES, seed);
    plant(&mut values, 0..10, |person| effect * is_patient(person) as f64);
    let ids: Vec<String> = (0..people).map(|person| format!("s{seed}p{person}")).collect();
    let labels: Vec<usize> = (0..people).map(is_patient).collect();
    from_edges(&values, json!({"ids": ids, "labels": labels, "site": sites}))
}

#[test]
fn random_labels_at_many_sites_score_chance() {
    let sites = in_groups_of(10, 200);
    let with_random_labels = |seed: u64| {
        let values = noise(20, EDGES, 999).select(Axis(0), &sites) + noise(200, EDGES, seed);
        let labels = Key(seed).shuffled(alternating(200));
        linear(&from_edges(&values, json!({"labels": labels, "site": sites})))
    };
    let results: Vec<Node> = (0..30).map(with_random_labels).collect();
    for key in ["metrics.auc", "confounds.metrics.auc"] {
        assert_near(&[mean(results.iter().map(|result| result.number(key)))], &[0.5], 0.03);
    }
    for key in ["above_chance", "confounds.confounded"] {
        assert!(results.iter().filter(|result| result.flag(key)).count() <= 2, "{key}");
    }
}

#[test]
fn knowing_the_site_is_not_better_than_chance() {
    let validation = |seed: u64, effect: f64| {
        let model = api::fit(&at_sites(seed, &[2, 8, 5], effect), &small("linear"), None).unwrap();
        api::explain(&model, &at_sites(seed + 100, &[2, 8, 5], effect), &Value::Null, None).unwrap()
    };
    let evaluated = |seed, effect| linear(&at_sites(seed, &[2, 8, 5], effect)).flag("above_chance");
    assert!(times_claimed(30, |seed| evaluated(seed, 0.0)) <= 3);
    assert!(times_claimed(30, |seed| validation(seed, 0.0).flag("above_chance")) <= 3);
    assert_eq!(times_claimed(5, |seed| evaluated(seed, 1.0)), 5);

    let real = validation(0, 1.0);
    assert!(real.flag("above_chance") && real.flag("explanation.meaningful"));
    assert!(real.flag("confounds.confounded") && real.flag("confounds.model_adds"));
    assert!(real.number("within_site.auc") > 0.8);
}

#[test]
fn a_site_that_is_the_label_allows_no_claim_and_no_permutation_test() {
    let cohort = at_sites(0, &[0, 10], 1.0);
    let result = linear(&cohort);
    assert!(result.number("metrics.auc") > 0.99 && !result.flag("above_chance"));
    assert_says(&result, "summary", "cannot be told apart");
    let permuted = api::evaluate(&cohort, &json!({"model": "linear", "permutations": 99}), None);
    assert_fault(permuted, &["Too few labels can move"]);
}

#[test]
fn harmonisation_says_when_it_reached_no_test_site() {
    let cohort = at_sites(0, &[5, 5, 5], 1.0);
    let options = json!({"model": "linear", "harmonise": true});
    assert!(evaluate(&cohort, options.clone()).items("warnings").is_empty());
    let by_site = evaluate(&cohort, and(options, json!({"fold_by": "site"})));
    assert_says(&by_site, "warnings", "reached no test site");
}

#[test]
fn on_noise_stability_is_high_and_its_null_a_little_higher() {
    let on_noise =
        |seed| linear(&from_edges(&noise(100, 276, seed), json!({"labels": alternating(100)})));
    let results: Vec<Node> = (0..20).map(on_noise).collect();
    for list in ["explanation.edges", "explanation.regions"] {
        let of_top_three = |key: &str| {
            let rows = results.iter().flat_map(|result| &result.items(list)[..3]);
            mean(rows.map(|row| row.number(key)))
        };
        assert!(of_top_three("stability") > 0.35, "{list}");
        let excess = of_top_three("null_stability") - of_top_three("stability");
        assert!((0.0..0.2).contains(&excess), "{list}: {excess}");
    }
}
