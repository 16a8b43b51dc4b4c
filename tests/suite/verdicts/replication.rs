//! Subtypes are described, and replicate only where other people have them too.

use super::*;

const PEOPLE: usize = 240;

/// A third of those for whom `has_it` holds differ on twenty edges.
fn with_subtype(seed: u64, has_it: impl Fn(usize) -> bool, columns: Value) -> Cohort {
    let mut values = noise(PEOPLE, EDGES, seed);
    plant(&mut values, 0..20, |person| 2.0 * f64::from(person % 3 == 0 && has_it(person)));
    from_edges(&values, json!({"columns": columns}))
}

fn bicluster(cohort: &Cohort, options: Value) -> Node {
    api::bicluster(cohort, &and(json!({"biclusters": 2, "runs": 1}), options), None).unwrap().0
}

fn found_count(result: &Node, part: &str) -> usize {
    result.items(&format!("{part}.biclusters")).iter().filter(|row| row.flag("found")).count()
}

#[test]
fn a_subtype_replicates_unless_one_site_alone_has_it() {
    let sites = json!({"site": in_groups_of(60, PEOPLE)});
    for seed in 0..3 {
        let shared = bicluster(&with_subtype(seed, |_| true, sites.clone()), json!({}));
        assert_eq!(shared.texts("replication.discovery.levels"), ["0", "2"]);
        assert_eq!(found_count(&shared, "replication"), 1);
        assert!(shared.flag("replication.distinct"));

        let local = bicluster(&with_subtype(seed, |person| person < 60, sites.clone()), json!({}));
        assert!(!local.flag("replication.replicated") && !local.flag("replication.distinct"));
    }
    let cohort = with_subtype(0, |_| true, sites);
    assert!(!bicluster(&cohort, json!({"replicate_by": "none"})).has("replication"));
}

#[test]
fn a_column_divides_the_people_and_relatives_stay_out_of_replication() {
    let part = |person: usize| if person < 100 { "Discovery" } else { "Other" };
    // Twenty people of the second part have a relative in the first.
    let families: Vec<usize> = (0..PEOPLE).map(|person| person % 220).collect();
    let columns = json!({
        "part": (0..PEOPLE).map(part).collect::<Vec<_>>(),
        "family": families,
        "tr": vec![2; PEOPLE],
    });
    let cohort = with_subtype(0, |_| true, columns);
    let result = bicluster(&cohort, json!({"replicate_by": "part"}));
    assert_eq!(result.number("replication.discovery.count"), 100.0);
    assert_eq!(result.number("replication.replication.count"), 120.0);
    assert_says(&result, "summary", "Distinct subtypes replicate");
    assert_fault(
        api::bicluster(&cohort, &json!({"replicate_by": "tr"}), None),
        &["'tr'", "evenly"],
    );
}

#[test]
fn controls_show_a_bicluster_only_if_they_have_it() {
    let groups: Vec<&str> = (0..PEOPLE).map(|person| ["SZ", "HC"][person % 2]).collect();
    for (controls_have_it, expected) in [(false, 0), (true, 1)] {
        let has_it = |person: usize| person.is_multiple_of(2) || controls_have_it;
        let result =
            bicluster(&with_subtype(0, has_it, json!({"group": groups})), json!({"within": "SZ"}));
        assert_eq!(result.number("controls.count"), 120.0);
        assert_eq!(found_count(&result, "controls"), expected);
        assert_eq!(result.flag("controls.distinct"), controls_have_it);
    }
}

#[test]
fn exclusive_subtypes_are_found_whichever_contrasts_a_fit_makes_of_them() {
    let groups: Vec<&str> = (0..PEOPLE).map(|person| ["SZ", "HC"][person % 2]).collect();
    for seed in 0..4 {
        // Of 30 regions, so that an overlap of edges can beat chance.
        let mut values = noise(PEOPLE, 435, seed);
        for subtype in 0..3 {
            let edges = 40 * subtype..40 * (subtype + 1);
            plant(&mut values, edges, |person| 3.0 * f64::from(person % 3 == subtype));
        }
        let columns = json!({"group": groups, "site": in_groups_of(120, PEOPLE)});
        let cohort = from_edges(&values, json!({"columns": columns}));
        let result = bicluster(&cohort, json!({"within": "SZ"}));
        assert_eq!([found_count(&result, "controls"), found_count(&result, "replication")], [2, 2]);
    }
}

#[test]
fn controls_who_lack_a_nuisance_do_not_count_toward_a_fit() {
    let groups: Vec<&str> = (0..PEOPLE).map(|person| ["SZ", "HC"][person % 2]).collect();
    let known = |(person, z): (usize, f64)| (person % 2 == 0 || person < 120).then_some(z.exp());
    let motion: Vec<_> = normals(PEOPLE, 1).into_iter().enumerate().map(known).collect();
    let cohort = with_subtype(0, |_| true, json!({"group": groups, "mean_fd": motion}));
    let controls_among_first = |count: usize| {
        let rows: Vec<usize> =
            (0..PEOPLE).filter(|row| row % 2 == 0 || *row >= 120 - count).collect();
        bicluster(&cohort.select(&rows), json!({"within": "SZ"}))
    };
    assert_eq!(controls_among_first(120).number("controls.count"), 60.0);
    let few = controls_among_first(50);
    assert!(!few.has("controls"));
    assert_says(&few, "warnings", "Only 25 unrelated controls");
}

#[test]
fn each_subtype_has_its_spreads_and_only_real_differences_pass() {
    let mut symptoms = normals(PEOPLE, 1);
    symptoms.iter_mut().step_by(3).for_each(|score| *score += 1.5);
    let columns = json!({
        "age": normals(PEOPLE, 2), "sex": alternating(PEOPLE), "site": in_groups_of(12, PEOPLE),
        "symptoms": symptoms, "iq": normals(PEOPLE, 3),
    });
    let result =
        bicluster(&with_subtype(0, |_| true, columns), json!({"associate": "symptoms,iq"}));
    let tests = result.items("subtypes.trait_tests");
    let columns: Vec<&str> = tests.iter().map(|test| test.text("column")).collect();
    assert_eq!(columns, ["age", "sex", "site", "symptoms", "iq"]);
    assert!(
        tests
            .iter()
            .map(|test| test.number("q_value") <= 0.05)
            .eq([false, false, false, true, false])
    );
    assert_eq!(tests[3].texts("adjusted_for"), ["site", "age", "sex"]);

    let rows =
        result.items("subtypes.traits").iter().filter(|row| row.text("column") == "symptoms");
    assert_all(rows, |row| {
        let labels = result.values("subtypes.labels").iter().zip(&symptoms);
        let own: Vec<f64> = labels
            .filter(|(label, _)| **label == row.number("subtype"))
            .map(|(_, &score)| score)
            .collect();
        let spread = bnkit::stats::variance(&own).sqrt();
        row.number("count") == own.len() as f64 && (row.number("spread") - spread).abs() < 1e-9
    });
}
