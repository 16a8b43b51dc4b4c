//! One file that holds everyone: a stack, a cell of arrays, or a table of edges. Or one scan.

use std::path::Path;

use ndarray::{ArrayD, Axis, Ix2, Ix3};

use super::Loader;
use super::plain::{content_by_name, id_in, squeezed};
use crate::base::{Result, bad_data, list};
use crate::cohort::column::{ID_NAMES, plain};
use crate::cohort::measure::symmetric_edges;
use crate::cohort::{Content, Source, edges, ids};
use crate::io::archive::{Archive, Class, Entry};
use crate::io::value::Value;
use crate::io::{Grid, decode, file_name, read_bytes, split_name, table};

fn is_ids(entry: &Entry) -> bool {
    ID_NAMES.contains(&plain(&entry.name).as_str())
}

/// The one variable that can be data.
pub fn only_array(archive: &Archive) -> Result<String> {
    let wide = |entry: &&Entry| {
        entry.class == Class::Numbers
            && entry.shape.iter().filter(|&&length| length > 1).count() >= 2
    };
    let mut candidates: Vec<&Entry> = archive.entries.iter().filter(wide).collect();
    for class in [Class::Cell, Class::Numbers] {
        if candidates.is_empty() {
            candidates.extend(
                archive.entries.iter().filter(|entry| entry.class == class && !is_ids(entry)),
            );
        }
    }
    match candidates[..] {
        [only] => Ok(only.name.clone()),
        [] => Err(bad_data!(
            "No array of numbers was found among: {}. Name one with 'variable', a struct's field as name.field.",
            list(&archive.entries)
        )),
        _ => Err(bad_data!(
            "There are several arrays: {}. Choose one with 'variable'.",
            list(candidates)
        )),
    }
}

pub fn numbers(value: Value, name: &str) -> Result<ArrayD<f64>> {
    match value {
        Value::Numbers(values) if !values.is_empty() => Ok(values),
        Value::Struct(_, fields, _) => Err(bad_data!(
            "'{name}' is a struct. Set 'variable' to {name}.FIELD with one of: {}.",
            list(fields)
        )),
        _ => {
            Err(bad_data!("'{name}' holds no real numbers. Choose another array with 'variable'."))
        }
    }
}

pub fn load(loader: &Loader, path: &Path, archive: Option<Archive>) -> Result<Source> {
    let Some(mut archive) = archive else {
        let grid = text_grid(path)?;
        return two_axes(loader, path, grid);
    };
    let name = loader.variable.map_or_else(|| only_array(&archive), |name| Ok(name.into()))?;
    let id_entry =
        archive.entries.iter().find(|entry| is_ids(entry)).map(|entry| entry.name.clone());
    let ids = id_entry
        .map(|name| archive.read(&name))
        .transpose()?
        .map_or(Vec::new(), |value| value.texts());
    let (reading, run) = (loader.reading, loader.run);
    let (layout, scans, note) = match archive.read(&name)? {
        Value::Cell(_, cells) => {
            let array = |person: usize| {
                let values = numbers(cells[person].clone(), &name)?;
                values
                    .into_dimensionality::<Ix2>()
                    .map_err(|_| bad_data!("Each cell must hold one matrix or time series."))
            };
            ("a cell for each person", reading.several(cells.len(), array, &ids, run)?, None)
        }
        value => {
            let values = numbers(value, &name)?;
            let values = if values.ndim() > 2 { squeezed(values) } else { values };
            if values.ndim() == 2 {
                let values = values.into_dimensionality().expect("two axes");
                return two_axes(loader, path, Grid { values, header: Vec::new(), row_names: ids });
            }
            let shape = values.shape().to_vec();
            let stack = values.into_dimensionality::<Ix3>().map_err(|_| {
                bad_data!("'{name}' has the shape {shape:?}; two or three axes are needed.")
            })?;
            if reading.content == Content::Series {
                let (axis, order) = if split_name(path).1 == "mat" {
                    (Axis(2), "time x regions x people")
                } else {
                    (Axis(0), "people x time x regions")
                };
                let scans = reading.several(
                    stack.len_of(axis),
                    |person| Ok(stack.index_axis(axis, person).to_owned()),
                    &ids,
                    run,
                )?;
                ("a stack of time series", scans, Some(format!("The array was taken as {order}.")))
            } else {
                let (scans, note) = reading.stack(stack.view(), &ids, run)?;
                ("a stack of matrices", scans, Some(note))
            }
        }
    };
    let assumptions =
        [format!("The data is the variable '{name}'.")].into_iter().chain(note).collect();
    Ok(Source {
        layout: layout.into(),
        scans,
        anonymous: ids.is_empty(),
        assumptions,
        ..Source::default()
    })
}

fn text_grid(path: &Path) -> Result<Grid> {
    if !table::WORKBOOKS.contains(&split_name(path).1.as_str()) {
        return Grid::parse(&decode(&read_bytes(path, 6.0)?));
    }
    match &table::sheets(path, None)?[..] {
        [(_, rows)] => {
            Grid::parse(&rows.iter().map(|(_, cells)| cells.join("\t") + "\n").collect::<String>())
        }
        sheets => Err(bad_data!(
            "Data must be on one sheet, and there are: {}.",
            list(sheets.iter().map(|sheet| &sheet.0))
        )),
    }
}

fn two_axes(loader: &Loader, path: &Path, grid: Grid) -> Result<Source> {
    let reading = loader.reading.of(content_by_name(path));
    let width = if reading.transpose { grid.values.nrows() } else { grid.values.ncols() };
    let regions = edges::regions_for(width);
    let is_matrix = grid.values.is_square()
        && (regions.is_none() || symmetric_edges(grid.values.view()).is_ok());
    let has_ids = !grid.row_names.is_empty()
        && !grid.row_names.iter().all(|name| crate::cohort::column::number(name).is_some());
    let is_edges = match reading.content {
        Content::Unknown => {
            !is_matrix
                && reading.expected != Some(width)
                && (regions.is_some() || has_ids && !reading.transpose)
        }
        content => content == Content::Edges,
    };
    if !is_edges {
        let raw = reading.scan(&id_in(&split_name(path).0), grid.values.view(), &grid.header)?;
        let kind = if raw.data.signal.is_some() { "time series" } else { "matrix" };
        let (fisher, scans) = (file_name(path).to_lowercase().contains("fisher"), vec![raw]);
        return Ok(Source {
            layout: format!("one person's {kind}"),
            scans,
            fisher,
            ..Source::default()
        });
    }
    let Grid { values, header, row_names } = grid;
    // Row numbers from 0 are a program's index, not IDs.
    let ids = if reading.transpose { header.clone() } else { row_names };
    let ids = if ids.first().is_some_and(|first| first == "0") { Vec::new() } else { ids };
    let is_summary = |id: &&String| {
        ["total", "sum", "mean", "average"].contains(&crate::cohort::column::plain(id).as_str())
    };
    if let Some(id) = ids.iter().find(is_summary) {
        return Err(bad_data!("'{id}' is a summary of the table, not a person. Remove it."));
    }
    let reordered =
        regions.filter(|_| !reading.transpose).and_then(|regions| order_from(&header, regions));
    let note = match reordered {
        Some(_) => "The table is people x edges, in the order that its header gives.",
        None => "The table is people x edges, in the order (1,2), (1,3), ..., (2,3), ...",
    };
    let values = reordered.map(|order| values.select(Axis(1), &order)).unwrap_or(values);
    let scans = reading.edge_table(values.view(), &ids, loader.run)?;
    Ok(Source {
        layout: "a table of edges".into(),
        scans,
        anonymous: ids.is_empty(),
        assumptions: vec![note.into()],
        ..Source::default()
    })
}

/// Each edge's column, if the header names every pair of regions by number, such as `ROI3_ROI1`.
fn order_from(header: &[String], regions: usize) -> Option<Vec<usize>> {
    let pair = |name: &String| {
        <[usize; 2]>::try_from(
            ids::tokens(name).iter().filter_map(|token| token.parse().ok()).collect::<Vec<_>>(),
        )
        .ok()
    };
    let pairs: Vec<[usize; 2]> = header.iter().map(pair).collect::<Option<_>>()?;
    let first = *pairs.as_flattened().iter().min()?;
    let mut columns = vec![None; edges::count(regions)];
    for (column, [a, b]) in
        pairs.into_iter().enumerate().filter(|(_, [a, b])| a.max(b) - first < regions)
    {
        columns[edges::index(regions, a - first, b - first)?] = Some(column);
    }
    columns.into_iter().collect()
}
