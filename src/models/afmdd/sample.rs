//! Steps 1.1 and 1.2 and equation 6: a person's graph, its subgraphs, and the sketch that joins
//! them.
//!
//! The graph keeps the person's strongest edges. Each subgraph grows from a *centre*, one of a
//! network's best-linked regions. The *sketch* has a node for each subgraph, and joins those with
//! many edges between them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use ndarray::{Array1, Array2};

use super::options::{AfmddOptions, Growth};
use crate::cohort::measure::Connectivity;
use crate::cohort::{Network, edges};

pub struct Sampler<'a> {
    pub options: &'a AfmddOptions,
    pub networks: Vec<Network>,
    pub region_count: usize,
    /// What stands in for each missing edge.
    pub fill: Array1<f32>,
    pub cache: Option<&'a SampleCache>,
}

/// One person's subgraphs.
#[derive(Debug, PartialEq)]
pub struct Sample {
    /// Each subgraph's regions, the centre first; fewer than `size` where the search ran out.
    pub nodes: Vec<Vec<usize>>,
    /// Subgraphs x size x size: the normalised adjacency with self loops.
    pub propagation: Vec<f32>,
    /// Subgraphs x subgraphs: 1 where two are joined.
    pub sketch: Vec<f32>,
}

/// Samples by the address of their data, for folds to share.
#[derive(Default)]
pub struct SampleCache(Mutex<HashMap<usize, CachedSample>>);

struct CachedSample {
    /// Kept alive, so that no other data can get its address.
    _data: Arc<Connectivity>,
    sample: Arc<Sample>,
}

/// One person's connectivity, as regions x regions.
struct BrainGraph {
    strength: Array2<f32>,
    /// 1 for the edges that are kept, and else 0.
    linked: Array2<u8>,
}

impl Sampler<'_> {
    /// For each subgraph, the network in which its centre lies.
    pub fn home_networks(&self) -> impl Iterator<Item = usize> {
        self.networks.iter().enumerate().flat_map(|(number, network)| {
            std::iter::repeat_n(number, self.options.centres.min(network.regions.len()))
        })
    }

    /// How many subgraphs each person has.
    pub fn subgraph_count(&self) -> usize {
        self.home_networks().count()
    }

    /// A person's sample. One with filled edges depends on the fold, so it is never cached.
    pub fn sample_of(&self, data: &Arc<Connectivity>) -> Arc<Sample> {
        if !data.is_complete() {
            let or_typical = |(&r, &typical): (&f32, &f32)| if r.is_nan() { typical } else { r };
            let filled: Vec<f32> = data.edges.iter().zip(&self.fill).map(or_typical).collect();
            return Arc::new(self.sample(&filled));
        }
        let Some(SampleCache(cache)) = self.cache else {
            return Arc::new(self.sample(&data.edges));
        };
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let address = Arc::as_ptr(data).addr();
        if let Some(cached) = lock().get(&address) {
            return Arc::clone(&cached.sample);
        }
        let sample = Arc::new(self.sample(&data.edges));
        lock().insert(address, CachedSample { _data: Arc::clone(data), sample: sample.clone() });
        sample
    }

    fn sample(&self, values: &[f32]) -> Sample {
        let graph = BrainGraph {
            strength: edges::to_matrix(self.region_count, values, 0.0),
            linked: edges::to_matrix(
                self.region_count,
                &strongest(values, self.options.density),
                0,
            ),
        };
        let degrees = graph.degrees();
        let mut nodes = Vec::new();
        for network in &self.networks {
            // Selective growth defers the regions outside the centre's network.
            let mut is_deferred = vec![self.options.growth == Growth::Selective; self.region_count];
            for &region in &network.regions {
                is_deferred[region] = false;
            }
            let mut hubs = network.regions.clone();
            hubs.sort_by_key(|&region| Reverse(degrees[region]));
            for &centre in hubs.iter().take(self.options.centres) {
                nodes.push(graph.grow(centre, self.options.size, &is_deferred));
            }
        }
        let mut propagation = Vec::new();
        for subgraph in &nodes {
            graph.append_propagation(subgraph, self.options.size, &mut propagation);
        }
        let sketch = graph.sketch(&nodes, self.options.min_links);
        Sample { nodes, propagation, sketch }
    }
}

/// 1 for the strongest share of edges by signed value, and else 0. A tie goes to the earlier edge.
fn strongest(values: &[f32], density: f64) -> Vec<u8> {
    let wanted = (density * values.len() as f64).round_ties_even() as usize;
    let Some(last) = wanted.checked_sub(1) else { return vec![0; values.len()] };
    let (_, &mut weakest, _) = values.to_vec().select_nth_unstable_by(last, |a, b| b.total_cmp(a));
    let mut kept: Vec<u8> = values.iter().map(|&value| u8::from(value > weakest)).collect();
    let lacking = wanted - kept.iter().map(|&flag| usize::from(flag)).sum::<usize>();
    let tied = (0..values.len()).filter(|&edge| values[edge] == weakest);
    for edge in tied.take(lacking) {
        kept[edge] = 1;
    }
    kept
}

impl BrainGraph {
    fn degrees(&self) -> Vec<usize> {
        let rows = self.linked.rows().into_iter();
        rows.map(|row| row.fold(0, |degree, &link| degree + usize::from(link))).collect()
    }

    /// Up to `size` regions by breadth-first search. A node's neighbours are taken from the
    /// strongest down, and the deferred ones only after all others.
    fn grow(&self, centre: usize, size: usize, is_deferred: &[bool]) -> Vec<usize> {
        let mut nodes = vec![centre];
        let mut visited = 0;
        while visited < nodes.len() && nodes.len() < size {
            let links = self.linked.row(nodes[visited]);
            let strength = self.strength.row(nodes[visited]);
            let is_new_neighbour = |region: &usize| links[*region] == 1 && !nodes.contains(region);
            let mut neighbours: Vec<usize> = (0..links.len()).filter(is_new_neighbour).collect();
            neighbours.sort_by(|&a, &b| {
                is_deferred[a].cmp(&is_deferred[b]).then(strength[b].total_cmp(&strength[a]))
            });
            nodes.extend(neighbours.into_iter().take(size - nodes.len()));
            visited += 1;
        }
        nodes
    }

    /// Appends a graph convolution's `D^-1/2 (A + I) D^-1/2`, as `size` x `size`. A slot with no
    /// node has only its self loop.
    fn append_propagation(&self, nodes: &[usize], size: usize, values: &mut Vec<f32>) {
        let adjacency = |row: usize, column: usize| {
            let ends = nodes.get(row).zip(nodes.get(column));
            let link = ends.map_or(0, |(&from, &to)| self.linked[[from, to]]);
            let self_loop = f32::from(row == column);
            f32::from(link) + self_loop
        };
        let degree = |row: usize| (0..size).map(|column| adjacency(row, column)).sum::<f32>();
        let scale: Vec<f32> = (0..size).map(|row| degree(row).sqrt().recip()).collect();
        for row in 0..size {
            values.extend(
                (0..size).map(|column| scale[row] * adjacency(row, column) * scale[column]),
            );
        }
    }

    /// Subgraphs x subgraphs: 1 on the diagonal, and where more than `min_links` edges join two.
    fn sketch(&self, subgraphs: &[Vec<usize>], min_links: usize) -> Vec<f32> {
        let mut sketch = Vec::new();
        for (row, nodes) in subgraphs.iter().enumerate() {
            let mut links_to_region = Array1::<u8>::zeros(self.linked.nrows());
            for &node in nodes {
                links_to_region += &self.linked.row(node);
            }
            for (column, others) in subgraphs.iter().enumerate() {
                let links: usize =
                    others.iter().map(|&node| usize::from(links_to_region[node])).sum();
                sketch.push(f32::from(row == column || links > min_links));
            }
        }
        sketch
    }
}
