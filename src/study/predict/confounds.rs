//! What the confounds alone predict among the people that a saved model is validated on. The model
//! brings no fit of those, so they are cross-validated here.

use ndarray::{Array2, Axis};

use super::validation::Validating;
use crate::base::{Key, Result, Run};
use crate::cohort::Cohort;
use crate::engine::Device;
use crate::features::People;
use crate::models::{Split, Task, linear, mean_targets};
use crate::stats::{Thresholds, metrics, pick};
use crate::study::scoring::{ScoredFold, Scores, Source};

const FOLDS: usize = 5;
/// Two for each fold.
const FEWEST_FAMILIES: usize = 2 * FOLDS;

/// One fold's held-out rows, and each is predicted both by the saved model and by the confounds.
pub struct ConfoundFold {
    rows: Vec<usize>,
    pub of_model: Array2<f64>,
    pub alone: Array2<f64>,
    thresholds: Thresholds,
}

impl Validating {
    /// Empty if there are no confounds, or too few people. `predicted` is the saved model's.
    pub fn confound_folds(
        &self,
        cohort: &Cohort,
        predicted: &Array2<f64>,
        run: &Run,
    ) -> Result<Vec<ConfoundFold>> {
        let Self { design, outcome } = self;
        let columns = design.confounds();
        let scored = &design.everyone.rows;
        let labels_differ =
            scored.iter().any(|&row| outcome.values[row] != outcome.values[scored[0]]);
        if columns.is_empty()
            || !labels_differ
            || design.everyone.by_family().count() < FEWEST_FAMILIES
        {
            return Ok(Vec::new());
        }
        let method = linear::on_confounds(columns);
        let key = Key(0).of("confounds");
        let fold_of_row = design.folds(FOLDS, key);
        run.map(FOLDS, |fold| {
            let (rows, train): (Vec<usize>, Vec<usize>) =
                scored.iter().partition(|&&row| fold_of_row[row] == fold);
            let people = |rows: &[usize]| People::new(cohort.select(rows).without_labels());
            let width = outcome.width();
            let split = Split {
                train: people(&train),
                test: Some(people(&rows)),
                width,
                device: Device::Cpu,
            };
            let task = Task { values: pick(&outcome.values, &train), key, keep: false };
            let thresholds = Thresholds::at(&mean_targets(&task.values, width));
            let alone =
                metrics::probabilities(method.prepare(&split, run)?.fit_one(task, run)?.scores);
            Ok(ConfoundFold { of_model: predicted.select(Axis(0), &rows), alone, rows, thresholds })
        })
    }

    /// The scores of one of the two predictions of those folds.
    pub fn scores_by_fold<'a>(
        &'a self,
        folds: &'a [ConfoundFold],
        predictions: fn(&ConfoundFold) -> &Array2<f64>,
    ) -> Scores<'a> {
        let scored = |fold: &'a ConfoundFold| ScoredFold {
            rows: fold.rows.clone(),
            predicted: predictions(fold).view(),
            thresholds: fold.thresholds.clone(),
        };
        Scores {
            source: Source::CrossValidation,
            folds: folds.iter().map(scored).collect(),
            folds_per_repeat: FOLDS,
            truth: &self.outcome.values,
            everyone: &self.design.everyone,
        }
    }
}
