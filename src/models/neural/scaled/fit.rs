//! Chooses the scales that deserve networks.
//!
//! A *task* is one set of labels, and a *candidate* is one chosen scale of one task.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use super::candidate::{Candidate, Feeding};
use super::members::Entrant;
use super::people::ScaledPeople;
use crate::base::{Result, Run};
use crate::engine::Device;
use crate::models::blend::{Blend, Weighing};
use crate::models::fit::{InnerFold, MOST_INNER_FOLDS, inner_folds};
use crate::models::neural::ensemble::require_memory_to_keep;
use crate::models::neural::loaded::LabelFree;
use crate::models::neural::network::Architecture;
use crate::models::scales::{self, Screen, Screening};
use crate::models::{CommonOptions, Fitted, Prepared, Split, Task};
use crate::stats::{largest_first, mean, positions_where};

/// A scale that adds less than this share of what the best one adds is not worth its networks.
const LEAST_SHARE: f64 = 0.15;
/// So many tasks are fitted together as their shares fit into this.
const BYTES_AT_ONCE: usize = 1 << 28;
/// To learn from, left out, and for the test people.
const COPIES_OF_SHARES: usize = 3;

pub struct ScaledEnsemble<'a, A: Architecture> {
    pub(super) architecture: &'a A,
    pub(super) label_free: Arc<LabelFree<A::State>>,
    pub(super) weighing: Weighing,
    pub(super) device: &'a Device,
    pub(super) train: ScaledPeople<'a>,
    pub(super) test: Option<ScaledPeople<'a>>,
    screens: Vec<Screen>,
    /// Members take these in turn.
    pub(super) folds: Vec<InnerFold>,
}

impl<'a, A: Architecture> ScaledEnsemble<'a, A> {
    pub fn new(
        architecture: &'a A,
        common: &CommonOptions,
        split: &'a Split,
        label_free: LabelFree<A::State>,
        cache: Option<&'a A::Cache>,
        run: &Run,
    ) -> Result<Self> {
        let options = architecture.deep_options();
        let cohort = &split.train.cohort;
        let load = |people, input_scale| {
            let model = (architecture, cache);
            ScaledPeople::new(model, &label_free, input_scale, people, split.width, run)
        };
        let train = load(&split.train, None)?;
        let test =
            split.test.as_ref().map(|test| load(test, Some(&train.input_scale))).transpose()?;
        let screening = Screening {
            shape: train.shape,
            inputs: Arc::clone(&train.inputs),
            input_scale: &train.input_scale,
            cohort,
            spec: &scales::specs(&options.features)?[0],
            networks: &label_free.networks,
            folds: inner_folds(cohort, MOST_INNER_FOLDS, common.seed.key())?.into(),
            width: split.width,
        };
        let screens =
            run.map_owned(options.scales(), |_, scale| Screen::new(scale, &screening, run))?;
        Ok(Self {
            architecture,
            weighing: Weighing::favouring_first(common.class_weight),
            device: &split.device,
            folds: inner_folds(cohort, options.members().min(MOST_INNER_FOLDS), common.seed.key())?,
            label_free: label_free.into(),
            train,
            test,
            screens,
        })
    }

    pub(super) fn member_count(&self) -> usize {
        self.architecture.deep_options().ensemble.max(self.folds.len())
    }

    /// The scales whose plain weighted sums earn a weight. There is one at least.
    fn candidates(&self, task: &Task, run: &Run) -> Result<Vec<Candidate>> {
        let fits = run.map_owned(&self.screens, |_, screen| screen.fit(&task.values))?;
        let left_out: Vec<_> = fits.iter().map(|fit| &fit.left_out_scores).collect();
        let weights = Blend::weigh(&left_out, &task.values, self.weighing).weights();
        let sizes = self.label_free.networks.iter().map(|network| network.regions.len() as f64);
        let feeding = Feeding {
            train: &self.train,
            test: self.test.as_ref(),
            usual_size: mean(sizes) as f32,
        };
        let spread = |scores: &&Array2<f64>| scores.std_axis(Axis(0), 0.0).sum();
        let added: Vec<f64> =
            left_out.iter().map(spread).zip(weights).map(|(a, b)| a * b).collect();
        let best = largest_first(&added)[0];
        let is_worth_it = |scale| scale == best || added[scale] > LEAST_SHARE * added[best];
        let chosen = positions_where(0..added.len(), is_worth_it);
        run.map_owned(chosen, |_, scale| {
            let candidate = feeding.candidate(&self.screens[scale], &fits[scale], run)?;
            Ok(Candidate { kernel: candidate.kernel.filter(|_| task.keep), ..candidate })
        })
    }

    fn fit_together(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let mut by_task = run.map_owned(tasks, |_, task| {
            let untrained = |candidate| Entrant { task, candidate, members: Vec::new() };
            Ok(self.candidates(task, run)?.into_iter().map(untrained).collect::<Vec<_>>())
        })?;
        self.train_members(&mut Vec::from_iter(by_task.iter_mut().flatten()), run)?;
        run.map_owned(by_task, |number, trained| self.combine(&tasks[number], trained))
    }
}

impl<A: Architecture> Prepared for ScaledEnsemble<'_, A> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        if tasks.iter().any(|task| task.keep) {
            require_memory_to_keep(self.train.wiring(), self.screens.len() * self.member_count())?;
        }
        let share_count = self.train.inputs.nrows() * self.train.shape.region_count;
        let bytes_per_task = COPIES_OF_SHARES * size_of::<f32>() * share_count * self.screens.len();
        let groups: Vec<_> = tasks.chunks((BYTES_AT_ONCE / bytes_per_task).max(1)).collect();
        let mut fits = Vec::new();
        for (done, group) in groups.iter().enumerate() {
            fits.extend(self.fit_together(group, &run.part(1.0 / (groups.len() - done) as f64))?);
        }
        Ok(fits)
    }
}
