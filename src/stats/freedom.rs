//! Satterthwaite's degrees of freedom for a sandwich variance.
//!
//! The variance is a sum of squares, one for each family. If the families' parts have the
//! covariance `C`, it has `trace(C)^2 / |C|^2` degrees of freedom. With errors of unit variance,
//! `C = diag(w_f . w_f) - Q Q'`, where `w_f` are a family's weights, and its row of `Q` their
//! product with the fitted columns.
//!
//! Families fall into *strata* whose variances may differ: each of two classes, and those with
//! both.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

const STRATA: usize = 3;
/// The traces sum to 1, unless some family's error leaves no residual at all, as in a group of one.
const LEAST_TRACE: f64 = 0.99;

pub struct Freedom {
    /// Each family's.
    strata: Vec<usize>,
    /// Of each stratum's block of `C`.
    traces: Array1<f64>,
    /// Strata x strata: each block's sum of squares.
    squares: Array2<f64>,
}

impl Freedom {
    /// `weights` and the orthonormal columns `fitted` have one row for each scan. None if the
    /// residuals cannot show the whole variance.
    pub fn new(
        variable: &[f64],
        weights: &Array1<f64>,
        fitted: &Array2<f64>,
        families: &[Range<usize>],
    ) -> Option<Self> {
        let strata = strata(variable, families);
        let mut traces = Array1::zeros(STRATA);
        let mut squares = Array2::zeros((STRATA, STRATA));
        let mut rows_of_q = vec![Array2::zeros((0, fitted.ncols())); STRATA];
        for (rows, &stratum) in families.iter().zip(&strata) {
            let mut overlap = Array1::zeros(fitted.ncols());
            for row in rows.clone() {
                overlap.scaled_add(weights[row], &fitted.row(row));
            }
            let own = weights.slice(s![rows.clone()]);
            let diagonal = own.dot(&own);
            let absorbed = overlap.dot(&overlap);
            traces[stratum] += diagonal - absorbed;
            squares[[stratum, stratum]] += diagonal * (diagonal - 2.0 * absorbed);
            rows_of_q[stratum].push_row(overlap.view()).expect("rows are equally long");
        }
        let grams: Vec<Array2<f64>> = rows_of_q.iter().map(|rows| rows.t().dot(rows)).collect();
        for ((first, second), square) in squares.indexed_iter_mut() {
            *square += (&grams[first] * &grams[second]).sum();
        }
        (traces.sum() >= LEAST_TRACE).then_some(Self { strata, traces, squares })
    }

    pub fn if_variances_are_equal(&self) -> f64 {
        self.traces.sum().powi(2) / self.squares.sum()
    }

    /// Strata x columns: the sums of the squared `parts`, which are families x columns.
    pub fn variances(&self, parts: &Array2<f64>) -> Array2<f64> {
        let mut sums = Array2::zeros((STRATA, parts.ncols()));
        for (of_family, &stratum) in parts.outer_iter().zip(&self.strata) {
            sums.row_mut(stratum).zip_mut_with(&of_family, |sum, part| *sum += part * part);
        }
        sums
    }

    /// For one column of [`Freedom::variances`]. They are never more than with equal variances:
    /// Welch's would be where a few people happen to agree, which makes his test liberal.
    pub fn given(&self, variances: ArrayView1<f64>) -> f64 {
        let scale = |(variance, &trace): (&f64, &f64)| {
            if trace > f64::EPSILON { variance / trace } else { 0.0 }
        };
        let scales: Array1<f64> = variances.iter().zip(&self.traces).map(scale).collect();
        let spread = (&self.squares * &scales * scales.view().insert_axis(Axis(1))).sum();
        (variances.sum().powi(2) / spread).min(self.if_variances_are_equal())
    }
}

/// All families share one unless the variable has just two values.
fn strata(variable: &[f64], families: &[Range<usize>]) -> Vec<usize> {
    let least = variable.iter().copied().fold(f64::MAX, f64::min);
    let greatest = variable.iter().copied().fold(f64::MIN, f64::max);
    let has_two_values = variable.iter().all(|&value| value == least || value == greatest);
    let stratum = |rows: &Range<usize>| {
        let all_are = |wanted: f64| variable[rows.clone()].iter().all(|&value| value == wanted);
        [least, greatest].into_iter().position(|value| has_two_values && all_are(value))
    };
    families.iter().map(|rows| stratum(rows).unwrap_or(STRATA - 1)).collect()
}
