//! What F would be with the signs of some families' residuals flipped.
//!
//! Swapping labels would be wrong where the groups' variances differ. A sign flip leaves everyone
//! their own variance, and within a pair it is the swap. Each flip is studentised anew.
//!
//! A family has a part `u` in the directions' estimates, a share `G` of the information on them,
//! the odds `O = G / (1 - G)` and a sign `s`. The estimates are `A = sum s u`, and their variances
//! sum to `sum (s u - G A)' (1 + O) (s u - G A)`. If `u` is scaled so that `sum u' (1 + O) u = 1`,
//! that is `1 - 2 A'B`, for `B = sum s (O - C / 2) u` and `C = sum G O`. So all statistics of all
//! flips come from two signed sums. `B` is nearly a multiple of `A`, and only its *rest* needs
//! the second.

use ndarray::{Array1, Array2};

use super::freedom::Freedom;
use super::leverage::{inflated, inflation, scaled};
use super::{Contrast, column_products};
use crate::base::Result;
use crate::stats::height::Tail;

/// Where the families' shares differ by less, the rest would move a t by under 1%, either way
/// alike. So it is in large or balanced studies.
const NEGLIGIBLE_SPREAD: f64 = 0.002;

/// With `A` and `R` the signed sums of `parts` and `rests`, a flip's F is
/// `A'A / (1 + curvature A'A - 2 A'R)`.
pub struct NullParts {
    /// For each direction, families x columns.
    pub parts: Vec<Array2<f64>>,
    /// The same, or none where they are negligible.
    pub rests: Vec<Array2<f64>>,
    /// One for each column.
    pub curvatures: Array1<f64>,
    /// That of a flip's F.
    pub tail: Tail,
}

impl Contrast {
    /// For columns from [`Contrast::residuals`]; None if nothing can be tested.
    pub fn null_parts(&self, residuals: &Array2<f64>) -> Result<Option<NullParts>> {
        let Some(tail) = self.flipped_tail()? else { return Ok(None) };
        let Self { directions, families, nuisance, .. } = self;
        let direction_count = directions.ncols() as f64;
        let with_odds = scaled(directions, directions, families, |share| share * inflation(share))?;
        let half_c = directions.t().dot(&with_odds) / 2.0;
        let half_mean_odds = half_c.diag().sum() / direction_count;
        let deviations = &with_odds - &directions.dot(&half_c) - directions * half_mean_odds;
        let spread = (deviations.pow2().sum() / direction_count).sqrt();

        let mut parts = self.family_sums(&inflated(directions, nuisance, families)?, residuals);
        let mut rests = self.family_sums(&inflated(&with_odds, nuisance, families)?, residuals);
        let squares = summed_products(&parts, &parts);
        let squares_with_odds = summed_products(&parts, &rests);
        // A constant column has no parts, and its flips give 0.
        let reciprocal = |value: f64| if value > 0.0 { value.recip() } else { 0.0 };
        let multiples = &squares_with_odds * &squares.mapv(reciprocal) - half_mean_odds;
        if spread <= NEGLIGIBLE_SPREAD {
            rests.clear();
        }
        for (direction, rest) in rests.iter_mut().enumerate() {
            *rest -= &(&parts[direction] * &multiples);
            for (part, half) in parts.iter().zip(half_c.row(direction)) {
                rest.scaled_add(-half, part);
            }
        }
        let scales = (squares + squares_with_odds).sqrt().mapv(reciprocal);
        for values in parts.iter_mut().chain(&mut rests) {
            *values *= &scales;
        }
        Ok(Some(NullParts { parts, rests, curvatures: -2.0 * multiples, tail }))
    }

    /// A flip fits the directions alone.
    fn flipped_tail(&self) -> Result<Option<Tail>> {
        let Some(tail) = self.tail() else { return Ok(None) };
        let Self { directions, families, .. } = self;
        let weights = inflated(directions, directions, families)?;
        let one_cell = vec![0; directions.nrows()];
        let freedom = Freedom::new(&one_cell, &weights, directions, families);
        Ok(freedom.map(|freedom| Tail { freedom: freedom.if_variances_are_equal(), ..tail }))
    }
}

/// For each column, the sum over families and directions.
fn summed_products(first: &[Array2<f64>], second: &[Array2<f64>]) -> Array1<f64> {
    let by_direction = first.iter().zip(second).map(|(a, b)| column_products(a, b));
    by_direction.reduce(|sum, products| sum + products).expect("a direction")
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;
    use crate::base::Key;
    use crate::stats::contrast::{Regressors, Variance};

    /// With no nuisance, nothing is approximate.
    #[test]
    fn a_flip_gives_the_f_of_the_flipped_data() {
        for seed in 0..20 {
            let mut normal = Key(seed).normals();
            let families: Vec<usize> = (0..30).map(|scan: usize| (scan * scan) / 70).collect();
            let tested = Array2::from_shape_simple_fn((30, 1 + seed as usize % 3), &mut normal);
            let values = Array2::from_shape_simple_fn((30, 1), &mut normal);
            let signs = Array1::from_shape_simple_fn(13, || normal().signum());
            let flipped = Array1::from_iter(families.iter().map(|&family| signs[family]));
            let nuisance = Array2::zeros((30, 0));
            let regressors = Regressors { tested, cells: vec![0; 30], nuisance, families };
            let contrast = Contrast::new(&regressors, 0.0).unwrap();
            let flipped = &values * &flipped.insert_axis(Axis(1));
            let expected = contrast.effects(&flipped, Variance::Robust)[0].f;

            let null = contrast.null_parts(&values).unwrap().unwrap();
            let sums =
                |all: &[Array2<f64>]| Array1::from_iter(all.iter().map(|own| signs.dot(own)[0]));
            let estimates = sums(&null.parts);
            let square = estimates.dot(&estimates);
            let variance =
                1.0 + null.curvatures[0] * square - 2.0 * estimates.dot(&sums(&null.rests));
            assert!((square / variance - expected).abs() < 1e-9, "seed {seed}");
        }
    }
}
