//! People, their connectivity, their table and their atlas. Nothing here knows a file.

mod arrays;
mod assemble;
pub mod atlas;
pub mod column;
mod edge_order;
pub mod edges;
mod exchange;
mod fingerprint;
pub mod folds;
mod id_index;
pub mod ids;
mod join;
mod likeness;
pub mod measure;
mod options;
mod outcome;
mod pooling;
mod record;
mod roles;
pub mod runs;
mod scale;
mod scan_name;
mod selection;
mod series;
mod sheet;
pub mod simulate;
mod source;

use std::sync::Arc;

use ndarray::Array2;

pub use arrays::Reading;
pub use assemble::assemble;
pub use atlas::{Atlas, GivenAtlas, Network};
pub use column::Column;
pub use edge_order::Flattening;
pub use exchange::Exchange;
pub use join::Table;
pub use options::{CohortOptions, Content, EdgeOrder, SharedIds};
pub use outcome::{FEW_VALUES, Outcome, is_control, representatives};
pub use record::{Balance, Exclusion, MatchedSample, PassedOver, Record, Step};
pub use roles::{Roles, SCAN_LENGTH, SESSION, SHEET, TASK};
pub use scale::{Scale, Stated};
pub use scan_name::ScanName;
pub use source::{Parts, RawScan, Source};

use self::column::Levels;
use crate::base::{Result, bad_data, did_you_mean, list, memory};

/// One recording of one person: a row of the cohort.
#[derive(Clone, Debug)]
pub struct Scan {
    pub id: String,
    /// The same for all scans of a person, and for copies of the same data.
    pub person: String,
    /// The person as the data or the table names them; none if they have only a position.
    pub known_as: Option<String>,
    pub data: Arc<measure::Connectivity>,
    /// One for each of the cohort's columns; empty where missing.
    pub cells: Vec<String>,
}

/// Cheap to clone and to select from, since all large parts are shared.
#[derive(Clone, Debug)]
pub struct Cohort {
    pub scans: Vec<Arc<Scan>>,
    pub atlas: Arc<Atlas>,
    pub columns: Arc<[String]>,
    pub roles: Roles,
    pub options: Arc<CohortOptions>,
    pub record: Arc<Record>,
}

impl Cohort {
    /// The number of scans.
    pub fn size(&self) -> usize {
        self.scans.len()
    }

    /// The number of regions.
    pub fn regions(&self) -> usize {
        self.atlas.names.len()
    }

    pub fn edge_count(&self) -> usize {
        edges::count(self.regions())
    }

    /// The cohort of these rows, in this order.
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
        order_by_id(self.scans.iter().map(|scan| scan.id.as_str()))
    }

    /// People x edges, with NaN where missing.
    pub fn edges(&self) -> Result<Array2<f32>> {
        let mut values = memory::with_capacity(self.size() * self.edge_count(), "This cohort")?;
        for scan in &self.scans {
            values.extend_from_slice(&scan.data.edges);
        }
        Ok(Array2::from_shape_vec((self.size(), self.edge_count()), values).expect("equal sizes"))
    }

    /// Whether everyone came as a time series, and not as a matrix.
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

    /// A column's numbers, with NaN for any other cell; None if it holds names.
    pub fn measure(&self, column: usize) -> Option<Vec<f64>> {
        if self.roles.holds_names(column) { None } else { self.column(column).readable_numbers() }
    }

    /// For each scan, whether it has a name in a column of names, or a number in one of numbers.
    pub fn has_values(&self, column: usize) -> Vec<bool> {
        match self.measure(column) {
            Some(values) => values.iter().map(|value| !value.is_nan()).collect(),
            None => self.column(column).cells.iter().map(|cell| !cell.is_empty()).collect(),
        }
    }

    /// The headings of some columns.
    pub fn column_names<'a>(&self, columns: impl IntoIterator<Item = &'a usize>) -> Vec<String> {
        columns.into_iter().map(|&column| self.columns[column].clone()).collect()
    }

    /// The networks that the cohort's options choose; None if they are to be derived from the data.
    pub fn networks(&self) -> Result<Option<Vec<Network>>> {
        self.atlas.networks(self.options.networks.as_ref())
    }

    /// Scans without a site share one with an empty name.
    pub fn sites(&self) -> Levels {
        match self.roles.site {
            Some(site) => self.column(site).levels(),
            None => Levels { names: vec![String::new()], codes: vec![0; self.size()] },
        }
    }

    /// Leaves out each scan for which `reason_for(row, scan)` gives a reason. If any is left out,
    /// `step` is recorded, which describes those who remain, such as "with a label".
    pub fn exclude(&mut self, step: &str, reason_for: impl Fn(usize, &Scan) -> Option<String>) {
        let size_before = self.size();
        let record = Arc::make_mut(&mut self.record);
        for (row, scan) in std::mem::take(&mut self.scans).into_iter().enumerate() {
            match reason_for(row, &scan) {
                Some(reason) => record.excluded.push(Exclusion { id: scan.id.clone(), reason }),
                None => self.scans.push(scan),
            }
        }
        if self.scans.len() < size_before {
            record.add_step(step, self.scans.len());
        }
    }

    /// The same warning is given once.
    pub fn warn(&mut self, warning: String) {
        if !self.record.warnings.contains(&warning) {
            Arc::make_mut(&mut self.record).warnings.push(warning);
        }
    }

    /// The heading of a covariate for which a scan has no value, if there is one.
    pub fn lacking_covariate(&self, scan: &Scan) -> Option<&str> {
        let lacking = self.roles.covariates.iter().find(|&&column| scan.cells[column].is_empty());
        lacking.map(|&column| self.columns[column].as_str())
    }

    /// Without the scans that lack a covariate, which are recorded as excluded. Among adjusted
    /// scans they would stand out by its whole effect.
    pub fn with_covariates(&self) -> Result<Self> {
        let mut complete = self.clone();
        complete.exclude("with every covariate", |_, scan| {
            self.lacking_covariate(scan).map(|name| format!("no value for '{name}'"))
        });
        if complete.size() == 0 {
            return Err(bad_data!(
                "Nobody has a value for every covariate ({}). Fill the cells, or name fewer.",
                list(self.column_names(&self.roles.covariates))
            ));
        }
        Ok(complete)
    }

    /// Warns if a covariate has empty cells.
    pub fn warn_of_gaps(&mut self, covariate: usize) {
        let gap_count = self.column(covariate).cells.iter().filter(|cell| cell.is_empty()).count();
        let name = &self.columns[covariate];
        let warning = format!(
            "{gap_count} scans have no value for '{name}', so its effect cannot be removed from \
             them. They are left out of fits, scores and tests."
        );
        if gap_count > 0 {
            self.warn(warning);
        }
    }
}

/// The positions of some IDs in their natural order, in which 1000 comes after 999.
pub fn order_by_id<'a>(ids: impl IntoIterator<Item = &'a str>) -> Vec<usize> {
    let ids: Vec<&str> = ids.into_iter().collect();
    let mut rows: Vec<usize> = (0..ids.len()).collect();
    rows.sort_by_cached_key(|&row| ids::natural(ids[row]));
    rows
}

/// Whether these are only the columns that a cohort has without a table.
fn lacks_table(columns: &[String]) -> bool {
    columns.iter().all(|heading| [SCAN_LENGTH, SESSION, TASK].contains(&heading.as_str()))
}

/// A column by its name, whatever its case and punctuation.
pub fn find_column(columns: &[String], name: &str) -> Result<usize> {
    let exact = columns.iter().position(|column| column == name);
    exact.or_else(|| column::find_heading(columns, &[&column::normalised(name)])).ok_or_else(|| {
        if lacks_table(columns) {
            return bad_data!(
                "There is no column '{name}', since no table was given. Set 'participants'."
            );
        }
        let hint = did_you_mean(name, columns.iter().map(String::as_str));
        bad_data!("The table has no column '{name}'.{hint} It has: {}.", list(columns))
    })
}
