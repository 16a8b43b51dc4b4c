//! A cohort from a host's arrays.
//!
//! The host is the program that calls this library.

use ndarray::{Array2, ArrayView2, ArrayViewD, Axis, Ix2, Ix3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::side_files::SideFiles;
use crate::base::options::{Options, Preset, Texts, scalar_text};
use crate::base::{Result, Run, bad_data, bad_usage};
use crate::cohort::measure::symmetric_edges;
use crate::cohort::{Cohort, CohortOptions, Content, Reading, Source, Table, edges};

/// The heading of the column that `labels` makes.
const LABEL_COLUMN: &str = "label";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemoryOptions {
    /// Each person's ID.
    ids: Option<Texts>,
    /// Each person's label or value.
    labels: Option<Value>,
    /// More columns by name, such as {"site": [...], "age": [...]}.
    columns: Option<Value>,
    #[serde(flatten)]
    side_files: SideFiles,
    #[serde(flatten)]
    cohort: CohortOptions,
}

impl Options for MemoryOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

impl MemoryOptions {
    /// A user may give sites and families as values, in place of a column's name. This moves such
    /// values to `columns`, before the options are checked.
    pub fn with_values_as_columns(given: &Value) -> Value {
        let mut given = given.clone();
        let can_take_columns = given["columns"].is_null() || given["columns"].is_object();
        for role in ["site", "family"] {
            if can_take_columns && given[role].is_array() {
                let values = std::mem::replace(&mut given[role], role.into());
                given["columns"][role] = values;
            }
        }
        given
    }

    /// The labels and the other columns as a table.
    fn table(&self, person_count: usize) -> Result<Table> {
        let mut columns = Vec::from_iter(self.labels.iter().map(|labels| (LABEL_COLUMN, labels)));
        match &self.columns {
            None => {}
            Some(Value::Object(more)) => {
                columns.extend(more.iter().map(|(name, cells)| (name.as_str(), cells)));
            }
            Some(_) => {
                return Err(bad_usage!(
                    "'columns' must give a list for each name, such as {{\"age\": [31, 27]}}."
                ));
            }
        }
        let mut table = Table { rows: vec![Vec::new(); person_count], ..Table::default() };
        for (name, cells) in columns {
            let cells = cells.as_array().map_or(std::slice::from_ref(cells), Vec::as_slice);
            if cells.len() != person_count {
                return Err(bad_data!(
                    "'{name}' has {} values for {person_count} people. Give one for each.",
                    cells.len()
                ));
            }
            table.columns.push(name.into());
            for (row, cell) in table.rows.iter_mut().zip(cells) {
                row.push(scalar_text(cell).unwrap_or_default());
            }
        }
        Ok(table)
    }
}

/// A host's arrays, of either precision.
pub enum Arrays<'a> {
    /// A stack of matrices, one matrix, or people x edges.
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
    /// How many time series there are, and a function that copies one.
    Series(usize, &'a (dyn Fn(usize) -> Result<Array2<f64>> + Sync)),
}

pub fn from_memory(arrays: Arrays, mut options: MemoryOptions, run: &Run) -> Result<Cohort> {
    let sides = options.side_files.read(&mut options.cohort)?;
    let reading = &sides.reading;
    let Texts(ids) = options.ids.take().unwrap_or_default();
    run.stage("Reading");
    let source = match arrays {
        Arrays::Single(array) => connectivity(array, reading, &ids, run)?,
        Arrays::Double(array) => connectivity(array, reading, &ids, run)?,
        Arrays::Series(count, series) => {
            let scans =
                reading.assuming(Content::Series).scans_of_arrays(count, series, &ids, run)?;
            Source { layout: "time series in memory".into(), scans, ..Source::default() }
        }
    };
    let scan_columns = options.table(source.scans.len())?;
    if scan_columns.columns.first().is_some_and(|name| name == LABEL_COLUMN) {
        options.cohort.label.get_or_insert_with(|| LABEL_COLUMN.into());
    }
    let source = Source { anonymous: ids.is_empty(), ..source };
    sides.assemble(vec![source], scan_columns, options.cohort)
}

/// The scans in a stack of matrices, one matrix, or people x edges.
fn connectivity<T: Copy + Into<f64> + Sync>(
    array: ArrayViewD<T>,
    reading: &Reading,
    ids: &[String],
    run: &Run,
) -> Result<Source> {
    let (scans, assumption) = if let Ok(stack) = array.view().into_dimensionality::<Ix3>() {
        reading.scans_of_stack(stack, ids, run)?
    } else if let Ok(table) = array.view().into_dimensionality::<Ix2>() {
        if reading.content != Content::Edges && is_one_matrix(table) {
            reading.scans_of_stack(table.insert_axis(Axis(0)), ids, run)?
        } else {
            reading.scans_of_edge_table(table, ids, run)?
        }
    } else {
        return Err(bad_data!(
            "The array has the shape {:?}; give R x R x people, people x R x R or people x edges.",
            array.shape()
        ));
    };
    Ok(Source {
        layout: "connectivity in memory".into(),
        scans,
        assumptions: vec![assumption],
        ..Source::default()
    })
}

/// A square is a matrix, unless its side is a possible number of edges and it is asymmetric.
fn is_one_matrix<T: Copy + Into<f64>>(table: ArrayView2<T>) -> bool {
    let could_be_edges = edges::regions_for(table.ncols()).is_some();
    table.is_square() && (!could_be_edges || symmetric_edges(table.mapv(Into::into).view()).is_ok())
}
