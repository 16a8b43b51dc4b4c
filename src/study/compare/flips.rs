//! The null distribution of the largest statistic, from flipping the signs of families' residuals.
//!
//! Swapping labels would be wrong where the groups' variances differ. A sign flip leaves everyone
//! their own variance, and within a pair it is the swap. Each flip's t is studentised anew:
//!
//! with the families' parts `u` in the estimate, their shares `g` of the information and signs `s`,
//! the estimate is `A = sum s u`, and its variance `sum (s u - g A)^2 / (1 - g)`. If `u` is scaled
//! so that `sum u^2 / (1 - g) = 1`, that is `1 - 2 A B + C A^2`, for `B = sum s u g / (1 - g)`.
//! So all statistics of all flips come from two matrix products.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, azip};
use rand::RngExt;

use crate::base::linalg::product;
use crate::base::{Key, Result, Run};

/// The number of flips that are multiplied at a time, so that they fit in cache.
const FLIPS_AT_ONCE: usize = 256;
/// Where the families' shares differ by less, `B` is so nearly a multiple of `A` that its own
/// product would move a t by under 1%, either way alike. So it is in large or balanced studies.
const NEGLIGIBLE_SPREAD: f64 = 0.002;
/// Single precision cannot tell a smaller variance from zero.
const LEAST_VARIANCE: f32 = 1e-6;

/// A t as the normal deviate with about the same tail, by Wallace's (1959) approximation, and
/// squared. It makes columns comparable that were tested on different people.
pub fn normal_square(t_squared: f64, freedom: f64) -> f64 {
    let factor = (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0);
    factor * factor * freedom * (t_squared / freedom).ln_1p()
}

/// Some columns, ready to be flipped.
pub struct FlipBlock {
    /// Columns x families: `u`, with 0 for a family that lacks the column.
    parts: Array2<f32>,
    /// The same for what is left of `B` beside its multiple of `A`; None if that is negligible.
    rest: Option<Array2<f32>>,
    /// For each column, what multiplies `A^2` in the variance.
    curvatures: Vec<f32>,
    /// For each column, the degrees of freedom of a flipped t.
    freedoms: Vec<f64>,
}

/// The families that have some column, and their shares of the information on the label.
pub struct Contributors {
    /// Their numbers among all families.
    pub numbers: Vec<usize>,
    pub shares: Array1<f64>,
}

impl FlipBlock {
    pub fn new(column_count: usize, family_count: usize) -> Self {
        Self {
            parts: Array2::zeros((column_count, family_count)),
            rest: None,
            curvatures: vec![0.0; column_count],
            freedoms: vec![1.0; column_count],
        }
    }

    /// Fills in the columns from `first` on. `parts` is contributors x columns.
    pub fn set(&mut self, first: usize, parts: &Array2<f64>, contributors: &Contributors) {
        let Contributors { numbers, shares } = contributors;
        let inflation = shares.mapv(|share| (1.0 - share).recip());
        let odds = shares * &inflation;
        let curvature = odds.dot(shares);
        // Satterthwaite's, as in `stats::freedom`, for the one fitted column.
        let freedom = (odds.pow2().dot(&(1.0 - 2.0 * shares)) + curvature * curvature).recip();
        // The shares sum to 1, so the curvature is the mean of the odds, weighted by them.
        let spread = shares.dot(&(&odds - curvature).pow2()).sqrt();
        if spread > NEGLIGIBLE_SPREAD && self.rest.is_none() {
            self.rest = Some(Array2::zeros(self.parts.dim()));
        }
        let squares = parts.pow2();
        let lengths = inflation.dot(&squares).sqrt();
        let multiples = odds.dot(&squares) / squares.sum_axis(Axis(0));
        for (offset, of_column) in parts.columns().into_iter().enumerate() {
            if lengths[offset] == 0.0 {
                continue;
            }
            let column = first + offset;
            let multiple = multiples[offset];
            self.curvatures[column] = (curvature - 2.0 * multiple) as f32;
            self.freedoms[column] = freedom;
            for ((&family, part), odds) in numbers.iter().zip(of_column).zip(&odds) {
                let part = part / lengths[offset];
                self.parts[[column, family]] = part as f32;
                if let Some(rest) = &mut self.rest {
                    rest[[column, family]] = (part * (odds - multiple)) as f32;
                }
            }
        }
    }

    /// Raises each flip's peak to the largest [`normal_square`] here. `signs` is families x flips.
    fn raise(&self, peaks: &mut Array1<f64>, signs: &Array2<f32>, run: &Run) -> Result<()> {
        let estimates = product(self.parts.view(), signs.view(), run)?;
        let rests = self.rest.as_ref().map(|rest| product(rest.view(), signs.view(), run));
        let rests = rests.transpose()?;
        let no_rest = Array1::zeros(peaks.len());
        let mut column = 0;
        for alike in self.freedoms.chunk_by(|a, b| a == b) {
            let mut largest = Array1::<f32>::zeros(peaks.len());
            for _ in alike {
                let rest = rests.as_ref().map_or(no_rest.view(), |rests| rests.row(column));
                raise_t_squared(&mut largest, estimates.row(column), rest, self.curvatures[column]);
                column += 1;
            }
            azip!((peak in &mut *peaks, &t_squared in &largest) {
                *peak = peak.max(normal_square(t_squared.into(), alike[0]));
            });
        }
        Ok(())
    }
}

/// One column's squared t for each flip, kept where it is the largest so far.
fn raise_t_squared(
    largest: &mut Array1<f32>,
    estimates: ArrayView1<f32>,
    rests: ArrayView1<f32>,
    curvature: f32,
) {
    azip!((largest in largest, &estimate in estimates, &rest in rests) {
        let variance = 1.0 + estimate * (curvature * estimate - 2.0 * rest);
        *largest = largest.max(estimate * estimate / variance.max(LEAST_VARIANCE));
    });
}

/// Each flip's largest [`normal_square`] over all columns, rising.
pub fn null_peaks(blocks: &[FlipBlock], count: usize, key: Key, run: &Run) -> Result<Vec<f64>> {
    let Some(family_count) = blocks.first().map(|block| block.parts.ncols()) else {
        return Ok(Vec::new());
    };
    let groups = run.each(count.div_ceil(FLIPS_AT_ONCE), |group, run| {
        let first = group * FLIPS_AT_ONCE;
        let signs = signs(family_count, first..count.min(first + FLIPS_AT_ONCE), key);
        let mut peaks = Array1::zeros(signs.ncols());
        for block in blocks {
            run.check()?;
            block.raise(&mut peaks, &signs, run)?;
        }
        Ok(peaks.to_vec())
    })?;
    let mut peaks = groups.concat();
    peaks.sort_unstable_by(f64::total_cmp);
    Ok(peaks)
}

/// Families x the flips of these numbers.
fn signs(family_count: usize, flips: Range<usize>, key: Key) -> Array2<f32> {
    let mut signs = Array2::zeros((flips.len(), family_count));
    for (flip, mut row) in flips.zip(signs.outer_iter_mut()) {
        let mut random = key.at(flip).generator();
        row.mapv_inplace(|_| if random.random() { 1.0 } else { -1.0 });
    }
    signs.reversed_axes()
}
