//! Ridge and logistic regression in the eigenbasis of the people's Gram matrix.
//!
//! A *task* is one set of labels. Targets are rows, one or more for each task, and no row's result
//! depends on the rows beside it. A *component* is an eigenvector of the Gram matrix, and the
//! *nuisance* is what is fitted with no penalty: the intercept, and any sites and covariates.

mod by_folds;
mod leave_out;
mod logistic;

use std::ops::{Range, RangeInclusive};

use ndarray::{Array1, Array2, Axis, s};

pub use self::by_folds::{LeftOutFits, RidgeByFolds};
use self::leave_out::Candidate;
use crate::base::linalg::{eigen, gram, orthonormal, product, project_out, to_f32, to_f64};
use crate::base::{Result, Run, memory};
use crate::stats::hypothesis::with_intercept;
use crate::stats::mean;

/// Penalties to choose among, as powers of two times the mean squared length of a person.
const POWERS: RangeInclusive<i32> = -5..=7;
/// An eigenvalue below this share of the largest is taken for rounding in the `f32` Gram matrix.
const LEAST_EIGENVALUE_SHARE: f64 = 1e-6;
/// A squared length below this counts as none, as when all features are constant.
const NEGLIGIBLE_SQUARE: f64 = 1e-20;
/// Keeps a ratio of two zeros at zero.
const LEAST_DIVISOR: f64 = 1e-300;
/// An allowance for each entry of the eigenvectors: six copies in `f64`.
const BYTES_PER_ENTRY: f64 = 48.0;

/// The training people, decomposed once for any number of targets.
pub struct Basis {
    /// People x features, with the nuisance projected out.
    inputs: Array2<f32>,
    /// Orthonormal columns for the intercept and what was removed from the features.
    nuisance: Array2<f64>,
    spectrum: Spectrum,
    /// One for each penalty to try. The last is infinite: it fits the nuisance alone.
    candidates: Vec<Candidate>,
}

/// `inputs inputs' = vectors diag(values) vectors'`, without the negligible eigenvalues.
struct Spectrum {
    values: Array1<f64>,
    /// People x rank.
    vectors: Array2<f64>,
    /// `inputs' vectors`, which comes for free where people outnumber features.
    directions: Option<Array2<f32>>,
    /// The sum of all eigenvalues, which is that of the people's squared lengths.
    trace: f64,
}

impl Spectrum {
    /// Decomposes the smaller of `inputs inputs'` and `inputs' inputs`, which share eigenvalues.
    fn new(inputs: &Array2<f32>, double_precision: bool, run: &Run) -> Result<Self> {
        let (people, features) = inputs.dim();
        let square = gram(if people <= features { inputs.view() } else { inputs.t() }, run)?;
        let (values, vectors) = if double_precision {
            eigen(to_f64(&square).view())?
        } else {
            let (values, vectors) = eigen(square.view())?;
            (to_f64(&values), to_f64(&vectors))
        };
        drop(square);
        let trace = values.sum();
        let largest = values.last().copied().unwrap_or(0.0);
        let least = (LEAST_EIGENVALUE_SHARE * largest).max(NEGLIGIBLE_SQUARE);
        let first = values.iter().position(|&value| value > least).unwrap_or(values.len());
        let values = values.slice(s![first..]).to_owned();
        let vectors = vectors.slice(s![.., first..]).to_owned();
        if people <= features {
            return Ok(Self { values, vectors, directions: None, trace });
        }
        // These are the features' eigenvectors W. The people's are `inputs W / sqrt(values)`.
        let roots = values.mapv(f64::sqrt);
        let directions = Some(to_f32(&(&vectors * &roots)));
        let scaled = to_f32(&(vectors / roots));
        let of_people = to_f64(&product(inputs.view(), scaled.view(), run)?);
        Ok(Self { values, vectors: of_people, directions, trace })
    }

    /// The share of each component that ridge fits: `value / (value + penalty)`.
    fn fitted_shares(&self, penalty: f64) -> Array1<f64> {
        self.values.mapv(|value| value / (value + penalty))
    }
}

/// The fits of several tasks, with a row for each row of their targets.
pub struct Solution {
    /// One for each component; `Basis::feature_weights` turns them into the features' weights.
    pub coefficients: Array2<f64>,
    pub intercepts: Array1<f64>,
    /// Each training person's score from a fit without them.
    pub left_out: Array2<f64>,
    /// Ridge's, for each task.
    pub penalties: Vec<f64>,
}

/// Both are outputs x features.
pub struct FeatureWeights {
    pub weights: Array2<f32>,
    pub pattern: Array2<f32>,
}

impl Basis {
    /// Without a `penalty`, each task will choose its own. `families` are lists of rows.
    ///
    /// What was `removed` from the features is also an unpenalised term here. Otherwise a person
    /// could be told from the others at their site, and leaving one out would favour tiny
    /// penalties.
    pub fn new(
        mut inputs: Array2<f32>,
        removed: &Array2<f64>,
        families: Vec<Vec<usize>>,
        penalty: Option<f64>,
        run: &Run,
    ) -> Result<Self> {
        let (people, features) = inputs.dim();
        let bytes = BYTES_PER_ENTRY * people as f64 * people.min(features) as f64;
        memory::require(bytes, "The linear model")?;
        let nuisance = orthonormal(with_intercept(removed.view()).view());
        project_out(to_f32(&nuisance).view(), &mut inputs);
        // The grid's least penalty leaves enough unfitted for single precision; a user's may not.
        let double_precision = penalty.is_some();
        let spectrum = Spectrum::new(&inputs, double_precision, run)?;
        let mean_square = (spectrum.trace / people as f64).max(NEGLIGIBLE_SQUARE);
        let mut penalties = match penalty {
            Some(penalty) => vec![penalty],
            None => POWERS.map(|power| 2f64.powi(power) * mean_square).collect(),
        };
        penalties.push(f64::INFINITY);
        let candidates = Candidate::for_penalties(&penalties, &spectrum, &nuisance, &families)?;
        Ok(Self { inputs, nuisance, spectrum, candidates })
    }

    /// The number of components.
    pub fn rank(&self) -> usize {
        self.spectrum.values.len()
    }

    /// `others inputs' vectors`: new people's rows, which times the coefficients give their scores.
    pub fn coordinates(&self, others: &Array2<f32>, run: &Run) -> Result<Array2<f64>> {
        let coordinates = match &self.spectrum.directions {
            Some(directions) => product(others.view(), directions.view(), run)?,
            None => {
                let kernel = product(others.view(), self.inputs.t(), run)?;
                product(kernel.view(), to_f32(&self.spectrum.vectors).view(), run)?
            }
        };
        Ok(to_f64(&coordinates))
    }

    /// For coefficients as columns: the features' weights and activation pattern, both as rows.
    ///
    /// The weights are `w = inputs' vectors coefficients`. The pattern is `inputs' inputs w`
    /// (Haufe et al. 2014), scaled to give scores as large as the weights do. It is taken of what
    /// the orthonormal `confounds` leave of the scores, or it would mostly be theirs.
    pub fn feature_weights(
        &self,
        coefficients: &Array2<f64>,
        confounds: &Array2<f64>,
    ) -> FeatureWeights {
        let values = self.spectrum.values.view().insert_axis(Axis(1));
        let to_features = |by_component: &Array2<f64>| {
            to_f32(&self.spectrum.vectors.dot(by_component)).t().dot(&self.inputs)
        };
        let mut scores = self.spectrum.vectors.dot(&(coefficients * &values));
        project_out(confounds.view(), &mut scores);
        let fitted = self.spectrum.vectors.t().dot(&scores);
        let norm =
            |scores: &Array2<f64>| scores.iter().map(|score| score * score).sum::<f64>().sqrt();
        let scale = norm(&fitted) / norm(&(&fitted * &values)).max(LEAST_DIVISOR);
        FeatureWeights {
            weights: to_features(coefficients),
            pattern: to_features(&(fitted * scale)),
        }
    }

    /// Ridge regression: for a target y, the coefficients are `vectors' y / (values + penalty)`.
    ///
    /// Each task has `rows_per_task` rows of `truth`, and takes the penalty whose left-out errors
    /// have the least sum of squares.
    pub fn ridge(&self, truth: &Array2<f64>, rows_per_task: usize) -> Solution {
        let Spectrum { values, vectors, .. } = &self.spectrum;
        let task_count = truth.nrows() / rows_per_task;
        let adjusted = truth - &truth.dot(&self.nuisance).dot(&self.nuisance.t());
        let components = adjusted.dot(vectors);
        let (nuisance_only, candidates) =
            self.candidates.split_last().expect("two candidates at least");

        let mut best_errors = adjusted.clone();
        let mut least_losses = vec![f64::INFINITY; task_count];
        let mut penalties = vec![candidates[0].penalty; task_count];
        for candidate in candidates {
            let shares = self.spectrum.fitted_shares(candidate.penalty);
            let residuals = &adjusted - &(&components * &shares).dot(&vectors.t());
            let errors = candidate.left_out_errors(&residuals);
            for (task, task_errors) in errors.axis_chunks_iter(Axis(0), rows_per_task).enumerate() {
                let loss: f64 = task_errors.iter().map(|error| error * error).sum();
                if loss < least_losses[task] {
                    least_losses[task] = loss;
                    penalties[task] = candidate.penalty;
                    best_errors
                        .slice_mut(s![task_rows(task, rows_per_task), ..])
                        .assign(&task_errors);
                }
            }
        }

        let coefficients = Array2::from_shape_fn(components.dim(), |(row, component)| {
            components[[row, component]] / (values[component] + penalties[row / rows_per_task])
        });
        let intercepts: Array1<f64> =
            truth.rows().into_iter().map(|row| mean(row.iter().copied())).collect();
        // A score is what the features add to the nuisance: the fall in the left-out error.
        let left_out = nuisance_only.left_out_errors(&adjusted) - best_errors
            + intercepts.view().insert_axis(Axis(1));
        Solution { coefficients, intercepts, left_out, penalties }
    }
}

/// A task's rows among the targets of all tasks.
fn task_rows(task: usize, rows_per_task: usize) -> Range<usize> {
    task * rows_per_task..(task + 1) * rows_per_task
}
