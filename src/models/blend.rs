//! Turns one or several models' scores into calibrated ones, by their inner predictions.
//!
//! The weights are never negative, so a model that is no better than chance gives the prior odds.

use ndarray::{Array1, Array2, Axis};

use super::{targets, weights};
use crate::base::linalg::{double, single};
use crate::base::{Result, State};

/// Keeps the ranking of people, and so the AUC, when a model earns no weight.
const LEAST_SLOPE: f64 = 1e-3;

/// `offset` plus the weighted sum of the members' scores.
pub struct Blend {
    pub weights: Array1<f64>,
    offset: Array1<f64>,
}

impl Blend {
    pub fn identity(width: usize) -> Self {
        Self { weights: Array1::ones(1), offset: Array1::zeros(width) }
    }

    /// `gain` multiplies the fitted weights.
    pub fn fit(members: &[&Array2<f64>], values: &[f64], balanced: bool, gain: f64) -> Self {
        let (people, width) = members[0].dim();
        let emphasis = weights(values, width, balanced);
        let centre = |scores: &Array2<f64>| emphasis.dot(scores) / people as f64;
        // Adding one number to all of a person's logits changes nothing.
        let levelled = |scores: Array2<f64>| {
            if width == 1 {
                scores
            } else {
                &scores - &(scores.sum_axis(Axis(1)) / width as f64).insert_axis(Axis(1))
            }
        };
        let truth = targets(values, width);
        let columns: Vec<_> =
            members.iter().map(|&scores| levelled(scores - &centre(scores))).collect();
        let inner = |a: &Array2<f64>, b: &Array2<f64>| emphasis.dot(&(a * b)).sum();
        let gram = Array2::from_shape_fn((columns.len(), columns.len()), |(i, j)| {
            inner(&columns[i], &columns[j])
        });
        let mut weights = non_negative_least_squares(
            &gram,
            &columns.iter().map(|column| inner(column, &truth)).collect(),
        );
        let mut base = centre(&truth);
        if width > 1 {
            base.mapv_inplace(|share| share.max(1e-6).ln());
            let blended = columns
                .iter()
                .zip(&weights)
                .fold(Array2::zeros((people, width)), |sum, (column, &weight)| {
                    sum + column * weight
                });
            weights *= slope(&blended, &base, values, &emphasis);
        }
        weights *= gain;
        if weights.iter().all(|&weight| weight == 0.0) {
            weights.fill(LEAST_SLOPE);
        }
        let offset = members
            .iter()
            .zip(&weights)
            .fold(base, |offset, (scores, &weight)| offset - centre(scores) * weight);
        // As stored, so that a saved model gives what the fit gave.
        Self { weights: double(&single(&weights)), offset: double(&single(&offset)) }
    }

    pub fn apply(&self, members: &[&Array2<f64>]) -> Array2<f64> {
        let start = Array2::<f64>::zeros(members[0].dim()) + &self.offset;
        members
            .iter()
            .zip(&self.weights)
            .fold(start, |sum, (&scores, &weight)| sum + scores * weight)
    }

    pub fn store(&self, state: State) -> State {
        state
            .with("blend.weights", single(&self.weights))
            .with("blend.offset", single(&self.offset))
    }

    pub fn restore(state: &State, members: usize, width: usize) -> Result<Self> {
        Ok(Self {
            weights: double(&state.vector("blend.weights", members)?),
            offset: double(&state.vector("blend.offset", width)?),
        })
    }
}

/// By coordinate descent on the normal equations.
fn non_negative_least_squares(gram: &Array2<f64>, products: &Array1<f64>) -> Array1<f64> {
    let mut weights = Array1::<f64>::zeros(products.len());
    for _ in 0..if products.len() == 1 { 1 } else { 300 } {
        for at in (0..products.len()).filter(|&at| gram[[at, at]] > 0.0) {
            weights[at] = (weights[at]
                + (products[at] - gram.row(at).dot(&weights)) / gram[[at, at]])
            .max(0.0);
        }
    }
    weights
}

/// Platt scaling by Newton's method. As in Platt's, targets are softened, which keeps it finite.
fn slope(scores: &Array2<f64>, base: &Array1<f64>, values: &[f64], emphasis: &Array1<f64>) -> f64 {
    let (doubt, mut slope) = (2.0 / (values.len() as f64 + 2.0), 0.0);
    for _ in 0..40 {
        let (mut gradient, mut curvature) = (0.0, 0.0);
        for ((row, &class), emphasis) in scores.rows().into_iter().zip(values).zip(emphasis) {
            let top = row
                .iter()
                .zip(base)
                .fold(f64::MIN, |top, (score, base)| top.max(slope * score + base));
            let [total, first, second] =
                row.iter().zip(base).fold([0.0; 3], |sums, (score, base)| {
                    let odds = (slope * score + base - top).exp();
                    [sums[0] + odds, sums[1] + odds * score, sums[2] + odds * score * score]
                });
            gradient += emphasis * ((1.0 - doubt) * row[class as usize] - first / total);
            curvature += emphasis * (second / total - (first / total).powi(2));
        }
        let step = if curvature > 1e-300 { gradient / curvature } else { 0.0 };
        slope = (slope + step).max(slope / 2.0);
        if step.abs() <= 1e-4 * slope || slope == 0.0 {
            break;
        }
    }
    slope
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
        let blend = Blend::fit(&[&scores(1.0), &scores(0.0)], &values, false, 1.0);
        assert!(
            (blend.weights[0] - 0.2).abs() < 0.02 && blend.weights[1] < 0.02,
            "{}",
            blend.weights
        );
    }
}
