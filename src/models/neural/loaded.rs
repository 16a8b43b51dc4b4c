//! A network with some people's inputs, ready to be run with any weights.

use std::sync::Arc;

use super::inputs::Tables;
use super::network::{Architecture, Network, Wiring};
use crate::base::state::stored_fields;
use crate::base::{Result, Run};
use crate::cohort::Network as Subnetwork;
use crate::features::networks::check_stored;
use crate::features::{FeatureState, People, Spec};
use crate::models::NetworkRegions;

/// All that a deep model learns from the training people without their labels.
pub struct LabelFree<S> {
    pub features: Vec<Arc<FeatureState>>,
    pub networks: Vec<Subnetwork>,
    /// Whether the subnetworks were found in the training data, and so differ between folds.
    pub derived: bool,
    /// The architecture's own part.
    pub network: S,
}
stored_fields!(LabelFree<S>, notes = [networks, derived], parts = [features, network]);

impl<S> LabelFree<S> {
    pub fn network<'a, A: Architecture<State = S>>(
        &self,
        architecture: &'a A,
        region_count: usize,
        cache: Option<&'a A::Cache>,
    ) -> Result<Box<dyn Network + 'a>> {
        check_stored(&self.networks, region_count)?;
        architecture.network(&self.network, &self.networks, region_count, cache)
    }

    pub fn given_networks(&self) -> Option<&[Subnetwork]> {
        (!self.derived).then_some(&self.networks)
    }

    /// Those that a fit's notes list.
    pub fn derived_networks(&self) -> Option<Vec<NetworkRegions>> {
        self.derived.then(|| NetworkRegions::of_each(&self.networks))
    }

    pub fn network_names(&self) -> Vec<String> {
        self.networks.iter().map(|network| network.name.clone()).collect()
    }
}

pub struct Loaded<'a> {
    pub network: Box<dyn Network + 'a>,
    pub tables: Tables,
    /// The number of classes, or 1 for a continuous target.
    pub output_count: usize,
}

impl<'a> Loaded<'a> {
    pub fn new<A: Architecture>(
        architecture: &'a A,
        state: &LabelFree<A::State>,
        cache: Option<&'a A::Cache>,
        people: &People,
        output_count: usize,
        run: &Run,
    ) -> Result<Self> {
        let region_count = people.cohort.regions();
        let network = state.network(architecture, region_count, cache)?;
        let specs = Spec::on_edges(&architecture.deep_options().features)?;
        let channels = people.features(&specs, &state.features, run)?;
        let layout = network.layout(&people.cohort, run)?;
        let tables = Tables::new(layout, channels, region_count, architecture.standardises())?;
        Ok(Self { network, tables, output_count })
    }

    pub fn wiring(&self) -> Wiring<'_> {
        Wiring {
            network: &*self.network,
            sizes: self.tables.sizes(self.output_count),
            person_count: self.tables.person_count(),
        }
    }
}
