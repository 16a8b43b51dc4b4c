//! Splitting and matching: k-means, Otsu's threshold and the best pairing of two sets of groups.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::RngExt;

use crate::base::Key;

/// The value above which a set splits best in two, and the share of variance that this explains.
pub fn otsu(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let (count, total) = (sorted.len() as f64, sorted.iter().sum::<f64>());
    let (mut sum, mut best) = (0.0, (sorted.last().copied().unwrap_or(0.0), 0.0));
    for (below, &value) in (1..sorted.len()).map(|below| below as f64).zip(&sorted) {
        sum += value;
        let between =
            below * (count - below) * (sum / below - (total - sum) / (count - below)).powi(2);
        if between > best.1 {
            best = (value, between);
        }
    }
    let overall = count * (count - 1.0) * super::variance(&sorted);
    (best.0, if overall > 0.0 { best.1 / overall } else { 0.0 })
}

/// Each row's cluster, from the best of several k-means++ starts.
pub fn k_means(points: ArrayView2<f64>, clusters: usize, key: Key) -> Vec<usize> {
    let lengths = points.map_axis(Axis(1), |point| point.dot(&point));
    let nearest = |centres: &Array2<f64>| -> Vec<(usize, f64)> {
        let distances = centres.map_axis(Axis(1), |centre| centre.dot(&centre))
            - 2.0 * points.dot(&centres.t());
        let least = |row: ArrayView1<f64>| {
            row.iter().copied().enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let found = distances.rows().into_iter().filter_map(least);
        found
            .zip(&lengths)
            .map(|((cluster, gap), length)| (cluster, (gap + length).max(0.0)))
            .collect()
    };
    let attempt = |start| {
        let mut random = key.at(start).generator();
        let mut centres = points.select(Axis(0), &[random.random_range(0..points.nrows())]);
        while centres.nrows() < clusters {
            let gaps = nearest(&centres);
            let mut left = random.random::<f64>() * gaps.iter().map(|(_, gap)| gap).sum::<f64>();
            let chosen = gaps.iter().position(|(_, gap)| {
                left -= gap;
                left < 0.0
            });
            centres.push_row(points.row(chosen.unwrap_or(0))).expect("rows are equally long");
        }
        let mut assigned = nearest(&centres);
        for _ in 0..50 {
            let mut counts = Array1::<f64>::zeros(clusters);
            centres.fill(0.0);
            for (point, &(cluster, _)) in points.rows().into_iter().zip(&assigned) {
                counts[cluster] += 1.0;
                centres.row_mut(cluster).scaled_add(1.0, &point);
            }
            centres /= &counts.mapv(|count| count.max(1.0)).insert_axis(Axis(1));
            let before = std::mem::replace(&mut assigned, nearest(&centres));
            if before.iter().zip(&assigned).all(|(old, new)| old.0 == new.0) {
                break;
            }
        }
        assigned.into_iter().unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let inertia = |(_, gaps): &(Vec<usize>, Vec<f64>)| gaps.iter().sum::<f64>();
    (0..8).map(attempt).min_by(|a, b| inertia(a).total_cmp(&inertia(b))).unwrap_or_default().0
}

/// For each row, its column in the pairing with the greatest total (the Hungarian method).
/// With more rows than columns, some get none.
pub fn best_pairing(similarity: ArrayView2<f64>) -> Vec<Option<usize>> {
    let size = similarity.nrows().max(similarity.ncols());
    let cost =
        |row, column| similarity.get([row, column]).filter(|s| s.is_finite()).map_or(0.0, |s| -s);
    let (mut row_price, mut column_price) = (vec![0.0; size], vec![0.0; size + 1]);
    // Column `size` is the root from which each new row's augmenting path grows.
    let mut owner: Vec<Option<usize>> = vec![None; size + 1];
    for new_row in 0..size {
        owner[size] = Some(new_row);
        let (mut slack, mut previous) = (vec![f64::INFINITY; size], vec![size; size]);
        let (mut visited, mut column) = (vec![false; size + 1], size);
        while let Some(row) = owner[column] {
            visited[column] = true;
            let open: Vec<usize> = (0..size).filter(|&other| !visited[other]).collect();
            for &other in &open {
                let reduced = cost(row, other) - row_price[row] - column_price[other];
                if reduced < slack[other] {
                    (slack[other], previous[other]) = (reduced, column);
                }
            }
            column = *open
                .iter()
                .min_by(|&&a, &&b| slack[a].total_cmp(&slack[b]))
                .expect("a free column");
            let step = slack[column];
            open.iter().for_each(|&other| slack[other] -= step);
            for (seen, row) in
                (0..=size).filter(|&c| visited[c]).filter_map(|c| Some((c, owner[c]?)))
            {
                row_price[row] += step;
                column_price[seen] -= step;
            }
        }
        while column != size {
            owner[column] = owner[previous[column]];
            column = previous[column];
        }
    }
    let column_of = |row| owner[..similarity.ncols()].iter().position(|&owner| owner == Some(row));
    (0..similarity.nrows()).map(column_of).collect()
}

/// The Jaccard index of each row of `a` with each row of `b`, both of 0s and 1s.
pub fn jaccard(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let (shared, sizes) = (a.dot(&b.t()), [a.sum_axis(Axis(1)), b.sum_axis(Axis(1))]);
    Array2::from_shape_fn(shared.dim(), |(i, j)| {
        shared[[i, j]] / (sizes[0][i] + sizes[1][j] - shared[[i, j]]).max(1.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pairing_beats_every_other() {
        for seed in 0..30 {
            let similarity = Array2::from_shape_simple_fn((5, 5), Key(seed).normals());
            let total =
                |columns: &[usize]| (0..5).map(|row| similarity[[row, columns[row]]]).sum::<f64>();
            let found: Vec<usize> = best_pairing(similarity.view()).into_iter().flatten().collect();
            assert!((0..600).all(|n| total(&Key(n).shuffled(0..5)) <= total(&found) + 1e-12));
        }
    }

    #[test]
    fn clear_groups_are_found() {
        assert_eq!(otsu([9.0, 0.1, 0.3, 8.0, 0.2]).0, 0.3);
        let mut noise = Key(1).normals();
        let points = Array2::from_shape_fn((60, 2), |(row, _)| (row % 3 * 20) as f64 + noise());
        let found = k_means(points.view(), 3, Key(2));
        assert!((0..60).all(|row| found[row] == found[row % 3]));
        assert!(found[0] != found[1] && found[1] != found[2] && found[0] != found[2]);
    }
}
