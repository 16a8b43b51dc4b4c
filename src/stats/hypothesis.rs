//! Hypothesis tests and corrections. A parametric p-value is two-sided, and NaN where undefined.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::{beta::checked_beta_reg, gamma::checked_gamma_ur};

use super::{correlation, largest_first, mean, variance};
use crate::base::linalg::project_out;

/// Equal scores may differ in their last bits, so a difference below this is a tie.
const TIE: f64 = 1e-12;
/// A residual below this share of a column's sum of squares (1e-9 of its length) is rounding.
const ROUNDING_SHARE: f64 = 1e-18;
/// The least `1 - r^2`, about the precision of `f64`, so that a perfect fit has a finite t.
const LEAST_UNEXPLAINED: f64 = 1e-16;

/// Student's t with `freedom` degrees of freedom, whose square is F(1, freedom).
pub fn t_p_value(t: f64, freedom: f64) -> f64 {
    f_p_value(t * t, 1.0, freedom)
}

/// The upper tail of F with d1 and d2 degrees of freedom, by the regularised incomplete beta
/// function: `I_x(d2 / 2, d1 / 2)` at `x = d2 / (d2 + d1 F)`.
pub fn f_p_value(f: f64, d1: f64, d2: f64) -> f64 {
    if f.is_nan() {
        return f64::NAN;
    }
    checked_beta_reg(d2 / 2.0, d1 / 2.0, d2 / (d2 + d1 * f)).unwrap_or(f64::NAN)
}

/// A mean over folds, whose standard error allows for their shared training sets.
pub struct FoldMean {
    pub mean: f64,
    /// The standard deviation over folds.
    pub spread: f64,
    /// Nadeau and Bengio (2003): `spread sqrt(1 / count + n_test / n_train)`. With k folds in a
    /// repeat, the last ratio is `1 / (k - 1)`.
    standard_error: f64,
    freedom: f64,
}

impl FoldMean {
    /// `folds` is the number in one repeat. NaNs are left out.
    pub fn new(values: impl IntoIterator<Item = f64>, folds: usize) -> Self {
        let values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
        let count = values.len() as f64;
        let spread = variance(&values).sqrt();
        let standard_error = spread * (1.0 / count + 1.0 / (folds as f64 - 1.0)).sqrt();
        Self { mean: mean(values), spread, standard_error, freedom: count - 1.0 }
    }

    /// The 95% interval, which leaves 2.5% of Student's t on each side.
    pub fn interval(&self) -> [f64; 2] {
        let t = StudentsT::new(0.0, 1.0, self.freedom).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
        let margin = t * self.standard_error;
        [self.mean - margin, self.mean + margin]
    }

    /// Against a mean of zero.
    pub fn p_value(&self) -> f64 {
        if self.mean == 0.0 {
            1.0
        } else {
            t_p_value(self.mean / self.standard_error, self.freedom)
        }
    }
}

/// `(1 + as good or better) / (1 + permutations)` (Phipson and Smyth 2010). Higher is better.
pub fn permutation_p_value(observed: f64, null: &[f64]) -> f64 {
    // Counting the worse ones makes an undefined score no evidence.
    let worse = null.iter().filter(|&&score| score < observed - TIE).count();
    (1 + null.len() - worse) as f64 / (1 + null.len()) as f64
}

/// Benjamini and Hochberg's (1995) adjusted p-values. NaNs stay, and do not count as tests.
///
/// Of m tests, the one with the i-th smallest p gets the least `p_j m / j` over all j from i up.
pub fn fdr(p_values: &[f64]) -> Vec<f64> {
    let test_count = p_values.iter().filter(|p| !p.is_nan()).count();
    let mut adjusted = p_values.to_vec();
    let mut least = 1.0_f64;
    // The NaNs come last, and are left over when the ranks run out.
    for (rank, position) in (1..=test_count).rev().zip(largest_first(p_values)) {
        least = least.min(p_values[position] * test_count as f64 / rank as f64);
        adjusted[position] = least;
    }
    adjusted
}

pub struct TestOutcome {
    pub statistic: f64,
    pub p_value: f64,
}

impl TestOutcome {
    pub const UNDEFINED: Self = Self { statistic: f64::NAN, p_value: f64::NAN };
}

/// One-way analysis of variance, which for two groups is Student's t-test.
///
/// For n values in k groups, `F = (SS_between / (k - 1)) / (SS_within / (n - k))`.
pub fn anova(groups: &[Vec<f64>]) -> TestOutcome {
    let groups: Vec<_> = groups.iter().filter(|group| !group.is_empty()).collect();
    let all: Vec<f64> = groups.iter().copied().flatten().copied().collect();
    // Both sums of squares would be rounding alone, and their ratio could look like a finding.
    if all.iter().all(|&value| value == all[0]) {
        return TestOutcome::UNDEFINED;
    }
    let within: f64 = groups.iter().map(|group| sum_of_squares(group)).sum();
    let between = sum_of_squares(&all) - within;
    let freedom_between = groups.len() as f64 - 1.0;
    let freedom_within = (all.len() - groups.len()) as f64;
    // With equal means, rounding can leave `between` just below zero.
    let f = (between / freedom_between / (within / freedom_within)).abs();
    TestOutcome { statistic: f, p_value: f_p_value(f, freedom_between, freedom_within) }
}

/// The sum of squared differences from the mean.
fn sum_of_squares(values: &[f64]) -> f64 {
    if values.len() > 1 { variance(values) * (values.len() - 1) as f64 } else { 0.0 }
}

/// Pearson's r, whose t is `r sqrt(freedom / (1 - r^2))`.
pub fn pearson(x: &[f64], y: &[f64]) -> TestOutcome {
    let is_constant = |values: &[f64]| values.iter().all(|&value| value == values[0]);
    if x.len() < 3 || is_constant(x) || is_constant(y) {
        return TestOutcome::UNDEFINED;
    }
    let r = correlation(x, y);
    let freedom = x.len() as f64 - 2.0;
    let t = r * (freedom / (1.0 - r * r).max(LEAST_UNEXPLAINED)).sqrt();
    TestOutcome { statistic: r, p_value: t_p_value(t, freedom) }
}

/// Pearson's test of independence, with no continuity correction.
///
/// The statistic sums `(count - expected)^2 / expected`, and has `(rows - 1)(columns - 1)`
/// degrees of freedom. Empty rows and columns do not count.
pub fn chi_squared(counts: ArrayView2<f64>) -> TestOutcome {
    let row_sums = counts.sum_axis(Axis(1));
    let column_sums = counts.sum_axis(Axis(0));
    let total = row_sums.sum();
    let mut statistic = 0.0;
    for ((row, column), count) in counts.indexed_iter() {
        let expected = row_sums[row] * column_sums[column] / total;
        if expected > 0.0 {
            statistic += (count - expected).powi(2) / expected;
        }
    }
    let filled = |sums: &Array1<f64>| sums.iter().filter(|&&sum| sum > 0.0).count() as f64;
    let freedom = (filled(&row_sums) - 1.0) * (filled(&column_sums) - 1.0);
    // The upper tail is the regularised incomplete gamma function, which refuses an exact zero.
    match checked_gamma_ur(freedom / 2.0, (statistic / 2.0).max(f64::MIN_POSITIVE)) {
        Ok(p_value) => TestOutcome { statistic, p_value },
        Err(_) => TestOutcome::UNDEFINED,
    }
}

/// The least-squares effect of one or more columns, adjusted for others.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    /// This and `t` are NaN where several columns are tested together.
    pub slope: f64,
    pub t: f64,
    pub f: f64,
    /// The partial correlation; of several columns, the multiple one.
    pub r: f64,
    /// The degrees of freedom of F's numerator, and of its denominator.
    pub test_freedom: f64,
    pub freedom: f64,
    pub p: f64,
    /// The slope over the residual deviation, which is Cohen's d when the variable is 0 or 1. Of
    /// several columns, Cohen's f.
    pub size: f64,
}

impl Effect {
    pub const UNDEFINED: Self = Self {
        slope: f64::NAN,
        t: f64::NAN,
        f: f64::NAN,
        r: f64::NAN,
        test_freedom: f64::NAN,
        freedom: f64::NAN,
        p: f64::NAN,
        size: f64::NAN,
    };
}

/// The columns, after a first column of ones.
pub fn with_intercept(columns: ArrayView2<f64>) -> Array2<f64> {
    ndarray::concatenate![Axis(1), Array2::ones((columns.nrows(), 1)), columns]
}

/// What an orthonormal basis leaves of each column. One that it explains comes back as exact zeros,
/// not as rounding noise.
pub fn residuals(basis: &Array2<f64>, mut columns: Array2<f64>) -> Array2<f64> {
    let before = column_squares(&columns);
    project_out(basis.view(), &mut columns);
    let after = column_squares(&columns);
    let factors = Zip::from(&before)
        .and(&after)
        .map_collect(|before, &after| if after > ROUNDING_SHARE * before { 1.0 } else { 0.0 });
    columns * factors
}

/// How much of a column's variance a regression explains, and the F test of that.
pub struct ExplainedShare {
    /// Less what so many regressors explain by chance, and never below 0.
    pub adjusted: f64,
    pub p_value: f64,
}

impl ExplainedShare {
    /// For each column, by an orthonormal basis that holds the intercept.
    pub fn of(basis: &Array2<f64>, columns: Array2<f64>) -> Vec<Self> {
        let fitted_count = basis.ncols() as f64 - 1.0;
        let error_count = (basis.nrows() - basis.ncols()) as f64;
        let totals = columns.var_axis(Axis(0), 0.0) * columns.nrows() as f64;
        let explained = |unexplained: f64| {
            let share = 1.0 - unexplained;
            let adjusted = share - unexplained * fitted_count / error_count;
            let f = share / fitted_count / (unexplained.max(LEAST_UNEXPLAINED) / error_count);
            Self {
                adjusted: if adjusted < 0.0 { 0.0 } else { adjusted },
                p_value: f_p_value(f, fitted_count, error_count),
            }
        };
        (column_squares(&residuals(basis, columns)) / totals).into_iter().map(explained).collect()
    }
}

/// Each column's sum of squares, about zero.
pub fn column_squares(columns: &Array2<f64>) -> Array1<f64> {
    columns.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_do_not_differ_in_a_constant() {
        for value in [0.1, 0.72, 1.1, 2.0, 2.3] {
            for size in 2..40 {
                let outcome = anova(&[vec![value; size], vec![value; 2 * size]]);
                assert!(outcome.p_value.is_nan(), "{size} of {value}: p = {}", outcome.p_value);
            }
        }
        assert!(anova(&[vec![0.72; 10], vec![0.8; 20]]).p_value < 1e-9);
    }
}
