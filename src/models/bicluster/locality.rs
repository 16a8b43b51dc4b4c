//! Equation 9: which edges are alike across people. It is found tile by tile, so that no matrix of
//! edges x edges is ever held.

use std::sync::{Arc, Mutex, PoisonError};

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use serde_json::Value;

use crate::base::tree::rectangular;
use crate::base::{Opt, Options, Result, Run, Type, bad_usage, memory};
use crate::engine::Sparse;

const TILE: usize = 512;
const MOST_EDGES_FOR_ALL: usize = 2000;
const NEIGHBOURS: Opt = Opt::new("neighbours", Type::Int(1, 1000), "", "");

/// The Laplacian of the similarities, and how many there are.
pub struct Locality {
    pub laplacian: Arc<Sparse>,
    pub links: usize,
}

/// For each edge, other edges and a number for each.
pub type Neighbours = Vec<Vec<(u32, f32)>>;

impl Locality {
    /// None if the term is turned off. `x` is people x edges, z-scored and in ID order.
    pub fn new(options: &Options, x: ArrayView2<f32>, run: &Run) -> Result<Option<Self>> {
        let edges = x.ncols();
        if options.real("locality") == 0.0 || edges < 2 {
            return Ok(None);
        }
        if !options.value("graph").is_null() {
            return Ok(Some(Self::from_similarities(&given(options.value("graph"), edges)?)));
        }
        let count = match options.value("neighbours") {
            all if all == "all" && edges <= MOST_EDGES_FOR_ALL => edges,
            all if all == "all" => {
                return Err(bad_usage!(
                    "neighbours=all is limited to {MOST_EDGES_FOR_ALL} edges, and there are {edges}. Give a number, such as 15."
                ));
            }
            count => NEIGHBOURS.parse(count)?.as_u64().unwrap_or(1) as usize,
        };
        Ok(Some(Self::from_similarities(&nearest(
            x,
            count.min(edges - 1),
            options.is("distance", "emd"),
            run,
        )?)))
    }

    pub fn from_similarities(neighbours: &Neighbours) -> Self {
        let mut rows: Neighbours = vec![Vec::new(); neighbours.len()];
        for (edge, &(other, similarity)) in neighbours
            .iter()
            .enumerate()
            .flat_map(|(edge, own)| own.iter().map(move |link| (edge, link)))
        {
            rows[edge].extend([(edge as u32, similarity), (other, -similarity)]);
            rows[other as usize].extend([(other, similarity), (edge as u32, -similarity)]);
        }
        for row in &mut rows {
            row.sort_by_key(|&(column, _)| column);
            *row = row
                .chunk_by(|a, b| a.0 == b.0)
                .map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum()))
                .collect();
        }
        Self {
            laplacian: Sparse::from_rows(&rows).into(),
            links: neighbours.iter().map(Vec::len).sum(),
        }
    }
}

fn given(graph: &Value, edges: usize) -> Result<Neighbours> {
    let is_edge = |value: f64| value.fract() == 0.0 && (1.0..=edges as f64).contains(&value);
    let rows = rectangular(graph).filter(|rows| rows.shape().last() == Some(&3));
    let rows = rows.filter(|rows| {
        rows.rows()
            .into_iter()
            .all(|row| is_edge(row[0]) && is_edge(row[1]) && (0.0..1e6).contains(&row[2]))
    });
    let rows = rows.ok_or_else(|| bad_usage!("'graph' must be rows of [edge, edge, similarity], with edges from 1 to {edges} and no negative similarity."))?;
    let mut neighbours = vec![Vec::new(); edges];
    rows.rows()
        .into_iter()
        .for_each(|row| neighbours[row[0] as usize - 1].push((row[1] as u32 - 1, row[2] as f32)));
    Ok(neighbours)
}

/// Each edge's closest others so far, and the distance that a new one must not exceed.
struct Closest {
    count: usize,
    found: Neighbours,
    bounds: Vec<f32>,
}

impl Closest {
    fn offer(&mut self, edge: usize, other: usize, distance: f32) {
        if distance <= self.bounds[edge] {
            self.found[edge].push((other as u32, distance));
            if self.found[edge].len() == 2 * self.count {
                self.bounds[edge] = keep_closest(&mut self.found[edge], self.count);
            }
        }
    }

    fn offer_tile(&mut self, distances: ArrayView2<f32>, (top, left): (usize, usize)) {
        for (edge, row) in (top..).zip(distances.rows()) {
            let first = left.max(edge + 1);
            for (start, part) in (first..)
                .step_by(16)
                .zip(row.to_slice().expect("row-major")[first - left..].chunks(16))
            {
                let own = self.bounds[edge];
                // Nearly every piece fails this test, which vectorises.
                if part.iter().zip(&self.bounds[start..]).fold(false, |any, (&distance, &other)| {
                    any | (distance <= own) | (distance <= other)
                }) {
                    for (other, &distance) in (start..).zip(part) {
                        self.offer(edge, other, distance);
                        self.offer(other, edge, distance);
                    }
                }
            }
        }
    }
}

/// Ties go to the lower edge, so the outcome does not depend on the order of offers.
fn keep_closest(found: &mut Vec<(u32, f32)>, count: usize) -> f32 {
    found.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
    found.truncate(count);
    found[count - 1].1
}

/// Each edge's nearest edges with their Gaussian similarities; the bandwidth is the mean squared distance.
pub fn nearest(
    x: ArrayView2<f32>,
    count: usize,
    earth_mover: bool,
    run: &Run,
) -> Result<Neighbours> {
    let (people, edges) = x.dim();
    memory::require(
        (edges * count) as f64 * (16.0 * run.threads() as f64 + 64.0),
        "The locality graph",
    )?;
    let sums = earth_mover.then(|| running_sums(x));
    let (spare, tiles) = (Mutex::new(Vec::new()), edges.div_ceil(TILE));
    let lock = || spare.lock().unwrap_or_else(PoisonError::into_inner);
    run.each(tiles, |tile, _| {
        let taken = lock().pop();
        let mut closest = taken.unwrap_or_else(|| Closest {
            count,
            found: vec![Vec::new(); edges],
            bounds: vec![f32::INFINITY; edges],
        });
        let (rows, mut room) =
            (tile * TILE..edges.min((tile + 1) * TILE), Array2::zeros((TILE, TILE)));
        for left in (rows.start..edges).step_by(TILE) {
            run.check()?;
            let columns = left..edges.min(left + TILE);
            let mut distances = room.slice_mut(s![..rows.len(), ..columns.len()]);
            if let Some(sums) = &sums {
                squared_l1(
                    sums.slice(s![rows.clone(), ..]),
                    sums.slice(s![columns, ..]),
                    distances.view_mut(),
                );
            } else {
                distances.fill(2.0);
                general_mat_mul(
                    -2.0 / people as f32,
                    &x.slice(s![.., rows.clone()]).t(),
                    &x.slice(s![.., columns]),
                    1.0,
                    &mut distances,
                );
            }
            closest.offer_tile(distances.view(), (rows.start, left));
        }
        lock().push(closest);
        Ok(())
    })?;
    let mut neighbours: Neighbours = vec![Vec::new(); edges];
    for closest in lock().drain(..) {
        neighbours.iter_mut().zip(closest.found).for_each(|(all, own)| all.extend(own));
    }
    neighbours.iter_mut().for_each(|own| _ = keep_closest(own, count));
    let bandwidth =
        crate::stats::mean(neighbours.iter().flatten().map(|link| link.1.into())).max(1e-6) as f32;
    neighbours.iter_mut().flatten().for_each(|link| link.1 = (-link.1.max(0.0) / bandwidth).exp());
    Ok(neighbours)
}

/// Edges x people: the running sums of each edge's unit-length vector, padded with zeros to whole vectors.
fn running_sums(x: ArrayView2<f32>) -> Array2<f32> {
    let (mut sums, scale) = (
        Array2::zeros((x.ncols(), x.nrows().next_multiple_of(32))),
        (x.nrows() as f32).sqrt().recip(),
    );
    for (mut out, column) in sums.rows_mut().into_iter().zip(x.columns()) {
        let mut total = 0.0;
        for (out, value) in out.iter_mut().zip(column) {
            total += value * scale;
            *out = total;
        }
    }
    sums
}

fn squared_l1(a: ArrayView2<f32>, b: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for ((i, j), out) in out.indexed_iter_mut() {
                let [a, b] = [
                    a.view().index_axis_move(ndarray::Axis(0), i),
                    b.view().index_axis_move(ndarray::Axis(0), j),
                ]
                .map(|row| row.to_slice().expect("row-major").as_chunks::<32>().0);
                let mut sums = [0.0_f32; 32];
                for (a, b) in a.iter().zip(b) {
                    for lane in 0..32 {
                        sums[lane] += (a[lane] - b[lane]).abs();
                    }
                }
                *out = sums.iter().sum::<f32>().powi(2);
            }
        },
    );
}
