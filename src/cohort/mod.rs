//! People, their connectivity, their table and their atlas. Nothing here knows a file.

mod arrays;
mod assemble;
pub mod atlas;
pub mod column;
pub mod edges;
pub mod folds;
pub mod ids;
mod info;
mod join;
pub mod measure;
mod outcome;
mod selection;
mod sheet;
pub mod simulate;

use std::sync::Arc;

use ndarray::Array2;

pub use arrays::{Content, Reading};
pub use assemble::{OPTIONS, Parts, RawScan, Source, assemble};
pub use atlas::{Atlas, Network};
pub use column::Column;
pub use info::{RESULT_FORMAT, describe_networks};
pub use join::Table;
pub use outcome::Outcome;

use crate::base::{Options, Result, bad_data, did_you_mean, list};

/// One scan of one person.
#[derive(Clone, Debug)]
pub struct Scan {
    pub id: String,
    /// The same for all scans of a person, and for copies of the same data.
    pub person: String,
    pub data: Arc<measure::Connectivity>,
    /// One for each of the cohort's columns; empty where missing.
    pub cells: Vec<String>,
}

/// What the columns of the table are used for.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub label: Option<usize>,
    pub site: Option<usize>,
    pub family: Option<usize>,
    pub covariates: Vec<usize>,
    pub age: Option<usize>,
    pub sex: Option<usize>,
    pub motion: Option<usize>,
}

/// How the cohort came about: what was recognised, assumed and left out.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub layouts: Vec<String>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    /// ID and reason.
    pub excluded: Vec<(String, String)>,
    /// Each step of selection, and how many scans it left.
    pub flow: Vec<(String, usize)>,
    pub rows_without_data: Vec<String>,
    pub data_without_rows: Vec<String>,
    /// The scale that the input was taken to have.
    pub scale: &'static str,
    pub simulated: bool,
}

/// Cheap to clone and to select from, since all large parts are shared.
#[derive(Clone, Debug)]
pub struct Cohort {
    pub scans: Vec<Arc<Scan>>,
    pub atlas: Arc<Atlas>,
    pub columns: Arc<[String]>,
    pub roles: Roles,
    pub options: Arc<Options>,
    pub record: Arc<Record>,
}

impl Cohort {
    pub fn size(&self) -> usize {
        self.scans.len()
    }

    pub fn regions(&self) -> usize {
        self.atlas.names.len()
    }

    pub fn edge_count(&self) -> usize {
        edges::count(self.regions())
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self { scans: crate::stats::pick(&self.scans, rows), ..self.clone() }
    }

    /// The same people as a model sees them: it gets labels only as a task's targets.
    pub fn without_labels(mut self) -> Self {
        self.roles.label = None;
        self
    }

    /// Rows in the order of their IDs. All computing follows it, so input order changes nothing.
    pub fn by_id(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.size()).collect();
        rows.sort_by_cached_key(|&row| ids::natural(&self.scans[row].id));
        rows
    }

    /// People x edges, with NaN where missing.
    pub fn edges(&self) -> Array2<f32> {
        let mut values = Vec::with_capacity(self.size() * self.edge_count());
        self.scans.iter().for_each(|scan| values.extend_from_slice(&scan.data.edges));
        Array2::from_shape_vec((self.size(), self.edge_count()), values).expect("equal sizes")
    }

    pub fn has_signals(&self) -> bool {
        self.scans.iter().all(|scan| scan.data.signal.is_some())
    }

    pub fn column(&self, number: usize) -> Column<'_> {
        let cells = self.scans.iter().map(|scan| scan.cells[number].as_str()).collect();
        Column { name: &self.columns[number], cells }
    }

    pub fn find_column(&self, name: &str) -> Result<usize> {
        find_column(&self.columns, name)
    }

    /// The sites' names and each scan's site. Scans without one share a site with an empty name.
    pub fn sites(&self) -> (Vec<String>, Vec<usize>) {
        match self.roles.site {
            Some(site) => self.column(site).groups(),
            None => (vec![String::new()], vec![0; self.size()]),
        }
    }

    /// Leaves out the scans for which `reason` gives one, and records the step.
    pub fn exclude(&mut self, step: &str, reason: impl Fn(usize, &Scan) -> Option<String>) {
        let (before, record) = (self.size(), Arc::make_mut(&mut self.record));
        for (row, scan) in std::mem::take(&mut self.scans).into_iter().enumerate() {
            match reason(row, &scan) {
                Some(reason) => record.excluded.push((scan.id.clone(), reason)),
                None => self.scans.push(scan),
            }
        }
        if self.scans.len() < before {
            record.flow.push((step.into(), self.scans.len()));
        }
    }

    pub fn warn(&mut self, warning: String) {
        Arc::make_mut(&mut self.record).warnings.push(warning);
    }

    pub fn warn_of_gaps(&mut self, covariate: usize) {
        let gaps = self.column(covariate).cells.iter().filter(|cell| cell.is_empty()).count();
        let name = &self.columns[covariate];
        let warning = format!(
            "{gaps} scans have no value for the covariate '{name}', so its effect cannot be removed from them. Fill the cells, or leave them out with 'where'."
        );
        if gaps > 0 && !self.record.warnings.contains(&warning) {
            self.warn(warning);
        }
    }
}

/// A column by its name, whatever its case and punctuation.
pub fn find_column(columns: &[String], name: &str) -> Result<usize> {
    let exact = columns.iter().position(|column| column == name);
    exact.or_else(|| column::usual(columns, &[&column::plain(name)])).ok_or_else(|| match columns {
        [] => {
            bad_data!("There is no column '{name}', since no table was given. Set 'participants'.")
        }
        _ => {
            let hint = did_you_mean(name, columns.iter().map(String::as_str));
            bad_data!("The table has no column '{name}'.{hint} It has: {}.", list(columns))
        }
    })
}
