//! What an array is, judged by its shape and symmetry: a time series, a matrix, a stack or edges.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayView3, Axis};

use super::measure::{Connectivity, symmetric_edges};
use super::{Atlas, RawScan, edges};
use crate::base::options::positions;
use crate::base::{Options, Result, Run, bad_data, memory};
use crate::stats::pick;

/// The widest file from which regions can be chosen.
const MOST_COLUMNS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Unknown,
    Series,
    Matrices,
    Edges,
}

/// The options that govern how arrays are understood.
#[derive(Clone, Debug)]
pub struct Reading {
    pub selection: Vec<usize>,
    pub content: Content,
    pub transpose: bool,
    /// The atlas's size, if there is one.
    pub expected: Option<usize>,

    scale_given: bool,
}

impl Reading {
    pub fn new(options: &Options, atlas: Option<&Atlas>) -> Result<Self> {
        let regions = options.value("regions");
        let selection = if regions.is_null() {
            Vec::new()
        } else {
            positions("regions", regions, MOST_COLUMNS)?
        };
        let content = match options.text("content") {
            Some("timeseries") => Content::Series,
            Some("matrices") => Content::Matrices,
            Some("edges") => Content::Edges,
            _ => Content::Unknown,
        };
        let expected = atlas.map(|atlas| atlas.names.len());
        Ok(Self {
            selection,
            content,
            transpose: options.flag("transpose"),
            expected,
            scale_given: !options.is("values", "auto"),
        })
    }

    /// The same, for arrays whose content is known from elsewhere. The user's word comes first.
    pub fn of(&self, content: Content) -> Self {
        Self {
            content: if self.content == Content::Unknown { content } else { self.content },
            ..self.clone()
        }
    }

    /// How many leading columns of a time series are needed, if not all.
    pub fn columns_needed(&self) -> Option<usize> {
        let partial = self.content == Content::Series && !self.transpose;
        self.selection.iter().max().map(|last| last + 1).filter(|_| partial)
    }

    fn check_width(&self, width: usize) -> Result<()> {
        match self.selection.iter().find(|&&column| column >= width) {
            Some(beyond) => Err(bad_data!(
                "'regions' asks for column {}, but there are only {width}.",
                beyond + 1
            )),
            None => Ok(()),
        }
    }

    /// One scan, from time x regions or regions x regions.
    pub fn scan(
        &self,
        id: &str,
        mut array: ArrayView2<f64>,
        mut header: &[String],
    ) -> Result<RawScan> {
        let (square, mut ambiguity) = (array.is_square(), None);
        let mut is_matrix = self.content == Content::Matrices;
        if is_matrix && !square {
            return Err(bad_data!(
                "A matrix must be square, and this is {} x {}.",
                array.nrows(),
                array.ncols()
            ));
        }
        if square && self.content == Content::Unknown {
            let filled: Vec<f64> =
                array.diag().iter().copied().filter(|value| value.is_finite()).collect();
            is_matrix =
                symmetric_edges(array).is_ok() || filled.iter().all(|&value| value == filled[0]);
            ambiguity = Connectivity::from_matrix(array, true).err().map(|fault| fault.at(id));
        }
        let fits_turned = self.selection.is_empty()
            && self.expected == Some(array.nrows())
            && !square
            && header.is_empty();
        if !is_matrix && (self.transpose || fits_turned && self.content == Content::Unknown) {
            (array, header) = (array.reversed_axes(), &[]);
        }
        let width = array.ncols();
        self.check_width(width)?;
        let (chosen, header) = match (self.selection.is_empty(), header.is_empty()) {
            (true, _) => (None, header.to_vec()),
            (false, unnamed) => {
                let columns = array.select(Axis(1), &self.selection);
                let chosen =
                    if is_matrix { columns.select(Axis(0), &self.selection) } else { columns };
                (Some(chosen), if unnamed { Vec::new() } else { pick(header, &self.selection) })
            }
        };
        let array = chosen.as_ref().map_or(array.view(), |chosen| chosen.view());
        if is_matrix {
            let (data, diagonal) = Connectivity::from_matrix(array, self.scale_given)?;
            return Ok(RawScan { diagonal, width, header, ..RawScan::new(id, data) });
        }
        Ok(RawScan {
            width,
            header,
            ambiguity,
            ..RawScan::new(id, Connectivity::from_series(array)?)
        })
    }

    /// One scan from its edges.
    pub fn edge_row<T: Copy + Into<f64>>(&self, id: &str, row: ArrayView1<T>) -> Result<RawScan> {
        let width = edges::regions_for(row.len()).ok_or_else(|| {
            bad_data!("Each person has {} values, which is R(R-1)/2 for no number of regions R. Remove other columns, or set transpose=true if rows are edges.", row.len())
        })?;
        self.check_width(width)?;
        let data = match &self.selection[..] {
            [] => Connectivity::from_edges(width, row.iter().map(|&value| value.into())),
            kept => {
                let chosen = edges::pairs(kept.len())
                    .filter_map(|(a, b)| edges::index(width, kept[a], kept[b]));
                Connectivity::from_edges(kept.len(), chosen.map(|edge| row[edge].into()))
            }
        };
        Ok(RawScan { width, ..RawScan::new(id, data?) })
    }

    /// Scans from people x edges.
    pub fn edge_table<T: Copy + Into<f64> + Sync>(
        &self,
        table: ArrayView2<T>,
        ids: &[String],
        run: &Run,
    ) -> Result<Vec<RawScan>> {
        let table = if self.transpose { table.reversed_axes() } else { table };
        numbered(table.nrows(), table.ncols(), ids, run, |person, id| {
            self.edge_row(id, table.row(person))
        })
    }

    /// Scans from a stack of matrices with people first or last, and a note on which it was.
    pub fn stack<T: Copy + Into<f64> + Sync>(
        &self,
        stack: ArrayView3<T>,
        ids: &[String],
        run: &Run,
    ) -> Result<(Vec<RawScan>, String)> {
        let slice =
            |axis: usize, person: usize| stack.index_axis(Axis(axis), person).mapv(Into::into);
        let (a, b, c) = stack.dim();
        let axis = match (a == b, b == c) {
            (true, true) => {
                let symmetric = |axis| {
                    (0..a)
                        .filter(|&person| symmetric_edges(slice(axis, person).view()).is_ok())
                        .count()
                };
                if symmetric(2) > symmetric(0) { 2 } else { 0 }
            }
            (true, false) => 2,
            (false, true) => 0,
            (false, false) => {
                return Err(bad_data!(
                    "A stack of matrices must be R x R x people or people x R x R, and this is {a} x {b} x {c}. For time series, set content=timeseries."
                ));
            }
        };
        let (people, reading) =
            (stack.len_of(Axis(axis)), Self { content: Content::Matrices, ..self.clone() });
        let scans = numbered(people, edges::count(b), ids, run, |person, id| {
            reading.scan(id, slice(axis, person).view(), &[])
        })?;
        Ok((
            scans,
            format!(
                "The {a} x {b} x {c} array has people along its {} axis.",
                if axis == 0 { "first" } else { "last" }
            ),
        ))
    }

    /// Scans from one array each.
    pub fn several(
        &self,
        count: usize,
        array: impl Fn(usize) -> Result<Array2<f64>> + Sync,
        ids: &[String],
        run: &Run,
    ) -> Result<Vec<RawScan>> {
        let regions = if count == 0 || !self.selection.is_empty() {
            self.selection.len()
        } else {
            array(0)?.ncols()
        };
        numbered(
            count,
            edges::count(regions.min(super::measure::MOST_REGIONS)),
            ids,
            run,
            |person, id| self.scan(id, array(person)?.view(), &[]),
        )
    }
}

/// Makes each person's scan, under the given ID or else their number.
fn numbered(
    people: usize,
    edges: usize,
    ids: &[String],
    run: &Run,
    make: impl Fn(usize, &str) -> Result<RawScan> + Sync,
) -> Result<Vec<RawScan>> {
    if !ids.is_empty() && ids.len() != people {
        return Err(bad_data!(
            "There are {} IDs for {people} people. Give one for each.",
            ids.len()
        ));
    }
    memory::require(people as f64 * (4.0 * edges as f64 + 1000.0), "This cohort")?;
    run.each(people, |person, _| {
        let id = ids.get(person).cloned().unwrap_or_else(|| (person + 1).to_string());
        let origin = format!("person {id}");
        let raw = make(person, &id).map_err(|error| error.at(&origin))?;
        Ok(RawScan { origin, ..raw })
    })
}
