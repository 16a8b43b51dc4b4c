//! AFMDD's graph: equations 1 to 11 of its paper.
//!
//! Each person has `count` subgraphs of `size` slots, and `all` is the batch's number of subgraphs.
//! Numbers that belong to nodes are laid out as slots x all, so that a subgraph's small sums run
//! along the long axis.
//!
//! A *slot* holds one region, or is empty. A node's features are its row of the person's
//! connectivity matrix, and the *block* holds those rows. The subgraphs that lie furthest along a
//! learned direction, the *footprint*, are *kept*; the graph's *control* says how many. Subgraphs
//! then attend to kept ones along the *sketch*, a graph whose nodes are subgraphs, and the kept
//! ones vote.

use ndarray::ArrayD;

use super::options::{AfmddOptions, FirstLayer};
use super::ratio::RatioSchedule;
use super::sample::Sampler;
use super::tables::{self, FEATURES, FILLED, NODES, PROPAGATION, SKETCH};
use crate::base::{Key, Result, Run};
use crate::cohort::Cohort;
use crate::engine::{Graph, Init, Layer, Tensor};
use crate::models::Workings;
use crate::models::neural::{Controller, Details, Forward, Layout, Network, Rows, Sizes};

const FIRST_LAYER: &str = "gcn1.weight";
/// The slopes of leaky ReLUs below zero: the plain ReLU's, and that of graph attention
/// (Velickovic et al. 2018).
const RELU: f32 = 0.0;
const GAT_SLOPE: f32 = 0.2;
/// The rows of `node_scores`.
const ATTENTION_ROW: usize = 0;
const FOOTPRINT_ROW: usize = 1;
const SAGPOOL_ROW: usize = 2;

pub struct AfmddNetwork<'a> {
    pub options: &'a AfmddOptions,
    pub sampler: Sampler<'a>,
}

/// What decides how nodes are pooled, and which subgraphs are kept.
struct Selection<'g> {
    /// Slots x all: each node's weight in its subgraph.
    node_weights: Tensor<'g>,
    /// 1 x all: each subgraph's projection on the learned footprint.
    footprints: Tensor<'g>,
}

/// The subgraphs after attending to each other on the sketch.
struct Sketched<'g> {
    /// Batch x count x width.
    embeddings: Tensor<'g>,
    /// Batch x sender x head x receiver.
    attention: Tensor<'g>,
}

impl Network for AfmddNetwork<'_> {
    fn layout(&self, cohort: &Cohort, run: &Run) -> Result<Layout> {
        tables::layout(&self.sampler, cohort, run)
    }

    fn forward<'g>(&self, graph: &'g Graph, sizes: Sizes) -> Forward<'g> {
        let AfmddOptions { size, width, dropout, .. } = *self.options;
        let batch = graph.batch;
        let count = self.sampler.subgraph_count();
        let all = batch * count;
        let propagation = graph.rows(PROPAGATION, &[count, size, size]).reshape(&[all, size, size]);
        let input = sizes.blocks(graph).next().expect("the one block");

        let nodes = self.encode(graph, input, propagation, sizes);
        let Selection { node_weights, footprints } = self.select(graph, nodes, propagation);
        // The gate is what gives the footprint a gradient.
        let gated = (node_weights * footprints.sigmoid()).t().dense();
        let pooled = gated.expand(1).matmul(nodes).reshape(&[all, width]);
        let footprints_by_person = footprints.reshape(&[batch, count]).t().dense();
        let kept = footprints_by_person.top(graph.control()).t().dense();
        let Sketched { embeddings, attention } =
            self.sketch(graph, pooled.dropout(dropout as f32), kept);

        // Equation 11, the mean of the kept votes, is taken in log space, where it cannot
        // underflow.
        let log_votes = self.log_votes(graph, embeddings, sizes.output_count);
        let log_mean = log_votes.mask(kept).log_sum_exp(2) - graph.control().log();
        let scores = log_mean.reshape(&[sizes.output_count, batch]).t();
        let details = vec![
            scores,
            kept,
            log_votes.exp().permute(&[1, 2, 0]),
            attention.permute(&[0, 2, 3, 1]),
            node_weights.t().reshape(&[batch, count, size]),
            embeddings,
        ];
        let penalty = self.information_loss(graph, embeddings, kept / graph.control());
        Forward { scores, penalty: Some(penalty), inputs: vec![input], details }
    }

    fn details(&self, values: Vec<ArrayD<f32>>, layout: &Layout) -> Details {
        let [log_probabilities, kept, votes, attention, node_weights, embeddings] =
            values.try_into().expect("as `forward` lists them");
        let regions = tables::subgraph_regions(&self.sampler, layout);
        let coverage = tables::coverage(&self.sampler, &regions, &kept);
        let kept_regions = coverage.regions.into_dyn();
        let kept_networks = coverage.networks.into_dyn();
        Details {
            workings: Workings {
                kept_regions: Some(kept_regions.clone()),
                kept_networks: Some(kept_networks.clone()),
                ..Workings::default()
            },
            arrays: vec![
                ("log_probabilities", log_probabilities),
                ("kept", kept),
                ("votes", votes),
                ("attention", attention),
                ("node_weights", node_weights),
                ("embeddings", embeddings),
                ("subgraph_region_index", regions.into_dyn()),
                ("kept_regions", kept_regions),
                ("kept_networks", kept_networks),
            ],
        }
    }

    fn controller(&self, key: Key) -> Option<Box<dyn Controller>> {
        Some(Box::new(RatioSchedule::new(self.sampler.subgraph_count(), self.options.ratio, key)))
    }

    fn ablated_layer(&self) -> Option<&'static str> {
        Some(FIRST_LAYER)
    }
}

impl AfmddNetwork<'_> {
    /// The first layer's product, as batch x rows of the block x width. It comes before nodes are
    /// taken from the block, since a region may be in several subgraphs.
    fn project<'g>(&self, graph: &'g Graph, input: Tensor<'g>) -> Tensor<'g> {
        let &[batch, height, length] = input.shape() else { unreachable!() };
        let width = self.options.width;
        let init = Init::FanIn(length);
        match self.options.first_layer {
            FirstLayer::Regional => {
                let weight = graph.parameter(FIRST_LAYER, &[height, length, width], init);
                input.permute(&[1, 0, 2]).matmul(weight).permute(&[1, 0, 2])
            }
            FirstLayer::Shared => {
                let rows = input.reshape(&[batch * height, length]);
                let weight = graph.parameter(FIRST_LAYER, &[length, width], init);
                rows.matmul(weight).reshape(&[batch, height, width])
            }
        }
    }

    /// Equations 1 and 2: two graph convolutions, giving all x slots x width.
    fn encode<'g>(
        &self,
        graph: &'g Graph,
        input: Tensor<'g>,
        propagation: Tensor<'g>,
        sizes: Sizes,
    ) -> Tensor<'g> {
        let &[all, size, _] = propagation.shape() else { unreachable!() };
        let width = self.options.width;
        let projected = match sizes.rows {
            Rows::Projected { .. } => input,
            Rows::Cells { .. } | Rows::Shares { .. } => self.project(graph, input),
        };
        let node_rows = graph.rows(NODES, &[all / graph.batch * size]);
        let nodes = projected.take(node_rows).reshape(&[all, size, width]);
        let bias = graph.parameter("gcn1.bias", &[width], Init::FanIn(sizes.row_length(FEATURES)));
        let first = propagation.affine(Layer { weight: nodes, bias }, RELU);
        let propagated = propagation.matmul(first).reshape(&[all * size, width]);
        propagated.affine(graph.layer("gcn2", width, width), RELU).reshape(&[all, size, width])
    }

    /// Rows of attention, footprint and SAGPool scores, with a column for each node. All three are
    /// linear in the node's embedding, so one product gives them.
    fn node_scores<'g>(&self, graph: &'g Graph, nodes: Tensor<'g>) -> Tensor<'g> {
        let &[all, size, width] = nodes.shape() else { unreachable!() };
        let intra = graph.weight("intra", width, width);
        let attention = intra.matmul(graph.weight("intra_score", width, 1));
        let footprint = graph.parameter("footprint", &[1, width], unit_length(width));
        let directions = [
            attention.t(),
            footprint / footprint.dot(footprint, &[1]).sqrt(),
            graph.weight("node_score", width, 1).t(),
        ];
        Tensor::concat(&directions, 0).matmul(nodes.reshape(&[all * size, width]).t())
    }

    /// Equations 3 to 5, and SAGPool (Lee et al. 2019) inside each subgraph.
    fn select<'g>(
        &self,
        graph: &'g Graph,
        nodes: Tensor<'g>,
        propagation: Tensor<'g>,
    ) -> Selection<'g> {
        let &[all, size, _] = nodes.shape() else { unreachable!() };
        let scores = self.node_scores(graph, nodes);
        let score = |row: usize| scores.slice(0, row..row + 1).reshape(&[all, size]);
        let attention = score(ATTENTION_ROW).t().dense();
        let filled =
            graph.rows(FILLED, &[all / graph.batch, size]).reshape(&[all, size]).t().dense();
        let weights_among = |slots, logits: Tensor<'g>| logits.sigmoid().mask(slots).softmax(0);
        let footprints =
            weights_among(filled, attention).dot(score(FOOTPRINT_ROW).t().dense(), &[0]);
        if self.options.node_ratio == 1.0 {
            return Selection { node_weights: weights_among(filled, attention), footprints };
        }
        // The propagation matrix is symmetric, so either side serves.
        let importance =
            propagation.dot(score(SAGPOOL_ROW).expand(2), &[1]).reshape(&[all, size]).t().dense();
        let chosen_count = (self.options.node_ratio * size as f64).ceil() as f32;
        let chosen = importance.mask(filled).top(graph.scalar(chosen_count)) * filled;
        let gate = importance.tanh();
        Selection { node_weights: weights_among(chosen, attention * gate) * gate, footprints }
    }

    /// Equation 7: each subgraph attends to itself and to the kept ones that it is joined to.
    /// `pooled` is all x width, and `kept` batch x count.
    fn sketch<'g>(&self, graph: &'g Graph, pooled: Tensor<'g>, kept: Tensor<'g>) -> Sketched<'g> {
        let &[batch, count] = kept.shape() else { unreachable!() };
        let AfmddOptions { width, heads, .. } = *self.options;
        let to_messages = graph.weight("inter", width, heads * width);
        // Heads x batch x count: one end's part of each pair's score. Its vector is folded into the
        // matrix of messages, which spares a product with every subgraph.
        let end_scores = |name| {
            let vector = graph.parameter(name, &[heads, width, 1], unit_length(width));
            let by_head = to_messages.reshape(&[width, heads, width]).permute(&[1, 0, 2]);
            let folded = by_head.matmul(vector).reshape(&[heads, width]);
            folded.matmul(pooled.t()).reshape(&[heads, batch, count])
        };
        let receiver = end_scores("source").permute(&[1, 0, 2]).dense().expand(1);
        let sender = end_scores("target").permute(&[1, 2, 0]).dense().expand(3);
        let diagonal = (0..count * count).map(|cell| f32::from(cell / count == cell % count));
        let itself = graph.constant(&[count, count], diagonal);
        let joined = graph.rows(SKETCH, &[count, count]) * kept.expand(2) + itself;
        let attention = (receiver + sender).leaky(GAT_SLOPE).mask(joined.expand(2)).softmax(1);

        let averaging_heads = to_messages * (1.0 / heads as f32);
        let messages = pooled.matmul(averaging_heads).reshape(&[batch, count * heads, width]);
        let embeddings = attention.reshape(&[batch, count * heads, count]).t().matmul(messages);
        Sketched { embeddings, attention }
    }

    /// Classes x batch x count: each subgraph's log probabilities.
    fn log_votes<'g>(
        &self,
        graph: &'g Graph,
        embeddings: Tensor<'g>,
        classes: usize,
    ) -> Tensor<'g> {
        let &[batch, count, width] = embeddings.shape() else { unreachable!() };
        let Layer { weight, bias } = graph.layer("vote", width, classes);
        let logits = weight.t().matmul(embeddings.reshape(&[batch * count, width]).t());
        (logits + bias.expand(1)).log_softmax(0).reshape(&[classes, batch, count])
    }

    /// Equations 8 to 10: a critic's cross-entropy in telling whether a subgraph goes with a
    /// summary of its own person, or of the next one in the batch. `shares` is batch x count: 1
    /// over the number kept for a kept subgraph, and else 0.
    fn information_loss<'g>(
        &self,
        graph: &'g Graph,
        embeddings: Tensor<'g>,
        shares: Tensor<'g>,
    ) -> Tensor<'g> {
        let &[batch, _, width] = embeddings.shape() else { unreachable!() };
        let mean_embedding = shares.expand(1).matmul(embeddings).reshape(&[batch, width]);
        let summary = mean_embedding.matmul(graph.weight("critic", width, width));
        let next_summary = if batch == 1 {
            summary
        } else {
            Tensor::concat(&[summary.slice(0, 1..batch), summary.slice(0, 0..1)], 0)
        };
        // -log sigmoid(x) is softplus(-x), and -log(1 - sigmoid(x)) is softplus(x).
        let signed = Tensor::concat(&[(summary * -1.0).expand(1), next_summary.expand(1)], 1);
        let losses = signed.matmul(embeddings.t()).softplus();
        losses.sum_of_products(shares.expand(1), self.options.beta as f32 / (2 * batch) as f32)
    }
}

/// Random values that give a vector of this width a length of about 1.
fn unit_length(width: usize) -> Init {
    Init::Normal((width as f32).powf(-0.5))
}
