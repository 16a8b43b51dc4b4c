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
    /// touched region's other edges, averaged over those regions.
    pub fn global_weights(&self, regions: usize) -> Array1<f64> {
        let mut is_inside = vec![false; edges::count(regions)];
        for &edge in &self.edges {
            is_inside[edge] = true;
        }
        let mut degrees = vec![0; regions];
        for ((from, to), &is_inside) in edges::pairs(regions).zip(&is_inside) {
            degrees[from] += usize::from(is_inside);
            degrees[to] += usize::from(is_inside);
        }
        // A region counts if it has an edge inside the block and one outside.
        let counts = |degree: usize| (1..regions - 1).contains(&degree);
        let touched = degrees.iter().filter(|&&degree| counts(degree)).count();
        let weight_from = |region: usize| {
            let outside = regions - 1 - degrees[region];
            if counts(degrees[region]) { 1.0 / (touched * outside) as f64 } else { 0.0 }
        };
        let weight = |((from, to), is_inside)| {
            if is_inside { 0.0 } else { weight_from(from) + weight_from(to) }
        };
        edges::pairs(regions).zip(is_inside).map(weight).collect()
    }
}

/// The participation coefficient, PC; NaN where there is no global connectivity.
pub fn participation(local: f64, global: f64) -> f64 {
    let ratio = local / global;
    if ratio.is_finite() { ratio } else { f64::NAN }
}
