//! The order of edges, which is GIFT's and NumPy's `triu_indices(R, 1)`:
//! (1,2), (1,3), ..., (2,3), ...

use ndarray::{Array2, ArrayView2};

/// The number of edges among this many regions.
pub fn count(regions: usize) -> usize {
    regions * regions.saturating_sub(1) / 2
}

/// The number of regions that have this many edges.
pub fn regions_for(edges: usize) -> Option<usize> {
    let regions = (2 * edges).isqrt() + 1;
    (edges > 0 && count(regions) == edges).then_some(regions)
}

/// Each edge's two regions, counted from 0, the lower first.
pub fn pairs(regions: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..regions).flat_map(move |from| (from + 1..regions).map(move |to| (from, to)))
}

/// The edge between two regions; none for a region with itself.
pub fn index(regions: usize, a: usize, b: usize) -> Option<usize> {
    let low = a.min(b);
    let high = a.max(b);
    (a != b).then(|| {
        // Before the edges of `low` come all but those among the regions from `low` on.
        let row_start = count(regions) - count(regions - low);
        row_start + (high - low - 1)
    })
}

/// Each edge's length, from the regions' centres.
pub fn lengths(centres: &[[f64; 3]]) -> Vec<f64> {
    let length = |(from, to): (usize, usize)| {
        let squares = centres[from].iter().zip(centres[to]).map(|(a, b)| (a - b) * (a - b));
        squares.sum::<f64>().sqrt()
    };
    pairs(centres.len()).map(length).collect()
}

/// The symmetric matrix with these edges.
pub fn to_matrix<T: Copy>(regions: usize, edges: &[T], diagonal: T) -> Array2<T> {
    let mut matrix = vec![diagonal; regions * regions];
    let mut rest = edges;
    for from in 0..regions {
        let (row, later) = rest.split_at(regions - from - 1);
        matrix[from * regions + from + 1..][..row.len()].copy_from_slice(row);
        for (to, &value) in (from + 1..).zip(row) {
            matrix[to * regions + from] = value;
        }
        rest = later;
    }
    Array2::from_shape_vec((regions, regions), matrix).expect("a square")
}

/// The edges of the upper triangle.
pub fn from_matrix<T: Copy>(matrix: ArrayView2<T>) -> Vec<T> {
    let mut edges = Vec::with_capacity(count(matrix.nrows()));
    for (from, row) in matrix.rows().into_iter().enumerate() {
        match row.as_slice() {
            Some(row) => edges.extend_from_slice(&row[from + 1..]),
            None => edges.extend((from + 1..row.len()).map(|to| row[to])),
        }
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_views_of_the_order_agree() {
        for regions in 2..12 {
            let numbers: Vec<usize> = (0..count(regions)).collect();
            let matrix = to_matrix(regions, &numbers, usize::MAX);
            assert_eq!(from_matrix(matrix.view()), numbers);
            assert_eq!(regions_for(numbers.len()), Some(regions));
            for (edge, (from, to)) in pairs(regions).enumerate() {
                assert_eq!(index(regions, to, from), Some(edge));
                assert_eq!(matrix[[to, from]], edge);
            }
        }
        assert_eq!(regions_for(1379), None);
    }
}
