//! A Methods paragraph made from the options that were really used, and what to cite.

mod comparison;
mod features;
mod statistics;
mod supervised;
mod text;

use serde_json::Value;

use self::text::Text;
use super::page::Page;
use crate::base::options::Settings;
use crate::base::{Node, Result};
use crate::features::FeatureOptions;
use crate::results::Findings;

/// An option with a value this long, such as a matrix of priors, is left to `result.json`.
const LONGEST_VALUE: usize = 200;

/// Adds nothing for a kind of result that no option shaped.
pub fn section(page: &mut Page, findings: &Findings) -> Result<()> {
    let text = match findings {
        Findings::Evaluation(result) => supervised::of_evaluation(result)?,
        Findings::Prediction(result) => supervised::of_prediction(result)?,
        Findings::Forward(result) => supervised::of_forward_pass(result)?,
        Findings::Comparison(result) => comparison::of_comparison(result)?,
        Findings::Biclusters(result) | Findings::Assignment(result) => {
            statistics::of_biclusters(result)?
        }
        Findings::Connectivity(result) => {
            let options: FeatureOptions = result.options.read()?;
            let mut text = Text::new(&result.header, &result.options);
            text.measures(&options.measures);
            text.adjustments(options.harmonise);
            text
        }
        Findings::Cohort(_) | Findings::Match(_) | Findings::Shard(_) => return Ok(()),
    };
    page.heading("Methods");
    page.paragraph(text.sentences.join(" "));
    page.paragraph(options_line(text.options));
    page.items(text.citations);
    Ok(())
}

fn options_line(options: &Settings) -> String {
    let each: Vec<String> =
        options.iter().map(|(name, value)| format!("{name} = {}", shown(value))).collect();
    format!("Options: {}.", each.join("; "))
}

fn shown(value: &Value) -> String {
    // By way of the tree, numbers read as they do in `result.json`.
    let text = Node::of(value).to_json().replace('"', "");
    if text.len() < LONGEST_VALUE { text } else { "see result.json".into() }
}
