//! Divides fits into groups as large as the adapter can bind and hold, and finds each its room.

use std::ops::Range;

use wgpu::{BufferUsages, DeviceType};

use super::adapter::{Gpu, bytes, failure};
use super::layout::{Contents, Layout};
use super::resident::Room;
use super::schedule::MOST_GROUPS;
use super::tables::SharedTables;
use crate::base::{Error, Kind, Result, Run, memory};
use crate::engine::program::Program;
use crate::engine::training::Table;

/// Fits of one program, all of one size.
pub struct Groups<'a, 't> {
    pub gpu: &'a Gpu,
    pub program: &'a Program,
    pub tables: &'a [Table<'t>],
    /// What a fit needs beside the program's arena.
    pub extra_values: usize,
}

impl<'a> Groups<'a, '_> {
    /// Calls `work` for one group after another, until all `count` fits are done. A thread holds
    /// nothing large, on the host or the device, until it has its group's room.
    pub fn each<T>(
        &self,
        count: usize,
        example: &Contents,
        work: impl Fn(Range<usize>, Room<'a>, &Run) -> Result<Vec<T>>,
        run: &Run,
    ) -> Result<Vec<T>> {
        let fit_size = self.layout(std::slice::from_ref(example)).length;
        if fit_size > self.gpu.largest_binding {
            let megabytes = bytes(fit_size) >> 20;
            return Err(failure(format!("one fit needs {megabytes} MB, more than it can bind")));
        }
        let mut outcomes = Vec::new();
        let mut start = 0;
        while start < count {
            let largest_size = self.gpu.largest_binding.min(self.gpu.budget.total());
            let largest_group = (largest_size / fit_size).clamp(1, MOST_GROUPS);
            // As few groups as possible, and those of equal size.
            let remaining = count - start;
            let fit_count = remaining.div_ceil(remaining.div_ceil(largest_group));
            if let Some(room) = self.room(fit_count, fit_size, run)? {
                let run = run.part(fit_count as f64 / remaining as f64);
                outcomes.extend(work(start..start + fit_count, room, &run)?);
                start += fit_count;
            }
        }
        Ok(outcomes)
    }

    pub fn layout(&self, fits: &[Contents]) -> Layout<'a> {
        Layout::new(self.program, fits, self.extra_values)
    }

    /// Waits for its turn at the device's memory. None if that was short, and the budget is now
    /// smaller, so that another try may succeed.
    fn room(&self, fit_count: usize, fit_size: usize, run: &Run) -> Result<Option<Room<'a>>> {
        let group_size = fit_count * fit_size;
        let size = group_size + self.tables.iter().map(|table| table.len()).sum::<usize>();
        let grant = self.gpu.budget.take(size);
        run.check()?;
        let allocate = || {
            // Such an adapter grants more than the host has, which then ends the process.
            if self.gpu.kind != DeviceType::DiscreteGpu {
                memory::require(bytes(size) as f64, "The GPU's work")?;
            }
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let memory = self.gpu.buffer(bytes(group_size), usage)?;
            Ok((memory, SharedTables::upload(self.gpu, self.program, self.tables)?))
        };
        match allocate() {
            Ok((memory, tables)) => Ok(Some(Room { memory, tables, _grant: grant })),
            Err(error @ Error { kind: Kind::Memory, .. }) => {
                let others_hold_some = grant.refused(group_size / 2);
                if others_hold_some || fit_count > 1 { Ok(None) } else { Err(error) }
            }
            Err(error) => Err(error),
        }
    }
}
