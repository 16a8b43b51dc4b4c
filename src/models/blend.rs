//! Turns one or several models' scores into calibrated ones, by their left-out predictions.
//!
//! The weights are never negative, so a model that is no better than chance gives the prior odds.
//!
//! A *member* is one of those models, and a left-out prediction is one for a training person from a
//! fit that did not see them.

use ndarray::{Array1, Array2, s};

use super::common::ClassWeight;
use super::fit::{loss_weights, relative_logits, targets};
use super::platt::Platt;
use crate::base::Result;
use crate::base::linalg::{to_f32, to_f64};
use crate::base::state::{check_shape, stored_fields};

/// Keeps the ranking of people, and so the AUC, when a model earns no weight.
const LEAST_WEIGHT: f64 = 1e-3;
/// Keeps the log odds of a class finite when the training people lack it.
const LEAST_SHARE: f64 = 1e-6;
/// Sweeps of coordinate descent; members that agree closely make it slow.
const SWEEPS: usize = 300;

/// Among many members, one will look useful by chance. So a member that is not favoured gets weight
/// only for what it adds beyond this many standard errors.
const DOUBT: f64 = 1.5;

/// How members are weighed.
#[derive(Clone, Copy)]
pub struct Weighing {
    pub class_weight: ClassWeight,
    /// Whether the first member is taken on trust, while the others must prove themselves.
    pub favours_first: bool,
    /// The weights are multiplied by this at the end.
    pub gain: f64,
}

impl Weighing {
    pub fn evenly(class_weight: ClassWeight) -> Self {
        Self { class_weight, favours_first: false, gain: 1.0 }
    }

    pub fn favouring_first(class_weight: ClassWeight) -> Self {
        Self { favours_first: true, ..Self::evenly(class_weight) }
    }
}

/// `offset` plus the weighted sum of the members' scores. It is in single precision from the start,
/// so that a saved model gives what the fit gave.
pub struct Blend {
    weights: Array1<f32>,
    offset: Array1<f32>,
}
stored_fields!(Blend, notes = [], parts = [weights, offset]);

impl Blend {
    pub fn identity(width: usize) -> Self {
        Self { weights: Array1::ones(1), offset: Array1::zeros(width) }
    }

    /// Weighs the members by least squares on the labels, `values`, and for classes scales their
    /// sum to log odds.
    pub fn fit(members: &[&Array2<f64>], values: &[f64], class_weight: ClassWeight) -> Self {
        Self::weigh(members, values, Weighing::evenly(class_weight))
    }

    pub fn weigh(members: &[&Array2<f64>], values: &[f64], weighing: Weighing) -> Self {
        let Weighing { class_weight, favours_first, gain } = weighing;
        let (people, width) = members[0].dim();
        let person_weights = loss_weights(values, width, class_weight);
        let mean_of = |scores: &Array2<f64>| person_weights.dot(scores) / people as f64;
        let truth = targets(values, width);
        let centred: Vec<Array2<f64>> =
            members.iter().map(|&scores| relative_logits(scores - &mean_of(scores))).collect();
        let variance = mean_of(&(&truth - &mean_of(&truth)).pow2()).sum();
        let error = (variance / (width - 1).max(1) as f64).sqrt();
        let hurdle = if favours_first { DOUBT * error } else { 0.0 };
        let mut weights = non_negative_least_squares(&centred, &truth, &person_weights, hurdle);

        // What is predicted with no member: the mean, or the classes' log shares.
        let mut prior = mean_of(&truth);
        if width > 1 {
            prior.mapv_inplace(|share| share.max(LEAST_SHARE).ln());
            let mut blended = Array2::zeros((people, width));
            for (scores, &weight) in centred.iter().zip(&weights) {
                blended += &(scores * weight);
            }
            let Platt { slope, shifts } = Platt::fit(&blended, &prior, values, &person_weights);
            weights *= slope;
            prior.scaled_add(gain, &shifts);
        }
        weights *= gain;
        if weights.iter().all(|&weight| weight == 0.0) {
            let trusted_count = if favours_first { 1 } else { members.len() };
            weights.slice_mut(s![..trusted_count]).fill(LEAST_WEIGHT);
        }
        let mut offset = prior;
        for (scores, &weight) in members.iter().zip(&weights) {
            offset -= &(mean_of(scores) * weight);
        }
        Self { weights: to_f32(&weights), offset: to_f32(&offset) }
    }

    /// A weighted mean in the same proportions, which calibrates nothing.
    pub fn uncalibrated(self) -> Self {
        Self { weights: &self.weights / self.weights.sum(), offset: Array1::zeros(self.width()) }
    }

    pub fn apply(&self, members: &[&Array2<f64>]) -> Array2<f64> {
        let mut blended = Array2::<f64>::zeros(members[0].dim()) + to_f64(&self.offset);
        for (&scores, weight) in members.iter().zip(self.weights()) {
            blended += &(scores * weight);
        }
        blended
    }

    /// One for each member.
    pub fn weights(&self) -> Vec<f64> {
        to_f64(&self.weights).to_vec()
    }

    /// The number of columns of the scores.
    pub fn width(&self) -> usize {
        self.offset.len()
    }

    /// Fails unless a blend from a file is one of so many members and columns.
    pub fn check(&self, member_count: usize, width: usize) -> Result<()> {
        check_shape("blend.weights", &self.weights, &[member_count])?;
        check_shape("blend.offset", &self.offset, &[width])
    }
}

/// The members' weights, by coordinate descent on the normal equations. The `hurdle`, in the units
/// of the truth, is taken off the evidence for each member after the first.
fn non_negative_least_squares(
    members: &[Array2<f64>],
    truth: &Array2<f64>,
    person_weights: &Array1<f64>,
    hurdle: f64,
) -> Array1<f64> {
    let count = members.len();
    let inner_product = |a: &Array2<f64>, b: &Array2<f64>| person_weights.dot(&(a * b)).sum();
    let gram =
        Array2::from_shape_fn((count, count), |(i, j)| inner_product(&members[i], &members[j]));
    let mut with_truth: Vec<f64> =
        members.iter().map(|scores| inner_product(scores, truth)).collect();
    for member in 1..count {
        with_truth[member] -= hurdle * gram[[member, member]].sqrt();
    }

    let mut weights = Array1::<f64>::zeros(count);
    let sweeps = if count == 1 { 1 } else { SWEEPS };
    for _ in 0..sweeps {
        for member in (0..count).filter(|&member| gram[[member, member]] > 0.0) {
            let unexplained = with_truth[member] - gram.row(member).dot(&weights);
            weights[member] = (weights[member] + unexplained / gram[[member, member]]).max(0.0);
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;

    #[test]
    fn overconfident_scores_are_scaled_back_and_noise_gets_no_weight() {
        let mut normal = Key(5).normals();
        let values: Vec<f64> = (0..4000).map(|row| f64::from(row % 2)).collect();
        // Unit Gaussians one apart have true log odds equal to the distance from their midpoint.
        let mut scores = |signal: f64| {
            Array2::from_shape_fn((4000, 2), |(row, class)| {
                class as f64 * 5.0 * (signal * (values[row] - 0.5) + normal())
            })
        };
        let members = [&scores(1.0), &scores(0.0)];
        let weights = Blend::fit(&members, &values, ClassWeight::None).weights();
        assert!((weights[0] - 0.2).abs() < 0.02 && weights[1] < 0.02, "{weights:?}");
    }
}
