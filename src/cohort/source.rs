//! What the readers hand over: scans as they were read, with their tables and atlas.

use super::measure::{Connectivity, Diagonal};
use super::{Atlas, Table, ids};
use crate::base::Error;

/// One scan as it was read.
#[derive(Clone, Debug)]
pub struct RawScan {
    pub id: String,
    pub person: String,
    /// The file, for messages.
    pub origin: String,
    pub data: Connectivity,
    pub diagonal: Diagonal,
    /// The number of regions before any were chosen.
    pub width: usize,
    /// The file's own names for its regions, if it has any.
    pub header: Vec<String>,
    /// Set for a square array that was taken for a time series only because it is asymmetric. It is
    /// the error to give unless another scan of the source is plainly a time series.
    pub ambiguity: Option<Error>,
}

impl RawScan {
    pub fn new(id: &str, data: Connectivity) -> Self {
        Self {
            id: id.into(),
            person: ids::person_of(id),
            origin: id.into(),
            width: data.regions,
            data,
            diagonal: Diagonal::Uninformative,
            header: Vec::new(),
            ambiguity: None,
        }
    }

    pub(super) fn is_matrix(&self) -> bool {
        self.data.signal.is_none()
    }
}

/// The scans of one folder, file or array.
#[derive(Debug, Default)]
pub struct Source {
    /// Tells pooled sources apart.
    pub name: String,
    /// The form that the data was found to have, in words, such as "BIDS: time series".
    pub layout: String,
    pub scans: Vec<RawScan>,
    /// Whether the IDs are only positions.
    pub anonymous: bool,
    /// Whether the tool that wrote this layout always writes Fisher's z.
    pub fisher: bool,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

/// Everything from which a cohort is assembled.
#[derive(Debug, Default)]
pub struct Parts {
    pub sources: Vec<Source>,
    pub tables: Vec<Table>,
    /// Columns that came with the scans, one row a scan.
    pub scan_columns: Table,
    pub atlas: Option<Atlas>,
    /// The columns of the data that were kept as regions; empty for all.
    pub selection: Vec<usize>,
    pub simulated: bool,
}
