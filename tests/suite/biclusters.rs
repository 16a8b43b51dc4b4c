use bnkit::api;
use bnkit::base::{Key, Node};
use bnkit::cohort::Cohort;
use bnkit::stats::cluster::best_pairing;
use ndarray::{Array2, Axis, Ix2};
use serde_json::{Value, json};

use crate::support::*;

/// Noise plus overlapping signed blocks, and their people and edges.
fn planted(
    people: usize,
    edges: usize,
    count: usize,
    shift: f64,
    seed: u64,
) -> (Array2<f64>, [Array2<f64>; 2]) {
    let members = |size: usize, part: usize, purpose: &str| {
        let chosen: Vec<Vec<usize>> = (0..count)
            .map(|at| Key(seed).of(purpose).at(at).shuffled(0..size)[..size / part].to_vec())
            .collect();
        Array2::from_shape_fn((count, size), |(at, item)| f64::from(chosen[at].contains(&item)))
    };
    let (rows, columns) = (members(people, 5, "people"), members(edges, 8, "edges"));
    (
        noise(people, edges, seed)
            + rows.t().dot(&(&columns * noise(count, edges, seed + 1).mapv(f64::signum))) * shift,
        [rows, columns],
    )
}

fn fit(cohort: &Cohort, options: Value) -> Node {
    api::bicluster(cohort, &options, None).unwrap().0
}

/// scikit-learn's consensus score.
fn recovery(result: &Node, [rows, columns]: &[Array2<f64>; 2]) -> f64 {
    let [people, edges] = ["subjects", "edges"].map(|key| {
        result
            .array(&format!("biclusters.{key}"))
            .unwrap()
            .clone()
            .into_dimensionality::<Ix2>()
            .unwrap()
    });
    let shared = people.dot(&rows.t()) * edges.dot(&columns.t());
    let jaccard = &shared
        / ((people.sum_axis(Axis(1)) * edges.sum_axis(Axis(1))).insert_axis(Axis(1))
            + rows.sum_axis(Axis(1)) * columns.sum_axis(Axis(1))
            - &shared);
    best_pairing(jaccard.view())
        .into_iter()
        .enumerate()
        .map(|(found, truth)| jaccard[[found, truth.unwrap()]])
        .sum::<f64>()
        / rows.nrows() as f64
}

#[test]
fn planted_biclusters_are_found_stable_and_distinct() {
    let (values, truth) = planted(300, 435, 3, 1.5, 1);
    let labels: Vec<bool> =
        (0..300).map(|person| truth[0][[0, person]] > 0.0 || person % 4 == 0).collect();
    let scores = &truth[0].row(1) * 2.0 + noise(1, 300, 9).row(0);
    let cohort =
        from_edges(&values, json!({"labels": labels, "columns": {"panss": scores.to_vec()}}));
    let (result, model) =
        api::bicluster(&cohort, &json!({"biclusters": 3, "runs": 5, "associate": "panss"}), None)
            .unwrap();
    assert!(
        recovery(&result, &truth) > 0.97
            && result.values("stability.stable") == [1.0; 3]
            && result.flag("subtypes.distinct")
    );
    assert!(
        result.number("groups.significant") > 0.0
            && result.values("groups.tested").iter().sum::<f64>() == 210.0
    );
    let related = result.items("associations").iter().filter(|line| {
        line.text("group") == "all" && line.number("r") > 0.4 && line.number("q_value") < 1e-6
    });
    assert_eq!(related.count(), 1);
    assert!(
        result.number("quality.mean_apcc") > result.number("quality.random.mean_apcc") + 0.3
            && result.number("quality.aei") > result.number("quality.random.aei")
    );

    let model = bnkit::study::Saved::from_bytes(&model.unwrap().to_bytes()).unwrap();
    let again = api::associate(&model, &cohort, &json!({"associate": "panss"}), None).unwrap();
    assert!(
        ["biclusters.subjects", "groups.tested", "associations"]
            .iter()
            .all(|key| again.find(key) == result.find(key))
    );
    let other = api::bicluster(
        &cohort.select(&(0..200).collect::<Vec<_>>()),
        &json!({"biclusters": 3, "runs": 1}),
        None,
    )
    .unwrap()
    .1
    .unwrap();
    assert!(
        api::match_biclusters(&model, &other)
            .unwrap()
            .items("matches")
            .iter()
            .all(|pair| pair.number("jaccard") > 0.9)
    );
    assert!(recovery(&api::assign(&other, &cohort, &Value::Null, None).unwrap(), &truth) > 0.95);
}

#[test]
fn refinement_beats_the_reference_on_weak_biclusters() {
    let cohorts = [3, 5, 7].map(|seed| planted(600, 990, 4, 0.5, seed));
    let score = |preset| {
        let options = json!({"biclusters": 4, "runs": 1, "preset": preset, "scores_only": true});
        bnkit::stats::mean(cohorts.iter().map(|(values, truth)| {
            recovery(&fit(&from_edges(values, json!({})), options.clone()), truth)
        }))
    };
    assert!(
        score("tuned") > score("reference") + 0.05,
        "{} against {}",
        score("tuned"),
        score("reference")
    );
}

#[test]
fn the_true_number_is_chosen() {
    let result = fit(
        &from_edges(&planted(200, 300, 3, 1.5, 5).0, json!({})),
        json!({"biclusters": "2-5", "runs": 5, "epochs": 20}),
    );
    let reconstruction = |at: usize| result.items("comparison")[at].number("reconstruction");
    assert!(
        result.number("biclusters.count") == 3.0
            && reconstruction(1) > reconstruction(0) + 0.02
            && reconstruction(3) < reconstruction(1) + 0.01
    );
}

#[test]
fn noise_has_no_stable_bicluster_and_few_rejections() {
    let results: Vec<Node> = (0..100)
        .map(|seed| {
            fit(
                &from_edges(&noise(100, 120, seed), json!({"labels": alternating(100)})),
                json!({"biclusters": 3, "runs": if seed < 20 { 6 } else { 1 }, "seed": seed}),
            )
        })
        .collect();
    assert!(
        results[..20]
            .iter()
            .all(|result| result.find("stability.any_stable") == Some(&Node::Flag(false)))
    );
    assert!(
        results[0].texts("summary").iter().any(|line| line.starts_with("No bicluster is stable"))
    );
    assert!(
        results.iter().filter(|result| result.number("groups.significant") > 0.0).count() <= 10
    );
}

#[test]
fn continuous_factors_are_no_subtypes() {
    for seed in 0..10 {
        let values = noise(300, 300, seed)
            + noise(300, 5, 100 + seed).dot(&planted(10, 300, 5, 0.0, seed).1[1]);
        let result = fit(&from_edges(&values, json!({})), json!({"runs": 1, "epochs": 10}));
        assert!(
            !result.flag("subtypes.distinct")
                && result.texts("summary").iter().any(|line| line.contains("no distinct subtypes"))
        );
    }
}

#[test]
fn the_labels_of_tested_people_do_not_shape_the_fit() {
    let values = planted(80, 105, 2, 1.0, 7).0;
    let run = |labels: &[usize]| {
        fit(
            &from_edges(&values, json!({"labels": labels})),
            json!({"biclusters": 2, "runs": 1, "supervision": 10, "refine": false}),
        )
    };
    let (mut labels, first) = (alternating(80), run(&alternating(80)));
    labels
        .iter_mut()
        .zip(first.values("groups.tested"))
        .filter(|(_, tested)| **tested == 1.0)
        .for_each(|(label, _)| *label = 1 - *label);
    assert_eq!(run(&labels).find("biclusters"), first.find("biclusters"));
    assert_ne!(
        run(&labels.iter().map(|label| 1 - label).collect::<Vec<_>>()).find("biclusters"),
        first.find("biclusters")
    );
}

#[test]
fn patients_alone_are_subtyped() {
    let cohort =
        simulate(json!({"people": 240, "region_count": 30, "planted": "subtypes", "effect": 1.5}));
    let result = fit(
        &cohort,
        json!({"biclusters": 3, "within": "patient", "runs": 5, "associate": "score"}),
    );
    let labels = result.values("subtypes.labels");
    assert!(
        labels.len() == 120
            && !result.has("groups")
            && result.flag("subtypes.distinct")
            && result.values("subtypes.profiles.1.means").len() == 1,
        "{:?} {labels:?}",
        result.texts("summary")
    );
    assert!(
        (0..120).filter(|&patient| labels[patient] == labels[patient % 8 / 2 * 2]).count() >= 114
            && labels[6] == 0.0
    );
}

#[test]
fn every_option_runs_and_matters() {
    let cohort = from_edges(&planted(60, 66, 2, 1.0, 2).0, json!({"labels": alternating(60)}));
    let variants = json!([{}, {"locality": 0}, {"gamma": 0}, {"supervision": 0}, {"delta": 0}, {"distance": "emd"}, {"neighbours": "all"}, {"graph": [[1, 2, 0.5], [3, 66, 1]]},
        {"decoder_layers": [4]}, {"decoder_sparsity": true}, {"validation": 0.2, "patience": 1}, {"subject_threshold": 0.7, "edge_threshold": 0.4}]);
    let mut seen = Vec::new();
    for variant in variants.as_array().unwrap() {
        let found = fit(
            &cohort,
            and(json!({"biclusters": 2, "runs": 1, "preset": "reference"}), variant.clone()),
        )
        .values("biclusters.strength")
        .to_vec();
        assert!(found.iter().all(|value| value.is_finite()) && !seen.contains(&found), "{variant}");
        seen.push(found);
    }
}

#[test]
fn shards_and_threads_change_no_bit() {
    let cohort = from_edges(
        &planted(60, 66, 2, 1.5, 2).0,
        json!({"labels": alternating(60), "site": (0..60).map(|person| person / 30).collect::<Vec<_>>()}),
    );
    let options = json!({"biclusters": "2-3", "runs": 4, "epochs": 10});
    let parts = ["1/3", "2/3", "3/3"].map(|part| {
        api::result_from_json(
            &fit(&cohort, and(options.clone(), json!({"shard": part, "threads": 1}))).to_json(),
        )
        .unwrap()
    });
    assert!(api::merge(&parts.each_ref()).unwrap().to_json() == fit(&cohort, options).to_json());
}

#[test]
fn quality_follows_its_definitions() {
    let cohort = from_edges(&planted(50, 45, 1, 2.0, 4).0, json!({}));
    let result = fit(&cohort, json!({"biclusters": 1, "runs": 1}));
    let [people, own] = ["subjects", "edges"].map(|key| {
        bnkit::stats::rows_where(result.values(&format!("biclusters.{key}")), |&member| {
            member > 0.0
        })
    });
    let members = bnkit::base::linalg::double(&cohort.edges()).select(Axis(0), &people);
    let block = members.select(Axis(1), &own);
    let residues = &block
        - block.mean_axis(Axis(0)).unwrap()
        - block.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1))
        + block.mean().unwrap();
    let between = bnkit::cohort::edges::from_matrix(correlations(&block.t().to_owned()).view());
    let (typical, ends): (_, Vec<_>) =
        (members.mean_axis(Axis(0)).unwrap(), bnkit::cohort::edges::pairs(10).collect());
    let touches = |edge: usize, region: usize| ends[edge].0 == region || ends[edge].1 == region;
    let outside = |region: usize| {
        bnkit::stats::mean(
            (0..45)
                .filter(|&edge| touches(edge, region) && !own.contains(&edge))
                .map(|edge| typical[edge].abs()),
        )
    };
    let pc = block.abs().mean().unwrap()
        / bnkit::stats::mean(
            (0..10).filter(|&region| own.iter().any(|&edge| touches(edge, region))).map(outside),
        );
    let found = ["msr", "apcc", "pc", "ei"].map(|key| result.values(&format!("quality.{key}"))[0]);
    assert_near(
        &found,
        &[residues.pow2().mean().unwrap(), bnkit::stats::mean(between), pc, pc / (1.0 + pc)],
        1e-9,
    );
}
