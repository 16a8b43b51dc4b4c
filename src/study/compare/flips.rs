//! The peaks that a family of tests reaches when the signs of families' residuals are flipped.

use ndarray::{Array1, Array2, azip, s};

use super::connectome::{Clustering, Excursions};
use crate::base::linalg::to_f32;
use crate::base::{Key, Result, Run};
use crate::stats::contrast::{NullParts, Regressors};
use crate::stats::height::Tail;
use crate::stats::signs::{FLIPS_IN_A_BATCH, Signs};

/// Less than a batch is flipped at a time if more edges than this would lie above the threshold.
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
    /// Whether a column has a t, and so a sign.
    is_signed: bool,
    /// For each direction, families x columns; 0 for a family that lacks the column.
    parts: Vec<Array2<f32>>,
    /// The same, or none.
    rests: Vec<Array2<f32>>,
    curvatures: Array1<f32>,
    tails: Vec<Tail>,
}

/// What one flip has reached so far.
#[derive(Clone, Default)]
struct Reached {
    height: f64,
    excursions: Excursions,
}

impl FlipBlock {
    /// A column that is never set gives 0 in every flip.
    pub fn new(columns: Vec<usize>, regressors: &Regressors, tail: Tail) -> Self {
        let family_count = regressors.families.last().map_or(0, |last| last + 1);
        Self {
            is_signed: regressors.tested.ncols() == 1,
            parts: vec![Array2::zeros((family_count, columns.len())); tail.test_freedom],
            rests: Vec::new(),
            curvatures: Array1::zeros(columns.len()),
            tails: vec![tail; columns.len()],
            columns,
        }
    }

    /// Fills in the columns from `first` on. `families` has the number of each of their scans'.
    pub fn set(&mut self, first: usize, null: &NullParts, families: &[usize]) {
        let mut families = families.to_vec();
        families.dedup();
        let columns = first..first + null.curvatures.len();
        if self.rests.len() < null.rests.len() {
            self.rests = vec![Array2::zeros(self.parts[0].dim()); null.rests.len()];
        }
        let parts = self.parts.iter_mut().zip(&null.parts);
        for (all, own) in parts.chain(self.rests.iter_mut().zip(&null.rests)) {
            for (&family, values) in families.iter().zip(own.outer_iter()) {
                let mut row = all.slice_mut(s![family, columns.clone()]);
                row.zip_mut_with(&values, |single, &double| *single = double as f32);
            }
        }
        self.curvatures.slice_mut(s![columns.clone()]).assign(&to_f32(&null.curvatures));
        self.tails[columns].fill(null.tail);
    }

    /// Flips x columns: each F, with the sign of its t if it has one.
    fn statistics(&self, signs: &Signs) -> Array2<f32> {
        let estimates: Vec<_> = self.parts.iter().map(|parts| signs.sums(parts.view())).collect();
        let mut squares = &estimates[0] * &estimates[0];
        for own in &estimates[1..] {
            squares.zip_mut_with(own, |sum, own| *sum += own * own);
        }
        let mut variances = &squares * &self.curvatures + 1.0;
        for (own, rests) in estimates.iter().zip(&self.rests) {
            let rests = signs.sums(rests.view());
            azip!((sum in &mut variances, own in own, rest in &rests) *sum -= 2.0 * own * rest);
        }
        azip!((square in &mut squares, variance in &variances, &estimate in &estimates[0]) {
            let sign = if self.is_signed { estimate } else { 1.0 };
            *square = (*square / variance.max(LEAST_VARIANCE)).copysign(sign);
        });
        squares
    }

    /// `reached` has an entry for each flip.
    fn raise(&self, reached: &mut [Reached], signs: &Signs, clustering: Option<&Clustering>) {
        let statistics = self.statistics(signs);
        let mut start = 0;
        for alike in self.tails.chunk_by(|a, b| a == b) {
            let tail = alike[0];
            let columns = start..start + alike.len();
            start = columns.end;
            let floor = clustering.map_or(f32::INFINITY, |own| tail.statistic(own.floor()) as f32);
            for (reached, of_flip) in reached.iter_mut().zip(statistics.outer_iter()) {
                let of_flip = &of_flip.as_slice().expect("a row")[columns.clone()];
                let largest = largest_size(of_flip);
                reached.height = reached.height.max(tail.height(largest.into()));
                let Some(clustering) = clustering.filter(|_| largest > floor) else { continue };
                for (f, &edge) in of_flip.iter().zip(&self.columns[columns.clone()]) {
                    if f.abs() > floor {
                        let height = tail.height(f.abs().into()).copysign((*f).into());
                        clustering.add(&mut reached.excursions, edge, height);
                    }
                }
            }
        }
    }
}

/// The greatest absolute value. Their bits are in the same order, and compare many at a time.
fn largest_size(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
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
        let Some(family_count) = blocks.first().map(|block| block.parts[0].nrows()) else {
            return Ok(());
        };
        let affordable = LINKS_AT_ONCE / clustering.map_or(1.0, Clustering::links_by_chance);
        let at_once = 1 << (affordable as usize).clamp(1, FLIPS_IN_A_BATCH).ilog2();
        let shares = run.parts(peaks.len().div_ceil(at_once));
        run.map_owned(peaks.chunks_mut(at_once).zip(shares), |group, (peaks, run)| {
            let first = group * at_once;
            let signs = Signs::new(family_count, first..first + peaks.len(), self.key);
            let mut reached = vec![Reached::default(); peaks.len()];
            for block in blocks {
                run.check()?;
                block.raise(&mut reached, &signs, clustering);
            }
            for (peaks, Reached { height, excursions }) in peaks.iter_mut().zip(reached) {
                let of_edges = clustering.map(|own| own.peaks(&excursions)).unwrap_or_default();
                peaks.raise(Peaks { height: height as f32, ..of_edges });
            }
            Ok(())
        })?;
        Ok(())
    }
}
