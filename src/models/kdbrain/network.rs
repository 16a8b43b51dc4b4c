//! KD-Brain's graph: equations 1 to 5 of its paper.
//!
//! Each subnetwork's *block*, its rows of a person's connectivity matrix, is encoded as one
//! embedding. The embeddings then attend to each other in *rounds*. A subnetwork's *identity* is a
//! vector that says what it is, made from the semantic prior.

use ndarray::{Array2, ArrayD};

use super::options::{Interaction, KdBrainOptions, Pool, View};
use super::priors::Priors;
use crate::base::{Result, Run};
use crate::cohort::{Cohort, Network as Subnetwork};
use crate::engine::{Graph, Init, Layer, Tensor};
use crate::models::Workings;
use crate::models::neural::{Block, Details, Forward, Layout, Network, Sizes};
use crate::stats::mean;

/// The slopes of leaky ReLUs below zero: the paper's, that of graph attention (Velickovic et al.
/// 2018), and the one that makes a layer linear.
const PAPER_SLOPE: f32 = 0.33;
const GAT_SLOPE: f32 = 0.2;
const LINEAR: f32 = 1.0;

pub struct KdBrainNetwork<'a> {
    pub options: &'a KdBrainOptions,
    pub networks: Vec<Subnetwork>,
    pub priors: Priors,
}

/// The subnetworks after their rounds of interaction.
struct Interacted<'g> {
    /// Batch x subnetworks x width.
    embeddings: Tensor<'g>,
    /// For each round, attended x attending x batch, so that its small sums run along the batch.
    log_attention: Vec<Tensor<'g>>,
}

impl Network for KdBrainNetwork<'_> {
    fn layout(&self, cohort: &Cohort, _: &Run) -> Result<Layout> {
        let block = |Subnetwork { regions, .. }: &Subnetwork| {
            let columns = match self.options.view {
                View::Rows => (0..cohort.regions()).collect(),
                View::Block => regions.clone(),
            };
            Block { rows: vec![regions.clone()], height: regions.len(), columns }
        };
        Ok(Layout { blocks: self.networks.iter().map(block).collect(), ..Layout::default() })
    }

    fn forward<'g>(&self, graph: &'g Graph, sizes: Sizes) -> Forward<'g> {
        let mut inputs = Vec::new();
        let mut encoded = Vec::new();
        for (number, input) in sizes.blocks(graph).enumerate() {
            encoded.push(self.encode(graph, number, input, sizes));
            inputs.push(input);
        }
        let identities = self.identities(graph);
        let encoded = Tensor::concat(&encoded, 1);
        let Interacted { embeddings, log_attention } = match self.options.interaction {
            Interaction::Semantic => self.interact(graph, encoded, Some(identities)),
            // Here the identities join the embeddings only in `classify`.
            Interaction::Concat => self.interact(graph, encoded, None),
            Interaction::Gat => self.interact_by_gat(graph, encoded),
        };
        let scores = self.classify(graph, embeddings, identities, sizes.output_count);
        let penalty = self.constraint(graph, &log_attention);
        let rounds: Vec<_> =
            log_attention.iter().map(|&round| attention(round).expand(1)).collect();
        let details = vec![scores, Tensor::concat(&rounds, 1), embeddings];
        Forward { scores, penalty: Some(penalty), inputs, details }
    }

    fn attention_prior(&self) -> Option<Array2<f32>> {
        Some(self.priors.prior.clone())
    }

    fn details(&self, values: Vec<ArrayD<f32>>, _: &Layout) -> Details {
        let [logits, attention, embeddings] = values.try_into().expect("as `forward` lists them");
        Details {
            workings: Workings { attention: Some(attention.clone()), ..Workings::default() },
            arrays: vec![("logits", logits), ("attention", attention), ("embeddings", embeddings)],
        }
    }
}

impl KdBrainNetwork<'_> {
    /// Equations 1 and 2: from one subnetwork's block to its embedding, as batch x 1 x width.
    fn encode<'g>(
        &self,
        graph: &'g Graph,
        number: usize,
        input: Tensor<'g>,
        sizes: Sizes,
    ) -> Tensor<'g> {
        let KdBrainOptions { channels: kernel_count, hidden, width, .. } = *self.options;
        let &[batch, height, length] = input.shape() else { unreachable!() };
        let name = |part: &str| format!("encoders.{number}.{part}");
        let fan_in = |inputs: f64| Init::FanIn(inputs.ceil() as usize);

        // Left alone, a subnetwork weighs the same however few its regions, and Adam's steps are
        // equally long however few rows share a kernel. `balance` evens those out, by scaling to
        // the mean size of all blocks. Without it, a block's usual size is its own.
        let blocks = &sizes.layout.blocks;
        let peers = if self.options.balance { 0..blocks.len() } else { number..number + 1 };
        let usual_height = mean(peers.clone().map(|block| blocks[block].height as f64));
        let usual_length = mean(peers.map(|block| sizes.row_length(block) as f64));
        let relative_size = height as f64 / usual_height;

        let kernel_init = fan_in(usual_length * relative_size);
        let row_kernel = graph.parameter(&name("row.weight"), &[length, kernel_count], kernel_init);
        let column_kernel =
            graph.parameter(&name("col.weight"), &[length, kernel_count], kernel_init);
        // The input is symmetric, so the row, column and fusion matrices fold into one.
        let both_kernels = row_kernel + column_kernel;
        let Layer { weight: mut fusion, bias } = graph.layer(&name("fuse"), kernel_count, hidden);
        if relative_size != 1.0 {
            fusion = fusion * relative_size.sqrt() as f32;
        }
        let rows = input.reshape(&[batch * height, length]);
        let nodes = rows.affine(Layer { weight: both_kernels.matmul(fusion), bias }, PAPER_SLOPE);

        let (pooled, init) = match self.options.pool {
            Pool::Mean => {
                let sums = nodes.reshape(&[batch, height, hidden]).sum(&[1]);
                (sums.reshape(&[batch, hidden]) * usual_height.recip() as f32, Init::FanIn(hidden))
            }
            Pool::Node => {
                (nodes.reshape(&[batch, height * hidden]), fan_in(usual_height * hidden as f64))
            }
        };
        let weight = graph.parameter(&name("proj.weight"), &[pooled.shape()[1], width], init);
        let projection_bias = graph.parameter(&name("proj.bias"), &[width], init);
        pooled.affine(Layer { weight, bias: projection_bias }, LINEAR).expand(1)
    }

    /// Subnetworks x width: the semantic prior, at its strength and mapped to the model's width.
    fn identities<'g>(&self, graph: &'g Graph) -> Tensor<'g> {
        let count = self.networks.len();
        let strength = self.options.lambda_sp as f32;
        let scaled = self.priors.semantic.iter().map(|value| value * strength);
        let semantic = graph.constant(&[count, count], scaled);
        semantic.matmul(graph.weight("text", count, self.options.width))
    }

    /// Equations 3 and 4: `Z <- softmax((Z + identities) W_Q (Z W_K)' / sqrt(width)) Z`, in rounds.
    fn interact<'g>(
        &self,
        graph: &'g Graph,
        mut embeddings: Tensor<'g>,
        identities: Option<Tensor<'g>>,
    ) -> Interacted<'g> {
        let width = self.options.width;
        let query = graph.weight("query", width, width);
        let key = graph.weight("key", width, width);
        // W_Q and W_K fold into one matrix, and since keys are linear in Z they mix as Z does.
        let mut keys = each_times(embeddings, key.matmul(query.t()) * (width as f32).powf(-0.5));
        let mut log_attention = Vec::new();
        for _ in 0..self.options.order {
            let queries = identities.map_or(embeddings, |identities| embeddings + identities);
            let round = log_attention_from(queries.matmul(keys.t()));
            let mixing = attention(round);
            embeddings = mixing.matmul(embeddings);
            keys = mixing.matmul(keys);
            log_attention.push(round);
        }
        Interacted { embeddings, log_attention }
    }

    /// The ablation with plain graph attention, in which a pair's score is a sum over its two ends.
    fn interact_by_gat<'g>(&self, graph: &'g Graph, mut embeddings: Tensor<'g>) -> Interacted<'g> {
        let width = self.options.width;
        let to_message = graph.weight("message", width, width);
        let to_ends = graph.weight("ends", width, 2);
        let mut log_attention = Vec::new();
        for _ in 0..self.options.order {
            let messages = each_times(embeddings, to_message);
            let ends = each_times(messages, to_ends);
            let attending_end = ends.slice(2, 0..1);
            let attended_end = ends.slice(2, 1..2).t();
            let round = log_attention_from((attending_end + attended_end).leaky(GAT_SLOPE));
            embeddings = attention(round).matmul(messages);
            log_attention.push(round);
        }
        Interacted { embeddings, log_attention }
    }

    /// Batch x outputs, from all subnetworks' embeddings side by side.
    fn classify<'g>(
        &self,
        graph: &'g Graph,
        embeddings: Tensor<'g>,
        identities: Tensor<'g>,
        output_count: usize,
    ) -> Tensor<'g> {
        let &[batch, count, width] = embeddings.shape() else { unreachable!() };
        let features = match self.options.interaction {
            Interaction::Concat => {
                let both = [embeddings, identities.broadcast(&[batch, count, width])];
                Tensor::concat(&both, 2).reshape(&[batch, 2 * count * width])
            }
            Interaction::Semantic | Interaction::Gat => embeddings.reshape(&[batch, count * width]),
        };
        let hidden = features
            .dropout(self.options.dropout as f32)
            .affine(graph.layer("head.1", features.shape()[1], width), PAPER_SLOPE);
        hidden.affine(graph.layer("head.3", width, output_count), LINEAR)
    }

    /// Equation 5: `beta * KL(prior, attention)`, which is `beta * sum(p log p - p log attention)`,
    /// averaged over rounds and people.
    fn constraint<'g>(&self, graph: &'g Graph, log_attention: &[Tensor<'g>]) -> Tensor<'g> {
        let count = self.networks.len();
        let beta = self.options.beta as f32;
        let prior = &self.priors.prior;
        let transposed = graph.constant(&[count, count, 1], prior.t().iter().copied());
        let p_log_p: f32 = prior.iter().filter(|&&p| p > 0.0).map(|p| p * p.ln()).sum();
        let weight = beta / (graph.batch * log_attention.len()) as f32;
        let mut penalty = graph.scalar(beta * p_log_p);
        for round in log_attention {
            penalty = penalty + round.sum_of_products(transposed, -weight);
        }
        penalty
    }
}

/// Each subnetwork's row of batch x subnetworks x width, times a matrix.
fn each_times<'g>(rows: Tensor<'g>, matrix: Tensor<'g>) -> Tensor<'g> {
    let &[batch, count, width] = rows.shape() else { unreachable!() };
    let product = rows.reshape(&[batch * count, width]).matmul(matrix);
    product.reshape(&[batch, count, matrix.shape()[1]])
}

/// From scores, as batch x attending x attended, to log attention with its axes reversed.
fn log_attention_from(scores: Tensor) -> Tensor {
    scores.permute(&[2, 1, 0]).dense().log_softmax(0)
}

/// From log attention back to batch x attending x attended.
fn attention(log_attention: Tensor) -> Tensor {
    log_attention.exp().permute(&[2, 1, 0])
}
