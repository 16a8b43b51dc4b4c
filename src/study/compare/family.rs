//! A family of tests, one for each column, corrected for the false discovery rate and for the
//! family-wise error. Each column is tested on the people who have it; a missing value is a gap.

use ndarray::Array2;

use super::flips::{self, Contributors, FlipBlock, normal_square};
use crate::base::{Key, Result, Run};
use crate::results::{Difference, SIGNIFICANCE, TestFamily};
use crate::stats::contrast::{Contrast, Regressors, Variance};
use crate::stats::hypothesis::{Effect, fdr};
use crate::stats::{largest_first, positions_where};

/// The size of the blocks in which columns are multiplied; they fit in cache.
const COLUMNS_AT_ONCE: usize = 256;
/// A flipped statistic that falls short of the observed one by less than this share is no smaller.
const TIE: f64 = 1e-4;

/// What is tested, and how often signs are flipped.
pub struct Testing {
    pub regressors: Regressors,
    pub flips: usize,
    pub key: Key,
}

/// One value for each column.
pub struct Family {
    pub effects: Vec<Effect>,
    pub q_values: Vec<f64>,
    /// From the null distribution of the largest statistic; NaN without flips.
    pub family_wise: Vec<f64>,
}

/// A column, and the rows that lack it.
struct Gaps {
    absent: Vec<usize>,
    column: usize,
}

/// One column, tested.
#[derive(Clone, Copy)]
struct Tested {
    effect: Effect,
    /// What is compared with the flips' peaks.
    statistic: f64,
}

impl Family {
    /// `values` is scans x columns, with NaN for a gap.
    pub fn new(values: &Array2<f32>, testing: &Testing, run: &Run) -> Result<Self> {
        let columns = columns_by_gaps(values);
        let resemblance = resemblance(values, &columns, &testing.regressors)?;
        let test = |_, block| test_block(values, block, &testing.regressors, resemblance);
        let (in_order, blocks): (Vec<_>, Vec<_>) =
            run.map_owned(columns.chunks(COLUMNS_AT_ONCE), test)?.into_iter().unzip();
        let mut tested = in_order.concat();
        for (gaps, of_column) in columns.iter().zip(tested.clone()) {
            tested[gaps.column] = of_column;
        }

        let peaks = flips::null_peaks(&blocks, testing.flips, testing.key, run)?;
        let family_wise = |&Tested { statistic, .. }: &Tested| {
            if statistic.is_nan() || peaks.is_empty() {
                return f64::NAN;
            }
            let smaller_count = peaks.partition_point(|&peak| peak < statistic * (1.0 - TIE));
            let reaching_count = peaks.len() - smaller_count;
            (1 + reaching_count) as f64 / (1 + peaks.len()) as f64
        };
        let p_values: Vec<f64> = tested.iter().map(|column| column.effect.p).collect();
        Ok(Self {
            effects: tested.iter().map(|column| column.effect).collect(),
            q_values: fdr(&p_values),
            family_wise: tested.iter().map(family_wise).collect(),
        })
    }

    /// The counts, and up to `listed_count` columns with the largest absolute t. `names` gives the
    /// two regions or networks that a column joins.
    pub fn summary<'a>(
        &self,
        listed_count: usize,
        names: impl Fn(usize) -> [&'a str; 2],
    ) -> TestFamily {
        let sizes: Vec<f64> = self.effects.iter().map(|effect| effect.t.abs()).collect();
        let difference = |column: usize| {
            let Effect { slope, r, t, p, size, .. } = self.effects[column];
            let [from, to] = names(column);
            Difference {
                from: from.into(),
                to: to.into(),
                difference: slope,
                effect_size: size,
                r,
                t,
                p_value: p,
                q_value: self.q_values[column],
                p_fwe: self.family_wise[column],
            }
        };
        let count_significant =
            |values: &[f64]| values.iter().filter(|&&p| p <= SIGNIFICANCE).count();
        let was_permuted = self.family_wise.iter().any(|p| !p.is_nan());
        TestFamily {
            tests: self.effects.len(),
            significant_fdr: count_significant(&self.q_values),
            significant_fwe: was_permuted.then(|| count_significant(&self.family_wise)),
            top: largest_first(&sizes).into_iter().take(listed_count).map(difference).collect(),
        }
    }
}

/// Those that the same rows lack are neighbours, and those with no gap come first.
fn columns_by_gaps(values: &Array2<f32>) -> Vec<Gaps> {
    let mut columns: Vec<Gaps> =
        (0..values.ncols()).map(|column| Gaps { absent: Vec::new(), column }).collect();
    for (row, of_scan) in values.rows().into_iter().enumerate() {
        for (value, gaps) in of_scan.iter().zip(&mut columns) {
            if value.is_nan() {
                gaps.absent.push(row);
            }
        }
    }
    columns.sort_by(|a, b| (a.absent.len(), &a.absent).cmp(&(b.absent.len(), &b.absent)));
    columns
}

/// The values of some columns, on the rows that have them all.
fn present(values: &Array2<f32>, columns: &[&Gaps]) -> (Vec<usize>, Array2<f64>) {
    let mut has_all = vec![true; values.nrows()];
    for &row in columns.iter().flat_map(|gaps| &gaps.absent) {
        has_all[row] = false;
    }
    let rows = positions_where(has_all, |has_all| has_all);
    let shape = (rows.len(), columns.len());
    let value = |(row, column): (usize, usize)| values[[rows[row], columns[column].column]].into();
    let present = Array2::from_shape_fn(shape, value);
    (rows, present)
}

/// How alike a family's scans are, from an even sample of the columns with the fewest gaps.
fn resemblance(values: &Array2<f32>, columns: &[Gaps], regressors: &Regressors) -> Result<f64> {
    let Some(fullest) = columns.chunk_by(|a, b| a.absent == b.absent).next() else {
        return Ok(0.0);
    };
    let sample = fullest.iter().step_by(fullest.len().div_ceil(COLUMNS_AT_ONCE));
    let (rows, sample) = present(values, &sample.collect::<Vec<_>>());
    regressors.among(&rows).resemblance(sample.view())
}

/// Columns that the same rows lack are tested together.
fn test_block(
    values: &Array2<f32>,
    columns: &[Gaps],
    regressors: &Regressors,
    resemblance: f64,
) -> Result<(Vec<Tested>, FlipBlock)> {
    let family_count = regressors.families.last().map_or(0, |last| last + 1);
    let mut block = FlipBlock::new(columns.len(), family_count);
    let mut tested = Vec::new();
    for alike in columns.chunk_by(|a, b| a.absent == b.absent) {
        let (rows, present) = present(values, &alike.iter().collect::<Vec<_>>());
        let regressors = regressors.among(&rows);
        let contrast = Contrast::new(&regressors, resemblance)?;
        let residuals = contrast.residuals(present);
        let freedom = contrast.freedom();
        if !freedom.is_nan() {
            let mut numbers = regressors.families;
            numbers.dedup();
            let contributors = Contributors { numbers, shares: contrast.family_shares() };
            block.set(tested.len(), &contrast.null_parts(&residuals)?, &contributors);
        }
        for effect in contrast.effects(&residuals, Variance::Robust) {
            tested.push(Tested { effect, statistic: normal_square(effect.t * effect.t, freedom) });
        }
    }
    Ok((tested, block))
}
