//! One file that holds everyone: a stack, a cell of arrays, or a table of edges. Or one scan.
//!
//! A stack is an array with three axes, one of them people; a cell is MATLAB's cell array; and a
//! grid is an array with two axes and any names of its rows and columns.

use std::path::Path;

use ndarray::{ArrayView3, Axis, Ix2, Ix3};

use super::loader::Loader;
use super::names::{content_by_name, id_in, stated_by_name};
use super::variables::{data_name, holds_ids, numbers, squeezed};
use crate::base::{Result, Run, bad_data, list};
use crate::cohort::column::number;
use crate::cohort::measure::symmetric_edges;
use crate::cohort::{Content, EdgeOrder, Flattening, Reading, Source, edges, ids};
use crate::io::archive::Archive;
use crate::io::files::{extension, stem};
use crate::io::grid::Grid;
use crate::io::value::Value;
use crate::io::workbook;

/// A text file, or a workbook of one sheet.
pub fn load_text(loader: &Loader, path: &Path) -> Result<Source> {
    let loader = &Loader { reading: &loader.reading.stating(stated_by_name(path)), ..*loader };
    let grid = if workbook::is_workbook(path) { sheet_grid(path)? } else { Grid::read(path)? };
    from_grid(loader, path, grid)
}

fn sheet_grid(path: &Path) -> Result<Grid> {
    let sheets = workbook::all_sheets(path)?;
    let [sheet] = &sheets[..] else {
        let names = list(sheets.iter().map(|sheet| &sheet.name));
        return Err(bad_data!("Data must be on one sheet, and there are: {names}."));
    };
    let text: String = sheet.rows.iter().map(|row| row.cells.join("\t") + "\n").collect();
    Grid::parse(&text)
}

/// A MAT, NumPy or NIfTI file that is no tool's own.
pub fn load_archive(loader: &Loader, path: &Path, archive: &mut Archive) -> Result<Source> {
    let loader = &Loader { reading: &loader.reading.stating(stated_by_name(path)), ..*loader };
    let name = data_name(archive, loader.variable)?;
    let ids = match archive.entries.iter().find(|entry| holds_ids(entry)).cloned() {
        Some(entry) => archive.read(&entry.name)?.texts(),
        None => Vec::new(),
    };
    let mut source = match archive.read(&name)? {
        Value::Cell(_, cells) => from_cells(loader, &name, &cells, &ids)?,
        value => {
            let values = numbers(value, &name)?;
            let values = if values.ndim() > 2 { squeezed(values) } else { values };
            if values.ndim() == 2 {
                let values = values.into_dimensionality().expect("two axes");
                let grid = Grid { values, header: Vec::new(), row_names: ids };
                return from_grid(loader, path, grid);
            }
            let Ok(stack) = values.view().into_dimensionality::<Ix3>() else {
                return Err(bad_data!(
                    "'{name}' has the shape {:?}; two or three axes are needed.",
                    values.shape()
                ));
            };
            from_stack(loader, path, stack, &ids)?
        }
    };
    source.anonymous = ids.is_empty();
    source.assumptions.insert(0, format!("The data is the variable '{name}'."));
    Ok(source)
}

fn from_cells(loader: &Loader, name: &str, cells: &[Value], ids: &[String]) -> Result<Source> {
    let array = |person: usize| {
        numbers(cells[person].clone(), name)?
            .into_dimensionality::<Ix2>()
            .map_err(|_| bad_data!("Each cell must hold one matrix or time series."))
    };
    let scans = loader.reading.scans_of_arrays(cells.len(), array, ids, loader.run)?;
    Ok(Source { layout: "a cell for each person".into(), scans, ..Source::default() })
}

/// A stack of matrices, or of time series where the user says so.
fn from_stack(
    loader: &Loader,
    path: &Path,
    stack: ArrayView3<f64>,
    ids: &[String],
) -> Result<Source> {
    if loader.reading.content != Content::Series {
        let (scans, note) = loader.reading.scans_of_stack(stack, ids, loader.run)?;
        let layout = "a stack of matrices".into();
        return Ok(Source { layout, scans, assumptions: vec![note], ..Source::default() });
    }
    // No symmetry shows which axis is people, so each language's habit decides.
    let (people_axis, axis_names) = if extension(path) == "mat" {
        (Axis(2), "time x regions x people")
    } else {
        (Axis(0), "people x time x regions")
    };
    let series = |person| Ok(stack.index_axis(people_axis, person).to_owned());
    Ok(Source {
        layout: "a stack of time series".into(),
        scans: loader.reading.scans_of_arrays(
            stack.len_of(people_axis),
            series,
            ids,
            loader.run,
        )?,
        assumptions: vec![format!("The array was taken as {axis_names}.")],
        ..Source::default()
    })
}

/// An array with two axes: people x edges, or else one person's matrix or time series.
fn from_grid(loader: &Loader, path: &Path, grid: Grid) -> Result<Source> {
    let reading = loader.reading.assuming(content_by_name(path));
    if is_edge_table(&reading, &grid) {
        return from_edge_table(&reading, grid, loader.run);
    }
    let scan = reading.scan(&id_in(&stem(path)), grid.values.view(), &grid.header)?;
    let kind = if scan.data.signal.is_some() { "time series" } else { "matrix" };
    Ok(Source { layout: format!("one person's {kind}"), scans: vec![scan], ..Source::default() })
}

/// Unless the content is known: whether the rows are flattened matrices or have IDs, and the grid
/// is neither a matrix nor as wide as the atlas.
fn is_edge_table(reading: &Reading, grid: &Grid) -> bool {
    if reading.content != Content::Unknown {
        return reading.content == Content::Edges;
    }
    if reading.edge_order != EdgeOrder::Auto {
        return true;
    }
    let values = if reading.transpose { grid.values.t() } else { grid.values.view() };
    let width = values.ncols();
    let fits_edges = Flattening::could_fit(values);
    let is_matrix = values.is_square() && (!fits_edges || symmetric_edges(values).is_ok());
    let has_ids = !reading.transpose && grid.row_names.iter().any(|name| number(name).is_none());
    !is_matrix && reading.atlas_size() != Some(width) && (fits_edges || has_ids)
}

fn from_edge_table(reading: &Reading, grid: Grid, run: &Run) -> Result<Source> {
    let Grid { mut values, header, row_names } = grid;
    let mut ids = if reading.transpose { &header[..] } else { &row_names[..] };
    // Row numbers from 0 are a program's index, not IDs.
    if ids.first().is_some_and(|first| first == "0") {
        ids = &[];
    }
    let mut reading = reading.clone();
    let mut header_note = None;
    if !reading.transpose
        && let Some(region_count) = edges::regions_for(values.ncols())
        && let Some(columns) = edge_columns(&header, region_count)
    {
        values = values.select(Axis(1), &columns);
        reading.edge_order = EdgeOrder::Upper;
        header_note =
            Some("The table is people x edges, in the order that its header gives.".into());
    }
    let (scans, note) = reading.scans_of_edge_table(values.view(), ids, run)?;
    Ok(Source {
        layout: "a table of edges".into(),
        scans,
        anonymous: ids.is_empty(),
        assumptions: vec![header_note.unwrap_or(note)],
        ..Source::default()
    })
}

/// Each edge's column, if the header names every pair of regions by number. The numbers may start
/// from 0, 1 or any other.
fn edge_columns(header: &[String], region_count: usize) -> Option<Vec<usize>> {
    let pairs: Vec<[usize; 2]> =
        header.iter().map(|name| region_pair(name)).collect::<Option<_>>()?;
    let first_number = *pairs.as_flattened().iter().min()?;
    let mut columns = vec![None; edges::count(region_count)];
    for (column, [a, b]) in pairs.into_iter().enumerate() {
        if a.max(b) - first_number < region_count {
            columns[edges::index(region_count, a - first_number, b - first_number)?] = Some(column);
        }
    }
    columns.into_iter().collect()
}

/// The two numbers in a name such as `ROI3_ROI1`.
fn region_pair(name: &str) -> Option<[usize; 2]> {
    let numbers: Vec<usize> =
        ids::tokens(name).iter().filter_map(|token| token.parse().ok()).collect();
    numbers.try_into().ok()
}
