//! The edges between each pair of networks, and each person's mean over them.

use ndarray::Array2;

use crate::base::linalg::column_moments;
use crate::cohort::{Network, edges};
use crate::stats::mean;

/// Two networks, or one with itself.
pub struct NetworkPair {
    pub first: usize,
    pub second: usize,
    pub edges: Vec<usize>,
}

impl NetworkPair {
    /// Each pair that has an edge.
    pub fn all(networks: &[Network], region_count: usize) -> Vec<Self> {
        let mut pairs = Vec::new();
        for first in 0..networks.len() {
            for second in first..networks.len() {
                let edges = edges_between(&networks[first], &networks[second], region_count);
                if !edges.is_empty() {
                    pairs.push(Self { first, second, edges });
                }
            }
        }
        pairs
    }
}

/// Each once, though networks may overlap.
fn edges_between(first: &Network, second: &Network, region_count: usize) -> Vec<usize> {
    let mut between = Vec::new();
    for &from in &first.regions {
        between
            .extend(second.regions.iter().filter_map(|&to| edges::index(region_count, from, to)));
    }
    between.sort_unstable();
    between.dedup();
    between
}

/// People x pairs, from people x edges with gaps. A mean is taken of deviations from everyone's
/// means, so that lacking a strong edge does not lower it.
pub fn pair_means(values: &Array2<f32>, pairs: &[NetworkPair]) -> Array2<f64> {
    let typical = column_moments(values.view()).mean;
    let typical_of = |pair: &NetworkPair| mean(pair.edges.iter().map(|&edge| typical[edge].into()));
    let typical_by_pair: Vec<f64> = pairs.iter().map(typical_of).collect();
    Array2::from_shape_fn((values.nrows(), pairs.len()), |(person, pair)| {
        let deviation = |&edge: &usize| f64::from(values[[person, edge]] - typical[edge]);
        typical_by_pair[pair] + mean(pairs[pair].edges.iter().map(deviation))
    })
}
