//! Interactions, pathways and subgraphs are findings only where the coupling of networks differs.

use bnkit::api;
use bnkit::base::Node;
use serde_json::{Value, json};

use crate::explanation::report_page;
use crate::scales::Shape;
use crate::support::*;

fn passes(row: &&Node) -> bool {
    row.number("q_value") <= 0.05
}

#[test]
fn only_pathways_along_the_planted_pair_pass() {
    let prior: Vec<Vec<u8>> = vec![vec![1, 1, 1, 1, 1, 5]; 6];
    let options = json!({"repeats": 1, "interaction_prior": prior, "beta": 10});
    let result = evaluate(&Shape::Between.cohort(1), options);
    let interactions = result.items("explanation.interactions");
    assert_eq!(interactions.len(), 21);
    assert_eq!([interactions[0].text("from"), interactions[0].text("to")], ["A", "B"]);
    assert!(interactions[0].number("difference") > 0.0);
    assert_eq!(interactions.iter().filter(passes).count(), 1);

    let pathways = result.items("explanation.pathways");
    assert_eq!(pathways.len(), 2 * 6 * 6 * 6);
    let mut found: Vec<&str> = pathways.iter().filter(passes).map(|row| row.text("path")).collect();
    found.sort_unstable();
    assert_eq!(found, ["A > B > A", "A > B > A", "B > A > B", "B > A > B"]);
    assert_eq!(pathways[0].number("q_value"), interactions[0].number("q_value"));
    assert_near(&[pathways[0].number("prior")], &[0.01], 1e-6);

    let page = report_page(&result);
    assert!(page.contains("A &gt; B &gt; A") && !page.contains("F &gt; F"));
}

#[test]
fn interactions_are_the_tests_of_compare() {
    let cohort = Shape::Hub.cohort(2);
    let result = evaluate(&cohort, json!({"model": "linear", "repeats": 1}));
    let options = json!({"connectivity": "pearson", "permutations": 0});
    let compared = api::compare(&cohort, &options, None).unwrap();
    for pair in result.items("explanation.interactions") {
        let is_same =
            |row: &&Node| ["from", "to"].iter().all(|end| row.text(end) == pair.text(end));
        let expected = compared.items("networks.top").iter().find(is_same).unwrap();
        for key in ["difference", "q_value"] {
            assert_near(&[pair.number(key)], &[expected.number(key)], 1e-9);
        }
    }
}

#[test]
fn no_prior_turns_noise_into_a_finding() {
    let mut with_findings = 0;
    for (seed, disorder) in (0..40).zip(["asd", "bd", "mdd", "sz", "agnostic"].iter().cycle()) {
        let cohort = simulate(json!({"region_count": 53, "effect": 0, "seed": seed}));
        let result = evaluate(&cohort, and(quick("kdbrain"), json!({"disorder": disorder})));
        let rows =
            ["interactions", "pathways"].map(|key| result.items(&format!("explanation.{key}")));
        if rows.into_iter().flatten().any(|row| passes(&row)) {
            with_findings += 1;
        } else {
            let page = report_page(&result);
            assert!(
                page.contains("No pair of networks passes") && page.contains("No pathway passes")
            );
            assert!(!page.contains("Product of attention"));
        }
    }
    assert!(with_findings <= 4, "{with_findings} of 40");
}

#[test]
fn kept_subgraphs_pass_only_in_the_planted_network() {
    let cohort = simulate(json!({"people": 120, "effect": 0.4}));
    let result = evaluate(&cohort, quick("afmdd"));
    let subgraphs = result.items("explanation.subgraphs");
    let found: Vec<_> = subgraphs.iter().filter(passes).map(|row| row.text("network")).collect();
    assert_eq!((subgraphs.len(), found), (3, vec!["N1"]));
}

#[test]
fn a_saved_model_tests_its_own_networks_on_the_new_people() {
    let networks = json!({"first": "1-6", "rest": "7-18"});
    for model in ["kdbrain", "stack"] {
        let options = json!({"model": model, "networks": networks});
        let saved = api::fit(&simulate(json!({"effect": 0.6})), &options, None).unwrap();
        let new_people = simulate(json!({"effect": 0.6, "seed": 1}));
        let result = api::explain(&saved, &new_people, &Value::Null, None).unwrap();
        let top = &result.items("explanation.interactions")[0];
        assert_eq!([top.text("from"), top.text("to")], ["first", "first"], "{model}");
        assert!(passes(&top), "{model}");
    }
}

#[test]
fn without_an_atlas_the_result_lists_the_networks_that_it_tested() {
    let cohort = from_edges(&noise(40, 66, 1), json!({"labels": alternating(40)}));
    let result = evaluate(&cohort, quick("stack"));
    assert_eq!(result.items("explanation.interactions").len(), 3);
    assert!(!result.values("explanation.derived_networks.1.region_index").is_empty());
}

#[test]
fn among_three_classes_any_may_be_the_one_that_differs() {
    let labels: Vec<&str> = (0..90).map(|person| ["low", "high", "middle"][person % 3]).collect();
    // The first edge is the only one within A.
    let mut values = noise(90, 15, 1);
    for (person, value) in values.column_mut(0).iter_mut().enumerate() {
        *value += [-1.5, 1.5, 0.0][person % 3];
    }
    let networks = json!({"A": "1-2", "B": "3-6"});
    let options = json!({"labels": labels, "positive": "middle", "networks": networks});
    let result = evaluate(&from_edges(&values, options), quick("kdbrain"));
    let top = &result.items("explanation.interactions")[0];
    assert!(passes(&top) && top.text("group") != "middle");
    let found = result.items("explanation.pathways").iter().filter(passes);
    let mut found: Vec<_> = found.map(|row| [row.text("group"), row.text("path")]).collect();
    found.sort_unstable();
    assert_eq!(found, [["high", "A > A > A"], ["low", "A > A > A"]]);
}
