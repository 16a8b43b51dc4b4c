//! Trains the members of each candidate.

use super::candidate::Candidate;
use super::fit::ScaledEnsemble;
use super::people::ScaledPeople;
use crate::base::{Result, Run};
use crate::models::Task;
use crate::models::neural::job::{Job, OwnBlocks, Scorer, TrainedMember};
use crate::models::neural::network::Architecture;
use crate::models::neural::training::Training;
use crate::models::scales::Scale;

/// A candidate, the labels that shaped it, and its members once they are trained.
pub struct Entrant<'a> {
    pub task: &'a Task,
    pub candidate: Candidate,
    pub members: Vec<TrainedMember>,
}

impl Entrant<'_> {
    fn job(&self) -> Job<'_> {
        let Candidate { scale, to_learn, left_out, test, .. } = &self.candidate;
        Job {
            values: &self.task.values,
            key: self.task.key.of(scale.name()),
            keep: self.task.keep,
            own_blocks: OwnBlocks { to_learn, training: left_out, test },
        }
    }
}

impl<A: Architecture> ScaledEnsemble<'_, A> {
    pub(super) fn train_members(&self, entrants: &mut [&mut Entrant], run: &Run) -> Result<()> {
        let is_nonlinear = |entrant: &&mut Entrant| entrant.candidate.scale == Scale::Nonlinear;
        entrants.sort_by_key(is_nonlinear);
        let mut left_count = entrants.len();
        for alike in entrants.chunk_by_mut(|a, b| is_nonlinear(a) == is_nonlinear(b)) {
            let run = run.part(alike.len() as f64 / left_count as f64);
            left_count -= alike.len();
            let by_entrant = self.train_together(alike, is_nonlinear(&alike[0]), &run)?;
            for (entrant, members) in alike.iter_mut().zip(by_entrant) {
                entrant.members = members;
            }
        }
        Ok(())
    }

    /// For each entrant, its members. They go to a device together, and so fill it.
    fn train_together(
        &self,
        entrants: &[&mut Entrant],
        are_nonlinear: bool,
        run: &Run,
    ) -> Result<Vec<Vec<TrainedMember>>> {
        let options = self.architecture.deep_options();
        let training = Training {
            schedule: &options.schedule,
            length: options.length(are_nonlinear),
            class_weight: self.weighing.class_weight,
            device: self.device,
            wiring: self.train.wiring(),
            tables: &self.train.layout.tables([]),
            folds: &self.folds,
            member_count: self.member_count(),
            on_training: Some(scorer(&self.train)?),
            on_test: self.test.as_ref().map(scorer).transpose()?,
        };
        let jobs: Vec<Job> = entrants.iter().map(|entrant| entrant.job()).collect();
        training.train(&jobs, run)
    }
}

fn scorer<'a>(people: &'a ScaledPeople) -> Result<Scorer<'a>> {
    Scorer::new(people.wiring(), people.layout.tables([]))
}
