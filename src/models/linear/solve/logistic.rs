//! Logistic regression: the least `sum_i emphasis_i cross_entropy_i + penalty |w|^2 / 2`.
//!
//! The columns of the design `[vectors sqrt(values), 1]` are orthogonal, so each weight has its own
//! bound on the curvature, whose reciprocal is a safe step. The steps follow Nesterov's method,
//! restarted whenever they lead uphill (O'Donoghue and Candes 2015).
//!
//! A *task* is one set of labels, and a person's *emphasis* is their weight in its loss.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::{Basis, LEAST_DIVISOR, Solution, task_rows};
use crate::base::{Result, Run};
use crate::stats::metrics::probabilities;

/// Ridge's penalty over the logistic one that shrinks as much. Near a score of zero, the
/// cross-entropy has a quarter of the curvature of half a squared error.
const RIDGE_PENALTY_RATIO: f64 = 4.0;
/// The greatest curvature of the cross-entropy for two classes: `p (1 - p)` at one half.
const BINARY_CURVATURE: f64 = 0.25;
/// The same for more classes (Bohning 1992).
const SOFTMAX_CURVATURE: f64 = 0.5;
/// A task is done once `gradient . step`, about what a step gains, is below this for each person.
const TOLERANCE: f64 = 1e-12;
/// Steps after which the weights reached are taken.
const MOST_STEPS: usize = 5000;

impl Basis {
    /// Replaces ridge's solution by the logistic one with a quarter of its penalty.
    /// `emphasis` holds each task's weight for each person.
    pub fn logistic(
        &self,
        truth: &Array2<f64>,
        emphasis: &[Array1<f64>],
        solution: &mut Solution,
        run: &Run,
    ) -> Result<()> {
        let values = &self.spectrum.values;
        let weights = self.minimise(truth, emphasis, &solution.penalties, run)?;
        let coefficients = &weights.slice(s![.., ..self.rank()]) / &values.mapv(f64::sqrt);
        let intercepts = weights.column(self.rank()).to_owned();
        // Ridge's left-out scores stand in for these, brought to the same size by the
        // least-squares slope of the logistic fit on ridge's.
        let ridge_fits = &solution.coefficients * values;
        for (row, mut left_out) in solution.left_out.rows_mut().into_iter().enumerate() {
            let ridge_fit = ridge_fits.row(row);
            let fit = &coefficients.row(row) * values;
            let slope = fit.dot(&ridge_fit) / ridge_fit.dot(&ridge_fit).max(LEAST_DIVISOR);
            left_out
                .mapv_inplace(|score| (score - solution.intercepts[row]) * slope + intercepts[row]);
        }
        solution.coefficients = coefficients;
        solution.intercepts = intercepts;
        Ok(())
    }

    /// For each row of `truth`, the weights of the design's columns; the last is the intercept.
    /// The unfinished tasks share each step's two matrix products.
    fn minimise(
        &self,
        truth: &Array2<f64>,
        emphasis: &[Array1<f64>],
        ridge_penalties: &[f64],
        run: &Run,
    ) -> Result<Array2<f64>> {
        let people = truth.ncols();
        let rows_per_task = truth.nrows() / emphasis.len();
        let values = &self.spectrum.values;
        let components = &self.spectrum.vectors * &values.mapv(f64::sqrt);
        let design = ndarray::concatenate![Axis(1), components, Array2::ones((people, 1))];
        let mut weights = Array2::zeros((truth.nrows(), design.ncols()));
        // The weights carried on by their momentum, which is where each gradient is taken.
        let mut ahead = weights.clone();
        let mut active: Vec<Task> = (0..emphasis.len())
            .map(|task| {
                Task::new(task_rows(task, rows_per_task), &emphasis[task], ridge_penalties[task])
            })
            .collect();
        for _ in 0..MOST_STEPS {
            run.check()?;
            let rows: Vec<usize> = active.iter().flat_map(|task| task.rows.clone()).collect();
            let mut scores = ahead.select(Axis(0), &rows).dot(&design.t());
            for (task, task_scores) in
                active.iter().zip(scores.axis_chunks_iter_mut(Axis(0), rows_per_task))
            {
                task.replace_by_slopes(task_scores, truth);
            }
            let slopes = scores;
            let gradients = slopes.dot(&design);
            for (task, task_gradients) in
                active.iter_mut().zip(gradients.axis_chunks_iter(Axis(0), rows_per_task))
            {
                task.step(task_gradients, values, &mut weights, &mut ahead);
            }
            active.retain(|task| task.gain > TOLERANCE * people as f64);
            if active.is_empty() {
                break;
            }
        }
        Ok(weights)
    }
}

/// One task's problem, and the state of its descent.
struct Task<'a> {
    /// Its rows of the targets and the weights: one for two classes, else one for each class.
    rows: Range<usize>,
    emphasis: &'a Array1<f64>,
    penalty: f64,
    /// A bound on the curvature of any person's loss.
    curvature: f64,
    steps_since_restart: f64,
    /// The last step's `gradient . step`.
    gain: f64,
}

impl<'a> Task<'a> {
    fn new(rows: Range<usize>, emphasis: &'a Array1<f64>, ridge_penalty: f64) -> Self {
        let most_emphasis = emphasis.fold(0.0, |most: f64, &weight| most.max(weight));
        let curvature = if rows.len() == 1 { BINARY_CURVATURE } else { SOFTMAX_CURVATURE };
        Self {
            rows,
            emphasis,
            penalty: ridge_penalty / RIDGE_PENALTY_RATIO,
            curvature: most_emphasis * curvature,
            steps_since_restart: 0.0,
            gain: f64::INFINITY,
        }
    }

    /// Replaces each of the task's scores by the loss's slope there: `emphasis (p - truth)`.
    fn replace_by_slopes(&self, mut scores: ArrayViewMut2<f64>, truth: &Array2<f64>) {
        if self.rows.len() == 1 {
            scores.mapv_inplace(|score| 1.0 / (1.0 + (-score).exp()));
        } else {
            probabilities(scores.t().to_owned()).t().assign_to(&mut scores);
        }
        scores -= &truth.slice(s![self.rows.clone(), ..]);
        scores *= self.emphasis;
    }

    /// Moves the task's `weights` to one step downhill from `ahead`, where the loss has these
    /// gradients, and `ahead` further on by the momentum: `k / (k + 3)` of the move after k steps.
    fn step(
        &mut self,
        gradients: ArrayView2<f64>,
        eigenvalues: &Array1<f64>,
        weights: &mut Array2<f64>,
        ahead: &mut Array2<f64>,
    ) {
        let people = self.emphasis.len() as f64;
        let momentum = self.steps_since_restart / (self.steps_since_restart + 3.0);
        let mut uphill = 0.0;
        let mut gain = 0.0;
        for ((output, column), loss_gradient) in gradients.indexed_iter() {
            let entry = [self.rows.start + output, column];
            // The column after the components is the intercept's: all ones, and not penalised.
            let squared_length = eigenvalues.get(column).copied().unwrap_or(people);
            let penalty = if column < eigenvalues.len() { self.penalty } else { 0.0 };
            let gradient = loss_gradient + penalty * ahead[entry];
            let step = gradient / (self.curvature * squared_length + penalty);
            let moved = ahead[entry] - step - weights[entry];
            uphill += gradient * moved;
            gain += gradient * step;
            weights[entry] += moved;
            ahead[entry] = weights[entry] + momentum * moved;
        }
        self.steps_since_restart = if uphill > 0.0 { 0.0 } else { self.steps_since_restart + 1.0 };
        self.gain = gain;
    }
}
