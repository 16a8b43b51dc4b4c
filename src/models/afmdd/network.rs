//! AFMDD's graph: equations 1 to 11.
//!
//! Numbers that belong to nodes are laid out as slot x subgraph, so that a subgraph's small sums
//! run along the long axis of all the batch's subgraphs.

use ndarray::{Array1, Array2, ArrayD, IxDyn};

use super::agent::Agent;
use super::sample::{Cache, Sample, Sampler};
use crate::base::{Key, Options, Result, Run};
use crate::cohort::Cohort;
use crate::engine::{Graph, Init, Tensor};
use crate::models::neural::{Block, Coach, Details, Forward, Layout, Network, Sizes};

/// The tables, after the one block of node features.
const NODES: usize = 1;
const FILLED: usize = 2;
const PROPAGATE: usize = 3;
const SKETCH: usize = 4;

const FIRST_LAYER: &str = "gcn1.weight";

pub struct Subgraphs<'a> {
    pub options: &'a Options,
    pub sampler: Sampler,
    pub fill: Array1<f32>,
    pub cache: Option<&'a Cache>,
}

impl Subgraphs<'_> {
    fn regional(&self) -> bool {
        self.options.is("first_layer", "regional")
    }

    /// Equations 1 and 2: the input, and node embeddings as subgraphs x slots x width.
    fn encode<'g>(
        &self,
        graph: &'g Graph,
        sizes: Sizes,
        propagate: Tensor<'g>,
    ) -> (Tensor<'g>, Tensor<'g>) {
        let &[all, size, _] = propagate.shape() else { unreachable!() };
        let (batch, width) = (graph.batch, self.options.int("width"));
        let (height, length) = (sizes.layout.blocks[0].height, sizes.channels * sizes.regions);
        let input = graph.rows(0, &[height, if sizes.projected { width } else { length }]);
        let projected = if sizes.projected {
            input
        } else if self.regional() {
            let weight =
                graph.parameter(FIRST_LAYER, &[height, length, width], Init::FanIn(length));
            input.permute(&[1, 0, 2]).matmul(weight).permute(&[1, 0, 2])
        } else {
            input
                .reshape(&[batch * height, length])
                .matmul(graph.parameter(FIRST_LAYER, &[length, width], Init::FanIn(length)))
                .reshape(&[batch, height, width])
        };
        let nodes =
            projected.take(graph.rows(NODES, &[all / batch * size])).reshape(&[all, size, width]);
        let first = propagate
            .affine((nodes, graph.parameter("gcn1.bias", &[width], Init::FanIn(length))), 0.0);
        let second = propagate
            .matmul(first)
            .reshape(&[all * size, width])
            .affine(graph.layer("gcn2", width, width), 0.0);
        (input, second.reshape(&[all, size, width]))
    }

    /// Equations 3 to 5 and SAGPool: each node's pooling weight, and each subgraph's footprint.
    /// All three scores of a node are linear in its embedding, so one product gives them.
    fn select<'g>(
        &self,
        graph: &'g Graph,
        nodes: Tensor<'g>,
        propagate: Tensor<'g>,
    ) -> (Tensor<'g>, Tensor<'g>) {
        let &[all, size, width] = nodes.shape() else { unreachable!() };
        let attention =
            graph.weight("intra", width, width).matmul(graph.weight("intra_score", width, 1));
        let footprint =
            graph.parameter("footprint", &[1, width], Init::Normal((width as f32).powf(-0.5)));
        let directions = [
            attention.t(),
            footprint / footprint.dot(footprint, &[1]).sqrt(),
            graph.weight("node_score", width, 1).t(),
        ];
        let scores = Tensor::concat(&directions, 0).matmul(nodes.reshape(&[all * size, width]).t());
        let score = |row: usize| scores.slice(0, row..row + 1).reshape(&[all, size]);
        let (attention, filled) = (
            score(0).t().dense(),
            graph.rows(FILLED, &[all / graph.batch, size]).reshape(&[all, size]).t().dense(),
        );
        let value = attention.sigmoid().mask(filled).softmax(0).dot(score(1).t().dense(), &[0]);
        let ratio = self.options.real("node_ratio");
        if ratio == 1.0 {
            return (attention.sigmoid().mask(filled).softmax(0), value);
        }
        // The propagation matrix is symmetric, so either side serves.
        let rank = propagate.dot(score(2).expand(2), &[1]).reshape(&[all, size]).t().dense();
        let present =
            rank.mask(filled).top(graph.scalar((ratio * size as f64).ceil() as f32)) * filled;
        let gate = rank.tanh();
        ((attention * gate).sigmoid().mask(present).softmax(0) * gate, value)
    }

    /// Equation 7: the new embeddings, and the attention as batch x sender x head x receiver.
    fn sketch<'g>(
        &self,
        graph: &'g Graph,
        z: Tensor<'g>,
        kept: Tensor<'g>,
    ) -> (Tensor<'g>, Tensor<'g>) {
        let (&[batch, count], width, heads) =
            (kept.shape(), z.shape()[1], self.options.int("heads"))
        else {
            unreachable!()
        };
        let inter = graph.weight("inter", width, heads * width);
        let end = |name| {
            let vector =
                graph.parameter(name, &[heads, width, 1], Init::Normal((width as f32).powf(-0.5)));
            let folded = inter
                .reshape(&[width, heads, width])
                .permute(&[1, 0, 2])
                .matmul(vector)
                .reshape(&[heads, width]);
            folded.matmul(z.t()).reshape(&[heads, batch, count])
        };
        let (receiver, sender) = (
            end("source").permute(&[1, 0, 2]).dense().expand(1),
            end("target").permute(&[1, 2, 0]).dense().expand(3),
        );
        let itself = graph.constant(
            &[count, count],
            (0..count * count).map(|at| f32::from(at / count == at % count)),
        );
        let joined = graph.rows(SKETCH, &[count, count]) * kept.expand(2) + itself;
        let attention = (receiver + sender).leaky(0.2).mask(joined.expand(2)).softmax(1);
        let messages =
            z.matmul(inter * (1.0 / heads as f32)).reshape(&[batch, count * heads, width]);
        (attention.reshape(&[batch, count * heads, count]).t().matmul(messages), attention)
    }

    /// Equations 8 to 10. A person's subgraphs are the negatives of the next person's summary.
    fn information<'g>(&self, graph: &'g Graph, z: Tensor<'g>, share: Tensor<'g>) -> Tensor<'g> {
        let &[batch, _, width] = z.shape() else { unreachable!() };
        let summary = share
            .expand(1)
            .matmul(z)
            .reshape(&[batch, width])
            .matmul(graph.weight("critic", width, width));
        let next = if batch == 1 {
            summary
        } else {
            Tensor::concat(&[summary.slice(0, 1..batch), summary.slice(0, 0..1)], 0)
        };
        let agreement =
            Tensor::concat(&[(summary * -1.0).expand(1), next.expand(1)], 1).matmul(z.t());
        agreement
            .softplus()
            .total(share.expand(1), self.options.real("beta") as f32 / (2 * batch) as f32)
    }
}

impl Network for Subgraphs<'_> {
    fn layout(&self, cohort: &Cohort, run: &Run) -> Result<Layout> {
        let Sampler { regions, size, .. } = self.sampler;
        let (people, count) = (cohort.size(), self.sampler.count());
        crate::base::memory::require(
            8.0 * people as f64 * (count * (size * size + count)) as f64,
            "AFMDD's subgraphs",
        )?;
        let samples = run.map(people, |person| {
            Ok(self.sampler.sample_shared(&cohort.scans[person].data, &self.fill, self.cache))
        })?;
        // A shared first layer need project only the regions that were sampled.
        let used = |sample: &std::sync::Arc<Sample>| {
            let mut seen = vec![self.regional(); regions];
            sample.nodes.iter().flatten().for_each(|&region| seen[region] = true);
            crate::stats::rows_where(seen, |seen| seen)
        };
        let rows: Vec<Vec<usize>> = samples.iter().map(used).collect();
        let slots = |of: &dyn Fn(usize, Option<&usize>) -> f32| {
            Array2::from_shape_fn((people, count * size), |(person, at)| {
                of(person, samples[person].nodes[at / size].get(at % size))
            })
        };
        let nodes = slots(&|person, node| {
            node.map_or(0, |node| rows[person].partition_point(|row| row < node)) as f32
        });
        let table = |of: fn(&Sample) -> &[f32]| {
            Array2::from_shape_vec(
                (people, of(&samples[0]).len()),
                samples.iter().map(|sample| of(sample)).collect::<Vec<_>>().concat(),
            )
            .expect("equal sizes")
        };
        let extras = vec![
            nodes,
            slots(&|_, node| f32::from(node.is_some())),
            table(|sample| &sample.propagate),
            table(|sample| &sample.sketch),
        ];
        let height = rows.iter().map(Vec::len).max().unwrap_or(1);
        Ok(Layout { blocks: vec![Block { rows, height, columns: (0..regions).collect() }], extras })
    }

    fn forward<'g>(&self, graph: &'g Graph, sizes: Sizes) -> Forward<'g> {
        let (batch, count, size, width) =
            (graph.batch, self.sampler.count(), self.sampler.size, self.options.int("width"));
        let all = batch * count;
        let propagate = graph.rows(PROPAGATE, &[count, size, size]).reshape(&[all, size, size]);
        let (input, nodes) = self.encode(graph, sizes, propagate);
        let (weights, value) = self.select(graph, nodes, propagate);
        let pooled =
            (weights * value.sigmoid()).t().dense().expand(1).matmul(nodes).reshape(&[all, width]);
        let kept = value.reshape(&[batch, count]).t().dense().top(graph.control()).t().dense();
        let (z, attention) =
            self.sketch(graph, pooled.dropout(self.options.real("dropout") as f32), kept);

        // The mean of the kept votes, in log space, where it cannot underflow.
        let (vote, bias) = graph.layer("vote", width, sizes.outputs);
        let votes = (vote.t().matmul(z.reshape(&[all, width]).t()) + bias.expand(1))
            .log_softmax(0)
            .reshape(&[sizes.outputs, batch, count]);
        let scores = (votes.mask(kept).log_sum_exp(2) - graph.control().log())
            .reshape(&[sizes.outputs, batch])
            .t();
        let details = vec![
            ("log_probabilities", scores),
            ("kept", kept),
            ("votes", votes.exp().permute(&[1, 2, 0])),
            ("attention", attention.permute(&[0, 2, 3, 1])),
            ("node_weights", weights.t().reshape(&[batch, count, size])),
            ("embeddings", z),
        ];
        Forward {
            scores,
            penalty: Some(self.information(graph, z, kept / graph.control())),
            inputs: vec![input],
            details,
        }
    }

    fn coach(&self, key: Key) -> Option<Box<dyn Coach>> {
        Some(Box::new(Agent::new(self.sampler.count(), self.options.number("ratio"), key)))
    }

    /// Adds each subgraph's regions (NaN in an empty slot), and what the kept ones cover.
    fn enrich(&self, mut details: Details, layout: &Layout) -> Details {
        let (nodes, filled, rows) =
            (&layout.extras[NODES - 1], &layout.extras[FILLED - 1], &layout.blocks[0].rows);
        let (people, size, homes) =
            (nodes.nrows(), self.sampler.size, self.sampler.homes().collect::<Vec<_>>());
        let regions = ArrayD::from_shape_fn(IxDyn(&[people, homes.len(), size]), |at| {
            let slot = [at[0], at[1] * size + at[2]];
            if filled[slot] > 0.0 { rows[at[0]][nodes[slot] as usize] as f32 } else { f32::NAN }
        });
        let kept = &details.iter().find(|(name, _)| *name == "kept").expect("the graph gives it").1;
        let (mut covered, mut networks) = (
            Array2::zeros((people, self.sampler.regions)),
            Array2::zeros((people, self.sampler.networks.len())),
        );
        for (at, &region) in regions
            .indexed_iter()
            .filter(|(at, region)| kept[[at[0], at[1]]] > 0.0 && !region.is_nan())
        {
            covered[[at[0], region as usize]] = 1.0;
            if at[2] == 0 {
                networks[[at[0], homes[at[1]]]] +=
                    1.0 / homes.iter().filter(|&&home| home == homes[at[1]]).count() as f32;
            }
        }
        details.extend([
            ("subgraph_region_index", regions),
            ("kept_regions", covered.into_dyn()),
            ("kept_networks", networks.into_dyn()),
        ]);
        details
    }

    fn explained_by(&self) -> &'static [&'static str] {
        &["kept_regions", "kept_networks"]
    }

    fn ablated_layer(&self) -> Option<&'static str> {
        Some(FIRST_LAYER)
    }
}
