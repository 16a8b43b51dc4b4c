//! Joins the runs of each session into one scan.

use std::collections::HashMap;

use super::measure::Connectivity;
use super::scan_name::id_without_run;
use super::{RawScan, Source};
use crate::base::{Result, bad_data};

/// Each scan takes the place of its first run. A source without several runs stays as it is.
pub fn join(source: &mut Source) -> Result<()> {
    if source.scans.iter().all(|scan| scan.name.run.is_empty()) {
        return Ok(());
    }
    let run_count = source.scans.len();
    let mut positions = HashMap::new();
    let mut sessions: Vec<Vec<RawScan>> = Vec::new();
    for scan in std::mem::take(&mut source.scans) {
        let position = *positions.entry(scan.name.without_run()).or_insert(sessions.len());
        if position == sessions.len() {
            sessions.push(Vec::new());
        }
        sessions[position].push(scan);
    }
    if sessions.len() == run_count {
        source.scans = sessions.into_iter().flatten().collect();
        return Ok(());
    }
    source.assumptions.push(format!(
        "The runs of each session were joined: {run_count} runs make {} scans.",
        sessions.len()
    ));
    source.scans = sessions.into_iter().map(joined).collect::<Result<_>>()?;
    Ok(())
}

fn joined(mut runs: Vec<RawScan>) -> Result<RawScan> {
    for (position, run) in runs.iter().enumerate().skip(1) {
        check_belong_together(&runs[0], run)?;
        if let Some(twin) = runs[..position].iter().find(|other| other.name == run.name) {
            return Err(bad_data!(
                "{} and {} are both the same run of '{}'. Point at one folder, or set 'pattern'.",
                twin.place(),
                run.place(),
                run.name.person
            ));
        }
    }
    let data = Connectivity::of_runs(&runs.iter().map(|run| &run.data).collect::<Vec<_>>());
    let files = runs.iter_mut().flat_map(|run| std::mem::take(&mut run.files)).collect();
    let first = runs.swap_remove(0);
    let id = id_without_run(&first.id);
    Ok(RawScan { id, name: first.name.without_run(), data, files, ..first })
}

fn check_belong_together(first: &RawScan, other: &RawScan) -> Result<()> {
    let are_alike = first.data.regions == other.data.regions
        && first.header == other.header
        && first.is_matrix() == other.is_matrix();
    if are_alike {
        return Ok(());
    }
    Err(bad_data!(
        "{} and {} are runs of one session, but differ in their regions. Remove the odd one.",
        first.origin,
        other.origin
    ))
}
