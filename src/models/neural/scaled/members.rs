//! Trains the members of each candidate.

use ndarray::Array2;

use super::candidate::Candidate;
use super::fit::ScaledEnsemble;
use crate::base::{Result, Run};
use crate::models::Task;
use crate::models::neural::feed::Sizes;
use crate::models::neural::network::{Architecture, Wiring};
use crate::models::neural::training::{Job, TrainedMember, Training};
use crate::models::neural::weights::MemberWeights;
use crate::models::scales::Scale;

/// A candidate, the labels that shaped it, and its members once they are trained.
pub struct Entrant<'a> {
    pub task: &'a Task,
    pub candidate: Candidate,
    pub members: Vec<TrainedMember>,
}

impl<A: Architecture> ScaledEnsemble<'_, A> {
    pub(super) fn train_members(&self, entrants: &mut [&mut Entrant], run: &Run) -> Result<()> {
        let is_nonlinear = |entrant: &&mut Entrant| entrant.candidate.scale == Scale::Nonlinear;
        entrants.sort_by_key(is_nonlinear);
        let mut left_count = entrants.len();
        for alike in entrants.chunk_by_mut(|a, b| is_nonlinear(a) == is_nonlinear(b)) {
            let run = run.part(alike.len() as f64 / left_count as f64);
            left_count -= alike.len();
            for by_entrant in self.train_together(alike, is_nonlinear(&alike[0]), &run)? {
                for (entrant, member) in alike.iter_mut().zip(by_entrant) {
                    entrant.members.push(member);
                }
            }
        }
        Ok(())
    }

    /// For each member, its fit for each entrant. Those go to a device together, and so fill it.
    fn train_together(
        &self,
        entrants: &[&mut Entrant],
        are_nonlinear: bool,
        run: &Run,
    ) -> Result<Vec<Vec<TrainedMember>>> {
        let options = self.architecture.deep_options();
        let wiring = self.train.wiring();
        // No block is shared, but the tables after them must keep their numbers.
        let unread = Array2::zeros((wiring.person_count, 1));
        let tables = self.train.layout.tables(vec![&unread; self.train.layout.blocks.len()]);
        let training = Training {
            schedule: &options.schedule,
            length: options.length(are_nonlinear),
            class_weight: self.weighing.class_weight,
            device: self.device,
            wiring: Wiring { sizes: Sizes { own_blocks: true, ..wiring.sizes }, ..wiring },
            tables: &tables,
        };
        let training_plan = wiring.scoring_plan()?;
        let test_plan = self.test.as_ref().map(|test| test.wiring().scoring_plan()).transpose()?;

        let score = |number: usize, weights: MemberWeights, notes| {
            let Entrant { task, candidate, .. } = &*entrants[number];
            let test_scores = match self.test.as_ref().zip(test_plan.as_ref()) {
                Some((test, plan)) => weights.scores(plan, &test.layout.tables(&candidate.test))?,
                None => Array2::zeros((0, wiring.sizes.output_count)),
            };
            let training_scores =
                weights.scores(&training_plan, &self.train.layout.tables(&candidate.left_out))?;
            Ok(TrainedMember {
                test_scores,
                training_scores,
                weights: task.keep.then_some(weights),
                notes,
            })
        };
        run.each(self.member_count(), |member, run| {
            let job = |number: usize| {
                let Entrant { task, candidate, .. } = &*entrants[number];
                let key = task.key.of(candidate.scale.name()).at(member);
                Job { values: &task.values, key, own_blocks: &candidate.to_learn }
            };
            let jobs: Vec<Job> = (0..entrants.len()).map(job).collect();
            training.train(&self.folds[member % self.folds.len()].kept, &jobs, score, run)
        })
    }
}
