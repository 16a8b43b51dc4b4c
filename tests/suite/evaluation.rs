//! What an evaluation finds, and what it must not depend on.

use bnkit::api;
use bnkit::base::{Key, Node};
use bnkit::io::Arrays;
use ndarray::{Array2, Array3, ShapeBuilder};
use serde_json::{Value, json};

use crate::support::*;

fn quick(model: &str) -> Value {
    and(small(model), json!({"repeats": 1, "folds": 3}))
}

#[test]
fn every_model_finds_a_planted_subnetwork_and_scores_chance_on_noise() {
    let planted = simulate(json!({"people": 120, "effect": 0.5}));
    for model in MODELS {
        let result = evaluate(&planted, json!({"model": model, "repeats": 1}));
        assert!(
            result.number("metrics.auc") > 0.9 && result.flag("above_chance"),
            "{model}: {}",
            result.number("metrics.auc")
        );
        let chance = |seed| {
            evaluate(
                &simulate(json!({"people": 100, "effect": 0, "seed": seed})),
                and(quick(model), json!({"scores_only": true})),
            )
            .number("metrics.auc")
        };
        assert_near(&[bnkit::stats::mean((0..12).map(chance))], &[0.5], 0.05);
    }
}

#[test]
fn threads_and_input_order_change_no_bit() {
    let series: Vec<Array2<f64>> = (0..40).map(|person| noise(50, 12, person)).collect();
    let run = |order: &[usize], model: &str, threads: usize| {
        let column = |of: &dyn Fn(usize) -> String| {
            order.iter().map(|&person| of(person)).collect::<Vec<_>>()
        };
        let options = json!({"ids": column(&|p| format!("p{p}")), "labels": column(&|p| (p % 2).to_string()), "site": column(&|p| (p / 20).to_string())});
        let cohort = from_series(&bnkit::stats::pick(&series, order), options).unwrap();
        let result = evaluate(
            &cohort,
            and(quick(model), json!({"threads": threads, "permutations": 3, "harmonise": true})),
        );
        let mut by_person: Vec<_> = order
            .iter()
            .zip(result.values("predictions.probability").to_vec())
            .map(|(&person, p)| (person, p))
            .collect();
        by_person.sort_by_key(|(person, _)| *person);
        (by_person, result.find("permutation").cloned(), result.find("explanation").cloned())
    };
    for model in MODELS {
        assert!(
            run(&(0..40).collect::<Vec<_>>(), model, 1) == run(&Key(1).shuffled(0..40), model, 2),
            "{model}"
        );
    }
}

#[test]
fn memory_layout_changes_no_bit() {
    let matrices: Vec<_> = (0..30).map(|person| correlations(&noise(40, 9, person))).collect();
    let first = Array3::from_shape_fn((30, 9, 9), |(person, a, b)| matrices[person][[a, b]]);
    let last =
        Array3::from_shape_fn((9, 9, 30).f(), |(a, b, person)| matrices[person][[a, b]] as f32);
    let predictions = |arrays| {
        evaluate(
            &api::from_memory(arrays, &json!({"labels": alternating(30)}), None).unwrap(),
            quick("kdbrain"),
        )
        .find("predictions")
        .cloned()
    };
    assert_eq!(
        predictions(Arrays::Double(first.view().into_dyn())),
        predictions(Arrays::Single(last.view().into_dyn()))
    );
}

#[test]
fn permutation_p_values_are_valid_with_and_without_a_site_confound() {
    for confounded in [false, true] {
        let rejections = (0..200).filter(|&seed| {
            let sites: Vec<usize> = (0..60).map(|person| person / 30).collect();
            let labels: Vec<usize> = (0..60).map(|person| if confounded { usize::from(person % 5 == 0) ^ sites[person] } else { person % 2 }).collect();
            let offsets = noise(2, 28, 1000 + seed).select(ndarray::Axis(0), &sites);
            let cohort = from_edges(&(noise(60, 28, seed) + offsets), json!({"labels": labels, "site": sites}));
            evaluate(&cohort, json!({"model": "linear", "repeats": 1, "permutations": 99, "scores_only": true, "seed": seed})).number("permutation.p_value") < 0.05
        });
        let count = rejections.count();
        assert!((1..=16).contains(&count), "{count} of 200");
    }
}

#[test]
fn a_confounded_study_says_so() {
    let sites: Vec<usize> = (0..160).map(|person| person / 80).collect();
    let labels: Vec<usize> =
        (0..160).map(|person| usize::from(person % 6 == 0) ^ sites[person]).collect();
    let cohort = from_edges(
        &(noise(160, 45, 1) + noise(2, 45, 2).select(ndarray::Axis(0), &sites)),
        json!({"labels": labels, "site": sites}),
    );
    let result = evaluate(&cohort, json!({"model": "linear"}));
    assert!(result.number("metrics.auc") > 0.75 && result.number("within_site.auc") < 0.65);
    assert!(
        result.flag("confounds.confounded")
            && !result.flag("confounds.model_adds")
            && !result.flag("explanation.meaningful")
    );
    assert!(result.texts("summary").iter().any(|line| line.starts_with("The study is confounded")));
    assert!(
        evaluate(&cohort, json!({"model": "linear", "harmonise": true})).number("metrics.auc")
            < 0.62
    );
    let clean =
        evaluate(&simulate(json!({"people": 120, "effect": 0.5})), json!({"model": "linear"}));
    assert!(!clean.flag("confounds.confounded") && clean.flag("confounds.model_adds"));
}

#[test]
fn a_covariate_is_removed() {
    let (labels, age) = (
        alternating(120),
        noise(120, 1, 5) + Array2::from_shape_fn((120, 1), |(person, _)| 3.0 * (person % 2) as f64),
    );
    let mut ages: Vec<Value> = age.iter().map(|&age| age.into()).collect();
    ages[7] = (-9999).into();
    let auc = |options| {
        evaluate(
            &from_edges(
                &(noise(120, 28, 6) + &age * 0.5),
                and(json!({"labels": labels, "columns": {"age": ages}}), options),
            ),
            json!({"model": "linear", "connectivity": "pearson"}),
        )
        .number("metrics.auc")
    };
    assert!(auc(json!({})) > 0.9 && auc(json!({"covariates": "age"})) < 0.65);
}

#[test]
fn every_option_of_the_deep_models_runs_and_matters() {
    let cohort = simulate(json!({"people": 50, "effect": 0.3}));
    let kdbrain = json!([{"pool": "mean"}, {"order": 1}, {"order": 3}, {"lambda_sp": 0}, {"beta": 0}, {"interaction": "gat"}, {"interaction": "concat"}, {"view": "block"},
        {"connectivity": "pearson,partial"}, {"networks": {"a": "1-9", "b": [5, "N3_18"]}}, {"optimiser": "sgd"}, {"calibrate": false},
        {"embeddings": [[1, 0], [1, 1], [0, 1]]}, {"interaction_prior": [[5, 1, 0], [1, 1, 1], [0, 0, 1]]}, {"class_weight": "balanced"}, {"batch": 16, "calibrate": false}]);
    let afmdd = json!([{"ratio": 0.3}, {"beta": 0}, {"node_ratio": 1}, {"growth": "plain"}, {"first_layer": "shared"}, {"batch": 16, "calibrate": false}, {"density": 0.01}]);
    for (model, variants) in [("kdbrain", kdbrain), ("afmdd", afmdd)] {
        let mut seen =
            vec![evaluate(&cohort, quick(model)).values("predictions.probability").to_vec()];
        for variant in variants.as_array().unwrap() {
            // With 33 people to train on, batches of 16 end in a batch of one.
            let found = evaluate(&cohort, and(quick(model), variant.clone()))
                .values("predictions.probability")
                .to_vec();
            assert!(
                found.iter().all(|p| (0.0..=1.0).contains(p)) && !seen.contains(&found),
                "{model} {variant}"
            );
            seen.push(found);
        }
    }
}

#[test]
fn derived_networks_and_the_path_of_k_are_reported() {
    let cohort = from_edges(&noise(40, 66, 1), json!({"labels": alternating(40)}));
    let result = evaluate(&cohort, quick("afmdd"));
    assert!(
        result.texts("summary").iter().any(|line| line.contains("derived"))
            && result.has("folds.fits.2.derived_networks.1.region_index")
    );
    assert_eq!(result.values("folds.fits.0.ratio_path").len(), 4);
}

#[test]
fn three_classes_and_continuous_targets() {
    let classes: Vec<usize> = (0..120).map(|person| person % 3).collect();
    let values = noise(120, 45, 1) + noise(3, 45, 2).select(ndarray::Axis(0), &classes);
    let cohort = from_edges(
        &values,
        json!({"labels": classes.iter().map(|&class| ["MDD", "BD", "HC"][class]).collect::<Vec<_>>()}),
    );
    let scores = noise(120, 1, 3);
    let measured = from_edges(
        &(noise(120, 45, 4) + &scores * &noise(1, 45, 5) * 0.6),
        json!({"labels": scores.iter().map(|score| 50.0 + 10.0 * score).collect::<Vec<_>>()}),
    );
    for model in MODELS {
        let options = json!({"model": model, "repeats": 1, "folds": 3});
        let result = evaluate(&cohort, options.clone());
        assert_eq!(
            (result.texts("classes"), result.array("predictions.probabilities").unwrap().shape()),
            (vec!["HC", "BD", "MDD"], &[120, 3][..])
        );
        assert!(result.number("metrics.auc") > 0.9, "{model}");
        match api::evaluate(&measured, &and(options, json!({"permutations": 19})), None) {
            Ok(result) => assert!(
                result.number("metrics.r2") > 0.6
                    && result.number("metrics.mae") < 5.0
                    && result.number("permutation.p_value") == 0.05,
                "{model}"
            ),
            Err(fault) => assert!(model == "afmdd" && fault.message.contains("continuous")),
        }
    }
}

#[test]
fn probabilities_are_calibrated() {
    let cohort = simulate(json!({"people": 400, "effect": 0.07}));
    for model in ["linear", "kdbrain"] {
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1, "scores_only": true}));
        let confidence = bnkit::stats::mean(
            result.values("predictions.probability").iter().map(|p| p.max(1.0 - p)),
        );
        assert_near(&[confidence], &[result.number("metrics.accuracy")], 0.05);
    }
}

#[test]
fn a_search_picks_the_option_that_works_inside_each_fold() {
    let cohort = simulate(json!({"people": 90, "effect": 0.6}));
    let options = json!({"model": "linear", "search": {"connectivity": ["regional", "pearson"]}});
    let blind = from_series(
        &(0..40).map(|seed| noise(30, 6, seed)).collect::<Vec<_>>(),
        json!({"labels": alternating(40)}),
    )
    .unwrap();
    assert!(
        evaluate(&blind, and(options.clone(), json!({"permutations": 5})))
            .has("permutation.p_value")
    );
    let result = evaluate(
        &cohort,
        json!({"model": "kdbrain", "ensemble": 2, "repeats": 1, "search": {"rate": [1e-9, 3e-3]}}),
    );
    assert!(result.items("folds.fits").iter().all(|fit| fit.number("chosen.rate") == 3e-3));
    assert!(
        api::predict(&api::fit(&cohort, &options, None).unwrap(), &cohort, &Value::Null, None)
            .unwrap()
            .has("predictions.probability")
    );
    assert_fault(api::evaluate(&cohort, &json!({"search": {"epoch": [1]}}), None), &["epochs"]);
}

#[test]
fn sites_can_be_left_out_in_turn_even_when_harmonising() {
    let result = evaluate(
        &simulate(json!({"people": 90, "sites": 3, "effect": 0.6})),
        json!({"model": "linear", "fold_by": "site", "harmonise": true}),
    );
    let folds = result
        .values("folds.fold_index")
        .iter()
        .map(|&fold| result.texts("folds.names")[fold as usize]);
    assert!(folds.eq(result.texts("subjects.sites")) && result.number("metrics.auc") > 0.85);
}

#[test]
fn shards_merge_to_the_whole_run_and_refuse_strangers() {
    let cohort = simulate(json!({"effect": 0.3}));
    let shard = |options: &Value, part: &str| {
        api::result_from_json(
            &evaluate(&cohort, and(options.clone(), json!({"shard": part}))).to_json(),
        )
        .unwrap()
    };
    for model in MODELS {
        let options = and(
            small(model),
            json!({"folds": 3, "permutations": if model == "linear" { 150 } else { 4 }}),
        );
        let parts: Vec<Node> =
            ["3/4", "1/4", "4/4", "2/4"].iter().map(|part| shard(&options, part)).collect();
        assert!(
            api::merge(&parts.iter().collect::<Vec<_>>()).unwrap().to_json()
                == evaluate(&cohort, options.clone()).to_json(),
            "{model}"
        );
        assert_fault(api::merge(&[&parts[0], &parts[1]]), &["2/4, 4/4"]);
        assert_fault(
            api::merge(&[&parts[0], &shard(&and(options, json!({"seed": 1})), "1/4")]),
            &["other data, options"],
        );
    }
}

#[test]
fn saved_models_predict_the_same_and_refuse_other_regions() {
    let (train, test) =
        (simulate(json!({"effect": 0.5})), simulate(json!({"effect": 0.5, "seed": 1})));
    for model in MODELS {
        let fitted =
            api::fit(&train, &and(small(model), json!({"harmonise": true})), None).unwrap();
        let reloaded = bnkit::study::Saved::from_bytes(&fitted.to_bytes()).unwrap();
        let predict = |model, cohort| api::predict(model, cohort, &Value::Null, None);
        assert_eq!(predict(&fitted, &test).unwrap(), predict(&reloaded, &test).unwrap());
        assert!(predict(&reloaded, &test).unwrap().values("intervals.auc")[1] > 0.5);
        let alone = test.select(&[7]);
        assert_near(
            predict(&reloaded, &alone).unwrap().values("predictions.probability"),
            &predict(&fitted, &test).unwrap().values("predictions.probability")[7..8],
            1e-5,
        );
        assert!(
            !predict(&reloaded, &train).unwrap().has("metrics"),
            "training people must not be scored"
        );
        assert!(
            !String::from_utf8_lossy(&fitted.to_bytes()).contains("sim-00")
                && fitted.state.arrays.values().all(|array| !array.shape().contains(&60))
        );
        let other = simulate(json!({"region_count": 19}));
        assert_fault(api::predict(&reloaded, &other, &Value::Null, None), &["18", "19"]);
    }
}
