//! Fits that are resident on the device together. The host reads back once an epoch.
//!
//! A fit is one training of the model, and its arena the flat array of all its values. Its control
//! is a number that the host sets for each epoch, and its tally a total that the host reads after
//! each.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, pod_collect_to_vec};
use wgpu::BufferUsages;

use super::adapter::{Gpu, failure};
use super::calls::Dispatch;
use super::plan::Plan;
use super::shaders::{Clock, SLOT};
use crate::base::{Result, Run};
use crate::engine::optimiser::AdamStep;
use crate::engine::random;
use crate::engine::training::{Fit, Session, Step, Training};

/// Steps in one submission, which keeps each well inside a display driver's time limit.
const STEPS_AT_ONCE: usize = 8;

pub struct Group<'a, 't> {
    gpu: &'a Gpu,
    training: &'a Training<'t>,
    plan: &'a Plan,
    run: &'a Run,
    fit_count: usize,
    /// Each fit's arena, one after another.
    arenas: wgpu::Buffer,
    /// A [`Clock`] for each step of a submission.
    clocks: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    /// As last written; one for each fit.
    controls: Vec<f32>,
    epoch: u32,
    step: u32,
}

/// What becomes of values on the device once they are read.
#[derive(PartialEq)]
enum Afterwards {
    Keep,
    Clear,
}

/// A binding of one slot of the buffer; each dispatch says which.
fn one_slot(buffer: &wgpu::Buffer) -> wgpu::BindingResource<'_> {
    let size = wgpu::BufferSize::new(SLOT as u64);
    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size })
}

impl<'a, 't> Group<'a, 't> {
    pub fn new(
        gpu: &'a Gpu,
        training: &'a Training<'t>,
        plan: &'a Plan,
        arenas: wgpu::Buffer,
        fits: Vec<Fit>,
        run: &'a Run,
    ) -> Result<Self> {
        let key_halves: Vec<[u32; 2]> = fits.iter().map(|fit| random::halves(fit.key)).collect();
        let keys = gpu.upload(cast_slice(&key_halves))?;
        let clocks = gpu.buffer((STEPS_AT_ONCE * SLOT) as u64, BufferUsages::STORAGE)?;
        let resources = [
            one_slot(&plan.calls),
            one_slot(&clocks),
            arenas.as_entire_binding(),
            keys.as_entire_binding(),
        ];
        let bindings = gpu.bind(&gpu.shaders.group_layout, resources);
        let group = Self {
            gpu,
            training,
            plan,
            run,
            fit_count: fits.len(),
            arenas,
            clocks,
            bindings,
            controls: vec![0.0; fits.len()],
            epoch: 0,
            step: 0,
        };
        for (number, fit) in fits.into_iter().enumerate() {
            group.load(number, &fit);
        }
        gpu.check()?;
        Ok(group)
    }

    /// Fills a fit's arena with what training starts from.
    fn load(&self, number: usize, fit: &Fit) {
        assert_eq!(fit.rows.len(), self.training.row_count);
        let program = &self.training.program;
        let rows: Vec<f32> = fit.rows.iter().map(|&row| row as f32).collect();
        let targets = fit.targets.as_slice().expect("tables are row-major");
        self.write(number, 0, &fit.weights);
        self.write(number, program.constants_start, &program.constants);
        self.write(number, self.plan.layout.rows, &rows);
        self.write(number, self.plan.layout.targets, targets);
    }

    /// Where a position of a fit's arena lies in the buffer, in bytes.
    fn address(&self, fit: usize, position: usize) -> u64 {
        size_of::<f32>() as u64 * (fit * self.plan.layout.length + position) as u64
    }

    fn write(&self, fit: usize, position: usize, values: &[f32]) {
        self.gpu.queue.write_buffer(&self.arenas, self.address(fit, position), cast_slice(values));
    }

    /// The same part of every fit's arena.
    fn read(&self, part: Range<usize>, afterwards: Afterwards) -> Result<Vec<Vec<f32>>> {
        let size = (size_of::<f32>() * part.len()) as u64;
        let staging = self.gpu.buffer(size * self.fit_count as u64, BufferUsages::MAP_READ)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        for fit in 0..self.fit_count {
            let address = self.address(fit, part.start);
            encoder.copy_buffer_to_buffer(&self.arenas, address, &staging, size * fit as u64, size);
        }
        if afterwards == Afterwards::Clear {
            for fit in 0..self.fit_count {
                encoder.clear_buffer(&self.arenas, self.address(fit, part.start), Some(size));
            }
        }
        self.gpu.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.gpu.wait()?;
        let bytes = staging.get_mapped_range(..).map_err(failure)?;
        Ok(bytes.chunks_exact(size as usize).take(self.fit_count).map(pod_collect_to_vec).collect())
    }

    /// Writes the controls that have changed.
    fn set_controls(&mut self, controls: &[f32]) {
        for (fit, &control) in controls.iter().enumerate() {
            if control != self.controls[fit] {
                self.write(fit, self.training.program.control_position, &[control]);
            }
        }
        self.controls.copy_from_slice(controls);
    }

    /// Submits up to [`STEPS_AT_ONCE`] steps.
    fn submit(&mut self, steps: &[Step]) -> Result<()> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut clocks = [Clock::zeroed(); STEPS_AT_ONCE];
        for (slot, Step { routine, positions }) in steps.iter().enumerate() {
            let AdamStep { length, epsilon } = self.training.optimiser.adam_step(self.step);
            clocks[slot] = Clock {
                step: self.step,
                epoch: self.epoch,
                position: positions.start as u32,
                step_length: length,
                epsilon,
                ..Clock::zeroed()
            };
            if positions.start == 0 {
                self.encode(&mut pass, &self.plan.shuffle, slot);
            }
            self.encode(&mut pass, &self.plan.routines[*routine], slot);
            self.step += 1;
        }
        drop(pass);
        // The device works on the last submission while this one is encoded.
        let commands = encoder.finish();
        self.gpu.wait()?;
        self.run.check()?;
        self.gpu.queue.write_buffer(&self.clocks, 0, cast_slice(&clocks));
        self.gpu.queue.submit([commands]);
        Ok(())
    }

    fn encode(&self, pass: &mut wgpu::ComputePass, dispatches: &[Dispatch], clock_slot: usize) {
        let clock_offset = (clock_slot * SLOT) as u32;
        for dispatch in dispatches {
            pass.set_pipeline(self.gpu.shaders.pipeline(dispatch.kernel));
            pass.set_bind_group(0, &self.bindings, &[dispatch.call_offset, clock_offset]);
            pass.set_bind_group(1, &self.plan.shared[dispatch.shared], &[]);
            pass.dispatch_workgroups(dispatch.groups_x, self.fit_count as u32, dispatch.groups_z);
        }
    }
}

impl Session for Group<'_, '_> {
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>> {
        self.set_controls(controls);
        let steps: Vec<Step> = self.training.steps(phase).collect();
        for submission in steps.chunks(STEPS_AT_ONCE) {
            self.submit(submission)?;
        }
        self.epoch += 1;
        let tally = self.training.program.tally_position;
        Ok(self.read(tally..tally + 1, Afterwards::Clear)?.concat())
    }

    fn weights(&mut self) -> Result<Vec<Vec<f32>>> {
        self.read(0..self.training.program.weight_count, Afterwards::Keep)
    }
}
