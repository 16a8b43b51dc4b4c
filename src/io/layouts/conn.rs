//! CONN's first-level ROI results: `Z` as sources x targets x people.
//!
//! In CONN's terms, sources and targets are the regions of a matrix's rows and of its columns. Our
//! `Source` is something else: the scans that were read.

use std::path::{Path, PathBuf};

use ndarray::{Array3, Axis, Ix3};

use super::loader::Loader;
use super::recordings;
use super::scans::ScanFile;
use super::variables::read_numbers;
use crate::base::{Result, bad_data};
use crate::cohort::{Content, Source, Stated, ids};
use crate::io::archive::Archive;
use crate::io::files::{extension, read_text, stem};
use crate::stats::pick;

const PREFIX: &str = "resultsROI_Condition";

/// Each condition's file holds everyone, and is a task. Those of single subjects lie beside it.
pub fn load_folder(loader: &Loader, folder: &Path, paths: &[PathBuf]) -> Result<Option<Source>> {
    let mut conditions = Vec::new();
    for path in paths.iter().filter(|path| extension(path) == "mat") {
        if let Some(number) = stem(path).strip_prefix(PREFIX).filter(|rest| ids::is_number(rest)) {
            let mut file = ScanFile::new("", path);
            file.name.task = Some(condition_name(folder, number)?);
            conditions.push(file);
        }
    }
    if conditions.is_empty() {
        return Ok(None);
    }
    let mut source = Source { anonymous: true, ..Source::default() };
    for ScanFile { name, path, .. } in recordings::choose(loader, conditions, &mut source)? {
        let at_file = |error: crate::base::Error| error.at(path.display());
        let mut archive = Archive::open(&path).map_err(at_file)?;
        let mut condition = load(loader, &mut archive)
            .and_then(|found| {
                found.ok_or_else(|| bad_data!("There is no 'Z', 'names' or 'names2'."))
            })
            .map_err(at_file)?;
        for scan in &mut condition.scans {
            scan.name.task.clone_from(&name.task);
        }
        if source.scans.is_empty() {
            source.layout = condition.layout;
            source.assumptions.append(&mut condition.assumptions);
        }
        source.scans.append(&mut condition.scans);
        source.files.push(path);
    }
    source.scans.sort_by_cached_key(|scan| ids::natural(&scan.id));
    Ok(Some(source))
}

/// From the line such as `Condition001 = rest` in CONN's list, or else `Condition001`.
fn condition_name(folder: &Path, number: &str) -> Result<String> {
    let key = format!("Condition{number}");
    let list = folder.join("_list_conditions.txt");
    let text = if list.is_file() { read_text(&list)? } else { String::new() };
    let name = text.lines().find_map(|line| line.strip_prefix(&key)?.trim().strip_prefix('='));
    Ok(name.map_or(key.clone(), |name| name.trim().into()))
}

pub fn load(loader: &Loader, archive: &mut Archive) -> Result<Option<Source>> {
    let is_conn = ["Z", "names", "names2"].iter().all(|name| archive.has(name));
    if !is_conn || loader.variable.is_some_and(|name| name != "Z") {
        return Ok(None);
    }
    let sources = archive.read("names")?.texts();
    let targets = archive.read("names2")?.texts();
    let z = read_z(archive, sources.len(), targets.len())?;
    let columns = source_columns(&sources, &targets)?;
    let reading = loader.reading.assuming(Content::Matrices).stating(Stated::Fisher);
    let matrix = |person| Ok(z.index_axis(Axis(2), person).select(Axis(1), &columns));
    let mut scans = reading.scans_of_arrays(z.len_of(Axis(2)), matrix, &[], loader.run)?;
    let first = &mut scans[0];
    first.header =
        if first.selection.is_empty() { sources } else { pick(&sources, &first.selection) };
    let assumptions = vec![format!(
        "Of CONN's {} targets, the {} that are also sources were kept.",
        targets.len(),
        columns.len()
    )];
    Ok(Some(Source {
        layout: "CONN".into(),
        scans,
        anonymous: true,
        assumptions,
        ..Source::default()
    }))
}

fn read_z(archive: &mut Archive, source_count: usize, target_count: usize) -> Result<Array3<f64>> {
    let z = read_numbers(archive, "Z")?;
    // MATLAB drops the last axis where there is one person.
    let z = if z.ndim() == 2 { z.insert_axis(Axis(2)) } else { z };
    match z.into_dimensionality::<Ix3>() {
        Ok(z) if z.shape()[..2] == [source_count, target_count] => Ok(z),
        _ => Err(bad_data!("The shape of Z does not fit 'names' and 'names2'.")),
    }
}

/// Each source's position among the targets.
fn source_columns(sources: &[String], targets: &[String]) -> Result<Vec<usize>> {
    let column = |name: &String| {
        targets.iter().position(|target| target == name).ok_or_else(|| {
            bad_data!("Source '{name}' is not among the targets, so there is no square matrix.")
        })
    };
    sources.iter().map(column).collect()
}
