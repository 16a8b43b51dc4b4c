//! A saved model's predictions, in words.

use super::scores::{main_scores, rare_class, threshold};
use super::{design, explanation};
use crate::report::words::{Participants, counted, figure, model_title};
use crate::results::{Prediction, Predictions, Validation};

/// With more scans, the summary points to the table.
const PREDICTIONS_SHOWN: usize = 5;

pub fn summary(result: &Prediction) -> Vec<String> {
    let training = &result.model.training;
    let people = Participants::with_training(&result.header, Some(training));
    let mut lines = vec![format!(
        "Predicted {} with {} that was fitted on {} scans.",
        people.description(),
        model_title(&result.model.model),
        training.people
    )];
    lines.extend(each_scan(&result.predictions, &people));
    lines.extend(threshold(&result.predictions, &people));
    if !result.shared_ids.is_empty() {
        lines.push(format!(
            "Left out of the score: {} of people with the IDs of its training people. If they are \
             other people, set shared_ids=different.",
            counted(result.shared_ids.len(), "scan")
        ));
    }
    if let Some(validation) = &result.validation {
        lines.push(scores(validation, &result.header.classes));
        lines.extend(design::checks(
            &validation.checks,
            validation.performance.headline(),
            &people,
        ));
    }
    if let Some(explanation) = &result.explanation {
        lines.extend(explanation::lines(explanation, &people));
    }
    lines
}

fn each_scan(predictions: &Predictions, people: &Participants) -> Vec<String> {
    let ids = &people.header.subjects.ids;
    if ids.len() > PREDICTIONS_SHOWN {
        let pointer =
            "Each scan's prediction is under 'predictions' in the result, and in subjects.tsv.";
        return vec![pointer.into()];
    }
    let mut lines = Vec::new();
    match predictions {
        Predictions::Classes { labels, probability: of_each, .. } => {
            for ((id, class), &probability) in ids.iter().zip(labels).zip(of_each) {
                lines.push(format!(
                    "{id}: {} (the probability of {} is {}).",
                    people.class_name(class),
                    people.positive_class(),
                    figure(probability)
                ));
            }
        }
        Predictions::Continuous { value: of_each } => {
            for (id, &value) in ids.iter().zip(of_each) {
                lines.push(format!("{id}: {}.", figure(value)));
            }
        }
    }
    lines
}

fn scores(validation: &Validation, classes: &[String]) -> String {
    let Validation { performance, checks, scored, truth } = validation;
    let verdict = if performance.value(performance.headline()).is_nan() {
        "They all have one label, so there is no comparison with chance".into()
    } else {
        design::against_chance(checks)
    };
    let scores = main_scores(performance, rare_class(truth, classes).is_some());
    format!("On the {scored} labelled scans that it has not seen: {scores}. {verdict}.")
}
