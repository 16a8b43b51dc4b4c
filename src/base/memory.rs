//! Keeps a job that cannot fit from ending the host process, as a failed allocation would.
//!
//! A large array is allocated here, fallibly. Before work whose many arrays are made by libraries,
//! `require` checks an estimate. Both leave room for the small allocations that follow.

use std::hint::black_box;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use bytemuck::Zeroable;
use ndarray::{Array, Dimension, IntoDimension};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Error, Kind, Result};

/// Jobs below this size are not worth a look at the system's counters.
const TRIVIAL_BYTES: f64 = 64e6;
/// What must stay free, under a limit on address space, for allocations that nobody counts.
const HEADROOM_BYTES: f64 = 24e6;
/// The address space that glibc takes to give a thread its heap, half of which it keeps.
const THREAD_BYTES: f64 = 136e6;

fn refusal(bytes: f64, what: &str) -> Error {
    let size = match bytes {
        ..1e9 => format!("{:.0} MB", (bytes / 1e6).ceil()),
        _ => format!("{:.1} GB", bytes / 1e9),
    };
    let remedy = "Use fewer regions, people or threads, or a machine with more memory.";
    Error::new(Kind::Memory, format!("{what} needs {size}, more than is free. {remedy}"))
}

/// Fails unless `bytes` more can be had. Callers compute in `f64`, which cannot overflow. `what`
/// names the job, as the subject of the error's sentence.
pub fn require(bytes: f64, what: &str) -> Result<()> {
    let is_large = bytes >= TRIVIAL_BYTES;
    let is_granted = !(is_large || has_address_limit()) || can_reserve(bytes + HEADROOM_BYTES);
    if is_granted && (!is_large || available().is_none_or(|free| bytes <= free)) {
        return Ok(());
    }
    Err(refusal(bytes + HEADROOM_BYTES, what))
}

/// An empty vector with room for `count` items.
pub fn with_capacity<T>(count: usize, what: &str) -> Result<Vec<T>> {
    let bytes = count as f64 * size_of::<T>() as f64;
    require(bytes, what)?;
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| refusal(bytes, what))?;
    Ok(items)
}

/// A vector of zeros, whose pages are not touched until they are used.
pub fn zeroed<T: Zeroable>(count: usize, what: &str) -> Result<Vec<T>> {
    let bytes = count as f64 * size_of::<T>() as f64;
    require(bytes, what)?;
    bytemuck::try_zeroed_vec(count).map_err(|()| refusal(bytes, what))
}

pub fn zeros<T: Zeroable, D: Dimension>(
    shape: impl IntoDimension<Dim = D>,
    what: &str,
) -> Result<Array<T, D>> {
    let shape = shape.into_dimension();
    let values = zeroed(shape.size_checked().unwrap_or(usize::MAX), what)?;
    Ok(Array::from_shape_vec(shape, values).expect("as many values as the shape has"))
}

/// How many of the wanted threads can work, the calling one included.
///
/// Under a limit on address space, each thread's heap would take its share in the middle of work
/// that has been found to fit. So they are started once now, and the heaps remain for later ones.
pub fn prepare_threads(wanted: usize) -> usize {
    // The threads may have half of what there is.
    let is_affordable = |&count: &usize| can_reserve(2.0 * THREAD_BYTES * count as f64);
    let helper_count = (1..wanted).take_while(is_affordable).count();
    let all_have_heaps = (Mutex::new((0, false)), Condvar::new());
    let (state, changed) = &all_have_heaps;
    let lock = || state.lock().unwrap_or_else(PoisonError::into_inner);
    let take_heap = || {
        black_box(Box::new(0));
        let mut state = lock();
        state.0 += 1;
        changed.notify_all();
        drop(changed.wait_while(state, |(_, is_over)| !*is_over));
    };
    thread::scope(|scope| {
        let start = |_: &usize| thread::Builder::new().spawn_scoped(scope, take_heap).is_ok();
        let started = (0..helper_count).take_while(start).count();
        let waited = changed.wait_while(lock(), |(ready, _)| *ready < started);
        waited.unwrap_or_else(PoisonError::into_inner).1 = true;
        changed.notify_all();
        started + 1
    })
}

/// Whether a limit such as `ulimit -v` makes allocations fail before memory runs out.
pub fn has_address_limit() -> bool {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit};
        [Resource::As, Resource::Data].into_iter().any(|limit| getrlimit(limit).current.is_some())
    }
    #[cfg(not(unix))]
    false
}

/// A trial, which touches no page.
fn can_reserve(bytes: f64) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_reserved = trial.try_reserve_exact(bytes as usize).is_ok();
    // The compiler would remove an allocation that is never used.
    black_box(&trial);
    is_reserved
}

/// The least of the system's free memory and what this process's control group, as under Slurm or
/// Docker, has left. Cached files give way, so they do not count as used.
fn available() -> Option<f64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let free = Some(system.available_memory()).filter(|&free| free > 0)?;
    let in_group =
        group_limits(&mut system).map(|group| group.total_memory.saturating_sub(group.rss));
    Some(free.min(in_group.unwrap_or(free)) as f64)
}

fn group_limits(system: &mut System) -> Option<sysinfo::CGroupLimits> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let process = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, nothing);
    // In a container, the group's path is of the host, and the root is the container's own.
    system.process(process)?.cgroup_limits().or_else(|| system.cgroup_limits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_had_is_an_error_with_its_size() {
        assert!(available().is_some_and(|free| free > 0.0));
        let error = zeros::<f32, _>((1 << 24, 1 << 24), "This").unwrap_err();
        assert_eq!(error.kind, Kind::Memory);
        assert!(error.message.starts_with("This needs 1125899.9 GB"), "{error}");
        assert!(with_capacity::<f64>(usize::MAX, "This").is_err());
        assert_eq!(zeros::<f64, _>((2, 3), "This").unwrap(), ndarray::Array2::<f64>::zeros((2, 3)));
    }
}
