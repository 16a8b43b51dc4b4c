//! What an array is, judged by its shape and symmetry: a time series, a matrix, a stack or edges.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayView3, Axis};

use super::measure::{Connectivity, MOST_REGIONS, VaryingDiagonal, symmetric_edges};
use super::options::MatrixValues;
use super::{CohortOptions, Content, EdgeOrder, Flattening, GivenAtlas, RawScan, Stated, edges};
use crate::base::options::positions;
use crate::base::{Result, Run, bad_data, memory};
use crate::stats::pick;

/// The widest file from which regions can be chosen.
const MOST_COLUMNS: usize = 100_000;
/// Generous room for a scan's ID, cells and bookkeeping, beside its edges.
const BYTES_PER_SCAN: f64 = 1000.0;

/// The options that govern how arrays are understood.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The columns to keep as regions; empty for all, or for those that the atlas implies.
    pub selection: Arc<[usize]>,
    pub content: Content,
    pub transpose: bool,
    pub atlas: Option<Arc<GivenAtlas>>,
    pub edge_order: EdgeOrder,
    values: MatrixValues,
    stated: Stated,
}

impl Reading {
    pub fn new(options: &CohortOptions, atlas: Option<&GivenAtlas>) -> Result<Self> {
        let selection = match &options.regions {
            Some(regions) => positions("regions", regions, MOST_COLUMNS)?,
            None => Vec::new(),
        };
        Ok(Self {
            selection: selection.into(),
            content: options.content,
            transpose: options.transpose,
            atlas: atlas.cloned().map(Arc::new),
            edge_order: options.edge_order,
            values: options.values,
            stated: Stated::Nothing,
        })
    }

    /// The same, for matrices of which a name or a tool tells what they hold.
    pub fn stating(&self, stated: Stated) -> Self {
        Self { stated, ..self.clone() }
    }

    /// The same with other columns.
    pub fn selecting(&self, columns: impl Into<Arc<[usize]>>) -> Self {
        Self { selection: columns.into(), ..self.clone() }
    }

    /// The number of regions in the atlas, if there is one.
    pub fn atlas_size(&self) -> Option<usize> {
        self.atlas.as_deref().map(GivenAtlas::size)
    }

    /// The same, for arrays whose content is known from elsewhere. The user's word comes first.
    pub fn assuming(&self, content: Content) -> Self {
        let content = if self.content == Content::Unknown { content } else { self.content };
        Self { content, ..self.clone() }
    }

    /// The columns to keep of so many; empty for all.
    pub fn kept(&self, width: usize) -> Result<Arc<[usize]>> {
        let atlas = self.atlas.as_ref().filter(|_| self.selection.is_empty());
        let implied = atlas.and_then(|atlas| atlas.implied_columns(width));
        let asking = if implied.is_some() { "atlas" } else { "regions" };
        let kept = implied.map_or(self.selection.clone(), Arc::from);
        match kept.iter().find(|&&column| column >= width) {
            Some(beyond) => Err(bad_data!(
                "'{asking}' asks for column {}, but there are only {width}.",
                beyond + 1
            )),
            None => Ok(kept),
        }
    }

    /// How many leading columns of a time series this wide are needed, if not all.
    pub fn columns_needed(&self, width: usize) -> Result<Option<usize>> {
        if self.content != Content::Series || self.transpose {
            return Ok(None);
        }
        Ok(self.kept(width)?.iter().max().map(|last| last + 1))
    }

    fn varying_diagonal(&self) -> VaryingDiagonal {
        match (self.values, self.stated) {
            (MatrixValues::Covariance, _) | (MatrixValues::Auto, Stated::Covariances) => {
                VaryingDiagonal::Variances
            }
            (MatrixValues::Auto, Stated::Nothing) => VaryingDiagonal::Judge,
            _ => VaryingDiagonal::Ignore,
        }
    }

    /// One scan, from time x regions or regions x regions. `header` names the columns, if known.
    pub fn scan(&self, id: &str, array: ArrayView2<f64>, header: &[String]) -> Result<RawScan> {
        let undecided = array.is_square() && self.content == Content::Unknown;
        if self.content == Content::Matrices || (undecided && looks_like_a_matrix(array)) {
            return self.matrix_scan(id, array, header);
        }
        let mut scan = if self.has_regions_as_rows(array, header) {
            self.series_scan(id, array.reversed_axes(), &[])?
        } else {
            self.series_scan(id, array, header)?
        };
        if undecided {
            let as_matrix = Connectivity::from_matrix(array, VaryingDiagonal::Ignore);
            scan.ambiguity = as_matrix.err().map(|error| error.at(id));
        }
        Ok(scan)
    }

    /// Whether the user says so, or nothing speaks against it and only the rows fit the atlas.
    fn has_regions_as_rows(&self, series: ArrayView2<f64>, header: &[String]) -> bool {
        let only_rows_fit = self.atlas_size() == Some(series.nrows()) && !series.is_square();
        let nothing_is_known =
            self.content == Content::Unknown && self.selection.is_empty() && header.is_empty();
        self.transpose || (only_rows_fit && nothing_is_known)
    }

    fn series_scan(&self, id: &str, series: ArrayView2<f64>, header: &[String]) -> Result<RawScan> {
        let width = series.ncols();
        let selection = self.kept(width)?;
        let data = match &selection[..] {
            [] => Connectivity::from_series(series)?,
            kept => Connectivity::from_series(series.select(Axis(1), kept).view())?,
        };
        let header = kept_names(header, &selection);
        Ok(RawScan { width, header, selection, ..RawScan::new(id, data) })
    }

    fn matrix_scan(&self, id: &str, matrix: ArrayView2<f64>, header: &[String]) -> Result<RawScan> {
        let (height, width) = matrix.dim();
        if height != width {
            return Err(bad_data!("A matrix must be square, and this is {height} x {width}."));
        }
        let selection = self.kept(width)?;
        let (data, diagonal) = match &selection[..] {
            [] => Connectivity::from_matrix(matrix, self.varying_diagonal())?,
            kept => {
                let block = matrix.select(Axis(1), kept).select(Axis(0), kept);
                Connectivity::from_matrix(block.view(), self.varying_diagonal())?
            }
        };
        let header = kept_names(header, &selection);
        Ok(RawScan { diagonal, width, header, selection, ..self.scan_of(id, data) })
    }

    fn scan_of(&self, id: &str, mut data: Connectivity) -> RawScan {
        data.mark_empty_regions(self.values == MatrixValues::Raw);
        RawScan { stated: self.stated, ..RawScan::new(id, data) }
    }

    /// Scans from people x edges, and a note on the order that the edges were found to have.
    pub fn scans_of_edge_table<T: Copy + Into<f64> + Sync>(
        &self,
        table: ArrayView2<T>,
        ids: &[String],
        run: &Run,
    ) -> Result<(Vec<RawScan>, String)> {
        let table = if self.transpose { table.reversed_axes() } else { table };
        let flattening = Flattening::of(table, self.edge_order)?;
        let width = flattening.regions;
        let selection = self.kept(width)?;
        let kept = if selection.is_empty() { (0..width).collect() } else { selection.clone() };
        if self.values == MatrixValues::Covariance && flattening.order != EdgeOrder::Full {
            return Err(bad_data!(
                "Covariances are scaled by their diagonal, so they must be whole matrices. To use \
                 these as they are, set values=raw."
            ));
        }
        let scan = |person: usize, id: &str| {
            let row = table.row(person);
            if flattening.order == EdgeOrder::Full {
                let matrix =
                    Array2::from_shape_fn((width, width), |(a, b)| row[a * width + b].into());
                return self.matrix_scan(id, matrix.view(), &[]);
            }
            let columns =
                edges::pairs(kept.len()).map(|(a, b)| flattening.column(kept[a], kept[b]));
            let data =
                Connectivity::from_edges(kept.len(), columns.map(|column| row[column].into()))?;
            Ok(RawScan { width, selection: selection.clone(), ..self.scan_of(id, data) })
        };
        let scans = scan_of_each(table.nrows(), edges::count(kept.len()), ids, run, scan)?;
        Ok((scans, flattening.description()))
    }

    /// Scans from a stack of matrices with people first or last, and a note on which it was.
    pub fn scans_of_stack<T: Copy + Into<f64> + Sync>(
        &self,
        stack: ArrayView3<T>,
        ids: &[String],
        run: &Run,
    ) -> Result<(Vec<RawScan>, String)> {
        let axis = axis_of_people(stack)?;
        let (first, regions, last) = stack.dim();
        let person_count = stack.len_of(axis);
        let scans = scan_of_each(person_count, edges::count(regions), ids, run, |person, id| {
            self.matrix_scan(id, stack.index_axis(axis, person).mapv(Into::into).view(), &[])
        })?;
        let which = if axis == Axis(0) { "first" } else { "last" };
        let note =
            format!("The {first} x {regions} x {last} array has people along its {which} axis.");
        Ok((scans, note))
    }

    /// Scans from `count` arrays, one a person, which `array_of` gives by position.
    pub fn scans_of_arrays(
        &self,
        count: usize,
        array_of: impl Fn(usize) -> Result<Array2<f64>> + Sync,
        ids: &[String],
        run: &Run,
    ) -> Result<Vec<RawScan>> {
        let width = if count == 0 { 0 } else { array_of(0)?.ncols() };
        let kept_count = self.kept(width).map_or(0, |kept| kept.len());
        let regions = if kept_count > 0 { kept_count } else { width };
        scan_of_each(count, edges::count(regions.min(MOST_REGIONS)), ids, run, |person, id| {
            self.scan(id, array_of(person)?.view(), &[])
        })
    }
}

fn kept_names(header: &[String], selection: &[usize]) -> Vec<String> {
    if selection.is_empty() || header.is_empty() {
        header.to_vec()
    } else {
        pick(header, selection)
    }
}

/// Whether a square array is symmetric or has a constant diagonal, as no time series would.
fn looks_like_a_matrix(square: ArrayView2<f64>) -> bool {
    let diagonal: Vec<f64> =
        square.diag().iter().copied().filter(|value| value.is_finite()).collect();
    symmetric_edges(square).is_ok() || diagonal.iter().all(|&value| value == diagonal[0])
}

/// The first or the last axis. In a cube it is the one along which more slices are symmetric.
fn axis_of_people<T: Copy + Into<f64>>(stack: ArrayView3<T>) -> Result<Axis> {
    let symmetric_slices = |axis: Axis| {
        let slices = stack.axis_iter(axis).map(|slice| slice.mapv(Into::into));
        slices.filter(|slice| symmetric_edges(slice.view()).is_ok()).count()
    };
    let (first, middle, last) = stack.dim();
    match (first == middle, middle == last) {
        (true, true) if symmetric_slices(Axis(2)) > symmetric_slices(Axis(0)) => Ok(Axis(2)),
        (_, true) => Ok(Axis(0)),
        (true, false) => Ok(Axis(2)),
        (false, false) => Err(bad_data!(
            "A stack of matrices must be R x R x people or people x R x R, and this is {first} x \
             {middle} x {last}. For time series, set content=timeseries."
        )),
    }
}

/// Makes each person's scan, under the given ID or else their number.
fn scan_of_each(
    person_count: usize,
    edge_count: usize,
    ids: &[String],
    run: &Run,
    make: impl Fn(usize, &str) -> Result<RawScan> + Sync,
) -> Result<Vec<RawScan>> {
    if !ids.is_empty() && ids.len() != person_count {
        return Err(bad_data!(
            "There are {} IDs for {person_count} people. Give one for each.",
            ids.len()
        ));
    }
    let bytes_each = size_of::<f32>() as f64 * edge_count as f64 + BYTES_PER_SCAN;
    memory::require(person_count as f64 * bytes_each, "This cohort")?;
    run.each(person_count, |person, _| {
        let id = ids.get(person).cloned().unwrap_or_else(|| (person + 1).to_string());
        let origin = format!("person {id}");
        let scan = make(person, &id).map_err(|error| error.at(&origin))?;
        Ok(RawScan { origin, ..scan })
    })
}
