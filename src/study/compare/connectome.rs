//! The network-based statistic: edges are joined into components, those of each sign apart, in the
//! same way for the data and for each flip.

use super::flips::Peaks;
use super::options::Threshold;
use crate::cohort::edges;
use crate::stats::components::{self, LOWEST_THRESHOLD, Link};
use crate::stats::height::Tail;

/// The regions that the tested columns join, and how they are to be clustered.
pub struct Connectome {
    region_count: usize,
    ends: Vec<(usize, usize)>,
    threshold: Threshold,
    is_threshold_free: bool,
}

/// The same for one hypothesis.
pub struct Clustering<'a> {
    connectome: &'a Connectome,
    /// The primary threshold, as a height.
    pub threshold: f64,
}

/// The edges that are high enough to matter.
#[derive(Clone, Default)]
pub struct Excursions {
    positive: Vec<Link>,
    negative: Vec<Link>,
}

impl Excursions {
    fn sides(&self) -> [&[Link]; 2] {
        [&self.positive, &self.negative]
    }
}

impl Connectome {
    pub fn new(region_count: usize, threshold: Threshold, is_threshold_free: bool) -> Self {
        let ends = edges::pairs(region_count).collect();
        Self { region_count, ends, threshold, is_threshold_free }
    }

    pub fn clustering(&self, tail: Tail) -> Clustering<'_> {
        let Threshold(t) = self.threshold;
        Clustering { connectome: self, threshold: Tail { test_freedom: 1, ..tail }.height(t * t) }
    }
}

impl Clustering<'_> {
    /// The least height that matters.
    pub fn floor(&self) -> f64 {
        let is_threshold_free = self.connectome.is_threshold_free;
        if is_threshold_free { self.threshold.min(LOWEST_THRESHOLD) } else { self.threshold }
    }

    /// A bound on how many edges a flip has above the floor, on average.
    pub fn links_by_chance(&self) -> f64 {
        self.connectome.ends.len() as f64 * (-self.floor().powi(2) / 2.0).exp()
    }

    /// `height` has the sign of the edge's t.
    pub fn add(&self, excursions: &mut Excursions, edge: usize, height: f64) {
        let (from, to) = self.connectome.ends[edge];
        let side = if height > 0.0 { &mut excursions.positive } else { &mut excursions.negative };
        side.push(Link { from, to, height: height.abs() });
    }

    /// From a height for every edge.
    pub fn excursions(&self, heights: &[f64]) -> Excursions {
        let mut excursions = Excursions::default();
        for (edge, &height) in heights.iter().enumerate() {
            if height.abs() >= self.floor() {
                self.add(&mut excursions, edge, height);
            }
        }
        excursions
    }

    /// Without the peak of single edges.
    pub fn peaks(&self, excursions: &Excursions) -> Peaks {
        let mut peaks = Peaks::default();
        for links in excursions.sides() {
            let size = components::largest_size(self.connectome.region_count, self.primary(links));
            peaks.size = peaks.size.max(size as f32);
            for (_, score) in self.enhanced(links) {
                peaks.enhanced = peaks.enhanced.max(score as f32);
            }
        }
        peaks
    }

    /// Each component's edges, in their order; the largest component first.
    pub fn components(&self, excursions: &Excursions) -> Vec<Vec<usize>> {
        let mut all: Vec<Vec<usize>> = Vec::new();
        for links in excursions.sides() {
            let primary: Vec<Link> = self.primary(links).copied().collect();
            for links in components::components(self.connectome.region_count, &primary) {
                all.push(links.iter().map(|link| self.edge(link)).collect());
            }
        }
        all.sort_by_key(|edges| (std::cmp::Reverse(edges.len()), edges[0]));
        all
    }

    /// Every edge's threshold-free score, if that is asked for.
    pub fn scores(&self, excursions: &Excursions) -> Option<Vec<f64>> {
        let mut scores = vec![0.0; self.connectome.ends.len()];
        for (link, score) in excursions.sides().into_iter().flat_map(|side| self.enhanced(side)) {
            scores[self.edge(&link)] = score;
        }
        self.connectome.is_threshold_free.then_some(scores)
    }

    fn primary<'l>(&self, links: &'l [Link]) -> impl Iterator<Item = &'l Link> {
        links.iter().filter(|link| link.height > self.threshold)
    }

    /// Nothing unless the threshold-free form is asked for.
    fn enhanced(&self, links: &[Link]) -> impl Iterator<Item = (Link, f64)> {
        let counts =
            |link: &&Link| self.connectome.is_threshold_free && link.height >= LOWEST_THRESHOLD;
        let links: Vec<Link> = links.iter().filter(counts).copied().collect();
        let scores = components::enhanced(self.connectome.region_count, &links);
        links.into_iter().zip(scores)
    }

    fn edge(&self, link: &Link) -> usize {
        edges::index(self.connectome.region_count, link.from, link.to).expect("two regions")
    }
}
