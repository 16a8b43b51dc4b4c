//! A fitted deep model on scales.

use std::sync::Arc;

use ndarray::{Array1, Array2, Array3};

use super::people::ScaledPeople;
use crate::base::state::{Entries, damaged, stored_fields};
use crate::base::{Result, Run};
use crate::cohort::Network;
use crate::features::{FeatureState, People};
use crate::models::blend::Blend;
use crate::models::neural::loaded::LabelFree;
use crate::models::neural::network::{Architecture, Details};
use crate::models::neural::output::{TargetScale, mean_of};
use crate::models::neural::predictor::no_such_member;
use crate::models::neural::weights::{EnsembleWeights, MemberWeights};
use crate::models::scales::{Kernel, Scale};
use crate::models::{Depth, Explained, Inside, Predictor, label_columns};

pub struct ScaleMembers {
    pub scale: Scale,
    pub kernel: Kernel,
    pub ensemble: EnsembleWeights,
}
stored_fields!(ScaleMembers, notes = [scale], parts = [kernel], inline = [ensemble]);

pub struct ScaledState<S> {
    pub label_free: Arc<LabelFree<S>>,
    pub input_scale: Array1<f32>,
    pub scales: Vec<ScaleMembers>,
    pub target: TargetScale,
    /// Its members are the scales.
    pub blend: Blend,
}
stored_fields!(
    ScaledState<S>,
    notes = [],
    parts = [input_scale, scales, target, blend],
    inline = [label_free]
);

pub struct FittedScales<A: Architecture> {
    pub(super) architecture: A,
    pub(super) state: ScaledState<A::State>,
}

/// One fitted scale with some people.
pub struct ScaleAtWork<'a> {
    pub kernel: &'a Kernel,
    pub shares: Array3<f32>,
    pub blocks: Vec<Array2<f32>>,
    pub members: Vec<MemberWeights>,
}

/// A fitted model with some people.
pub struct AtWork<'a> {
    pub people: ScaledPeople<'a>,
    pub scales: Vec<ScaleAtWork<'a>>,
}

impl<A: Architecture> FittedScales<A> {
    pub fn restore(architecture: &A, entries: &Entries, width: usize) -> Result<Self> {
        let state: ScaledState<A::State> = entries.read()?;
        if state.scales.is_empty() {
            return Err(damaged("scales"));
        }
        state.blend.check(state.scales.len(), width)?;
        Ok(Self { architecture: architecture.clone(), state })
    }

    /// With no cache, since a saved model must not hold on to the people whom it predicts.
    fn load(&self, people: &People, run: &Run) -> Result<AtWork<'_>> {
        let ScaledState { label_free, input_scale, scales, blend, .. } = &self.state;
        let model = (&self.architecture, None);
        let people =
            ScaledPeople::new(model, label_free, Some(input_scale), people, blend.width(), run)?;
        let plan = people.wiring().smallest_plan()?;
        let mut at_work = Vec::new();
        for ScaleMembers { kernel, ensemble, .. } in scales {
            kernel.check(people.shape, label_columns(blend.width()))?;
            let shares = people.shares(kernel);
            let members = ensemble.members(plan.parameters())?;
            at_work.push(ScaleAtWork { kernel, blocks: people.blocks(&shares), shares, members });
        }
        Ok(AtWork { people, scales: at_work })
    }
}

impl<S> ScaledState<S> {
    /// The final scores, from each scale's mean raw scores.
    pub fn output(&self, by_scale: Vec<Array2<f64>>) -> Array2<f64> {
        let in_units: Vec<_> =
            by_scale.into_iter().map(|scores| self.target.to_original_units(scores)).collect();
        self.blend.apply(&in_units.iter().collect::<Vec<_>>())
    }
}

impl AtWork<'_> {
    /// For each scale, its members' mean raw scores.
    pub fn scores(&self, run: &Run) -> Result<Vec<Array2<f64>>> {
        let plan = self.people.wiring().scoring_plan()?;
        let of_scale = |ScaleAtWork { blocks, members, .. }: &ScaleAtWork| {
            let tables = self.people.layout.tables(blocks);
            Ok(mean_of(&run.map_owned(members, |_, member| member.scores(&plan, &tables))?))
        };
        self.scales.iter().map(of_scale).collect()
    }

    pub fn details(&self, scale: &ScaleAtWork, member: &MemberWeights) -> Result<Details> {
        self.people.wiring().details(&self.people.layout.tables(&scale.blocks), member)
    }
}

impl<A: Architecture> Predictor for FittedScales<A> {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        Ok(self.state.output(self.load(people, run)?.scores(run)?))
    }

    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        depth: Depth,
        run: &Run,
    ) -> Result<Explained> {
        self.load(people, run)?.explain(&self.state, contrast, depth, run)
    }

    fn forward(&self, people: &People, member: usize, run: &Run) -> Result<Inside> {
        let at_work = self.load(people, run)?;
        let mut members = Vec::new();
        for scale in &at_work.scales {
            members.extend(scale.members.iter().map(|weights| (scale, weights)));
        }
        let (scale, chosen) = members.get(member).ok_or_else(|| no_such_member(members.len()))?;
        Ok(Inside {
            networks: self.state.label_free.networks.clone(),
            members: members.len(),
            arrays: at_work.details(scale, chosen)?.arrays,
        })
    }

    fn networks(&self) -> Option<&[Network]> {
        self.state.label_free.given_networks()
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        self.state.label_free.features.iter().map(Arc::as_ref).collect()
    }

    fn store(&self) -> Entries {
        Entries::of(&self.state)
    }
}
