//! Refuses a job that cannot fit, since a failed allocation would end the host process.

use super::{Error, Kind, Result};

/// Jobs below this size are not worth a look at the system's counters.
const TRIVIAL: f64 = 64e6;

/// Fails unless `bytes` more can be had. Callers compute in `f64`, which cannot overflow.
pub fn require(bytes: f64, what: &str) -> Result<()> {
    if bytes < TRIVIAL {
        return Ok(());
    }
    // The trial reservation sees limits on address space; it touches no page.
    let granted = || Vec::<u8>::new().try_reserve_exact(bytes as usize).is_ok();
    if available().is_none_or(|free| bytes <= free) && granted() {
        return Ok(());
    }
    let remedy = "Use fewer regions, people or threads, or a machine with more memory.";
    let size = bytes / 1e9;
    Err(Error::new(Kind::Memory, format!("{what} needs {size:.1} GB, more than is free. {remedy}")))
}

/// The least of Linux's free memory and this process's control-group limit, as under Slurm.
fn available() -> Option<f64> {
    let read = |path: &str| std::fs::read_to_string(path).ok();
    let counters = read("/proc/meminfo")?;
    let line = counters.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let free = line.trim().trim_end_matches(" kB").parse::<f64>().ok()? * 1024.0;
    let groups = read("/proc/self/cgroup").unwrap_or_default();
    let group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    let limits = std::path::Path::new(group).ancestors().filter_map(|group| {
        read(&format!("/sys/fs/cgroup{}/memory.max", group.display()))?.trim().parse().ok()
    });
    Some(limits.fold(free, f64::min))
}
