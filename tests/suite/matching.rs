//! `match_on` picks a balanced sample, by the table alone.

use bnkit::api;
use bnkit::base::Result;
use bnkit::cohort::Cohort;
use bnkit::io::Arrays;
use bnkit::stats::{mean, variance};
use serde_json::{Value, json};

use crate::support::*;

const PEOPLE: usize = 300;

/// One person in three is a patient. They are older, and more often male.
fn table() -> Value {
    let is_patient = |person: usize| person.is_multiple_of(3);
    let age = |(person, z): (usize, f64)| 30.0 + 5.0 * z + 4.0 * f64::from(is_patient(person));
    let sex = |person: usize| if person.is_multiple_of(2) || person % 9 == 3 { "M" } else { "F" };
    json!({
        "group": (0..PEOPLE).map(|person| usize::from(is_patient(person))).collect::<Vec<_>>(),
        "age": noise(PEOPLE, 1, 7).into_iter().enumerate().map(age).collect::<Vec<_>>(),
        "sex": (0..PEOPLE).map(sex).collect::<Vec<_>>(),
        "site": in_groups_of(100, PEOPLE),
    })
}

fn matched(seed: u64, options: Value) -> Result<Cohort> {
    let values = noise(PEOPLE, 28, seed) * 0.1;
    let options = and(json!({"columns": table(), "match_on": "age,sex"}), options);
    api::from_memory(Arrays::Double(values.view().into_dyn()), &options, None)
}

/// Worked out from the cohort itself, for two classes.
fn standardised_difference(cohort: &Cohort, heading: &str) -> f64 {
    let values = cohort.measure(cohort.find_column(heading).unwrap()).unwrap();
    let outcome = cohort.outcome().unwrap();
    let [first, second] = [0, 1].map(|class| bnkit::stats::pick(&values, &outcome.rows_of(class)));
    let spread = ((variance(&first) + variance(&second)) / 2.0).sqrt();
    (mean(second) - mean(first)) / spread
}

#[test]
fn classes_are_balanced_at_each_site_whatever_the_connectivity() {
    let cohort = matched(0, json!({})).unwrap();
    assert_eq!(ids(&cohort), ids(&matched(1, json!({})).unwrap()));
    let sites = cohort.sites().codes;
    let outcome = cohort.outcome().unwrap();
    let [controls, patients] =
        [0, 1].map(|class| bnkit::stats::pick(&sites, &outcome.rows_of(class)));
    assert_eq!(controls, patients);
    assert!(patients.len() >= 70, "{}", patients.len());

    let everyone = matched(0, json!({"match_on": "none"})).unwrap();
    let expected = [&everyone, &cohort].map(|own| standardised_difference(own, "age"));
    assert!(expected[0] > 0.5 && expected[1].abs() < 0.1);
    for result in [api::inspect(&cohort), evaluate(&cohort, quick("linear"))] {
        let age = result.entry("matching.balance.0");
        assert_near(&[age.number("before"), age.number("after")], &expected, 1e-9);
        assert_eq!(result.number("matching.balance.1.after"), 0.0);
        assert_eq!(result.items("matching.left_out").len(), PEOPLE - cohort.size());
        assert_eq!(result.text("excluded.0.reason"), "not matched");
    }
}

#[test]
fn a_person_s_scans_stay_or_leave_together() {
    let ids: Vec<String> =
        (0..PEOPLE).map(|scan| format!("sub-{}_ses-{}", scan % 150, scan / 150)).collect();
    let cohort = matched(0, json!({"ids": ids, "site": "none"})).unwrap();
    assert_eq!(2.0 * api::inspect(&cohort).number("matching.people"), cohort.size() as f64);
}

#[test]
fn what_cannot_be_matched_is_refused_with_its_cause() {
    assert_fault(matched(0, json!({"match_on": "agee"})), &["match_on", "'age'"]);
    assert_fault(matched(0, json!({"match_on": "group"})), &["is the label"]);
    assert_fault(matched(0, json!({"match_on": "sex", "label": "age"})), &["label of classes"]);
    let mut apart = table();
    apart["age"] = (0..PEOPLE).map(|person| person % 7 + 50 * (person % 3).min(1)).collect();
    assert_fault(matched(0, json!({"columns": apart})), &["age, sex", "hardly overlap"]);
    let ids: Vec<String> =
        (0..PEOPLE).map(|scan| format!("sub-{}_ses-{}", scan / 2, scan % 2)).collect();
    assert_fault(matched(0, json!({"ids": ids})), &["varies within"]);
}

#[test]
fn abide_keeps_600_people() {
    let Some(data) = shared("data/abide_all") else { return };
    let options =
        json!({"participants": data.join("participants.tsv"), "match_on": "age,sex,mean_fd"});
    let cohort = api::load(&[data.join("ROISignals_FunImg")], &options, None).unwrap();
    assert!(cohort.size() >= 600, "{}", cohort.size());
    assert_all(["age", "mean_fd"], |heading| standardised_difference(&cohort, heading).abs() < 0.1);
}

#[test]
fn the_names_of_equally_large_classes_do_not_choose_the_people() {
    let kept_with = |names: [&str; 2]| {
        let groups: Vec<&str> = (0..PEOPLE).map(|person| names[person % 2]).collect();
        let columns = json!({"group": groups, "age": table()["age"]});
        let options = json!({"columns": columns, "match_on": "age", "positive": "b"});
        matched(0, options).unwrap()
    };
    assert_eq!(ids(&kept_with(["a", "b"])), ids(&kept_with(["b", "a"])));
}
