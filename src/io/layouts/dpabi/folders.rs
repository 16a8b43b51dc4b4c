//! DPABI's folders. Those of the second session start with `S2_`: `S2_Results/ROISignals_<stage>`,
//! and in other releases and its results organiser also `S2_ROISignals_<stage>` and
//! `ROISignals_S2_<stage>`.

use std::path::{Path, PathBuf};

use crate::base::Result;
use crate::io::files::file_name;
use crate::io::layouts::loader::check_at_most_one;

const RESULTS: &str = "Results";
const SIGNALS: &str = "ROISignals_";
/// From a file up to `Results`, past DPABISurf's `FunVolu`.
const LEVELS: usize = 4;

/// The session that a name starts with, and the rest of it.
pub fn split_session(name: &str) -> (Option<usize>, &str) {
    let split = name.strip_prefix('S').and_then(|rest| rest.split_once('_'));
    match split.and_then(|(number, rest)| Some((number.parse().ok()?, rest))) {
        Some((session, rest)) => (Some(session), rest),
        None => (None, name),
    }
}

/// The session that a folder of signals names, and its stage of processing.
fn session_and_stage(name: &str) -> Option<(Option<usize>, &str)> {
    let (before, rest) = split_session(name);
    let (after, stage) = split_session(rest.strip_prefix(SIGNALS)?);
    // Only `FunImg` or the like follows a session; `ROISignals_S2_0001` is a person at site 2.
    if after.is_some() && !stage.starts_with("Fun") {
        return Some((before, &rest[SIGNALS.len()..]));
    }
    Some((before.or(after), stage))
}

/// The session of a file or folder of results, counted from 1.
pub fn session_of(path: &Path) -> usize {
    let path = std::path::absolute(path).unwrap_or_default();
    let session = |place: &Path| {
        let name = file_name(place);
        match split_session(&name) {
            (session, rest) if rest == RESULTS || rest.starts_with("ROI") && session.is_some() => {
                session
            }
            _ => session_and_stage(&name)?.0,
        }
    };
    path.ancestors().take(LEVELS).find_map(session).unwrap_or(1)
}

fn is_results(folder: &Path) -> bool {
    split_session(&file_name(folder)).1 == RESULTS
}

fn folders_in(parent: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<PathBuf> =
        entries.filter(|path| is_wanted(path) && path.is_dir()).collect();
    folders.sort();
    folders
}

/// Each session's folder of signals, inside a working folder or one of its `Results`.
pub fn signal_folders(folder: &Path, pattern: Option<&str>) -> Result<Vec<PathBuf>> {
    let stage_of = |path: &Path| Some(session_and_stage(&file_name(path))?.1.to_owned());
    let is_chosen = |path: &Path| {
        stage_of(path).is_some() && pattern.is_none_or(|pattern| file_name(path).contains(pattern))
    };
    let parents = [vec![folder.to_owned()], folders_in(folder, is_results)].concat();
    let below = |subfolder: &str| -> Vec<PathBuf> {
        let inside = |parent: &PathBuf| parent.join(subfolder).components().collect::<PathBuf>();
        parents.iter().flat_map(|parent| folders_in(&inside(parent), is_chosen)).collect()
    };
    // DPABISurf has the volume's signals apart too.
    let mut folders =
        Some(below("")).filter(|found| !found.is_empty()).unwrap_or_else(|| below("FunVolu"));
    // One stage's name begins the next's, as `FunImgARCW` does `FunImgARCWF`.
    let ends_alike =
        |path: &PathBuf| pattern.is_some_and(|pattern| file_name(path).ends_with(pattern));
    if folders.iter().any(ends_alike) {
        folders.retain(ends_alike);
    }
    let names = folders.iter().filter_map(|path| Some(format!("{SIGNALS}{}", stage_of(path)?)));
    check_at_most_one("folders of ROI signals", names)?;
    Ok(folders)
}

/// The working folder that a path is, or has its results in.
pub fn working_folder(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_default();
    let results = path.ancestors().take(LEVELS).find(|folder| is_results(folder));
    results.and_then(Path::parent).unwrap_or(&path).to_owned()
}

/// Every session's `Results` in the working folder of a file.
pub fn results_folders(file: &Path) -> Vec<PathBuf> {
    folders_in(&working_folder(file), is_results)
}
