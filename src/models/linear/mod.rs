//! `linear`: ridge or L2 logistic regression. One decomposition of a fold serves every permutation.

mod solve;

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, s};

use self::solve::Basis;
use super::blend::Blend;
use super::{Explained, Fitted, Method, Model, Prepared, Split, Task, targets};
use crate::base::linalg::{double, reciprocal, rescale, single};
use crate::base::{Opt, Options, Result, Run, State, Type, tree};
use crate::cohort::folds::Kinship;
use crate::features::{self, Features, People, Spec, design};

pub const MODEL: Model = Model {
    name: "linear",
    title: "a linear model",
    citation: "Dadi K et al. (2019). Benchmarking functional connectome-based predictive models for resting-state fMRI. NeuroImage 192, 115-134.",
    options: &[&features::options("tangent", "tangent"), OPTIONS],
    build: |options| Ok(Box::new(Linear::new(Spec::all(options)?, options))),
};

const OPTIONS: &[Opt] = &[
    Opt::new("solver", Type::Choice(&["ridge", "logistic"]), "ridge", "The loss; a continuous target always takes ridge").reference("logistic"),
    Opt::new("penalty", Type::Real(0.0, 1e12), "0", "The L2 penalty (scikit-learn's alpha, or 1/C); 0 chooses it by leaving one training person or family out").reference("1"),
    Opt::new("standardise", Type::Flag, "false", "Scale each feature to unit variance"),
    Opt::new("unit_length", Type::Flag, "true", "Scale each person's centred features to unit length").reference("false"),
    Opt::new("calibrate", Type::Flag, "true", "Scale the scores by leave-one-out predictions; ridge on classes always does").reference("false"),
];

pub struct Linear {
    specs: Vec<Spec>,
    logistic: bool,
    penalty: Option<f64>,
    standardise: bool,
    unit_length: bool,
    calibrate: bool,
    balanced: bool,
}

impl Linear {
    fn new(specs: Vec<Spec>, options: &Options) -> Self {
        Self {
            specs,
            logistic: options.is("solver", "logistic"),
            penalty: options.number("penalty").filter(|&penalty| penalty > 0.0),
            standardise: options.flag("standardise"),
            unit_length: options.flag("unit_length"),
            calibrate: options.flag("calibrate"),
            balanced: options.is("class_weight", "balanced"),
        }
    }

    /// Ridge on site, age, sex and motion alone.
    pub fn on_confounds() -> Self {
        Self {
            specs: vec![Spec::CONFOUNDS],
            logistic: false,
            penalty: None,
            standardise: true,
            unit_length: false,
            calibrate: true,
            balanced: false,
        }
    }

    /// All channels side by side, each centred and scaled.
    fn inputs(&self, channels: &[Arc<Features>]) -> Array2<f32> {
        let scaled = |(spec, features): (&Spec, &Arc<Features>)| {
            let mut values = features.values.clone();
            let scale = if self.standardise || !spec.is_edges() {
                reciprocal(&features.spread)
            } else {
                Array1::ones(values.ncols())
            };
            rescale(&mut values, &features.mean, &scale);
            for mut row in values.rows_mut().into_iter().filter(|_| self.unit_length) {
                let length = row.dot(&row).sqrt();
                row /= length.max(1e-20);
            }
            values
        };
        let parts = self.specs.iter().zip(channels).map(scaled);
        parts
            .reduce(|all, next| {
                ndarray::concatenate![Axis(1), all, next].as_standard_layout().into_owned()
            })
            .expect("one channel at least")
    }

    /// People's inputs, less the training people's mean.
    fn centred_inputs(&self, state: &State, people: &People, run: &Run) -> Result<Array2<f32>> {
        let inputs = self.inputs(&people.channels(&self.specs, Some(state), run)?);
        let centre = state.vector("centre", inputs.ncols())?;
        Ok(inputs - centre)
    }
}

/// Two classes need one column, the log odds; it is spread over both here.
fn widen(scores: Array2<f64>, width: usize) -> Array2<f64> {
    if width == 2 { scores.dot(&ndarray::array![[-0.5, 0.5]]) } else { scores }
}

impl Method for Linear {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let (train, channels) =
            (&split.train.cohort, split.train.channels(&self.specs, None, run)?);
        let inputs = self.inputs(&channels);
        let state = features::store(&channels)
            .with("centre", crate::base::linalg::column_moments(inputs.view()).0);
        let removed = match self.specs[0] == Spec::CONFOUNDS {
            true => Array2::zeros((train.size(), 0)),
            false => design::nuisance(train, self.specs[0].harmonise)?,
        };
        let families = Kinship::of(train).families.iter().map(|family| family.concat()).collect();
        let basis = Basis::new(
            inputs,
            &removed,
            families,
            self.penalty.map(|penalty| {
                if self.logistic && split.width > 1 { 4.0 * penalty } else { penalty }
            }),
            run,
        )?;
        let test = split
            .test
            .as_ref()
            .map(|test| basis.coordinates(&self.centred_inputs(&state, test, run)?, run))
            .transpose()?;
        let test = test.unwrap_or_else(|| Array2::zeros((0, basis.rank())));
        Ok(Box::new(Decomposed { linear: self, width: split.width, state, basis, test }))
    }

    fn predict(
        &self,
        state: &State,
        people: &People,
        width: usize,
        run: &Run,
    ) -> Result<Array2<f64>> {
        let inputs = self.centred_inputs(state, people, run)?;
        let weights = double(&state.matrix("weights", width, inputs.ncols())?);
        let scores = Array2::from_shape_fn((inputs.nrows(), width), |(person, class)| {
            double(&inputs.row(person)).dot(&weights.row(class))
        });
        Ok(Blend::restore(state, 1, width)?
            .apply(&[&(scores + double(&state.vector("intercept", width)?))]))
    }

    /// The activation pattern (Haufe et al. 2014), times how far held-out people bear it out.
    fn explain(
        &self,
        state: &State,
        people: &People,
        contrast: &Array2<f64>,
        _: bool,
        run: &Run,
    ) -> Result<Explained> {
        let (inputs, width) = (self.centred_inputs(state, people, run)?, contrast.ncols());
        let borne_out =
            single(contrast).t().dot(&inputs) * state.matrix("pattern", width, inputs.ncols())?;
        let shares =
            double(&borne_out.sum_axis(Axis(0))) * Blend::restore(state, 1, width)?.weights[0];
        let (regions, edges) = (people.cohort.regions(), people.cohort.edge_count());
        let (mut explained, mut start) = (Explained::default(), 0);
        for spec in &self.specs {
            let (total, length, blocks) = if spec.is_edges() {
                (&mut explained.edges, edges, 1)
            } else {
                (&mut explained.regions, regions, 2)
            };
            if total.is_empty() {
                *total = Array1::zeros(length);
            }
            for _ in 0..blocks {
                *total += &shares.slice(s![start..start + length]);
                start += length;
            }
        }
        Ok(explained)
    }

    fn is_deep(&self) -> bool {
        false
    }
}

struct Decomposed<'a> {
    linear: &'a Linear,
    width: usize,
    state: State,
    basis: Basis,
    /// The test people in the basis.
    test: Array2<f64>,
}

impl Prepared for Decomposed<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let groups: Vec<&[Task]> = tasks.chunks(64).collect();
        Ok(run
            .each(groups.len(), |group, run| self.fit_together(groups[group], run))?
            .into_iter()
            .flatten()
            .collect())
    }
}

impl Decomposed<'_> {
    fn fit_together(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let Self { linear, width, basis, .. } = self;
        let (width, columns) = (*width, if self.width == 2 { 1 } else { self.width });
        let mut truth = Array2::zeros((0, tasks[0].values.len()));
        for task in tasks {
            truth
                .append(Axis(0), targets(&task.values, width).t().slice(s![width - columns.., ..]))
                .expect("equal sizes");
        }
        let mut solution = basis.ridge(&truth, columns);
        let logistic = linear.logistic && width > 1;
        if logistic {
            let emphasis: Vec<_> = tasks
                .iter()
                .map(|task| super::weights(&task.values, width, linear.balanced))
                .collect();
            basis.logistic(&truth, &emphasis, &mut solution, run)?;
        }
        let predicted = solution.coefficients.dot(&self.test.t())
            + solution.intercepts.view().insert_axis(Axis(1));
        let finish = |(number, task): (usize, &Task)| {
            let own = |rows: &Array2<f64>| {
                widen(
                    rows.slice(s![number * columns..(number + 1) * columns, ..]).t().to_owned(),
                    width,
                )
            };
            let inner = own(&solution.left_out);
            let calibrated = linear.calibrate || width > 1 && !logistic;
            let blend = if calibrated {
                Blend::fit(&[&inner], &task.values, linear.balanced, 1.0)
            } else {
                Blend::identity(width)
            };
            let state = task.keep.then(|| {
                let (weights, pattern) = basis.weights(&own(&solution.coefficients));
                let intercept =
                    own(&solution.intercepts.clone().insert_axis(Axis(1))).remove_axis(Axis(0));
                blend
                    .store(self.state.clone())
                    .with("weights", weights)
                    .with("pattern", pattern)
                    .with("intercept", single(&intercept))
            });
            let notes =
                tree! { "penalty": solution.penalties[number] / if logistic { 4.0 } else { 1.0 } };
            Fitted {
                scores: blend.apply(&[&own(&predicted)]),
                inner: Some(blend.apply(&[&inner])),
                state,
                notes,
            }
        };
        Ok(tasks.iter().enumerate().map(finish).collect())
    }
}
