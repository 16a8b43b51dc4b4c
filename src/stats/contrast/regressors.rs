//! The right-hand side of a regression.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::{Contrast, Variance};
use crate::base::Result;
use crate::stats::hypothesis::{Effect, column_squares};
use crate::stats::{mean, pick};

/// Any more, and the differences between families would count for nothing.
const MOST_RESEMBLANCE: f64 = 0.95;

/// Each list has one entry for each scan, and each array one row.
pub struct Regressors {
    /// The columns whose joint effect is tested.
    pub tested: Array2<f64>,
    /// The number of each scan's group, among groups whose variances may differ.
    pub cells: Vec<usize>,
    /// Orthonormal columns for the intercept and the nuisances.
    pub nuisance: Array2<f64>,
    /// The number of each scan's family, whose scans are neighbours.
    pub families: Vec<usize>,
}

impl Regressors {
    /// For one variable. If it has just two values, those are the cells.
    pub fn of_one(variable: Vec<f64>, nuisance: Array2<f64>, families: Vec<usize>) -> Self {
        let least = variable.iter().copied().fold(f64::MAX, f64::min);
        let greatest = variable.iter().copied().fold(f64::MIN, f64::max);
        let has_two_values = variable.iter().all(|&value| value == least || value == greatest);
        let cell = |&value: &f64| usize::from(has_two_values && value == greatest);
        let cells = variable.iter().map(cell).collect();
        Self { tested: Array1::from(variable).insert_axis(Axis(1)), cells, nuisance, families }
    }

    /// The same regression on some of the scans, in rising order.
    pub fn among(&self, rows: &[usize]) -> Self {
        Self {
            tested: self.tested.select(Axis(0), rows),
            cells: pick(&self.cells, rows),
            nuisance: self.nuisance.select(Axis(0), rows),
            families: pick(&self.families, rows),
        }
    }

    pub(super) fn family_rows(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let rows = |family: &[usize]| {
            end += family.len();
            end - family.len()..end
        };
        self.families.chunk_by(|a, b| a == b).map(rows).collect()
    }

    /// The correlation of residuals within families, as a mean over scans x columns.
    pub fn resemblance(&self, columns: ArrayView2<f64>) -> Result<f64> {
        let mut families = self.family_rows();
        families.retain(|rows| rows.len() > 1);
        if families.is_empty() {
            return Ok(0.0);
        }
        let unrelated = Contrast::new(self, 0.0)?;
        let errors = unrelated.errors(&unrelated.residuals(columns.to_owned()));
        let mut products = Array1::zeros(errors.ncols());
        let mut squares = Array1::zeros(errors.ncols());
        for rows in families {
            let others = rows.len() as f64 - 1.0;
            let of_family = errors.slice(s![rows, ..]).to_owned();
            let own_squares = column_squares(&of_family);
            products += &((of_family.sum_axis(Axis(0)).pow2() - &own_squares) / others);
            squares += &own_squares;
        }
        let correlation = mean(products / squares);
        Ok(if correlation > 0.0 { correlation.min(MOST_RESEMBLANCE) } else { 0.0 })
    }

    /// The effect on scans x columns, with the resemblance that those show.
    pub fn effects(&self, columns: Array2<f64>, variance: Variance) -> Result<Vec<Effect>> {
        let contrast = Contrast::new(self, self.resemblance(columns.view())?)?;
        Ok(contrast.effects(&contrast.residuals(columns), variance))
    }
}
