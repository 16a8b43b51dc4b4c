//! The effect of some columns beside nuisances, where scans come in families and their variances
//! differ.
//!
//! The estimate is generalised least squares with one correlation between any two scans of a
//! family, their *resemblance*. Its variance takes nothing of that on trust: it is the sandwich
//! over families, in Bell and McCaffrey's (2002) unbiased form. So two groups of unrelated people
//! give Welch's t, and complete pairs the paired t.
//!
//! The tested columns are made into orthonormal *directions*. F is the sum of their squared
//! estimates over the sum of their variances: the ANOVA-type statistic of Brunner, Dette and Munk
//! (1997). Wald's would invert an estimated matrix, which makes it liberal in small groups.

mod flips;
mod freedom;
mod leverage;
mod pooled;
mod regressors;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use flips::NullParts;
use ndarray::{Array1, Array2, Axis, concatenate, s};
pub use pooled::Pooled;
pub use regressors::Regressors;

use self::freedom::Freedom;
use self::leverage::{NEGLIGIBLE, inflated};
use super::height::Tail;
use super::hypothesis::{Effect, column_squares, f_p_value, residuals};
use crate::base::Result;
use crate::base::linalg::{eigen, extension};

/// The least ratio of a variance to its squared estimate, so that a perfect fit has a finite t.
const LEAST_RELATIVE_VARIANCE: f64 = 1e-16;

/// Which variance a test takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Variance {
    Robust,
    /// The robust or the pooled one, whichever is larger. For values far from normal, such as 0
    /// and 1, where a small group may by chance show no variance at all.
    Cautious,
}

/// [`Regressors`], whitened and ready for any number of columns.
pub struct Contrast {
    families: Vec<Range<usize>>,
    resemblance: f64,
    nuisance: Array2<f64>,
    /// Orthonormal columns for what the nuisance leaves of the tested ones.
    directions: Array2<f64>,
    /// The length of what it leaves, if one column is tested.
    length: Option<f64>,
    /// A family's errors times these are its part in the error of each direction's estimate.
    error_weights: Array2<f64>,
    /// None if the effect or its variance cannot be estimated.
    freedom: Option<Freedom>,
}

impl Contrast {
    pub fn new(regressors: &Regressors, resemblance: f64) -> Result<Self> {
        let families = regressors.family_rows();
        let whitened = |columns: &Array2<f64>| whiten(columns.clone(), &families, resemblance);
        let nuisance = orthonormal_again(&whitened(&regressors.nuisance))?;
        let tested = whitened(&regressors.tested);
        let directions = extension(nuisance.view(), tested.view());
        let length = (tested.ncols() == 1).then(|| directions.t().dot(&tested).sum());
        let fitted = concatenate![Axis(1), nuisance, directions];
        let error_weights = inflated(&directions, &fitted, &families)?;
        let freedom = Freedom::new(&regressors.cells, &error_weights, &fitted, &families);
        Ok(Self { families, resemblance, nuisance, directions, length, error_weights, freedom })
    }

    /// That of F if all variances were equal; None if nothing can be tested.
    pub fn tail(&self) -> Option<Tail> {
        let freedom = self.freedom.as_ref()?.if_variances_are_equal();
        Some(Tail { test_freedom: self.directions.ncols(), freedom })
    }

    /// The number of scans, less that of all fitted columns.
    pub fn residual_freedom(&self) -> usize {
        self.nuisance.nrows().saturating_sub(self.nuisance.ncols() + self.directions.ncols())
    }

    /// What the nuisance leaves of scans x columns, whitened.
    pub fn residuals(&self, columns: Array2<f64>) -> Array2<f64> {
        residuals(&self.nuisance, whiten(columns, &self.families, self.resemblance))
    }

    /// What the directions leave of those residuals.
    fn errors(&self, residuals: &Array2<f64>) -> Array2<f64> {
        residuals - &self.directions.dot(&self.directions.t().dot(residuals))
    }

    /// For each column of `weights`, families x columns: the sums of the scans' weighted values.
    fn family_sums(&self, weights: &Array2<f64>, columns: &Array2<f64>) -> Vec<Array2<f64>> {
        let mut all = Vec::new();
        for weights in weights.columns() {
            let mut sums = Array2::zeros((self.families.len(), columns.ncols()));
            for (mut sum, rows) in sums.outer_iter_mut().zip(&self.families) {
                for row in rows.clone() {
                    sum.scaled_add(weights[row], &columns.row(row));
                }
            }
            all.push(sums);
        }
        all
    }

    /// The effect on each column that [`Contrast::residuals`] gave.
    pub fn effects(&self, residuals: &Array2<f64>, variance: Variance) -> Vec<Effect> {
        let Some(freedom) = &self.freedom else {
            return vec![Effect::UNDEFINED; residuals.ncols()];
        };
        let direction_count = self.directions.ncols() as f64;
        let projections = self.directions.t().dot(residuals);
        let explained = column_squares(&projections);
        let totals = column_squares(residuals);
        let parts = self.family_sums(&self.error_weights, &self.errors(residuals));
        let by_stratum = freedom.variances(&parts);
        let test_freedoms = freedom::of_numerator(&parts);
        let effect = |column: usize| {
            let least = LEAST_RELATIVE_VARIANCE * explained[column];
            let unexplained = (totals[column] - explained[column]).max(least);
            let pooled = unexplained / self.residual_freedom() as f64;
            let floor =
                if variance == Variance::Cautious { direction_count * pooled } else { least };
            let f = explained[column] / by_stratum.column(column).sum().max(floor);
            let test_freedom = test_freedoms[column];
            let freedom = freedom.given(by_stratum.column(column), test_freedom / direction_count);
            let joint = Effect {
                f,
                r: (explained[column] / totals[column]).sqrt(),
                test_freedom,
                freedom,
                p: f_p_value(f, test_freedom, freedom),
                size: (explained[column] / unexplained).sqrt(),
                ..Effect::UNDEFINED
            };
            let Some(length) = self.length else { return joint };
            let slope = projections[[0, column]] / length;
            let t = f.sqrt().copysign(slope);
            Effect { slope, t, r: joint.r.copysign(slope), size: slope / pooled.sqrt(), ..joint }
        };
        (0..residuals.ncols()).map(effect).collect()
    }
}

/// For each column, the sum over families of the products of two families x columns.
fn column_products(first: &Array2<f64>, second: &Array2<f64>) -> Array1<f64> {
    let mut sums = Array1::zeros(first.ncols());
    for (first, second) in first.outer_iter().zip(second.outer_iter()) {
        ndarray::azip!((sum in &mut sums, a in first, b in second) *sum += a * b);
    }
    sums
}

/// Makes scans with this correlation within families uncorrelated, and keeps their variance.
fn whiten(mut columns: Array2<f64>, families: &[Range<usize>], resemblance: f64) -> Array2<f64> {
    let within = (1.0 - resemblance).sqrt();
    for rows in families.iter().filter(|rows| rows.len() > 1 && resemblance > 0.0) {
        let size = rows.len() as f64;
        let between = (1.0 + (size - 1.0) * resemblance).sqrt();
        let mut family = columns.slice_mut(s![rows.clone(), ..]);
        let taken = family.sum_axis(Axis(0)) * ((1.0 - within / between) / size);
        family -= &taken;
        family /= within;
    }
    columns
}

/// An orthonormal basis of columns that were orthonormal before rows were dropped or whitened. They
/// are well conditioned, so their Gram matrix serves, which is far quicker than Gram-Schmidt.
fn orthonormal_again(columns: &Array2<f64>) -> Result<Array2<f64>> {
    let (squares, axes) = eigen(columns.t().dot(columns).view())?;
    let first = squares.iter().take_while(|&&square| square < NEGLIGIBLE).count();
    Ok(columns.dot(&(&axes.slice(s![.., first..]) / &squares.slice(s![first..]).sqrt())))
}
