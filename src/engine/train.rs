//! Training many small fits of one model, and running a fitted one.

use std::ops::Range;

use ndarray::{Array2, ArrayD, ArrayView2, IxDyn};

use super::device::Device;
use super::graph::{Graph, Parameter};
use super::optimiser::Optimiser;
use super::program::Program;
use super::tensor::Tensor;
use super::{cpu, gpu};
use crate::base::{Key, Result, Run, memory};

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
    pub weights: Vec<f32>,
}

/// Some fits that advance together.
pub trait Session {
    /// One pass over the rows with the given phase's loss. Takes and returns a number for each
    /// fit: the graph's control, and the epoch's tally.
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>>;

    fn weights(&mut self) -> Result<Vec<Vec<f32>>>;
}

/// A model's planned training steps.
pub struct Trainer<'a> {
    pub(super) program: Program,
    pub(super) tables: &'a [Table<'a>],
    pub(super) optimiser: Optimiser,
    pub(super) rows: usize,
    batch: usize,
}

impl<'a> Trainer<'a> {
    /// Plans `loss(graph, phase)` for each phase, for a full batch and for an epoch's last one.
    pub fn new(
        tables: &'a [Table<'a>],
        (rows, batch): (usize, usize),
        optimiser: Optimiser,
        phases: usize,
        loss: impl Fn(&Graph, usize) -> Tensor<'_>,
    ) -> Self {
        let batch = batch.min(rows);
        let sizes = [batch, (rows - 1) % batch + 1];
        let graphs =
            (0..phases).flat_map(|phase| sizes.map(|size| (phase, size))).map(|(phase, size)| {
                let graph = Graph::new(size, true);
                graph.differentiate(loss(&graph, phase));
                graph
            });
        Self { program: Program::plan(graphs.collect()), tables, optimiser, rows, batch }
    }

    /// For tables whose one row holds a whole batch, which is thus never shuffled.
    #[cfg(test)]
    pub fn of_one_batch(
        tables: &'a [Table<'a>],
        batch: usize,
        optimiser: Optimiser,
        loss: impl Fn(&Graph) -> Tensor<'_>,
    ) -> Self {
        Self {
            rows: 1,
            batch: 1,
            ..Self::new(tables, (batch, batch), optimiser, 1, |graph, _| loss(graph))
        }
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.program.parameters
    }

    pub fn initial_weights(&self, key: Key) -> Vec<f32> {
        self.program.initial_weights(key)
    }

    /// An epoch's steps: the routine to run, and the positions in the shuffled order.
    pub(super) fn steps(&self, phase: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        (0..self.rows).step_by(self.batch).map(move |start| {
            let end = self.rows.min(start + self.batch);
            (2 * phase + usize::from(end - start < self.batch), start..end)
        })
    }

    /// Trains `count` fits. They are made only as the device takes them, in groups: one fit a
    /// thread on the CPU. `drive` runs a group's epochs and returns an outcome for each of its fits.
    pub fn train<T: Send>(
        &self,
        (device, run): (&Device, &Run),
        count: usize,
        fit: impl Fn(usize) -> Fit + Sync,
        drive: impl Fn(&mut dyn Session, Range<usize>, &Run) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let values = self.program.arena + 4 * self.program.gradients;
        memory::require(
            4.0 * values as f64 * count.min(run.threads()) as f64,
            "Training this model",
        )?;
        let groups = match device {
            Device::Cpu => run.each(count, |number, run| {
                drive(&mut cpu::Solo::new(self, fit(number), run), number..number + 1, run)
            })?,
            Device::Gpu(gpu) => gpu::train(gpu, self, count, &fit, &drive, run)?,
        };
        Ok(groups.into_iter().flatten().collect())
    }
}

/// A graph without dropout, planned for a number of rows and then run with any weights.
pub struct Inference {
    program: Program,
    rows: usize,
    batch: usize,
}

impl Inference {
    const BATCH: usize = 32;

    /// `build` marks the outputs with [`Graph::output`].
    pub fn new(rows: usize, build: impl Fn(&Graph)) -> Result<Self> {
        let batch = Self::BATCH.min(rows);
        let mut sizes = vec![batch, (rows - 1) % batch + 1];
        sizes.dedup();
        let graphs = sizes.into_iter().map(|size| {
            let graph = Graph::new(size, false);
            build(&graph);
            graph
        });
        let program = Program::plan(graphs.collect());
        memory::require(4.0 * program.arena as f64, "Running this model")?;
        Ok(Self { program, rows, batch })
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.program.parameters
    }

    /// Each output for the given rows of the tables, or for all.
    pub fn run(
        &self,
        tables: &[Table],
        rows: Option<&[u32]>,
        weights: &[f32],
        control: f32,
    ) -> Vec<ArrayD<f32>> {
        let mut machine = cpu::Machine::new(&self.program, weights);
        machine.set_control(control);
        let outputs = &self.program.routines[0].outputs;
        let room =
            |view: &super::view::View| Vec::with_capacity(view.size() / self.batch * self.rows);
        let mut found: Vec<Vec<f32>> = outputs.iter().map(room).collect();
        let rows = rows.map_or_else(|| (0..self.rows as u32).collect(), <[u32]>::to_vec);
        assert_eq!(rows.len(), self.rows);
        for rows in rows.chunks(self.batch) {
            let routine = usize::from(rows.len() < self.batch);
            machine.run(routine, &cpu::Batch { tables, targets: None, rows, key: Key(0), step: 0 });
            for (values, view) in found.iter_mut().zip(&self.program.routines[routine].outputs) {
                values.extend_from_slice(machine.read(view.offset..view.end()));
            }
        }
        let shaped = |(values, view): (Vec<f32>, &super::view::View)| {
            let shape = IxDyn(&[&[self.rows], &view.dims()[1..]].concat());
            ArrayD::from_shape_vec(shape, values).expect("an output's first axis is the batch")
        };
        found.into_iter().zip(outputs).map(shaped).collect()
    }
}
