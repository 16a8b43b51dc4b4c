//! Ridge, fitted once without each of some folds.
//!
//! A fit without some people is the same as one in which their targets are what that fit predicts
//! for them. So one decomposition serves every fold.

use std::sync::{Arc, Mutex, PoisonError};

use ndarray::{Array2, Axis};

use super::Basis;
use super::leave_out::Candidate;
use crate::base::Result;
use crate::base::linalg::to_f32;

pub struct RidgeByFolds {
    basis: Basis,
    /// Each fold's rows. No family is in two.
    folds: Vec<Vec<usize>>,
    /// Leaving out a large fold costs an inverse for each penalty, and few penalties are ever
    /// chosen.
    candidates: Mutex<Vec<Arc<Candidate>>>,
}

/// Weights that were fitted once without each fold.
pub struct LeftOutFits {
    /// A row for each fold and target, the folds slowest; a column for each feature.
    pub weights: Array2<f32>,
    /// People x targets, by the weights that were fitted without them.
    pub scores: Array2<f64>,
}

impl RidgeByFolds {
    pub fn new(basis: Basis, folds: Vec<Vec<usize>>) -> Self {
        Self { basis, folds, candidates: Mutex::default() }
    }

    /// `truth` is one task's targets x people. Its penalty is chosen as for any ridge.
    pub fn fit(&self, truth: &Array2<f64>) -> Result<LeftOutFits> {
        let Basis { inputs, nuisance, spectrum, .. } = &self.basis;
        let penalty = self.basis.ridge(truth, truth.nrows()).penalties[0];
        let adjusted = truth - &truth.dot(nuisance).dot(&nuisance.t());
        let fitted = adjusted.dot(&spectrum.vectors) * spectrum.fitted_shares(penalty);
        let residuals = &adjusted - &fitted.dot(&spectrum.vectors.t());
        let errors = self.candidate(penalty)?.left_out_errors(&residuals);

        let mut targets = Array2::zeros((0, truth.ncols()));
        for rows in &self.folds {
            let mut own = adjusted.clone();
            for &person in rows {
                own.column_mut(person).scaled_add(-1.0, &errors.column(person));
            }
            targets.append(Axis(0), own.view()).expect("equal sizes");
        }
        let coefficients = targets.dot(&spectrum.vectors) / (&spectrum.values + penalty);
        let weights = to_f32(&coefficients.dot(&spectrum.vectors.t())).dot(inputs);
        // A score is what the features add to the nuisance: the fall in the left-out error.
        let scores = self.candidate(f64::INFINITY)?.left_out_errors(&adjusted) - errors;
        Ok(LeftOutFits { weights, scores: scores.reversed_axes() })
    }

    fn candidate(&self, penalty: f64) -> Result<Arc<Candidate>> {
        let mut known = self.candidates.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(candidate) = known.iter().find(|candidate| candidate.penalty == penalty) {
            return Ok(Arc::clone(candidate));
        }
        let Basis { spectrum, nuisance, .. } = &self.basis;
        let made = Candidate::for_penalties(&[penalty], spectrum, nuisance, &self.folds)?;
        known.extend(made.into_iter().map(Arc::new));
        Ok(Arc::clone(&known[known.len() - 1]))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use proptest::prelude::*;

    use super::*;
    use crate::base::{Key, Run};

    proptest! {
        #![proptest_config(crate::base::property_cases(10))]
        #[test]
        fn each_fit_is_ridge_on_the_other_folds(seed: u64, feature_count in 3_usize..50) {
            let mut normal = Key(seed).normals();
            let inputs = to_f32(&Array2::from_shape_simple_fn((24, feature_count), &mut normal));
            let truth = Array2::from_shape_simple_fn((1, 24), &mut normal);
            let removed = Array2::from_shape_simple_fn((24, 1), &mut normal);
            let basis_of_first = |count: usize| {
                let singles = (0..count).map(|row| vec![row]).collect();
                let own = inputs.slice(s![..count, ..]).to_owned();
                let removed = removed.slice(s![..count, ..]).to_owned();
                Basis::new(own, &removed, singles, Some(5.0), &Run::new(1)).unwrap()
            };
            let folds = vec![(18..24).collect(), (0..18).collect()];
            let fits = RidgeByFolds::new(basis_of_first(24), folds).fit(&truth).unwrap();

            let alone = basis_of_first(18);
            let solution = alone.ridge(&truth.slice(s![.., ..18]).to_owned(), 1);
            let no_confounds = Array2::zeros((18, 0));
            let coefficients = solution.coefficients.reversed_axes();
            let expected = alone.feature_weights(&coefficients, &no_confounds).weights;
            let gaps = &fits.weights.row(0) - &expected.row(0);
            prop_assert!(gaps.iter().all(|gap| gap.abs() < 1e-3));
        }
    }
}
