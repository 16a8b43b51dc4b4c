//! Subtypes need a second hump that no nuisance explains, and a match needs more than chance.

use bnkit::study::Saved;

use super::*;

const PEOPLE: usize = 200;

/// Twenty edges follow each person's value.
fn with_factor(seed: u64, factor: &[f64], table: Value) -> Cohort {
    let mut values = noise(factor.len(), EDGES, seed);
    plant(&mut values, 0..20, |person| factor[person]);
    from_edges(&values, table)
}

fn bicluster(cohort: &Cohort, options: Value) -> (Node, Saved) {
    let options = and(json!({"biclusters": 2, "runs": 1}), options);
    let (result, model) = api::bicluster(cohort, &options, None).unwrap();
    (result, Saved::from_bytes(&model.unwrap().to_bytes()).unwrap())
}

fn one_in(period: usize) -> Vec<f64> {
    (0..PEOPLE).map(|person| 2.0 * f64::from(person % period == 0)).collect()
}

#[test]
fn skew_is_no_subtype_and_a_small_separate_group_is_one() {
    let is_distinct = |seed: u64, factor: &[f64]| {
        bicluster(&with_factor(seed, factor, json!({})), json!({})).0.flag("subtypes.distinct")
    };
    let skewed =
        |seed| -> Vec<f64> { normals(PEOPLE, seed).iter().map(|x| (0.6 * x).exp()).collect() };
    assert_eq!(times_claimed(15, |seed| is_distinct(seed, &skewed(seed))), 0);
    for period in [2, 4, 8] {
        assert_eq!(times_claimed(4, |seed| is_distinct(seed, &one_in(period))), 4, "1 in {period}");
    }
}

#[test]
fn idle_nuisances_hide_no_subtypes_in_a_small_cohort() {
    let is_distinct = |seed: u64| {
        let columns = json!({
            "age": normals(60, seed),
            "mean_fd": normals(60, seed + 50),
            "sex": alternating(60),
        });
        let factor: Vec<f64> = (0..60).map(|person| 4.0 * f64::from(person < 21)).collect();
        let cohort = with_factor(seed, &factor, json!({"columns": columns}));
        bicluster(&cohort, json!({})).0.flag("subtypes.distinct")
    };
    assert!(times_claimed(10, is_distinct) >= 9);
}

#[test]
fn tests_adjust_for_a_nuisance_that_saved_biclusters_know_in_other_words() {
    let cohort = |seed: u64, words: [&str; 2]| {
        let sexes: Vec<&str> = (0..PEOPLE).map(|person| words[person % 2]).collect();
        let labels: Vec<usize> =
            (0..PEOPLE).map(|row| (row % 2) ^ usize::from(row % 5 == 0)).collect();
        let mut values = noise(PEOPLE, EDGES, seed);
        plant(&mut values, 0..EDGES, |person| 2.0 * (person % 2) as f64);
        from_edges(&values, json!({"labels": labels, "columns": {"sex": sexes}}))
    };
    let (_, model) = bicluster(&cohort(0, ["F", "M"]), json!({}));
    let result = api::assign(&model, &cohort(1, ["female", "male"]), &Value::Null, None).unwrap();
    assert_says(&result, "warnings", "removed from nobody");
    assert_eq!(result.texts("adjusted_for"), ["sex"]);
    assert_eq!(result.number("groups.significant"), 0.0);
}

#[test]
fn the_verdict_does_not_change_with_the_seed() {
    let borderline: Vec<f64> = one_in(3).iter().map(|value| 0.45 * value).collect();
    let cohort = with_factor(0, &borderline, json!({}));
    let verdict = |seed: u64| {
        let (result, _) = bicluster(&cohort, json!({"seed": seed, "runs": 3, "nulls": 1}));
        (result.flag("subtypes.distinct"), result.number("subtypes.p_value"))
    };
    assert_all((1..4).map(verdict), |other| other == verdict(0));
}

#[test]
fn a_nuisance_is_no_subtype_and_its_tie_is_reported() {
    let cohort = with_factor(0, &one_in(2), json!({"columns": {"sex": alternating(PEOPLE)}}));
    let strongest = |result: &Node, key: &str| {
        result.items("nuisances").iter().map(|tie| tie.number(key)).fold(0.0, f64::max)
    };
    let (adjusted, _) = bicluster(&cohort, json!({}));
    assert!(!adjusted.flag("subtypes.distinct"));
    assert_says(&adjusted, "summary", "adjusted for: sex");
    assert!(strongest(&adjusted, "r") < 0.2);

    let (unadjusted, _) = bicluster(&cohort, json!({"adjust": "none"}));
    assert!(unadjusted.flag("subtypes.distinct"));
    assert!(strongest(&unadjusted, "r") > 0.9 && strongest(&unadjusted, "unadjusted_r") > 0.9);
    assert_says(&unadjusted, "summary", "with sex (r = ");

    // The published model keeps its input, and only the verdict allows for the nuisance.
    let (reference, _) = bicluster(&cohort, json!({"preset": "reference"}));
    assert!(!reference.flag("subtypes.distinct") && strongest(&reference, "r") > 0.9);
}

#[test]
fn saved_biclusters_serve_a_cohort_without_their_nuisances_and_relate_to_them() {
    let ages = normals(PEOPLE, 0);
    let factor: Vec<f64> = one_in(4).iter().zip(&ages).map(|(value, age)| value + age).collect();
    let cohort = with_factor(0, &factor, json!({"columns": {"age": ages}}));
    let (fitted, model) = bicluster(&cohort, json!({}));
    assert!(fitted.flag("subtypes.distinct"));

    let result = api::associate(&model, &cohort, &json!({"associate": "age"}), None).unwrap();
    assert_eq!(result.values("biclusters.subjects"), fitted.values("biclusters.subjects"));
    assert!(result.items("associations").iter().any(|test| test.number("r").abs() > 0.6));

    for columns in
        [json!({"x": ages}), json!({"age": vec![""; PEOPLE]}), json!({"age": vec!["old"; PEOPLE]})]
    {
        let without_ages = with_factor(1, &one_in(4), json!({"columns": columns}));
        let result = api::assign(&model, &without_ages, &Value::Null, None).unwrap();
        assert_says(&result, "warnings", "removed from nobody");
        assert_eq!(result.number("design.people"), PEOPLE as f64);
    }
}

#[test]
fn an_association_across_groups_is_adjusted_for_them() {
    let groups: Vec<f64> = one_in(2);
    let associated = |seed: u64| {
        let luck = normals(PEOPLE, seed);
        let scores: Vec<f64> = groups.iter().zip(luck).map(|(group, x)| 2.0 * group + x).collect();
        let table = json!({"labels": alternating(PEOPLE), "columns": {"score": scores}});
        let (result, _) =
            bicluster(&with_factor(seed, &groups, table), json!({"associate": "score"}));
        result.items("associations").iter().any(|test| test.number("q_value") <= 0.05)
    };
    assert!(times_claimed(15, associated) <= 2);

    // Saved biclusters test no groups if a label is missing, but still adjust for them.
    let (_, model) = bicluster(&with_factor(0, &groups, json!({})), json!({}));
    let mut labels: Vec<Option<usize>> = alternating(PEOPLE).into_iter().map(Some).collect();
    labels[0] = None;
    let scores: Vec<f64> =
        groups.iter().zip(normals(PEOPLE, 1)).map(|(a, b)| 2.0 * a + b).collect();
    let cohort = with_factor(1, &groups, json!({"labels": labels, "columns": {"score": scores}}));
    let result = api::associate(&model, &cohort, &json!({"associate": "score"}), None).unwrap();
    assert_all(result.items("associations"), |test| test.number("r").abs() < 0.25);
}

#[test]
fn a_saved_model_remembers_which_biclusters_were_unstable() {
    let cohort = with_factor(0, &one_in(4), json!({}));
    let (fitted, model) = bicluster(&cohort, json!({"biclusters": 3, "runs": 6}));
    let stable = fitted.values("stability.stable");
    let unstable: Vec<f64> =
        (0..3).filter(|&one| stable[one] == 0.0).map(|one| one as f64 + 1.0).collect();
    assert!(!unstable.is_empty());
    let assigned = api::assign(&model, &cohort, &Value::Null, None).unwrap();
    assert_eq!(assigned.values("unstable"), unstable);
    assert_eq!(assigned.values("subtypes.labels"), fitted.values("subtypes.labels"));
    assert_says(&assigned, "summary", "unstable when they were fitted");
}

#[test]
fn only_biclusters_that_overlap_beyond_chance_match() {
    let ends: Vec<(usize, usize)> = bnkit::cohort::edges::pairs(20).collect();
    let on_regions = |seed: u64, regions: std::ops::Range<usize>| {
        let mut values = noise(100, ends.len(), seed);
        for (edge, (from, to)) in ends.iter().enumerate() {
            if regions.contains(from) && regions.contains(to) {
                plant(&mut values, edge..edge + 1, |person| 3.0 * f64::from(person % 3 == 0));
            }
        }
        bicluster(&from_edges(&values, json!({})), json!({"biclusters": 1})).1
    };
    let first = on_regions(0, 0..7);
    let same = api::match_biclusters(&first, &on_regions(1, 0..7)).unwrap();
    assert!(same.flag("matches.0.matched") && same.number("matches.0.p_value") < 0.01);
    let other = api::match_biclusters(&first, &on_regions(1, 5..12)).unwrap();
    assert!(!other.flag("matches.0.matched") && other.number("matches.0.p_value") > 0.2);
    assert_says(&other, "summary", "has no match");
}
