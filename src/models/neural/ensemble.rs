//! Fits an ensemble for each task of a split: members are trained, averaged and calibrated.
//!
//! A *member* is one network, and a *task* one set of labels. To calibrate, each member leaves out
//! one fold of the training people, and a [`Blend`] is fitted to the scores that they get from
//! members that did not see them.

use std::sync::Arc;

use ndarray::Array2;

use super::job::{Job, OwnBlocks, Scorer, TrainedMember};
use super::left_out::pool_left_out;
use super::loaded::{LabelFree, Loaded};
use super::network::{Architecture, Wiring};
use super::output::{Output, TargetScale, mean_of};
use super::predictor::{FittedNetwork, NetworkState};
use super::training::Training;
use super::weights::EnsembleWeights;
use crate::base::{Result, Run, memory};
use crate::engine::Device;
use crate::models::blend::{Blend, Weighing};
use crate::models::common::ClassWeight;
use crate::models::fit::{InnerFold, MOST_INNER_FOLDS, inner_folds};
use crate::models::{CommonOptions, FitNotes, Fitted, Predictor, Prepared, Split, Task};

/// A kept weight is a single-precision number in three places: as trained, as stored and in use.
const BYTES_PER_KEPT_WEIGHT: f64 = 12.0;

pub struct Ensemble<'a, A: Architecture> {
    architecture: &'a A,
    label_free: Arc<LabelFree<A::State>>,
    class_weight: ClassWeight,
    device: &'a Device,
    train: Loaded<'a>,
    test: Option<Loaded<'a>>,
    /// Members take these in turn. Without calibration there is one, which keeps everyone.
    folds: Vec<InnerFold>,
    member_count: usize,
}

impl<'a, A: Architecture> Ensemble<'a, A> {
    pub fn new(
        architecture: &'a A,
        common: &CommonOptions,
        split: &'a Split,
        label_free: LabelFree<A::State>,
        train: Loaded<'a>,
        test: Option<Loaded<'a>>,
    ) -> Result<Self> {
        let options = architecture.deep_options();
        let cohort = &split.train.cohort;
        let folds = if options.calibrate {
            inner_folds(cohort, options.members().min(MOST_INNER_FOLDS), common.seed.key())?
        } else {
            vec![InnerFold { kept: (0..cohort.size()).collect(), left_out: Vec::new() }]
        };
        Ok(Self {
            architecture,
            label_free: label_free.into(),
            class_weight: common.class_weight,
            device: &split.device,
            train,
            test,
            member_count: options.ensemble.max(folds.len()),
            folds,
        })
    }

    /// For each task, its members.
    fn train(&self, tasks: &[Task], run: &Run) -> Result<Vec<Vec<TrainedMember>>> {
        let tables = self.train.tables.views();
        let options = self.architecture.deep_options();
        let is_nonlinear = false;
        let training = Training {
            schedule: &options.schedule,
            length: options.length(is_nonlinear),
            class_weight: self.class_weight,
            device: self.device,
            wiring: self.train.wiring(),
            tables: &tables,
            folds: &self.folds,
            member_count: self.member_count,
            on_training: options.calibrate.then(|| scorer(&self.train)).transpose()?,
            on_test: self.test.as_ref().map(scorer).transpose()?,
        };
        let mut jobs = Vec::new();
        for &Task { ref values, key, keep } in tasks {
            jobs.push(Job { values, key, keep, own_blocks: OwnBlocks::default() });
        }
        training.train(&jobs, run)
    }

    /// One task's fit, from its trained members.
    fn combine(&self, task: &Task, members: &[TrainedMember]) -> Result<Fitted> {
        let (output, left_out_scores) = self.calibrate(task, members);
        let scores = output.apply(mean_of(members.iter().map(|member| &member.test_scores)));
        let derived_networks = self.label_free.derived_networks();
        let notes = FitNotes { derived_networks, ..members[0].notes.clone() };
        let predictor = if task.keep { Some(self.predictor(members, output)?) } else { None };
        Ok(Fitted { scores, left_out_scores, predictor, notes })
    }

    /// What turns the members' mean into final scores, and if they left people out, those people's.
    fn calibrate(&self, task: &Task, members: &[TrainedMember]) -> (Output, Option<Array2<f64>>) {
        let width = self.train.output_count;
        let target = TargetScale::of(&task.values, width);
        if !self.architecture.deep_options().calibrate {
            return (Output { target, blend: Blend::identity(width) }, None);
        }
        let by_member = members.iter().map(|member| &member.training_scores);
        let left_out = pool_left_out(by_member, &self.folds);
        let scores = target.to_original_units(left_out.scores);
        let weighing = Weighing { gain: left_out.gain, ..Weighing::evenly(self.class_weight) };
        let for_ensemble = Blend::weigh(&[&scores], &task.values, weighing);
        let for_left_out = Blend::fit(&[&scores], &task.values, self.class_weight);
        (Output { target, blend: for_ensemble }, Some(for_left_out.apply(&[&scores])))
    }

    fn predictor(&self, members: &[TrainedMember], output: Output) -> Result<Box<dyn Predictor>> {
        let weights: Vec<_> = members.iter().filter_map(|member| member.weights.as_ref()).collect();
        let ensemble =
            EnsembleWeights::new(self.train.wiring().smallest_plan()?.parameters(), &weights);
        let state = NetworkState { label_free: Arc::clone(&self.label_free), ensemble, output };
        Ok(Box::new(FittedNetwork { architecture: self.architecture.clone(), state }))
    }
}

fn scorer<'a>(people: &'a Loaded) -> Result<Scorer<'a>> {
    Scorer::new(people.wiring(), people.tables.views())
}

pub fn require_memory_to_keep(wiring: Wiring, member_count: usize) -> Result<()> {
    let plan = wiring.smallest_plan()?;
    let weight_count = plan.parameters().last().map_or(0, |last| last.range.end);
    let bytes = BYTES_PER_KEPT_WEIGHT * weight_count as f64 * member_count as f64;
    memory::require(bytes, "This ensemble")
}

impl<A: Architecture> Prepared for Ensemble<'_, A> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        if tasks.iter().any(|task| task.keep) {
            require_memory_to_keep(self.train.wiring(), self.member_count)?;
        }
        let by_task = self.train(tasks, run)?;
        run.map_owned(by_task, |number, members| self.combine(&tasks[number], &members))
    }
}
