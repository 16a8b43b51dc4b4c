//! Age, motion, scan length, diagnosis and scanners must not pass for the label.

use super::*;

/// Both connectivity and the odds of being a patient follow a U in the column.
fn with_a_u(seed: u64, column: &str, effect: f64) -> Cohort {
    let nuisance: Vec<f64> = (0..160).map(|person| person as f64 / 80.0 - 1.0).collect();
    let curve = |person: usize| 3.0 * nuisance[person].powi(2) - 1.0;
    let luck = normals(160, seed);
    let labels: Vec<usize> = (0..160).map(|row| usize::from(curve(row) > luck[row])).collect();
    let mut values = noise(160, EDGES, seed);
    plant(&mut values, 0..20, curve);
    plant(&mut values, 50..60, |person| effect * labels[person] as f64);
    from_edges(&values, json!({"labels": labels, "columns": {column: nuisance}}))
}

#[test]
fn a_u_in_age_or_motion_is_no_finding_and_hides_none() {
    for column in ["age", "mean_fd"] {
        assert!(times_claimed(20, |seed| is_a_finding(&with_a_u(seed, column, 0.0))) <= 2);
        assert!(times_claimed(60, |seed| gives_edges(&with_a_u(seed, column, 0.0))) <= 7);
        assert_eq!(times_claimed(5, |seed| gives_edges(&with_a_u(seed, column, 1.2))), 5);
    }
    let cohort = with_a_u(0, "age", 0.0);
    assert!(linear(&cohort).flag("confounds.confounded"));
    assert_eq!(compare(&cohort, json!({})).texts("adjusted_for"), ["age"]);
    let unadjusted = compare(&cohort, json!({"adjust": "none"}));
    assert!(unadjusted.items("adjusted_for").is_empty());
    assert!(unadjusted.number("edges.significant_fwe") > 10.0);
}

#[test]
fn neither_a_step_in_age_nor_age_in_one_sex_is_a_finding() {
    let step = |age: f64, _: usize| 2.0 * f64::from(age > -0.5) - 1.0;
    let in_one_sex = |age: f64, sex: usize| 1.5 * age * sex as f64;
    for shape in [step, in_one_sex] {
        let cohort = |seed: u64| {
            let ages = normals(300, seed);
            let luck = normals(300, seed + 500);
            let effect = |person: usize| shape(ages[person], person % 2);
            let labels: Vec<usize> =
                (0..300).map(|row| usize::from(effect(row) > luck[row])).collect();
            let mut values = noise(300, EDGES, seed);
            plant(&mut values, 0..20, effect);
            from_edges(
                &values,
                json!({"labels": labels, "columns": {"age": ages, "sex": alternating(300)}}),
            )
        };
        assert!(times_claimed(20, |seed| is_a_finding(&cohort(seed))) <= 2);
        assert!(times_claimed(40, |seed| gives_edges(&cohort(seed))) <= 5);
    }
}

#[test]
fn an_explanation_ranks_the_effect_above_the_nuisance() {
    for seed in 0..5 {
        let result = linear(&with_a_u(seed, "mean_fd", 1.0));
        assert!(result.flag("explanation.meaningful"));
        let scores = result.values("explanation.edge_scores");
        let best = bnkit::stats::largest_first(scores);
        assert_all(&best[..5], |edge| (50..60).contains(edge));
    }
}

#[test]
fn a_nuisance_that_determines_the_label_ends_every_claim() {
    let scan = |person: usize| {
        let length = [90, 40][person % 2];
        noise(length, 12, person as u64)
            + noise(length, 1, 500 + person as u64) * (person % 2) as f64
    };
    let series: Vec<Array2<f64>> = (0..60).map(scan).collect();
    let cohort = from_series(&series, json!({"labels": alternating(60)})).unwrap();

    let evaluation = linear(&cohort);
    assert!(evaluation.number("metrics.auc") > 0.95 && !evaluation.flag("explanation.meaningful"));
    let comparison = compare(&cohort, json!({}));
    let unadjusted = compare(&cohort, json!({"adjust": "none"}));
    assert_eq!(comparison.values("edges.t"), unadjusted.values("edges.t"));
    assert_eq!(comparison.number("edges.significant_fdr"), 0.0);
    assert!(unadjusted.number("edges.significant_fwe") > 0.0);
    let (biclusters, _) =
        api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 1}), None).unwrap();
    assert!(!biclusters.flag("subtypes.distinct"));
    assert_eq!(biclusters.number("groups.significant"), 0.0);
    for result in [evaluation, comparison, biclusters] {
        assert_eq!(result.texts("design.inseparable"), ["scan_length"]);
        assert_says(&result, "summary", "cannot be told apart");
    }
}

#[test]
fn a_sharp_border_in_age_determines_the_label_and_a_relative_s_age_does_not() {
    let inseparable = |table: Value| {
        let result = compare(&from_edges(&noise(80, EDGES, 0), table), json!({}));
        result.items("design.inseparable").len()
    };
    let ages: Vec<usize> = (0..80).collect();
    assert_eq!(inseparable(json!({"labels": in_groups_of(40, 80), "columns": {"age": ages}})), 1);
    let twins = in_groups_of(2, 80);
    let labels: Vec<usize> = twins.iter().map(|pair| pair % 2).collect();
    assert_eq!(
        inseparable(json!({"labels": labels, "family": twins, "columns": {"age": twins}})),
        0
    );
}

#[test]
fn whether_site_determines_the_label_does_not_depend_on_the_classes_names() {
    let verdict = |names: [&str; 3]| {
        // One class has a site of its own, and the other two share one, with few of the last.
        let class = |person: usize| usize::from(person >= 40) + usize::from(person >= 72);
        let labels: Vec<&str> = (0..80).map(|person| names[class(person)]).collect();
        let table = json!({"labels": labels, "site": in_groups_of(40, 80)});
        linear(&from_edges(&noise(80, EDGES, 0), table)).flag("design.site_is_inseparable")
    };
    assert_eq!(verdict(["A", "B", "C"]), verdict(["B", "A", "C"]));
    assert_eq!(verdict(["A", "B", "C"]), verdict(["A", "C", "B"]));
}

#[test]
fn the_label_and_repeats_of_other_columns_are_no_nuisances() {
    let sites = in_groups_of(30, 60);
    let columns = json!({"age": normals(60, 0), "sex": sites, "mean_fd": vec![0.1; 60]});
    let table = json!({"site": sites, "columns": columns, "label": "age"});
    let result = compare(&from_edges(&noise(60, EDGES, 0), table), json!({}));
    assert_eq!(result.texts("adjusted_for"), ["site"]);
}

#[test]
fn a_score_is_adjusted_for_diagnosis() {
    let scored = |seed: u64| {
        let mut values = noise(80, EDGES, seed);
        plant(&mut values, 0..20, |person| 2.0 * (person % 2) as f64);
        let severity = normals(80, seed);
        let scores: Vec<f64> = (0..80).map(|row| 5.0 * (row % 2) as f64 + severity[row]).collect();
        let columns = json!({"group": alternating(80), "score": scores});
        from_edges(&values, json!({"columns": columns, "label": "score"}))
    };
    assert!(times_claimed(20, |seed| is_a_finding(&scored(seed))) <= 2);
    assert!(times_claimed(40, |seed| gives_edges(&scored(seed))) <= 5);
    assert_eq!(compare(&scored(0), json!({})).texts("adjusted_for"), ["group"]);
}

#[test]
fn a_scan_with_a_missing_value_is_never_among_adjusted_ones() {
    let values = noise(80, EDGES, 0);
    let motion = normals(80, 0);
    let cell = |row: usize| if row < 10 { Value::Null } else { motion[row].into() };
    let cells: Vec<Value> = (0..80).map(cell).collect();
    let table = json!({"labels": alternating(80), "columns": {"mean_fd": cells}});
    let cohort = from_edges(&values, table.clone());

    let comparison = compare(&cohort, json!({}));
    let complete = compare(&cohort.select(&Vec::from_iter(10..80)), json!({}));
    assert_eq!(comparison.values("edges.t"), complete.values("edges.t"));
    assert_says(&comparison, "summary", "Compared 70 scans (35 ");
    let (biclusters, _) =
        api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 1}), None).unwrap();
    let evaluation = linear(&from_edges(&values, and(table, json!({"covariates": "mean_fd"}))));
    for result in [biclusters, evaluation] {
        assert_eq!(result.items("subjects.ids").len(), 70);
        assert_eq!(result.text("excluded.0.reason"), "no value for 'mean_fd'");
    }
}

#[test]
fn a_few_whole_numbers_are_codes_unless_the_user_says_otherwise() {
    let scanners: Vec<usize> = in_groups_of(20, 80);
    let is_odd_one = |person: usize| [1, 2].contains(&scanners[person]);
    let labels: Vec<usize> =
        (0..80).map(|row| usize::from(is_odd_one(row) ^ (row % 5 == 0))).collect();
    let mut values = noise(80, EDGES, 0);
    plant(&mut values, 0..40, |person| 4.0 * f64::from(is_odd_one(person)));
    let t_with = |options: Value| {
        let table =
            json!({"labels": labels, "columns": {"scanner": scanners}, "covariates": "scanner"});
        let result = compare(&from_edges(&values, and(table, options)), json!({}));
        (result.number("edges.significant_fdr"), result.values("edges.t").to_vec())
    };
    let (found, unasked) = t_with(json!({}));
    assert_eq!(found, 0.0);
    assert_near(&unasked, &t_with(json!({"categorical": "scanner"})).1, 1e-9);
    assert!(t_with(json!({"continuous": "scanner"})).0 > 30.0);
}

#[test]
fn a_smaller_and_noisier_group_gives_no_edges() {
    let labels: Vec<usize> = (0..75).map(|person| usize::from(person < 15)).collect();
    let unequal = |seed: u64, effect: f64| {
        let mut values = noise(75, EDGES, seed);
        values.slice_mut(s![..15, ..]).mapv_inplace(|value| 2.0 * value);
        plant(&mut values, 0..10, |person| effect * labels[person] as f64);
        gives_edges(&from_edges(&values, json!({"labels": labels})))
    };
    assert!((3..=18).contains(&times_claimed(200, |seed| unequal(seed, 0.0))));
    assert_eq!(times_claimed(10, |seed| unequal(seed, 2.5)), 10);
}
