//! A cohort from folders and files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::side_files::SideFiles;
use crate::base::options::{Options, Preset};
use crate::base::{Result, Run, bad_data};
use crate::cohort::{Cohort, CohortOptions, Source, TASK, Table};
use crate::io::layouts::{self, Loader, Tasks};
use crate::io::table;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct LoadOptions {
    #[serde(flatten)]
    side_files: SideFiles,
    /// The array to read from a MAT or NumPy file, such as fc or results.fc.
    variable: Option<String>,
    /// Read only files whose name contains this text, such as one atlas of an XCP-D tree.
    pattern: Option<String>,
    /// The tasks, or CONN's conditions, to read, or all. Otherwise it is the only one or rest, or
    /// all where 'label' or 'where' names the column task.
    task: Option<Vec<String>>,
    /// Keep each run of a session as a scan of its own.
    separate_runs: bool,
    #[serde(flatten)]
    cohort: CohortOptions,
}

impl Options for LoadOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

impl LoadOptions {
    fn tasks(&self) -> Tasks<'_> {
        let conditions = self.cohort.conditions.iter().flat_map(|texts| &texts.0);
        let heading = |text: &String| {
            text.split(['=', '!', '~']).next().unwrap_or_default().trim().to_lowercase()
        };
        let uses_column = conditions.chain(&self.cohort.label).any(|text| heading(text) == TASK);
        match self.task.as_deref() {
            Some([only]) if only.eq_ignore_ascii_case("all") => Tasks::All,
            Some(names @ [_, ..]) => Tasks::Named(names),
            _ if uses_column => Tasks::All,
            _ => Tasks::Usual,
        }
    }
}

/// Reads one or more folders or files as one cohort.
pub fn load(paths: &[PathBuf], mut options: LoadOptions, run: &Run) -> Result<Cohort> {
    let side_files = &options.side_files;
    let include = options.cohort.include.iter().flatten().take(1);
    let side_paths = side_files.table_paths().iter().chain(&side_files.atlas).chain(include);
    let not_data: Vec<PathBuf> =
        side_paths.filter_map(|path| std::fs::canonicalize(path).ok()).collect();
    let sides = side_files.read(&mut options.cohort)?;
    run.stage("Reading");
    let mut sources = Vec::new();
    for (number, path) in paths.iter().enumerate() {
        let paths_left = paths.len() - number;
        let loader = Loader {
            reading: &sides.reading,
            variable: options.variable.as_deref(),
            pattern: options.pattern.as_deref(),
            tasks: options.tasks(),
            separate_runs: options.separate_runs,
            not_data: &not_data,
            run: &run.part(1.0 / paths_left as f64),
        };
        let mut source = Source { name: source_name(paths, number), ..loader.load(path)? };
        let bids_table = path.join("participants.tsv");
        if side_files.table_paths().is_empty() && bids_table.is_file() && !source.anonymous {
            source.table = Some(table::read(&bids_table, options.cohort.id.as_deref())?);
            source.note_as_read(&bids_table);
        }
        sources.push(source);
    }
    layouts::check_pooled(&sources, options.tasks())?;
    read_each_file_once(paths, &mut sources)?;
    let motion = motion_table(paths, side_files.motion.as_deref().map(Path::new), &sources)?;
    sides.assemble(sources, motion, options.cohort)
}

/// Where one source lies within another, as `S2_Results` does in its working folder, their common
/// files stay in the smaller.
fn read_each_file_once(paths: &[PathBuf], sources: &mut [Source]) -> Result<()> {
    if sources.len() == 1 {
        return Ok(());
    }
    let mut order: Vec<usize> = (0..sources.len()).collect();
    order.sort_by_key(|&number| sources[number].scans.len());
    let mut earlier = HashSet::new();
    for number in order {
        let real_path = |files: &[PathBuf]| files.first()?.canonicalize().ok();
        let scans = &mut sources[number].scans;
        scans.retain(|scan| real_path(&scan.files).is_none_or(|path| !earlier.contains(&path)));
        if scans.is_empty() {
            return Err(bad_data!(
                "Every scan of {} is in another source too. Give each once.",
                paths[number].display()
            ));
        }
        earlier.extend(scans.iter().filter_map(|scan| real_path(&scan.files)));
    }
    Ok(())
}

/// Each scan's head motion as a column, from the folder that the user gave or those beside the
/// data; an empty table if nobody has any.
fn motion_table(paths: &[PathBuf], given: Option<&Path>, sources: &[Source]) -> Result<Table> {
    let mut means = Vec::new();
    for (path, source) in paths.iter().zip(sources) {
        means.extend(layouts::mean_motion(path, given, source)?);
    }
    if means.iter().any(|mean| !mean.is_nan()) {
        let rows = means.iter().map(|mean| vec![mean.to_string()]).collect();
        return Ok(Table { name: String::new(), columns: vec!["mean_fd_jenkinson".into()], rows });
    }
    match given {
        Some(folder) => Err(bad_data!(
            "{} has no <ID>/FD_Jenkinson_<ID>.txt for these people. Check 'motion'.",
            folder.display()
        )),
        None => Ok(Table::default()),
    }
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
