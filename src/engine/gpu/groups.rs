//! Divides fits into groups as large as the adapter can bind and hold.

use std::ops::Range;

use wgpu::BufferUsages;

use super::adapter::{Gpu, bytes, failure};
use super::layout::{Contents, Layout};
use super::resident::Room;
use super::schedule::MOST_GROUPS;
use crate::base::{Error, Kind, Result, Run};
use crate::engine::program::Program;

/// Fits of one program, all of one size.
pub struct Groups<'a> {
    pub gpu: &'a Gpu,
    pub program: &'a Program,
    /// What a fit needs beside the program's arena.
    pub extra_values: usize,
}

/// What became of an attempt at a group.
pub enum Attempt<T> {
    Done(T),
    /// The device lacked memory, and the budget is now smaller.
    Again,
}

impl<'a> Groups<'a> {
    /// Calls `attempt` for one group after another, until all `count` fits are done.
    pub fn each<T>(
        &self,
        count: usize,
        example: &Contents,
        attempt: impl Fn(Range<usize>, &Run) -> Result<Attempt<Vec<T>>>,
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
            run.check()?;
            let room = self.gpu.largest_binding.min(self.gpu.budget.total());
            let largest_group = (room / fit_size).clamp(1, MOST_GROUPS);
            // As few groups as possible, and those of equal size.
            let remaining = count - start;
            let size = remaining.div_ceil(remaining.div_ceil(largest_group));
            let run = run.part(size as f64 / remaining as f64);
            if let Attempt::Done(of_group) = attempt(start..start + size, &run)? {
                outcomes.extend(of_group);
                start += size;
            }
        }
        Ok(outcomes)
    }

    pub fn layout(&self, fits: &[Contents]) -> Layout<'a> {
        Layout::new(self.program, fits, self.extra_values)
    }

    /// Waits for its turn at the device's memory.
    pub fn room(&self, layout: &Layout) -> Result<Attempt<Room<'a>>> {
        let grant = self.gpu.budget.take(layout.length);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        match self.gpu.buffer(bytes(layout.length), usage) {
            Ok(memory) => Ok(Attempt::Done(Room { memory, _grant: grant })),
            Err(error @ Error { kind: Kind::Memory, .. }) => {
                let others_hold_some = grant.refused();
                if others_hold_some || layout.fit_count > 1 {
                    Ok(Attempt::Again)
                } else {
                    Err(error)
                }
            }
            Err(error) => Err(error),
        }
    }
}
