//! Scores a saved model on new people, with percentile intervals from resampling families, and the
//! same checks as an evaluation has.

use ndarray::{Array2, Axis};
use rand::RngExt;

use crate::base::{Key, Result, Run};
use crate::cohort::{Cohort, Outcome};
use crate::results::{Performance, Subjects, Validation};
use crate::stats::metrics::{self, Metric};
use crate::stats::{Thresholds, pick, quantile};
use crate::study::Saved;
use crate::study::design::{Adjust, Design};
use crate::study::scoring::{Checking, Confounds, ScoredFold, Scores, Source};

const BOOTSTRAPS: usize = 1000;
pub const FEWEST_TO_SCORE: usize = 4;

/// The people that a saved model is scored on.
pub struct Validating {
    pub design: Design,
    /// In the model's classes, with NaN for a scan that is not scored.
    pub outcome: Outcome,
}

impl Validating {
    /// None if too few have a `truth`.
    pub fn new(
        saved: &Saved,
        cohort: &mut Cohort,
        truth: Vec<f64>,
        adjust: &Adjust,
    ) -> Result<Option<Self>> {
        if truth.iter().filter(|value| !value.is_nan()).count() < FEWEST_TO_SCORE {
            return Ok(None);
        }
        let outcome = Outcome { classes: saved.about.classes.clone(), values: truth };
        let design = Design::new(cohort, Some(&outcome), adjust)?;
        Ok(Some(Self { design, outcome }))
    }

    /// `predicted` has a row for every scan of the cohort.
    pub fn validate(
        &self,
        cohort: &Cohort,
        subjects: &Subjects,
        predicted: &Array2<f64>,
        thresholds: &Thresholds,
        run: &Run,
    ) -> Result<Validation> {
        let Self { design, outcome } = self;
        let rows = design.everyone.rows.clone();
        let of_scored = predicted.select(Axis(0), &rows);
        let whole =
            ScoredFold { rows, predicted: of_scored.view(), thresholds: thresholds.clone() };
        let scores = Scores {
            source: Source::SavedModel,
            folds: vec![whole],
            folds_per_repeat: 1,
            truth: &outcome.values,
            everyone: &design.everyone,
        };
        let performance = bootstrapped(&scores, run)?;

        let folds = self.confound_folds(cohort, predicted, run)?;
        let of_model = self.scores_by_fold(&folds, |fold| &fold.of_model);
        let alone = self.scores_by_fold(&folds, |fold| &fold.alone);
        let mut confounds = None;
        if !folds.is_empty() {
            let columns = cohort.column_names(&design.confounds());
            let added = scores.given(&design.frame()?)?;
            confounds = Some(Confounds { columns, of_model: &of_model, alone: &alone, added });
        }
        let checking = Checking {
            subjects,
            scores: &scores,
            design: Some(design.summary()),
            confounds,
            motion: design.motion(),
        };
        let no_permutations = None;
        Ok(Validation {
            checks: checking.checks(&performance, no_permutations)?,
            performance,
            scored: design.everyone.rows.len(),
            truth: outcome.values.clone(),
        })
    }
}

/// Every metric of scores that are all in one fold.
fn bootstrapped(scores: &Scores, run: &Run) -> Result<Performance> {
    let predicted = scores.pooled();
    let thresholds = &scores.folds[0].thresholds;
    let score = |rows: &[usize]| {
        metrics::all(predicted.select(Axis(0), rows).view(), &pick(scores.truth, rows), thresholds)
    };
    let families: Vec<&[usize]> = scores.everyone.by_family().collect();
    let draws = run.map(BOOTSTRAPS, |draw| Ok(score(&resample(&families, draw))))?;

    let mut performance = Performance::default();
    let each = Metric::for_width(scores.width()).iter().zip(score(&scores.everyone.rows));
    for (position, (&metric, value)) in each.enumerate() {
        let resampled: Vec<f64> = draws.iter().map(|scores| scores[position]).collect();
        let mut interval = [quantile(&resampled, 0.025), quantile(&resampled, 0.975)];
        if metric == Metric::headline(scores.width()) {
            interval = scores.widened(interval, value)?;
        }
        performance.metrics.insert(metric, value);
        performance.intervals.insert(metric, interval);
    }
    Ok(performance)
}

/// The rows of as many families, drawn with replacement.
fn resample(families: &[&[usize]], draw: usize) -> Vec<usize> {
    let mut random = Key(0).of("bootstrap").at(draw).generator();
    let drawn = (0..families.len()).map(|_| families[random.random_range(0..families.len())]);
    drawn.flatten().copied().collect()
}
