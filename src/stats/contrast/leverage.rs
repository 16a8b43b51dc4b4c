//! Functions of each family's block `H` of a hat matrix, whose eigenvalues are its *leverages*.

use std::ops::Range;

use ndarray::{Array2, s};

use crate::base::Result;
use crate::base::linalg::spectral;

/// Of columns that were orthonormal, less than this share of a squared length is none.
pub const NEGLIGIBLE: f64 = 1e-9;

/// `1 / (1 - leverage)`, or 0 where the fit leaves nothing.
pub fn inflation(leverage: f64) -> f64 {
    if 1.0 - leverage > NEGLIGIBLE { (1.0 - leverage).recip() } else { 0.0 }
}

/// `(I - H)^-1/2 weights`, which makes up for residuals being smaller than the errors that they
/// stand for.
pub fn inflated(
    weights: &Array2<f64>,
    fitted: &Array2<f64>,
    families: &[Range<usize>],
) -> Result<Array2<f64>> {
    scaled(weights, fitted, families, |leverage| inflation(leverage).sqrt())
}

/// `factor(H) weights` within each family, for the hat matrix of the orthonormal columns `fitted`.
pub fn scaled(
    weights: &Array2<f64>,
    fitted: &Array2<f64>,
    families: &[Range<usize>],
    factor: impl Fn(f64) -> f64,
) -> Result<Array2<f64>> {
    let mut scaled = weights.clone();
    for rows in families {
        if rows.len() == 1 {
            let row = fitted.row(rows.start);
            let own_factor = factor(row.dot(&row));
            scaled.row_mut(rows.start).mapv_inplace(|weight| weight * own_factor);
            continue;
        }
        let of_family = fitted.slice(s![rows.clone(), ..]);
        let own = weights.slice(s![rows.clone(), ..]);
        // `H = F F'` has the eigenvalues of `F'F`, which is the smaller for a large family.
        let own = if rows.len() <= fitted.ncols() {
            spectral(of_family.dot(&of_family.t()).view(), &factor)?.dot(&own)
        } else {
            let gain = |leverage: f64| (factor(leverage) - factor(0.0)) / leverage.max(NEGLIGIBLE);
            let gains = spectral(of_family.t().dot(&of_family).view(), gain)?;
            of_family.dot(&gains.dot(&of_family.t().dot(&own))) + &own * factor(0.0)
        };
        scaled.slice_mut(s![rows.clone(), ..]).assign(&own);
    }
    Ok(scaled)
}
