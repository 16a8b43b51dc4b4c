//! Folders with one file a scan: C-PAC's, GRETNA's, anyone's own, and the last step of the others.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ndarray::{ArrayD, Ix2};

use super::{Loader, conn, single};
use crate::base::{Result, bad_data, memory};
use crate::cohort::{Content, RawScan, Reading, Source, ids};
use crate::io::archive::{self, Archive};
use crate::io::{Grid, decode, file_name, read_bytes, split_name};

/// In order of preference, where one scan is saved in several ways.
const EXTENSIONS: &[&str] = &["mat", "npy", "npz", "nii", "1d", "tsv", "csv", "txt", "dat", "edge"];
const NOT_DATA: &[&str] = &["participants", "readme", "phenotypic", "license", "changes"];

/// A scan's ID and its file.
pub type Named = (String, PathBuf);

/// Keeps one data file for each ID.
pub fn preferred(files: impl IntoIterator<Item = Named>) -> Vec<Named> {
    let rank = |path: &Path| EXTENSIONS.iter().position(|known| *known == split_name(path).1);
    let mut files: Vec<_> = files
        .into_iter()
        .filter_map(|(id, path)| Some((ids::natural(&id), rank(&path)?, (id, path))))
        .collect();
    files.sort();
    files.dedup_by(|later, first| later.0 == first.0 && later.1 != first.1);
    files.into_iter().map(|(.., file)| file).collect()
}

pub fn load(loader: &Loader, folder: &Path, files: &[PathBuf]) -> Result<Source> {
    let is_data =
        |(stem, _): &Named| !NOT_DATA.iter().any(|start| stem.to_lowercase().starts_with(start));
    let files =
        preferred(files.iter().map(|path| (split_name(path).0, path.clone())).filter(is_data));
    let conditions: Vec<&Named> =
        files.iter().filter(|(stem, _)| stem.starts_with(conn::PREFIX)).collect();
    super::only_one("CONN conditions", conditions.iter().map(|(stem, _)| stem.clone()))?;
    match (&conditions[..], &files[..]) {
        (_, []) => Err(bad_data!(
            "{} holds no data files ({}). Point at the folder that has them.",
            folder.display(),
            EXTENSIONS.join(", ")
        )),
        (&[(_, only)], _) | (_, [(_, only)]) => loader.file(only),
        _ => match gretna(folder, &files) {
            Some((files, fisher)) => {
                Ok(Source { fisher, ..read(loader, "GRETNA", &files, Content::Unknown, &[])? })
            }
            None => {
                let files: Vec<Named> =
                    files.into_iter().map(|(stem, path)| (id_in(&stem), path)).collect();
                let fisher =
                    files.iter().all(|(_, path)| file_name(path).to_lowercase().contains("fisher"));
                Ok(Source {
                    fisher,
                    ..read(
                        loader,
                        "one file for each scan",
                        &files,
                        content_by_name(&files[0].1),
                        &[],
                    )?
                })
            }
        },
    }
}

/// A file's name without what C-PAC and DPABI add to the ID.
pub fn id_in(stem: &str) -> String {
    let id = super::dpabi::KINDS
        .iter()
        .find_map(|(prefix, _)| stem.strip_prefix(prefix))
        .unwrap_or(stem);
    id.split_once("_rois_").map_or(id, |(id, _)| id).into()
}

pub fn content_by_name(path: &Path) -> Content {
    let name = crate::cohort::column::plain(&file_name(path));
    let is_series =
        ["roisignals", "timeseries", "timecourse"].iter().any(|word| name.contains(word))
            || file_name(path).contains("_rois_");
    if is_series { Content::Series } else { Content::Unknown }
}

/// `r<ID>` and `z<ID>`: the files to read, and whether they hold z.
fn gretna(folder: &Path, files: &[Named]) -> Option<(Vec<Named>, bool)> {
    let with = |letter: char| -> Vec<Named> {
        files
            .iter()
            .filter_map(|(stem, path)| Some((stem.strip_prefix(letter)?.into(), path.clone())))
            .collect()
    };
    let (r, z) = (with('r'), with('z'));
    let people = |files: &[Named]| files.iter().map(|(id, _)| id.clone()).collect::<HashSet<_>>();
    let starts_anew =
        |(id, _): &Named| id.starts_with("sub") || !id.starts_with(char::is_lowercase);
    let marked =
        file_name(folder).to_lowercase().contains("gretna") || r.iter().chain(&z).all(starts_anew);
    let alone = r.is_empty() || z.is_empty();
    (r.len() + z.len() == files.len() && (alone && marked || people(&r) == people(&z)))
        .then_some(if r.is_empty() { (z, true) } else { (r, false) })
}

/// Reads the files in parallel. `usual` are the names that this tool gives the variable.
pub fn read(
    loader: &Loader,
    layout: &str,
    files: &[Named],
    content: Content,
    usual: &[&str],
) -> Result<Source> {
    let reading = loader.reading.of(content);
    let one = |(id, path): &Named| {
        let raw =
            scan(loader, &reading, id, path, usual).map_err(|error| error.at(path.display()))?;
        let ambiguity = raw.ambiguity.clone().map(|error| error.at(path.display()));
        Ok(RawScan { origin: file_name(path), ambiguity, ..raw })
    };
    let mut scans = vec![one(&files[0])?];
    memory::require(4.0 * files.len() as f64 * scans[0].data.edges.len() as f64, "This cohort")?;
    scans.extend(loader.run.each(files.len() - 1, |number, _| one(&files[number + 1]))?);
    let kind = if scans[0].data.signal.is_some() { "time series" } else { "matrices" };
    let regions = scans[0].data.regions;
    let assumptions = Vec::from_iter(scans[0].data.signal.as_ref().map(|signal| {
        format!(
            "{} was taken as {} time points of {regions} regions.",
            scans[0].origin, signal.length
        )
    }));
    Ok(Source { layout: format!("{layout}: {kind}"), scans, assumptions, ..Source::default() })
}

fn scan(
    loader: &Loader,
    reading: &Reading,
    id: &str,
    path: &Path,
    usual: &[&str],
) -> Result<RawScan> {
    if !archive::EXTENSIONS.contains(&split_name(path).1.as_str()) {
        let grid = Grid::parse(&decode(&read_bytes(path, 6.0)?))?;
        return reading.scan(id, grid.values.view(), &grid.header);
    }
    let mut archive = Archive::open(path)?;
    let known = usual.iter().copied().find(|name| archive.entry(name).is_some());
    let name = loader
        .variable
        .or(known)
        .map_or_else(|| single::only_array(&archive), |name| Ok(name.into()))?;
    let width = archive.entry(&name).and_then(|entry| entry.shape.get(1).copied());
    let partial = reading.columns_needed();
    let values = squeezed(single::numbers(archive.read_columns(&name, partial)?, &name)?);
    if values.ndim() == 1 {
        return reading.edge_row(id, values.view().into_dimensionality().expect("one axis"));
    }
    let shape = values.shape().to_vec();
    let values = values.into_dimensionality::<Ix2>().map_err(|_| bad_data!("'{name}' has the shape {shape:?}; each file of a folder must hold one matrix or time series."))?;
    let raw = reading.scan(id, values.view(), &[])?;
    Ok(RawScan { width: partial.and(width).unwrap_or(raw.width), ..raw })
}

pub fn squeezed(mut values: ArrayD<f64>) -> ArrayD<f64> {
    while let Some(axis) =
        values.shape().iter().position(|&length| length == 1).filter(|_| values.ndim() > 1)
    {
        values = values.remove_axis(ndarray::Axis(axis));
    }
    values
}
