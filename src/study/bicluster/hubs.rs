//! Ranks each bicluster's regions by strength: the mean, over a region's edges in the bicluster, of
//! the absolute value of the members' mean connectivity.

use ndarray::Array2;

use super::block::Block;
use super::group_tests::Subgroup;
use crate::cohort::edges;
use crate::results::{Hub, HubRole};
use crate::stats::{largest_first, mean};

/// So many regions at either end of the ranking are central, and peripheral.
const HUBS_AT_EACH_END: usize = 5;

/// For each bicluster, its regions among its members in each group. `values` is people x edges.
pub fn hubs(
    values: &Array2<f32>,
    blocks: &[Block],
    groups: &[Subgroup],
    names: &[String],
) -> Vec<Hub> {
    let mut hubs = Vec::new();
    for (bicluster, block) in (1..).zip(blocks) {
        for group in groups {
            let by_region = edge_strengths(values, block, group, names.len());
            let strengths: Vec<f64> =
                by_region.iter().map(|edges| mean(edges.iter().copied())).collect();
            let mut order = largest_first(&strengths);
            order.retain(|&region| !strengths[region].is_nan());
            hubs.extend(order.iter().enumerate().map(|(place, &region)| Hub {
                bicluster,
                group: group.name.into(),
                region: names[region].clone(),
                rank: place + 1,
                strength: strengths[region],
                edges: by_region[region].len(),
                role: role(place, order.len()),
            }));
        }
    }
    hubs
}

/// For each region, the absolute mean of each of its edges in the block, over the group's members.
fn edge_strengths(
    values: &Array2<f32>,
    block: &Block,
    group: &Subgroup,
    region_count: usize,
) -> Vec<Vec<f64>> {
    let ends: Vec<(usize, usize)> = edges::pairs(region_count).collect();
    let people: Vec<usize> = block.people.iter().copied().filter(|&row| group.holds[row]).collect();
    let mut by_region = vec![Vec::new(); region_count];
    for &edge in &block.edges {
        let strength = mean(people.iter().map(|&row| values[[row, edge]].into())).abs();
        let (from, to) = ends[edge];
        by_region[from].push(strength);
        by_region[to].push(strength);
    }
    by_region
}

/// For a place, from 0, among so many regions.
fn role(place: usize, region_count: usize) -> HubRole {
    let at_each_end = HUBS_AT_EACH_END.min(region_count / 2);
    if place < at_each_end {
        HubRole::Central
    } else if place >= region_count - at_each_end {
        HubRole::Peripheral
    } else {
        HubRole::Neither
    }
}
