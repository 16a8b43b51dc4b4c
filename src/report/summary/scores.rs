//! The words that an evaluation and a prediction share.

use crate::base::list;
use crate::report::words::{Participants, figure, metric_title};
use crate::results::{Performance, Predictions};
use crate::stats::metrics::Metric;

/// Classes are unequal if the largest is more than so many times the smallest.
const UNEQUAL: f64 = 1.5;

/// Such as `AUC 0.712 (95% interval 0.650 to 0.774)`.
pub fn headline_score(performance: &Performance) -> String {
    let metric = performance.headline();
    let score = format!("{} {:.3}", metric_title(metric), performance.value(metric));
    let [low, high] = performance.interval(metric);
    if low.is_nan() { score } else { format!("{score} (95% interval {low:.3} to {high:.3})") }
}

/// The smallest class, if the classes are so unequal that accuracy would mislead. `truth` is each
/// scan's class number, or NaN.
pub fn rare_class<'a>(truth: &[f64], classes: &'a [String]) -> Option<&'a str> {
    let size = |class: usize| truth.iter().filter(|&&label| label == class as f64).count();
    let smallest = (0..classes.len()).min_by_key(|&class| size(class))?;
    let largest_size = (0..classes.len()).map(size).max()?;
    (largest_size as f64 > UNEQUAL * size(smallest) as f64).then(|| classes[smallest].as_str())
}

/// From what probability the positive one of two classes is named, unless that is a half.
pub fn threshold(predictions: &Predictions, people: &Participants) -> Option<String> {
    let Predictions::Classes { threshold, .. } = predictions else { return None };
    let threshold = threshold.filter(|&threshold| threshold != 0.5)?;
    Some(format!(
        "{} is named where its probability exceeds its share of the training people, about {}.",
        people.positive_class(),
        figure(threshold)
    ))
}

/// The headline score, and those that readers expect beside it.
pub fn main_scores(performance: &Performance, classes_are_unequal: bool) -> String {
    let headline = headline_score(performance);
    if performance.headline() == Metric::Auc {
        let percent = |&metric: &Metric| {
            let value = Some(performance.value(metric)).filter(|value| !value.is_nan())?;
            Some(format!("{} {:.1}%", metric_title(metric).to_lowercase(), 100.0 * value))
        };
        let by_class = [Metric::BalancedAccuracy, Metric::Sensitivity, Metric::Specificity];
        if performance.value(Metric::Auc).is_nan() {
            return list(by_class[1..].iter().filter_map(percent));
        }
        let metrics = if classes_are_unequal { &by_class[..] } else { &[Metric::Accuracy] };
        format!("{headline}, {}", list(metrics.iter().filter_map(percent)))
    } else {
        let error = figure(performance.value(Metric::Mae));
        format!("{headline}, MAE {error}, R\u{b2} {:.3}", performance.value(Metric::R2))
    }
}
