//! Training many small fits of one model.
//!
//! A fit is one training from its own weights, rows and targets. A phase is a stretch of training
//! with a loss of its own.

use std::ops::Range;

use super::device::Device;
use super::graph::Graph;
use super::optimiser::Optimiser;
use super::program::Program;
use super::recording::Parameter;
use super::tensor::Tensor;
use super::training::{Fit, Session, Table, Training, last_batch_size};
use super::{cpu, gpu};
use crate::base::{Key, Result, Run, memory};

/// A model's planned training steps.
pub struct Trainer<'a> {
    pub(super) training: Training<'a>,
}

impl<'a> Trainer<'a> {
    /// Plans `loss(graph, phase)` for each phase, for a full batch and for an epoch's last one.
    /// Fails if a loss depends on a parameter through an operation that has no gradient.
    pub fn new(
        tables: &'a [Table<'a>],
        (row_count, batch_size): (usize, usize),
        optimiser: Optimiser,
        phase_count: usize,
        loss: impl Fn(&Graph, usize) -> Tensor<'_>,
    ) -> Result<Self> {
        let batch_size = batch_size.min(row_count);
        let mut recordings = Vec::new();
        for phase in 0..phase_count {
            for size in [batch_size, last_batch_size(row_count, batch_size)] {
                let graph = Graph::for_training(size);
                graph.differentiate(loss(&graph, phase));
                recordings.push(graph.finish()?);
            }
        }
        let program = Program::plan(recordings);
        Ok(Self { training: Training { program, tables, optimiser, row_count, batch_size } })
    }

    /// For tables whose one row holds a whole batch, which is thus never shuffled.
    #[cfg(test)]
    pub fn of_one_batch(
        tables: &'a [Table<'a>],
        batch: usize,
        optimiser: Optimiser,
        loss: impl Fn(&Graph) -> Tensor<'_>,
    ) -> Result<Self> {
        let trainer = Self::new(tables, (batch, batch), optimiser, 1, |graph, _| loss(graph))?;
        Ok(Self { training: Training { row_count: 1, batch_size: 1, ..trainer.training } })
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.training.program.parameters
    }

    /// Random starting values for the flat parameter vector.
    pub fn initial_weights(&self, key: Key) -> Vec<f32> {
        self.training.program.initial_weights(key)
    }

    /// Trains `count` fits. They are made only as the device takes them, in groups: one fit a
    /// thread on the CPU. `drive` gets a group and its fits' numbers, runs its epochs, and returns
    /// an outcome for each fit in it. Dropping the session frees its room on the device.
    pub fn train<'f, T: Send>(
        &self,
        (device, run): (&Device, &Run),
        count: usize,
        make_fit: impl Fn(usize) -> Fit<'f> + Sync,
        drive: impl Fn(Box<dyn Session + '_>, Range<usize>, &Run) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let fits_at_once = count.min(run.threads());
        memory::require(self.bytes_per_fit() * fits_at_once as f64, "Training this model")?;
        if let Device::Gpu(gpu) = device {
            return gpu::train(gpu, &self.training, count, &make_fit, &drive, run);
        }
        let singles = run.each(count, |number, run| {
            let session = cpu::SingleFit::new(&self.training, make_fit(number), run)?;
            drive(Box::new(session), number..number + 1, run)
        })?;
        Ok(singles.into_iter().flatten().collect())
    }

    /// The arena, the optimiser's two moments, and the weights as they come in and go out.
    fn bytes_per_fit(&self) -> f64 {
        let program = &self.training.program;
        let values = program.arena_length + 4 * program.padded_weight_count;
        size_of::<f32>() as f64 * values as f64
    }
}
