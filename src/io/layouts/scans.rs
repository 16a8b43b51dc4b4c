//! One file for each scan: the last step of most layouts.

use std::path::{Path, PathBuf};

use ndarray::Ix2;

use super::loader::Loader;
use super::variables::{data_name, numbers, squeezed};
use crate::base::{Result, bad_data, memory};
use crate::cohort::{Content, RawScan, Reading, Source, ids};
use crate::io::archive::{Archive, is_archive};
use crate::io::files::{extension, file_name};
use crate::io::grid::Grid;

/// In order of preference, where one scan is saved in several ways.
pub const EXTENSIONS: &[&str] =
    &["mat", "npy", "npz", "nii", "1d", "tsv", "csv", "txt", "dat", "edge"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ScanFile {
    pub id: String,
    pub path: PathBuf,
}

/// The data files in the natural order of their IDs, each scan only in its preferred format.
pub fn in_preferred_formats(files: impl IntoIterator<Item = ScanFile>) -> Vec<ScanFile> {
    let mut ranked = Vec::new();
    for file in files {
        let extension = extension(&file.path);
        if let Some(rank) = EXTENSIONS.iter().position(|known| *known == extension) {
            ranked.push((ids::natural(&file.id), rank, file));
        }
    }
    ranked.sort();
    ranked.dedup_by(|(id, rank, _), (kept_id, kept_rank, _)| id == kept_id && rank != kept_rank);
    ranked.into_iter().map(|(_, _, file)| file).collect()
}

/// Reads the files, of which there must be one at least, in parallel. `layout` names the tool for
/// the user, and `usual_names` are those that it gives the variable.
pub fn read(
    loader: &Loader,
    layout: &str,
    files: &[ScanFile],
    content: Content,
    usual_names: &[&str],
) -> Result<Source> {
    let reading = loader.reading.assuming(content);
    let read_file = |ScanFile { id, path }: &ScanFile| {
        let scan = if is_archive(path) {
            from_archive(&reading, id, path, loader.variable, usual_names)
        } else {
            Grid::read(path).and_then(|grid| reading.scan(id, grid.values.view(), &grid.header))
        };
        let scan = scan.map_err(|error| error.at(path.display()))?;
        let ambiguity = scan.ambiguity.map(|error| error.at(path.display()));
        Ok(RawScan { origin: file_name(path), ambiguity, ..scan })
    };
    // The first scan tells how much memory all of them need.
    let first = read_file(&files[0])?;
    let bytes_each = size_of::<f32>() * first.data.edges.len();
    memory::require(files.len() as f64 * bytes_each as f64, "This cohort")?;
    let mut assumptions = Vec::new();
    if let Some(signal) = &first.data.signal {
        assumptions.push(format!(
            "{} was taken as {} time points of {} regions.",
            first.origin, signal.length, first.data.regions
        ));
    }
    let kind = if first.data.signal.is_some() { "time series" } else { "matrices" };
    let mut scans = vec![first];
    scans.extend(loader.run.each(files.len() - 1, |index, _| read_file(&files[index + 1]))?);
    Ok(Source { layout: format!("{layout}: {kind}"), scans, assumptions, ..Source::default() })
}

/// One scan from a binary file: a time series, a matrix or a vector of edges.
fn from_archive(
    reading: &Reading,
    id: &str,
    path: &Path,
    variable: Option<&str>,
    usual_names: &[&str],
) -> Result<RawScan> {
    let mut archive = Archive::open(path)?;
    let usual_name = usual_names.iter().copied().find(|name| archive.has(name));
    let name = data_name(&archive, variable.or(usual_name))?;
    let column_limit = reading.columns_needed();
    let values = squeezed(numbers(archive.read_columns(&name, column_limit)?, &name)?);
    if values.ndim() == 1 {
        return reading.scan_of_edges(id, values.view().into_dimensionality().expect("one axis"));
    }
    let Ok(matrix) = values.view().into_dimensionality::<Ix2>() else {
        return Err(bad_data!(
            "'{name}' has the shape {:?}; each file of a folder must hold one matrix or time \
             series.",
            values.shape()
        ));
    };
    let mut scan = reading.scan(id, matrix, &[])?;
    // Where only the first columns were read, the scan's width is still that of the file.
    if column_limit.is_some()
        && let Some(&width) = archive.entry(&name).and_then(|entry| entry.shape.get(1))
    {
        scan.width = width;
    }
    Ok(scan)
}
