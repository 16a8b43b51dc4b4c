//! Turns one or several models' scores into calibrated ones, by their left-out predictions.
//!
//! The weights are never negative, so a model that is no better than chance gives the prior odds.
//!
//! A *member* is one of those models, and a left-out prediction is one for a training person from a
//! fit that did not see them.

use ndarray::{Array1, Array2, ArrayView1};

use super::common::ClassWeight;
use super::fit::{loss_weights, relative_logits, targets};
use crate::base::Result;
use crate::base::linalg::{to_f32, to_f64};
use crate::base::state::{check_shape, stored_fields};

/// Keeps the ranking of people, and so the AUC, when a model earns no weight.
const LEAST_WEIGHT: f64 = 1e-3;
/// Keeps the log odds of a class finite when the training people lack it.
const LEAST_SHARE: f64 = 1e-6;
/// Sweeps of coordinate descent; members that agree closely make it slow.
const SWEEPS: usize = 300;
/// Newton's method stops once a step is below this share of the slope.
const SLOPE_TOLERANCE: f64 = 1e-4;
const MOST_NEWTON_STEPS: usize = 40;
/// With no more curvature than this, the scores are flat and there is no step to take.
const LEAST_CURVATURE: f64 = 1e-300;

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
        Self::fit_with_gain(members, values, class_weight, 1.0)
    }

    /// The same, with the weights then multiplied by `gain`.
    pub fn fit_with_gain(
        members: &[&Array2<f64>],
        values: &[f64],
        class_weight: ClassWeight,
        gain: f64,
    ) -> Self {
        let (people, width) = members[0].dim();
        let person_weights = loss_weights(values, width, class_weight);
        let mean_of = |scores: &Array2<f64>| person_weights.dot(scores) / people as f64;
        let truth = targets(values, width);
        let centred: Vec<Array2<f64>> =
            members.iter().map(|&scores| relative_logits(scores - &mean_of(scores))).collect();
        let mut weights = non_negative_least_squares(&centred, &truth, &person_weights);

        // What is predicted with no member: the mean, or the classes' log shares.
        let mut prior = mean_of(&truth);
        if width > 1 {
            prior.mapv_inplace(|share| share.max(LEAST_SHARE).ln());
            let mut blended = Array2::zeros((people, width));
            for (scores, &weight) in centred.iter().zip(&weights) {
                blended += &(scores * weight);
            }
            weights *= platt_slope(&blended, &prior, values, &person_weights);
        }
        weights *= gain;
        if weights.iter().all(|&weight| weight == 0.0) {
            weights.fill(LEAST_WEIGHT);
        }
        let mut offset = prior;
        for (scores, &weight) in members.iter().zip(&weights) {
            offset -= &(mean_of(scores) * weight);
        }
        Self { weights: to_f32(&weights), offset: to_f32(&offset) }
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

/// The members' weights, by coordinate descent on the normal equations.
fn non_negative_least_squares(
    members: &[Array2<f64>],
    truth: &Array2<f64>,
    person_weights: &Array1<f64>,
) -> Array1<f64> {
    let count = members.len();
    let inner_product = |a: &Array2<f64>, b: &Array2<f64>| person_weights.dot(&(a * b)).sum();
    let gram =
        Array2::from_shape_fn((count, count), |(i, j)| inner_product(&members[i], &members[j]));
    let with_truth: Vec<f64> = members.iter().map(|scores| inner_product(scores, truth)).collect();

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

/// Platt scaling: the `slope` at which `softmax(slope * scores + prior)` is likeliest, by Newton's
/// method. As in Platt's, the labels are softened, which keeps it finite when the classes separate.
fn platt_slope(
    scores: &Array2<f64>,
    prior: &Array1<f64>,
    classes: &[f64],
    person_weights: &Array1<f64>,
) -> f64 {
    let softening = 2.0 / (classes.len() as f64 + 2.0);
    let mut slope = 0.0;
    for _ in 0..MOST_NEWTON_STEPS {
        let mut gradient = 0.0;
        let mut curvature = 0.0;
        for ((row, &class), weight) in scores.rows().into_iter().zip(classes).zip(person_weights) {
            let ScoreMoments { expected, variance } = score_moments(row, prior, slope);
            gradient += weight * ((1.0 - softening) * row[class as usize] - expected);
            curvature += weight * variance;
        }
        let step = if curvature > LEAST_CURVATURE { gradient / curvature } else { 0.0 };
        // Falling by half at most, it never turns negative.
        slope = (slope + step).max(slope / 2.0);
        if step.abs() <= SLOPE_TOLERANCE * slope || slope == 0.0 {
            break;
        }
    }
    slope
}

struct ScoreMoments {
    expected: f64,
    variance: f64,
}

/// The mean and variance of one person's score, over classes drawn from
/// `softmax(slope * scores + prior)`.
fn score_moments(scores: ArrayView1<f64>, prior: &Array1<f64>, slope: f64) -> ScoreMoments {
    let logits = || scores.iter().zip(prior).map(|(score, log_share)| slope * score + log_share);
    let largest = logits().fold(f64::MIN, f64::max);
    let mut total = 0.0;
    let mut sum = 0.0;
    let mut squares = 0.0;
    for (score, logit) in scores.iter().zip(logits()) {
        let odds = (logit - largest).exp();
        total += odds;
        sum += odds * score;
        squares += odds * score * score;
    }
    let expected = sum / total;
    ScoreMoments { expected, variance: squares / total - expected.powi(2) }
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
