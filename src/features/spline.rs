//! B-splines, which let a column of numbers have an effect that is not a straight line.

use serde::{Deserialize, Serialize};

use crate::stats::quantile;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spline {
    /// Rising. The first and last are the least and greatest values that were seen.
    knots: Vec<f64>,
    degree: usize,
}

impl Spline {
    /// Straight pieces between the different values. It gives each of those an effect of its own,
    /// as indicators would, and yet has one for any number that comes later.
    pub fn through(levels: Vec<f64>) -> Self {
        Self { knots: levels, degree: 1 }
    }

    /// Parabolas that join smoothly at quantiles of the values, with so many degrees of freedom:
    /// two at least, which is one parabola.
    pub fn smooth(values: &[f64], freedom: usize) -> Self {
        let pieces = freedom - 1;
        let mut knots: Vec<f64> =
            (0..=pieces).map(|knot| quantile(values, knot as f64 / pieces as f64)).collect();
        knots.dedup();
        Self { knots, degree: 2 }
    }

    /// Whether one from a file can be evaluated.
    pub fn is_sound(&self) -> bool {
        let rises = self.knots.is_sorted_by(|lower, upper| lower < upper);
        (1..=2).contains(&self.degree) && self.knots.len() >= 2 && rises
    }

    /// The number of basis functions.
    pub fn size(&self) -> usize {
        self.knots.len() + self.degree - 1
    }

    /// The nearest value in the range that was seen. Nothing is known of a curve beyond it.
    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.knots[0], self.knots[self.knots.len() - 1])
    }

    /// Each basis function at a value, by Cox and de Boor's recursion. They sum to 1.
    pub fn basis(&self, value: f64) -> Vec<f64> {
        let value = self.clamp(value);
        let last_knot = self.knots.len() - 1;
        let piece = self.knots[..last_knot].partition_point(|&knot| knot <= value) - 1;
        // Those that are not zero on this piece, for each degree in turn.
        let mut active = vec![1.0];
        for degree in 1..=self.degree {
            let mut raised = vec![0.0; degree + 1];
            for (position, weight) in active.iter().enumerate() {
                // The outer knots count as often as is needed.
                let start = self.knots[(piece + position + 1).saturating_sub(degree)];
                let end = self.knots[(piece + position + 1).min(last_knot)];
                let way = (value - start) / (end - start);
                raised[position] += weight * (1.0 - way);
                raised[position + 1] += weight * way;
            }
            active = raised;
        }
        let mut all = vec![0.0; self.size()];
        all[piece..piece + active.len()].copy_from_slice(&active);
        all
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::Key;
    use crate::base::linalg::{orthonormal, project_out};

    #[test]
    fn a_smooth_spline_holds_every_parabola() {
        for seed in 0..20 {
            let mut normal = Key(seed).normals();
            let values: Vec<f64> = (0..60).map(|_| normal().exp()).collect();
            let freedom = 2 + seed as usize % 5;
            let spline = Spline::smooth(&values, freedom);
            let rows = values.iter().flat_map(|&value| spline.basis(value)).collect();
            let columns = Array2::from_shape_vec((60, spline.size()), rows).unwrap();
            let basis = orthonormal(columns.view());
            assert_eq!(basis.ncols(), freedom + 1);
            let mut powers =
                Array2::from_shape_fn((60, 3), |(row, power)| values[row].powi(power as i32));
            project_out(basis.view(), &mut powers);
            assert!(powers.iter().all(|rest| rest.abs() < 1e-9), "seed {seed}");
        }
    }

    #[test]
    fn codes_get_indicators_and_other_numbers_their_neighbours() {
        let spline = Spline::through(vec![1.0, 2.0, 4.0]);
        assert_eq!(spline.basis(2.0), [0.0, 1.0, 0.0]);
        assert_eq!(spline.basis(3.0), [0.0, 0.5, 0.5]);
        assert_eq!(spline.basis(9.0), [0.0, 0.0, 1.0]);
    }
}
