//! The order of edges, which is GIFT's and NumPy's `triu_indices(R, 1)`: (1,2), (1,3), ..., (2,3), ...

use ndarray::{Array2, ArrayView2};

pub fn count(regions: usize) -> usize {
    regions * regions.saturating_sub(1) / 2
}

/// The number of regions that have this many edges.
pub fn regions_for(edges: usize) -> Option<usize> {
    let regions = (2 * edges).isqrt() + 1;
    (edges > 0 && count(regions) == edges).then_some(regions)
}

pub fn pairs(regions: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..regions).flat_map(move |from| (from + 1..regions).map(move |to| (from, to)))
}

/// The edge between two regions; none for a region with itself.
pub fn index(regions: usize, a: usize, b: usize) -> Option<usize> {
    let (low, high) = (a.min(b), a.max(b));
    (a != b).then(|| count(regions) - count(regions - low) + high - low - 1)
}

pub fn to_matrix<T: Copy>(regions: usize, edges: &[T], diagonal: T) -> Array2<T> {
    let (mut matrix, mut rest) = (vec![diagonal; regions * regions], edges);
    for from in 0..regions {
        let (row, later) = rest.split_at(regions - from - 1);
        matrix[from * regions + from + 1..][..row.len()].copy_from_slice(row);
        (from + 1..).zip(row).for_each(|(to, &value)| matrix[to * regions + from] = value);
        rest = later;
    }
    Array2::from_shape_vec((regions, regions), matrix).expect("a square")
}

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
                assert_eq!((index(regions, to, from), matrix[[to, from]]), (Some(edge), edge));
            }
        }
        assert_eq!(regions_for(1379), None);
    }
}
