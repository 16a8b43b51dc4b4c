//! Trains one member of an ensemble, once for each task.
//!
//! A *task* is one set of labels, and a *fit* is the member's training on one. A fit's *control* is
//! the one number in its graph that a [`Controller`] may change between epochs, by the share of
//! *hits*: training people whose highest score is their class.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::loaded::{Loaded, scores};
use super::network::{Controller, loss};
use super::options::Schedule;
use super::output::TargetScale;
use super::weights::MemberWeights;
use crate::base::{Result, Run, bad_data};
use crate::engine::{Device, Fit, Inference, Session, Trainer};
use crate::models::common::ClassWeight;
use crate::models::fit::{InnerFold, loss_weights};
use crate::models::{FitNotes, Task, targets};

/// The engine can train in phases with different losses; these networks have one.
const PHASE_COUNT: usize = 1;
const ONLY_PHASE: usize = 0;

/// What all members of a split train with.
pub struct Training<'a> {
    pub schedule: &'a Schedule,
    pub class_weight: ClassWeight,
    pub device: &'a Device,
    pub train: Loaded<'a>,
    /// The test people, and the plan that scores them.
    pub test: Option<(Loaded<'a>, Inference)>,
}

/// One member, trained on one task.
pub struct TrainedMember {
    pub test_scores: Array2<f64>,
    /// For all training people, if the member left some out.
    pub training_scores: Array2<f64>,
    /// Only if the task asked to keep the model.
    pub weights: Option<MemberWeights>,
    pub notes: FitNotes,
}

impl Training<'_> {
    /// Trains the numbered member on the rows that its fold keeps.
    pub fn train(
        &self,
        member: usize,
        fold: &InnerFold,
        tasks: &[Task],
        run: &Run,
    ) -> Result<Vec<TrainedMember>> {
        let Self { schedule, train, .. } = self;
        let tables = train.tables.views();
        let rows: Vec<u32> = fold.kept.iter().map(|&row| row as u32).collect();
        let controller = |task: usize| train.network.controller(tasks[task].key.at(member));
        let has_controller = controller(0).is_some();
        let trainer = Trainer::new(
            &tables,
            (rows.len(), schedule.batch),
            schedule.optimiser(),
            PHASE_COUNT,
            |graph, _phase| loss(graph, train.forward(graph), has_controller),
        )?;
        let training_plan =
            if fold.left_out.is_empty() { None } else { Some(train.scoring_plan()?) };

        let start = |task: usize| {
            let key = tasks[task].key.at(member);
            let targets = self.weighted_targets(&tasks[task]);
            Fit { key, rows: rows.clone(), targets, weights: trainer.initial_weights(key) }
        };
        let train_group = |session: &mut dyn Session, group: Range<usize>, group_run: &Run| {
            let mut controllers: Vec<_> = group.clone().filter_map(controller).collect();
            let controls =
                self.run_epochs(session, group.len(), &mut controllers, rows.len(), group_run)?;
            let notes: Vec<FitNotes> = controllers.iter().map(|steered| steered.notes()).collect();
            group_run.map_owned(session.weights()?, |fit, flat| {
                let weights = MemberWeights { flat, control: controls[fit] };
                let keep = tasks[group.start + fit].keep;
                let notes = notes.get(fit).cloned().unwrap_or_default();
                self.score(weights, training_plan.as_ref(), keep, notes)
            })
        };
        trainer.train((self.device, run), tasks.len(), start, train_group)
    }

    /// Training people x outputs. The loss is linear in a class's target, so multiplying a
    /// person's targets by their weight weighs their loss.
    fn weighted_targets(&self, task: &Task) -> Array2<f32> {
        let width = self.train.output_count;
        let weights = loss_weights(&task.values, width, self.class_weight).insert_axis(Axis(1));
        TargetScale::of(&task.values, width).standardise(&(targets(&task.values, width) * weights))
    }

    /// Trains a group of fits, and returns their controls in the last epoch.
    /// There is a controller for each fit, or none at all.
    fn run_epochs(
        &self,
        session: &mut dyn Session,
        fit_count: usize,
        controllers: &mut [Box<dyn Controller>],
        person_count: usize,
        run: &Run,
    ) -> Result<Vec<f32>> {
        let mut controls = vec![0.0; fit_count];
        for epochs_left in (1..=self.schedule.epochs).rev() {
            let _progress = run.part(1.0 / epochs_left as f64);
            for (control, controller) in controls.iter_mut().zip(controllers.iter()) {
                *control = controller.control();
            }
            let hits_by_fit = session.epoch(ONLY_PHASE, &controls)?;
            if epochs_left > 1 {
                for (controller, hits) in controllers.iter_mut().zip(hits_by_fit) {
                    controller.end_epoch(f64::from(hits) / person_count as f64);
                }
            }
        }
        Ok(controls)
    }

    /// Scores the test people with trained weights, and with `training_plan` the training people.
    fn score(
        &self,
        weights: MemberWeights,
        training_plan: Option<&Inference>,
        keep: bool,
        notes: FitNotes,
    ) -> Result<TrainedMember> {
        // With no early exit, this check vectorises.
        let all_finite = weights.flat.iter().fold(true, |all, weight| all & weight.is_finite());
        if !all_finite {
            return Err(bad_data!(
                "Training diverged. Lower 'rate', or look for extreme values in the data."
            ));
        }
        let nobody = || Array2::zeros((0, self.train.output_count));
        let test_scores = match &self.test {
            Some((test, plan)) => scores(plan, &test.tables.views(), &weights),
            None => nobody(),
        };
        let training_scores = match training_plan {
            Some(plan) => scores(plan, &self.train.tables.views(), &weights),
            None => nobody(),
        };
        Ok(TrainedMember { test_scores, training_scores, weights: keep.then_some(weights), notes })
    }
}
