//! DPABI, DPARSF and REST-meta-MDD: `Results/ROISignals_<stage>/` and `RealignParameter/`.

use std::path::{Path, PathBuf};

use super::{Loader, named, only_one, plain};
use crate::base::{Result, bad_data};
use crate::cohort::{Content, Source, Table, column};
use crate::io::{file_name, read_text, split_name};

/// In order of preference. The Fisher prefix stands before the shorter one that it begins with.
pub const KINDS: &[(&str, Content)] = &[
    ("ROISignals_", Content::Series),
    ("ROICorrelation_FisherZ_", Content::Matrices),
    ("ROICorrelation_", Content::Matrices),
    ("NetworkMatrix_", Content::Matrices),
];
const VARIABLES: &[&str] =
    &["ROISignals", "ROICorrelation_FisherZ", "ROICorrelation", "NetworkMatrix", "Data"];

/// The folder of signals inside a working folder or its `Results`.
pub fn results_folder(folder: &Path, pattern: Option<&str>) -> Result<Option<PathBuf>> {
    let inside = [folder.to_owned(), folder.join("Results")]
        .into_iter()
        .filter_map(|folder| folder.read_dir().ok());
    let wanted = |name: &str| {
        name.starts_with("ROISignals_") && pattern.is_none_or(|pattern| name.contains(pattern))
    };
    let found: Vec<PathBuf> = inside
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| named(path, wanted) && path.is_dir())
        .collect();
    only_one("folders of ROI signals", found.iter().map(|path| file_name(path)))?;
    Ok(found.into_iter().next())
}

pub fn load(loader: &Loader, files: &[PathBuf]) -> Option<Result<Source>> {
    let kind_of =
        |path: &Path| KINDS.iter().position(|(prefix, _)| file_name(path).starts_with(prefix));
    let of_kind = |kind: usize| {
        let own = files.iter().filter(|path| kind_of(path) == Some(kind));
        plain::preferred(own.map(|path| (plain::id_in(&split_name(path).0), path.clone())))
    };
    let wanted = (0..KINDS.len())
        .filter(|&kind| [Content::Unknown, KINDS[kind].1].contains(&loader.reading.content));
    // The kind that most people have, so that nobody is passed over.
    let (kind, found) =
        wanted.rev().map(|kind| (kind, of_kind(kind))).max_by_key(|(_, found)| found.len())?;
    let (prefix, content) = KINDS[kind];
    let read = || {
        plain::read(loader, "DPABI", &found, content, VARIABLES)
            .map(|source| Source { fisher: prefix.contains("Fisher"), ..source })
    };
    (!found.is_empty()).then(read)
}

/// The head-motion folder of the working folder that `data` is, or lies in.
pub fn motion_folder(data: &Path) -> Option<PathBuf> {
    let inside = data.parent().filter(|parent| parent.ends_with("Results")).and_then(Path::parent);
    [data]
        .into_iter()
        .chain(inside)
        .map(|folder| folder.join("RealignParameter"))
        .find(|folder| folder.is_dir())
}

/// The mean of each person's framewise displacement (Jenkinson's), as a column.
pub fn motion<'a>(
    folders: &[PathBuf],
    people: impl Iterator<Item = &'a str>,
    required: bool,
) -> Result<Table> {
    let mean = |id: &str| {
        let mut paths =
            folders.iter().map(|folder| folder.join(id).join(format!("FD_Jenkinson_{id}.txt")));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(vec![String::new()]) };
        let values: Option<Vec<f64>> =
            read_text(&path)?.split_whitespace().map(column::number).collect();
        let values =
            values.ok_or_else(|| bad_data!("{} must hold one number a line.", path.display()))?;
        Ok(vec![crate::stats::mean(values).to_string()])
    };
    let rows: Vec<Vec<String>> = people.map(mean).collect::<Result<_>>()?;
    match rows.iter().any(|row| !row[0].is_empty()) {
        true => Ok(Table { name: String::new(), columns: vec!["mean_fd_jenkinson".into()], rows }),
        false if required => Err(bad_data!(
            "{} has no <ID>/FD_Jenkinson_<ID>.txt for these people. Check 'motion'.",
            folders[0].display()
        )),
        false => Ok(Table::default()),
    }
}
