//! Scores a saved model on new people, with percentile intervals from resampling families.

use ndarray::{Array2, Axis};
use rand::RngExt;

use crate::base::{Key, Result, Run};
use crate::cohort::Cohort;
use crate::cohort::folds::Kinship;
use crate::results::{Performance, Validation};
use crate::stats::metrics::{self, Metric, Sample};
use crate::stats::{pick, quantile};

const BOOTSTRAPS: usize = 1000;
pub const FEWEST_TO_SCORE: usize = 4;

/// Scores those whose `truth`, a class number or value, is not NaN; None if they are too few.
pub fn validate(
    cohort: &Cohort,
    predicted: &Array2<f64>,
    truth: &[f64],
    run: &Run,
) -> Result<Option<Validation>> {
    if truth.iter().filter(|value| !value.is_nan()).count() < FEWEST_TO_SCORE {
        return Ok(None);
    }
    let families = scored_families(cohort, truth);
    let score =
        |rows: &[usize]| metrics::all(predicted.select(Axis(0), rows).view(), &pick(truth, rows));
    let draws = run.map(BOOTSTRAPS, |draw| Ok(score(&resample(&families, draw))))?;
    let everyone = families.concat();

    let width = predicted.ncols();
    let mut performance = Performance::default();
    for (position, (&metric, value)) in
        Metric::for_width(width).iter().zip(score(&everyone)).enumerate()
    {
        let resampled: Vec<f64> = draws.iter().map(|scores| scores[position]).collect();
        let mut interval = [quantile(&resampled, 0.025), quantile(&resampled, 0.975)];
        let is_headline = position == 0;
        if is_headline {
            let unrelated: Vec<f64> = families.iter().map(|rows| truth[rows[0]]).collect();
            interval = Sample { truth: &unrelated, width, inflation: 1.0 }.widened(interval, value);
        }
        performance.metrics.insert(metric, value);
        performance.intervals.insert(metric, interval);
    }
    let [lowest, _] = performance.interval(performance.headline());
    Ok(Some(Validation {
        performance,
        above_chance: lowest > metrics::chance(width),
        scored: everyone.len(),
        truth: truth.to_vec(),
    }))
}

/// Each family's rows that have a truth, for the families that have any.
fn scored_families(cohort: &Cohort, truth: &[f64]) -> Vec<Vec<usize>> {
    let mut families: Vec<Vec<usize>> =
        Kinship::of(cohort).families.iter().map(|people| people.concat()).collect();
    for rows in &mut families {
        rows.retain(|&row| !truth[row].is_nan());
    }
    families.retain(|rows| !rows.is_empty());
    families
}

/// The rows of as many families, drawn with replacement.
fn resample(families: &[Vec<usize>], draw: usize) -> Vec<usize> {
    let mut random = Key(0).of("bootstrap").at(draw).generator();
    let drawn = (0..families.len()).map(|_| &families[random.random_range(0..families.len())]);
    drawn.flatten().copied().collect()
}
