//! Fits an ensemble for each task of a split: members are trained, averaged and calibrated.
//!
//! A *member* is one network, and a *task* one set of labels. To calibrate, each member leaves out
//! one fold of the training people, and a [`Blend`] is fitted to the scores that they get from
//! members that did not see them.

use std::sync::Arc;

use ndarray::Array2;

use super::left_out::{MemberScores, pool_left_out};
use super::loaded::{LabelFree, Loaded};
use super::network::Architecture;
use super::output::{Output, TargetScale};
use super::predictor::{FittedNetwork, NetworkState};
use super::training::{TrainedMember, Training};
use super::weights::EnsembleWeights;
use crate::base::{Result, Run, memory};
use crate::models::blend::Blend;
use crate::models::fit::{InnerFold, inner_folds};
use crate::models::{CommonOptions, Fitted, NetworkRegions, Predictor, Prepared, Split, Task};

/// Members leave out a tenth of the training people at least.
const MOST_INNER_FOLDS: usize = 10;
/// A kept weight is a single-precision number in three places: as trained, as stored and in use.
const BYTES_PER_KEPT_WEIGHT: f64 = 12.0;

pub struct Ensemble<'a, A: Architecture> {
    architecture: &'a A,
    label_free: Arc<LabelFree<A::State>>,
    training: Training<'a>,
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
        let test = test.map(|test| test.scoring_plan().map(|plan| (test, plan))).transpose()?;
        let training = Training {
            schedule: &options.schedule,
            class_weight: common.class_weight,
            device: &split.device,
            train,
            test,
        };
        let member_count = options.ensemble.max(folds.len());
        Ok(Self { architecture, label_free: label_free.into(), training, folds, member_count })
    }

    fn fold_of(&self, member: usize) -> &InnerFold {
        &self.folds[member % self.folds.len()]
    }

    /// One task's fit, from its trained members.
    fn combine(&self, task: &Task, members: &[&TrainedMember]) -> Result<Fitted> {
        let (output, left_out_scores) = self.calibrate(task, members);
        let mut total = members[0].test_scores.clone();
        for member in &members[1..] {
            total += &member.test_scores;
        }
        let scores = output.apply(total / members.len() as f64);
        let mut notes = members[0].notes.clone();
        if self.label_free.derived {
            notes.derived_networks = Some(NetworkRegions::of_each(&self.label_free.networks));
        }
        let predictor = if task.keep { Some(self.predictor(members, output)?) } else { None };
        Ok(Fitted { scores, left_out_scores, predictor, notes })
    }

    /// What turns the members' mean into final scores, and if they left people out, those people's.
    fn calibrate(&self, task: &Task, members: &[&TrainedMember]) -> (Output, Option<Array2<f64>>) {
        let width = self.training.train.output_count;
        let target = TargetScale::of(&task.values, width);
        if !self.architecture.deep_options().calibrate {
            return (Output { target, blend: Blend::identity(width) }, None);
        }
        let mut by_member = Vec::new();
        for (number, member) in members.iter().enumerate() {
            let left_out = &self.fold_of(number).left_out;
            by_member.push(MemberScores { scores: &member.training_scores, left_out });
        }
        let left_out = pool_left_out(&by_member);
        let scores = target.to_original_units(left_out.scores);
        let class_weight = self.training.class_weight;
        let for_ensemble =
            Blend::fit_with_gain(&[&scores], &task.values, class_weight, left_out.gain);
        let for_left_out = Blend::fit(&[&scores], &task.values, class_weight);
        (Output { target, blend: for_ensemble }, Some(for_left_out.apply(&[&scores])))
    }

    fn predictor(&self, members: &[&TrainedMember], output: Output) -> Result<Box<dyn Predictor>> {
        let weights: Vec<_> = members.iter().filter_map(|member| member.weights.as_ref()).collect();
        let ensemble =
            EnsembleWeights::new(self.training.train.smallest_plan()?.parameters(), &weights);
        let state = NetworkState { label_free: Arc::clone(&self.label_free), ensemble, output };
        Ok(Box::new(FittedNetwork { architecture: self.architecture.clone(), state }))
    }
}

impl<A: Architecture> Prepared for Ensemble<'_, A> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        if tasks.iter().any(|task| task.keep) {
            let plan = self.training.train.smallest_plan()?;
            let weight_count = plan.parameters().last().map_or(0, |last| last.range.end);
            let bytes = BYTES_PER_KEPT_WEIGHT * weight_count as f64 * self.member_count as f64;
            memory::require(bytes, "This ensemble")?;
        }
        let by_member = run.each(self.member_count, |member, run| {
            self.training.train(member, self.fold_of(member), tasks, run)
        })?;
        let combine = |(number, task): (usize, &Task)| {
            let members: Vec<_> = by_member.iter().map(|by_task| &by_task[number]).collect();
            self.combine(task, &members)
        };
        tasks.iter().enumerate().map(combine).collect()
    }
}
