//! `compare` against what statsmodels, SciPy, bctpy and TFNBS gave, as stored by
//! `tests/cases/make_glm.py`.

use bnkit::api;
use bnkit::base::Node;
use bnkit::cohort::Cohort;
use bnkit::io::Arrays;
use serde_json::{Value, json};

use crate::support::*;

const FULL: &str = "group*sex + age + age^2";

fn case(name: &str) -> Vec<f64> {
    stored("glm.npz", name).into_iter().collect()
}

/// The stored edges, with those of the stored columns that are named.
fn cohort(columns: &[&str], options: Value) -> Cohort {
    let columns: Value = columns.iter().map(|&name| (name, case(name))).collect();
    let options = and(json!({"columns": columns, "values": "raw", "edge_order": "upper"}), options);
    api::from_memory(Arrays::Double(stored("glm.npz", "z").view()), &options, None).unwrap()
}

fn compare(cohort: &Cohort, options: Value) -> Node {
    let plain = json!({"adjust": "none", "permutations": 0});
    api::compare(cohort, &and(plain, options), None).unwrap()
}

fn everyone() -> Cohort {
    cohort(&["group", "sex", "age", "site"], json!({}))
}

#[test]
fn three_groups_give_statsmodels_omnibus_and_pairs() {
    let result = compare(&everyone(), json!({"permutations": 199}));
    assert_near(result.values("edges.f"), &case("omnibus"), 1e-6);
    assert!(!result.has("edges.t"));
    assert_eq!(
        (result.number("glm.test_freedom"), result.number("glm.residual_freedom")),
        (2.0, 68.0)
    );

    let pairs = result.items("pairwise");
    let names: Vec<&str> = pairs.iter().map(|pair| pair.text("glm.contrast")).collect();
    assert_eq!(names, ["group=1 - group=0", "group=2 - group=0", "group=2 - group=1"]);
    let of_all =
        |key: &str| pairs.iter().flat_map(|pair| pair.values(key)).copied().collect::<Vec<_>>();
    assert_near(&of_all("edges.t"), &case("pairwise"), 1e-6);
    assert_near(&of_all("edges.difference"), &case("pairwise_difference"), 1e-6);
    let together = bnkit::stats::hypothesis::fdr(&of_all("edges.p_value"));
    assert_near(&of_all("edges.q_value"), &together, 1e-12);
}

#[test]
fn terms_of_a_formula_give_statsmodels_statistics() {
    for (name, formula, test, key) in [
        ("group_by_sex", FULL, "group:sex", "edges.f"),
        ("group_beside_sex", FULL, "group", "edges.f"),
        ("sex_beside_group", FULL, "sex", "edges.t"),
        ("square", FULL, "age^2", "edges.t"),
        ("age_and_square", FULL, "age + age^2", "edges.f"),
        ("sex_by_age", "sex*age", "sex:age", "edges.t"),
    ] {
        let result = compare(&everyone(), json!({"formula": formula, "test": test}));
        assert_near(result.values(key), &case(name), 1e-6);
        assert_eq!(result.text("glm.test"), test);
    }
    let ordered = cohort(&["group", "site"], json!({"continuous": "group"}));
    assert_near(compare(&ordered, json!({})).values("edges.t"), &case("trend"), 1e-6);
}

#[test]
fn repeated_scans_give_the_classical_tests() {
    let visiting = |visit_count: usize, group: Vec<usize>| {
        let ids = (0..72).map(|row| format!("sub-{}_ses-{}", row / visit_count, row % visit_count));
        cohort(&[], json!({"ids": ids.collect::<Vec<_>>(), "columns": {"group": group}}))
    };
    let thrice = visiting(3, (0..72).map(|row| row % 3).collect());
    assert_near(compare(&thrice, json!({})).values("edges.f"), &case("visits"), 1e-6);

    let twice = visiting(2, (0..72).map(|row| usize::from(row >= 24)).collect());
    let result = compare(&twice, json!({"test": "group:session"}));
    assert_near(result.values("edges.t"), &case("group_by_time"), 1e-6);
    assert_eq!(result.text("glm.formula"), "group + session + group:session");
    assert_eq!(result.number("design.paired"), 36.0);
}

#[test]
fn components_are_those_of_bctpy_and_their_enhancement_that_of_tfnbs() {
    let by_sex = cohort(&["sex"], json!({"label": "sex"}));
    let options = json!({"threshold": 2, "threshold_free": true, "permutations": 5000});
    let result = compare(&by_sex, options);
    let components = result.items("components");
    let expected = case("component");
    for component in components {
        let edges: Vec<usize> =
            component.values("edge_index").iter().map(|&edge| edge as usize).collect();
        let same = bnkit::stats::positions_where(&expected, |&label| label == expected[edges[0]]);
        assert_eq!(edges, same);
        assert_eq!(component.items("edges").len(), edges.len());
        let is_stronger = result.values("edges.t")[edges[0]] > 0.0;
        assert_eq!(component.text("direction"), if is_stronger { "stronger" } else { "weaker" });
    }
    // bctpy swaps labels, so the p-values agree only so far.
    let p_values: Vec<f64> = components.iter().map(|own| own.number("p_fwe")).collect();
    assert_near(&p_values, &case("component_p"), 0.05);
    assert_near(&p_values[..1], &case("component_p")[..1], 0.005);
    assert_eq!(result.number("significant_components"), 1.0);
    assert_near(result.values("edges.tfnbs"), &case("tfnbs"), 1e-6);
}

#[test]
fn qc_fc_is_the_partial_correlation_with_motion() {
    let folder = Folder::new();
    let mut atlas = "name,x,y,z\n".to_owned();
    for (region, centre) in case("centres").chunks(3).enumerate() {
        atlas += &format!("R{region},{},{},{}\n", centre[0], centre[1], centre[2]);
    }
    let atlas = folder.write("atlas.csv", atlas);
    let moving = cohort(&["group", "sex", "site", "mean_fd"], json!({"atlas": atlas}));
    let result = compare(&moving, json!({}));
    assert_near(result.values("qc_fc.r"), &case("qc_fc"), 1e-6);
    assert_near(&[result.number("qc_fc.distance_dependence")], &case("distance_dependence"), 1e-6);
    assert!(!compare(&everyone(), json!({})).has("qc_fc"));
}

#[test]
fn a_design_that_cannot_be_estimated_names_its_columns() {
    let group = case("group");
    let sex: Vec<f64> =
        group.iter().zip(case("sex")).map(|(&group, sex)| sex * group.min(1.0)).collect();
    let months: Vec<f64> = case("age").iter().map(|age| 12.0 * age).collect();
    let clinic: Vec<String> = group.iter().map(|&group| format!("C{}", group.min(1.0))).collect();
    let columns = json!({
        "group": group, "sex": sex, "age": case("age"), "months": months, "clinic": clinic,
        "tr": vec![2.5; 72], "name": (0..72).map(|row| format!("N{row}")).collect::<Vec<_>>(),
    });
    let people = cohort(&[], json!({"columns": columns}));
    for (formula, words) in [
        ("group*sex", &["'group:sex'", "group=0 with sex=1"][..]),
        ("group + age + months", &["'months'", "from 'age'."]),
        ("group + age + clinic", &["'clinic'", "from 'group'."]),
        ("group + tr", &["'tr'", "same in all"]),
        ("group + name", &["73 columns"]),
        ("group + clinic^2", &["'clinic'", "no powers"]),
    ] {
        assert_fault(api::compare(&people, &json!({"formula": formula}), None), words);
    }
    assert_fault(api::compare(&people, &json!({"test": "group*sex"}), None), &["group:sex"]);
    let mut typo = vec!["HC"; 36];
    typo.extend(["MDD"; 35].into_iter().chain(["MMD"]));
    let sex: Vec<&str> = (0..72).map(|row| ["M", "F", "Male"][row % 3]).collect();
    let misspelt = cohort(&[], json!({"columns": {"group": typo, "sex": sex}}));
    assert_fault(api::compare(&misspelt, &json!({}), None), &["only one", "group=MMD"]);
    assert_fault(api::compare(&misspelt, &json!({"test": "sex"}), None), &["'M' and 'Male'"]);

    // Nobody wrote this design, so what it leaves is tested.
    let adjusted = cohort(&[], json!({"columns": columns, "site": "clinic"}));
    let result = compare(&adjusted, json!({}));
    assert_says(&result, "warnings", "Only the other differences");
    let estimable = result.items("pairwise").iter().map(|pair| pair.number("glm.test_freedom"));
    assert!(estimable.eq([0.0, 0.0, 1.0]));
    let written = api::compare(&adjusted, &json!({"test": "group"}), None);
    assert_fault(written, &["'group'", "'clinic'", "group=0 shares no site"]);
}

#[test]
fn every_kind_of_test_is_stored_and_reported() {
    let folder = Folder::new();
    let networks = json!({"networks": {"A": "1-8", "B": "9-16"}});
    let people = cohort(&["group", "sex", "age", "site", "mean_fd"], networks);
    let options = json!({"test": "group,age", "permutations": 199, "threshold_free": true});
    let result = through_json(&api::compare(&people, &options, None).unwrap());
    assert_eq!(result.values("edges.f"), result.values("tests.0.edges.f"));
    api::write_result(&result, None, &folder.path("out"), &json!({})).unwrap();
    assert_eq!(folder.read("out/tests.tsv").lines().count(), 6);
    assert!(folder.read("out/edges_5.tsv").starts_with("from\tto\tdifference"));
    let page = folder.read("out/report.html");
    for words in ["Differences: group=2 - group=1", "ANOVA-type", "threshold-free form", "QC-FC"] {
        assert!(page.contains(words), "{words}");
    }
}
