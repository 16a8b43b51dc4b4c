//! Omnibus tests, interactions, several scores and components claim only what is there.

use bnkit::cohort::edges;

use super::*;

fn claims_something(test: &Node) -> bool {
    test.number("edges.significant_fwe") > 0.0
}

#[test]
fn a_small_noisy_third_group_is_no_difference_and_a_shifted_one_is() {
    let labels: Vec<usize> = (0..90).map(|person| [0, 0, 0, 1, 1, 2][person % 6]).collect();
    let result = |seed: u64, shift: f64| {
        let mut values = noise(90, EDGES, seed);
        for (mut row, &label) in values.outer_iter_mut().zip(&labels) {
            row *= 1.0 + 0.5 * label as f64;
        }
        plant(&mut values, 0..4, |person| shift * f64::from(labels[person] == 2));
        compare(&from_edges(&values, json!({"labels": labels})), json!({}))
    };
    let nulls: Vec<Node> = (0..100).map(|seed| result(seed, 0.0)).collect();
    let count = |claims: &dyn Fn(&Node) -> bool| nulls.iter().filter(|null| claims(null)).count();
    assert!((1..=10).contains(&count(&claims_something)));
    assert!(count(&|null| null.items("pairwise").iter().any(claims_something)) <= 10);
    assert!(count(&|null| null.number("significant_components") > 0.0) <= 8);

    let found = result(0, 4.0);
    assert!(claims_something(&found));
    assert!(found.items("pairwise").iter().map(claims_something).eq([false, true, true]));
    assert_eq!(found.text("components.0.direction"), "any");
}

#[test]
fn dropping_out_is_no_interaction_and_a_change_in_one_group_is() {
    // Of 60 people, the first 40 come back.
    let people: Vec<usize> = (0..60).chain(0..40).collect();
    let time: Vec<usize> = (0..100).map(|scan| usize::from(scan >= 60)).collect();
    let labels: Vec<usize> = people.iter().map(|person| person % 2).collect();
    let ids: Vec<String> =
        (0..100).map(|scan| format!("sub-{}_ses-{}", people[scan], time[scan])).collect();
    let is_claimed = |seed: u64, change: usize| {
        let mut values = noise(100, EDGES, seed)
            + noise(60, EDGES, seed + 500).select(ndarray::Axis(0), &people);
        plant(&mut values, 0..30, |scan| {
            let dropped_out = usize::from(people[scan] >= 40);
            (time[scan] + labels[scan] * (1 + 3 * dropped_out + change * time[scan])) as f64
        });
        let table = json!({"ids": ids, "columns": {"group": labels, "time": time}});
        claims_something(&compare(&from_edges(&values, table), json!({"test": "group:time"})))
    };
    assert!(times_claimed(40, |seed| is_claimed(seed, 0)) <= 5);
    assert_eq!(times_claimed(3, |seed| is_claimed(seed, 2)), 3);
}

#[test]
fn a_bend_in_age_is_no_interaction() {
    let labels = alternating(160);
    let is_claimed = |seed: u64, adjust: Value| {
        let age: Vec<f64> = normals(160, seed)
            .iter()
            .zip(&labels)
            .map(|(age, &label)| age + label as f64)
            .collect();
        let mut values = noise(160, EDGES, seed);
        plant(&mut values, 0..30, |person| 0.5 * (age[person] - 0.5).powi(2));
        let cohort = from_edges(&values, json!({"columns": {"group": labels, "age": age}}));
        claims_something(&compare(&cohort, json!({"test": "group:age", "adjust": adjust})))
    };
    assert!(times_claimed(20, |seed| is_claimed(seed, Value::Null)) <= 3);
    assert!(times_claimed(5, |seed| is_claimed(seed, json!("none"))) >= 4);
}

#[test]
fn scores_share_one_correction_and_are_adjusted_for_diagnosis() {
    let labels = alternating(100);
    let score = |seed: u64| -> Vec<Option<f64>> {
        let values = normals(100, seed).into_iter().zip(&labels).enumerate();
        values
            .map(|(row, (value, &label))| {
                (row % 9 != seed as usize).then_some(value + label as f64)
            })
            .collect()
    };
    let mut values = noise(100, EDGES, 0);
    plant(&mut values, 20..50, |person| 2.0 * labels[person] as f64);
    let first = score(1);
    plant(&mut values, 0..2, |person| first[person].unwrap_or(0.0));
    let columns = json!({"group": labels, "a": first, "b": score(2), "c": score(3)});
    let cohort = from_edges(&values, json!({"columns": columns}));

    let together = compare(&cohort, json!({"test": "a,b,c"}));
    let found = together.items("tests").iter().map(|test| test.number("edges.significant_fwe"));
    assert!(found.eq([2.0, 0.0, 0.0]));
    assert_eq!(together.texts("tests.1.adjusted_for"), ["group"]);
    let alone = compare(&cohort, json!({"test": "b"}));
    assert_eq!(alone.values("edges.t"), together.values("tests.1.edges.t"));
    let p_values = alone.values("edges.p_fwe").iter().zip(together.values("tests.1.edges.p_fwe"));
    assert_all(p_values, |(alone, together)| alone <= together);
    assert!(alone.number("edges.top.0.p_fwe") < together.number("tests.1.edges.top.0.p_fwe"));
}

#[test]
fn a_weak_connected_effect_is_found_where_no_edge_shows_it() {
    let mut without_an_edge = 0;
    for seed in 0..30 {
        let mut values = noise(100, edges::count(90), seed);
        for (edge, _) in edges::pairs(90).enumerate().filter(|(_, (_, to))| *to < 20) {
            plant(&mut values, edge..edge + 1, |person| 0.3 * (person % 2) as f64);
        }
        let cohort = from_edges(&values, json!({"labels": alternating(100)}));
        let result = compare(&cohort, json!({}));
        if result.number("significant_components") > 0.0 && !claims_something(&result) {
            without_an_edge += 1;
            assert_eq!(result.text("components.0.direction"), "stronger");
            assert_says(&result, "summary", "of no single edge");
        }
    }
    assert!(without_an_edge >= 12, "{without_an_edge} of 30");
}

#[test]
fn threads_change_no_component() {
    let cohort = from_edges(&noise(60, EDGES, 0), json!({"labels": in_groups_of(20, 60)}));
    let options = json!({"permutations": 700, "threshold": 1.5, "threshold_free": true});
    let [one, three] =
        [1, 3].map(|threads| compare(&cohort, and(options.clone(), json!({"threads": threads}))));
    assert_eq!(one.to_json(), three.to_json());
}

#[test]
fn patients_and_their_siblings_are_compared_with_unrelated_controls() {
    // After 25 pairs come some patients with no sibling, and 40 controls.
    for lone_count in [0, 1, 3, 9] {
        let scans = 0..90 + lone_count;
        let label = |scan: usize| match scan {
            0..50 => 1 + scan % 2,
            _ => 2 * usize::from(scan < 50 + lone_count),
        };
        let family = |scan: usize| if scan < 50 { scan / 2 } else { scan };
        let mut values = noise(scans.len(), EDGES, 0);
        plant(&mut values, 0..10, |scan| 1.5 * f64::from(label(scan) > 0));
        let labels: Vec<usize> = scans.clone().map(label).collect();
        let table = json!({"labels": labels, "family": scans.map(family).collect::<Vec<_>>()});
        let result = compare(&from_edges(&values, table), json!({}));
        let pairs = result.items("pairwise");
        assert!(pairs.iter().map(claims_something).eq([true, true, false]), "{lone_count}");
        assert_all(pairs, |pair| pair.number("glm.freedom") > 20.0);
    }
}

#[test]
fn the_order_of_a_crossover_is_no_effect() {
    let ids: Vec<String> =
        (0..80).map(|scan| format!("sub-{}_ses-{}", scan / 2, scan % 2)).collect();
    let labels: Vec<usize> = (0..80).map(|scan| (scan % 2) ^ usize::from(scan < 20)).collect();
    let mut values = noise(80, EDGES, 0);
    plant(&mut values, 0..30, |scan| 3.0 * (scan % 2) as f64);
    let cohort = from_edges(&values, json!({"ids": ids, "labels": labels}));
    let result = compare(&cohort, json!({}));
    assert_eq!(result.texts("adjusted_for"), ["session"]);
    assert!(!claims_something(&result));
    assert!(claims_something(&compare(&cohort, json!({"adjust": "none"}))));
}

#[test]
fn naming_a_nuisance_in_a_formula_weakens_nothing() {
    let ages = normals(120, 0);
    let aged = |is_patient: fn(f64, usize) -> bool| {
        let labels: Vec<bool> =
            ages.iter().zip(0..).map(|(&age, row)| is_patient(age, row)).collect();
        let mut values = noise(120, EDGES, 0);
        plant(&mut values, 0..30, |person| ages[person].powi(2));
        from_edges(&values, json!({"columns": {"group": labels, "age": ages}}))
    };
    let formula = json!({"formula": "group + age"});
    let spread_out = aged(|age, row| (age.abs() > 0.7) ^ (row % 5 == 0));
    let result = compare(&spread_out, formula.clone());
    assert_near(result.values("edges.t"), compare(&spread_out, json!({})).values("edges.t"), 1e-9);
    assert!(result.text("glm.coding.1").contains("spline"));

    let older = compare(&aged(|age, _| age > 0.0), formula);
    assert_eq!(older.texts("design.inseparable"), ["age"]);
}

#[test]
fn a_small_group_of_skewed_or_noisy_values_is_no_finding() {
    let claims = |values: Array2<f64>, sizes: [usize; 3]| {
        let labels: Vec<usize> = (0..3).flat_map(|class| vec![class; sizes[class]]).collect();
        let result = compare(&from_edges(&values, json!({"labels": labels})), json!({}));
        let pairs = result.items("pairwise").iter();
        result.number("edges.significant_fdr") > 0.0
            || pairs.map(|pair| pair.number("significant_components")).sum::<f64>() > 0.0
    };
    let skewed = |seed| claims(noise(132, 276, seed).mapv(|z| (0.6 * z).exp()), [80, 40, 12]);
    assert!(times_claimed(20, skewed) <= 2);
    let noisy = |seed| {
        let mut values = noise(85, 276, seed);
        values.slice_mut(s![80.., ..]).mapv_inplace(|value| 2.0 * value);
        claims(values, [40, 40, 5])
    };
    assert!(times_claimed(30, noisy) <= 3);
}

#[test]
fn a_trend_is_tested_where_the_label_only_names_its_steps() {
    let result = |seed: u64, names: &[&str], slope: f64| {
        let doses: Vec<usize> = (0..90).map(|person| person % names.len()).collect();
        let groups: Vec<&str> = doses.iter().map(|&dose| names[dose]).collect();
        let mut values = noise(90, EDGES, seed);
        plant(&mut values, 0..4, |person| slope * doses[person] as f64);
        let table = json!({"columns": {"group": groups, "dose": doses}, "continuous": "dose"});
        compare(&from_edges(&values, table), json!({"test": "dose"}))
    };
    let arms = ["placebo", "low", "high"];
    assert!(claims_something(&result(0, &arms, 1.5)));
    assert!(times_claimed(40, |seed| claims_something(&result(seed, &arms, 0.0))) <= 5);
    assert_says(&result(0, &["HC", "MDD"], 1.5), "summary", "cannot be told apart");
}
