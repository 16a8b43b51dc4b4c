//! DPABI, DPARSF and REST-meta-MDD: `Results/ROISignals_<stage>/` and `RealignParameter/`.

use std::path::{Path, PathBuf};

use super::loader::{Loader, check_at_most_one};
use super::names::{DPABI_KINDS, DpabiKind, id_in};
use super::scans::{self, ScanFile};
use crate::base::{Result, bad_data};
use crate::cohort::{Source, Table, column};
use crate::io::files::{file_name, read_text, stem};

/// The names that DPABI gives the array in a MAT file.
const VARIABLES: &[&str] =
    &["ROISignals", "ROICorrelation_FisherZ", "ROICorrelation", "NetworkMatrix", "Data"];

/// The folder of signals inside a working folder or its `Results`.
pub fn results_folder(folder: &Path, pattern: Option<&str>) -> Result<Option<PathBuf>> {
    let mut candidates = Vec::new();
    for parent in [folder, &folder.join("Results")] {
        let Ok(entries) = parent.read_dir() else { continue };
        for path in entries.flatten().map(|entry| entry.path()) {
            let name = file_name(&path);
            let is_chosen = pattern.is_none_or(|pattern| name.contains(pattern));
            if name.starts_with("ROISignals_") && is_chosen && path.is_dir() {
                candidates.push(path);
            }
        }
    }
    check_at_most_one("folders of ROI signals", candidates.iter().map(|path| file_name(path)))?;
    Ok(candidates.into_iter().next())
}

/// Reads the kind of file that most people have, so that nobody is passed over.
pub fn load(loader: &Loader, paths: &[PathBuf]) -> Result<Option<Source>> {
    let mut best_kind = None;
    let mut best_files = Vec::new();
    for kind in DPABI_KINDS.iter().filter(|kind| loader.accepts(kind.content)) {
        let files = files_of_kind(kind, paths);
        if files.len() > best_files.len() {
            best_kind = Some(kind);
            best_files = files;
        }
    }
    let Some(kind) = best_kind else { return Ok(None) };
    let source = scans::read(loader, "DPABI", &best_files, kind.content, VARIABLES)?;
    Ok(Some(Source { fisher: kind.fisher, ..source }))
}

fn files_of_kind(kind: &DpabiKind, paths: &[PathBuf]) -> Vec<ScanFile> {
    let paths = paths.iter().filter(|path| prefix_of(path) == Some(kind.prefix));
    scans::in_preferred_formats(
        paths.map(|path| ScanFile { id: id_in(&stem(path)), path: path.clone() }),
    )
}

fn prefix_of(path: &Path) -> Option<&'static str> {
    let name = file_name(path);
    DPABI_KINDS.iter().map(|kind| kind.prefix).find(|prefix| name.starts_with(prefix))
}

/// The head-motion folder of the working folder that `data` is, or lies in.
pub fn motion_folder(data: &Path) -> Option<PathBuf> {
    let results = data.parent().filter(|parent| parent.ends_with("Results"));
    let working_folders = [Some(data), results.and_then(Path::parent)].into_iter().flatten();
    working_folders.map(|folder| folder.join("RealignParameter")).find(|folder| folder.is_dir())
}

/// The mean of each person's framewise displacement (Jenkinson's), as a column. If nobody has
/// any, the table is empty, which is an error where motion is `required`.
pub fn motion_table<'a>(
    folders: &[PathBuf],
    people: impl Iterator<Item = &'a str>,
    required: bool,
) -> Result<Table> {
    let means: Vec<Option<f64>> =
        people.map(|id| mean_displacement(folders, id)).collect::<Result<_>>()?;
    if means.iter().any(Option::is_some) {
        let row = |mean: &Option<f64>| vec![mean.map_or(String::new(), |mean| mean.to_string())];
        let rows = means.iter().map(row).collect();
        return Ok(Table { name: String::new(), columns: vec!["mean_fd_jenkinson".into()], rows });
    }
    if required {
        return Err(bad_data!(
            "{} has no <ID>/FD_Jenkinson_<ID>.txt for these people. Check 'motion'.",
            folders[0].display()
        ));
    }
    Ok(Table::default())
}

/// From the first of the folders that has a file for this person.
fn mean_displacement(folders: &[PathBuf], id: &str) -> Result<Option<f64>> {
    let name = format!("FD_Jenkinson_{id}.txt");
    let mut paths = folders.iter().map(|folder| folder.join(id).join(&name));
    let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
    let values: Option<Vec<f64>> =
        read_text(&path)?.split_whitespace().map(column::number).collect();
    let values =
        values.ok_or_else(|| bad_data!("{} must hold one number a line.", path.display()))?;
    Ok(Some(crate::stats::mean(values)))
}
