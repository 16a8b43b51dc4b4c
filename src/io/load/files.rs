//! A cohort from folders and files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::side_files::SideFiles;
use crate::base::options::{Options, Preset};
use crate::base::{Result, Run};
use crate::cohort::{Cohort, CohortOptions, Source, Table, assemble};
use crate::io::layouts::{self, Loader};
use crate::io::table;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct LoadOptions {
    #[serde(flatten)]
    side_files: SideFiles,
    /// The array to read from a MAT or NumPy file, such as fc or results.fc.
    variable: Option<String>,
    /// Read only files whose name contains this text, such as one atlas of an XCP-D tree.
    pattern: Option<String>,
    #[serde(flatten)]
    cohort: CohortOptions,
}

impl Options for LoadOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

/// Reads one or more folders or files as one cohort.
pub fn load(paths: &[PathBuf], options: LoadOptions, run: &Run) -> Result<Cohort> {
    let side_files = &options.side_files;
    let (mut parts, reading) = side_files.read(&options.cohort)?;
    let side_paths = side_files.table_paths().iter().chain(&side_files.atlas);
    let not_data: Vec<PathBuf> =
        side_paths.filter_map(|path| std::fs::canonicalize(path).ok()).collect();
    run.stage("Reading");
    for (number, path) in paths.iter().enumerate() {
        let paths_left = paths.len() - number;
        let loader = Loader {
            reading: &reading,
            variable: options.variable.as_deref(),
            pattern: options.pattern.as_deref(),
            not_data: &not_data,
            run: &run.part(1.0 / paths_left as f64),
        };
        let source = loader.load(path)?;
        let bids_table = path.join("participants.tsv");
        if side_files.table_paths().is_empty() && bids_table.is_file() && !source.anonymous {
            let sheet = None;
            parts.tables.push(table::read(&bids_table, options.cohort.id.as_deref(), sheet)?);
        }
        parts.sources.push(Source { name: source_name(paths, number), ..source });
    }
    parts.scan_columns = motion_table(paths, side_files.motion.as_deref(), &parts.sources)?;
    assemble(parts, options.cohort)
}

/// Each scan's head motion, from the folder that the user gave or from those beside the data.
fn motion_table(paths: &[PathBuf], given: Option<&str>, sources: &[Source]) -> Result<Table> {
    let folders: Vec<PathBuf> = match given {
        Some(folder) => vec![folder.into()],
        None => paths.iter().filter_map(|path| layouts::motion_folder(path)).collect(),
    };
    if folders.is_empty() {
        return Ok(Table::default());
    }
    let ids = sources.iter().flat_map(|source| &source.scans).map(|scan| scan.id.as_str());
    let required = given.is_some();
    layouts::motion_table(&folders, ids, required)
}

/// The last part of a path that sets it apart from the others.
fn source_name(paths: &[PathBuf], number: usize) -> String {
    let part = |path: &Path, from_end: usize| {
        path.iter().rev().nth(from_end).map(|part| part.to_string_lossy().into_owned())
    };
    let all_differ = |&from_end: &usize| {
        let parts: HashSet<_> = paths.iter().map(|path| part(path, from_end)).collect();
        parts.len() == paths.len()
    };
    (0..paths[number].iter().count())
        .find(all_differ)
        .and_then(|from_end| part(&paths[number], from_end))
        .unwrap_or_else(|| format!("source{}", number + 1))
}
