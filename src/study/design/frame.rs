//! The scans of a test, with their families and what the test adjusts for.

use std::collections::HashSet;

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use crate::base::linalg::orthonormal;
use crate::cohort::folds::Kinship;
use crate::cohort::{Outcome, representatives};
use crate::models::targets;
use crate::stats::contrast::Regressors;
use crate::stats::hypothesis::{residuals, with_intercept};
use crate::stats::{pick, positions_where};

/// Each list follows `rows`. Shards hold frames, so this is part of the format of results.
#[derive(Clone, Serialize, Deserialize)]
pub struct Frame {
    /// Positions in the cohort, family by family in the order of IDs.
    pub rows: Vec<usize>,
    pub families: Vec<usize>,
    pub sites: Vec<usize>,
    /// The other columns that are adjusted for.
    pub coded: Vec<Vec<f64>>,
}

impl Frame {
    /// Everyone. `sites` has one entry for each row of the cohort.
    pub(super) fn of_families(kinship: &Kinship, sites: &[usize]) -> Self {
        let mut rows = Vec::new();
        let mut families = Vec::new();
        for (number, family) in kinship.families.iter().enumerate() {
            rows.extend(family.concat());
            families.resize(rows.len(), number);
        }
        Self { sites: pick(sites, &rows), rows, families, coded: Vec::new() }
    }

    /// Some rows, each a family of its own.
    pub fn of_unrelated(rows: Vec<usize>, sites: &[usize]) -> Self {
        let families = (0..rows.len()).collect();
        Self { sites: pick(sites, &rows), rows, families, coded: Vec::new() }
    }

    /// Whether one from a file fits a cohort of this size.
    pub fn is_sound(&self, scan_count: usize) -> bool {
        let lengths = self.coded.iter().map(Vec::len);
        let mut lengths = lengths.chain([self.families.len(), self.sites.len()]);
        lengths.all(|length| length == self.rows.len())
            && self.coded.iter().flatten().all(|value| value.is_finite())
            && self.rows.iter().chain(&self.sites).all(|&number| number < scan_count)
    }

    pub fn among(&self, wanted: impl Fn(usize) -> bool) -> Self {
        let kept = positions_where(&self.rows, |&row| wanted(row));
        Self {
            rows: pick(&self.rows, &kept),
            families: pick(&self.families, &kept),
            sites: pick(&self.sites, &kept),
            coded: self.coded.iter().map(|column| pick(column, &kept)).collect(),
        }
    }

    /// The same scans and families, beside the intercept alone.
    pub fn unadjusted(&self) -> Self {
        Self { sites: vec![0; self.rows.len()], coded: Vec::new(), ..self.clone() }
    }

    /// Each family's rows.
    pub fn by_family(&self) -> impl Iterator<Item = &[usize]> {
        let mut start = 0;
        self.families.chunk_by(|a, b| a == b).map(move |family| {
            start += family.len();
            &self.rows[start - family.len()..start]
        })
    }

    /// The number of families within which these labels vary.
    pub(super) fn paired_count(&self, labels: &[f64]) -> usize {
        self.by_family().filter(|rows| vary(labels, rows)).count()
    }

    /// The [nuisance columns](super::pairings) of a variable that varies within some families. It
    /// has a value for each of the frame's scans.
    pub fn pairings(&self, variable: &Outcome) -> Array2<f64> {
        super::pairings::columns(&self.families, variable)
    }

    /// Adjusts for the [`Frame::pairings`] of labels, which are those of the whole cohort.
    pub(super) fn set_pairs_apart(&mut self, labels: &Outcome) {
        self.add(&self.pairings(&labels.select(&self.rows)));
    }

    /// Adjusts for more columns, which have a row for each of the frame's scans.
    pub fn add(&mut self, columns: &Array2<f64>) {
        self.coded.extend(columns.columns().into_iter().map(|column| column.to_vec()));
    }

    /// The frame's scans x outputs.
    pub(super) fn targets(&self, labels: &Outcome) -> Array2<f64> {
        targets(&pick(&labels.values, &self.rows), labels.width())
    }

    /// These rows x outputs: what all that is adjusted for leaves of their labels, and 0 for a row
    /// that is not in the frame. That is fitted on the rows themselves if they are enough, so that
    /// not even by chance does it go with a confound among them.
    pub fn adjusted_labels(&self, labels: &Outcome, rows: &[usize]) -> Array2<f64> {
        let wanted: HashSet<usize> = rows.iter().copied().collect();
        let own = self.among(|row| wanted.contains(&row));
        let own_basis = own.basis(None);
        let are_enough = own.rows.len() >= 2 * own_basis.ncols();
        let (frame, basis) = if are_enough { (&own, own_basis) } else { (self, self.basis(None)) };
        let mut adjusted = Array2::zeros((labels.values.len(), labels.width()));
        for (&row, rest) in frame.rows.iter().zip(residuals(&basis, frame.targets(labels)).rows()) {
            adjusted.row_mut(row).assign(&rest);
        }
        adjusted.select(Axis(0), rows)
    }

    /// The rows that count as separate evidence of a label: one for each family and, if the labels
    /// are classes, for each of its classes. `labels` has one for each row of the cohort.
    pub fn representatives(&self, labels: &[f64], width: usize) -> Vec<usize> {
        self.by_family().flat_map(|rows| representatives(labels, width, rows)).collect()
    }

    /// Orthonormal columns for the intercept, the sites, the coded columns and `more`, which has a
    /// row for each row of the cohort.
    pub fn basis(&self, more: Option<ArrayView2<f64>>) -> Array2<f64> {
        let shape = (self.rows.len(), self.coded.len());
        let coded = Array2::from_shape_fn(shape, |(scan, column)| self.coded[column][scan]);
        let mut columns = concatenate![Axis(1), indicators(&self.sites), coded];
        if let Some(more) = more {
            columns = concatenate![Axis(1), columns, more.select(Axis(0), &self.rows)];
        }
        orthonormal(with_intercept(columns.view()).view())
    }

    /// The regression on a variable, which has a value for each row of the cohort.
    pub fn regressors(&self, variable: &[f64]) -> Regressors {
        self.regressors_beside(variable, self.basis(None))
    }

    /// The same, with a [`Frame::basis`] that is at hand or holds more.
    pub fn regressors_beside(&self, variable: &[f64], nuisance: Array2<f64>) -> Regressors {
        Regressors::of_one(pick(variable, &self.rows), nuisance, self.families.clone())
    }
}

fn vary(labels: &[f64], rows: &[usize]) -> bool {
    rows.iter().any(|&row| labels[row] != labels[rows[0]])
}

/// Scans x groups: 1 where a scan has that group's number.
pub fn indicators(groups: &[usize]) -> Array2<f64> {
    let count = groups.iter().max().map_or(0, |last| last + 1);
    Array2::from_shape_fn((groups.len(), count), |(scan, group)| f64::from(groups[scan] == group))
}
