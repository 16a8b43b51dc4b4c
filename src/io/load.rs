//! Makes a cohort from files, or from arrays in memory.

use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayViewD, Ix2, Ix3};
use serde_json::Value;

use super::layouts::{self, Loader};
use super::{atlas, table};
use crate::base::options::scalar_text;
use crate::base::{Opt, Options, Result, Run, Type, bad_data, bad_usage};
use crate::cohort::{self, Cohort, Content, Parts, Reading, Source, Table, assemble};

const SIDE_FILES: &[Opt] = &[
    Opt::new(
        "participants",
        Type::Texts,
        "",
        "The participants table (CSV, TSV or a workbook), or several; a participants.tsv in the data's folder is found unasked",
    ),
    Opt::new(
        "sheet",
        Type::Text,
        "",
        "The one sheet of a workbook to read; otherwise all are stacked",
    ),
    Opt::new("atlas", Type::Text, "", "aal116, neuromark53 or an atlas file"),
    Opt::new(
        "motion",
        Type::Text,
        "",
        "DPABI's RealignParameter folder, which gives the column mean_fd_jenkinson; found unasked in a DPABI working folder",
    ),
];
const FILES: &[Opt] = &[
    Opt::new(
        "variable",
        Type::Text,
        "",
        "The array to read from a MAT or NumPy file, such as fc or results.fc",
    ),
    Opt::new(
        "pattern",
        Type::Text,
        "",
        "Read only files whose name contains this text, such as one atlas of an XCP-D tree",
    ),
];
const IN_MEMORY: &[Opt] = &[
    Opt::new("ids", Type::Texts, "", "Each person's ID"),
    Opt::new("labels", Type::Structure, "", "Each person's label or value"),
    Opt::new(
        "columns",
        Type::Structure,
        "",
        "More columns by name, such as {\"site\": [...], \"age\": [...]}",
    ),
];
pub const LOAD_OPTIONS: &[&[Opt]] = &[SIDE_FILES, FILES, cohort::OPTIONS];
pub const MEMORY_OPTIONS: &[&[Opt]] = &[IN_MEMORY, SIDE_FILES, cohort::OPTIONS];

/// The atlas and the tables. They are read first, so that a fault in them is found at once.
fn side_files(options: &Options) -> Result<(Parts, Reading)> {
    let atlas = options.text("atlas").map(atlas::read).transpose()?;
    let reading = Reading::new(options, atlas.as_ref())?;
    let read = |path: &str| table::read(Path::new(path), options.text("id"), options.text("sheet"));
    let tables = options.texts("participants").into_iter().map(read).collect::<Result<_>>()?;
    Ok((Parts { atlas, tables, selection: reading.selection.clone(), ..Parts::default() }, reading))
}

/// Reads one or more folders or files as one cohort.
pub fn load(paths: &[PathBuf], options: Options, run: &Run) -> Result<Cohort> {
    let (mut parts, reading) = side_files(&options)?;
    let given = options.texts("participants").into_iter().chain(options.text("atlas"));
    let not_data: Vec<PathBuf> =
        given.filter_map(|path| std::fs::canonicalize(path).ok()).collect();
    run.stage("Reading");
    for (number, path) in paths.iter().enumerate() {
        let run = &run.part(1.0 / (paths.len() - number) as f64);
        let loader = Loader {
            reading: &reading,
            variable: options.text("variable"),
            pattern: options.text("pattern"),
            not_data: &not_data,
            run,
        };
        let source = loader.load(path)?;
        let beside = path.join("participants.tsv");
        if options.texts("participants").is_empty() && beside.is_file() && !source.anonymous {
            parts.tables.push(table::read(&beside, options.text("id"), None)?);
        }
        parts.sources.push(Source { name: source_name(paths, number), ..source });
    }
    let found = paths.iter().filter_map(|path| layouts::motion_folder(path));
    let folders: Vec<PathBuf> =
        options.text("motion").map_or_else(|| found.collect(), |folder| vec![folder.into()]);
    if !folders.is_empty() {
        let people =
            parts.sources.iter().flat_map(|source| &source.scans).map(|raw| raw.id.as_str());
        parts.own_columns = layouts::motion(&folders, people, options.text("motion").is_some())?;
    }
    assemble(parts, options)
}

/// The last part of a path that sets it apart from the others.
fn source_name(paths: &[PathBuf], number: usize) -> String {
    let part = |path: &PathBuf, back: usize| {
        path.iter().rev().nth(back).map(|part| part.to_string_lossy().into_owned())
    };
    let distinct = |&back: &usize| {
        paths.iter().map(|path| part(path, back)).collect::<std::collections::HashSet<_>>().len()
            == paths.len()
    };
    (0..paths[number].iter().count())
        .find(distinct)
        .and_then(|back| part(&paths[number], back))
        .unwrap_or_else(|| format!("source{}", number + 1))
}

/// A host's arrays, of either precision.
pub enum Arrays<'a> {
    /// A stack of matrices, one matrix, or people x edges.
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
    /// How many time series there are, and a function that copies one.
    Series(usize, &'a (dyn Fn(usize) -> Result<Array2<f64>> + Sync)),
}

pub fn from_memory(arrays: Arrays, options: Options, run: &Run) -> Result<Cohort> {
    let (mut parts, reading) = side_files(&options)?;
    let ids: Vec<String> = options.texts("ids").into_iter().map(String::from).collect();
    run.stage("Reading");
    let source = match arrays {
        Arrays::Single(array) => connectivity(array, &reading, &ids, run)?,
        Arrays::Double(array) => connectivity(array, &reading, &ids, run)?,
        Arrays::Series(count, array) => {
            let scans = reading.of(Content::Series).several(count, array, &ids, run)?;
            Source { layout: "time series in memory".into(), scans, ..Source::default() }
        }
    };
    parts.own_columns = own_columns(&options, source.scans.len())?;
    let inline = parts
        .own_columns
        .columns
        .first()
        .filter(|name| *name == "label" && options.text("label").is_none());
    let options = if inline.is_some() { options.with("label", "label") } else { options };
    parts.sources.push(Source { anonymous: ids.is_empty(), ..source });
    assemble(parts, options)
}

fn connectivity<T: Copy + Into<f64> + Sync>(
    array: ArrayViewD<T>,
    reading: &Reading,
    ids: &[String],
    run: &Run,
) -> Result<Source> {
    let is_matrix = |table: &ndarray::ArrayView2<T>| {
        let regions = cohort::edges::regions_for(table.ncols());
        let symmetric = || cohort::measure::symmetric_edges(table.mapv(Into::into).view()).is_ok();
        table.is_square() && reading.content != Content::Edges && (regions.is_none() || symmetric())
    };
    let (scans, note) = match (
        array.view().into_dimensionality::<Ix3>(),
        array.view().into_dimensionality::<Ix2>(),
    ) {
        (Ok(stack), _) => reading.stack(stack, ids, run)?,
        (_, Ok(matrix)) if is_matrix(&matrix) => {
            reading.stack(matrix.insert_axis(ndarray::Axis(0)), ids, run)?
        }
        (_, Ok(table)) => {
            (reading.edge_table(table, ids, run)?, "The array is people x edges.".into())
        }
        _ => {
            return Err(bad_data!(
                "The array has the shape {:?}; give R x R x people, people x R x R or people x edges.",
                array.shape()
            ));
        }
    };
    Ok(Source {
        layout: "connectivity in memory".into(),
        scans,
        assumptions: vec![note],
        ..Source::default()
    })
}

fn own_columns(options: &Options, people: usize) -> Result<Table> {
    let labels = Some(options.value("labels"))
        .filter(|labels| !labels.is_null())
        .map(|labels| ("label", labels));
    let more = match options.value("columns") {
        Value::Null => Vec::new(),
        Value::Object(columns) => {
            columns.iter().map(|(name, cells)| (name.as_str(), cells)).collect()
        }
        _ => {
            return Err(bad_usage!(
                "'columns' must give a list for each name, such as {{\"age\": [31, 27]}}."
            ));
        }
    };
    let mut table = Table { rows: vec![Vec::new(); people], ..Table::default() };
    for (name, cells) in labels.into_iter().chain(more) {
        let cells = cells.as_array().map_or(std::slice::from_ref(cells), Vec::as_slice);
        if cells.len() != people {
            return Err(bad_data!(
                "'{name}' has {} values for {people} people. Give one for each.",
                cells.len()
            ));
        }
        table.columns.push(name.into());
        table
            .rows
            .iter_mut()
            .zip(cells)
            .for_each(|(row, cell)| row.push(scalar_text(cell).unwrap_or_default()));
    }
    Ok(table)
}
