//! What the deep classifiers share: inputs, loss, ensembles, calibration and attribution.
//! A model supplies its [`Architecture`] and nothing else.

mod ablate;
mod attribute;
mod inputs;
mod training;

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayD, Axis, Ix2};

pub use inputs::{Block, Layout, Tables};
pub use training::{Coach, loss, optimiser};

use super::blend::Blend;
use super::{Explained, Method, Prepared, Split};
use crate::base::linalg::double;
use crate::base::{Node, Opt, Options, Result, Run, State, Type, bad_usage, tree};
use crate::cohort::{Cohort, Network as Subnetwork, describe_networks};
use crate::engine::{Graph, Inference, Parameter, Tensor};
use crate::features::{self, People, Spec};

pub const NETWORKS: Opt = Opt::new(
    "networks",
    Type::Structure,
    "",
    "The subnetworks, in place of the cohort's; where the atlas has none, they are derived from each training fold's mean connectivity",
);

/// The options of training, with a model's (tuned, reference) epochs and rate.
pub const fn schedule(epochs: [&'static str; 2], rate: [&'static str; 2]) -> [Opt; 6] {
    [
        Opt::new("epochs", Type::Int(1, 100_000), epochs[0], "Passes over the training people")
            .reference(epochs[1]),
        Opt::new("rate", Type::Real(1e-9, 10.0), rate[0], "The learning rate").reference(rate[1]),
        Opt::new("batch", Type::Int(1, 4096), "32", "People in a batch"),
        Opt::new("weight_decay", Type::Real(0.0, 100.0), "0.01", "The weight decay"),
        Opt::new("optimiser", Type::Choice(&["adamw", "sgd"]), "adamw", "The optimiser"),
        Opt::new("momentum", Type::Real(0.0, 0.999), "0.8", "SGD's momentum"),
    ]
}

pub const ENSEMBLE: &[Opt] = &[
    NETWORKS,
    Opt::new("ensemble", Type::Int(1, 1000), "10", "Fits from different seeds whose scores are averaged").reference("1"),
    Opt::new("calibrate", Type::Flag, "true", "Each member leaves out a tenth to a half of the training people, and their scores calibrate the probabilities; an ensemble of 1 then has 5 members").reference("false"),
];

/// One batch's way through a network.
pub struct Forward<'g> {
    /// Batch x classes of logits, or one column.
    pub scores: Tensor<'g>,
    /// Added to the loss.
    pub penalty: Option<Tensor<'g>>,
    /// The blocks of connectivity, in the layout's order.
    pub inputs: Vec<Tensor<'g>>,
    /// What a user may look at, each with the batch first.
    pub details: Vec<(&'static str, Tensor<'g>)>,
}

/// The sizes that a graph is built for.
#[derive(Clone, Copy)]
pub struct Sizes<'a> {
    pub regions: usize,
    pub channels: usize,
    /// Classes, or 1.
    pub outputs: usize,
    pub layout: &'a Layout,
    /// Whether the first table has been through the layer that [`Network::ablated_layer`] names.
    pub projected: bool,
}

pub trait Network: Sync {
    fn layout(&self, cohort: &Cohort, run: &Run) -> Result<Layout>;

    fn forward<'g>(&self, graph: &'g Graph, sizes: Sizes) -> Forward<'g>;

    /// What sets the graph's control during a fit.
    fn coach(&self, _: crate::base::Key) -> Option<Box<dyn Coach>> {
        None
    }

    /// Adds to the graph's details what the host knows.
    fn enrich(&self, details: Details, _: &Layout) -> Details {
        details
    }

    /// The details that an explanation averages by class.
    fn explained_by(&self) -> &'static [&'static str];

    /// If an explanation takes each region out in turn: the weights that multiply the rows of the
    /// one block, whose columns must be all regions.
    fn ablated_layer(&self) -> Option<&'static str> {
        None
    }
}

pub type Details = Vec<(&'static str, ArrayD<f32>)>;

pub trait Architecture: Send + Sync {
    /// The grouping to use if the atlas has it and nobody chose another.
    fn preferred_grouping(&self) -> Option<&str> {
        None
    }

    /// Whatever else the network takes from the training people or the options.
    fn fit(&self, train: &Cohort, networks: &[Subnetwork], outputs: usize) -> Result<State>;

    fn network<'a>(
        &'a self,
        state: &State,
        networks: Vec<Subnetwork>,
        derived: bool,
        regions: usize,
    ) -> Result<Box<dyn Network + 'a>>;
}

pub struct Neural<A> {
    architecture: A,
    options: Options,
    specs: Vec<Spec>,
    standardise: bool,
}

/// Each member's flat weights and final control.
type Members = Vec<(Vec<f32>, f32)>;

/// A network with some people's inputs.
struct Loaded<'a> {
    network: Box<dyn Network + 'a>,
    tables: Tables,
    outputs: usize,
}

impl<A: Architecture + 'static> Neural<A> {
    pub fn boxed(architecture: A, options: &Options, standardise: bool) -> Result<Box<dyn Method>> {
        Ok(Box::new(Self {
            architecture,
            options: options.clone(),
            specs: Spec::on_edges(options)?,
            standardise,
        }))
    }
}

impl<A: Architecture> Neural<A> {
    /// Everything label-free.
    fn fit_shared(&self, split: &Split, run: &Run) -> Result<State> {
        let train = &split.train.cohort;
        let preferred = self
            .architecture
            .preferred_grouping()
            .filter(|name| train.atlas.groupings.iter().any(|(own, _)| own == name))
            .into();
        let choices =
            [self.options.value("networks"), train.options.networks.as_ref().unwrap_or_default()];
        let given = train
            .atlas
            .networks(choices.into_iter().chain([&preferred]).find(|choice| !choice.is_null()))?;
        let derived = given.is_none();
        let networks = given.map_or_else(|| features::networks::derive(train), Ok)?;
        let own = self.architecture.fit(train, &networks, split.width)?;
        Ok(features::store(&split.train.channels(&self.specs, None, run)?)
            .holding("network", &own)
            .noting("networks", networks)
            .noting("derived", derived))
    }

    fn load(
        &self,
        state: &State,
        people: &People,
        outputs: usize,
        run: &Run,
    ) -> Result<Loaded<'_>> {
        let (networks, regions): (Vec<Subnetwork>, _) =
            (state.note("networks")?, people.cohort.regions());
        let valid = |network: &Subnetwork| {
            (1..=regions).contains(&network.regions.len())
                && network.regions.iter().all(|&region| region < regions)
        };
        if networks.is_empty() || networks.len() > 1000 || !networks.iter().all(valid) {
            return Err(State::damaged("networks"));
        }
        let network = self.architecture.network(
            &state.part("network"),
            networks,
            state.note("derived")?,
            regions,
        )?;
        let channels: Vec<Arc<_>> = people.channels(&self.specs, Some(state), run)?;
        let tables =
            Tables::new(network.layout(&people.cohort, run)?, channels, regions, self.standardise)?;
        Ok(Loaded { network, tables, outputs })
    }
}

impl Loaded<'_> {
    fn forward<'g>(&self, graph: &'g Graph) -> Forward<'g> {
        self.network.forward(graph, self.tables.sizes(self.outputs))
    }

    fn scoring(&self, rows: usize) -> Result<Inference> {
        Inference::new(rows, |graph| graph.output(self.forward(graph).scores))
    }

    fn details(&self, member: &(Vec<f32>, f32)) -> Result<Details> {
        details(&*self.network, &self.tables, self.outputs, member)
    }
}

/// The graph's details and the host's, for one member.
pub fn details(
    network: &dyn Network,
    tables: &Tables,
    outputs: usize,
    (weights, control): &(Vec<f32>, f32),
) -> Result<Details> {
    let names = std::cell::RefCell::new(Vec::new());
    let inference = Inference::new(tables.people(), |graph| {
        let details = network.forward(graph, tables.sizes(outputs)).details;
        details.iter().for_each(|(_, tensor)| graph.output(*tensor));
        names.replace(details.into_iter().map(|(name, _)| name).collect());
    })?;
    let found = inference.run(&tables.views(), None, weights, *control);
    Ok(network.enrich(names.take().into_iter().zip(found).collect(), &tables.layout))
}

fn as_scores(mut outputs: Vec<ArrayD<f32>>) -> Array2<f64> {
    double(&outputs.swap_remove(0).into_dimensionality::<Ix2>().expect("people x outputs"))
}

/// Stores flat weights under their parameters' names, with one row for each member.
pub fn store_weights(parameters: &[Parameter], members: &[&[f32]]) -> State {
    parameters.iter().fold(State::default(), |state, Parameter { name, shape, range, .. }| {
        let values = members.iter().flat_map(|weights| &weights[range.clone()]).copied().collect();
        state.with(
            name,
            ArrayD::from_shape_vec([&[members.len()], &shape[..]].concat(), values)
                .expect("a parameter's size"),
        )
    })
}

pub fn restore_weights(
    parameters: &[Parameter],
    state: &State,
    members: usize,
) -> Result<Vec<Vec<f32>>> {
    let stored = |Parameter { name, shape, .. }: &Parameter| {
        state.array(name, &[&[members], &shape[..]].concat())
    };
    let arrays: Vec<_> = parameters.iter().map(stored).collect::<Result<_>>()?;
    let own = |member| {
        arrays
            .iter()
            .map(|array| array.index_axis(Axis(0), member).to_slice().expect("row-major"))
            .collect::<Vec<_>>()
            .concat()
    };
    Ok((0..members).map(own).collect())
}

fn restore_members(inference: &Inference, state: &State) -> Result<Members> {
    let controls: Vec<f32> = state.note("controls")?;
    let weights =
        restore_weights(inference.parameters(), &state.part("weights"), controls.len().max(1))?;
    if controls.is_empty() {
        Err(State::damaged("controls"))
    } else {
        Ok(weights.into_iter().zip(controls).collect())
    }
}

/// What turns the network's output into the final scores: a continuous target's scale, then the blend.
struct Output {
    centre_and_spread: Array1<f32>,
    blend: Blend,
}

impl Output {
    fn restore(state: &State, width: usize) -> Result<Self> {
        Ok(Self {
            centre_and_spread: state.vector("target", 2)?,
            blend: Blend::restore(state, 1, width)?,
        })
    }

    fn unscaled(centre_and_spread: &Array1<f32>, scores: Array2<f64>) -> Array2<f64> {
        scores * f64::from(centre_and_spread[1]) + f64::from(centre_and_spread[0])
    }

    fn apply(&self, scores: Array2<f64>) -> Array2<f64> {
        self.blend.apply(&[&Self::unscaled(&self.centre_and_spread, scores)])
    }
}

impl<A: Architecture> Method for Neural<A> {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let state = self.fit_shared(split, run)?;
        let load = |people| self.load(&state, people, split.width, run);
        let (train, test) = (load(&split.train)?, split.test.as_ref().map(load).transpose()?);
        Ok(Box::new(training::Ensemble::new(&self.options, split, state, train, test)?))
    }

    fn predict(
        &self,
        state: &State,
        people: &People,
        width: usize,
        run: &Run,
    ) -> Result<Array2<f64>> {
        let loaded = self.load(state, people, width, run)?;
        let inference = loaded.scoring(people.cohort.size())?;
        let (tables, members) = (loaded.tables.views(), restore_members(&inference, state)?);
        let each = run.consume(&members, |_, (weights, control)| {
            Ok(as_scores(inference.run(&tables, None, weights, *control)))
        })?;
        let total = each.into_iter().reduce(|sum, next| sum + next).expect("one member at least");
        Ok(Output::restore(state, width)?.apply(total / members.len() as f64))
    }

    fn explain(
        &self,
        state: &State,
        people: &People,
        contrast: &Array2<f64>,
        full: bool,
        run: &Run,
    ) -> Result<Explained> {
        attribute::explain(
            &self.load(state, people, contrast.ncols(), run)?,
            state,
            contrast,
            full,
            run,
        )
    }

    fn forward(
        &self,
        state: &State,
        people: &People,
        width: usize,
        member: usize,
        run: &Run,
    ) -> Result<Node> {
        let loaded = self.load(state, people, width, run)?;
        let members = restore_members(&loaded.scoring(1)?, state)?;
        let chosen = members
            .get(member)
            .ok_or_else(|| bad_usage!("'member' must be from 1 to {}.", members.len()))?;
        let start = tree! { "networks": describe_networks(&state.note::<Vec<_>>("networks")?), "members": members.len() };
        Ok(loaded
            .details(chosen)?
            .into_iter()
            .fold(start, |all, (name, values)| all.with(name, values)))
    }

    fn is_deep(&self) -> bool {
        true
    }
}
