//! What an evaluation finds.

use bnkit::api;
use bnkit::cohort::Cohort;
use bnkit::stats::mean;
use ndarray::{Array2, Axis};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_model_finds_a_planted_subnetwork_and_scores_chance_on_noise() {
    let planted = simulate(json!({"people": 120, "effect": 0.5}));
    for model in MODELS {
        let result = evaluate(&planted, json!({"model": model, "repeats": 1}));
        let auc = result.number("metrics.auc");
        assert!(auc > 0.85, "{model}: {auc}");
        assert!(result.flag("above_chance"), "{model}");

        let auc_on_noise = |seed: u64| {
            let cohort = simulate(json!({"people": 100, "effect": 0, "seed": seed}));
            evaluate(&cohort, and(quick(model), json!({"scores_only": true}))).number("metrics.auc")
        };
        assert_near(&[mean((0..12).map(auc_on_noise))], &[0.5], 0.05);
    }
}

/// Labels for two sites: one in `period` people is a patient at site 0, and a control at site 1.
fn confounded_labels(sites: &[usize], period: usize) -> Vec<usize> {
    let label = |(person, site): (usize, &usize)| usize::from(person % period == 0) ^ site;
    sites.iter().enumerate().map(label).collect()
}

#[test]
fn permutation_p_values_are_valid_with_and_without_a_site_confound() {
    let sites = in_groups_of(30, 60);
    let options = json!({"model": "linear", "repeats": 1, "permutations": 99, "scores_only": true});
    for labels in [alternating(60), confounded_labels(&sites, 5)] {
        let mut rejections = 0;
        for seed in 0..200 {
            let offsets = noise(2, 28, 1000 + seed).select(Axis(0), &sites);
            let values = noise(60, 28, seed) + offsets;
            let cohort = from_edges(&values, json!({"labels": labels, "site": sites}));
            let result = evaluate(&cohort, and(options.clone(), json!({"seed": seed})));
            rejections += usize::from(result.number("permutation.p_value") < 0.05);
        }
        assert!((1..=16).contains(&rejections), "{rejections} of 200");
    }
}

#[test]
fn a_confounded_study_says_so() {
    let sites = in_groups_of(80, 160);
    let values = noise(160, 45, 1) + noise(2, 45, 2).select(Axis(0), &sites);
    let cohort =
        from_edges(&values, json!({"labels": confounded_labels(&sites, 6), "site": sites}));
    let result = evaluate(&cohort, json!({"model": "linear"}));
    assert!(result.number("metrics.auc") > 0.75);
    assert!(result.number("within_site.auc") < 0.65);
    assert!(result.flag("confounds.confounded"));
    assert!(!result.flag("confounds.model_adds"));
    assert!(!result.flag("explanation.meaningful"));
    assert!(result.texts("summary").iter().any(|line| line.starts_with("The study is confounded")));

    let harmonised = evaluate(&cohort, json!({"model": "linear", "harmonise": true}));
    assert!(harmonised.number("metrics.auc") < 0.62);

    let clean =
        evaluate(&simulate(json!({"people": 120, "effect": 0.5})), json!({"model": "linear"}));
    assert!(!clean.flag("confounds.confounded"));
    assert!(clean.flag("confounds.model_adds"));
}

#[test]
fn a_covariate_is_removed() {
    // Patients are older, and only age shapes the edges.
    let age_gaps = Array2::from_shape_fn((120, 1), |(person, _)| 3.0 * (person % 2) as f64);
    let ages = noise(120, 1, 5) + age_gaps;
    let values = noise(120, 28, 6) + &ages * 0.5;
    let mut cells: Vec<Value> = ages.iter().map(|age| json!(age)).collect();
    // ABIDE's code for a missing value.
    cells[7] = json!(-9999);
    let table = json!({"labels": alternating(120), "columns": {"age": cells}});
    let auc = |roles: Value| {
        let cohort = from_edges(&values, and(table.clone(), roles));
        let options = json!({"model": "linear", "connectivity": "pearson"});
        evaluate(&cohort, options).number("metrics.auc")
    };
    assert!(auc(json!({})) > 0.9);
    assert!(auc(json!({"covariates": "age"})) < 0.65);
}

/// Asserts that each variant gives probabilities unlike the default's and every other variant's.
fn assert_variants_matter(cohort: &Cohort, model: &str, variants: &[Value]) {
    let probabilities = |variant: &Value| {
        let result = evaluate(cohort, and(quick(model), variant.clone()));
        let probabilities = result.values("predictions.probability").to_vec();
        assert_all(&probabilities, |probability| (0.0..=1.0).contains(probability));
        probabilities
    };
    let mut seen = vec![probabilities(&json!({}))];
    for variant in variants {
        let changed = probabilities(variant);
        assert!(!seen.contains(&changed), "{model} {variant}");
        seen.push(changed);
    }
}

#[test]
fn every_option_of_the_deep_models_runs_and_matters() {
    let cohort = simulate(json!({"people": 50, "effect": 0.3}));
    // With 33 people to train on, batches of 8 end in a batch of one.
    let batches = json!({"batch": 8, "calibrate": false});
    let kdbrain = [
        json!({"pool": "node"}),
        json!({"scales": "none"}),
        json!({"scales": "regions"}),
        json!({"order": 1}),
        json!({"order": 3}),
        json!({"lambda_sp": 0}),
        json!({"beta": 0}),
        json!({"interaction": "gat"}),
        json!({"interaction": "concat"}),
        json!({"view": "block"}),
        json!({"connectivity": "pearson,partial"}),
        json!({"networks": {"a": "1-9", "b": [5, "N3_18"]}}),
        json!({"optimiser": "sgd"}),
        json!({"calibrate": false}),
        json!({"embeddings": [[1, 0], [1, 1], [0, 1]]}),
        json!({"interaction_prior": [[5, 1, 0], [1, 1, 1], [0, 0, 1]]}),
        json!({"class_weight": "balanced"}),
        batches.clone(),
    ];
    assert_variants_matter(&cohort, "kdbrain", &kdbrain);
    let afmdd = [
        json!({"ratio": 0.3}),
        json!({"beta": 0}),
        json!({"node_ratio": 1}),
        json!({"growth": "plain"}),
        json!({"first_layer": "regional"}),
        json!({"scales": "none"}),
        batches,
        json!({"density": 0.01}),
    ];
    assert_variants_matter(&cohort, "afmdd", &afmdd);
}

#[test]
fn derived_networks_and_the_path_of_k_are_reported() {
    let cohort = from_edges(&noise(40, 66, 1), json!({"labels": alternating(40)}));
    let result = evaluate(&cohort, quick("afmdd"));
    assert_says(&result, "summary", "derived");
    assert!(!result.values("folds.fits.2.derived_networks.1.region_index").is_empty());
    assert_eq!(result.values("folds.fits.0.ratio_path").len(), 4);
}

#[test]
fn every_model_tells_three_classes_apart() {
    let classes: Vec<usize> = (0..120).map(|person| person % 3).collect();
    let labels: Vec<&str> = classes.iter().map(|&class| ["MDD", "BD", "HC"][class]).collect();
    let values = noise(120, 45, 1) + noise(3, 45, 2).select(Axis(0), &classes);
    let cohort = from_edges(&values, json!({"labels": labels}));
    for model in MODELS {
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1, "folds": 3}));
        assert_eq!(result.texts("classes"), ["HC", "BD", "MDD"]);
        assert_eq!(result.shape("predictions.probabilities"), [120, 3]);
        assert!(result.number("metrics.auc") > 0.9, "{model}");
    }
}

#[test]
fn every_model_but_afmdd_predicts_a_continuous_target() {
    let scores = noise(120, 1, 3);
    let labels: Vec<f64> = scores.iter().map(|score| 50.0 + 10.0 * score).collect();
    let values = noise(120, 45, 4) + &scores * &noise(1, 45, 5) * 0.6;
    let cohort = from_edges(&values, json!({"labels": labels}));
    for model in MODELS {
        let options = json!({"model": model, "repeats": 1, "folds": 3, "permutations": 19});
        if model == "afmdd" {
            assert_fault(api::evaluate(&cohort, &options, None), &["continuous"]);
            continue;
        }
        let result = evaluate(&cohort, options);
        assert!(result.number("metrics.r2") > 0.6, "{model}");
        assert!(result.number("metrics.mae") < 5.0, "{model}");
        assert_eq!(result.number("permutation.p_value"), 0.05, "{model}");
    }
}

#[test]
fn probabilities_are_calibrated() {
    let cohort = simulate(json!({"people": 400, "effect": 0.07}));
    for model in ["linear", "kdbrain"] {
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1, "scores_only": true}));
        let probabilities = result.values("predictions.probability");
        let confidence = mean(probabilities.iter().map(|p| p.max(1.0 - p)));
        assert_near(&[confidence], &[result.number("metrics.accuracy")], 0.05);
    }
}

#[test]
fn a_search_picks_the_option_that_works_inside_each_fold() {
    let cohort = simulate(json!({"people": 90, "effect": 0.6}));
    let rates = json!({"scales": "none", "repeats": 1, "search": {"rate": [1e-9, 3e-3]}});
    let result = evaluate(&cohort, rates);
    assert_all(result.items("folds.fits"), |fit| fit.number("chosen.rate") == 3e-3);

    let measures = json!({"model": "linear", "search": {"connectivity": ["regional", "pearson"]}});
    let series: Vec<_> = (0..40).map(|seed| noise(30, 6, seed)).collect();
    let only_noise = from_series(&series, json!({"labels": alternating(40)})).unwrap();
    let permuted = evaluate(&only_noise, and(measures.clone(), json!({"permutations": 5})));
    assert!(permuted.number("permutation.p_value") > 0.0);

    let model = api::fit(&cohort, &measures, None).unwrap();
    let predicted = api::predict(&model, &cohort, &Value::Null, None).unwrap();
    assert_eq!(predicted.values("predictions.probability").len(), 90);

    assert_fault(api::evaluate(&cohort, &json!({"search": {"epoch": [1]}}), None), &["epochs"]);
}

#[test]
fn sites_can_be_left_out_in_turn_even_when_harmonising() {
    let cohort = simulate(json!({"people": 90, "sites": 3, "effect": 0.6}));
    let result =
        evaluate(&cohort, json!({"model": "linear", "fold_by": "site", "harmonise": true}));
    let names = result.texts("folds.names");
    let folds: Vec<&str> =
        result.values("folds.fold_index").iter().map(|&fold| names[fold as usize]).collect();
    assert_eq!(folds.len(), 90);
    assert_eq!(folds, result.texts("subjects.sites"));
    assert!(result.number("metrics.auc") > 0.85);
}

#[test]
fn a_stack_uses_or_refuses_each_option_of_a_member() {
    let cohort = simulate(json!({"effect": 0.5}));
    let stack = |member: &str, options: Value| {
        let members = json!({"members": [member], "member_options": {member: options}});
        and(json!({"model": "stack"}), members)
    };
    let predicted = |options: Value| {
        let model = api::fit(&cohort, &options, None).unwrap();
        let model = bnkit::study::Saved::from_bytes(&model.to_bytes()).unwrap();
        let result = api::predict(&model, &cohort, &Value::Null, None).unwrap();
        result.values("predictions.probability").to_vec()
    };
    let searched = predicted(stack("linear", json!({"search": {"connectivity": ["pearson"]}})));
    assert_eq!(searched, predicted(stack("linear", json!({"connectivity": "pearson"}))));
    assert_ne!(searched, predicted(stack("linear", json!({}))));

    // Priors are read from their file once, so that the saved model needs it no more.
    let folder = Folder::new();
    let networks = json!({"A": "1-9", "B": "10-18"});
    let priors = json!({"interaction": [[9, 1], [1, 9]]});
    let kdbrain = |priors: Value| {
        stack(
            "kdbrain",
            json!({"epochs": 2, "ensemble": 2, "networks": networks, "priors": priors}),
        )
    };
    let file = json!(folder.write("priors.json", priors.to_string()));
    assert_eq!(predicted(kdbrain(file)), predicted(kdbrain(priors)));

    let joined = json!({"model": "stack", "member_options": {"kdbrain": {"epochs": 2}}});
    let members = evaluate(&cohort, joined).texts("folds.fits.0.members").join(" ");
    assert!(members.starts_with("all edges") && members.ends_with("kdbrain"), "{members}");
    let misspelt = json!({"model": "stack", "members": "egdes"});
    assert_fault(api::fit(&cohort, &misspelt, None), &["egdes", "edges"]);

    for (name, value) in [("calibrate", "false"), ("model", "afmdd"), ("decision", "likeliest")] {
        let options = stack("linear", json!({name: value}));
        assert_fault(api::fit(&cohort, &options, None), &["linear", name]);
    }
}
