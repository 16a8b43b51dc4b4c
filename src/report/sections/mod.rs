//! The sections of the page, and which of them each kind of result has.

mod biclusters;
mod comparison;
mod connections;
mod data;
mod explanation;
mod interactions;
mod motion;
mod scores;
mod workings;

use super::methods;
use super::page::Page;
use super::words::{Participants, model_title};
use crate::base::Result;
use crate::results::{Answer, Biclustering, Comparison, Evaluation, Findings, Prediction};

/// A table that could be longer shows this many rows, and leaves the rest to its TSV file.
const ROWS_SHOWN: usize = 10;

pub fn page(Answer { findings, summary }: &Answer) -> Result<Page> {
    let mut page = Page::new(title(findings), summary);
    match findings {
        Findings::Evaluation(result) => of_evaluation(&mut page, result),
        Findings::Prediction(result) => of_prediction(&mut page, result),
        Findings::Comparison(result) => of_comparison(&mut page, result),
        Findings::Biclusters(result) | Findings::Assignment(result) => {
            of_biclusters(&mut page, result);
        }
        Findings::Match(result) => biclusters::matches(&mut page, &result.matches),
        Findings::Cohort(_) | Findings::Connectivity(_) | Findings::Forward(_) => {
            if let Some(header) = findings.header() {
                data::section(&mut page, &Participants::of(header), &[]);
            }
        }
        Findings::Shard(_) => {}
    }
    methods::section(&mut page, findings)?;
    Ok(page)
}

fn title(findings: &Findings) -> String {
    match findings {
        Findings::Evaluation(result) => {
            format!("Cross-validation of {}", model_title(&result.model))
        }
        Findings::Prediction(result) => {
            format!("Predictions of {}", model_title(&result.model.model))
        }
        Findings::Biclusters(_) | Findings::Assignment(_) | Findings::Match(_) => {
            "Biclusters of people and connections".into()
        }
        Findings::Comparison(_) => "Group comparison".into(),
        _ => "The cohort".into(),
    }
}

fn of_evaluation(page: &mut Page, result: &Evaluation) {
    let people = Participants::of(&result.header);
    data::section(page, &people, result.demographics.as_deref().unwrap_or_default());
    scores::of_evaluation(page, &people, result);
    if let Some(found) = &result.explanation {
        explanation::section(page, &people, found);
    }
}

fn of_prediction(page: &mut Page, result: &Prediction) {
    let people = Participants::with_training(&result.header, Some(&result.model.training));
    data::section(page, &people, &[]);
    scores::of_prediction(page, &people, result);
    if let Some(found) = &result.explanation {
        explanation::section(page, &people, found);
    }
}

fn of_comparison(page: &mut Page, result: &Comparison) {
    let people = Participants::of(&result.header);
    data::section(page, &people, &result.demographics);
    comparison::sections(page, &people, result);
    if let Some(check) = &result.qc_fc {
        motion::section(page, &result.header.regions, check);
    }
}

fn of_biclusters(page: &mut Page, result: &Biclustering) {
    let people = Participants::with_training(&result.header, result.training.as_ref());
    data::section(page, &people, &[]);
    biclusters::sections(page, &people, result);
}
