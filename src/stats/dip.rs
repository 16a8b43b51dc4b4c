//! Hartigan and Hartigan's (1985) dip: how far a sample is from every distribution with one hump.
//!
//! Such a distribution function is convex up to its mode and concave after it. The range that must
//! hold the mode is narrowed in turns, and what is left outside is compared with its hull.

use rand::RngExt;

use crate::base::Key;

/// The tails that are looked at hold so many values at least, and are halved so often at most.
const SHORTEST_TAIL: usize = 20;
const MOST_HALVINGS: usize = 3;

/// The greatest dip of the sample, or of a half, quarter or eighth at either end, each times the
/// root of its size. Any stretch of one hump has at most one hump too, and in its own tail a small
/// group stands out that would be lost in the whole.
pub fn deepest_dip(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let size = sorted.len();
    let lengths = (1..=MOST_HALVINGS).map(|halvings| size >> halvings);
    let tails = lengths
        .filter(|&length| length >= SHORTEST_TAIL)
        .flat_map(|length| [&sorted[..length], &sorted[size - length..]]);
    let scaled = |stretch: &[f64]| dip(stretch) * (stretch.len() as f64).sqrt();
    tails.map(scaled).fold(scaled(&sorted), f64::max)
}

/// That of a uniform sample. Of all distributions with one hump, that has the largest dips.
pub fn deepest_uniform_dip(size: usize, key: Key) -> f64 {
    let mut random = key.generator();
    // The gaps of a sorted uniform sample are exponential, and the dip knows no scale.
    let mut value = 0.0;
    let next = |_| {
        value += random.sample::<f64, _>(rand_distr::Exp1);
        value
    };
    deepest_dip(&(0..size).map(next).collect::<Vec<_>>())
}

/// The greatest difference, in probability, from the nearest distribution with one hump.
fn dip(sorted: &[f64]) -> f64 {
    let mut low = 0;
    let mut high = sorted.len().saturating_sub(1);
    // In ranks, and twice the dip: the nearest distribution runs through the middle of a gap.
    let mut widest = 1.0;
    while low < high {
        let modal = &sorted[low..=high];
        let below = Hull::new(modal, Side::Below);
        let above = Hull::new(modal, Side::Above);
        let (lower_corner, lower_gap) = below.corner_furthest_from(&above);
        let (upper_corner, upper_gap) = above.corner_furthest_from(&below);
        if lower_gap.max(upper_gap) <= widest {
            break;
        }
        let (start, end) = if lower_gap > upper_gap {
            let next = above.corners.partition_point(|&corner| corner < lower_corner);
            (lower_corner, above.corners[next])
        } else {
            let next = below.corners.partition_point(|&corner| corner <= upper_corner);
            (below.corners[next - 1], upper_corner)
        };
        let outside = below.gaps[..=start].iter().chain(&above.gaps[end..]);
        widest = outside.copied().fold(widest, f64::max);
        if end - start == high - low {
            break;
        }
        (low, high) = (low + start, low + end);
    }
    widest / (2 * sorted.len()) as f64
}

#[derive(Clone, Copy)]
enum Side {
    /// The greatest convex function below the ranks.
    Below,
    /// The least concave one above them.
    Above,
}

struct Hull {
    /// The ranks at which it bends, with the first and the last.
    corners: Vec<usize>,
    /// At each value, its distance from the far end of the distribution function's step.
    gaps: Vec<f64>,
}

impl Hull {
    fn new(sorted: &[f64], side: Side) -> Self {
        let sign = match side {
            Side::Below => 1.0,
            Side::Above => -1.0,
        };
        let mut corners: Vec<usize> = Vec::new();
        for (rank, value) in sorted.iter().enumerate() {
            while let [.., first, second] = corners[..] {
                let turn = (sorted[second] - sorted[first]) * (rank - second) as f64
                    - (value - sorted[second]) * (second - first) as f64;
                if sign * turn > 0.0 {
                    break;
                }
                corners.pop();
            }
            corners.push(rank);
        }
        let mut gaps = vec![1.0; sorted.len()];
        for (&start, &end) in corners.iter().zip(&corners[1..]) {
            // Equal values are one step, which the hull runs along.
            if sorted[end] > sorted[start] {
                let slope = (end - start) as f64 / (sorted[end] - sorted[start]);
                for rank in start + 1..end {
                    let height = slope * (sorted[rank] - sorted[start]);
                    gaps[rank] += sign * ((rank - start) as f64 - height);
                }
            }
        }
        Self { corners, gaps }
    }

    /// The corner at which the other hull is furthest away, and that distance.
    fn corner_furthest_from(&self, other: &Self) -> (usize, f64) {
        let distances = self.corners.iter().map(|&corner| (corner, other.gaps[corner]));
        distances.max_by(|(_, a), (_, b)| a.total_cmp(b)).expect("two corners at least")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dips_are_those_of_the_package_diptest() {
        let sample = |size: u32, shift: f64| -> Vec<f64> {
            let value = |n: u32| f64::from(n * n).sin() * f64::from(n).cos();
            (1..=size).map(|n| value(n) + shift * f64::from(n % 3 == 0)).collect()
        };
        for (size, shift, expected) in [
            (7, 0.0, 0.088218199226),
            (30, 0.0, 0.053160316074),
            (30, 3.0, 0.076628998391),
            (200, 0.0, 0.024536050112),
            (200, 1.5, 0.021654180579),
            (501, 4.0, 0.083952844678),
        ] {
            let mut sorted = sample(size, shift);
            sorted.sort_by(f64::total_cmp);
            assert!((dip(&sorted) - expected).abs() < 1e-9, "{size} by {shift}");
        }
    }

    #[test]
    fn a_mirror_image_has_the_same_dip() {
        for seed in 0..50 {
            let mut normal = Key(seed).normals();
            let values: Vec<f64> = (0..5 + 3 * seed).map(|_| normal().exp()).collect();
            let mirrored: Vec<f64> = values.iter().map(|value| 7.0 - 2.0 * value).collect();
            assert!((deepest_dip(&values) - deepest_dip(&mirrored)).abs() < 1e-9, "seed {seed}");
        }
    }
}
