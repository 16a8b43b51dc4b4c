//! A model's training as the device runs it, for any number of fits.

use ndarray::Array2;

use super::adapter::{Gpu, failure};
use super::calls::{Dispatch, Layout, Translator};
use crate::base::Result;
use crate::engine::training::Training;

/// lavapipe silently ends a shader's loops after 65,535 iterations in all.
const MOST_ITERATIONS: usize = 60_000;

pub struct Plan {
    pub layout: Layout,
    /// The arguments of every dispatch.
    pub calls: wgpu::Buffer,
    /// The tables and sparse matrices.
    pub shared: Vec<wgpu::BindGroup>,
    /// Starts each epoch.
    pub shuffle: Vec<Dispatch>,
    /// The dispatches of a training step, for each of the program's routines. Each list ends with
    /// the optimiser's update.
    pub routines: Vec<Vec<Dispatch>>,
}

impl Plan {
    /// For fits whose targets have the shape of these.
    pub fn new(gpu: &Gpu, training: &Training, targets: &Array2<f32>) -> Result<Self> {
        let layout = Layout::new(training, targets.nrows(), targets.ncols());
        let mut translator = Translator::new(gpu, training, layout)?;
        let shuffle = translator.shuffle();
        let mut routines = Vec::new();
        for routine in &training.program.routines {
            routines.push(translator.step(&routine.instructions)?);
        }
        if gpu.software && translator.longest_loop > MOST_ITERATIONS {
            return Err(failure("this model's sums are too long for a software adapter"));
        }
        let calls = gpu.upload(bytemuck::cast_slice(&translator.calls))?;
        Ok(Self { layout, calls, shared: translator.shared, shuffle, routines })
    }
}
