//! How many folds agree on an edge or region, and how many would on noise.
//!
//! Folds share most of their people, so they agree even where the labels mean nothing, and most of
//! all on the edges that rank highest.

use ndarray::{Array2, Axis};

use crate::base::Key;
use crate::cohort::edges;
use crate::stats::largest_first;

/// An edge is stable if it is often in the top hundredth, or the top ten where that is more.
const EDGES_FOR_EACH_TOP_ONE: usize = 100;
const FEWEST_TOP_EDGES: usize = 10;
/// A region is if it is often in the top tenth.
const REGIONS_FOR_EACH_TOP_ONE: usize = 10;
/// The null is a mean over so many simulated studies: as many as hold this many scores.
const DRAWS: std::ops::RangeInclusive<usize> = 3..=40;
const SCORES_TO_DRAW: usize = 500_000;

/// From folds x edges of scores, the share of folds in which each is among the top ones.
pub fn of_edges(scores: &Array2<f64>) -> Vec<f64> {
    shares_in_top(scores, (scores.ncols() / EDGES_FOR_EACH_TOP_ONE).max(FEWEST_TOP_EDGES))
}

pub fn of_regions(scores: &Array2<f64>) -> Vec<f64> {
    shares_in_top(scores, scores.ncols().div_ceil(REGIONS_FOR_EACH_TOP_ONE))
}

/// One fold tells nothing.
fn shares_in_top(scores: &Array2<f64>, top: usize) -> Vec<f64> {
    let (fold_count, column_count) = scores.dim();
    if fold_count < 2 {
        return vec![f64::NAN; column_count];
    }
    let mut counts = vec![0.0; column_count];
    for fold in scores.rows() {
        let mut columns: Vec<usize> = (0..column_count).collect();
        if top < column_count {
            columns
                .select_nth_unstable_by(top, |&a, &b| fold[b].total_cmp(&fold[a]).then(a.cmp(&b)));
        }
        for &column in columns.iter().take(top) {
            counts[column] += 1.0;
        }
    }
    counts.into_iter().map(|count| count / fold_count as f64).collect()
}

/// The mean stability at each rank, from the highest down, where the labels mean nothing.
pub struct NullStability {
    pub edges: Vec<f64>,
    pub regions: Vec<f64>,
}

impl NullStability {
    pub fn new(region_count: usize, fold_count: usize) -> Self {
        let edge_count = edges::count(region_count);
        if fold_count < 2 {
            return Self {
                edges: vec![f64::NAN; edge_count],
                regions: vec![f64::NAN; region_count],
            };
        }
        let draws =
            (SCORES_TO_DRAW / (edge_count * fold_count)).clamp(*DRAWS.start(), *DRAWS.end());
        let mut null = Self { edges: vec![0.0; edge_count], regions: vec![0.0; region_count] };
        for draw in 0..draws {
            let by_edge = noise_scores(fold_count, edge_count, Key(0).at(draw));
            let mut by_region = Array2::zeros((fold_count, region_count));
            for (scores, mut sums) in by_edge.outer_iter().zip(by_region.outer_iter_mut()) {
                for ((from, to), score) in edges::pairs(region_count).zip(scores) {
                    sums[from] += score;
                    sums[to] += score;
                }
            }
            add_by_rank(&mut null.edges, &by_edge, &of_edges(&by_edge));
            add_by_rank(&mut null.regions, &by_region, &of_regions(&by_region));
        }
        for sum in null.edges.iter_mut().chain(&mut null.regions) {
            *sum /= draws as f64;
        }
        null
    }
}

/// Folds x edges. On noise, an edge's score is what the model took from the other folds' chance
/// differences, times this fold's own.
fn noise_scores(fold_count: usize, edge_count: usize, key: Key) -> Array2<f64> {
    let differences = Array2::from_shape_simple_fn((fold_count, edge_count), key.normals());
    let of_other_folds = differences.sum_axis(Axis(0)) - &differences;
    of_other_folds * differences
}

fn add_by_rank(sums: &mut [f64], scores: &Array2<f64>, stability: &[f64]) {
    let order = largest_first(&scores.sum_axis(Axis(0)).to_vec());
    for (sum, column) in sums.iter_mut().zip(order) {
        *sum += stability[column];
    }
}
