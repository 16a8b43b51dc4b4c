//! Each edge's nearest edges across people. They are found tile by tile, so that no matrix of
//! edges x edges is ever held.
//!
//! An edge is a point with one coordinate for each person. A *tile* is a square of the distances
//! between edges, and a *band* is a row of tiles.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::options::Distance;
use crate::base::{Result, Run, memory};
use crate::stats::mean;

/// The side of a tile of distances, which then takes a megabyte.
const TILE: usize = 512;
/// Distances are first tested in chunks of this many, which vectorises.
const SCREENED_AT_ONCE: usize = 16;
/// The earth mover's distance is summed in so many separate sums, which vectorises.
const LANES: usize = 32;
/// Keeps the similarities finite when all edges are the same.
const LEAST_BANDWIDTH: f64 = 1e-6;

/// From one edge to another.
#[derive(Clone, Copy)]
pub struct Link {
    pub other: u32,
    /// During the search the squared distance, and after it the similarity.
    pub value: f32,
}

/// Each edge's `count` nearest others, with the similarity `exp(-squared distance / bandwidth)`.
/// The bandwidth is the mean of those squared distances. `scaled` is people x z-scored edges.
pub fn nearest(
    scaled: ArrayView2<f32>,
    count: usize,
    distance: Distance,
    run: &Run,
) -> Result<Vec<Vec<Link>>> {
    let edge_count = scaled.ncols();
    // Each thread holds up to twice the links, and the Laplacian then takes eight times their room.
    let bytes_per_link = size_of::<Link>() as f64 * (2.0 * run.threads() as f64 + 8.0);
    memory::require((edge_count * count) as f64 * bytes_per_link, "The locality graph")?;

    let mut links = vec![Vec::new(); edge_count];
    for candidates in search(&Points::new(scaled, distance)?, edge_count, count, run)? {
        for (all, more) in links.iter_mut().zip(candidates.links) {
            all.extend(more);
        }
    }
    for of_edge in &mut links {
        keep_closest(of_edge, count);
    }
    let squared_distances = links.iter().flatten().map(|link| f64::from(link.value));
    let bandwidth = mean(squared_distances).max(LEAST_BANDWIDTH) as f32;
    for link in links.iter_mut().flatten() {
        link.value = (-link.value.max(0.0) / bandwidth).exp();
    }
    Ok(links)
}

/// Goes through the upper triangle of tiles, and returns what each thread has found.
fn search(points: &Points, edge_count: usize, count: usize, run: &Run) -> Result<Vec<Candidates>> {
    // The candidates that no thread is using; a band takes one up, so there is one for each thread.
    let idle = Mutex::new(Vec::new());
    let lock_idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let tile_from = |start: usize| start..edge_count.min(start + TILE);
    run.each(edge_count.div_ceil(TILE), |band, _| {
        let reused = lock_idle().pop();
        let mut candidates = reused.unwrap_or_else(|| Candidates::new(edge_count, count));
        let rows = tile_from(band * TILE);
        let mut buffer = Array2::zeros((TILE, TILE));
        for columns in (rows.start..edge_count).step_by(TILE).map(tile_from) {
            run.check()?;
            let mut distances = buffer.slice_mut(s![..rows.len(), ..columns.len()]);
            points.squared_distances(rows.clone(), columns.clone(), distances.view_mut());
            candidates.offer_tile(distances.view(), rows.start, columns.start);
        }
        lock_idle().push(candidates);
        Ok(())
    })?;
    Ok(std::mem::take(&mut lock_idle()))
}

/// The edges, as points between which there is a distance.
enum Points<'a> {
    /// People x edges.
    Euclidean(ArrayView2<'a, f32>),
    /// Edges x people, from [`running_sums`].
    EarthMover(Array2<f32>),
}

impl<'a> Points<'a> {
    fn new(scaled: ArrayView2<'a, f32>, distance: Distance) -> Result<Self> {
        Ok(match distance {
            Distance::Euclidean => Self::Euclidean(scaled),
            Distance::EarthMover => Self::EarthMover(running_sums(scaled)?),
        })
    }

    fn squared_distances(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        mut out: ArrayViewMut2<f32>,
    ) {
        match self {
            // Between z-scored edges at unit length, it is 2 - 2 r.
            Self::Euclidean(scaled) => {
                out.fill(2.0);
                let from = scaled.slice(s![.., rows]);
                let to = scaled.slice(s![.., columns]);
                general_mat_mul(-2.0 / scaled.nrows() as f32, &from.t(), &to, 1.0, &mut out);
            }
            Self::EarthMover(sums) => {
                squared_l1(sums.slice(s![rows, ..]), sums.slice(s![columns, ..]), out);
            }
        }
    }
}

/// Each edge's closest others so far, and the distance that a new one must not exceed.
struct Candidates {
    count: usize,
    links: Vec<Vec<Link>>,
    bounds: Vec<f32>,
}

impl Candidates {
    fn new(edge_count: usize, count: usize) -> Self {
        Self { count, links: vec![Vec::new(); edge_count], bounds: vec![f32::INFINITY; edge_count] }
    }

    fn offer(&mut self, edge: usize, other: usize, distance: f32) {
        if distance <= self.bounds[edge] {
            let links = &mut self.links[edge];
            links.push(Link { other: other as u32, value: distance });
            if links.len() == 2 * self.count {
                keep_closest(links, self.count);
                self.bounds[edge] = links[self.count - 1].value;
            }
        }
    }

    /// Offers each pair above the diagonal to both of its edges.
    fn offer_tile(&mut self, distances: ArrayView2<f32>, first_row: usize, first_column: usize) {
        for (edge, row) in (first_row..).zip(distances.rows()) {
            let first_other = first_column.max(edge + 1);
            let later = &row.to_slice().expect("row-major")[first_other - first_column..];
            let starts = (first_other..).step_by(SCREENED_AT_ONCE);
            for (start, chunk) in starts.zip(later.chunks(SCREENED_AT_ONCE)) {
                if self.any_is_close(edge, start, chunk) {
                    for (other, &distance) in (start..).zip(chunk) {
                        self.offer(edge, other, distance);
                        self.offer(other, edge, distance);
                    }
                }
            }
        }
    }

    /// Whether any of an edge's distances to the others from `start` on is within either's bound.
    /// Nearly every chunk fails this test, which has no early exit so that it vectorises.
    fn any_is_close(&self, edge: usize, start: usize, distances: &[f32]) -> bool {
        let bound = self.bounds[edge];
        let pairs = distances.iter().zip(&self.bounds[start..]);
        pairs.fold(false, |any, (&distance, &other_bound)| {
            any | (distance <= bound) | (distance <= other_bound)
        })
    }
}

/// Ties go to the lower edge, so the outcome does not depend on the order of offers.
fn keep_closest(links: &mut Vec<Link>, count: usize) {
    links.sort_unstable_by(|a, b| a.value.total_cmp(&b.value).then(a.other.cmp(&b.other)));
    links.truncate(count);
}

/// Edges x people: the running sums of each edge's unit-length vector, between which the L1
/// distance is the earth mover's. Rows are padded with zeros to a multiple of [`LANES`].
fn running_sums(scaled: ArrayView2<f32>) -> Result<Array2<f32>> {
    let (people, edges) = scaled.dim();
    let to_unit_length = (people as f32).sqrt().recip();
    let mut sums = memory::zeros((edges, people.next_multiple_of(LANES)), "The locality graph")?;
    for (mut row, column) in sums.rows_mut().into_iter().zip(scaled.columns()) {
        let mut total = 0.0;
        for (sum, value) in row.iter_mut().zip(column) {
            total += value * to_unit_length;
            *sum = total;
        }
    }
    Ok(sums)
}

/// The squared L1 distance from each row of `from` to each row of `to`.
fn squared_l1(from: ArrayView2<f32>, to: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for ((row, column), distance) in out.indexed_iter_mut() {
                let (from_chunks, _) =
                    from.row(row).to_slice().expect("row-major").as_chunks::<LANES>();
                let (to_chunks, _) =
                    to.row(column).to_slice().expect("row-major").as_chunks::<LANES>();
                let mut sums = [0.0_f32; LANES];
                for (a, b) in from_chunks.iter().zip(to_chunks) {
                    for lane in 0..LANES {
                        sums[lane] += (a[lane] - b[lane]).abs();
                    }
                }
                *distance = sums.iter().sum::<f32>().powi(2);
            }
        },
    );
}
