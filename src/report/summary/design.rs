//! A study's design and the checks against it, in words.

use super::scores::headline_score;
use crate::base::list;
use crate::report::words::{Participants, figure, metric_title};
use crate::results::{Checks, ConfoundCheck, DesignSummary, MotionCheck, SIGNIFICANCE};
use crate::stats::metrics::Metric;

/// Where the label varies within people or families.
pub fn pairing(design: &DesignSummary, people: &Participants) -> Option<String> {
    let units = if design.families < design.people { "families" } else { "people" };
    (design.paired > 0).then(|| {
        format!(
            "{} varies within {} of {} {units}, and the tests are paired there.",
            people.label(),
            design.paired,
            design.families
        )
    })
}

/// Where a nuisance nearly determines the label.
pub fn inseparable(columns: &[String], people: &Participants) -> Option<String> {
    if columns.is_empty() {
        return None;
    }
    let label = people.label();
    let mut text = format!(
        "{label} and {} cannot be told apart, since the one nearly determines the other, so no \
         claim is made about {label}.",
        list(columns)
    );
    let mut unadjusted = columns.to_vec();
    unadjusted.retain(|column| !people.is_asked_for(column));
    if !unadjusted.is_empty() {
        text += &format!(" The tests are unadjusted for {}.", list(unadjusted));
    }
    Some(text)
}

/// All that is checked beside the score itself, whose metric is `headline`.
pub fn checks(checks: &Checks, headline: Metric, people: &Participants) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(checks.design.as_ref().and_then(|design| pairing(design, people)));
    lines.extend(within_site(checks, headline));
    match inseparable(checks.inseparable(), people) {
        Some(sentence) => lines.push(format!("The study is confounded: {sentence}")),
        None => lines.extend(checks.confounds.as_ref().map(confounds)),
    }
    lines.extend(checks.motion.as_ref().and_then(motion));
    lines
}

/// The verdict on chance, with no full stop.
pub fn against_chance(checks: &Checks) -> String {
    let verdict = if checks.above_chance { "better" } else { "not shown to be better" };
    // Results of 0.1.0 have no design, and their verdict did not allow for site.
    let allows_for_site = checks.sites.is_some() && checks.design.is_some();
    let among = if allows_for_site { " among people of the same site" } else { "" };
    format!("This is {verdict} than chance{among}")
}

fn within_site(checks: &Checks, metric: Metric) -> Option<String> {
    let score = checks.within_site.as_ref()?.get(&metric).filter(|score| !score.is_nan())?;
    Some(format!("Among people of the same site, {} is {score:.3}.", metric_title(metric)))
}

fn confounds(check: &ConfoundCheck) -> String {
    let opening = if check.confounded { "The study is confounded" } else { "Confound check" };
    let what_the_model_adds = if check.added_r.is_nan() {
        "There are too few people to tell whether the model adds to that".into()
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
            "Predictions are related to head motion (partial r = {}, p = {}).",
            figure(check.r),
            figure(check.p_value)
        )
    })
}
