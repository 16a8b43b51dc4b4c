//! A bicluster as a block of the matrix of people x edges, and what can be measured on one.

use ndarray::{Array1, ArrayView1};

use crate::cohort::edges;
use crate::stats::mean;

pub struct Block {
    /// Rows of the cohort, in the order of their IDs.
    pub people: Vec<usize>,
    pub edges: Vec<usize>,
}

impl Block {
    /// One person's local connectivity: their mean absolute value over the block's edges.
    pub fn local_connectivity(&self, person: ArrayView1<f32>) -> f64 {
        mean(self.edges.iter().map(|&edge| person[edge].abs().into()))
    }

    /// The weights that turn absolute edges into the block's global connectivity: the mean of each
    /// boundary region's edges outside the block, averaged over those regions. A boundary region
    /// has an edge inside the block and one outside.
    pub fn global_weights(&self, region_count: usize) -> Array1<f64> {
        let mut is_inside = vec![false; edges::count(region_count)];
        for &edge in &self.edges {
            is_inside[edge] = true;
        }
        let mut degrees = vec![0; region_count];
        for ((from, to), &in_block) in edges::pairs(region_count).zip(&is_inside) {
            degrees[from] += usize::from(in_block);
            degrees[to] += usize::from(in_block);
        }
        let is_boundary = |degree: usize| (1..region_count - 1).contains(&degree);
        let boundary_count = degrees.iter().filter(|&&degree| is_boundary(degree)).count();
        let weight_from = |region: usize| {
            let outside_count = region_count - 1 - degrees[region];
            if is_boundary(degrees[region]) {
                1.0 / (boundary_count * outside_count) as f64
            } else {
                0.0
            }
        };
        let weight = |((from, to), in_block)| {
            if in_block { 0.0 } else { weight_from(from) + weight_from(to) }
        };
        edges::pairs(region_count).zip(is_inside).map(weight).collect()
    }
}

/// The participation coefficient, PC: local over global connectivity, or NaN without the latter.
pub fn participation(local: f64, global: f64) -> f64 {
    let ratio = local / global;
    if ratio.is_finite() { ratio } else { f64::NAN }
}
