//! With one patient in ten, patients are still named, and probabilities still mean what they say.

use bnkit::stats::mean;
use bnkit::study::Saved;

use super::*;

fn one_in_ten(seed: u64, words: [&str; 2], options: Value) -> Cohort {
    let mut values = noise(300, EDGES, seed);
    plant(&mut values, 0..10, |person| 0.7 * f64::from(person % 10 == 0));
    let labels: Vec<&str> = (0..300).map(|person| words[usize::from(person % 10 == 0)]).collect();
    from_edges(&values, and(json!({"labels": labels}), options))
}

fn usual(seed: u64) -> Cohort {
    one_in_ten(seed, ["HC", "ASD"], json!({}))
}

#[test]
fn the_threshold_serves_the_rare_class_and_probabilities_stay_calibrated() {
    for seed in 0..5 {
        let result = linear(&usual(seed));
        assert!(result.number("metrics.sensitivity") > 0.6, "seed {seed}");
        assert!(result.number("metrics.specificity") > 0.7, "seed {seed}");
        assert_near(&[mean(result.values("predictions.probability").to_vec())], &[0.1], 0.02);
        assert_near(&[result.number("baselines.majority.metrics.accuracy")], &[0.9], 1e-9);
        assert_says(&result, "summary", "sensitivity");
    }
}

#[test]
fn the_threshold_is_saved_and_is_a_half_under_the_reference_preset() {
    for (options, threshold) in [
        (json!({}), 0.1),
        (json!({"preset": "reference"}), 0.5),
        (json!({"decision": "likeliest"}), 0.5),
        (json!({"class_weight": "balanced"}), 0.5),
    ] {
        let model = api::fit(&usual(0), &and(small("linear"), options), None).unwrap();
        let model = Saved::from_bytes(&model.to_bytes()).unwrap();
        let result = api::predict(&model, &usual(1), &Value::Null, None).unwrap();
        assert_near(&[result.number("predictions.threshold")], &[threshold], 1e-12);
        let named = result.texts("predictions.labels");
        let each = named.iter().zip(result.values("predictions.probability"));
        assert_all(each, |(&label, &probability)| (label == "ASD") == (probability > threshold));
    }
}

#[test]
fn a_cohort_of_one_class_is_predicted() {
    let model = api::fit(&usual(0), &small("linear"), None).unwrap();
    let predict = |word: &str, options: Value| {
        let cohort = one_in_ten(1, [word, word], options);
        let result = api::predict(&model, &cohort, &Value::Null, None).unwrap();
        assert_eq!(result.values("predictions.probability").len(), 300);
        assert!(!result.texts("summary").concat().contains("NaN"));
        assert!(!api::result_files(&through_json(&result)).unwrap().is_empty());
        result
    };
    for (word, options, metric) in [
        ("ASD", json!({}), "metrics.sensitivity"),
        ("HC", json!({"positive": "ASD"}), "metrics.specificity"),
        ("control", json!({}), "metrics.specificity"),
        ("2", json!({"positive": 2}), "metrics.sensitivity"),
    ] {
        let result = predict(word, options);
        assert!(result.number(metric) > 0.0 && !result.flag("above_chance"), "{word}");
    }
    let in_doubt = predict("2", json!({}));
    assert!(!in_doubt.has("metrics"));
    assert_says(&in_doubt, "warnings", "nobody is scored");
}
