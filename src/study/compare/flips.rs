//! The peaks that a family of tests reaches when the signs of families' residuals are flipped.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, azip, s};
use rand::RngExt;

use super::connectome::{Clustering, Excursions};
use crate::base::linalg::product;
use crate::base::{Key, Result, Run};
use crate::stats::contrast::{NullParts, Regressors};
use crate::stats::height::Tail;

/// The number of flips that are multiplied at a time, so that they fit in cache. They are fewer
/// where their edges above the threshold would number more than `LINKS_AT_ONCE`.
const FLIPS_AT_ONCE: Range<usize> = 16..256;
pub const LINKS_AT_ONCE: f64 = 2e6;
/// Single precision cannot tell a smaller variance from zero.
const LEAST_VARIANCE: f32 = 1e-6;

/// How often signs are flipped. Tests with the same key flip the same ones.
#[derive(Clone, Copy)]
pub struct Flips {
    pub count: usize,
    pub key: Key,
}

/// All that is kept of one flip: the greatest of each statistic.
#[derive(Clone, Copy, Default)]
pub struct Peaks {
    pub height: f32,
    /// The number of edges of a component.
    pub size: f32,
    /// The threshold-free score.
    pub enhanced: f32,
}

impl Peaks {
    fn raise(&mut self, other: Self) {
        self.height = self.height.max(other.height);
        self.size = self.size.max(other.size);
        self.enhanced = self.enhanced.max(other.enhanced);
    }
}

/// The [`NullParts`] of some columns, in single precision.
pub struct FlipBlock {
    /// Their numbers among all columns.
    columns: Vec<usize>,
    direction_count: usize,
    /// Whether a column has a t, and so a sign.
    is_signed: bool,
    /// A row for each direction of each column, x families; 0 for a family that lacks the column.
    parts: Array2<f32>,
    rests: Option<Array2<f32>>,
    curvatures: Vec<f32>,
    tails: Vec<Tail>,
}

/// What a group of flips has reached so far.
struct Reached {
    heights: Array1<f64>,
    /// One for each flip; none where the columns are not edges.
    excursions: Vec<Excursions>,
}

impl FlipBlock {
    /// A column that is never set gives 0 in every flip.
    pub fn new(columns: Vec<usize>, regressors: &Regressors, tail: Tail) -> Self {
        let family_count = regressors.families.last().map_or(0, |last| last + 1);
        Self {
            direction_count: tail.test_freedom,
            is_signed: regressors.tested.ncols() == 1,
            parts: Array2::zeros((columns.len() * tail.test_freedom, family_count)),
            rests: None,
            curvatures: vec![0.0; columns.len()],
            tails: vec![tail; columns.len()],
            columns,
        }
    }

    /// Fills in the columns from `first` on. `families` has the number of each of their scans'.
    pub fn set(&mut self, first: usize, null: &NullParts, families: &[usize]) {
        let mut families = families.to_vec();
        families.dedup();
        let direction_count = self.direction_count;
        let copy = |from: &[Array2<f64>], to: &mut Array2<f32>| {
            for (direction, values) in from.iter().enumerate() {
                for (column, of_column) in (first..).zip(values.columns()) {
                    let mut row = to.row_mut(column * direction_count + direction);
                    for (&family, &value) in families.iter().zip(of_column) {
                        row[family] = value as f32;
                    }
                }
            }
        };
        copy(&null.parts, &mut self.parts);
        if !null.rests.is_empty() {
            copy(&null.rests, self.rests.get_or_insert_with(|| Array2::zeros(self.parts.dim())));
        }
        for (column, &curvature) in (first..).zip(&null.curvatures) {
            self.curvatures[column] = curvature as f32;
            self.tails[column] = null.tail;
        }
    }

    /// `signs` is families x flips.
    fn raise(
        &self,
        reached: &mut Reached,
        signs: &Array2<f32>,
        clustering: Option<&Clustering>,
        run: &Run,
    ) -> Result<()> {
        let estimates = product(self.parts.view(), signs.view(), run)?;
        let rests = self.rests.as_ref().map(|rests| product(rests.view(), signs.view(), run));
        let rests = rests.transpose()?;
        let mut ratio = Ratio::new(signs.ncols());
        let mut column = 0;
        for alike in self.tails.chunk_by(|a, b| a == b) {
            let tail = alike[0];
            let floor = clustering.map_or(f32::INFINITY, |own| tail.statistic(own.floor()) as f32);
            let mut largest = Array1::<f32>::zeros(signs.ncols());
            for _ in alike {
                let rows =
                    s![column * self.direction_count..(column + 1) * self.direction_count, ..];
                let own = estimates.slice(rows);
                let rests = rests.as_ref().map(|rests| rests.slice(rows));
                let statistics = ratio.of(own, rests, self.curvatures[column]);
                azip!((largest in &mut largest, &f in statistics) *largest = largest.max(f));
                if let Some(clustering) = clustering {
                    for (flip, &f) in statistics.iter().enumerate().filter(|&(_, &f)| f > floor) {
                        let sign = if self.is_signed && own[[0, flip]] < 0.0 { -1.0 } else { 1.0 };
                        let height = sign * tail.height(f.into());
                        clustering.add(&mut reached.excursions[flip], self.columns[column], height);
                    }
                }
                column += 1;
            }
            azip!((peak in &mut reached.heights, &f in &largest) {
                *peak = peak.max(tail.height(f.into()));
            });
        }
        Ok(())
    }
}

/// Room for one column's F in each flip.
struct Ratio {
    numerators: Array1<f32>,
    variances: Array1<f32>,
}

impl Ratio {
    fn new(flip_count: usize) -> Self {
        Self { numerators: Array1::zeros(flip_count), variances: Array1::zeros(flip_count) }
    }

    /// `estimates` and `rests` are directions x flips.
    fn of(
        &mut self,
        estimates: ArrayView2<f32>,
        rests: Option<ArrayView2<f32>>,
        curvature: f32,
    ) -> &Array1<f32> {
        self.numerators.fill(0.0);
        self.variances.fill(1.0);
        for (direction, estimates) in estimates.outer_iter().enumerate() {
            azip!((sum in &mut self.numerators, &own in estimates) *sum += own * own);
            if let Some(rests) = rests {
                let rests = rests.row(direction);
                azip!((sum in &mut self.variances, &own in estimates, &rest in rests) {
                    *sum -= 2.0 * own * rest;
                });
            }
        }
        azip!((square in &mut self.numerators, &variance in &self.variances) {
            *square /= (variance + curvature * *square).max(LEAST_VARIANCE);
        });
        &self.numerators
    }
}

impl Flips {
    /// Raises the peaks, of which there is one for each flip, to those of these columns.
    pub fn raise(
        self,
        peaks: &mut [Peaks],
        blocks: &[FlipBlock],
        clustering: Option<&Clustering>,
        run: &Run,
    ) -> Result<()> {
        let Some(family_count) = blocks.first().map(|block| block.parts.ncols()) else {
            return Ok(());
        };
        let affordable = LINKS_AT_ONCE / clustering.map_or(1.0, Clustering::links_by_chance);
        let at_once = (affordable as usize).clamp(FLIPS_AT_ONCE.start, FLIPS_AT_ONCE.end);
        let shares = run.parts(peaks.len().div_ceil(at_once));
        run.map_owned(peaks.chunks_mut(at_once).zip(shares), |group, (peaks, run)| {
            let first = group * at_once;
            let signs = self.signs(family_count, first..first + peaks.len());
            let excursion_count = if clustering.is_some() { peaks.len() } else { 0 };
            let mut reached = Reached {
                heights: Array1::zeros(peaks.len()),
                excursions: vec![Excursions::default(); excursion_count],
            };
            for block in blocks {
                run.check()?;
                block.raise(&mut reached, &signs, clustering, &run)?;
            }
            for (flip, peaks) in peaks.iter_mut().enumerate() {
                let of_edges = clustering.map(|own| own.peaks(&reached.excursions[flip]));
                peaks.raise(Peaks {
                    height: reached.heights[flip] as f32,
                    ..of_edges.unwrap_or_default()
                });
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Families x the flips of these numbers.
    fn signs(self, family_count: usize, flips: Range<usize>) -> Array2<f32> {
        let mut signs = Array2::zeros((flips.len(), family_count));
        for (flip, mut row) in flips.zip(signs.outer_iter_mut()) {
            let mut random = self.key.at(flip).generator();
            row.mapv_inplace(|_| if random.random() { 1.0 } else { -1.0 });
        }
        signs.reversed_axes()
    }
}
