//! How a cohort came about: what was recognised, assumed and left out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::scale::Scale;

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// For each folder, file or array that was read, the form it was found to have, such as "BIDS:
    /// time series".
    pub layouts: Vec<String>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    pub excluded: Vec<Exclusion>,
    /// The steps of selection, as in a study's flow chart.
    pub flow: Vec<Step>,
    pub matching: Option<MatchedSample>,
    /// The IDs that are only in the table.
    pub rows_without_data: Vec<String>,
    /// The IDs that are only in the data.
    pub data_without_rows: Vec<String>,
    /// What the values of the last of those were taken to be.
    pub scale: Scale,
    /// Whether they were taken for r only because none lies beyond 1, as may also hold of z.
    pub scale_is_guessed: bool,
    pub passed_over: Vec<PassedOver>,
    /// The headings of the tables' IDs.
    pub id_headings: Vec<String>,
    pub simulated: bool,
}

/// Files in the data's folder that were not read, for one reason.
#[derive(Clone, Debug)]
pub struct PassedOver {
    /// Follows "passed over", as in "for another task".
    pub reason: String,
    pub files: Vec<PathBuf>,
}

/// A scan that was left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exclusion {
    pub id: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// Describes the scans that it keeps, such as "with a label".
    pub step: String,
    /// The number of scans after it.
    pub remaining: usize,
}

/// What `match_on` did, among the people who have a label and every value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MatchedSample {
    pub balance: Vec<Balance>,
    /// The column of sites.
    pub within: Option<String>,
    pub people_before: usize,
    pub people: usize,
    /// The IDs of the scans of the others.
    pub left_out: Vec<String>,
}

/// A column's standardised difference between the classes, before and after matching.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Balance {
    pub column: String,
    /// Whether partners have the same value, and not a near one.
    #[serde(rename = "exact")]
    pub is_exact: bool,
    pub before: f64,
    pub after: f64,
}

impl Record {
    pub(super) fn add_step(&mut self, step: &str, remaining: usize) {
        self.flow.push(Step { step: step.into(), remaining });
    }
}
