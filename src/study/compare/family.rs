//! A family of tests, one for each column, corrected for the false discovery rate and for the
//! family-wise error. Each column is tested on the people who have it; a missing value is a gap.
//! The nuisance is what the tests adjust for.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::base::linalg::to_f32;
use crate::base::{Key, Result, Run};
use crate::cohort::folds::Exchange;
use crate::results::{Difference, SIGNIFICANCE, TestFamily};
use crate::stats::hypothesis::{Effect, Regression, column_squares, fdr};
use crate::stats::{largest_first, pick, positions_where};

/// The sizes of the blocks in which columns and permutations are multiplied; they fit in cache.
const COLUMNS_AT_ONCE: usize = 256;
const PERMUTATIONS_AT_ONCE: usize = 250;
/// A permuted statistic within single precision of the observed one counts as no smaller.
const TIE: f32 = 1e-6;

/// What is tested, and how labels may be permuted.
pub struct Design {
    pub regression: Regression,
    pub exchange: Exchange,
    pub permutations: usize,
    pub key: Key,
}

/// One value for each column.
pub struct Family {
    pub effects: Vec<Effect>,
    pub q_values: Vec<f64>,
    /// From the permutation distribution of the largest statistic; NaN without permutations.
    pub family_wise: Vec<f64>,
}

/// Some columns, tested.
struct TestedBlock {
    effects: Vec<Effect>,
    /// Columns x people: what the nuisance leaves of each, at unit length, with 0 for a gap.
    residuals: Array2<f32>,
}

impl Family {
    /// `values` is people x columns, with NaN for a gap.
    pub fn new(values: &Array2<f32>, design: &Design, run: &Run) -> Result<Self> {
        let blocks: Vec<_> = values.axis_chunks_iter(Axis(1), COLUMNS_AT_ONCE).collect();
        let blocks = run.map_owned(blocks, |_, block| Ok(test_block(block, &design.regression)))?;
        let effects: Vec<Effect> = blocks.iter().flat_map(|block| block.effects.clone()).collect();
        let p_values: Vec<f64> = effects.iter().map(|effect| effect.p).collect();

        // The statistic that is permuted: r, or for a column with gaps somewhat less.
        let variable = design.regression.variable.clone().insert_axis(Axis(1));
        let variable = to_f32(&to_unit_length(variable));
        let observed = blocks.iter().flat_map(|block| block.residuals.dot(&variable));
        let peaks = null_peaks(&blocks, design, run)?;
        let family_wise = effects.iter().zip(observed).map(|(effect, r)| {
            if effect.r.is_nan() || peaks.is_empty() {
                return f64::NAN;
            }
            let smaller_count = peaks.partition_point(|&peak| peak < r.abs() - TIE);
            let reaching_count = peaks.len() - smaller_count;
            (1 + reaching_count) as f64 / (1 + peaks.len()) as f64
        });
        Ok(Self { family_wise: family_wise.collect(), q_values: fdr(&p_values), effects })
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
            let Effect { slope, r, t, p, size } = self.effects[column];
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

/// Tests people x columns. Columns that the same people lack are tested together.
fn test_block(values: ArrayView2<f32>, regression: &Regression) -> TestedBlock {
    let (person_count, column_count) = values.dim();
    let mut effects = vec![None; column_count];
    let mut all_residuals = Array2::zeros((column_count, person_count));
    for (absent, columns) in columns_by_gaps(values) {
        let rows = positions_where(0..person_count, |row| absent.binary_search(&row).is_err());
        let among_present = (!absent.is_empty()).then(|| among(regression, &rows));
        let regression = among_present.as_ref().unwrap_or(regression);
        let present = Array2::from_shape_fn((rows.len(), columns.len()), |(row, column)| {
            f64::from(values[[rows[row], columns[column]]])
        });
        let residuals = Regression::residuals(&regression.basis, present);
        for (&column, effect) in columns.iter().zip(regression.effects_on_residuals(&residuals)) {
            effects[column] = Some(effect);
        }
        for ((row, column), &value) in to_unit_length(residuals).indexed_iter() {
            all_residuals[[columns[column], rows[row]]] = value as f32;
        }
    }
    TestedBlock { effects: effects.into_iter().flatten().collect(), residuals: all_residuals }
}

/// For each set of rows that some column lacks, those columns.
fn columns_by_gaps(values: ArrayView2<f32>) -> BTreeMap<Vec<usize>, Vec<usize>> {
    let mut gaps = vec![Vec::new(); values.ncols()];
    for (row, of_person) in values.rows().into_iter().enumerate() {
        for (value, absent) in of_person.iter().zip(&mut gaps) {
            if value.is_nan() {
                absent.push(row);
            }
        }
    }
    let mut columns: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for (column, absent) in gaps.into_iter().enumerate() {
        columns.entry(absent).or_default().push(column);
    }
    columns
}

/// The same regression on some of the people. Everyone's basis spans the nuisance among any of
/// them.
fn among(regression: &Regression, rows: &[usize]) -> Regression {
    let variable = pick(&regression.variable.to_vec(), rows);
    Regression::new(&variable, regression.basis.select(Axis(0), rows).view())
}

/// Each permutation's largest absolute statistic over all columns, rising.
fn null_peaks(blocks: &[TestedBlock], design: &Design, run: &Run) -> Result<Vec<f32>> {
    let groups = run.each(design.permutations.div_ceil(PERMUTATIONS_AT_ONCE), |group, _| {
        let first = group * PERMUTATIONS_AT_ONCE;
        let permuted =
            design.permuted(first..design.permutations.min(first + PERMUTATIONS_AT_ONCE));
        let mut peaks = Array1::<f32>::zeros(permuted.ncols());
        for block in blocks {
            run.check()?;
            for statistics in block.residuals.dot(&permuted).rows() {
                peaks.zip_mut_with(&statistics, |peak, r| *peak = peak.max(r.abs()));
            }
        }
        Ok(peaks.to_vec())
    })?;
    let mut peaks = groups.concat();
    peaks.sort_unstable_by(f32::total_cmp);
    Ok(peaks)
}

impl Design {
    /// People x permutations, at unit length. What the nuisance leaves of the variable is permuted,
    /// and the nuisance removed again (Smith's method), so that all statistics are one product.
    fn permuted(&self, numbers: Range<usize>) -> Array2<f32> {
        let Regression { variable, basis, .. } = &self.regression;
        let orders: Vec<Vec<usize>> =
            numbers.map(|number| self.exchange.permutation(self.key.at(number))).collect();
        let permuted = Array2::from_shape_fn((variable.len(), orders.len()), |(row, order)| {
            variable[orders[order][row]]
        });
        to_f32(&to_unit_length(Regression::residuals(basis, permuted)))
    }
}

/// Scales each column. One of zeros stays so.
fn to_unit_length(columns: Array2<f64>) -> Array2<f64> {
    let scale =
        column_squares(&columns).mapv(|sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 });
    columns * scale
}
