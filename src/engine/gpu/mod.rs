//! The GPU back end. Each fit has its own arena in one buffer, so a dispatch advances all of them.
//!
//! From the bottom up: `shaders`, `adapter`, `calls`, `plan`, `group`.
//!
//! A fit is one training of the model, and its arena the flat array of all its values.

mod adapter;
mod calls;
mod group;
mod plan;
mod shaders;

use std::ops::Range;

use wgpu::BufferUsages;

use self::adapter::failure;
pub use self::adapter::{Gpu, Wanted};
use self::group::Group;
use self::plan::Plan;
use super::training::{Fit, Session, Training};
use crate::base::{Kind, Result, Run};

/// Trains `count` fits in groups as large as the adapter can bind and hold, and returns what
/// `drive` gives for each group.
pub fn train<T>(
    gpu: &Gpu,
    training: &Training,
    count: usize,
    make_fit: &(impl Fn(usize) -> Fit + Sync),
    drive: &impl Fn(&mut dyn Session, Range<usize>, &Run) -> Result<Vec<T>>,
    run: &Run,
) -> Result<Vec<Vec<T>>> {
    let _exclusive = gpu.reserve();
    run.check()?;
    let plan = Plan::new(gpu, training, &make_fit(0).targets)?;
    let fit_bytes = (size_of::<f32>() * plan.layout.length) as u64;
    let mut largest_group = (gpu.largest_binding() / fit_bytes) as usize;
    if largest_group == 0 {
        let megabytes = fit_bytes >> 20;
        return Err(failure(format!("one fit needs {megabytes} MB, more than it can bind")));
    }
    let mut outcomes = Vec::new();
    let mut start = 0;
    while start < count {
        // As few groups as possible, and those of equal size.
        let remaining = count - start;
        let groups_left = remaining.div_ceil(largest_group);
        let size = remaining.div_ceil(groups_left);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let arenas = match gpu.buffer(fit_bytes * size as u64, usage) {
            Err(error) if error.kind == Kind::Memory && size > 1 => {
                largest_group = size / 2;
                continue;
            }
            arenas => arenas?,
        };
        let run = &run.part(size as f64 / remaining as f64);
        let fits = run.map(size, |number| Ok(make_fit(start + number)))?;
        let mut group = Group::new(gpu, training, &plan, arenas, fits, run)?;
        outcomes.push(drive(&mut group, start..start + size, run)?);
        start += size;
    }
    Ok(outcomes)
}
