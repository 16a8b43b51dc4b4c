//! A saved model's predictions, in words.

use super::scores::{main_scores, top_connections};
use crate::report::words::{Participants, figure, model_title};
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
    lines.extend(result.validation.as_ref().map(against_chance));
    if let Some(explanation) = &result.explanation {
        lines.extend(top_connections(explanation, &people));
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

fn against_chance(validation: &Validation) -> String {
    let verdict = if validation.above_chance { "better" } else { "not shown to be better" };
    format!(
        "On the {} labelled scans that it has not seen: {}. This is {verdict} than chance.",
        validation.scored,
        main_scores(&validation.performance)
    )
}
