//! Head motion: `RealignParameter/<ID>/FD_Jenkinson_<ID>.txt`, or `S2_FD_...` for session 2.

use std::path::{Path, PathBuf};

use super::folders::{session_of, split_session, working_folder};
use crate::base::{Result, bad_data};
use crate::cohort::{RawScan, Source, column};
use crate::io::files::{read_text, stem};
use crate::io::layouts::names::id_in;

/// The mean framewise displacement (Jenkinson's) of each scan that was read from `data`; NaN if it
/// has none. `given` is the user's folder, in place of the one in the working folder.
pub fn mean_motion(data: &Path, given: Option<&Path>, source: &Source) -> Result<Vec<f64>> {
    let folder = given.map_or_else(|| working_folder(data).join("RealignParameter"), PathBuf::from);
    if !folder.is_dir() {
        return Ok(vec![f64::NAN; source.scans.len()]);
    }
    source.scans.iter().map(|scan| mean_displacement(&folder, scan)).collect()
}

/// Over all frames of all its runs.
fn mean_displacement(folder: &Path, scan: &RawScan) -> Result<f64> {
    let motion_file = |id: &str, session: usize| {
        let prefix = if session > 1 { format!("S{session}_") } else { String::new() };
        folder.join(id).join(format!("{prefix}FD_Jenkinson_{id}.txt"))
    };
    let of_run =
        |path: &PathBuf| motion_file(&id_in(split_session(&stem(path)).1), session_of(path));
    let mut paths: Vec<PathBuf> = scan.files.iter().map(of_run).collect();
    paths.retain(|path| path.is_file());
    let is_first_session = scan.files.iter().all(|path| session_of(path) == 1);
    if paths.is_empty() && is_first_session {
        paths.extend(Some(motion_file(&scan.id, 1)).filter(|path| path.is_file()));
    }
    let mut displacements = Vec::new();
    for path in paths {
        let values: Option<Vec<f64>> =
            read_text(&path)?.split_whitespace().map(column::number).collect();
        displacements.extend(
            values.ok_or_else(|| bad_data!("{} must hold one number a line.", path.display()))?,
        );
    }
    Ok(crate::stats::mean(displacements))
}
