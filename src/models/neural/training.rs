//! Trains one member of an ensemble, once for each of several jobs.
//!
//! A *fit* is the member's training on one job. A fit's *control* is the one number in its graph
//! that a [`Controller`] may change between epochs, by the share of *hits*: training people whose
//! highest score is their class.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::network::{Controller, Wiring, loss};
use super::options::{Length, Schedule};
use super::output::TargetScale;
use super::weights::MemberWeights;
use crate::base::{Key, Result, Run, bad_data};
use crate::engine::{Device, Fit, Session, Table, Trainer};
use crate::models::common::ClassWeight;
use crate::models::fit::loss_weights;
use crate::models::{FitNotes, targets};

/// The engine can train in phases with different losses; these networks have one.
const PHASE_COUNT: usize = 1;
const ONLY_PHASE: usize = 0;

/// What all members of a split train with.
pub struct Training<'a> {
    pub schedule: &'a Schedule,
    pub length: Length,
    pub class_weight: ClassWeight,
    pub device: &'a Device,
    pub wiring: Wiring<'a>,
    pub tables: &'a [Table<'a>],
}

/// What sets one fit of a member apart from its others.
pub struct Job<'a> {
    /// Each training person's class number or value.
    pub values: &'a [f64],
    pub key: Key,
    /// The training people's blocks, if a label shaped them.
    pub own_blocks: &'a [Array2<f32>],
}

/// One member, trained on one job.
pub struct TrainedMember {
    pub test_scores: Array2<f64>,
    /// For all training people, if the member left some out.
    pub training_scores: Array2<f64>,
    /// Only if the model is to be kept.
    pub weights: Option<MemberWeights>,
    pub notes: FitNotes,
}

impl Training<'_> {
    /// Trains on the `kept` rows. `score` gets each job's number and weights as soon as it is done,
    /// so that weights which are not kept never pile up.
    pub fn train(
        &self,
        kept: &[usize],
        jobs: &[Job],
        score: impl Fn(usize, MemberWeights, FitNotes) -> Result<TrainedMember> + Sync,
        run: &Run,
    ) -> Result<Vec<TrainedMember>> {
        let Wiring { network, sizes, .. } = self.wiring;
        let rows: Vec<u32> = kept.iter().map(|&row| row as u32).collect();
        let controller = |job: usize| network.controller(jobs[job].key);
        let has_controller = controller(0).is_some();
        let trainer = Trainer::new(
            self.tables,
            (rows.len(), self.schedule.batch),
            self.schedule.optimiser(),
            PHASE_COUNT,
            |graph, _phase| loss(graph, network, sizes, has_controller),
        )?;

        let start = |job: usize| {
            let key = jobs[job].key;
            let targets = self.own_values(&jobs[job]);
            Fit { key, rows: rows.clone(), targets, weights: trainer.initial_weights(key) }
        };
        let train_group = |session: &mut dyn Session, group: Range<usize>, group_run: &Run| {
            let mut controllers: Vec<_> = group.clone().filter_map(controller).collect();
            let controls =
                self.run_epochs(session, group.len(), &mut controllers, rows.len(), group_run)?;
            let notes: Vec<FitNotes> = controllers.iter().map(|steered| steered.notes()).collect();
            group_run.map_owned(session.weights()?, |fit, flat| {
                check_finite(&flat)?;
                let weights = MemberWeights { flat, control: controls[fit] };
                score(group.start + fit, weights, notes.get(fit).cloned().unwrap_or_default())
            })
        };
        trainer.train((self.device, run), jobs.len(), start, train_group)
    }

    /// For each training person, their targets and then their rows of the job's own blocks. The
    /// loss is linear in a class's target, so multiplying the targets by a weight weighs the loss.
    fn own_values(&self, Job { values, own_blocks, .. }: &Job) -> Array2<f32> {
        let width = self.wiring.sizes.output_count;
        let weights = loss_weights(values, width, self.class_weight).insert_axis(Axis(1));
        let mut own =
            TargetScale::of(values, width).standardise(&(targets(values, width) * weights));
        for block in *own_blocks {
            own.append(Axis(1), block.view()).expect("the same people");
        }
        own.as_standard_layout().into_owned()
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
        for epochs_left in
            (1..=self.length.epochs(person_count.div_ceil(self.schedule.batch))).rev()
        {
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
}

fn check_finite(weights: &[f32]) -> Result<()> {
    // With no early exit, this check vectorises.
    if weights.iter().fold(true, |all, weight| all & weight.is_finite()) {
        Ok(())
    } else {
        Err(bad_data!("Training diverged. Lower 'rate', or look for extreme values in the data."))
    }
}
