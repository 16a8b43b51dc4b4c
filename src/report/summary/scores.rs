//! The words that an evaluation and a prediction share.

use crate::base::list;
use crate::cohort::column;
use crate::report::words::{Participants, figure, metric_title};
use crate::results::{Explanation, Performance};
use crate::stats::metrics::Metric;

const EDGES_NAMED: usize = 3;

/// Such as `AUC 0.712 (95% interval 0.650 to 0.774)`.
pub fn headline_score(performance: &Performance) -> String {
    let metric = performance.headline();
    let score = format!("{} {:.3}", metric_title(metric), performance.value(metric));
    let [low, high] = performance.interval(metric);
    if low.is_nan() { score } else { format!("{score} (95% interval {low:.3} to {high:.3})") }
}

/// The headline score, and those that readers expect beside it.
pub fn main_scores(performance: &Performance) -> String {
    let headline = headline_score(performance);
    if performance.headline() == Metric::Auc {
        let percent = 100.0 * performance.value(Metric::Accuracy);
        format!("{headline}, accuracy {percent:.1}%")
    } else {
        let error = figure(performance.value(Metric::Mae));
        format!("{headline}, MAE {error}, R\u{b2} {:.3}", performance.value(Metric::R2))
    }
}

/// Names the highest-ranked connections, or says why the ranking means nothing.
pub fn top_connections(explanation: &Explanation, people: &Participants) -> Vec<String> {
    if let Some(note) = &explanation.note {
        return vec![note.clone()];
    }
    if explanation.edges.is_empty() {
        return Vec::new();
    }
    let top = explanation.edges.iter().take(EDGES_NAMED);
    let named = top.map(|edge| format!("{} to {} ({})", edge.from, edge.to, edge.direction.word()));
    let mut lines =
        vec![format!("The connections that carry most, {}: {}.", people.whom(), list(named))];
    let first_region = people.header.regions.names.first();
    if first_region.is_some_and(|name| column::number(name).is_some()) {
        lines.push("Set 'atlas' to see the regions' names.".into());
    }
    lines
}
