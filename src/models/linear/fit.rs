//! Fits the linear model: the training people are decomposed once, and each task is then cheap.
//!
//! A *task* is one set of labels, and `width` the number of classes, or 1 for a continuous target.
//! Tasks are solved in groups, with their targets stacked as rows.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inputs::{InputState, Inputs};
use super::predictor::{FittedLinear, LinearState};
use super::solve::{Basis, FeatureWeights, Solution};
use crate::base::linalg::{column_moments, to_f32};
use crate::base::state::Entries;
use crate::base::{Result, Run};
use crate::cohort::folds::Kinship;
use crate::features::terms;
use crate::models::blend::Blend;
use crate::models::common::ClassWeight;
use crate::models::fit::{as_scores, label_columns, loss_weights};
use crate::models::{FitNotes, Fitted, Method, Predictor, Prepared, Split, Task, targets};

/// The logistic loss curves a quarter as much as the squared one, so it takes a quarter of the
/// penalty for the same shrinkage.
const RIDGE_PER_LOGISTIC_PENALTY: f64 = 4.0;
/// So many tasks are solved in one matrix product.
const TASKS_AT_ONCE: usize = 64;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    Ridge,
    Logistic,
}

pub struct Linear {
    pub inputs: Inputs,
    pub solver: Solver,
    /// None to choose it by leaving one family out.
    pub penalty: Option<f64>,
    pub calibrate: bool,
    pub class_weight: ClassWeight,
}

impl Method for Linear {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let train = &split.train.cohort;
        let channels = split.train.fit_features(&self.inputs.specs, run)?;
        let inputs = self.inputs.side_by_side(&channels);
        let centre = column_moments(inputs.view()).mean;
        let features = channels.iter().map(|channel| Arc::clone(&channel.state)).collect();
        let state = Arc::new(InputState { features, centre });

        let is_logistic = self.solver == Solver::Logistic && split.width > 1;
        let penalty_factor = if is_logistic { RIDGE_PER_LOGISTIC_PENALTY } else { 1.0 };
        let ridge_penalty = self.penalty.map(|penalty| penalty_factor * penalty);
        let families = Kinship::of(train).rows_by_family();
        let removed = self.inputs.specs[0].removed_columns(train)?;
        let basis = Basis::new(inputs, &removed, families, ridge_penalty, run)?;
        let test = match &split.test {
            Some(test) => basis.coordinates(&self.inputs.centred(&state, test, run)?, run)?,
            None => Array2::zeros((0, basis.rank())),
        };
        let width = split.width;
        let confounds = terms::basis(train, &train.roles.adjusted)?;
        Ok(Box::new(Decomposed { linear: self, width, is_logistic, state, basis, confounds, test }))
    }

    fn restore(&self, entries: &Entries, width: usize) -> Result<Box<dyn Predictor>> {
        let state: LinearState = entries.read()?;
        state.check(width)?;
        Ok(Box::new(FittedLinear { inputs: self.inputs.clone(), state }))
    }

    fn is_deep(&self) -> bool {
        false
    }
}

struct Decomposed<'a> {
    linear: &'a Linear,
    width: usize,
    is_logistic: bool,
    state: Arc<InputState>,
    basis: Basis,
    /// Orthonormal columns for the training people's.
    confounds: Array2<f64>,
    /// The test people in the basis.
    test: Array2<f64>,
}

impl Prepared for Decomposed<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let groups: Vec<&[Task]> = tasks.chunks(TASKS_AT_ONCE).collect();
        let fits = run.each(groups.len(), |group, run| self.fit_together(groups[group], run))?;
        Ok(fits.into_iter().flatten().collect())
    }
}

impl Decomposed<'_> {
    /// How many targets one task has to fit. Two classes need only one, the log odds.
    fn rows_per_task(&self) -> usize {
        label_columns(self.width)
    }

    /// One task's rows of an array with rows for all, as columns: one for each output.
    fn columns_of(&self, task: usize, rows: ArrayView2<f64>) -> Array2<f64> {
        let count = self.rows_per_task();
        let columns = rows.slice(s![task * count..(task + 1) * count, ..]).t().to_owned();
        as_scores(columns, self.width)
    }

    fn fit_together(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let first_fitted_class = self.width - self.rows_per_task();
        let mut truth = Array2::zeros((0, tasks[0].values.len()));
        for task in tasks {
            let targets = targets(&task.values, self.width).reversed_axes();
            truth
                .append(Axis(0), targets.slice(s![first_fitted_class.., ..]))
                .expect("equal sizes");
        }
        let mut solution = self.basis.ridge(&truth, self.rows_per_task());
        if self.is_logistic {
            let weigh =
                |task: &Task| loss_weights(&task.values, self.width, self.linear.class_weight);
            let person_weights: Vec<_> = tasks.iter().map(weigh).collect();
            self.basis.logistic(&truth, &person_weights, &mut solution, run)?;
        }
        let predicted = solution.coefficients.dot(&self.test.t())
            + solution.intercepts.view().insert_axis(Axis(1));
        let finish = |(number, task)| self.finish(number, task, &solution, &predicted);
        Ok(tasks.iter().enumerate().map(finish).collect())
    }

    /// Calibrates one task's part of a group's solution and of its predictions for the test people.
    fn finish(
        &self,
        number: usize,
        task: &Task,
        solution: &Solution,
        predicted: &Array2<f64>,
    ) -> Fitted {
        let left_out = self.columns_of(number, solution.left_out.view());
        // Ridge's scores for classes are no logits until they are calibrated.
        let is_ridge_on_classes = self.width > 1 && !self.is_logistic;
        let blend = if self.linear.calibrate || is_ridge_on_classes {
            Blend::fit(&[&left_out], &task.values, self.linear.class_weight)
        } else {
            Blend::identity(self.width)
        };
        let penalty_factor = if self.is_logistic { RIDGE_PER_LOGISTIC_PENALTY } else { 1.0 };
        let penalty = Some(solution.penalties[number] / penalty_factor);
        Fitted {
            scores: blend.apply(&[&self.columns_of(number, predicted.view())]),
            left_out_scores: Some(blend.apply(&[&left_out])),
            predictor: task.keep.then(|| self.predictor(number, solution, blend)),
            notes: FitNotes { penalty, ..FitNotes::default() },
        }
    }

    fn predictor(&self, task: usize, solution: &Solution, blend: Blend) -> Box<dyn Predictor> {
        let coefficients = self.columns_of(task, solution.coefficients.view());
        let FeatureWeights { weights, pattern } =
            self.basis.feature_weights(&coefficients, &self.confounds);
        let intercepts = solution.intercepts.view().insert_axis(Axis(1));
        let intercept = to_f32(&self.columns_of(task, intercepts).row(0));
        let inputs = Arc::clone(&self.state);
        let state = LinearState { inputs, weights, pattern, intercept, blend };
        Box::new(FittedLinear { inputs: self.linear.inputs.clone(), state })
    }
}
