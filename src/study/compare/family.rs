//! A family of tests, one for each column. Each column is tested on the people who have it; a
//! missing value is a gap.

use ndarray::Array2;

use super::flips::FlipBlock;
use crate::base::{Result, Run};
use crate::stats::contrast::{Contrast, Pooled, Regressors};
use crate::stats::height::Tail;
use crate::stats::hypothesis::Effect;
use crate::stats::positions_where;

/// The size of the blocks in which columns are tested; they fit in cache.
const COLUMNS_AT_ONCE: usize = 256;

/// The tests of some columns under one hypothesis.
pub struct Family {
    pub effects: Vec<Effect>,
    /// Each column's [height](crate::stats::height), with the sign of its t if it has one.
    pub heights: Vec<f64>,
    /// That of a column with no gap; None if nothing can be tested.
    pub tail: Option<Tail>,
}

/// A column, and the scans that lack it.
struct Gaps {
    absent: Vec<usize>,
    column: usize,
}

/// What all columns are tested with.
struct Testing<'a> {
    /// Everyone x columns, with NaN for a gap.
    values: &'a Array2<f32>,
    /// The row of `values` for each scan of the regressors.
    rows: &'a [usize],
    regressors: &'a Regressors,
    resemblance: f64,
    pooled: Pooled,
    tail: Option<Tail>,
    is_flipped: bool,
}

/// One column, tested.
#[derive(Clone, Copy)]
struct Tested {
    effect: Effect,
    height: f64,
}

impl Family {
    /// `values` is everyone x columns, with NaN for a gap, and the regressors are for `rows` of it.
    pub fn new(
        values: &Array2<f32>,
        rows: &[usize],
        regressors: &Regressors,
        run: &Run,
    ) -> Result<Self> {
        Ok(Self::with_flips(values, rows, regressors, false, run)?.0)
    }

    /// The same, and if it `is_flipped`, the columns ready for that.
    pub(super) fn with_flips(
        values: &Array2<f32>,
        rows: &[usize],
        regressors: &Regressors,
        is_flipped: bool,
        run: &Run,
    ) -> Result<(Self, Vec<FlipBlock>)> {
        let mut testing = Testing {
            values,
            rows,
            regressors,
            resemblance: 0.0,
            pooled: Pooled::NOTHING,
            tail: None,
            is_flipped,
        };
        let columns = testing.columns_by_gaps();
        testing.calibrate(&columns)?;
        let test = |_, block| testing.test_block(block);
        let (in_order, blocks): (Vec<_>, Vec<_>) =
            run.map_owned(columns.chunks(COLUMNS_AT_ONCE), test)?.into_iter().unzip();
        let mut tested = in_order.concat();
        for (gaps, of_column) in columns.iter().zip(tested.clone()) {
            tested[gaps.column] = of_column;
        }
        let family = Self {
            effects: tested.iter().map(|column| column.effect).collect(),
            heights: tested.iter().map(|column| column.height).collect(),
            tail: testing.tail,
        };
        Ok((family, blocks.into_iter().flatten().collect()))
    }
}

impl Testing<'_> {
    /// Those that the same scans lack are neighbours, and those with no gap come first.
    fn columns_by_gaps(&self) -> Vec<Gaps> {
        let mut columns: Vec<Gaps> =
            (0..self.values.ncols()).map(|column| Gaps { absent: Vec::new(), column }).collect();
        for (scan, &row) in self.rows.iter().enumerate() {
            for (value, gaps) in self.values.row(row).iter().zip(&mut columns) {
                if value.is_nan() {
                    gaps.absent.push(scan);
                }
            }
        }
        columns.sort_by(|a, b| (a.absent.len(), &a.absent).cmp(&(b.absent.len(), &b.absent)));
        columns
    }

    /// The regressors and values of some columns with the same gaps, on the scans that have them.
    fn present(&self, alike: &[&Gaps]) -> (Regressors, Array2<f64>) {
        let has_them = |scan: usize| alike[0].absent.binary_search(&scan).is_err();
        let scans = positions_where(0..self.rows.len(), has_them);
        let mut present = Array2::zeros((scans.len(), alike.len()));
        for (mut own, &scan) in present.outer_iter_mut().zip(&scans) {
            let of_scan = self.values.row(self.rows[scan]);
            for (value, gaps) in own.iter_mut().zip(alike) {
                *value = of_scan[gaps.column].into();
            }
        }
        (self.regressors.among(&scans), present)
    }

    /// Settles what all columns share, from an even sample of those with the fewest gaps.
    fn calibrate(&mut self, columns: &[Gaps]) -> Result<()> {
        if let Some(fullest) = columns.chunk_by(|a, b| a.absent == b.absent).next() {
            let sample = fullest.iter().step_by(fullest.len().div_ceil(COLUMNS_AT_ONCE));
            let (regressors, sample) = self.present(&sample.collect::<Vec<_>>());
            self.resemblance = regressors.resemblance(sample.view())?;
            let contrast = Contrast::new(&regressors, self.resemblance)?;
            self.pooled = Pooled::of(&contrast, &contrast.residuals(sample));
        }
        self.tail = self.pooled.tail(&Contrast::new(self.regressors, self.resemblance)?);
        Ok(())
    }

    /// Columns that the same scans lack are tested together.
    fn test_block(&self, columns: &[Gaps]) -> Result<(Vec<Tested>, Option<FlipBlock>)> {
        let numbers = columns.iter().map(|gaps| gaps.column).collect();
        let flipped_tail = self.tail.filter(|_| self.is_flipped);
        let mut block = flipped_tail.map(|tail| FlipBlock::new(numbers, self.regressors, tail));
        let mut tested = Vec::new();
        for alike in columns.chunk_by(|a, b| a.absent == b.absent) {
            let (regressors, present) = self.present(&alike.iter().collect::<Vec<_>>());
            let contrast = Contrast::new(&regressors, self.resemblance)?;
            // A column that a whole group lacks would answer another question.
            let is_whole =
                |own: &Tail| self.tail.is_some_and(|all| all.test_freedom == own.test_freedom);
            let Some(tail) = self.pooled.tail(&contrast).filter(is_whole) else {
                let undefined = Tested { effect: Effect::UNDEFINED, height: f64::NAN };
                tested.resize(tested.len() + alike.len(), undefined);
                continue;
            };
            let residuals = contrast.residuals(present);
            if let Some(block) = &mut block
                && let Some(parts) = contrast.null_parts(&residuals)?
            {
                block.set(tested.len(), &parts, &regressors.families);
            }
            for effect in self.pooled.effects(&contrast, &residuals) {
                let sign = if effect.t < 0.0 { -1.0 } else { 1.0 };
                tested.push(Tested { effect, height: sign * tail.height(effect.f) });
            }
        }
        Ok((tested, block))
    }
}
