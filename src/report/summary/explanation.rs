//! An explanation, in words.

use crate::base::list;
use crate::cohort::column;
use crate::models::scales::Scale;
use crate::report::words::Participants;
use crate::results::{Explanation, Interaction, is_finding};

const NAMED: usize = 3;

/// Says what carries the separation, or why the ranking means nothing.
pub fn lines(explanation: &Explanation, people: &Participants) -> Vec<String> {
    if let Some(note) = &explanation.note {
        return vec![note.clone()];
    }
    let mut lines = Vec::from_iter(leading_scale(explanation));
    let leading = explanation.scales.iter().flatten().next().map(|own| own.scale);
    if leading == Some(Scale::Regions) {
        lines.push(top_regions(explanation));
    } else {
        lines.extend(top_connections(explanation, people));
    }
    lines.extend(explanation.interactions.as_ref().map(|pairs| interactions(pairs, people)));
    let first_region = people.header.regions.names.first();
    let are_numbered = first_region.is_some_and(|name| column::number(name).is_some());
    if are_numbered && !explanation.edges.is_empty() {
        lines.push("Set 'atlas' to see the regions' names.".into());
    }
    lines
}

fn leading_scale(explanation: &Explanation) -> Option<String> {
    let leading = explanation.scales.as_ref()?.first().filter(|own| own.share > 0.0)?;
    Some(format!(
        "The scale that carries most is that of {}, with {:.0}% of the separation.",
        leading.scale.subject(),
        100.0 * leading.share
    ))
}

/// Those that score at least a tenth of the first, so that one hub is not named among noise.
fn top_regions(Explanation { regions, .. }: &Explanation) -> String {
    const LEAST_SHARE: f64 = 0.1;
    let top = regions.iter().take(NAMED).filter(|own| own.score >= LEAST_SHARE * regions[0].score);
    format!(
        "The regions that carry most, by their connections or their own signal: {}.",
        list(top.map(|region| &region.name))
    )
}

fn top_connections(explanation: &Explanation, people: &Participants) -> Option<String> {
    let top = explanation.edges.iter().take(NAMED);
    let named = top.map(|edge| format!("{} to {} ({})", edge.from, edge.to, edge.direction.word()));
    (!explanation.edges.is_empty())
        .then(|| format!("The connections that carry most, {}: {}.", people.whom(), list(named)))
}

fn interactions(pairs: &[Interaction], people: &Participants) -> String {
    let found: Vec<_> = pairs.iter().filter(|pair| is_finding(pair.q_value)).collect();
    if found.is_empty() {
        return "No pair of networks is shown to differ in its mean coupling.".into();
    }
    let described = |pair: &&Interaction| {
        let direction = if pair.difference > 0.0 { "stronger" } else { "weaker" };
        let whom = match &pair.group {
            Some(class) => format!("in {}", people.class_name(class)),
            None => people.whom(),
        };
        format!("{} ({direction} {whom})", pair.name())
    };
    format!(
        "Mean coupling differs for {} of {} pairs of networks (FDR 5%){} {}.",
        found.len(),
        pairs.iter().filter(|pair| !pair.q_value.is_nan()).count(),
        if found.len() > NAMED { ", such as" } else { ":" },
        list(found.iter().take(NAMED).map(described))
    )
}
