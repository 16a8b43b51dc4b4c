//! AFMDD: subgraphs around hubs are encoded, selected and joined into a sketch, and then vote.

mod agent;
mod network;
mod sample;
#[cfg(test)]
mod tests;

use super::Model;
use super::neural::{self, Architecture, Network, Neural};
use crate::base::{Opt, Options, Result, State, Type, bad_usage};
use crate::cohort::{Cohort, Network as Subnetwork, edges};
use crate::features;

pub const MODEL: Model = Model {
    name: "afmdd",
    title: "AFMDD",
    citation: "AFMDD: Analyzing functional connectivity feature of major depressive disorder by graph neural network-based model.",
    options: &[
        &features::options("tangent", "pearson"),
        &neural::schedule(["5", "40"], ["0.001", "0.001"]),
        neural::ENSEMBLE,
        OPTIONS,
    ],
    build: |options| {
        Neural::boxed(
            Afmdd { options: options.clone(), cache: Default::default() },
            options,
            options.flag("standardise"),
        )
    },
};

const OPTIONS: &[Opt] = &[
    Opt::new(
        "standardise",
        Type::Flag,
        "true",
        "Z-score each edge of the node features; the graph always comes from Pearson's r",
    )
    .reference("false"),
    Opt::new(
        "first_layer",
        Type::Choice(&["regional", "shared"]),
        "regional",
        "Whether each region has its own first layer",
    )
    .reference("shared"),
    Opt::new(
        "density",
        Type::Real(0.001, 1.0),
        "0.35",
        "The share of connections, the strongest, that make the graph",
    ),
    Opt::new(
        "centres",
        Type::Int(1, 32),
        "2",
        "Subgraphs in each network, grown from its regions of highest degree",
    ),
    Opt::new("size", Type::Int(1, 128), "8", "Regions in a subgraph"),
    Opt::new(
        "growth",
        Type::Choice(&["selective", "plain"]),
        "selective",
        "Whether a subgraph takes regions of its own network first; plain is an ablation",
    ),
    Opt::new(
        "min_links",
        Type::Int(0, 100_000),
        "24",
        "Two subgraphs are joined in the sketch by more than so many connections",
    ),
    Opt::new("width", Type::Int(1, 1024), "32", "The width of a node's embedding"),
    Opt::new("heads", Type::Int(1, 32), "4", "Attention heads on the sketch"),
    Opt::new(
        "ratio",
        Type::Real(0.001, 1.0),
        "",
        "The share of subgraphs that vote; unless it is set, Q-learning finds it from training accuracy, starting at 0.8",
    ),
    Opt::new(
        "node_ratio",
        Type::Real(0.001, 1.0),
        "0.5",
        "The share of a subgraph's regions that is pooled; 1 turns node selection off",
    ),
    Opt::new(
        "beta",
        Type::Real(0.0, 100.0),
        "0.1",
        "The weight of the mutual-information loss; 0 removes it",
    ),
    Opt::new("dropout", Type::Real(0.0, 0.95), "0.4", "Dropout before the sketch"),
];

/// The sketch's attention grows with the square of this.
const MOST_SUBGRAPHS: usize = 512;

struct Afmdd {
    options: Options,
    cache: sample::Cache,
}

impl Architecture for Afmdd {
    fn fit(&self, train: &Cohort, _: &[Subnetwork], outputs: usize) -> Result<State> {
        if outputs == 1 {
            return Err(bad_usage!(
                "AFMDD's subgraphs vote for classes. For a continuous target use linear, kdbrain or stack."
            ));
        }
        Ok(State::default().with("fill", features::networks::mean_edges(train)))
    }

    fn network<'a>(
        &'a self,
        state: &State,
        networks: Vec<Subnetwork>,
        derived: bool,
        regions: usize,
    ) -> Result<Box<dyn Network + 'a>> {
        let sampler = sample::Sampler::new(&self.options, networks, regions);
        if sampler.count() > MOST_SUBGRAPHS {
            return Err(bad_usage!(
                "There would be {} subgraphs; the limit is {MOST_SUBGRAPHS}. Lower 'centres'.",
                sampler.count()
            ));
        }
        let fill = state.vector("fill", edges::count(regions))?;
        Ok(Box::new(network::Subgraphs {
            options: &self.options,
            sampler,
            fill,
            cache: (!derived).then_some(&self.cache),
        }))
    }
}
