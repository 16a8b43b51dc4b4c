//! The z-scored matrix of people x edges, sorted by bicluster and averaged down to a size that can
//! be drawn.

use ndarray::Array2;

use crate::base::linalg::{Moments, column_moments};
use crate::base::tree::Matrix;
use crate::results::{Members, Picture};
use crate::stats::mean;

const MOST_ROWS: usize = 60;
const MOST_COLUMNS: usize = 100;
/// Cells are rounded to so many steps in a standard deviation, which keeps the result small.
const STEPS: f64 = 1e3;

/// People or edges, sorted by their first bicluster. Those in none come last.
struct SortedAxis {
    order: Vec<usize>,
    /// For each item, in its original position.
    first_bicluster: Vec<Option<usize>>,
    /// Where each bicluster ends, as a share of the axis.
    bounds: Vec<f64>,
}

impl SortedAxis {
    /// `membership` is biclusters x items. Within a bicluster, items keep the given order.
    fn new(membership: &Matrix, mut order: Vec<usize>) -> Self {
        let count = membership.nrows();
        let items = membership.columns().into_iter();
        let first_bicluster: Vec<_> =
            items.map(|item| item.iter().position(|&member| member > 0.0)).collect();
        let place = |item: usize| first_bicluster[item].unwrap_or(count);
        order.sort_by_key(|&item| place(item));
        let end_of = |bicluster: usize| order.partition_point(|&item| place(item) <= bicluster);
        let bounds = (0..count).map(|bicluster| end_of(bicluster) as f64 / order.len() as f64);
        Self { bounds: bounds.collect(), order, first_bicluster }
    }

    /// The items in one of so many equal bins.
    fn bin(&self, number: usize, bin_count: usize) -> &[usize] {
        &self.order
            [number * self.order.len() / bin_count..(number + 1) * self.order.len() / bin_count]
    }
}

/// `pattern` is biclusters x edges. It signs each edge so that its bicluster's members are high.
pub fn picture(
    values: &Array2<f32>,
    members: &Members,
    pattern: &Array2<f32>,
    by_id: Vec<usize>,
) -> Picture {
    let people = SortedAxis::new(&members.subjects, by_id);
    let edges = SortedAxis::new(&members.edges, (0..values.ncols()).collect());
    let Moments { mean: centre, spread } = column_moments(values.view());
    let signed_z = |person: usize, edge: usize| {
        let sign = edges.first_bicluster[edge]
            .map_or(1.0, |bicluster| pattern[[bicluster, edge]].signum());
        f64::from((values[[person, edge]] - centre[edge]) / spread[edge] * sign)
    };
    let height = values.nrows().min(MOST_ROWS);
    let width = values.ncols().min(MOST_COLUMNS);
    let matrix = Array2::from_shape_fn((height, width), |(row, column)| {
        let edge_bin = edges.bin(column, width);
        let of_person = |&person: &usize| edge_bin.iter().map(move |&edge| signed_z(person, edge));
        let cell = mean(people.bin(row, height).iter().flat_map(of_person));
        (STEPS * cell).round() / STEPS
    });
    Picture { matrix: matrix.into(), people_bounds: people.bounds, edge_bounds: edges.bounds }
}
