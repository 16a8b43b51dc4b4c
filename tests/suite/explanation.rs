//! Planted effects come back by name, and users' text stays text.

use bnkit::api;
use bnkit::base::{NamedFile, Node};
use bnkit::cohort::{Cohort, edges};
use bnkit::stats::mean;
use ndarray::Array2;
use serde_json::{Value, json};

use crate::support::*;

/// The names of an edge's two regions.
fn ends(edge: &Node) -> [&str; 2] {
    [edge.text("from"), edge.text("to")]
}

/// The contents of `report.html`.
pub fn report_page(result: &Node) -> String {
    let files = api::result_files(result).unwrap();
    let page = files.into_iter().find(|file| file.name == "report.html").unwrap();
    String::from_utf8(page.bytes).unwrap()
}

/// A cohort on NeuroMark's 53 components, in which the effect lies in the default-mode network.
fn neuromark_cohort(options: Value) -> Cohort {
    simulate(and(json!({"people": 160, "region_count": 53, "time_points": 150}), options))
}

#[test]
fn one_planted_edge_is_in_the_top_ten() {
    for seed in 11..14 {
        let cohort = neuromark_cohort(json!({"planted": "edge", "effect": 0.3, "seed": seed}));
        for model in ["linear", "kdbrain"] {
            let result = evaluate(&cohort, json!({"model": model, "repeats": 1}));
            let top_ten = &result.items("explanation.edges")[..10];
            let Some(edge) = top_ten.iter().find(|edge| ends(edge) == ["DM_43", "DM_44"]) else {
                panic!("{model} misses the edge with seed {seed}");
            };
            assert_eq!(edge.text("direction"), "stronger", "{model} {seed}");
            assert!(edge.number("stability") >= 0.8, "{model} {seed}");
        }
    }
}

#[test]
fn a_planted_subnetwork_comes_back_for_every_model() {
    let cohort = neuromark_cohort(json!({"effect": 0.4, "seed": 21}));
    let is_planted = |region: &str| region.starts_with("DM_");
    for model in MODELS {
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1}));
        let top_edges = result.items("explanation.edges")[..10].iter();
        let planted_edges = top_edges.filter(|edge| ends(edge).into_iter().all(is_planted));
        assert!(planted_edges.count() >= 8, "{model}");
        let top_regions = result.items("explanation.regions")[..7].iter();
        let planted_regions = top_regions.filter(|region| is_planted(region.text("name")));
        assert!(planted_regions.count() >= 6, "{model}");

        if model == "kdbrain" {
            assert_eq!(result.shape("explanation.attention"), [2, 2, 7, 7]);
            assert_eq!(result.text("explanation.pathways.0.path").split(" > ").count(), 3);
        }
        if model == "afmdd" {
            assert!(is_planted(result.text("explanation.ablation.0.name")));
            assert_eq!(result.shape("explanation.kept_networks"), [2, 7]);
        }
    }
}

fn root_mean_square(values: &[f64]) -> f64 {
    mean(values.iter().map(|value| value * value)).sqrt()
}

#[test]
fn the_regions_of_a_small_subnetwork_weigh_no_more_than_others() {
    let cohort = simulate(json!({"people": 120, "region_count": 40, "effect": 0, "sites": 1}));
    let networks = json!({"tiny": "1-2", "middle": "3-14", "large": "15-40"});
    // The edges of the first two regions come first.
    let tiny_edges = edges::count(40) - edges::count(38);
    let tiny_against_rest = |balance: bool| {
        let unscaled = json!({"scales": "none", "pool": "node", "rate": 3e-4, "epochs": 8});
        let options = json!({"networks": networks, "repeats": 1, "balance": balance});
        let result = evaluate(&cohort, and(unscaled, options));
        let (tiny, rest) = result.values("explanation.edge_scores").split_at(tiny_edges);
        root_mean_square(tiny) / root_mean_square(rest)
    };
    let balanced = tiny_against_rest(true);
    let unbalanced = tiny_against_rest(false);
    assert!((0.7..1.4).contains(&balanced), "{balanced}");
    assert!(unbalanced > 1.5, "{unbalanced}");
}

#[test]
fn a_ranking_from_noise_is_said_to_mean_nothing() {
    let result =
        evaluate(&simulate(json!({"effect": 0})), json!({"model": "linear", "permutations": 99}));
    assert!(!result.flag("explanation.meaningful"));
    assert!(result.text("explanation.note").contains("means nothing"));
    assert!(report_page(&result).contains("means nothing"));
}

#[test]
fn pathways_from_uniform_attention_are_said_to_mean_nothing() {
    let cohort = simulate(json!({"region_count": 53}));
    let untrained = json!({"repeats": 1, "rate": 1e-9});
    let trained = json!({"repeats": 1, "disorder": "asd", "beta": 10, "rate": 0.01, "epochs": 30});
    for (options, uniform) in [(untrained, true), (trained, false)] {
        let result = evaluate(&cohort, and(small("kdbrain"), options));
        assert_eq!(result.flag("explanation.uniform_attention"), uniform);
        assert_eq!(report_page(&result).contains("pathways means nothing"), uniform);
    }
}

#[test]
fn a_saved_model_is_explained_on_new_people_only() {
    let train = simulate(json!({"effect": 0.6}));
    let test = simulate(json!({"effect": 0.6, "seed": 1}));
    let model = api::fit(&train, &json!({}), None).unwrap();
    let explained = api::explain(&model, &test, &Value::Null, None).unwrap();
    assert!(explained.text("explanation.regions.0.name").starts_with("N1_"));
    assert_fault(api::explain(&model, &train, &Value::Null, None), &["not fitted on"]);

    let inside = api::forward(&model, &test, &json!({"member": 2}), None).unwrap();
    let attention_rows = inside.values("attention").chunks(3);
    assert_all(attention_rows, |row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    assert_eq!(inside.shape("embeddings"), [60, 3, 8]);

    let linear = api::fit(&train, &json!({"model": "linear"}), None).unwrap();
    assert_fault(api::forward(&linear, &test, &Value::Null, None), &["deep model"]);
}

const ACCENTED_NAME: &str = "Pr\u{e9}cun\u{e9}us G";
const AWKWARD_NAMES: [&str; 6] = ["<b>", "=1+1", ACCENTED_NAME, "</svg><script>", "@a", "a&b"];

/// A cohort whose regions, networks, IDs and labels look like markup or a spreadsheet's formulas.
fn awkwardly_named_cohort(folder: &Folder) -> Cohort {
    let mut atlas = "name,x,y,z,network\n".to_owned();
    for (region, name) in AWKWARD_NAMES.iter().enumerate() {
        let network = ["<i>", "-2+3"][region % 2];
        atlas += &format!("{name},{region},0,0,{network}\n");
    }
    let atlas = folder.write("atlas.csv", atlas);
    let ids: Vec<String> = (0..40).map(|person| format!("=SUM({person})<b>")).collect();
    let labels: Vec<&str> = (0..40).map(|person| ["<b>", "=1+1"][person % 2]).collect();
    let effect = Array2::from_shape_fn((40, 1), |(person, _)| (person % 2) as f64);
    let options = json!({"atlas": atlas, "ids": ids, "labels": labels, "positive": "=1+1"});
    from_edges(&(noise(40, 15, 1) + effect), options)
}

/// Asserts that no name acts as markup or as a formula in this file of a result's folder.
fn assert_names_are_inert(file: &str, contents: &str) {
    if file.ends_with(".html") || file.ends_with(".svg") {
        for markup in ["<b>", "<i>", "<script", "a&b"] {
            assert!(!contents.contains(markup), "{file} holds {markup}");
        }
    }
    if file.ends_with(".tsv") || file.ends_with(".node") {
        for cell in contents.split(['\t', '\n']) {
            let is_formula = cell.starts_with(['=', '@', '-']) && cell.parse::<f64>().is_err();
            assert!(!is_formula, "{file} holds {cell}");
        }
    }
}

#[test]
fn markup_formulas_and_accents_stay_text() {
    let cohort = awkwardly_named_cohort(&Folder::new());
    let evaluation = evaluate(&cohort, small("kdbrain"));
    let comparison = api::compare(&cohort, &json!({}), None).unwrap();
    let (biclusters, _) =
        api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 1}), None).unwrap();
    let mut checked = Vec::new();
    for result in [evaluation, comparison, biclusters] {
        assert_eq!(through_json(&result).texts("regions.names"), AWKWARD_NAMES);
        assert!(report_page(&result).contains(ACCENTED_NAME));
        for NamedFile { name: file, bytes } in api::result_files(&result).unwrap() {
            let contents = String::from_utf8_lossy(&bytes);
            assert_names_are_inert(&file, &contents);
            if file == "edges.tsv" {
                assert!(contents.contains(ACCENTED_NAME));
            }
            checked.push(file);
        }
    }
    for ending in [".svg", "edges.tsv", ".node"] {
        assert!(checked.iter().any(|file| file.ends_with(ending)), "no {ending} in {checked:?}");
    }
}
