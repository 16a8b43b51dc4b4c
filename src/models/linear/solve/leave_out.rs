//! Ridge's errors on people who were left out, without fitting again.
//!
//! Ridge fits `H y`, with the hat matrix `H = V diag(values / (values + penalty)) V' + N N'` for
//! the eigenvectors `V` and the nuisance basis `N`. If a family F has the residuals `r_F`, a fit
//! without it has the errors `(I - H_FF)^-1 r_F`. For one person, that is `r_i / (1 - H_ii)`.
//!
//! `1 - H_ii` is a person's *unfitted* share, and its reciprocal the *inflation* of their residual.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::Spectrum;
use crate::base::Result;
use crate::base::linalg::spectral;

/// A value of `1 - H` below this is zero, but for rounding.
const LEAST_UNFITTED: f64 = 1e-9;

/// A penalty, and what turns residuals into those of fits that left each family out.
pub struct Candidate {
    pub penalty: f64,
    /// `1 / (1 - H_ii)` for each person.
    inflation: Array1<f64>,
    /// The families of more than one row, for which `inflation` does not hold.
    families: Vec<Family>,
}

struct Family {
    rows: Vec<usize>,
    /// `(I - H_FF)^-1`
    inflation: Array2<f64>,
}

impl Candidate {
    pub fn for_penalties(
        penalties: &[f64],
        spectrum: &Spectrum,
        nuisance: &Array2<f64>,
        families: &[Vec<usize>],
    ) -> Result<Vec<Self>> {
        let mut shares = Array2::zeros((penalties.len(), spectrum.values.len()));
        for (mut row, &penalty) in shares.rows_mut().into_iter().zip(penalties) {
            row.assign(&spectrum.fitted_shares(penalty));
        }
        // Penalties x people of `1 - H_ii`.
        let unfitted = 1.0
            - shares.dot(&spectrum.vectors.pow2().t())
            - nuisance.map_axis(Axis(1), |row| row.dot(&row));
        let mut candidates = Vec::new();
        for (number, &penalty) in penalties.iter().enumerate() {
            let larger_families = families
                .iter()
                .filter(|rows| rows.len() > 1)
                .map(|rows| Family::new(rows, &spectrum.vectors, shares.row(number), nuisance))
                .collect::<Result<_>>()?;
            let inflation = unfitted.row(number).mapv(inflation_factor);
            candidates.push(Self { penalty, inflation, families: larger_families });
        }
        Ok(candidates)
    }

    /// From targets x people of residuals, each person's errors in a fit without their family.
    pub fn left_out_errors(&self, residuals: &Array2<f64>) -> Array2<f64> {
        let mut errors = residuals * &self.inflation;
        for family in &self.families {
            let family_errors = residuals.select(Axis(1), &family.rows).dot(&family.inflation);
            for (&person, person_errors) in family.rows.iter().zip(family_errors.columns()) {
                errors.column_mut(person).assign(&person_errors);
            }
        }
        errors
    }
}

impl Family {
    fn new(
        rows: &[usize],
        vectors: &Array2<f64>,
        fitted_shares: ArrayView1<f64>,
        nuisance: &Array2<f64>,
    ) -> Result<Self> {
        let vectors = vectors.select(Axis(0), rows);
        let nuisance = nuisance.select(Axis(0), rows);
        let unfitted = Array2::eye(rows.len())
            - (&vectors * &fitted_shares).dot(&vectors.t())
            - nuisance.dot(&nuisance.t());
        Ok(Self { rows: rows.to_vec(), inflation: spectral(unfitted.view(), inflation_factor)? })
    }
}

/// The reciprocal of an unfitted share. A person alone at their site has none, and counts as no
/// error.
fn inflation_factor(unfitted: f64) -> f64 {
    if unfitted > LEAST_UNFITTED { unfitted.recip() } else { 0.0 }
}
