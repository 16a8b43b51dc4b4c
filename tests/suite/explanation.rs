//! Planted effects come back by name, and users' text stays text.

use bnkit::api;
use bnkit::base::Node;
use serde_json::{Value, json};

use crate::support::*;

fn ends(edge: &Node) -> [&str; 2] {
    [edge.text("from"), edge.text("to")]
}

#[test]
fn one_planted_edge_is_in_the_top_ten() {
    for (model, seed) in
        ["linear", "kdbrain"].into_iter().flat_map(|model| (11..14).map(move |seed| (model, seed)))
    {
        let cohort = simulate(
            json!({"people": 160, "region_count": 53, "time_points": 150, "planted": "edge", "effect": 0.3, "seed": seed}),
        );
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1}));
        let found = result.items("explanation.edges")[..10]
            .iter()
            .find(|edge| ends(edge) == ["DM_43", "DM_44"]);
        assert!(
            found.is_some_and(
                |edge| edge.text("direction") == "stronger" && edge.number("stability") >= 0.8
            ),
            "{model} {seed}"
        );
    }
}

#[test]
fn a_planted_subnetwork_comes_back_for_every_model() {
    let cohort = simulate(
        json!({"people": 160, "region_count": 53, "time_points": 150, "effect": 0.4, "seed": 21}),
    );
    for model in MODELS {
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1}));
        let planted = |name: &str| name.starts_with("DM_");
        assert!(
            result.items("explanation.edges")[..10]
                .iter()
                .filter(|edge| ends(edge).into_iter().all(planted))
                .count()
                >= 8,
            "{model}"
        );
        assert!(
            result.items("explanation.regions")[..7]
                .iter()
                .filter(|region| planted(region.text("name")))
                .count()
                >= 6,
            "{model}"
        );
        match model {
            "kdbrain" => assert!(
                result.array("explanation.attention").unwrap().shape() == [2, 2, 7, 7]
                    && result.text("explanation.pathways.0.path").split(" > ").count() == 3
            ),
            "afmdd" => assert!(
                planted(result.text("explanation.ablation.0.name"))
                    && result.array("explanation.kept_networks").unwrap().shape() == [2, 7]
            ),
            _ => {}
        }
    }
}

#[test]
fn the_regions_of_a_small_subnetwork_weigh_no_more_than_others() {
    let cohort = simulate(json!({"people": 120, "region_count": 40, "effect": 0, "sites": 1}));
    let networks = json!({"tiny": "1-2", "middle": "3-14", "large": "15-40"});
    let tiny_against_rest = |balance: bool| {
        let given = json!({"networks": networks, "repeats": 1, "balance": balance});
        let result = evaluate(&cohort, given);
        let squares: Vec<f64> =
            result.values("explanation.edge_scores").iter().map(|score| score * score).collect();
        let (tiny, rest) = squares.split_at(39 + 38);
        (tiny.iter().sum::<f64>() / rest.iter().sum::<f64>() * 703.0 / 77.0).sqrt()
    };
    let ratios = [true, false].map(tiny_against_rest);
    assert!((0.7..1.4).contains(&ratios[0]) && ratios[1] > 1.5, "{ratios:?}");
}

#[test]
fn a_ranking_from_noise_is_said_to_mean_nothing() {
    let result =
        evaluate(&simulate(json!({"effect": 0})), json!({"model": "linear", "permutations": 99}));
    let page = bnkit::report::files(&result).unwrap().pop().unwrap().1;
    assert!(
        !result.flag("explanation.meaningful")
            && result.text("explanation.note").contains("means nothing")
    );
    assert!(String::from_utf8(page).unwrap().contains("means nothing"));
}

#[test]
fn pathways_from_uniform_attention_are_said_to_mean_nothing() {
    let trained = json!({"disorder": "asd", "beta": 10, "rate": 0.01, "epochs": 30});
    for (given, uniform) in [(json!({"rate": 1e-9}), true), (trained, false)] {
        let result = evaluate(
            &simulate(json!({"region_count": 53})),
            and(and(small("kdbrain"), given), json!({"repeats": 1})),
        );
        let page =
            String::from_utf8(bnkit::report::files(&result).unwrap().pop().unwrap().1).unwrap();
        assert_eq!(result.flag("explanation.uniform_attention"), uniform);
        assert_eq!(page.contains("pathways means nothing"), uniform);
    }
}

#[test]
fn a_saved_model_is_explained_on_new_people_only() {
    let (train, test) =
        (simulate(json!({"effect": 0.6})), simulate(json!({"effect": 0.6, "seed": 1})));
    let model = api::fit(&train, &json!({}), None).unwrap();
    assert!(
        api::explain(&model, &test, &Value::Null, None)
            .unwrap()
            .text("explanation.regions.0.name")
            .starts_with("N1_")
    );
    assert_fault(api::explain(&model, &train, &Value::Null, None), &["not fitted on"]);
    let inside = api::forward("kdbrain", &model, &test, &json!({"member": 2}), None).unwrap();
    assert!(
        inside
            .values("attention")
            .chunks(3)
            .all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-5)
    );
    assert_eq!(inside.array("embeddings").unwrap().shape(), [60, 3, 64]);
    assert_fault(api::forward("afmdd", &model, &test, &Value::Null, None), &["kdbrain"]);
}

#[test]
fn markup_formulas_and_accents_stay_text() {
    let folder = Folder::new();
    let names = ["<b>", "=1+1", "Pr\u{e9}cun\u{e9}us G", "</svg><script>", "@a", "a&b"];
    let atlas: String = names
        .iter()
        .enumerate()
        .map(|(at, name)| format!("{name},{at},0,0,{}\n", ["<i>", "-2+3"][at % 2]))
        .collect();
    let atlas = folder.write("atlas.csv", format!("name,x,y,z,network\n{atlas}"));
    let values = noise(40, 15, 1)
        + ndarray::Array2::from_shape_fn((40, 1), |(person, _)| (person % 2) as f64);
    let options = json!({"atlas": atlas, "ids": (0..40).map(|person| format!("=SUM({person})<b>")).collect::<Vec<_>>(), "labels": (0..40).map(|person| ["<b>", "=1+1"][person % 2]).collect::<Vec<_>>(), "positive": "=1+1"});
    let cohort = from_edges(&values, options);
    for result in [
        evaluate(&cohort, small("kdbrain")),
        api::compare(&cohort, &json!({}), None).unwrap(),
        api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 1}), None).unwrap().0,
    ] {
        assert_eq!(api::result_from_json(&result.to_json()).unwrap().texts("regions.names"), names);
        for (name, bytes) in bnkit::report::files(&result).unwrap() {
            let text = String::from_utf8_lossy(&bytes);
            match name.rsplit('.').next().unwrap() {
                "html" | "svg" => assert!(
                    ["<b>", "<i>", "<script", "a&b"].iter().all(|markup| !text.contains(markup)),
                    "{name}"
                ),
                "tsv" | "node" => assert!(
                    text.split(['\t', '\n'])
                        .all(|cell| !cell.starts_with(['=', '@', '-'])
                            || cell.parse::<f64>().is_ok()),
                    "{name}"
                ),
                _ => {}
            }
            assert!(
                !["report.html", "edges.tsv"].contains(&name.as_str()) || text.contains(names[2]),
                "{name}"
            );
        }
    }
}
