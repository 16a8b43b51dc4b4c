//! A cross-validation, in words.

use super::scores::{headline_score, main_scores, top_connections};
use crate::base::list;
use crate::report::words::{Participants, figure, metric_title, model_title};
use crate::results::{ConfoundCheck, Evaluation, FEWEST_PERMUTATIONS, MotionCheck, SIGNIFICANCE};
use crate::stats::metrics::Metric;

pub fn summary(result: &Evaluation) -> Vec<String> {
    let people = Participants::of(&result.header);
    let mut lines = vec![
        format!(
            "Cross-validation of {} on {}: {}.",
            model_title(&result.model),
            people.description(),
            main_scores(&result.performance)
        ),
        against_chance(result),
    ];
    lines.extend(unscored_folds(result));
    lines.extend(against_linear_baseline(result));
    lines.extend(majority_accuracy(result));
    lines.extend(within_site(result));
    lines.extend(result.confounds.as_ref().map(confounds));
    lines.extend(result.motion.as_ref().and_then(motion));
    lines.extend(derived_networks(result));
    if let Some(explanation) = &result.explanation {
        lines.extend(top_connections(explanation, &people));
    }
    lines
}

fn against_chance(result: &Evaluation) -> String {
    let verdict = if result.above_chance {
        "This is better than chance"
    } else {
        "This is not shown to be better than chance"
    };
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

fn majority_accuracy(result: &Evaluation) -> Option<String> {
    let majority = &result.baselines.as_ref()?.majority;
    let percent = 100.0 * majority.performance.metrics.get(&Metric::Accuracy)?;
    Some(format!(
        "Always naming the training people's largest class gives an accuracy of {percent:.1}%."
    ))
}

fn within_site(result: &Evaluation) -> Option<String> {
    let metric = result.performance.headline();
    let score = result.within_site.as_ref()?.get(&metric)?;
    Some(format!("Among people of the same site, {} is {score:.3}.", metric_title(metric)))
}

fn confounds(check: &ConfoundCheck) -> String {
    let opening = if check.confounded { "The study is confounded" } else { "Confound check" };
    let what_the_model_adds = if check.added_r.is_nan() {
        "The folds are too small to tell whether the model adds to that".into()
    } else {
        format!(
            "The model {} to that (partial r = {}, p = {})",
            if check.model_adds { "adds" } else { "is not shown to add anything" },
            figure(check.added_r),
            figure(check.added_p_value)
        )
    };
    format!(
        "{opening}: {} alone give {}. {what_the_model_adds}.",
        list(&check.columns),
        headline_score(&check.alone.performance)
    )
}

fn motion(check: &MotionCheck) -> Option<String> {
    (check.p_value < SIGNIFICANCE).then(|| {
        format!(
            "Predictions are related to head motion (partial r = {}, p = {}). See whether the \
             score holds with motion among the covariates.",
            figure(check.r),
            figure(check.p_value)
        )
    })
}

fn derived_networks(result: &Evaluation) -> Option<String> {
    let were_derived = result.folds.fits.first()?.derived_networks.is_some();
    were_derived.then(|| {
        "The subnetworks were derived from each training fold's mean connectivity, not from an \
         atlas."
            .into()
    })
}
