//! Pairs the biclusters of two fits by their edges, and tests each pair's overlap.
//!
//! Edges that share a region go together, so two unrelated biclusters overlap more often than two
//! random sets of edges do. The null therefore shuffles whole regions.

use ndarray::{Array2, Axis};

use super::using::biclusters;
use crate::base::linalg::to_f64;
use crate::base::{Key, Result};
use crate::cohort::edges;
use crate::models::bicluster::Patterns;
use crate::results::{Match, Matching, RESULT_FORMAT, SIGNIFICANCE, VERSION};
use crate::stats::cluster::{best_pairing, jaccard};
use crate::stats::hypothesis::permutation_p_value;
use crate::stats::{correlation, positions_where};
use crate::study::Saved;

const SHUFFLES: usize = 999;

pub fn match_models(first: &Saved, second: &Saved) -> Result<Matching> {
    first.about.atlas.check_same(&second.about.atlas)?;
    let region_count = first.about.atlas.names.len();
    Ok(match_patterns(&biclusters(first)?.patterns, &biclusters(second)?.patterns, region_count))
}

pub(super) fn match_patterns(first: &Patterns, second: &Patterns, region_count: usize) -> Matching {
    let overlaps = Overlaps::new(&first.edges, &second.edges, region_count);
    let observed = overlaps.correlations(&Vec::from_iter(0..region_count));
    // The pairing picks the best overlaps, so each is judged against the best that chance gives.
    let best_when_shuffled = |shuffle: usize| {
        let regions = Key(0).at(shuffle).shuffled(0..region_count);
        overlaps.correlations(&regions).fold(0.0, |best: f64, &r| best.max(r))
    };
    let null: Vec<f64> = (0..SHUFFLES).map(best_when_shuffled).collect();

    let indices = jaccard(to_f64(&first.edges).view(), to_f64(&second.edges).view());
    let mut matches = Vec::new();
    for (bicluster, partner) in best_pairing(indices.view()).into_iter().enumerate() {
        let Some(partner) = partner else { continue };
        let first_share = overlaps.first_shares[bicluster];
        let second_share = overlaps.second_shares[partner];
        // What random sets with these shares of the edges would have in common.
        let in_both = first_share * second_share;
        let in_either = first_share + second_share - in_both;
        let first_pattern = to_f64(&first.pattern.row(bicluster)).to_vec();
        let second_pattern = to_f64(&second.pattern.row(partner)).to_vec();
        let p_value = permutation_p_value(observed[[bicluster, partner]], &null);
        matches.push(Match {
            first: bicluster + 1,
            second: partner + 1,
            jaccard: indices[[bicluster, partner]],
            chance: in_both / in_either,
            r: correlation(&first_pattern, &second_pattern),
            p_value: Some(p_value),
            matched: Some(p_value <= SIGNIFICANCE),
        });
    }
    Matching { format: RESULT_FORMAT, version: VERSION.into(), matches, jaccard: indices.into() }
}

struct Overlaps {
    region_count: usize,
    /// For each edge, the biclusters that hold it: in the first fit, and in the second.
    in_first: Vec<Vec<usize>>,
    in_second: Vec<Vec<usize>>,
    /// Each bicluster's share of the edges.
    first_shares: Vec<f64>,
    second_shares: Vec<f64>,
}

impl Overlaps {
    /// From two biclusters x edges of 0s and 1s.
    fn new(first: &Array2<f32>, second: &Array2<f32>, region_count: usize) -> Self {
        let holders = |members: &Array2<f32>| {
            let by_edge = members.columns().into_iter();
            by_edge.map(|edge| positions_where(edge, |&member| member > 0.0)).collect()
        };
        let shares = |members: &Array2<f32>| {
            (to_f64(members).sum_axis(Axis(1)) / members.ncols() as f64).to_vec()
        };
        Self {
            region_count,
            in_first: holders(first),
            in_second: holders(second),
            first_shares: shares(first),
            second_shares: shares(second),
        }
    }

    /// First x second: the correlation of membership over the edges, which unlike Jaccard's index
    /// is 0 by chance for any sizes. The second fit's regions are taken in the order given.
    fn correlations(&self, regions: &[usize]) -> Array2<f64> {
        let mut shared = Array2::<f64>::zeros((self.first_shares.len(), self.second_shares.len()));
        for ((from, to), holders) in edges::pairs(self.region_count).zip(&self.in_first) {
            for &first in holders {
                let edge = edges::index(self.region_count, regions[from], regions[to]);
                for &second in &self.in_second[edge.expect("two different regions")] {
                    shared[[first, second]] += 1.0;
                }
            }
        }
        Array2::from_shape_fn(shared.dim(), |(first, second)| {
            let a = self.first_shares[first];
            let b = self.second_shares[second];
            let covariance = shared[[first, second]] / self.in_first.len() as f64 - a * b;
            covariance / (a * (1.0 - a) * b * (1.0 - b)).sqrt()
        })
    }
}
