//! A network with some people's inputs, ready to be run with any weights.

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
    /// Classes, or 1.
    pub outputs: usize,
}

impl<'a> Loaded<'a> {
    pub fn new<A: Architecture>(
        architecture: &'a A,
        state: &LabelFree<A::State>,
        cache: Option<&'a A::Cache>,
        people: &People,
        outputs: usize,
        run: &Run,
    ) -> Result<Self> {
        let regions = people.cohort.regions();
        check_networks(&state.networks, regions)?;
        let network = architecture.network(&state.network, &state.networks, regions, cache)?;
        let specs = Spec::on_edges(&architecture.deep_options().features)?;
        let channels = people.features(&specs, &state.features, run)?;
        let layout = network.layout(&people.cohort, run)?;
        let tables = Tables::new(layout, channels, regions, architecture.standardises())?;
        Ok(Self { network, tables, outputs })
    }

    pub fn forward<'g>(&self, graph: &'g Graph) -> Forward<'g> {
        self.network.forward(graph, self.tables.sizes(self.outputs))
    }

    /// The plan that scores all of these people.
    pub fn scoring(&self) -> Result<Inference> {
        self.scoring_of(self.tables.people())
    }

    /// The smallest plan, for when only the graph's parameters are wanted.
    pub fn smallest_plan(&self) -> Result<Inference> {
        self.scoring_of(1)
    }

    fn scoring_of(&self, people: usize) -> Result<Inference> {
        Inference::new(people, |graph| graph.output(self.forward(graph).scores))
    }

    pub fn details(&self, member: &MemberWeights) -> Result<Details> {
        details(&*self.network, &self.tables, self.outputs, member)
    }
}

/// Fails unless subnetworks, which may come from a file, are sets of these regions.
fn check_networks(networks: &[Subnetwork], regions: usize) -> Result<()> {
    let is_valid = |network: &Subnetwork| {
        (1..=regions).contains(&network.regions.len())
            && network.regions.iter().all(|&region| region < regions)
    };
    if (1..=MOST_NETWORKS).contains(&networks.len()) && networks.iter().all(is_valid) {
        Ok(())
    } else {
        Err(damaged("networks"))
    }
}

/// People x outputs, from a plan whose one output is the scores.
pub fn scores(plan: &Inference, tables: &[Table], member: &MemberWeights) -> Array2<f64> {
    let scores = plan.run(tables, None, &member.flat, member.control).swap_remove(0);
    to_f64(&scores.into_dimensionality::<Ix2>().expect("people x outputs"))
}

/// What happens inside one member.
pub fn details(
    network: &dyn Network,
    tables: &Tables,
    outputs: usize,
    member: &MemberWeights,
) -> Result<Details> {
    let plan = Inference::new(tables.people(), |graph| {
        for tensor in network.forward(graph, tables.sizes(outputs)).details {
            graph.output(tensor);
        }
    })?;
    let values = plan.run(&tables.views(), None, &member.flat, member.control);
    Ok(network.details(values, &tables.layout))
}
