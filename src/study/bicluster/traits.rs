//! What subtypes are like: their demographics, sites, motion and scores.
//!
//! Subtypes are settled only once all fits are in, when the data may be gone, so each column waits
//! as a [`Trait`].

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::base::{Key, Result};
use crate::cohort::Column;
use crate::cohort::column::Levels;
use crate::results::{TraitSummary, TraitTest};
use crate::stats::contrast::{Regressors, Variance};
use crate::stats::hypothesis::{TestOutcome, chi_squared, fdr, permutation_p_value};
use crate::stats::{mean, pick, positions_where, variance};
use crate::study::design::{Frame, indicators};

/// A subtype with fewer unrelated people is left out of a test.
const FEWEST_TO_TEST: usize = 5;
/// Where a cell of a table expects fewer, chi squared gets its p-value from so many shuffles.
const LEAST_EXPECTED: f64 = 5.0;
const SHUFFLES: usize = 1999;

/// One column of the table. Shards hold these.
#[derive(Serialize, Deserialize)]
pub struct Trait {
    column: String,
    /// Empty for a column of numbers.
    levels: Vec<String>,
    /// Each scan's number, or its position among the levels; NaN where it has none.
    values: Vec<f64>,
    /// The scans that are tested, and what the test adjusts for.
    frame: Frame,
    adjusted_for: Vec<String>,
}

impl Trait {
    /// Scans that lack a value leave the frame.
    pub fn of_numbers(
        heading: &str,
        values: Vec<f64>,
        frame: &Frame,
        adjusted_for: Vec<String>,
    ) -> Self {
        let frame = frame.among(|row| !values[row].is_nan());
        Self { column: heading.into(), levels: Vec::new(), values, frame, adjusted_for }
    }

    /// Names are tested with no adjustment.
    pub fn of_names(column: &Column, frame: &Frame) -> Self {
        let Levels { names, codes } = column.levels();
        let code = |&code: &usize| if names[code].is_empty() { f64::NAN } else { code as f64 };
        let values = codes.iter().map(code).collect();
        Self { levels: names, ..Self::of_numbers(column.name, values, frame, Vec::new()) }
    }

    /// Whether one from a file fits a cohort of this size.
    pub fn is_sound(&self, scan_count: usize) -> bool {
        let is_known = |&row: &usize| match self.levels.len() {
            0 => self.values[row].is_finite(),
            level_count => (0.0..level_count as f64).contains(&self.values[row]),
        };
        self.values.len() == scan_count
            && self.frame.is_sound(scan_count)
            && self.frame.rows.iter().all(is_known)
    }

    /// For each subtype that has anyone: a row for the numbers, or one for each level.
    fn summaries(&self, subtypes: &[usize]) -> Vec<TraitSummary> {
        let mut rows = Vec::new();
        for subtype in different(subtypes) {
            let mut values = pick(&self.values, &positions_where(subtypes, |&own| own == subtype));
            values.retain(|value| !value.is_nan());
            let blank = || TraitSummary {
                column: self.column.clone(),
                level: String::new(),
                subtype,
                count: values.len(),
                mean: f64::NAN,
                spread: f64::NAN,
                share: f64::NAN,
            };
            if self.levels.is_empty() {
                let spread = variance(&values).sqrt();
                rows.push(TraitSummary { mean: mean(values.clone()), spread, ..blank() });
            }
            for (code, level) in self.levels.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
                let count = values.iter().filter(|&&value| value == code as f64).count();
                let share = count as f64 / values.len() as f64;
                rows.push(TraitSummary { level: level.clone(), count, share, ..blank() });
            }
        }
        rows
    }

    /// Its q-value is left NaN.
    fn test(&self, subtypes: &[usize]) -> Result<TraitTest> {
        let of_families: Vec<usize> =
            self.frame.by_family().map(|rows| subtypes[rows[0]]).collect();
        let mut large = different(&of_families);
        large.retain(|subtype| {
            of_families.iter().filter(|&own| own == subtype).count() >= FEWEST_TO_TEST
        });
        let frame = self.frame.among(|row| large.contains(&subtypes[row]));
        let group_of = |&row: &usize| large.partition_point(|&other| other < subtypes[row]);
        let are_numbers = self.levels.is_empty();
        let rows = if are_numbers {
            frame.rows.clone()
        } else {
            frame.by_family().map(|own| own[0]).collect()
        };
        let groups: Vec<usize> = rows.iter().map(group_of).collect();
        let values = pick(&self.values, &rows);
        let outcome = match large.len() {
            0 | 1 => TestOutcome::UNDEFINED,
            _ if are_numbers => test_numbers(&values, groups, &frame)?,
            group_count => test_levels(&values, &groups, (group_count, self.levels.len())),
        };
        Ok(TraitTest {
            column: self.column.clone(),
            tested: rows.len(),
            adjusted_for: self.adjusted_for.clone(),
            test: if are_numbers { "F" } else { "chi squared" }.into(),
            statistic: outcome.statistic,
            p_value: outcome.p_value,
            q_value: f64::NAN,
        })
    }
}

/// `subtypes` has each scan's. The tests share one correction.
pub fn describe(
    traits: &[Trait],
    subtypes: &[usize],
) -> Result<(Vec<TraitSummary>, Vec<TraitTest>)> {
    let mut tests: Vec<TraitTest> =
        traits.iter().map(|own| own.test(subtypes)).collect::<Result<_>>()?;
    let q_values = fdr(&tests.iter().map(|test| test.p_value).collect::<Vec<_>>());
    for (test, q_value) in tests.iter_mut().zip(q_values) {
        test.q_value = q_value;
    }
    Ok((traits.iter().flat_map(|own| own.summaries(subtypes)).collect(), tests))
}

/// Rising.
fn different(numbers: &[usize]) -> Vec<usize> {
    let mut different = numbers.to_vec();
    different.sort_unstable();
    different.dedup();
    different
}

fn test_numbers(values: &[f64], groups: Vec<usize>, frame: &Frame) -> Result<TestOutcome> {
    let regressors = Regressors {
        tested: indicators(&groups),
        cells: groups,
        nuisance: frame.basis(None),
        families: frame.families.clone(),
    };
    let column = Array2::from_shape_fn((values.len(), 1), |(scan, _)| values[scan]);
    let effect = regressors.effects(column, Variance::Cautious)?[0];
    Ok(TestOutcome { statistic: effect.f, p_value: effect.p })
}

/// `shape` is that of the table of groups x levels.
fn test_levels(levels: &[f64], groups: &[usize], shape: (usize, usize)) -> TestOutcome {
    let table = |groups: &[usize]| {
        let mut counts = Array2::zeros(shape);
        for (&group, &level) in groups.iter().zip(levels) {
            counts[[group, level as usize]] += 1.0;
        }
        counts
    };
    let counts = table(groups);
    let outcome = chi_squared(counts.view());
    let least_sum = |axis: usize| {
        let sums = counts.sum_axis(ndarray::Axis(axis));
        sums.into_iter().filter(|&sum| sum > 0.0).fold(f64::MAX, f64::min)
    };
    if outcome.p_value.is_nan() || least_sum(0) * least_sum(1) >= LEAST_EXPECTED * counts.sum() {
        return outcome;
    }
    let shuffled = |shuffle| Key(0).at(shuffle).shuffled(groups.iter().copied());
    let null: Vec<f64> = (0..SHUFFLES)
        .map(|shuffle| chi_squared(table(&shuffled(shuffle)).view()).statistic)
        .collect();
    TestOutcome { p_value: permutation_p_value(outcome.statistic, &null), ..outcome }
}
