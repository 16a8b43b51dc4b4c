//! Weighs the trained scales of one task, by the people whom their members left out.

use std::sync::Arc;

use ndarray::Array2;

use super::fit::ScaledEnsemble;
use super::members::Entrant;
use super::predictor::{FittedScales, ScaleMembers, ScaledState};
use crate::base::Result;
use crate::models::blend::{Blend, Weighing};
use crate::models::neural::job::TrainedMember;
use crate::models::neural::left_out::pool_left_out;
use crate::models::neural::network::Architecture;
use crate::models::neural::output::{TargetScale, mean_of};
use crate::models::neural::weights::EnsembleWeights;
use crate::models::{FitNotes, Fitted, Predictor, Task};
use crate::stats::largest_first;

impl<A: Architecture> ScaledEnsemble<'_, A> {
    pub(super) fn combine(&self, task: &Task, trained: Vec<Entrant>) -> Result<Fitted> {
        let target = TargetScale::of(&task.values, self.train.wiring().sizes.output_count);
        let by_scale: Vec<_> = trained.iter().map(|scale| &scale.members[..]).collect();
        let (blend, left_out_scores) = self.weigh(&by_scale, &task.values, target);
        let mean_scores = |members: &&[TrainedMember]| {
            target.to_original_units(mean_of(members.iter().map(|member| &member.test_scores)))
        };
        let test_scores: Vec<_> = by_scale.iter().map(mean_scores).collect();
        let scores = blend.apply(&test_scores.iter().collect::<Vec<_>>());
        let weights = blend.weights();
        let notes = FitNotes {
            derived_networks: self.label_free.derived_networks(),
            members: Some(trained.iter().map(|own| own.candidate.scale.name().into()).collect()),
            ..by_scale[largest_first(&weights)[0]][0].notes.clone()
        };
        let predictor = task.keep.then(|| self.predictor(trained, target, blend)).transpose()?;
        Ok(Fitted {
            scores,
            left_out_scores,
            predictor,
            notes: FitNotes { weights: Some(weights), ..notes },
        })
    }

    /// The blend of the scales, and the training people's left-out scores if it calibrates.
    fn weigh(
        &self,
        by_scale: &[&[TrainedMember]],
        values: &[f64],
        target: TargetScale,
    ) -> (Blend, Option<Array2<f64>>) {
        let of_scale = |members: &&[TrainedMember]| {
            let by_member = members.iter().map(|member| &member.training_scores);
            target.to_original_units(pool_left_out(by_member, &self.folds).scores)
        };
        let left_out: Vec<_> = by_scale.iter().map(of_scale).collect();
        let left_out: Vec<_> = left_out.iter().collect();
        let for_left_out = Blend::weigh(&left_out, values, self.weighing);
        if !self.architecture.deep_options().calibrate {
            return (for_left_out.uncalibrated(), None);
        }
        let across_scales = |member: usize| {
            let own: Vec<_> = by_scale.iter().map(|all| &all[member].training_scores).collect();
            for_left_out.apply(&own)
        };
        let blended: Vec<_> = (0..self.member_count()).map(across_scales).collect();
        let gain = pool_left_out(&blended, &self.folds).gain;
        let for_ensemble = Blend::weigh(&left_out, values, Weighing { gain, ..self.weighing });
        (for_ensemble, Some(for_left_out.apply(&left_out)))
    }

    fn predictor(
        &self,
        trained: Vec<Entrant>,
        target: TargetScale,
        blend: Blend,
    ) -> Result<Box<dyn Predictor>> {
        let plan = self.train.wiring().smallest_plan()?;
        let kept = |Entrant { candidate, members, .. }| {
            let weights: Vec<_> = members.iter().filter_map(|own| own.weights.as_ref()).collect();
            ScaleMembers {
                scale: candidate.scale,
                kernel: candidate.kernel.expect("it was to be kept"),
                ensemble: EnsembleWeights::new(plan.parameters(), &weights),
            }
        };
        let state = ScaledState {
            label_free: Arc::clone(&self.label_free),
            input_scale: self.train.input_scale.clone(),
            scales: trained.into_iter().map(kept).collect(),
            target,
            blend,
        };
        Ok(Box::new(FittedScales { architecture: self.architecture.clone(), state }))
    }
}
