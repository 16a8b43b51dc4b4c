//! What a deep model must supply, and the loss that it is trained on.
//!
//! A network reads *tables* with one row for each person: first *blocks*, which are parts of their
//! connectivity matrices, and then any of its own. A graph's *control* is one number that is set
//! from outside before each epoch, such as how many of AFMDD's subgraphs vote.

use ndarray::{Array2, ArrayD};

use super::feed::Sizes;
use super::inputs::Layout;
use super::options::DeepOptions;
use super::weights::MemberWeights;
use crate::base::state::Stored;
use crate::base::{Key, Result, Run};
use crate::cohort::{Cohort, Network as Subnetwork};
use crate::engine::{Graph, Inference, Table, Tensor};
use crate::models::{FitNotes, Workings};

/// A deep model with its options, before it has met any data.
pub trait Architecture: Clone + Send + Sync + 'static {
    /// What it takes from the training people or its options, beside weights. It sees no label.
    type State: Stored + Send + Sync;
    /// Work on single people that the folds of a study can share.
    type Cache: Default + Send + Sync;

    fn deep_options(&self) -> &DeepOptions;

    /// Whether each edge is z-scored on the training people.
    fn standardises(&self) -> bool;

    /// The grouping to use if the atlas has it and nobody chose another.
    fn preferred_grouping(&self) -> Option<&str> {
        None
    }

    /// None if the subnetworks are to be derived from the data.
    fn given_networks(&self, cohort: &Cohort) -> Result<Option<Vec<Subnetwork>>> {
        self.deep_options().networks.of(cohort, self.preferred_grouping())
    }

    /// `output_count` is the number of classes, or 1.
    fn fit(
        &self,
        train: &Cohort,
        networks: &[Subnetwork],
        output_count: usize,
    ) -> Result<Self::State>;

    fn network<'a>(
        &'a self,
        state: &Self::State,
        networks: &[Subnetwork],
        region_count: usize,
        cache: Option<&'a Self::Cache>,
    ) -> Result<Box<dyn Network + 'a>>;
}

/// A deep model for given regions and subnetworks.
pub trait Network: Sync {
    /// The tables that it reads for these people.
    fn layout(&self, cohort: &Cohort, run: &Run) -> Result<Layout>;

    fn forward<'g>(&self, graph: &'g Graph, sizes: Sizes) -> Forward<'g>;

    /// Names the values of [`Forward::details`], and adds what is known outside the graph.
    fn details(&self, values: Vec<ArrayD<f32>>, layout: &Layout) -> Details;

    /// Subnetworks x subnetworks: what attention is drawn toward, if the network has any.
    fn attention_prior(&self) -> Option<Array2<f32>> {
        None
    }

    /// What sets the graph's control during one fit, if the graph has one.
    fn controller(&self, _: Key) -> Option<Box<dyn Controller>> {
        None
    }

    /// If an explanation takes each region out in turn: the name of the weights that multiply the
    /// rows of the one block, whose columns must be all regions.
    fn ablated_layer(&self) -> Option<&'static str> {
        None
    }
}

/// Steers one fit between its epochs.
pub trait Controller {
    /// The graph's control for the coming epoch.
    fn control(&self) -> f32;

    fn end_epoch(&mut self, training_accuracy: f64);

    /// What the result shows of this fit.
    fn notes(&self) -> FitNotes;
}

/// One batch's way through a network.
pub struct Forward<'g> {
    /// Batch x classes of logits, or one column.
    pub scores: Tensor<'g>,
    /// Added to the loss.
    pub penalty: Option<Tensor<'g>>,
    /// The blocks of connectivity, in the layout's order.
    pub inputs: Vec<Tensor<'g>>,
    /// What a user may look at, each with the batch first.
    pub details: Vec<Tensor<'g>>,
}

/// What happens inside a network, with one row for each person.
pub struct Details {
    /// For `forward`, each under its key in the result.
    pub arrays: Vec<(&'static str, ArrayD<f32>)>,
    /// Those that an explanation averages by class.
    pub workings: Workings<ArrayD<f32>>,
}

/// A network at the sizes of some people's tables. A *plan* is its graph, compiled.
#[derive(Clone, Copy)]
pub struct Wiring<'a> {
    pub network: &'a dyn Network,
    pub sizes: Sizes<'a>,
    pub person_count: usize,
}

impl Wiring<'_> {
    pub fn forward<'g>(&self, graph: &'g Graph) -> Forward<'g> {
        self.network.forward(graph, self.sizes)
    }

    /// The plan that scores all of these people.
    pub fn scoring_plan(&self) -> Result<Inference> {
        Inference::new(self.person_count, |graph| graph.output(self.forward(graph).scores))
    }

    /// The smallest plan, for when only the graph's parameters are wanted.
    pub fn smallest_plan(&self) -> Result<Inference> {
        Self { person_count: 1, ..*self }.scoring_plan()
    }

    /// The plan that gives the gradient of a weighted sum of the scores, by each block. It reads
    /// those weights as one more table.
    pub fn gradient_plan(&self) -> Result<Inference> {
        const UNSCALED: f32 = 1.0;
        let Layout { blocks, extras } = self.sizes.layout;
        Inference::new(self.person_count, |graph| {
            let Forward { scores, inputs, .. } = self.forward(graph);
            let weights = graph.rows(blocks.len() + extras.len(), &[self.sizes.output_count]);
            for gradient in graph.gradient(scores.sum_of_products(weights, UNSCALED), &inputs) {
                let cells_per_person = gradient.shape().iter().product::<usize>() / graph.batch;
                graph.output(gradient.reshape(&[graph.batch, cells_per_person]));
            }
        })
    }

    /// What happens inside one member.
    pub fn details(&self, tables: &[Table], member: &MemberWeights) -> Result<Details> {
        let plan = Inference::new(self.person_count, |graph| {
            for tensor in self.forward(graph).details {
                graph.output(tensor);
            }
        })?;
        Ok(self.network.details(member.run_plan(&plan, tables)?, self.sizes.layout))
    }
}

/// The batch's mean cross-entropy or squared error, plus the network's penalty. With `tally_hits`,
/// the graph's tally counts the people whose highest score is their class.
pub fn loss<'g>(
    graph: &'g Graph,
    network: &dyn Network,
    sizes: Sizes,
    tally_hits: bool,
) -> Tensor<'g> {
    let forward = network.forward(graph, sizes);
    // Outputs x batch, so that sums over the few classes run along the batch.
    let scores = forward.scores.t().dense();
    let output_count = scores.shape()[0];
    let truth = graph.targets(output_count).t().dense();
    if tally_hits {
        let is_true_class = truth.above(graph.scalar(0.0));
        let is_highest = scores.top(graph.scalar(1.0));
        let per_hit = 1.0;
        graph.tally(is_true_class.sum_of_products(is_highest, per_hit));
    }
    let per_person = 1.0 / graph.batch as f32;
    let misfit = if output_count == 1 {
        (scores - truth).sum_of_products(scores - truth, per_person)
    } else {
        truth.sum_of_products(scores.log_softmax(0), -per_person)
    };
    forward.penalty.map_or(misfit, |penalty| misfit + penalty)
}
