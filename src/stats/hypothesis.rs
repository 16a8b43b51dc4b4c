//! Hypothesis tests and corrections. Every p-value is two-sided, and NaN where it is undefined.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::{beta::checked_beta_reg, gamma::checked_gamma_ur};

use super::{mean, ranking, variance};
use crate::base::linalg::{orthonormal, project_out};

pub fn t_p_value(t: f64, freedom: f64) -> f64 {
    f_p_value(t * t, 1.0, freedom)
}

fn f_p_value(f: f64, between: f64, within: f64) -> f64 {
    if f.is_nan() {
        return f64::NAN;
    }
    checked_beta_reg(within / 2.0, between / 2.0, within / (within + between * f))
        .unwrap_or(f64::NAN)
}

/// A mean over folds with Nadeau and Bengio's standard error, which allows for shared training sets.
pub struct FoldMean {
    pub mean: f64,
    pub spread: f64,
    error: f64,
    freedom: f64,
}

impl FoldMean {
    /// `folds` is the number in one repeat. NaNs are left out.
    pub fn new(values: impl IntoIterator<Item = f64>, folds: usize) -> Self {
        let values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
        let (count, spread) = (values.len() as f64, variance(&values).sqrt());
        let error = spread * (1.0 / count + 1.0 / (folds as f64 - 1.0)).sqrt();
        Self { mean: mean(values), spread, error, freedom: count - 1.0 }
    }

    /// The 95% interval.
    pub fn interval(&self) -> [f64; 2] {
        let t = StudentsT::new(0.0, 1.0, self.freedom).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
        [self.mean - t * self.error, self.mean + t * self.error]
    }

    /// Against a mean of zero.
    pub fn p_value(&self) -> f64 {
        if self.mean == 0.0 { 1.0 } else { t_p_value(self.mean / self.error, self.freedom) }
    }
}

/// (1 + as good or better) / (1 + permutations)
pub fn permutation_p_value(observed: f64, null: &[f64]) -> f64 {
    // Equal scores may differ in their last bit, and an undefined score is no evidence.
    let worse = null.iter().filter(|&&score| score < observed - 1e-12).count();
    (1 + null.len() - worse) as f64 / (1 + null.len()) as f64
}

/// Benjamini and Hochberg's adjusted p-values. NaNs stay, and do not count as tests.
pub fn fdr(p_values: &[f64]) -> Vec<f64> {
    let tests = p_values.iter().filter(|p| !p.is_nan()).count();
    let (mut adjusted, mut least) = (p_values.to_vec(), 1.0_f64);
    for (larger, &at) in ranking(p_values)[..tests].iter().enumerate() {
        least = least.min(p_values[at] * tests as f64 / (tests - larger) as f64);
        adjusted[at] = least;
    }
    adjusted
}

/// One-way analysis of variance, which for two groups is Student's t-test: F and p.
pub fn anova(groups: &[Vec<f64>]) -> (f64, f64) {
    let groups: Vec<_> = groups.iter().filter(|group| !group.is_empty()).collect();
    let all: Vec<f64> = groups.iter().copied().flatten().copied().collect();
    let squares = |values: &[f64]| {
        if values.len() > 1 { variance(values) * (values.len() - 1) as f64 } else { 0.0 }
    };
    let inside: f64 = groups.iter().map(|group| squares(group)).sum();
    let (between, within) = (groups.len() as f64 - 1.0, (all.len() - groups.len()) as f64);
    let f = (squares(&all) - inside) / between / (inside / within);
    (f.abs(), f_p_value(f.abs(), between, within))
}

/// Pearson's test of independence, with no continuity correction: chi squared and p.
pub fn chi_squared(counts: ArrayView2<f64>) -> (f64, f64) {
    let (rows, columns) = (counts.sum_axis(Axis(1)), counts.sum_axis(Axis(0)));
    let (total, used) =
        (rows.sum(), |sums: &Array1<f64>| sums.iter().filter(|&&sum| sum > 0.0).count() as f64);
    let terms = counts.indexed_iter().map(|((i, j), count)| (count, rows[i] * columns[j] / total));
    let statistic =
        terms.filter(|(_, e)| *e > 0.0).map(|(count, e)| (count - e).powi(2) / e).sum::<f64>();
    let freedom = (used(&rows) - 1.0) * (used(&columns) - 1.0);
    let p = checked_gamma_ur(freedom / 2.0, (statistic / 2.0).max(f64::MIN_POSITIVE));
    p.map_or((f64::NAN, f64::NAN), |p| (statistic, p))
}

/// The least-squares effect of one variable, adjusted for others.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub slope: f64,
    /// The partial correlation.
    pub r: f64,
    pub t: f64,
    pub p: f64,
    /// The slope over the residual deviation: Cohen's d when the variable is 0 or 1.
    pub size: f64,
}

/// A variable of interest beside an intercept and nuisance columns.
pub struct Regression {
    /// Orthonormal columns for the intercept and the nuisance.
    pub basis: Array2<f64>,
    /// What is left of the variable; zero if the nuisance explains it.
    pub variable: Array1<f64>,
    pub freedom: f64,
}

pub fn with_intercept(columns: ArrayView2<f64>) -> Array2<f64> {
    ndarray::concatenate![Axis(1), Array2::ones((columns.nrows(), 1)), columns]
}

impl Regression {
    pub fn new(variable: &[f64], nuisance: ArrayView2<f64>) -> Self {
        let basis = orthonormal(with_intercept(nuisance).view());
        let freedom = variable.len() as f64 - basis.ncols() as f64 - 1.0;
        let variable =
            Self::residuals(&basis, Array1::from(variable.to_vec()).insert_axis(Axis(1)));
        Self { basis, variable: variable.remove_axis(Axis(1)), freedom }
    }

    /// Columns that the basis explains come back as exact zeros, not as rounding noise.
    pub fn residuals(basis: &Array2<f64>, mut columns: Array2<f64>) -> Array2<f64> {
        let before = column_squares(&columns);
        project_out(basis.view(), &mut columns);
        let real = (column_squares(&columns) - 1e-18 * before).mapv(|left| f64::from(left > 0.0));
        columns * real
    }

    pub fn t(&self, r: f64) -> f64 {
        if self.freedom < 1.0 {
            f64::NAN
        } else {
            r * (self.freedom / (1.0 - r * r).max(1e-16)).sqrt()
        }
    }

    /// The variable's effect on each column.
    pub fn effects(&self, columns: Array2<f64>) -> Vec<Effect> {
        self.effects_on_residuals(&Self::residuals(&self.basis, columns))
    }

    pub fn effects_on_residuals(&self, left: &Array2<f64>) -> Vec<Effect> {
        let own = self.variable.dot(&self.variable);
        let products = self.variable.view().insert_axis(Axis(0)).dot(left);
        let effect = |(product, squares): (&f64, f64)| {
            let r = if self.freedom < 1.0 { f64::NAN } else { product / (own * squares).sqrt() };
            let t = self.t(r);
            Effect {
                slope: product / own,
                r,
                t,
                p: t_p_value(t, self.freedom),
                size: t / own.sqrt(),
            }
        };
        products.iter().zip(column_squares(left)).map(effect).collect()
    }

    pub fn effect(&self, on: &[f64]) -> Effect {
        self.effects(Array1::from(on.to_vec()).insert_axis(Axis(1)))[0]
    }
}

pub fn column_squares(columns: &Array2<f64>) -> Array1<f64> {
    columns.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value)
}
