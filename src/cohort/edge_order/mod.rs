//! Which edge each column of a people x edges table holds, where no header says so.
//!
//! Programs flatten a matrix in several ways, and a wrong guess gives findings the wrong names. So
//! the data is asked: does it hold a diagonal, is each row a symmetric square, and in which order
//! do its rows look like connectivity?

mod evidence;

use ndarray::{Array2, ArrayView2, Axis, s};

use self::evidence::Evidence;
use super::edges;
use super::measure::symmetric_edges;
use super::options::EdgeOrder;
use crate::base::{Result, bad_data};
use crate::stats::mean;

/// So many people and regions settle the order, in a few milliseconds.
const MOST_PEOPLE: usize = 100;
const MOST_REGIONS: usize = 32;
/// With fewer regions, a few columns may stand apart from the others by chance.
const FEWEST_REGIONS_TO_STAND_APART: usize = 6;

/// How the rows of a table were made from matrices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flattening {
    pub order: EdgeOrder,
    pub regions: usize,
}

impl Flattening {
    /// The user's order, or else the one that the data shows, which is `upper` if it shows none.
    pub fn of<T: Copy + Into<f64>>(table: ArrayView2<T>, given: EdgeOrder) -> Result<Self> {
        let width = table.ncols();
        let fitting = |order| Self::fitting(order, width);
        let misfit = || {
            bad_data!(
                "Each person has {width} values, which is R(R-1)/2 for no number of regions R, \
                 nor a whole symmetric matrix. Remove other columns, check 'edge_order', or set \
                 transpose=true if rows are edges."
            )
        };
        if given != EdgeOrder::Auto {
            return fitting(given).ok_or_else(misfit);
        }
        let step = table.nrows().div_ceil(MOST_PEOPLE).max(1);
        let sample = Sample { table: table.slice(s![..;step, ..]) };
        if let Some(full) = fitting(EdgeOrder::Full).filter(|full| sample.is_symmetric(*full)) {
            return Ok(full);
        }
        let upper = fitting(EdgeOrder::Upper).ok_or_else(misfit)?;
        for order in [EdgeOrder::LowerDiagonal, EdgeOrder::UpperDiagonal] {
            if let Some(with_diagonal) = fitting(order)
                && sample.has_diagonal(with_diagonal)?
            {
                return Ok(with_diagonal);
            }
        }
        let lower = Self { order: EdgeOrder::Lower, ..upper };
        match sample.evidence_for(lower, upper)? {
            Evidence::None => Ok(upper),
            Evidence::Sure => Ok(lower),
            Evidence::Some => Err(bad_data!(
                "The edges look as if they went along the rows of the lower triangle, as nilearn's \
                 do, but not beyond doubt. Set edge_order=lower, or for GIFT's order \
                 edge_order=upper."
            )),
        }
    }

    /// Whether rows of this width can be flattened matrices, by a look at the first.
    pub fn could_fit(table: ArrayView2<f64>) -> bool {
        let is_symmetric = |full| Sample { table }.is_symmetric(full);
        Self::fitting(EdgeOrder::Upper, table.ncols()).is_some()
            || Self::fitting(EdgeOrder::Full, table.ncols()).is_some_and(is_symmetric)
    }

    fn fitting(order: EdgeOrder, width: usize) -> Option<Self> {
        let regions = match order {
            EdgeOrder::Auto | EdgeOrder::Upper | EdgeOrder::Lower => edges::regions_for(width)?,
            EdgeOrder::UpperDiagonal | EdgeOrder::LowerDiagonal => edges::regions_for(width)? - 1,
            EdgeOrder::Full => Some(width.isqrt()).filter(|side| side * side == width)?,
        };
        (regions > 1).then_some(Self { order, regions })
    }

    /// The column of two regions' edge, or of a region's diagonal entry if the order has those.
    pub fn column(self, a: usize, b: usize) -> usize {
        let low = a.min(b);
        let high = a.max(b);
        let in_upper = |regions, high| edges::index(regions, low, high).expect("two regions");
        match self.order {
            EdgeOrder::Auto | EdgeOrder::Upper => in_upper(self.regions, high),
            EdgeOrder::UpperDiagonal => in_upper(self.regions + 1, high + 1),
            EdgeOrder::Lower => edges::count(high) + low,
            EdgeOrder::LowerDiagonal => edges::count(high + 1) + low,
            EdgeOrder::Full => low * self.regions + high,
        }
    }

    pub fn description(self) -> String {
        let order = match self.order {
            EdgeOrder::Auto | EdgeOrder::Upper => "in the order (1,2), (1,3), ..., (2,3), ...",
            EdgeOrder::UpperDiagonal => "in the order (1,1), (1,2), ..., (2,2), ...",
            EdgeOrder::Lower => "in the order (2,1), (3,1), (3,2), ...",
            EdgeOrder::LowerDiagonal => "in the order (1,1), (2,1), (2,2), ...",
            EdgeOrder::Full => "as whole matrices",
        };
        format!("Each person's edges are those of {} regions, {order}", self.regions)
    }
}

/// Some rows of the table.
struct Sample<'a, T> {
    table: ArrayView2<'a, T>,
}

impl<T: Copy + Into<f64>> Sample<'_, T> {
    /// Whether the first row that has values is a symmetric square.
    fn is_symmetric(&self, full: Flattening) -> bool {
        let has_value = |&value: &T| value.into().abs() > 0.0;
        let mut rows = self.table.rows().into_iter();
        let Some(row) = rows.find(|row| row.iter().any(has_value)) else { return false };
        let side = full.regions;
        let square = Array2::from_shape_fn((side, side), |(a, b)| row[a * side + b].into());
        // One blank triangle also passes for symmetric, and would be mirrored.
        let upper = edges::from_matrix(square.view());
        side > 2
            && upper.iter().any(|value| value.abs() > 0.0)
            && symmetric_edges(square.view()).is_ok()
    }

    /// Whether the diagonal's columns are constant, as no edge is. Fails if they only stand apart.
    fn has_diagonal(&self, flattening: Flattening) -> Result<bool> {
        const TOLERANCE: f64 = 1e-3;
        let diagonal: Vec<usize> =
            (0..flattening.regions).map(|region| flattening.column(region, region)).collect();
        let typical = |&column: &usize| mean(self.table.column(column).mapv(Into::into));
        let on_diagonal: Vec<f64> = diagonal.iter().map(typical).collect();
        let shown = flattening.regions.min(MOST_REGIONS);
        let edge_columns = edges::pairs(shown).map(|(a, b)| flattening.column(a, b));
        let off_diagonal: Vec<f64> = edge_columns.map(|column| typical(&column)).collect();
        let first = on_diagonal[0];
        let is_like_first = |value: &f64| {
            (value - first).abs() <= TOLERANCE || !value.is_finite() && !first.is_finite()
        };
        let alike_count = off_diagonal.iter().filter(|value| is_like_first(value)).count();
        let has_few_alike = 2 * alike_count < off_diagonal.len();
        if flattening.regions > 2 && on_diagonal.iter().all(is_like_first) && has_few_alike {
            return Ok(true);
        }
        let all_pairs = |holds: fn(&f64, &f64) -> bool| {
            on_diagonal.iter().all(|entry| off_diagonal.iter().all(|edge| holds(entry, edge)))
        };
        let stands_apart = all_pairs(f64::gt) || all_pairs(f64::lt);
        if stands_apart && flattening.regions >= FEWEST_REGIONS_TO_STAND_APART {
            let name = serde_json::json!(flattening.order);
            return Err(bad_data!(
                "Some columns stand apart, as the diagonal of {} regions would. If they are one, \
                 set edge_order={name} and 'values'; if not, set 'edge_order' to upper or lower.",
                flattening.regions
            ));
        }
        Ok(false)
    }

    /// How far the data speaks for the `other` order, and against the `assumed` one.
    fn evidence_for(&self, other: Flattening, assumed: Flattening) -> Result<Evidence> {
        let regions = assumed.regions.min(MOST_REGIONS);
        let edges_in = |flattening: Flattening| {
            let columns: Vec<usize> =
                edges::pairs(regions).map(|(a, b)| flattening.column(a, b)).collect();
            self.table.select(Axis(1), &columns).mapv(Into::into)
        };
        evidence::weigh(edges_in(other), edges_in(assumed), regions)
    }
}
