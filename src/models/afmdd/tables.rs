//! People's subgraphs as tables for the graph, and from the tables back to regions.
//!
//! A subgraph has `size` *slots* for regions, of which the last may be empty. The *block* holds the
//! rows of a person's connectivity matrix that serve as node features.

use std::sync::Arc;

use ndarray::{Array2, Array3, ArrayD};

use super::options::FirstLayer;
use super::sample::{Sample, Sampler};
use crate::base::{Result, Run, memory};
use crate::cohort::Cohort;
use crate::models::neural::{Block, Layout};
use crate::stats::positions_where;

/// The tables, each with one row a person. This one is the block of node features.
pub const FEATURES: usize = 0;
/// For each slot, the row of the block that holds its node.
pub const NODES: usize = 1;
/// For each slot, 1 if it holds a node.
pub const FILLED: usize = 2;
/// For each subgraph, its normalised adjacency: [`Sample::propagation`].
pub const PROPAGATION: usize = 3;
/// For each pair of subgraphs, 1 if they are joined: [`Sample::sketch`].
pub const SKETCH: usize = 4;

/// A table after the block.
pub fn extra(layout: &Layout, table: usize) -> &Array2<f32> {
    &layout.extras[table - 1]
}

pub fn layout(sampler: &Sampler, cohort: &Cohort, run: &Run) -> Result<Layout> {
    let people = cohort.size();
    let subgraph_count = sampler.subgraph_count();
    let size = sampler.options.size;
    // Propagation and sketch are held twice in single precision: as samples and as tables.
    let values_each = subgraph_count * (size * size + subgraph_count);
    let bytes_per_value = 2.0 * size_of::<f32>() as f64;
    memory::require(bytes_per_value * people as f64 * values_each as f64, "AFMDD's subgraphs")?;
    let samples = run.map(people, |person| Ok(sampler.sample_of(&cohort.scans[person].data)))?;
    let rows: Vec<Vec<usize>> = samples.iter().map(|sample| block_rows(sampler, sample)).collect();

    let mut nodes = memory::zeros((people, subgraph_count * size), "AFMDD's subgraphs")?;
    let mut filled = memory::zeros((people, subgraph_count * size), "AFMDD's subgraphs")?;
    for (person, sample) in samples.iter().enumerate() {
        for (subgraph, regions) in sample.nodes.iter().enumerate() {
            for (slot, region) in (subgraph * size..).zip(regions) {
                nodes[[person, slot]] = rows[person].partition_point(|row| row < region) as f32;
                filled[[person, slot]] = 1.0;
            }
        }
    }
    let propagation = table_of(&samples, |sample| &sample.propagation);
    let sketch = table_of(&samples, |sample| &sample.sketch);
    let height = rows.iter().map(Vec::len).max().unwrap_or(1);
    Ok(Layout {
        blocks: vec![Block { rows, height, columns: (0..sampler.region_count).collect() }],
        extras: vec![nodes, filled, propagation, sketch],
    })
}

/// The regions in a person's block. A shared first layer need project only those that were sampled.
fn block_rows(sampler: &Sampler, sample: &Sample) -> Vec<usize> {
    let mut is_needed =
        vec![sampler.options.first_layer == FirstLayer::Regional; sampler.region_count];
    for &region in sample.nodes.iter().flatten() {
        is_needed[region] = true;
    }
    positions_where(is_needed, |is_needed| is_needed)
}

fn table_of(samples: &[Arc<Sample>], row_of: fn(&Sample) -> &[f32]) -> Array2<f32> {
    let rows: Vec<&[f32]> = samples.iter().map(|sample| row_of(sample)).collect();
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).expect("equal sizes")
}

/// People x subgraphs x slots: each node's region, and NaN in an empty slot.
pub fn subgraph_regions(sampler: &Sampler, layout: &Layout) -> Array3<f32> {
    let nodes = extra(layout, NODES);
    let filled = extra(layout, FILLED);
    let rows = &layout.blocks[FEATURES].rows;
    let size = sampler.options.size;
    Array3::from_shape_fn(
        (nodes.nrows(), sampler.subgraph_count(), size),
        |(person, subgraph, slot)| {
            let cell = [person, subgraph * size + slot];
            if filled[cell] > 0.0 { rows[person][nodes[cell] as usize] as f32 } else { f32::NAN }
        },
    )
}

/// What the subgraphs that vote cover.
pub struct Coverage {
    /// People x regions: 1 for a region in any of them.
    pub regions: Array2<f32>,
    /// People x networks: the share of each network's subgraphs that are among them.
    pub networks: Array2<f32>,
}

/// `regions` is from [`subgraph_regions`], and `kept` people x subgraphs.
pub fn coverage(sampler: &Sampler, regions: &Array3<f32>, kept: &ArrayD<f32>) -> Coverage {
    let home_networks: Vec<usize> = sampler.home_networks().collect();
    let (people, _, _) = regions.dim();
    let mut coverage = Coverage {
        regions: Array2::zeros((people, sampler.region_count)),
        networks: Array2::zeros((people, sampler.networks.len())),
    };
    for (person, subgraphs) in regions.outer_iter().enumerate() {
        for (subgraph, slots) in subgraphs.outer_iter().enumerate() {
            if kept[[person, subgraph]] > 0.0 {
                for &region in slots.iter().filter(|region| !region.is_nan()) {
                    coverage.regions[[person, region as usize]] = 1.0;
                }
                let home = home_networks[subgraph];
                let subgraphs_at_home =
                    home_networks.iter().filter(|&&other| other == home).count();
                coverage.networks[[person, home]] += 1.0 / subgraphs_at_home as f32;
            }
        }
    }
    coverage
}
