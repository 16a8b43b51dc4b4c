//! Trains and scores an ensemble's members, once for each of several jobs.
//!
//! A *fit* is one member's training on one job. A fit's *control* is the one number in its graph
//! that a [`Controller`] may change between epochs, by the share of *hits*: training people whose
//! highest score is their class.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::job::{Job, Scorer, TrainedMember};
use super::network::{Controller, Wiring, loss};
use super::options::{Length, Schedule};
use super::output::TargetScale;
use super::weights::MemberWeights;
use crate::base::{Key, Result, Run, bad_data};
use crate::engine::{Device, Fit, Session, Table, Trainer};
use crate::models::common::ClassWeight;
use crate::models::fit::{InnerFold, loss_weights};
use crate::models::targets;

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
    /// Those that no label shaped.
    pub tables: &'a [Table<'a>],
    /// Members take these in turn, and learn from the people whom they keep.
    pub folds: &'a [InnerFold],
    pub member_count: usize,
    /// For the training people, if members leave some out, and for any test people.
    pub on_training: Option<Scorer<'a>>,
    pub on_test: Option<Scorer<'a>>,
}

/// A fit.
#[derive(Clone, Copy)]
struct Pairing<'a> {
    job_number: usize,
    job: &'a Job<'a>,
    member: usize,
}

impl Pairing<'_> {
    fn key(&self) -> Key {
        self.job.key.at(self.member)
    }
}

impl Training<'_> {
    /// For each job, its members.
    pub fn train(&self, jobs: &[Job], run: &Run) -> Result<Vec<Vec<TrainedMember>>> {
        let mut pairings = Vec::new();
        for (job_number, job) in jobs.iter().enumerate() {
            for member in 0..self.member_count {
                pairings.push(Pairing { job_number, job, member });
            }
        }
        // Fits with equally many people take the same steps, so they go to a device together.
        let size = |pairing: &Pairing| self.kept(pairing).len();
        pairings.sort_by_key(size);
        let mut fits_left = pairings.len();
        let mut groups = Vec::new();
        for alike in pairings.chunk_by(|first, second| size(first) == size(second)) {
            groups.push((alike, run.part(alike.len() as f64 / fits_left as f64)));
            fits_left -= alike.len();
        }
        let by_group = run.map_owned(groups, |_, (alike, run)| self.train_alike(alike, &run))?;

        let mut trained: Vec<_> = pairings.iter().zip(by_group.into_iter().flatten()).collect();
        trained.sort_by_key(|(pairing, _)| (pairing.job_number, pairing.member));
        let mut members = trained.into_iter().map(|(_, member)| member);
        Ok(jobs.iter().map(|_| members.by_ref().take(self.member_count).collect()).collect())
    }

    fn kept(&self, pairing: &Pairing) -> &[usize] {
        &self.folds[pairing.member % self.folds.len()].kept
    }

    /// Fits are scored as soon as they are done, so that weights which are not kept never pile up.
    fn train_alike(&self, pairings: &[Pairing], run: &Run) -> Result<Vec<TrainedMember>> {
        let Wiring { network, sizes, .. } = self.wiring;
        let person_count = self.kept(&pairings[0]).len();
        let controller = |pairing: &Pairing| network.controller(pairing.key());
        let has_controller = controller(&pairings[0]).is_some();
        let trainer = Trainer::new(
            self.tables,
            (person_count, self.schedule.batch),
            self.schedule.optimiser(),
            PHASE_COUNT,
            |graph, _phase| loss(graph, network, sizes, has_controller),
        )?;

        let start = |number: usize| {
            let pairing = &pairings[number];
            Fit {
                key: pairing.key(),
                rows: self.kept(pairing).iter().map(|&row| row as u32).collect(),
                targets: self.targets(pairing.job.values),
                weights: trainer.initial_weights(pairing.key()),
                own_tables: pairing.job.own_blocks.to_learn,
            }
        };
        let train_group = |mut session: Box<dyn Session + '_>, numbers: Range<usize>, run: &Run| {
            let group = &pairings[numbers];
            let mut controllers: Vec<_> = group.iter().filter_map(controller).collect();
            let controls =
                self.run_epochs(&mut *session, group.len(), &mut controllers, person_count, run)?;
            let mut fitted = Vec::new();
            for (flat, control) in session.weights()?.into_iter().zip(controls) {
                check_finite(&flat)?;
                fitted.push(MemberWeights { flat, control });
            }
            drop(session);
            self.score(group, fitted, &controllers, run)
        };
        trainer.train((self.device, run), pairings.len(), start, train_group)
    }

    /// The loss is linear in a class's target, so multiplying the targets by a weight weighs it.
    fn targets(&self, values: &[f64]) -> Array2<f32> {
        let width = self.wiring.sizes.output_count;
        let weights = loss_weights(values, width, self.class_weight).insert_axis(Axis(1));
        TargetScale::of(values, width).standardise(&(targets(values, width) * weights))
    }

    fn score(
        &self,
        group: &[Pairing],
        fitted: Vec<MemberWeights>,
        controllers: &[Box<dyn Controller>],
        run: &Run,
    ) -> Result<Vec<TrainedMember>> {
        let scores = |scorer: &Option<Scorer>, blocks: Vec<&[Array2<f32>]>| match scorer {
            Some(scorer) => scorer.scores(fitted.iter().zip(blocks), self.device, run),
            None => Ok(vec![Array2::zeros((0, self.wiring.sizes.output_count)); group.len()]),
        };
        let blocks = || group.iter().map(|pairing| &pairing.job.own_blocks);
        let on_training = scores(&self.on_training, blocks().map(|own| own.training).collect())?;
        let on_test = scores(&self.on_test, blocks().map(|own| own.test).collect())?;
        let both = on_training.into_iter().zip(on_test);
        let mut members = Vec::new();
        for (fit, (weights, (training_scores, test_scores))) in
            fitted.into_iter().zip(both).enumerate()
        {
            members.push(TrainedMember {
                test_scores,
                training_scores,
                weights: group[fit].job.keep.then_some(weights),
                notes: controllers.get(fit).map(|steered| steered.notes()).unwrap_or_default(),
            });
        }
        Ok(members)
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
