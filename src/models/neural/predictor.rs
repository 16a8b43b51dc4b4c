//! A fitted ensemble of deep networks.

use std::sync::Arc;

use ndarray::Array2;

use super::loaded::{LabelFree, Loaded, scores};
use super::network::Architecture;
use super::output::Output;
use super::weights::EnsembleWeights;
use super::{ablate, attribute};
use crate::base::state::{Entries, stored_fields};
use crate::base::{Result, Run, bad_usage};
use crate::features::{FeatureState, People};
use crate::models::{Depth, Explained, Inside, Predictor};

pub struct NetworkState<S> {
    pub label_free: Arc<LabelFree<S>>,
    pub ensemble: EnsembleWeights,
    pub output: Output,
}
stored_fields!(NetworkState<S>, notes = [], parts = [], inline = [label_free, ensemble, output]);

pub struct FittedNetwork<A: Architecture> {
    pub architecture: A,
    pub state: NetworkState<A::State>,
}

impl<A: Architecture> FittedNetwork<A> {
    /// With no cache, since a saved model must not hold on to the people whom it predicts.
    fn load(&self, people: &People, run: &Run) -> Result<Loaded<'_>> {
        let output_count = self.state.output.blend.width();
        let no_cache = None;
        Loaded::new(&self.architecture, &self.state.label_free, no_cache, people, output_count, run)
    }
}

impl<A: Architecture> Predictor for FittedNetwork<A> {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        let loaded = self.load(people, run)?;
        let plan = loaded.scoring_plan()?;
        let tables = loaded.tables.views();
        let members = self.state.ensemble.members(plan.parameters())?;
        let by_member = run.map_owned(&members, |_, member| Ok(scores(&plan, &tables, member)))?;
        let total =
            by_member.into_iter().reduce(|sum, next| sum + next).expect("one member at least");
        Ok(self.state.output.apply(total / members.len() as f64))
    }

    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        depth: Depth,
        run: &Run,
    ) -> Result<Explained> {
        let NetworkState { label_free, ensemble, output } = &self.state;
        let loaded = self.load(people, run)?;
        let members = ensemble.members(loaded.smallest_plan()?.parameters())?;
        let mut explained = Explained {
            edges: Some(attribute::edge_scores(&loaded, &members, contrast, output.slope(), run)?),
            networks: Some(
                label_free.networks.iter().map(|network| network.name.clone()).collect(),
            ),
            ..Explained::default()
        };
        if depth == Depth::Scores {
            return Ok(explained);
        }
        // Derived networks differ between folds, so what is indexed by them cannot be averaged.
        if !label_free.derived {
            explained.workings = attribute::mean_workings(&loaded, &members, run)?;
        }
        drop(members);
        if let Some(layer) = loaded.network.ablated_layer() {
            explained.ablation = Some(ablate::ablate(&loaded, ensemble, output, layer, run)?);
        }
        Ok(explained)
    }

    fn forward(&self, people: &People, member: usize, run: &Run) -> Result<Inside> {
        let loaded = self.load(people, run)?;
        let members = self.state.ensemble.members(loaded.smallest_plan()?.parameters())?;
        let Some(chosen) = members.get(member) else {
            return Err(bad_usage!("'member' must be from 1 to {}.", members.len()));
        };
        Ok(Inside {
            networks: self.state.label_free.networks.clone(),
            members: members.len(),
            arrays: loaded.details(chosen)?.arrays,
        })
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        self.state.label_free.features.iter().map(Arc::as_ref).collect()
    }

    fn store(&self) -> Entries {
        Entries::of(&self.state)
    }
}
