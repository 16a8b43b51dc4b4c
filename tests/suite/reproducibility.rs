//! What a result must not depend on: threads, order, memory layout, shards and saving.

use bnkit::api;
use bnkit::base::{Key, Node};
use bnkit::cohort::Cohort;
use bnkit::io::Arrays;
use bnkit::stats::pick;
use bnkit::study::Saved;
use ndarray::{Array3, ShapeBuilder};
use safetensors::SafeTensors;
use serde_json::{Value, json};

use crate::support::*;

/// Evaluates a model on 40 people of two sites, who are given in this order.
fn evaluate_in_order(order: &[usize], model: &str, threads: usize) -> Node {
    let series: Vec<_> = order.iter().map(|&person| noise(50, 12, person as u64)).collect();
    let ids: Vec<String> = order.iter().map(|person| format!("p{person}")).collect();
    let labels: Vec<String> = order.iter().map(|person| (person % 2).to_string()).collect();
    let sites: Vec<String> = order.iter().map(|person| (person / 20).to_string()).collect();
    let cohort =
        from_series(&series, json!({"ids": ids, "labels": labels, "site": sites})).unwrap();
    let options = json!({"threads": threads, "permutations": 3, "harmonise": true});
    evaluate(&cohort, and(quick(model), options))
}

#[test]
fn threads_and_input_order_change_no_bit() {
    let order = Key(1).shuffled(0..40);
    for model in MODELS {
        let sorted = evaluate_in_order(&Vec::from_iter(0..40), model, 1);
        let shuffled = evaluate_in_order(&order, model, 2);
        let expected = pick(sorted.values("predictions.probability"), &order);
        assert_eq!(shuffled.values("predictions.probability"), expected, "{model}");
        for key in ["permutation", "explanation"] {
            assert!(shuffled.entry(key) == sorted.entry(key), "{model} {key}");
        }
    }
}

#[test]
fn memory_layout_changes_no_bit() {
    let matrices: Vec<_> = (0..30).map(|person| correlations(&noise(40, 9, person))).collect();
    let people_first = Array3::from_shape_fn((30, 9, 9), |(person, a, b)| matrices[person][[a, b]]);
    let people_last =
        Array3::from_shape_fn((9, 9, 30).f(), |(a, b, person)| matrices[person][[a, b]] as f32);
    let predictions = |arrays: Arrays| {
        let cohort = api::from_memory(arrays, &json!({"labels": alternating(30)}), None).unwrap();
        evaluate(&cohort, quick("kdbrain")).entry("predictions").clone()
    };
    assert_eq!(
        predictions(Arrays::Double(people_first.view().into_dyn())),
        predictions(Arrays::Single(people_last.view().into_dyn()))
    );
}

#[test]
fn shards_merge_to_the_whole_run_and_refuse_strangers() {
    let cohort = simulate(json!({"effect": 0.3}));
    let run_shard = |options: &Value, shard: &str| {
        through_json(&evaluate(&cohort, and(options.clone(), json!({"shard": shard}))))
    };
    for model in MODELS {
        let permutations = if model == "linear" { 150 } else { 4 };
        let options = and(small(model), json!({"folds": 3, "permutations": permutations}));
        let shards = ["3/4", "1/4", "4/4", "2/4"].map(|shard| run_shard(&options, shard));
        let merged = api::merge(&shards.each_ref()).unwrap();
        assert!(merged.to_json() == evaluate(&cohort, options.clone()).to_json(), "{model}");

        assert_fault(api::merge(&[&shards[0], &shards[1]]), &["2/4, 4/4"]);
        let stranger = run_shard(&and(options, json!({"seed": 1})), "1/4");
        assert_fault(api::merge(&[&shards[0], &stranger]), &["other data, options"]);
    }
}

fn predict(model: &Saved, cohort: &Cohort) -> Node {
    api::predict(model, cohort, &Value::Null, None).unwrap()
}

/// Asserts that a model holds neither its training people's IDs nor an array with a row for each.
fn assert_holds_nobody(model: &Saved, train: &Cohort) {
    assert_all(ids(train), |id| id.starts_with("sim-00"));
    let bytes = model.to_bytes();
    assert!(!String::from_utf8_lossy(&bytes).contains("sim-00"));
    let arrays = SafeTensors::deserialize(&bytes).unwrap().tensors();
    assert_all(&arrays, |(_, array)| !array.shape().contains(&train.size()));
}

#[test]
fn saved_models_predict_the_same_and_refuse_other_regions() {
    let train = simulate(json!({"effect": 0.5}));
    let test = simulate(json!({"effect": 0.5, "seed": 1}));
    let other_regions = simulate(json!({"region_count": 19}));
    for model in MODELS {
        // Not `small`, with which the deep models score no better than chance.
        let options = json!({"model": model, "harmonise": true});
        let fitted = api::fit(&train, &options, None).unwrap();
        let reloaded = Saved::from_bytes(&fitted.to_bytes()).unwrap();
        let result = predict(&reloaded, &test);
        assert_eq!(result, predict(&fitted, &test));

        let auc = result.number("metrics.auc");
        let &[lower, upper] = result.values("intervals.auc") else { panic!("not two ends") };
        assert!(lower > 0.5 && upper <= 1.0, "{model}: {lower} to {upper}");
        assert!(lower < auc && auc <= upper, "{model}: {auc} in {lower} to {upper}");

        let alone = predict(&reloaded, &test.select(&[7]));
        let among_others = result.values("predictions.probability")[7];
        assert_near(alone.values("predictions.probability"), &[among_others], 1e-5);

        assert!(!predict(&reloaded, &train).has("metrics"), "training people must not be scored");
        assert_holds_nobody(&fitted, &train);
        assert_fault(api::predict(&reloaded, &other_regions, &Value::Null, None), &["18", "19"]);
    }
}

#[test]
fn many_threads_share_a_cohort_and_a_model() {
    let cohort = simulate(json!({}));
    let model = api::fit(&cohort, &small("afmdd"), None).unwrap();
    let prediction = || predict(&model, &cohort).to_json();
    let evaluation = || evaluate(&cohort, and(small("afmdd"), json!({"folds": 2}))).to_json();
    let expected_prediction = prediction();
    let expected_evaluation = evaluation();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                assert!(prediction() == expected_prediction);
                assert!(evaluation() == expected_evaluation);
            });
        }
    });
}
