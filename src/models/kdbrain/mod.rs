//! KD-Brain: subnetworks are encoded apart and then attend to each other, guided by two priors.

pub mod priors;
#[cfg(test)]
mod tests;

use ndarray::Array2;

use super::Model;
use super::neural::{self, Architecture, Block, Forward, Layout, Network, Neural, Sizes};
use crate::base::{Opt, Options, Result, Run, State, Type};
use crate::cohort::{Cohort, Network as Subnetwork};
use crate::engine::{Graph, Init, Tensor};
use crate::features;
use crate::stats::mean;

pub const MODEL: Model = Model {
    name: "kdbrain",
    title: "KD-Brain",
    citation: "KD-Brain: Exploring subnetwork interactions in heterogeneous brain network via prior-informed graph learning.",
    options: &[
        &features::options("tangent", "pearson"),
        &neural::schedule(["8", "60"], ["0.0003", "0.001"]),
        neural::ENSEMBLE,
        OPTIONS,
        priors::OPTIONS,
    ],
    build: |options| Neural::boxed(KdBrain(options.clone()), options, true),
};

const OPTIONS: &[Opt] = &[
    Opt::new("view", Type::Choice(&["rows", "block"]), "rows", "What a subnetwork's encoder sees: its regions' connections to the whole brain, or only to each other").reference("block"),
    Opt::new("pool", Type::Choice(&["node", "mean"]), "node", "How regions are pooled: each with its own weights, or averaged"),
    Opt::new("balance", Type::Flag, "true", "Start and learn as if all subnetworks were equally large, so that the regions of a small one count no more than others").reference("false"),
    Opt::new("channels", Type::Int(1, 1024), "32", "The number of row and column kernels"),
    Opt::new("hidden", Type::Int(1, 1024), "16", "The width of a region after fusion"),
    Opt::new("width", Type::Int(1, 2048), "64", "The width of a subnetwork's embedding"),
    Opt::new("order", Type::Int(1, 8), "2", "Rounds of interaction"),
    Opt::new("lambda_sp", Type::Real(0.0, 100.0), "0.5", "The strength of the semantic prior; 0 removes it"),
    Opt::new("beta", Type::Real(0.0, 100.0), "0.1", "The weight of the constraint toward the interaction prior; 0 removes it"),
    Opt::new("dropout", Type::Real(0.0, 0.95), "0.5", "Dropout before the classifier"),
    Opt::new("interaction", Type::Choice(&["semantic", "gat", "concat"]), "semantic", "The prior enters the query; or, as ablations, plain graph attention, or the prior concatenated to the embeddings"),
];

const SLOPE: f32 = 0.33;

struct KdBrain(Options);

impl Architecture for KdBrain {
    fn preferred_grouping(&self) -> Option<&str> {
        self.0.is("preset", "reference").then_some("triple")
    }

    fn fit(&self, _: &Cohort, networks: &[Subnetwork], _: usize) -> Result<State> {
        let (semantic, prior) = priors::resolve(&self.0, networks)?;
        Ok(State::default().with("semantic", semantic).with("prior", prior))
    }

    fn network<'a>(
        &'a self,
        state: &State,
        networks: Vec<Subnetwork>,
        _: bool,
        _: usize,
    ) -> Result<Box<dyn Network + 'a>> {
        let count = networks.len();
        Ok(Box::new(Interactions {
            options: &self.0,
            networks,
            semantic: state.matrix("semantic", count, count)?,
            prior: state.matrix("prior", count, count)?,
        }))
    }
}

struct Interactions<'a> {
    options: &'a Options,
    networks: Vec<Subnetwork>,
    semantic: Array2<f32>,
    prior: Array2<f32>,
}

impl Interactions<'_> {
    /// Equations 1 and 2: one subnetwork's block, and its embedding as batch x 1 x width.
    fn encode<'g>(
        &self,
        graph: &'g Graph,
        number: usize,
        sizes: Sizes,
    ) -> (Tensor<'g>, Tensor<'g>) {
        let [kernels, hidden, width] =
            ["channels", "hidden", "width"].map(|name| self.options.int(name));
        let (batch, block, name) =
            (graph.batch, &sizes.layout.blocks[number], |part| format!("encoders.{number}.{part}"));
        let (height, length) = (block.height, sizes.channels * block.columns.len());
        let input = graph.rows(number, &[height, length]);
        // Left alone, a subnetwork weighs the same however few its regions. And Adam's steps are
        // equally long however few rows share a kernel, so kernels are scaled to even those out.
        let peers = match self.options.flag("balance") {
            true => &sizes.layout.blocks[..],
            false => std::slice::from_ref(block),
        };
        let usual = |size: fn(&Block) -> usize| mean(peers.iter().map(|own| size(own) as f64));
        let (usual_height, usual_length) =
            (usual(|own| own.height), usual(|own| own.columns.len()) * sizes.channels as f64);
        let (size, fan_in) =
            (height as f64 / usual_height, |inputs: f64| Init::FanIn(inputs.ceil() as usize));
        let kernel =
            |part| graph.parameter(&name(part), &[length, kernels], fan_in(usual_length * size));
        // The input is symmetric, so the row, column and fusion matrices fold into one.
        let both = kernel("row.weight") + kernel("col.weight");
        let (fuse, bias) = graph.layer(&name("fuse"), kernels, hidden);
        let fuse = if size == 1.0 { fuse } else { fuse * size.sqrt() as f32 };
        let nodes =
            input.reshape(&[batch * height, length]).affine((both.matmul(fuse), bias), SLOPE);
        let (pooled, start) = match self.options.is("pool", "mean") {
            true => {
                let sums = nodes.reshape(&[batch, height, hidden]).sum(&[1]);
                (sums.reshape(&[batch, hidden]) * usual_height.recip() as f32, Init::FanIn(hidden))
            }
            false => {
                (nodes.reshape(&[batch, height * hidden]), fan_in(usual_height * hidden as f64))
            }
        };
        let weight = graph.parameter(&name("proj.weight"), &[pooled.shape()[1], width], start);
        let bias = graph.parameter(&name("proj.bias"), &[width], start);
        (input, pooled.affine((weight, bias), 1.0).expand(1))
    }

    /// Equations 3 and 4: the final embeddings, and each round's log attention.
    /// Attention is target x source x batch, so that its small sums run along the batch.
    fn interact<'g>(
        &self,
        graph: &'g Graph,
        mut z: Tensor<'g>,
        identity: Tensor<'g>,
    ) -> (Tensor<'g>, Vec<Tensor<'g>>) {
        let &[batch, count, width] = z.shape() else { unreachable!() };
        let times = |z: Tensor<'g>, matrix: Tensor<'g>| {
            z.reshape(&[batch * count, width]).matmul(matrix).reshape(&[
                batch,
                count,
                matrix.shape()[1],
            ])
        };
        let mut rounds = Vec::new();
        let mut attend = |scores: Tensor<'g>| {
            let log_attention = scores.permute(&[2, 1, 0]).dense().log_softmax(0);
            rounds.push(log_attention);
            log_attention.exp().permute(&[2, 1, 0])
        };
        let order = self.options.int("order");
        if self.options.is("interaction", "gat") {
            let (message, ends) =
                (graph.weight("message", width, width), graph.weight("ends", width, 2));
            for _ in 0..order {
                let messages = times(z, message);
                let ends = times(messages, ends);
                z = attend((ends.slice(2, 0..1) + ends.slice(2, 1..2).t()).leaky(0.2))
                    .matmul(messages);
            }
            return (z, rounds);
        }
        // W_Q and W_K fold into one matrix, and since keys are linear in z they mix as z does.
        let (query, key) = (graph.weight("query", width, width), graph.weight("key", width, width));
        let mut keys = times(z, key.matmul(query.t()) * (width as f32).powf(-0.5));
        for _ in 0..order {
            let queries = if self.options.is("interaction", "semantic") { z + identity } else { z };
            let attention = attend(queries.matmul(keys.t()));
            (z, keys) = (attention.matmul(z), attention.matmul(keys));
        }
        (z, rounds)
    }
}

impl Network for Interactions<'_> {
    fn layout(&self, cohort: &Cohort, _: &Run) -> Result<Layout> {
        let block = |Subnetwork { regions, .. }: &Subnetwork| {
            let columns = if self.options.is("view", "rows") {
                (0..cohort.regions()).collect()
            } else {
                regions.clone()
            };
            Block { rows: vec![regions.clone()], height: regions.len(), columns }
        };
        Ok(Layout { blocks: self.networks.iter().map(block).collect(), ..Layout::default() })
    }

    fn forward<'g>(&self, graph: &'g Graph, sizes: Sizes) -> Forward<'g> {
        let (batch, count, width) = (graph.batch, self.networks.len(), self.options.int("width"));
        let (inputs, encoded): (Vec<_>, Vec<_>) =
            (0..count).map(|number| self.encode(graph, number, sizes)).unzip();
        let semantic = graph.constant(
            &[count, count],
            self.semantic.iter().map(|value| value * self.options.real("lambda_sp") as f32),
        );
        let identity = semantic.matmul(graph.weight("text", count, width));
        let (embeddings, rounds) = self.interact(graph, Tensor::concat(&encoded, 1), identity);
        let features = match self.options.is("interaction", "concat") {
            true => Tensor::concat(&[embeddings, identity.broadcast(&[batch, count, width])], 2)
                .reshape(&[batch, 2 * count * width]),
            false => embeddings.reshape(&[batch, count * width]),
        };
        let hidden = features
            .dropout(self.options.real("dropout") as f32)
            .affine(graph.layer("head.1", features.shape()[1], width), SLOPE);
        let scores = hidden.affine(graph.layer("head.3", width, sizes.outputs), 1.0);

        // Equation 5, averaged over rounds and people.
        let beta = self.options.real("beta") as f32;
        let (prior, share) = (
            graph.constant(&[count, count, 1], self.prior.t().iter().copied()),
            beta / (batch * rounds.len()) as f32,
        );
        let entropy: f32 = self.prior.iter().filter(|&&p| p > 0.0).map(|p| p * p.ln()).sum();
        let penalty = rounds
            .iter()
            .fold(graph.scalar(beta * entropy), |sum, round| sum + round.total(prior, -share));
        let attention: Vec<_> =
            rounds.iter().map(|round| round.exp().permute(&[2, 1, 0]).expand(1)).collect();
        let details = vec![
            ("logits", scores),
            ("attention", Tensor::concat(&attention, 1)),
            ("embeddings", embeddings),
        ];
        Forward { scores, penalty: Some(penalty), inputs, details }
    }

    fn explained_by(&self) -> &'static [&'static str] {
        &["attention"]
    }
}
