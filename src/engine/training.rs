//! What a back end gets to train, and what it offers in return.
//!
//! A fit is one training of the model. A phase is a stretch of training with a loss of its own, and
//! a routine the instructions for one phase and one size of batch.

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
    /// One pass over the rows with the given phase's loss. `controls` has the value of
    /// `Graph::control` for each fit. Returns each fit's total of what `Graph::tally` added in the
    /// epoch.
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
    pub row_count: usize,
    /// The number of rows in a full batch.
    pub batch_size: usize,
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
        (0..self.row_count).step_by(self.batch_size).map(move |start| {
            let positions = start..self.row_count.min(start + self.batch_size);
            let is_short = positions.len() < self.batch_size;
            let full_routine = 2 * phase;
            Step { routine: if is_short { full_routine + 1 } else { full_routine }, positions }
        })
    }
}

/// The number of rows in the last batch, which is `batch_size` if that divides `row_count`.
pub fn last_batch_size(row_count: usize, batch_size: usize) -> usize {
    (row_count - 1) % batch_size + 1
}
