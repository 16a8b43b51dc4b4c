//! How well a model predicts held-out people.

use ndarray::ArrayRef2;

use crate::report::charts::{self, Estimate};
use crate::report::page::{Page, Table};
use crate::report::svg::Point;
use crate::report::words::{Participants, figure, metric_title, model_heading};
use crate::results::{Checks, Evaluation, Performance, Prediction, Predictions, SiteScore};
use crate::stats::metrics::{self, Metric};
use crate::stats::positions_where;

/// The model, or a baseline beside it.
#[derive(Clone)]
struct Contender<'a> {
    name: String,
    performance: &'a Performance,
}

pub fn of_evaluation(page: &mut Page, people: &Participants, result: &Evaluation) {
    let metric = result.performance.headline();
    let chance = metrics::chance(result.header.width());
    let learners = learners(result);
    let mut contenders = learners.clone();
    if let Some(baselines) = &result.baselines {
        let name = if metric == Metric::Auc { "Largest class" } else { "Training mean" };
        let performance = &baselines.majority.performance;
        contenders.push(Contender { name: name.into(), performance });
    }
    score_table(page, &contenders);
    let truth = result.header.subjects.truth().unwrap_or_default();
    predictions_against_truth(page, people, &result.predictions, &truth);
    if let Some(test) = &result.permutation {
        page.figure(
            "permutations",
            "The score with permuted labels, on the first repeat's folds.",
            charts::histogram(&test.null, test.observed, metric_title(metric)),
        );
    }
    if let Some(sites) = &result.checks.sites {
        let scores: Vec<_> = sites.iter().map(|site| site_estimate(site, metric)).collect();
        page.figure(
            "sites",
            "Each site's score, comparing only people of that site. Small sites vary widely.",
            charts::dots(&scores, chance, metric_title(metric)),
        );
    }
    if learners.len() > 1 {
        let scores: Vec<_> = learners.iter().map(|learner| learner.estimate(metric)).collect();
        page.figure(
            "models",
            "Scores on the same folds, with 95% intervals. The dashed line is chance.",
            charts::dots(&scores, chance, metric_title(metric)),
        );
    }
}

/// Nothing, unless the people had labels to score the predictions by.
pub fn of_prediction(page: &mut Page, people: &Participants, result: &Prediction) {
    let Some(validation) = &result.validation else { return };
    let name = model_heading(&result.model.model);
    let mut contenders = vec![Contender { name, performance: &validation.performance }];
    contenders.extend(confounds_alone(&validation.checks));
    score_table(page, &contenders);
    predictions_against_truth(page, people, &result.predictions, &validation.truth);
}

/// The model, and then the baselines that learn from the data.
fn learners(result: &Evaluation) -> Vec<Contender<'_>> {
    let name = model_heading(&result.model);
    let mut learners = vec![Contender { name, performance: &result.performance }];
    if let Some(linear) = result.linear_baseline() {
        let performance = &linear.performance;
        learners.push(Contender { name: "Linear baseline".into(), performance });
    }
    learners.extend(confounds_alone(&result.checks));
    learners
}

fn confounds_alone(checks: &Checks) -> Option<Contender<'_>> {
    let performance = &checks.confounds.as_ref()?.alone.performance;
    Some(Contender { name: "Confounds alone".into(), performance })
}

impl Contender<'_> {
    fn estimate(&self, metric: Metric) -> Estimate {
        Estimate {
            label: self.name.clone(),
            value: self.performance.value(metric),
            interval: self.performance.interval(metric),
        }
    }

    /// Such as `0.712 (0.650 to 0.774)`.
    fn cell(&self, metric: Metric) -> String {
        let value = figure(self.performance.value(metric));
        let [low, high] = self.performance.interval(metric);
        if low < high { format!("{value} ({} to {})", figure(low), figure(high)) } else { value }
    }
}

fn site_estimate(site: &SiteScore, metric: Metric) -> Estimate {
    Estimate {
        label: format!("{} (n = {})", site.name, site.count),
        value: site.metrics.get(&metric).copied().unwrap_or(f64::NAN),
        interval: [f64::NAN; 2],
    }
}

/// One row for each metric of the first contender.
fn score_table(page: &mut Page, contenders: &[Contender]) {
    let metrics = contenders[0].performance.metrics.keys();
    let mut table = Table::of(metrics).column("", |&metric| metric_title(metric));
    for contender in contenders {
        table = table.column(&contender.name, |&metric| contender.cell(metric));
    }
    page.heading("Scores on held-out people");
    page.table("With 95% intervals.", table);
}

/// `truth` holds each scan's class number or value, and NaN for a scan that is not scored.
fn predictions_against_truth(
    page: &mut Page,
    people: &Participants,
    predictions: &Predictions,
    truth: &[f64],
) {
    match predictions {
        Predictions::Classes { probabilities, .. } => {
            let classes = people.class_names();
            if probabilities.dim() != (truth.len(), classes.len()) {
                return;
            }
            let curves: Vec<_> = metrics::positive_classes(classes.len())
                .map(|class| (classes[class].as_str(), roc_curve(probabilities, truth, class)))
                .collect();
            let caption = "The ROC curve of everyone's held-out probability.";
            page.figure("roc", caption, charts::roc(&curves));
        }
        Predictions::Continuous { value } => {
            let points = truth.iter().zip(value).map(|(&actual, &guess)| [actual, guess]).collect();
            let chart = charts::scatter(&[("", points)], [people.label(), "Predicted"]);
            page.figure("predictions", "Each person's held-out prediction.", chart);
        }
    }
}

/// One class against the rest.
fn roc_curve(probabilities: &ArrayRef2<f64>, truth: &[f64], class: usize) -> Vec<Point> {
    let scored = positions_where(truth, |value| !value.is_nan());
    let scores: Vec<f64> = scored.iter().map(|&row| probabilities[[row, class]]).collect();
    let is_in_class: Vec<bool> = scored.iter().map(|&row| truth[row] == class as f64).collect();
    metrics::roc(&scores, &is_in_class)
}
