//! Features that are means of inputs: of a region's edges, or of those between two networks.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::inputs::InputShape;
use crate::base::linalg::{column_moments, reciprocal};
use crate::cohort::Network;
use crate::features::network_pairs::NetworkPair;

/// The inputs of each feature.
pub struct Groups {
    members: Vec<Vec<usize>>,
    input_count: usize,
}

impl Groups {
    /// For each region, all its edges; and then for each, its uniqueness.
    pub fn of_regions(shape: InputShape) -> Self {
        let regions = 0..shape.region_count;
        let row_of =
            |region| regions.clone().flat_map(|other| shape.between(region, other)).collect();
        let rows = regions.clone().map(row_of);
        let own = regions.clone().map(|region| vec![shape.of_uniqueness(region)]);
        Self { members: rows.chain(own).collect(), input_count: shape.input_count() }
    }

    pub fn of_networks(shape: InputShape, networks: &[Network]) -> Self {
        Self::of_pairs(shape, &NetworkPair::all(networks, shape.region_count))
    }

    pub fn of_pairs(shape: InputShape, pairs: &[NetworkPair]) -> Self {
        let inputs_of =
            |pair: &NetworkPair| pair.edges.iter().flat_map(|&edge| shape.of_edge(edge)).collect();
        Self { members: pairs.iter().map(inputs_of).collect(), input_count: shape.input_count() }
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// People x groups.
    fn sums(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        let mut sums = Array2::zeros((inputs.nrows(), self.count()));
        for (own, mut own_sums) in inputs.outer_iter().zip(sums.outer_iter_mut()) {
            for (sum, members) in own_sums.iter_mut().zip(&self.members) {
                *sum = members.iter().map(|&input| own[input]).sum();
            }
        }
        sums
    }
}

/// Each group's sum, at unit variance. The inputs are centred, and so are the sums.
pub struct Means {
    pub groups: Groups,
    pub scale: Array1<f32>,
}

impl Means {
    /// Also gives the training people's features.
    pub fn fit(groups: Groups, train: ArrayView2<f32>) -> (Self, Array2<f32>) {
        let sums = groups.sums(train);
        let scale = reciprocal(&column_moments(sums.view()).spread);
        let features = sums * &scale;
        (Self { groups, scale }, features)
    }

    /// People x features.
    pub fn of(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        self.groups.sums(inputs) * &self.scale
    }

    /// The inputs' weights that amount to these weights of the features.
    pub fn input_weights(&self, weights: ArrayView1<f32>) -> Array1<f32> {
        let mut of_inputs = Array1::zeros(self.groups.input_count);
        for (members, weight) in self.groups.members.iter().zip(&weights * &self.scale) {
            for &input in members {
                of_inputs[input] += weight;
            }
        }
        of_inputs
    }
}
