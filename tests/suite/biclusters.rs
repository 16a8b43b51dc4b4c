//! Planted biclusters come back, and noise gives none.

use bnkit::api;
use bnkit::base::linalg::to_f64;
use bnkit::base::{Key, Node};
use bnkit::cohort::{Cohort, edges};
use bnkit::stats::cluster::best_pairing;
use bnkit::stats::{mean, positions_where};
use bnkit::study::Saved;
use ndarray::{Array1, Array2, Axis};
use serde_json::{Value, json};

use crate::support::*;

/// Noise plus overlapping signed blocks.
struct Planted {
    /// People x edges.
    values: Array2<f64>,
    /// Biclusters x people, with 1 for a member.
    people: Array2<f64>,
    /// Biclusters x edges, with 1 for a member.
    edges: Array2<f64>,
}

/// `count` biclusters, each of which shifts an eighth of the edges in a fifth of the people.
fn planted(people: usize, edges: usize, count: usize, shift: f64, seed: u64) -> Planted {
    let member_people = memberships(count, people, people / 5, Key(seed).of("people"));
    let member_edges = memberships(count, edges, edges / 8, Key(seed).of("edges"));
    let signs = noise(count, edges, seed + 1).mapv(f64::signum);
    let blocks = member_people.t().dot(&(&member_edges * signs));
    let values = noise(people, edges, seed) + blocks * shift;
    Planted { values, people: member_people, edges: member_edges }
}

/// Biclusters x items, with 1 for each bicluster's `members` random items.
fn memberships(count: usize, items: usize, members: usize, key: Key) -> Array2<f64> {
    let mut memberships = Array2::zeros((count, items));
    for bicluster in 0..count {
        for &item in &key.at(bicluster).shuffled(0..items)[..members] {
            memberships[[bicluster, item]] = 1.0;
        }
    }
    memberships
}

fn fit(cohort: &Cohort, options: Value) -> Node {
    let (result, _) = api::bicluster(cohort, &options, None).unwrap();
    result
}

/// scikit-learn's consensus score: the mean Jaccard index of the cells, under the best pairing.
fn recovery(result: &Node, truth: &Planted) -> f64 {
    let people = result.matrix("biclusters.subjects");
    let edges = result.matrix("biclusters.edges");
    let sizes = people.sum_axis(Axis(1)) * edges.sum_axis(Axis(1));
    let true_sizes = truth.people.sum_axis(Axis(1)) * truth.edges.sum_axis(Axis(1));
    let intersections = people.dot(&truth.people.t()) * edges.dot(&truth.edges.t());
    let unions = sizes.insert_axis(Axis(1)) + true_sizes - &intersections;
    let jaccard = intersections / unions;
    let pairs = best_pairing(jaccard.view()).into_iter().enumerate();
    let total: f64 = pairs.map(|(fitted, partner)| jaccard[[fitted, partner.unwrap()]]).sum();
    total / truth.people.nrows() as f64
}

#[test]
fn planted_biclusters_are_found_stable_and_distinct() {
    let truth = planted(300, 435, 3, 1.5, 1);
    // The first bicluster goes with the label, and the second with the symptom score.
    let labels: Vec<bool> =
        (0..300).map(|person| truth.people[[0, person]] > 0.0 || person % 4 == 0).collect();
    let scores = &truth.people.row(1) * 2.0 + noise(1, 300, 9).row(0);
    let cohort =
        from_edges(&truth.values, json!({"labels": labels, "columns": {"panss": scores.to_vec()}}));
    let options = json!({"biclusters": 3, "runs": 5, "associate": "panss"});
    let (result, model) = api::bicluster(&cohort, &options, None).unwrap();

    assert!(recovery(&result, &truth) > 0.97);
    assert_eq!(result.values("stability.stable"), [1.0; 3]);
    assert!(result.flag("subtypes.distinct"));
    assert!(result.number("groups.significant") > 0.0);
    assert_eq!(result.values("groups.tested").iter().sum::<f64>(), 210.0);
    let related = result.items("associations").iter().filter(|line| {
        line.text("group") == "all" && line.number("r") > 0.4 && line.number("q_value") < 1e-6
    });
    assert_eq!(related.count(), 1);
    assert!(result.number("quality.mean_apcc") > result.number("quality.random.mean_apcc") + 0.3);
    assert!(result.number("quality.aei") > result.number("quality.random.aei"));

    let model = Saved::from_bytes(&model.unwrap().to_bytes()).unwrap();
    let again = api::associate(&model, &cohort, &json!({"associate": "panss"}), None).unwrap();
    for key in ["biclusters.subjects", "groups.tested", "associations"] {
        assert_eq!(again.entry(key), result.entry(key), "{key}");
    }

    let subset = cohort.select(&Vec::from_iter(0..200));
    let (_, other) = api::bicluster(&subset, &json!({"biclusters": 3, "runs": 1}), None).unwrap();
    let other = other.unwrap();
    let matched = api::match_biclusters(&model, &other).unwrap();
    assert_eq!(matched.items("matches").len(), 3);
    assert_all(matched.items("matches"), |pair| pair.number("jaccard") > 0.9);
    let assigned = api::assign(&other, &cohort, &Value::Null, None).unwrap();
    assert!(recovery(&assigned, &truth) > 0.95);
}

#[test]
fn refinement_beats_the_reference_on_weak_biclusters() {
    let truths = [3, 5, 7].map(|seed| planted(600, 990, 4, 0.5, seed));
    let score = |truth: &Planted, preset: &str| {
        let options = json!({"biclusters": 4, "runs": 1, "preset": preset, "scores_only": true});
        recovery(&fit(&from_edges(&truth.values, json!({})), options), truth)
    };
    let tuned = mean(truths.iter().map(|truth| score(truth, "tuned")));
    let reference = mean(truths.iter().map(|truth| score(truth, "reference")));
    assert!(tuned > reference + 0.05, "{tuned} against {reference}");
}

#[test]
fn the_true_number_is_chosen() {
    let cohort = from_edges(&planted(200, 300, 3, 1.5, 5).values, json!({}));
    let result = fit(&cohort, json!({"biclusters": "2-5", "runs": 5, "epochs": 20}));
    assert_eq!(result.number("biclusters.count"), 3.0);
    let reconstruction =
        |count: usize| result.items("comparison")[count - 2].number("reconstruction");
    assert!(reconstruction(3) > reconstruction(2) + 0.02);
    assert!(reconstruction(5) < reconstruction(3) + 0.01);
}

#[test]
fn noise_has_no_stable_bicluster_and_few_rejections() {
    let mut rejections = 0;
    for seed in 0..100 {
        // Stability takes several runs, so only some cohorts get them.
        let runs = if seed < 20 { 6 } else { 1 };
        let cohort = from_edges(&noise(100, 120, seed), json!({"labels": alternating(100)}));
        let result = fit(&cohort, json!({"biclusters": 3, "runs": runs, "seed": seed}));
        if runs > 1 {
            assert!(!result.flag("stability.any_stable"), "seed {seed}");
            let summary = result.texts("summary");
            assert!(summary.iter().any(|line| line.starts_with("No bicluster is stable")));
        }
        rejections += usize::from(result.number("groups.significant") > 0.0);
    }
    assert!(rejections <= 10, "{rejections} of 100");
}

#[test]
fn continuous_factors_are_no_subtypes() {
    for seed in 0..10 {
        let loadings = planted(10, 300, 5, 0.0, seed).edges;
        let values = noise(300, 300, seed) + noise(300, 5, 100 + seed).dot(&loadings);
        let result = fit(&from_edges(&values, json!({})), json!({"runs": 1, "epochs": 10}));
        assert!(!result.flag("subtypes.distinct"), "seed {seed}");
        assert_says(&result, "summary", "no distinct subtypes");
    }
}

#[test]
fn the_labels_of_tested_people_do_not_shape_the_fit() {
    let values = planted(80, 105, 2, 1.0, 7).values;
    let options = json!({"biclusters": 2, "runs": 1, "supervision": 10, "refine": false});
    let fit_with =
        |labels: &[usize]| fit(&from_edges(&values, json!({"labels": labels})), options.clone());
    let mut labels = alternating(80);
    let original = fit_with(&labels);

    for person in positions_where(original.values("groups.tested"), |&tested| tested == 1.0) {
        labels[person] = 1 - labels[person];
    }
    assert_ne!(labels, alternating(80), "nobody was tested");
    assert_eq!(fit_with(&labels).entry("biclusters"), original.entry("biclusters"));

    let others_flipped: Vec<usize> = labels.iter().map(|label| 1 - label).collect();
    assert_ne!(fit_with(&others_flipped).entry("biclusters"), original.entry("biclusters"));
}

#[test]
fn patients_alone_are_subtyped() {
    let cohort =
        simulate(json!({"people": 240, "region_count": 30, "planted": "subtypes", "effect": 1.5}));
    let options = json!({"biclusters": 3, "within": "patient", "runs": 5, "associate": "score"});
    let result = fit(&cohort, options);
    assert!(!result.has("groups"));
    assert!(result.flag("subtypes.distinct"), "{:?}", result.texts("summary"));
    assert_eq!(result.values("subtypes.profiles.1.means").len(), 1);

    // Patients come in pairs of one subtype, four subtypes in turn; the last has nothing planted.
    let labels = result.values("subtypes.labels");
    assert_eq!(labels.len(), 120);
    let mut subtypes = [labels[0], labels[2], labels[4], labels[6]];
    let agreeing = (0..120).filter(|&patient| labels[patient] == subtypes[patient / 2 % 4]);
    assert!(agreeing.count() >= 114, "{labels:?}");
    assert_eq!(subtypes[3], 0.0);
    subtypes.sort_by(f64::total_cmp);
    assert_eq!(subtypes, [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn every_option_runs_and_matters() {
    let cohort = from_edges(&planted(60, 66, 2, 1.0, 2).values, json!({"labels": alternating(60)}));
    let variants = [
        json!({}),
        json!({"locality": 0}),
        json!({"gamma": 0}),
        json!({"supervision": 0}),
        json!({"delta": 0}),
        json!({"distance": "emd"}),
        json!({"neighbours": "all"}),
        json!({"graph": [[1, 2, 0.5], [3, 66, 1]]}),
        json!({"decoder_layers": [4]}),
        json!({"decoder_sparsity": true}),
        json!({"validation": 0.2, "patience": 1}),
        json!({"subject_threshold": 0.7, "edge_threshold": 0.4}),
    ];
    let mut seen = Vec::new();
    for variant in variants {
        let options = json!({"biclusters": 2, "runs": 1, "preset": "reference"});
        let result = fit(&cohort, and(options, variant.clone()));
        let strengths = result.values("biclusters.strength").to_vec();
        assert_all(&strengths, |strength| strength.is_finite());
        assert!(!seen.contains(&strengths), "{variant}");
        seen.push(strengths);
    }
}

#[test]
fn shards_and_threads_change_no_bit() {
    let values = planted(60, 66, 2, 1.5, 2).values;
    let cohort =
        from_edges(&values, json!({"labels": alternating(60), "site": in_groups_of(30, 60)}));
    let options = json!({"biclusters": "2-3", "runs": 4, "epochs": 10});
    let shards = ["1/3", "2/3", "3/3"].map(|shard| {
        through_json(&fit(&cohort, and(options.clone(), json!({"shard": shard, "threads": 1}))))
    });
    let merged = api::merge(&shards.each_ref()).unwrap();
    assert!(merged.to_json() == fit(&cohort, options).to_json());
}

/// The mean, over the regions that a bicluster touches, of the mean size of their other edges.
fn level_around(member_edges: &[usize], edge_means: &Array1<f64>, regions: usize) -> f64 {
    let ends: Vec<[usize; 2]> = edges::pairs(regions).map(|(from, to)| [from, to]).collect();
    let mut levels = Vec::new();
    for region in 0..regions {
        let (inside, outside): (Vec<usize>, Vec<usize>) = (0..ends.len())
            .filter(|&edge| ends[edge].contains(&region))
            .partition(|edge| member_edges.contains(edge));
        if !inside.is_empty() {
            levels.push(mean(outside.iter().map(|&edge| edge_means[edge].abs())));
        }
    }
    mean(levels)
}

#[test]
fn quality_follows_its_definitions() {
    let cohort = from_edges(&planted(50, 45, 1, 2.0, 4).values, json!({}));
    let result = fit(&cohort, json!({"biclusters": 1, "runs": 1}));
    let member_people =
        positions_where(result.values("biclusters.subjects"), |&member| member > 0.0);
    let member_edges = positions_where(result.values("biclusters.edges"), |&member| member > 0.0);
    let rows = to_f64(&cohort.edges().unwrap()).select(Axis(0), &member_people);
    let block = rows.select(Axis(1), &member_edges);

    let residues = &block
        - block.mean_axis(Axis(0)).unwrap()
        - block.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1))
        + block.mean().unwrap();
    assert_near(result.values("quality.msr"), &[residues.pow2().mean().unwrap()], 1e-9);

    let between_people = edges::from_matrix(correlations(&block.t().to_owned()).view());
    assert_near(result.values("quality.apcc"), &[mean(between_people)], 1e-9);

    let edge_means = rows.mean_axis(Axis(0)).unwrap();
    let pc = block.abs().mean().unwrap() / level_around(&member_edges, &edge_means, 10);
    assert_near(result.values("quality.pc"), &[pc], 1e-9);
    assert_near(result.values("quality.ei"), &[pc / (1.0 + pc)], 1e-9);
}
