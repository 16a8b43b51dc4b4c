//! Connected components of the edges above a threshold (Zalesky, Fornito and Bullmore 2010), and
//! their threshold-free enhancement (Baggio et al. 2018).

use std::collections::BTreeMap;

use ndarray::Array2;

/// Enhancement sums over thresholds from here up. Lower ones would hold most edges, and add little.
pub const LOWEST_THRESHOLD: f64 = 1.5;
/// The step between thresholds, and the powers of a component's size and of the threshold: the
/// defaults of MRtrix3's `connectomestats`.
pub const STEP: f64 = 0.1;
pub const EXTENT_POWER: f64 = 0.4;
pub const HEIGHT_POWER: i32 = 3;

/// An edge, by its two regions.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub height: f64,
}

/// Regions that are joined link by link: a union-find.
struct Forest {
    parents: Vec<usize>,
    /// At a root, the number of links of its component.
    sizes: Vec<usize>,
}

impl Forest {
    fn new(region_count: usize) -> Self {
        Self { parents: (0..region_count).collect(), sizes: vec![0; region_count] }
    }

    fn root(&mut self, mut region: usize) -> usize {
        while self.parents[region] != region {
            self.parents[region] = self.parents[self.parents[region]];
            region = self.parents[region];
        }
        region
    }

    /// Returns the size of the component that now holds the link.
    fn add(&mut self, link: &Link) -> usize {
        let root = self.root(link.from);
        let other = self.root(link.to);
        if other != root {
            self.parents[other] = root;
            self.sizes[root] += self.sizes[other];
        }
        self.sizes[root] += 1;
        self.sizes[root]
    }
}

/// The number of links in the largest component.
pub fn largest_size<'a>(region_count: usize, links: impl Iterator<Item = &'a Link>) -> usize {
    let mut forest = Forest::new(region_count);
    links.map(|link| forest.add(link)).max().unwrap_or(0)
}

/// Each component's links.
pub fn components(region_count: usize, links: &[Link]) -> Vec<Vec<Link>> {
    let mut forest = Forest::new(region_count);
    for link in links {
        forest.add(link);
    }
    let mut by_root: BTreeMap<usize, Vec<Link>> = BTreeMap::new();
    for link in links {
        by_root.entry(forest.root(link.from)).or_default().push(*link);
    }
    by_root.into_values().collect()
}

/// Each link's score: the sum, over the thresholds that it reaches, of
/// `size^EXTENT_POWER threshold^HEIGHT_POWER STEP`, with the size of its component there. No link
/// may be under [`LOWEST_THRESHOLD`].
pub fn enhanced(region_count: usize, links: &[Link]) -> Vec<f64> {
    let level_of = |link: &Link| ((link.height - LOWEST_THRESHOLD) / STEP) as usize;
    let level_count = links.iter().map(level_of).max().map_or(0, |highest| highest + 1);
    let mut by_level = vec![Vec::new(); level_count];
    for link in links {
        by_level[level_of(link)].push(link);
    }
    // A link is in the component of either of its regions, so regions keep the scores.
    let mut scores = Array2::zeros((level_count, region_count));
    let mut forest = Forest::new(region_count);
    let mut extents = vec![0.0; region_count];
    for (level, added) in by_level.iter().enumerate().rev() {
        for link in added {
            forest.add(link);
        }
        for (region, extent) in extents.iter_mut().enumerate() {
            if forest.parents[region] == region && forest.sizes[region] > 0 {
                *extent = (forest.sizes[region] as f64).powf(EXTENT_POWER);
            }
        }
        let weight = STEP * (LOWEST_THRESHOLD + STEP * level as f64).powi(HEIGHT_POWER);
        for (region, score) in scores.row_mut(level).iter_mut().enumerate() {
            *score = weight * extents[forest.root(region)];
        }
    }
    scores.accumulate_axis_inplace(ndarray::Axis(0), |below, score| *score += below);
    links.iter().map(|link| scores[[level_of(link), link.from]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;

    fn random_links(seed: u64) -> Vec<Link> {
        let mut normal = Key(seed).normals();
        let pairs = (0..14).flat_map(|from| (0..from).map(move |to| (from, to)));
        let links = pairs.map(|(from, to)| Link { from, to, height: 1.5 * normal() });
        links.filter(|link| link.height >= LOWEST_THRESHOLD).collect()
    }

    #[test]
    fn enhancement_sums_the_components_at_each_threshold() {
        for seed in 0..20 {
            let links = random_links(seed);
            let mut expected = vec![0.0; links.len()];
            for level in 0..80 {
                let threshold = LOWEST_THRESHOLD + STEP * f64::from(level);
                let mut above = links.clone();
                above.retain(|link| link.height >= threshold);
                let found = components(14, &above);
                let largest = found.iter().map(Vec::len).max().unwrap_or(0);
                assert_eq!(largest_size(14, above.iter()), largest);
                for (link, sum) in links.iter().zip(&mut expected) {
                    let holds = |own: &&Vec<Link>| own.iter().any(|at| at.height == link.height);
                    let size = found.iter().find(holds).map_or(0, Vec::len) as f64;
                    *sum += size.powf(EXTENT_POWER) * threshold.powi(HEIGHT_POWER) * STEP;
                }
            }
            for (found, expected) in enhanced(14, &links).into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-9, "seed {seed}");
            }
        }
    }
}
