//! Fits one scale for a stack. Its weights are the mean of those of the inner folds.

use std::sync::Arc;

use ndarray::Array2;

use super::MemberOptions;
use super::predictor::{FittedScale, InputState, ScaleState};
use crate::base::linalg::to_f64;
use crate::base::state::Entries;
use crate::base::{Result, Run};
use crate::features::{self, Spec};
use crate::models::blend::Blend;
use crate::models::fit::{MOST_INNER_FOLDS, as_scores, inner_folds};
use crate::models::scales::{InputShape, Scale, Screen, Screening, input_scale, standardised};
use crate::models::{CommonOptions, FitNotes, Fitted, Method, Predictor, Prepared, Split, Task};

pub struct OneScale {
    pub options: MemberOptions,
    pub common: CommonOptions,
    pub specs: Vec<Spec>,
}

impl Method for OneScale {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let train = &split.train.cohort;
        let given = self.options.networks.of(train, None)?;
        let derived = given.is_none();
        let networks = match (given, self.options.scale) {
            (Some(given), _) => given,
            (None, Scale::Networks | Scale::Nonlinear) => features::networks::derive(train)?,
            (None, Scale::All | Scale::Edges | Scale::Regions) => Vec::new(),
        };
        let kinds = split.train.fit_features(&self.specs, run)?;
        let input_scale = input_scale(&kinds);
        let screening = Screening {
            shape: InputShape::of(&kinds),
            inputs: standardised(&kinds, &input_scale)?.into(),
            input_scale: &input_scale,
            cohort: train,
            spec: &self.specs[0],
            networks: &networks,
            folds: inner_folds(train, MOST_INNER_FOLDS, self.common.seed.key())?.into(),
            width: split.width,
        };
        let screen = Screen::new(self.options.scale, &screening, run)?;
        let state = InputState {
            features: kinds.iter().map(|features| Arc::clone(&features.state)).collect(),
            products: screen.products().map(|products| products.state()),
            input_scale,
            networks,
            derived,
        };
        let test = split.test.as_ref().map(|test| state.features_of(&self.specs, test, run));
        let test = test.transpose()?;
        Ok(Box::new(PreparedScale {
            method: self,
            state: state.into(),
            screen,
            test,
            width: split.width,
        }))
    }

    fn restore(&self, entries: &Entries, width: usize) -> Result<Box<dyn Predictor>> {
        let state: ScaleState = entries.read()?;
        state.blend.check(1, width)?;
        Ok(Box::new(FittedScale { scale: self.options.scale, specs: self.specs.clone(), state }))
    }

    fn is_deep(&self) -> bool {
        false
    }
}

struct PreparedScale<'a> {
    method: &'a OneScale,
    state: Arc<InputState>,
    screen: Screen,
    /// The test people x what the weights multiply.
    test: Option<Array2<f32>>,
    width: usize,
}

impl Prepared for PreparedScale<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        run.each(tasks.len(), |task, _| self.fit_task(&tasks[task]))
    }
}

impl PreparedScale<'_> {
    fn fit_task(&self, task: &Task) -> Result<Fitted> {
        let screened = self.screen.fit(&task.values)?;
        let weights = match self.screen.products() {
            Some(_) => screened.mean_weights(),
            None => self.screen.mean_kernel(&screened).weights,
        };
        let left_out = &screened.left_out_scores;
        let blend = Blend::fit(&[left_out], &task.values, self.method.common.class_weight);
        let sums = match &self.test {
            Some(test) => to_f64(&test.dot(&weights.t())),
            None => Array2::zeros((0, weights.nrows())),
        };
        let mut fitted = Fitted {
            scores: blend.apply(&[&as_scores(sums, self.width)]),
            left_out_scores: Some(blend.apply(&[left_out])),
            predictor: None,
            notes: FitNotes::default(),
        };
        if task.keep {
            fitted.predictor = Some(Box::new(FittedScale {
                scale: self.screen.scale,
                specs: self.method.specs.clone(),
                state: ScaleState { inputs: Arc::clone(&self.state), weights, blend },
            }));
        }
        Ok(fitted)
    }
}
