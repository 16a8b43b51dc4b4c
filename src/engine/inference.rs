//! Running fitted models: one on the CPU, or many on any device.

use ndarray::{ArrayD, IxDyn};

use super::cpu::{Batch, Machine};
use super::device::Device;
use super::gpu;
use super::graph::Graph;
use super::program::Program;
use super::recording::Parameter;
use super::training::{Case, Step, Table, all_tables, last_batch_size, steps};
use super::view::View;
use crate::base::{Key, Result, Run, memory};

/// Rows go through in batches of this size, so that the arena does not grow with the cohort.
const BATCH: usize = 32;

const FULL_ROUTINE: usize = 0;

/// A graph without dropout, planned for a number of rows and then run with any weights.
pub struct Inference {
    /// A routine for a full batch, and one for the last batch if that is shorter.
    program: Program,
    row_count: usize,
    batch_size: usize,
}

impl Inference {
    /// `build` marks the outputs with [`Graph::output`]. Fails if it asks for a gradient through
    /// an operation that has none.
    pub fn new(row_count: usize, build: impl Fn(&Graph)) -> Result<Self> {
        let batch_size = BATCH.min(row_count);
        let mut sizes = vec![batch_size, last_batch_size(row_count, batch_size)];
        sizes.dedup();
        let mut recordings = Vec::new();
        for size in sizes {
            let graph = Graph::for_inference(size);
            build(&graph);
            recordings.push(graph.finish()?);
        }
        let program = Program::plan(recordings);
        let bytes = size_of::<f32>() as f64 * program.arena_length as f64;
        memory::require(bytes, "Running this model")?;
        Ok(Self { program, row_count, batch_size })
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.program.parameters
    }

    /// Each output for the given rows of the tables, or for all. `control` is the value of
    /// [`Graph::control`].
    pub fn run(
        &self,
        tables: &[Table],
        rows: Option<&[u32]>,
        weights: &[f32],
        control: f32,
    ) -> Result<Vec<ArrayD<f32>>> {
        let rows = rows.map_or_else(|| (0..self.row_count as u32).collect(), <[u32]>::to_vec);
        assert_eq!(rows.len(), self.row_count);
        let mut machine = Machine::new(&self.program, weights)?;
        machine.set_control(control);
        let views = &self.program.routines[FULL_ROUTINE].outputs;
        let room_for = |view: &View| {
            memory::with_capacity(
                view.size() / self.batch_size * self.row_count,
                "Running this model",
            )
        };
        let mut outputs: Vec<Vec<f32>> = views.iter().map(room_for).collect::<Result<_>>()?;
        for Step { routine, positions } in self.steps() {
            // The key and the step only seed dropout, which is off.
            let batch =
                Batch { tables, targets: None, rows: &rows[positions], key: Key(0), step: 0 };
            machine.run(routine, &batch);
            for (values, view) in outputs.iter_mut().zip(&self.program.routines[routine].outputs) {
                values.extend_from_slice(machine.read(view.offset..view.end()));
            }
        }
        Ok(outputs.into_iter().zip(views).map(|(values, view)| self.shaped(values, view)).collect())
    }

    /// For each case, the first output for all rows.
    pub fn run_each(
        &self,
        (device, run): (&Device, &Run),
        tables: &[Table],
        cases: &[Case],
    ) -> Result<Vec<ArrayD<f32>>> {
        let Device::Gpu(gpu) = device else {
            return run.map_owned(cases, |_, &Case { weights, control, own_tables }| {
                let all_rows = None;
                let tables = all_tables(own_tables, tables);
                Ok(self.run(&tables, all_rows, weights, control)?.swap_remove(0))
            });
        };
        let steps: Vec<Step> = self.steps().collect();
        let outputs = gpu::score(gpu, (&self.program, &steps), tables, cases, run)?;
        let view = &self.program.routines[FULL_ROUTINE].outputs[0];
        Ok(outputs.into_iter().map(|values| self.shaped(values, view)).collect())
    }

    fn steps(&self) -> impl Iterator<Item = Step> {
        steps(self.row_count, self.batch_size, FULL_ROUTINE)
    }

    /// An output's values for all rows, each row in the shape that it has in one batch's view.
    fn shaped(&self, values: Vec<f32>, view: &View) -> ArrayD<f32> {
        let shape = IxDyn(&[&[self.row_count], &view.dims()[1..]].concat());
        ArrayD::from_shape_vec(shape, values).expect("an output's first axis is the batch")
    }
}
