//! Degrees of freedom for a sandwich variance: Satterthwaite's for F's denominator, and Box's for
//! its numerator.
//!
//! The variance is a sum of squares, one for each family and direction. If those parts have the
//! covariance `C`, it has `trace(C)^2 / |C|^2` degrees of freedom. With errors of unit variance,
//! `C = diag(W_f' W_f) - Q Q'`, where `W_f` are a family's weights, and its rows of `Q` their
//! products with the fitted columns.
//!
//! Families fall into *strata* whose variances may differ: one for each set of cells that a
//! family's scans are in, such as each of two classes, and both.

use std::collections::HashMap;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::column_products;

/// Any further sets of cells share the last.
const MOST_STRATA: usize = 64;
/// The traces sum to the number of directions, unless some family's error leaves no residual at
/// all, as in a group of one.
const MOST_SHORTFALL: f64 = 0.01;

pub struct Freedom {
    /// Each family's.
    strata: Vec<usize>,
    /// Of each stratum's block of `C`.
    traces: Array1<f64>,
    /// Strata x strata: each block's sum of squares.
    squares: Array2<f64>,
}

impl Freedom {
    /// `weights` and the orthonormal columns `fitted` have one row for each scan. None if there is
    /// no direction, or the residuals cannot show the whole variance.
    pub fn new(
        cells: &[usize],
        weights: &Array2<f64>,
        fitted: &Array2<f64>,
        families: &[Range<usize>],
    ) -> Option<Self> {
        let direction_count = weights.ncols();
        let strata = strata(cells, families);
        let stratum_count = strata.iter().max()? + 1;
        let mut traces = Array1::zeros(stratum_count);
        let mut squares = Array2::zeros((stratum_count, stratum_count));
        let mut rows_of_q = vec![Array2::zeros((0, fitted.ncols())); stratum_count];
        let mut overlaps = Array2::zeros((direction_count, fitted.ncols()));
        for (rows, &stratum) in families.iter().zip(&strata) {
            let own = weights.slice(s![rows.clone(), ..]);
            overlaps.fill(0.0);
            for ((scan, direction), &weight) in own.indexed_iter() {
                overlaps.row_mut(direction).scaled_add(weight, &fitted.row(rows.start + scan));
            }
            for first in 0..direction_count {
                for second in 0..direction_count {
                    let whole = own.column(first).dot(&own.column(second));
                    let absorbed = overlaps.row(first).dot(&overlaps.row(second));
                    traces[stratum] += if first == second { whole - absorbed } else { 0.0 };
                    squares[[stratum, stratum]] += whole * (whole - 2.0 * absorbed);
                }
            }
            rows_of_q[stratum].append(Axis(0), overlaps.view()).expect("rows are equally long");
        }
        let grams: Vec<Array2<f64>> = rows_of_q.iter().map(|rows| rows.t().dot(rows)).collect();
        for ((first, second), square) in squares.indexed_iter_mut() {
            *square += (&grams[first] * &grams[second]).sum();
        }
        let is_whole = traces.sum() >= direction_count as f64 - MOST_SHORTFALL;
        (direction_count > 0 && is_whole).then_some(Self { strata, traces, squares })
    }

    pub fn if_variances_are_equal(&self) -> f64 {
        self.traces.sum().powi(2) / self.squares.sum()
    }

    /// Strata x columns: the sums of the squared `parts`, each of which is families x columns.
    pub fn variances(&self, parts: &[Array2<f64>]) -> Array2<f64> {
        let mut sums = Array2::zeros((self.traces.len(), parts[0].ncols()));
        for of_direction in parts {
            for (of_family, &stratum) in of_direction.outer_iter().zip(&self.strata) {
                sums.row_mut(stratum).zip_mut_with(&of_family, |sum, part| *sum += part * part);
            }
        }
        sums
    }

    /// For one column of [`Freedom::variances`]. They are never more than with equal variances:
    /// Welch's would be where a few people happen to agree, which makes his test liberal. That
    /// limit shrinks with the numerator's freedom, of which `sphericity` is the share that is left.
    pub fn given(&self, variances: ArrayView1<f64>, sphericity: f64) -> f64 {
        let spread = self.spread(variances);
        (variances.sum().powi(2) / spread).min(sphericity * self.if_variances_are_equal())
    }

    /// `sum (v - g)^2 / n` over strata of `n` families, which hold the shares `v` of a
    /// variance and `g` of the information. It is 0 where the errors' variances are equal.
    pub fn inequality(&self, shares: Array1<f64>) -> f64 {
        self.spread((shares - &self.traces / self.traces.sum()).view())
    }

    /// `|C|^2`, with each stratum's block scaled to have this trace.
    fn spread(&self, traces: ArrayView1<f64>) -> f64 {
        let scale = |(wanted, &trace): (&f64, &f64)| {
            if trace > f64::EPSILON { wanted / trace } else { 0.0 }
        };
        let scales: Array1<f64> = traces.iter().zip(&self.traces).map(scale).collect();
        (&self.squares * &scales * scales.view().insert_axis(Axis(1))).sum()
    }
}

/// For each column, `trace(V)^2 / |V|^2` of the directions' estimated covariance `V`.
pub fn of_numerator(parts: &[Array2<f64>]) -> Array1<f64> {
    let mut traces = Array1::zeros(parts[0].ncols());
    if parts.len() == 1 {
        return traces + 1.0;
    }
    let mut squares = traces.clone();
    for (direction, own) in parts.iter().enumerate() {
        let variances = column_products(own, own);
        traces += &variances;
        squares += &variances.pow2();
        for earlier in &parts[..direction] {
            squares.scaled_add(2.0, &column_products(own, earlier).pow2());
        }
    }
    // A perfect fit has no variance, and `max` passes over its NaN.
    (traces.pow2() / squares).mapv(|freedom| freedom.max(1.0))
}

fn strata(cells: &[usize], families: &[Range<usize>]) -> Vec<usize> {
    let mut numbers: HashMap<Vec<usize>, usize> = HashMap::new();
    let stratum = |rows: &Range<usize>| {
        let mut held = cells[rows.clone()].to_vec();
        held.sort_unstable();
        held.dedup();
        let next = numbers.len().min(MOST_STRATA - 1);
        *numbers.entry(held).or_insert(next)
    };
    families.iter().map(stratum).collect()
}
