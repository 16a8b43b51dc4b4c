//! The kinds of result.

use serde::{Deserialize, Serialize};

use super::biclusters::{Biclustering, Matching};
use super::cohort::{ConnectivityResult, Inspection};
use super::comparison::Comparison;
use super::evaluation::Evaluation;
use super::header::Header;
use super::prediction::{ForwardPass, Prediction};

/// A whole result.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    #[serde(flatten)]
    pub findings: Findings,
    /// The findings in sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub summary: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Findings {
    Cohort(Box<Inspection>),
    Connectivity(Box<ConnectivityResult>),
    Evaluation(Box<Evaluation>),
    Prediction(Box<Prediction>),
    Forward(Box<ForwardPass>),
    Biclusters(Box<Biclustering>),
    /// Saved biclusters on other people.
    Assignment(Box<Biclustering>),
    Match(Matching),
    Comparison(Box<Comparison>),
    Shard(Shard),
}

impl Findings {
    /// Who and what was studied, for the kinds that concern a cohort.
    pub fn header(&self) -> Option<&Header> {
        match self {
            Self::Cohort(result) => Some(&result.header),
            Self::Connectivity(result) => Some(&result.header),
            Self::Evaluation(result) => Some(&result.header),
            Self::Prediction(result) => Some(&result.header),
            Self::Forward(result) => Some(&result.header),
            Self::Biclusters(result) | Self::Assignment(result) => Some(&result.header),
            Self::Comparison(result) => Some(&result.header),
            Self::Match(_) | Self::Shard(_) => None,
        }
    }
}

/// A part of a run, to be merged with the others.
#[derive(Serialize, Deserialize)]
pub struct Shard {
    pub format: usize,
    pub shard: ShardLabel,
    /// The run's plan and this part's pieces, as JSON. As text, they pass unchanged through any
    /// host's own kinds of list.
    pub contents: String,
}

#[derive(Serialize, Deserialize)]
pub struct ShardLabel {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
    /// In the whole run.
    pub fits: usize,
    pub fingerprint: String,
}
