//! Features that no weighted sum can stand in for: the square of each pair of networks' mean, which
//! shows a group that strays to both sides, and the product of two networks' own means, which shows
//! a group in which they go together.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::inputs::InputShape;
use super::means::{Groups, Means};
use crate::base::Result;
use crate::base::linalg::{Moments, column_moments, reciprocal, rescale};
use crate::base::state::{check_shape, stored_fields};
use crate::cohort::Network;
use crate::features::network_pairs::NetworkPair;
use crate::stats::positions_where;

/// In standard deviations. Squared, one bad scan would otherwise outweigh all others.
const LARGEST_MEAN: f32 = 3.0;

pub struct Products {
    pub means: Means,
    /// The two means of each product.
    factors: Vec<[usize; 2]>,
    centre: Array1<f32>,
    scale: Array1<f32>,
}

/// What [`Products`] learned from the training people.
pub struct ProductState {
    mean_scale: Array1<f32>,
    centre: Array1<f32>,
    scale: Array1<f32>,
}
stored_fields!(ProductState, notes = [], parts = [mean_scale, centre, scale]);

fn groups_and_factors(shape: InputShape, networks: &[Network]) -> (Groups, Vec<[usize; 2]>) {
    let pairs = NetworkPair::all(networks, shape.region_count);
    let mut factors: Vec<_> = (0..pairs.len()).map(|pair| [pair, pair]).collect();
    let within = positions_where(&pairs, |pair| pair.first == pair.second);
    for (position, &first) in within.iter().enumerate() {
        factors.extend(within[position + 1..].iter().map(|&second| [first, second]));
    }
    (Groups::of_pairs(shape, &pairs), factors)
}

fn limited(mean: f32) -> f32 {
    mean.clamp(-LARGEST_MEAN, LARGEST_MEAN)
}

/// People x products, from people x means.
fn multiplied(means: &Array2<f32>, factors: &[[usize; 2]]) -> Array2<f32> {
    Array2::from_shape_fn((means.nrows(), factors.len()), |(person, product)| {
        factors[product].iter().map(|&factor| limited(means[[person, factor]])).product()
    })
}

impl Products {
    /// Also gives the training people's features.
    pub fn fit(
        shape: InputShape,
        networks: &[Network],
        train: ArrayView2<f32>,
    ) -> (Self, Array2<f32>) {
        let (groups, factors) = groups_and_factors(shape, networks);
        let (means, of_train) = Means::fit(groups, train);
        let mut features = multiplied(&of_train, &factors);
        let Moments { mean: centre, spread } = column_moments(features.view());
        let scale = reciprocal(&spread);
        rescale(&mut features, &centre, &scale);
        (Self { means, factors, centre, scale }, features)
    }

    pub fn state(&self) -> ProductState {
        ProductState {
            mean_scale: self.means.scale.clone(),
            centre: self.centre.clone(),
            scale: self.scale.clone(),
        }
    }

    pub fn restore(shape: InputShape, networks: &[Network], state: &ProductState) -> Result<Self> {
        let (groups, factors) = groups_and_factors(shape, networks);
        check_shape("mean_scale", &state.mean_scale, &[groups.count()])?;
        check_shape("centre", &state.centre, &[factors.len()])?;
        check_shape("scale", &state.scale, &[factors.len()])?;
        let means = Means { groups, scale: state.mean_scale.clone() };
        Ok(Self { means, factors, centre: state.centre.clone(), scale: state.scale.clone() })
    }

    /// People x features.
    pub fn of(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        let mut features = multiplied(&self.means.of(inputs), &self.factors);
        rescale(&mut features, &self.centre, &self.scale);
        features
    }

    /// How much each mean matters to products with these weights. A product's weight goes with the
    /// square of its factors' size, hence the root.
    pub fn relevance(&self, weights: ArrayView1<f32>) -> Array1<f32> {
        let mut relevance = Array1::<f32>::zeros(self.means.groups.count());
        for (factors, weight) in self.factors.iter().zip(weights) {
            for &factor in factors {
                relevance[factor] += weight.abs();
            }
        }
        relevance.sqrt()
    }

    /// Each input's part in one person's weighted sum of products. A product is shared equally
    /// between its factors, as integrated gradients would do it.
    pub fn input_parts(
        &self,
        inputs: ArrayView1<f32>,
        means: ArrayView1<f32>,
        weights: ArrayView1<f32>,
    ) -> Array1<f32> {
        let mut slopes = Array1::zeros(means.len());
        for (&[first, second], weight) in self.factors.iter().zip(&weights * &self.scale) {
            for (own, other) in [(first, second), (second, first)] {
                let share_kept = (LARGEST_MEAN / means[own].abs()).min(1.0);
                slopes[own] += 0.5 * weight * share_kept * limited(means[other]);
            }
        }
        self.means.input_weights(slopes.view()) * inputs
    }
}
