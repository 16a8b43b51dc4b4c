//! What a back end gets to train, and what it offers in return.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::optimiser::Optimiser;
use super::program::Program;
use crate::base::{Key, Result};

/// One row a person, in row-major order.
pub type Table<'a> = ArrayView2<'a, f32>;

/// What sets one fit apart from the others on the same tables.
pub struct Fit {
    /// Keys shuffling and dropout.
    pub key: Key,
    /// The rows of the tables to train on; equally many in each fit.
    pub rows: Vec<u32>,
    /// One row for each row of the tables.
    pub targets: Array2<f32>,
    /// The flat parameter vector to start from.
    pub weights: Vec<f32>,
}

/// Some fits that advance together.
pub trait Session {
    /// One pass over the rows with the given phase's loss. Takes and returns a number for each
    /// fit: the graph's control, and the epoch's tally.
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>>;

    /// Each fit's flat parameter vector.
    fn weights(&mut self) -> Result<Vec<Vec<f32>>>;
}

/// What all fits of a model share.
pub struct Training<'t> {
    /// Two routines for each phase: for a full batch, and for an epoch's last one.
    pub program: Program,
    pub tables: &'t [Table<'t>],
    pub optimiser: Optimiser,
    /// The number of rows that each fit trains on.
    pub rows: usize,
    /// The number of rows in a full batch.
    pub batch: usize,
}

/// One batch of an epoch.
pub struct Step {
    pub routine: usize,
    /// The batch's positions in the shuffled order.
    pub positions: Range<usize>,
}

impl Training<'_> {
    /// The steps of one epoch.
    pub fn steps(&self, phase: usize) -> impl Iterator<Item = Step> {
        (0..self.rows).step_by(self.batch).map(move |start| {
            let positions = start..self.rows.min(start + self.batch);
            let is_short = positions.len() < self.batch;
            Step { routine: 2 * phase + usize::from(is_short), positions }
        })
    }
}

/// The number of rows in the last batch, which is `batch` if that divides `rows`.
pub fn last_batch(rows: usize, batch: usize) -> usize {
    (rows - 1) % batch + 1
}
