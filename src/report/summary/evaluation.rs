//! A cross-validation, in words.

use super::scores::{headline_score, main_scores, rare_class, threshold};
use super::{design, explanation};
use crate::report::words::{Participants, figure, metric_title, model_title};
use crate::results::{Evaluation, FEWEST_PERMUTATIONS, SIGNIFICANCE};
use crate::stats::metrics::Metric;

pub fn summary(result: &Evaluation) -> Vec<String> {
    let people = Participants::of(&result.header);
    let truth = result.header.subjects.truth().unwrap_or_default();
    let rare = rare_class(&truth, &result.header.classes);
    let mut lines = vec![
        format!(
            "Cross-validation of {} on {}: {}.",
            model_title(&result.model),
            people.description(),
            main_scores(&result.performance, rare.is_some())
        ),
        against_chance(result),
    ];
    lines.extend(unscored_folds(result));
    lines.extend(against_linear_baseline(result));
    lines.extend(threshold(&result.predictions, &people).filter(|_| rare.is_some()));
    lines.extend(majority_accuracy(result, rare.map(|class| people.class_name(class))));
    lines.extend(design::checks(&result.checks, result.performance.headline(), &people));
    lines.extend(derived_networks(result));
    if let Some(explanation) = &result.explanation {
        lines.extend(explanation::lines(explanation, &people));
    }
    lines
}

fn against_chance(result: &Evaluation) -> String {
    let verdict = design::against_chance(&result.checks);
    let Some(test) = &result.permutation else {
        return format!("{verdict}, judging by the interval; set 'permutations' for a test.");
    };
    let count = test.null.len();
    if count < FEWEST_PERMUTATIONS {
        return format!(
            "{verdict}, judging by the interval; {count} permutations are too few for a test, so \
             use 99 or more."
        );
    }
    format!("{verdict}: p = {} from {count} permutations.", figure(test.p_value))
}

fn unscored_folds(result: &Evaluation) -> Option<String> {
    let metric = result.performance.headline();
    let scores = result.folds.scores.get(&metric)?;
    let unscored = scores.iter().filter(|score| score.is_nan()).count();
    (unscored > 0).then(|| {
        format!(
            "{unscored} of {} folds hold people of one label only, and give no {}.",
            scores.len(),
            metric_title(metric)
        )
    })
}

fn against_linear_baseline(result: &Evaluation) -> Option<String> {
    let baseline = result.linear_baseline()?;
    let differs = baseline.p_value < SIGNIFICANCE;
    let verdict = if !differs {
        "is not shown to differ"
    } else if baseline.difference > 0.0 {
        "does better"
    } else {
        "does worse"
    };
    Some(format!(
        "A linear model on the same folds gives {}; {} {verdict} (difference {:+.3}, p = {}).",
        headline_score(&baseline.performance),
        model_title(&result.model),
        baseline.difference,
        figure(baseline.p_value)
    ))
}

fn majority_accuracy(result: &Evaluation, rare_class: Option<String>) -> Option<String> {
    let majority = &result.baselines.as_ref()?.majority;
    let percent = 100.0 * majority.performance.metrics.get(&Metric::Accuracy)?;
    let missed =
        rare_class.map(|class| format!(", and finds nobody in {class}")).unwrap_or_default();
    Some(format!(
        "Always naming the training people's largest class gives an accuracy of \
         {percent:.1}%{missed}."
    ))
}

fn derived_networks(result: &Evaluation) -> Option<String> {
    let were_derived = result.folds.fits.first()?.derived_networks.is_some();
    were_derived.then(|| {
        "The subnetworks were derived from each training fold's mean connectivity, not from an \
         atlas."
            .into()
    })
}
