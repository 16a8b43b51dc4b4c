//! The GPU against the CPU, through whole studies.

use serde_json::json;

use crate::support::*;

#[test]
fn both_back_ends_give_the_same_permutation_test() {
    if lacks_gpu() {
        return;
    }
    // So many people that members differ in their numbers of them.
    let cohort = simulate(json!({"people": 46}));
    let study = json!({"folds": 2, "repeats": 1, "permutations": 4, "scores_only": true});
    for model in ["kdbrain", "afmdd"] {
        for preset in ["tuned", "reference"] {
            let evaluate_on = |device: &str| {
                let choices =
                    json!({"model": model, "preset": preset, "epochs": 3, "device": device});
                evaluate(&cohort, and(study.clone(), choices))
            };
            let cpu = evaluate_on("cpu");
            let gpu = evaluate_on("gpu");
            assert!(gpu.text("devices.0").starts_with("gpu: "));
            let probability = "predictions.probability";
            assert_near(gpu.values(probability), cpu.values(probability), 1e-3);
            // Rounding can swap two people whose scores nearly tie, and each pair is 0.004 of AUC.
            assert_near(gpu.values("permutation.null"), cpu.values("permutation.null"), 0.01);
        }
    }
}

#[test]
fn a_gpu_is_chosen_by_its_number_and_an_unknown_one_lists_the_choices() {
    if lacks_gpu() {
        return;
    }
    let folder = Folder::study(12);
    let fit_on = |adapter: &str| {
        let arguments =
            format!("evaluate {STUDY} --folds 2 --repeats 1 --set epochs=1 --device gpu --out o");
        folder.command(&arguments).env("BNKIT_GPU", adapter).assert()
    };
    assert_exit(fit_on("no such card").get_output(), 1, "Choose from 0: ");
    fit_on("0").success();
    assert!(folder.result("o").text("devices.0").starts_with("gpu: "));
}

#[test]
fn auto_is_the_cpu_even_for_many_fits() {
    let study = json!({"permutations": 100, "epochs": 1, "scores_only": true, "device": "auto"});
    let result = evaluate(&simulate(json!({"people": 24})), and(quick("kdbrain"), study));
    assert_eq!(result.texts("devices"), ["cpu"]);
}
