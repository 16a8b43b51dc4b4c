//! Refuses a job that cannot fit, since a failed allocation would end the host process.

use std::fs::read_to_string;
use std::path::Path;

use super::{Error, Kind, Result};

/// Jobs below this size are not worth a look at the system's counters.
const TRIVIAL_BYTES: f64 = 64e6;

/// Fails unless `bytes` more can be had. Callers compute in `f64`, which cannot overflow. `what`
/// names the job, as the subject of the error's sentence.
pub fn require(bytes: f64, what: &str) -> Result<()> {
    if bytes < TRIVIAL_BYTES {
        return Ok(());
    }
    // The trial reservation sees limits on address space; it touches no page.
    let granted = || Vec::<u8>::new().try_reserve_exact(bytes as usize).is_ok();
    if available().is_none_or(|free| bytes <= free) && granted() {
        return Ok(());
    }
    let remedy = "Use fewer regions, people or threads, or a machine with more memory.";
    let gigabytes = bytes / 1e9;
    let message = format!("{what} needs {gigabytes:.1} GB, more than is free. {remedy}");
    Err(Error::new(Kind::Memory, message))
}

/// The least of Linux's free memory and this process's control-group limit, as under Slurm.
fn available() -> Option<f64> {
    let counters = read_to_string("/proc/meminfo").ok()?;
    let kilobytes = counters.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let free = kilobytes.trim().trim_end_matches(" kB").parse::<f64>().ok()? * 1024.0;
    // The line for version 2 of control groups starts with "0::". Every parent's limit holds too.
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    Some(Path::new(group).ancestors().filter_map(group_limit).fold(free, f64::min))
}

/// A control group's limit in bytes, if it has one.
fn group_limit(group: &Path) -> Option<f64> {
    let path = format!("/sys/fs/cgroup{}/memory.max", group.display());
    read_to_string(path).ok()?.trim().parse().ok()
}
