//! Explains a deep model on scales. Integrated gradients are taken by the regions' shares, and go
//! from there through the kernel to the edges.

use ndarray::{Array1, Array2, Array3, ArrayD};

use super::predictor::{AtWork, ScaleAtWork, ScaledState};
use crate::base::{Result, Run};
use crate::engine::Inference;
use crate::models::neural::ablate::MOST_MEMBERS;
use crate::models::neural::attribute::PATH_SHARES;
use crate::models::neural::output::mean_of;
use crate::models::scales::ScalePart;
use crate::models::{Ablation, Depth, Explained, Workings};

impl AtWork<'_> {
    pub fn explain<S: Send + Sync>(
        &self,
        state: &ScaledState<S>,
        contrast: &Array2<f64>,
        depth: Depth,
        run: &Run,
    ) -> Result<Explained> {
        let plan = self.people.wiring().gradient_plan()?;
        let weights = state.blend.weights();
        let mut explained = Explained::default();
        for (number, scores) in self.scores(run)?.into_iter().enumerate() {
            let by_input = self.input_parts(&self.scales[number], &plan, contrast, run)?;
            let score = (scores * contrast).sum();
            let scales = vec![ScalePart { scale: state.scales[number].scale, score }];
            let own = Explained { scales, ..self.people.shape.explained(by_input.view()) };
            explained.add(own, weights[number] * state.target.spread());
        }
        explained.networks = Some(state.label_free.network_names());
        explained.prior = self.people.wiring().network.attention_prior();
        if depth == Depth::Scores {
            return Ok(explained);
        }
        // Derived networks differ between folds, so what is indexed by them cannot be averaged.
        if !state.label_free.derived {
            explained.workings = self.mean_workings(&weights, run)?;
        }
        if self.people.wiring().network.ablated_layer().is_some() {
            explained.ablation = Some(self.ablate(state, run)?);
        }
        Ok(explained)
    }

    /// Each input's part in one scale's raw separation.
    fn input_parts(
        &self,
        ScaleAtWork { kernel, shares, members, .. }: &ScaleAtWork,
        plan: &Inference,
        contrast: &Array2<f64>,
        run: &Run,
    ) -> Result<Array1<f64>> {
        let people = &self.people;
        let weight = 1.0 / (PATH_SHARES.len() * members.len()) as f32;
        let mut gradients = Array3::zeros(shares.dim());
        for part_of_the_way in PATH_SHARES {
            let blocks = people.blocks(&(shares * part_of_the_way));
            let tables = people.layout.tables(&blocks);
            let by_member = run.map_owned(members, |_, member| {
                Ok(people.by_shares(&member.gradients(plan, &tables, contrast)?))
            })?;
            for own in &by_member {
                gradients.scaled_add(weight, own);
            }
        }
        Ok(kernel.input_parts(people.shape, people.inputs.view(), gradients.view()))
    }

    /// Each member counts as much as its scale does.
    fn mean_workings(&self, scale_weights: &[f64], run: &Run) -> Result<Workings<ArrayD<f32>>> {
        let mut weighted = Vec::new();
        for (scale, &weight) in self.scales.iter().zip(scale_weights) {
            let of_member = |_, member| Ok((self.details(scale, member)?.workings, weight as f32));
            weighted.extend(run.map_owned(&scale.members, of_member)?);
        }
        Ok(Workings::mean(weighted))
    }

    fn ablate<S: Send + Sync>(&self, state: &ScaledState<S>, run: &Run) -> Result<Ablation> {
        let people = &self.people;
        let plan = people.wiring().scoring_plan()?;
        let scores = |scale: &ScaleAtWork, blocks: &[Array2<f32>]| {
            let tables = people.layout.tables(blocks);
            let first = scale.members.iter().take(MOST_MEMBERS);
            let by_member = first.map(|member| member.scores(&plan, &tables));
            Ok(mean_of(&by_member.collect::<Result<Vec<_>>>()?))
        };
        let without = run.map(people.shape.region_count, |region| {
            let of_scale = |scale: &ScaleAtWork| {
                let ScaleAtWork { kernel, shares, .. } = scale;
                let left =
                    kernel.shares_without(region, people.shape, people.inputs.view(), shares);
                scores(scale, &people.blocks(&left))
            };
            Ok(state.output(self.scales.iter().map(of_scale).collect::<Result<_>>()?))
        })?;
        let whole = self.scales.iter().map(|scale| scores(scale, &scale.blocks));
        Ok(Ablation { whole: state.output(whole.collect::<Result<_>>()?), without })
    }
}
