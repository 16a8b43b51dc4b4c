//! Steps 1.1 and 1.2 and equation 6: a person's graph, its subgraphs, and the sketch that joins them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use ndarray::Array1;

use crate::base::Options;
use crate::cohort::measure::Connectivity;
use crate::cohort::{Network, edges};

pub struct Sampler {
    pub networks: Vec<Network>,
    pub regions: usize,
    pub size: usize,
    centres: usize,
    density: f64,
    min_links: usize,
    selective: bool,
}

#[derive(Debug, PartialEq)]
pub struct Sample {
    /// Each subgraph's regions, the centre first; fewer than `size` where the search ran out.
    pub nodes: Vec<Vec<usize>>,
    /// Subgraphs x size x size: the normalised adjacency with self loops.
    pub propagate: Vec<f32>,
    /// Subgraphs x subgraphs: 1 where two are joined.
    pub sketch: Vec<f32>,
}

/// Samples by the address of their data, which each entry keeps alive. Folds share them.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<usize, Cached>>);
type Cached = (Arc<Connectivity>, Arc<Sample>);

impl Sampler {
    pub fn new(options: &Options, networks: Vec<Network>, regions: usize) -> Self {
        let [size, centres, min_links] =
            ["size", "centres", "min_links"].map(|name| options.int(name));
        Self {
            networks,
            regions,
            size,
            centres,
            density: options.real("density"),
            min_links,
            selective: options.is("growth", "selective"),
        }
    }

    /// Each subgraph's network.
    pub fn homes(&self) -> impl Iterator<Item = usize> {
        self.networks.iter().enumerate().flat_map(|(number, network)| {
            std::iter::repeat_n(number, self.centres.min(network.regions.len()))
        })
    }

    pub fn count(&self) -> usize {
        self.homes().count()
    }

    /// A matrix with filled edges depends on the fold, so it is never shared.
    pub fn sample_shared(
        &self,
        data: &Arc<Connectivity>,
        fill: &Array1<f32>,
        cache: Option<&Cache>,
    ) -> Arc<Sample> {
        if !data.is_complete() {
            return self
                .sample(
                    &data
                        .edges
                        .iter()
                        .zip(fill)
                        .map(|(&r, &typical)| if r.is_nan() { typical } else { r })
                        .collect::<Vec<_>>(),
                )
                .into();
        }
        let Some(Cache(known)) = cache else { return self.sample(&data.edges).into() };
        let (lock, address) =
            (|| known.lock().unwrap_or_else(PoisonError::into_inner), Arc::as_ptr(data).addr());
        let found = lock().get(&address).map(|(_, sample)| Arc::clone(sample));
        found.unwrap_or_else(|| {
            let sample = Arc::new(self.sample(&data.edges));
            lock().insert(address, (Arc::clone(data), Arc::clone(&sample)));
            sample
        })
    }

    /// The strongest share of edges by signed value; a tie goes to the earlier edge.
    fn threshold(&self, values: &[f32]) -> Vec<u8> {
        let keep = (self.density * values.len() as f64).round_ties_even() as usize;
        let Some(last) = keep.checked_sub(1) else { return vec![0; values.len()] };
        let weakest = *values.to_vec().select_nth_unstable_by(last, |a, b| b.total_cmp(a)).1;
        let mut kept: Vec<u8> = values.iter().map(|&value| u8::from(value > weakest)).collect();
        let room = keep - kept.iter().map(|&kept| usize::from(kept)).sum::<usize>();
        kept.iter_mut()
            .zip(values)
            .filter(|(_, value)| **value == weakest)
            .take(room)
            .for_each(|(kept, _)| *kept = 1);
        kept
    }

    pub fn sample(&self, values: &[f32]) -> Sample {
        let (regions, size) = (self.regions, self.size);
        let (strength, linked) = (
            edges::to_matrix(regions, values, 0.0),
            edges::to_matrix(regions, &self.threshold(values), 0),
        );
        let degrees: Vec<usize> = linked
            .rows()
            .into_iter()
            .map(|row| row.fold(0, |sum, &link| sum + usize::from(link)))
            .collect();
        let mut nodes = Vec::new();
        for network in &self.networks {
            let (mut away, mut hubs) = (vec![self.selective; regions], network.regions.clone());
            hubs.iter().for_each(|&region| away[region] = false);
            hubs.sort_by_key(|&region| std::cmp::Reverse(degrees[region]));
            for &centre in hubs.iter().take(self.centres) {
                let (mut found, mut next) = (vec![centre], 0);
                while next < found.len() && found.len() < size {
                    let node = found[next];
                    let mut fresh: Vec<usize> = (0..regions)
                        .filter(|&other| linked[[node, other]] == 1 && !found.contains(&other))
                        .collect();
                    fresh.sort_by(|&a, &b| {
                        away[a]
                            .cmp(&away[b])
                            .then(strength[[node, b]].total_cmp(&strength[[node, a]]))
                    });
                    found.extend(fresh.into_iter().take(size - found.len()));
                    next += 1;
                }
                nodes.push(found);
            }
        }
        let (mut propagate, mut sketch) = (Vec::new(), Vec::new());
        for (number, own) in nodes.iter().enumerate() {
            let link = |i: usize, j: usize| {
                f32::from(own.get(i).zip(own.get(j)).map_or(0, |(&a, &b)| linked[[a, b]]))
                    + f32::from(i == j)
            };
            let scale: Vec<f32> = (0..size)
                .map(|i| (0..size).map(|j| link(i, j)).sum::<f32>().sqrt().recip())
                .collect();
            propagate.extend(
                (0..size * size)
                    .map(|at| (at / size, at % size))
                    .map(|(i, j)| scale[i] * link(i, j) * scale[j]),
            );
            let mut reach = Array1::<u8>::zeros(regions);
            own.iter().for_each(|&node| reach += &linked.row(node));
            let links = |other: &Vec<usize>| {
                other.iter().map(|&node| usize::from(reach[node])).sum::<usize>()
            };
            sketch.extend(
                nodes
                    .iter()
                    .enumerate()
                    .map(|(at, other)| f32::from(at == number || links(other) > self.min_links)),
            );
        }
        Sample { nodes, propagate, sketch }
    }
}
