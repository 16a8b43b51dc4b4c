//! What the readers hand over: scans as they were read, with their tables and atlas.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::atlas::GivenAtlas;
use super::measure::{Connectivity, Diagonal};
use super::scale::Stated;
use super::{PassedOver, ScanName, Table};
use crate::base::Error;

/// One scan as it was read.
#[derive(Clone, Debug)]
pub struct RawScan {
    pub id: String,
    pub name: ScanName,
    /// The file, for messages.
    pub origin: String,
    /// The files that hold this scan and no other.
    pub files: Vec<PathBuf>,
    pub data: Connectivity,
    pub diagonal: Diagonal,
    pub stated: Stated,
    /// The number of regions before any were chosen.
    pub width: usize,
    /// Those that were chosen; empty for all.
    pub selection: Arc<[usize]>,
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
            name: ScanName::parse(id),
            origin: id.into(),
            files: Vec::new(),
            width: data.regions,
            selection: Arc::default(),
            data,
            diagonal: Diagonal::Uninformative,
            stated: Stated::Nothing,
            header: Vec::new(),
            ambiguity: None,
        }
    }

    /// Like `origin`, but it tells files of one name apart.
    pub(super) fn place(&self) -> String {
        self.files.first().map_or(self.origin.clone(), |path| path.display().to_string())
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
    /// The participants table that was found with it.
    pub table: Option<Table>,
    /// The atlas's regions that the data has, where the tool's files list only some.
    pub atlas_rows: Option<Vec<usize>>,
    /// The centre of each of the data's columns, if the tool wrote those.
    pub centres: Vec<[f64; 3]>,
    /// The files that were read, beside the scans' own.
    pub files: Vec<PathBuf>,
    pub passed_over: Vec<PassedOver>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

impl Source {
    /// Records why some files were not read. The reason follows "passed over".
    pub fn pass_over(&mut self, reason: &str, files: Vec<PathBuf>) {
        if !files.is_empty() {
            self.passed_over.push(PassedOver { reason: reason.into(), files });
        }
    }

    /// For a file that the layout passed over, and that was then read after all.
    pub fn note_as_read(&mut self, path: &Path) {
        for group in &mut self.passed_over {
            group.files.retain(|other| other != path);
        }
        self.passed_over.retain(|group| !group.files.is_empty());
    }
}

/// Everything from which a cohort is assembled.
#[derive(Debug, Default)]
pub struct Parts {
    pub sources: Vec<Source>,
    pub tables: Vec<Table>,
    /// Columns that came with the scans, one row a scan.
    pub scan_columns: Table,
    pub atlas: Option<GivenAtlas>,
    pub simulated: bool,
}
