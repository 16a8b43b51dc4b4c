//! CONN's first-level ROI results: `Z` as sources x targets x people.
//!
//! In CONN's terms, sources and targets are the regions of a matrix's rows and of its columns. Our
//! `Source` is something else: the scans that were read.

use std::path::Path;

use ndarray::{Array3, Axis, Ix3};

use super::loader::{Loader, check_at_most_one};
use super::scans::ScanFile;
use super::variables::read_numbers;
use crate::base::{Result, bad_data};
use crate::cohort::{Content, Source};
use crate::io::archive::Archive;
use crate::stats::pick;

const PREFIX: &str = "resultsROI_Condition";

/// The file that holds everyone, if a folder has one. Those of single subjects lie beside it.
pub fn results_file(files: &[ScanFile]) -> Result<Option<&Path>> {
    let conditions: Vec<&ScanFile> =
        files.iter().filter(|file| file.id.starts_with(PREFIX)).collect();
    check_at_most_one("CONN conditions", conditions.iter().map(|file| file.id.clone()))?;
    Ok(if let [only] = conditions[..] { Some(&only.path) } else { None })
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
    let reading = loader.reading.assuming(Content::Matrices);
    let matrix = |person| Ok(z.index_axis(Axis(2), person).select(Axis(1), &columns));
    let mut scans = reading.scans_of_arrays(z.len_of(Axis(2)), matrix, &[], loader.run)?;
    scans[0].header =
        if reading.selection.is_empty() { sources } else { pick(&sources, &reading.selection) };
    let assumptions = vec![format!(
        "Of CONN's {} targets, the {} that are also sources were kept.",
        targets.len(),
        columns.len()
    )];
    Ok(Some(Source {
        layout: "CONN".into(),
        scans,
        anonymous: true,
        fisher: true,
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
