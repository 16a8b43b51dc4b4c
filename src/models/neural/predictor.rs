//! A fitted ensemble of deep networks.

use std::sync::Arc;

use ndarray::Array2;

use super::loaded::{LabelFree, Loaded};
use super::network::Architecture;
use super::output::{Output, mean_of};
use super::weights::EnsembleWeights;
use super::{ablate, attribute};
use crate::base::state::{Entries, stored_fields};
use crate::base::{Error, Result, Run, bad_usage};
use crate::cohort::Network;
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

pub fn no_such_member(member_count: usize) -> Error {
    bad_usage!("'member' must be from 1 to {member_count}.")
}

impl<A: Architecture> Predictor for FittedNetwork<A> {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        let loaded = self.load(people, run)?;
        let plan = loaded.wiring().scoring_plan()?;
        let tables = loaded.tables.views();
        let members = self.state.ensemble.members(plan.parameters())?;
        let by_member = run.map_owned(&members, |_, member| member.scores(&plan, &tables))?;
        Ok(self.state.output.apply(mean_of(&by_member)))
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
        let members = ensemble.members(loaded.wiring().smallest_plan()?.parameters())?;
        let mut explained = Explained {
            edges: Some(attribute::edge_scores(&loaded, &members, contrast, output.slope(), run)?),
            networks: Some(label_free.network_names()),
            prior: loaded.network.attention_prior(),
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
        let members = self.state.ensemble.members(loaded.wiring().smallest_plan()?.parameters())?;
        let chosen = members.get(member).ok_or_else(|| no_such_member(members.len()))?;
        Ok(Inside {
            networks: self.state.label_free.networks.clone(),
            members: members.len(),
            arrays: loaded.wiring().details(&loaded.tables.views(), chosen)?.arrays,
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
