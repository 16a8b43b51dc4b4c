//! A group of fits in the device's memory: loading them, running dispatches, and reading back.

use std::ops::Range;
use std::sync::mpsc;

use bytemuck::{cast_slice, pod_collect_to_vec};
use wgpu::{BufferUsages, DeviceType, SubmissionIndex};

use super::adapter::{Gpu, bytes, failure};
use super::budget::Grant;
use super::kernel::{Clock, FitRecord, Launch};
use super::layout::{Contents, Layout, Place, sharers};
use super::schedule::{Dispatch, MOST_THREAD_COST, Schedule};
use super::tables::SharedTables;
use crate::base::{Result, Run, memory};
use crate::engine::random;

/// The most dispatches in one submission.
const MOST_LAUNCHES: usize = 256;

/// Room on the device for one group. The grant is dropped last, when the rest is free.
pub struct Room<'a> {
    pub memory: wgpu::Buffer,
    pub tables: SharedTables,
    pub _grant: Grant<'a>,
}

pub struct Resident<'a> {
    gpu: &'a Gpu,
    run: &'a Run,
    schedule: Schedule,
    launches: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    /// Not yet submitted, and what they cost together.
    queued: Vec<Queued>,
    queued_cost: usize,
    last_submission: Option<SubmissionIndex>,
    /// Dropped after the bindings, which keep its buffer alive.
    room: Room<'a>,
}

struct Queued {
    dispatch: Dispatch,
    fits: Range<usize>,
    clock: Clock,
}

impl<'a> Resident<'a> {
    pub fn new(
        gpu: &'a Gpu,
        room: Room<'a>,
        (layout, schedule): (&Layout, Schedule),
        fits: &[Contents],
        run: &'a Run,
    ) -> Result<Self> {
        if gpu.kind == DeviceType::Cpu && schedule.highest_cost > MOST_THREAD_COST {
            return Err(failure("this model's sums are too long for a software adapter"));
        }
        let records = gpu.upload(cast_slice(&load(gpu, &room.memory, layout, fits)?))?;
        let calls = gpu.upload(cast_slice(&schedule.calls))?;
        let launch_bytes = size_of::<Launch>() as u64;
        let launches = gpu.buffer(MOST_LAUNCHES as u64 * launch_bytes, BufferUsages::STORAGE)?;
        let size = wgpu::BufferSize::new(launch_bytes);
        let resources = [
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &launches,
                offset: 0,
                size,
            }),
            calls.as_entire_binding(),
            records.as_entire_binding(),
            room.memory.as_entire_binding(),
        ];
        let bindings = gpu.bind(&gpu.kernel.group_layout, resources);
        gpu.check()?;
        Ok(Self {
            gpu,
            run,
            room,
            schedule,
            launches,
            bindings,
            queued: Vec::new(),
            queued_cost: 0,
            last_submission: None,
        })
    }

    /// Queues dispatches, and submits whenever enough have gathered.
    pub fn dispatch(&mut self, dispatches: &[Dispatch], clock: Clock) -> Result<()> {
        for dispatch in dispatches {
            for fits in self.schedule.fit_ranges(dispatch) {
                let cost = dispatch.fit_cost() * fits.len();
                let is_too_long = self.queued_cost + cost > self.schedule.most_cost;
                if is_too_long || self.queued.len() == MOST_LAUNCHES {
                    self.submit()?;
                }
                self.queued.push(Queued { dispatch: dispatch.clone(), fits, clock });
                self.queued_cost += cost;
            }
        }
        Ok(())
    }

    /// Takes effect after all that has been dispatched.
    pub fn write(&mut self, position: usize, values: &[f32]) -> Result<()> {
        self.submit()?;
        self.gpu.queue.write_buffer(&self.room.memory, bytes(position), cast_slice(values));
        Ok(())
    }

    /// Waits for all that has been dispatched, and returns each fit's first values in a region.
    pub fn read(&mut self, span: Range<usize>, width: usize) -> Result<Vec<Vec<f32>>> {
        self.submit()?;
        let size = bytes(span.len());
        memory::require(2.0 * size as f64, "Reading from the GPU")?;
        let staging = self.gpu.buffer(size, BufferUsages::MAP_READ)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.room.memory, bytes(span.start), &staging, 0, size);
        // Another thread's wait may be the one that maps the buffer.
        let (on_mapped, mapped) = mpsc::channel();
        let report = move |outcome| drop(on_mapped.send(outcome));
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., report);
        self.gpu.wait_for(self.gpu.submit(encoder)?)?;
        mapped.recv().map_err(failure)?.map_err(failure)?;
        let all = staging.get_mapped_range(..size).map_err(failure)?;
        let fit_bytes = all.len() / self.schedule.fit_count;
        let used = |own: &[u8]| pod_collect_to_vec(&own[..bytes(width) as usize]);
        Ok(all.chunks_exact(fit_bytes).map(used).collect())
    }

    fn submit(&mut self) -> Result<()> {
        if self.queued.is_empty() {
            return Ok(());
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.gpu.kernel.pipeline);
        let mut launches = Vec::new();
        for Queued { dispatch, fits, clock } in self.queued.drain(..) {
            let Dispatch { calls, parts, buffer, .. } = dispatch;
            pass.set_bind_group(0, &self.bindings, &[size_of_val(&launches[..]) as u32]);
            pass.set_bind_group(1, &self.room.tables.bindings[buffer.unwrap_or(0)], &[]);
            pass.dispatch_workgroups(fits.len() as u32, parts as u32, 1);
            launches.push(Launch {
                first_call: calls.start as u32,
                end_call: calls.end as u32,
                first_fit: fits.start as u32,
                parts: parts as u32,
                clock,
                padding: [0; _],
            });
        }
        drop(pass);
        self.queued_cost = 0;
        self.gpu.queue.write_buffer(&self.launches, 0, cast_slice(&launches));
        let submission = self.gpu.submit(encoder)?;
        // The device always has one submission in hand, and cancelling waits for two at most.
        if let Some(earlier) = self.last_submission.replace(submission) {
            self.gpu.wait_for(earlier)?;
        }
        self.run.check()
    }
}

/// Fills the layout's first regions in one copy, and returns each fit's record.
fn load(
    gpu: &Gpu,
    memory: &wgpu::Buffer,
    layout: &Layout,
    fits: &[Contents],
) -> Result<Vec<FitRecord>> {
    let size = wgpu::BufferSize::new(bytes(layout.loaded_length)).expect("each fit has a control");
    memory::require(size.get() as f64, "Writing to the GPU")?;
    let Some(mut view) = gpu.queue.write_buffer_with(memory, 0, size) else {
        gpu.check()?;
        return Err(failure("it took no data"));
    };
    let mut write = |position: usize, values: &[f32]| {
        let values: &[u8] = cast_slice(values);
        let start = bytes(position) as usize;
        view.slice(start..start + values.len()).copy_from_slice(values);
    };
    write(layout.constants.offset, &layout.program.constants);
    let padding = vec![0.0; layout.program.padded_weight_count - layout.program.weight_count];
    for (number, fit) in fits.iter().enumerate() {
        let rows: Vec<f32> = fit.rows.iter().map(|&row| row as f32).collect();
        let parts: [(Place, &[f32]); _] = [
            (layout.weights, fit.weights),
            (layout.weights.plus(fit.weights.len()), &padding),
            (layout.controls, &[fit.control]),
            (layout.rows, &rows),
            (layout.targets, fit.targets.as_slice().expect("tables are row-major")),
        ];
        for (place, values) in parts {
            write(place.of_fit(number), values);
        }
    }
    let mut records = Vec::new();
    let mut position = layout.own_tables.offset;
    for alike in sharers(fits) {
        let own_tables = position as u32;
        let record =
            |fit: &Contents| FitRecord { key: random::halves(fit.key), own_tables, padding: 0 };
        records.extend(alike.iter().map(record));
        for table in alike[0].own_tables {
            write(position, table.as_slice().expect("tables are row-major"));
            position += table.len();
        }
    }
    Ok(records)
}
