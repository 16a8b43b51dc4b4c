//! Splitting and matching: k-means, Otsu's threshold and the best pairing of two sets of groups.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::RngExt;

use crate::base::Key;

/// Starts of k-means. A choice: more of them cost time, and miss the best split less often.
const STARTS: usize = 8;
/// Ends a start whose clusters keep changing.
const MOST_ITERATIONS: usize = 50;

/// The value above which a set splits best in two.
///
/// Otsu (1979): the split has the greatest `n_below n_above (mean_below - mean_above)^2`, which
/// is n times the sum of squares between the two groups.
pub fn otsu(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let count = sorted.len() as f64;
    let total: f64 = sorted.iter().sum();
    let mut threshold = sorted.last().copied().unwrap_or(0.0);
    let mut most_between = 0.0;
    let mut sum_below = 0.0;
    for (below, &value) in (1..sorted.len()).map(|below| below as f64).zip(&sorted) {
        sum_below += value;
        let above = count - below;
        let between = below * above * (sum_below / below - (total - sum_below) / above).powi(2);
        if between > most_between {
            threshold = value;
            most_between = between;
        }
    }
    threshold
}

/// Each row's cluster, from the k-means++ start that ends with the least sum of squared distances.
pub fn k_means(points: ArrayView2<f64>, clusters: usize, key: Key) -> Vec<usize> {
    let points = Points { rows: points.view(), squared_lengths: squared_lengths(points) };
    let attempts = (0..STARTS).map(|start| points.settle(points.seeds(clusters, key.at(start))));
    let best = attempts.min_by(|a, b| a.inertia().total_cmp(&b.inertia()));
    best.expect("one start at least").clusters
}

fn squared_lengths(rows: ArrayView2<f64>) -> Array1<f64> {
    rows.map_axis(Axis(1), |row| row.dot(&row))
}

/// Each point's nearest centre.
#[derive(Default)]
struct Assignment {
    clusters: Vec<usize>,
    squared_distances: Vec<f64>,
}

impl Assignment {
    fn inertia(&self) -> f64 {
        self.squared_distances.iter().sum()
    }
}

struct Points<'a> {
    rows: ArrayView2<'a, f64>,
    squared_lengths: Array1<f64>,
}

impl Points<'_> {
    /// By `|x - c|^2 = |c|^2 - 2 x.c + |x|^2`, whose last term is the same for all centres.
    fn assign(&self, centres: &Array2<f64>) -> Assignment {
        let partial = squared_lengths(centres.view()) - 2.0 * self.rows.dot(&centres.t());
        let mut assignment = Assignment::default();
        for (row, squared_length) in partial.rows().into_iter().zip(&self.squared_lengths) {
            let nearest = row.iter().enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b));
            let (cluster, least) = nearest.expect("one centre at least");
            assignment.clusters.push(cluster);
            assignment.squared_distances.push((least + squared_length).max(0.0));
        }
        assignment
    }

    /// The first centres, by k-means++ (Arthur and Vassilvitskii 2007): each is a point, drawn
    /// with a chance in proportion to its squared distance from the nearest centre so far.
    fn seeds(&self, count: usize, key: Key) -> Array2<f64> {
        let mut random = key.generator();
        let mut centres = self.rows.select(Axis(0), &[random.random_range(0..self.rows.nrows())]);
        while centres.nrows() < count {
            let assignment = self.assign(&centres);
            let mut remainder = random.random::<f64>() * assignment.inertia();
            let chosen = assignment.squared_distances.iter().position(|distance| {
                remainder -= distance;
                remainder < 0.0
            });
            centres.push_row(self.rows.row(chosen.unwrap_or(0))).expect("rows are equally long");
        }
        centres
    }

    /// Lloyd's algorithm: moves each centre to the mean of its points until none changes cluster.
    fn settle(&self, mut centres: Array2<f64>) -> Assignment {
        let mut assignment = self.assign(&centres);
        for _ in 0..MOST_ITERATIONS {
            let mut counts = Array1::<f64>::zeros(centres.nrows());
            centres.fill(0.0);
            for (point, &cluster) in self.rows.rows().into_iter().zip(&assignment.clusters) {
                counts[cluster] += 1.0;
                centres.row_mut(cluster).scaled_add(1.0, &point);
            }
            centres /= &counts.mapv(|count| count.max(1.0)).insert_axis(Axis(1));
            let before = std::mem::replace(&mut assignment, self.assign(&centres));
            if before.clusters == assignment.clusters {
                break;
            }
        }
        assignment
    }
}

/// For each row, its column in the pairing with the greatest total (the Hungarian method).
/// With more rows than columns, some get none.
pub fn best_pairing(similarity: ArrayView2<f64>) -> Vec<Option<usize>> {
    // The matrix is padded to a square with costs of zero.
    let size = similarity.nrows().max(similarity.ncols());
    let cost =
        |row, column| similarity.get([row, column]).filter(|s| s.is_finite()).map_or(0.0, |s| -s);
    let mut pairing = Pairing {
        row_price: vec![0.0; size],
        column_price: vec![0.0; size + 1],
        row_of: vec![None; size + 1],
    };
    for row in 0..size {
        pairing.add_row(row, cost);
    }
    let row_of = &pairing.row_of[..similarity.ncols()];
    let column_of = |row| row_of.iter().position(|&paired| paired == Some(row));
    (0..similarity.nrows()).map(column_of).collect()
}

/// The cheapest pairing of the rows added so far. For those, a row's and a column's price add up
/// to no more than their cost, and to exactly that where they are paired.
struct Pairing {
    row_price: Vec<f64>,
    column_price: Vec<f64>,
    /// Each column's row. An extra last column is the root from which a new row's path grows.
    row_of: Vec<Option<usize>>,
}

impl Pairing {
    /// Finds the cheapest path from the new row to a free column, and shifts the pairs along it.
    fn add_row(&mut self, new_row: usize, cost: impl Fn(usize, usize) -> f64) {
        let root = self.row_price.len();
        self.row_of[root] = Some(new_row);
        let mut slack = vec![f64::INFINITY; root];
        let mut previous = vec![root; root];
        let mut visited = vec![false; root + 1];
        let mut column = root;
        while let Some(row) = self.row_of[column] {
            visited[column] = true;
            let open: Vec<usize> = (0..root).filter(|&other| !visited[other]).collect();
            for &other in &open {
                let reduced = cost(row, other) - self.row_price[row] - self.column_price[other];
                if reduced < slack[other] {
                    slack[other] = reduced;
                    previous[other] = column;
                }
            }
            let cheapest = open.iter().min_by(|&&a, &&b| slack[a].total_cmp(&slack[b]));
            column = *cheapest.expect("a free column");
            let step = slack[column];
            for &other in &open {
                slack[other] -= step;
            }
            for seen in (0..=root).filter(|&other| visited[other]) {
                self.row_price[self.row_of[seen].expect("a visited column has a row")] += step;
                self.column_price[seen] -= step;
            }
        }
        while column != root {
            self.row_of[column] = self.row_of[previous[column]];
            column = previous[column];
        }
    }
}

/// The Jaccard index, intersection over union, of each row of `a` with each row of `b`.
/// Both hold 0s and 1s; two empty rows get 0.
pub fn jaccard(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let shared = a.dot(&b.t());
    let a_sizes = a.sum_axis(Axis(1));
    let b_sizes = b.sum_axis(Axis(1));
    Array2::from_shape_fn(shared.dim(), |(i, j)| {
        shared[[i, j]] / (a_sizes[i] + b_sizes[j] - shared[[i, j]]).max(1.0)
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
            let best: Vec<usize> = best_pairing(similarity.view()).into_iter().flatten().collect();
            assert!((0..600).all(|n| total(&Key(n).shuffled(0..5)) <= total(&best) + 1e-12));
        }
    }

    #[test]
    fn clear_groups_are_found() {
        assert_eq!(otsu([9.0, 0.1, 0.3, 8.0, 0.2]), 0.3);
        let mut noise = Key(1).normals();
        let points = Array2::from_shape_fn((60, 2), |(row, _)| (row % 3 * 20) as f64 + noise());
        let cluster = k_means(points.view(), 3, Key(2));
        assert!((0..60).all(|row| cluster[row] == cluster[row % 3]));
        assert!(cluster[0] != cluster[1] && cluster[1] != cluster[2] && cluster[0] != cluster[2]);
    }
}
