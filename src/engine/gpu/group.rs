//! Fits that are resident on the device together. The host reads back once an epoch.

use std::ops::Range;

use bytemuck::cast_slice;

use super::calls::{Dispatch, Plan, SLOT};
use super::{Gpu, failure};
use crate::base::{Result, Run};
use crate::engine::train::{Fit, Session, Trainer};

/// Steps in one submission, which keeps each well inside a display driver's time limit.
const STEPS_AT_ONCE: usize = 8;

pub struct Group<'a, 't> {
    gpu: &'a Gpu,
    trainer: &'a Trainer<'t>,
    plan: &'a Plan,
    run: &'a Run,
    arena: wgpu::Buffer,
    clocks: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    /// As last written; one for each fit.
    controls: Vec<f32>,
    epoch: u32,
    step: u32,
}

impl<'a, 't> Group<'a, 't> {
    pub fn new(
        gpu: &'a Gpu,
        (trainer, plan): (&'a Trainer<'t>, &'a Plan),
        arena: wgpu::Buffer,
        fits: Vec<Fit>,
        run: &'a Run,
    ) -> Result<Self> {
        let keys: Vec<[u32; 2]> =
            fits.iter().map(|fit| [fit.key.0 as u32, (fit.key.0 >> 32) as u32]).collect();
        let keys = gpu.upload(cast_slice(&keys), wgpu::BufferUsages::STORAGE)?;
        let clocks = gpu.buffer((STEPS_AT_ONCE * SLOT) as u64, wgpu::BufferUsages::STORAGE)?;
        let slot = |buffer| {
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: 0,
                size: wgpu::BufferSize::new(SLOT as u64),
            })
        };
        let resources =
            [slot(&plan.calls), slot(&clocks), arena.as_entire_binding(), keys.as_entire_binding()];
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let bindings = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &gpu.layouts[0],
            entries: &entries,
        });
        let group = Self {
            gpu,
            trainer,
            plan,
            run,
            arena,
            clocks,
            bindings,
            controls: vec![0.0; fits.len()],
            epoch: 0,
            step: 0,
        };
        for (number, fit) in fits.into_iter().enumerate() {
            assert_eq!(fit.rows.len(), trainer.rows);
            group.write(number, 0, &fit.weights);
            group.write(number, trainer.program.constants_start, &trainer.program.constants);
            group.write(
                number,
                plan.rows,
                &fit.rows.iter().map(|&row| row as f32).collect::<Vec<_>>(),
            );
            group.write(
                number,
                plan.targets,
                fit.targets.as_slice().expect("tables are row-major"),
            );
        }
        gpu.check().map(|()| group)
    }

    fn place(&self, fit: usize, offset: usize) -> u64 {
        4 * (fit * self.plan.length + offset) as u64
    }

    fn write(&self, fit: usize, offset: usize, values: &[f32]) {
        self.gpu.queue.write_buffer(&self.arena, self.place(fit, offset), cast_slice(values));
    }

    /// The same part of every fit's arena; with `clear`, it is then set to zero.
    fn read(&self, part: Range<usize>, clear: bool) -> Result<Vec<Vec<f32>>> {
        let (size, fits) = (4 * part.len() as u64, self.controls.len());
        let staging = self.gpu.buffer(size * fits as u64, wgpu::BufferUsages::MAP_READ)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        (0..fits).for_each(|fit| {
            encoder.copy_buffer_to_buffer(
                &self.arena,
                self.place(fit, part.start),
                &staging,
                size * fit as u64,
                size,
            )
        });
        (0..fits).filter(|_| clear).for_each(|fit| {
            encoder.clear_buffer(&self.arena, self.place(fit, part.start), Some(size))
        });
        self.gpu.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.gpu.wait()?;
        let bytes = staging.get_mapped_range(..).map_err(failure)?;
        Ok(bytes.chunks_exact(size as usize).take(fits).map(bytemuck::pod_collect_to_vec).collect())
    }

    fn encode(&self, pass: &mut wgpu::ComputePass, dispatches: &[Dispatch], clock: usize) {
        for Dispatch { kernel, offset, groups, shared } in dispatches {
            pass.set_pipeline(&self.gpu.pipelines[*kernel as usize]);
            pass.set_bind_group(0, &self.bindings, &[*offset, (clock * SLOT) as u32]);
            pass.set_bind_group(1, &self.plan.shared[*shared], &[]);
            pass.dispatch_workgroups(groups[0], self.controls.len() as u32, groups[1]);
        }
    }
}

impl Session for Group<'_, '_> {
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>> {
        let program = &self.trainer.program;
        for (fit, control) in
            controls.iter().enumerate().filter(|&(fit, control)| *control != self.controls[fit])
        {
            self.write(fit, program.control, &[*control]);
        }
        self.controls.copy_from_slice(controls);
        for steps in self.trainer.steps(phase).collect::<Vec<_>>().chunks(STEPS_AT_ONCE) {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            let (mut pass, mut clocks) =
                (encoder.begin_compute_pass(&Default::default()), [[0; SLOT / 4]; STEPS_AT_ONCE]);
            for (clock, (routine, positions)) in steps.iter().enumerate() {
                let crate::engine::optimiser::AdamStep { length, epsilon } =
                    self.trainer.optimiser.adam_step(self.step);
                clocks[clock][..5].copy_from_slice(&[
                    self.step,
                    self.epoch,
                    positions.start as u32,
                    length.to_bits(),
                    epsilon.to_bits(),
                ]);
                if positions.start == 0 {
                    self.encode(&mut pass, &self.plan.shuffle, clock);
                }
                self.encode(&mut pass, &self.plan.routines[*routine], clock);
                self.step += 1;
            }
            drop(pass);
            // The device works on the last submission while this one is encoded.
            let commands = encoder.finish();
            self.gpu.wait().and_then(|()| self.run.check())?;
            self.gpu.queue.write_buffer(&self.clocks, 0, cast_slice(clocks.as_flattened()));
            self.gpu.queue.submit([commands]);
        }
        self.epoch += 1;
        Ok(self.read(program.tally..program.tally + 1, true)?.concat())
    }

    fn weights(&mut self) -> Result<Vec<Vec<f32>>> {
        self.read(0..self.trainer.program.weights, false)
    }
}
