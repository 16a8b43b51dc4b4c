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
pub struct Fit<'a> {
    /// Keys shuffling and dropout.
    pub key: Key,
    /// The rows of the tables to train on; equally many in each fit.
    pub rows: Vec<u32>,
    /// One row for each row of the tables.
    pub targets: Array2<f32>,
    /// The flat parameter vector to start from.
    pub weights: Vec<f32>,
    /// The graph's first tables; the shared ones follow.
    pub own_tables: &'a [Array2<f32>],
}

/// What sets one fitted model apart from the others that are run on the same tables.
pub struct Case<'a> {
    pub weights: &'a [f32],
    /// The value of `Graph::control`.
    pub control: f32,
    /// The graph's first tables; the shared ones follow.
    pub own_tables: &'a [Array2<f32>],
}

/// All that a graph reads, in its order.
pub fn all_tables<'a>(own: &'a [Array2<f32>], shared: &'a [Table]) -> Vec<Table<'a>> {
    own.iter().map(|table| table.view()).chain(shared.iter().map(|table| table.view())).collect()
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
        steps(self.row_count, self.batch_size, 2 * phase)
    }
}

/// One pass over the rows. The routine for a short batch follows that for a full one.
pub fn steps(
    row_count: usize,
    batch_size: usize,
    full_routine: usize,
) -> impl Iterator<Item = Step> {
    (0..row_count).step_by(batch_size).map(move |start| {
        let positions = start..row_count.min(start + batch_size);
        let is_short = positions.len() < batch_size;
        Step { routine: full_routine + usize::from(is_short), positions }
    })
}

/// The number of rows in the last batch, which is `batch_size` if that divides `row_count`.
pub fn last_batch_size(row_count: usize, batch_size: usize) -> usize {
    (row_count - 1) % batch_size + 1
}
