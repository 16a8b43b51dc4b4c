//! A result's answer in plain words, for the terminal and the top of the report.

mod biclusters;
mod cohort;
mod comparison;
mod design;
mod evaluation;
mod explanation;
mod prediction;
mod scores;

use crate::results::{Findings, Shard};

/// Sentences. Matrices and a forward pass have none, being material for the user's own analysis.
pub fn summary(findings: &Findings) -> Vec<String> {
    let mut lines = match findings {
        Findings::Connectivity(_) | Findings::Forward(_) => return Vec::new(),
        Findings::Cohort(result) => cohort::summary(result),
        Findings::Evaluation(result) => evaluation::summary(result),
        Findings::Prediction(result) => prediction::summary(result),
        Findings::Biclusters(result) | Findings::Assignment(result) => biclusters::summary(result),
        Findings::Match(result) => result.matches.iter().map(biclusters::pairing).collect(),
        Findings::Comparison(result) => comparison::summary(result),
        Findings::Shard(Shard { shard, .. }) => {
            vec![format!("Shard {} of {} is done.", shard.number, shard.count)]
        }
    };
    lines.extend(
        findings.header().and_then(|header| header.matching.as_ref()).map(cohort::matching),
    );
    if findings.header().is_some_and(|header| header.simulated) {
        lines.insert(0, "These data are simulated.".into());
    }
    lines
}
