//! A network with some people's inputs, ready to be run with any weights.
//!
//! A *plan* is a graph compiled for a number of people, and a *member* is one network of an
//! ensemble.

use std::sync::Arc;

use ndarray::{Array2, Ix2};

use super::inputs::Tables;
use super::network::{Architecture, Details, Forward, Network};
use super::weights::MemberWeights;
use crate::base::linalg::to_f64;
use crate::base::state::{damaged, stored_fields};
use crate::base::{Result, Run};
use crate::cohort::Network as Subnetwork;
use crate::engine::{Graph, Inference, Table};
use crate::features::{FeatureState, People, Spec};

/// Far more subnetworks than any grouping may have; a file with more is damaged.
const MOST_NETWORKS: usize = 1000;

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
        check_networks(&state.networks, region_count)?;
        let network = architecture.network(&state.network, &state.networks, region_count, cache)?;
        let specs = Spec::on_edges(&architecture.deep_options().features)?;
        let channels = people.features(&specs, &state.features, run)?;
        let layout = network.layout(&people.cohort, run)?;
        let tables = Tables::new(layout, channels, region_count, architecture.standardises())?;
        Ok(Self { network, tables, output_count })
    }

    pub fn forward<'g>(&self, graph: &'g Graph) -> Forward<'g> {
        self.network.forward(graph, self.tables.sizes(self.output_count))
    }

    /// The plan that scores all of these people.
    pub fn scoring_plan(&self) -> Result<Inference> {
        self.scoring_plan_for(self.tables.person_count())
    }

    /// The smallest plan, for when only the graph's parameters are wanted.
    pub fn smallest_plan(&self) -> Result<Inference> {
        self.scoring_plan_for(1)
    }

    fn scoring_plan_for(&self, batch: usize) -> Result<Inference> {
        Inference::new(batch, |graph| graph.output(self.forward(graph).scores))
    }

    pub fn details(&self, member: &MemberWeights) -> Result<Details> {
        details(&*self.network, &self.tables, self.output_count, member)
    }
}

/// Fails unless subnetworks, which may come from a file, are sets of these regions.
fn check_networks(networks: &[Subnetwork], region_count: usize) -> Result<()> {
    let is_valid = |network: &Subnetwork| {
        (1..=region_count).contains(&network.regions.len())
            && network.regions.iter().all(|&region| region < region_count)
    };
    if (1..=MOST_NETWORKS).contains(&networks.len()) && networks.iter().all(is_valid) {
        Ok(())
    } else {
        Err(damaged("networks"))
    }
}

/// People x outputs, from a plan whose one output is the scores.
pub fn scores(plan: &Inference, tables: &[Table], member: &MemberWeights) -> Array2<f64> {
    let scores = member.run_plan(plan, tables).swap_remove(0);
    to_f64(&scores.into_dimensionality::<Ix2>().expect("people x outputs"))
}

/// What happens inside one member.
pub fn details(
    network: &dyn Network,
    tables: &Tables,
    output_count: usize,
    member: &MemberWeights,
) -> Result<Details> {
    let plan = Inference::new(tables.person_count(), |graph| {
        for tensor in network.forward(graph, tables.sizes(output_count)).details {
            graph.output(tensor);
        }
    })?;
    let values = member.run_plan(&plan, &tables.views());
    Ok(network.details(values, &tables.layout))
}
