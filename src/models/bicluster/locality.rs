//! Equation 9: the graph of edges that are alike across people, whose weights are to be alike too.
//!
//! Its nodes are the brain's edges, and a *link* joins two of them.

use std::sync::Arc;

use ndarray::ArrayView2;
use serde_json::Value;

use super::nearest::{Link, nearest};
use super::options::BrainBicOptions;
use crate::base::options::Accepts;
use crate::base::tree::Numbers;
use crate::base::{Result, Run, bad_usage};
use crate::engine::Sparse;

/// The dense graph has the square of this many links.
const MOST_EDGES_FOR_ALL: usize = 2000;
const MOST_NEIGHBOURS: u64 = 1000;
/// A user's similarities must stay below this, so that the loss stays finite.
const SIMILARITY_LIMIT: f64 = 1e6;

pub struct Locality {
    /// `L` such that `w' L w` is the sum over links of `similarity * (w_edge - w_other)^2`.
    pub laplacian: Arc<Sparse>,
    pub link_count: usize,
}

impl Locality {
    /// None if the term is turned off. `scaled` is people x edges, z-scored and in ID order.
    pub fn new(
        options: &BrainBicOptions,
        scaled: ArrayView2<f32>,
        run: &Run,
    ) -> Result<Option<Self>> {
        let edges = scaled.ncols();
        if options.locality == 0.0 || edges < 2 {
            return Ok(None);
        }
        let similarities = match &options.graph {
            Some(graph) => given_similarities(graph, edges).ok_or_else(|| {
                bad_usage!(
                    "'graph' must be rows of [edge, edge, similarity], with edges from 1 to \
                     {edges} and no negative similarity."
                )
            })?,
            None => {
                let count = neighbour_count(&options.neighbours, edges)?.min(edges - 1);
                nearest(scaled, count, options.distance, run)?
            }
        };
        Ok(Some(Self::from_similarities(&similarities)))
    }

    /// From each edge's links.
    pub(super) fn from_similarities(similarities: &[Vec<Link>]) -> Self {
        // Each row's entries, as (column, value).
        let mut rows: Vec<Vec<(u32, f32)>> = vec![Vec::new(); similarities.len()];
        for (edge, links) in (0_u32..).zip(similarities) {
            for &Link { other, value: similarity } in links {
                rows[edge as usize].extend([(edge, similarity), (other, -similarity)]);
                rows[other as usize].extend([(other, similarity), (edge, -similarity)]);
            }
        }
        let rows: Vec<_> = rows.into_iter().map(summed_by_column).collect();
        let link_count = similarities.iter().map(Vec::len).sum();
        Self { laplacian: Sparse::from_rows(&rows).into(), link_count }
    }
}

fn summed_by_column(mut entries: Vec<(u32, f32)>) -> Vec<(u32, f32)> {
    entries.sort_by_key(|&(column, _)| column);
    let sum = |same: &[(u32, f32)]| {
        let (column, _) = same[0];
        (column, same.iter().map(|(_, value)| value).sum())
    };
    entries.chunk_by(|(a, _), (b, _)| a == b).map(sum).collect()
}

/// The option `neighbours` as a number.
fn neighbour_count(given: &Value, edges: usize) -> Result<usize> {
    if given != "all" {
        let count =
            Accepts::Whole { least: 1, most: MOST_NEIGHBOURS }.check("neighbours", given)?;
        return Ok(count.as_u64().expect("a whole number") as usize);
    }
    if edges > MOST_EDGES_FOR_ALL {
        return Err(bad_usage!(
            "neighbours=all is limited to {MOST_EDGES_FOR_ALL} edges, and there are {edges}. Give \
             a number, such as 15."
        ));
    }
    Ok(edges)
}

/// Each edge's links, from the option `graph`; None if that is malformed.
fn given_similarities(graph: &Value, edges: usize) -> Option<Vec<Vec<Link>>> {
    let position = |number: f64| {
        let is_edge = number.fract() == 0.0 && (1.0..=edges as f64).contains(&number);
        is_edge.then(|| number as u32 - 1)
    };
    let table: Numbers = Numbers::from_json(graph)?;
    let mut similarities = vec![Vec::new(); edges];
    for row in table.rows() {
        let &[edge, other, similarity] = row.as_slice()? else { return None };
        if !(0.0..SIMILARITY_LIMIT).contains(&similarity) {
            return None;
        }
        let link = Link { other: position(other)?, value: similarity as f32 };
        similarities[position(edge)? as usize].push(link);
    }
    Some(similarities)
}
