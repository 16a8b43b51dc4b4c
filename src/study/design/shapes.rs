//! What a smooth curve for each nuisance misses: steps, and effects that differ by site or sex.
//!
//! There are too many such shapes to adjust for all, but only one that goes with the label can pass
//! for it. So they are chosen by the label alone. Connectivity has no part in the choice, which
//! therefore leaves its tests valid.

use ndarray::{Array1, Array2, Axis};

use super::frame::indicators;
use crate::cohort::Cohort;
use crate::stats::hypothesis::{column_squares, residuals};

/// A shape is taken if its squared t for the label exceeds this. Steps are many, and so need more.
const LEAST_FOR_A_PRODUCT: f64 = 4.0;
const LEAST_FOR_A_STEP: f64 = 9.0;
/// Steps are tried at so many quantiles.
const STEPS: usize = 64;
/// A group, or either side of a step, holds so many scans at least.
const FEWEST_SCANS: usize = 10;
/// At most one shape is taken for every so many unrelated people.
const PEOPLE_FOR_A_SHAPE: usize = 15;

struct Shape {
    values: Array1<f64>,
    least_t_squared: f64,
}

/// The variable that is to be tested, which shapes are chosen for. The arrays have one row for each
/// scan.
pub struct Tested<'a> {
    /// Scans x outputs.
    pub labels: Array2<f64>,
    /// Where an interaction is tested, the columns by which a nuisance's effect may differ.
    pub moderators: &'a Array2<f64>,
    /// How many of the scans count as separate evidence of the label.
    pub independent_count: usize,
}

/// The shapes of these columns that go with the labels, by forward selection. `basis` has
/// orthonormal columns for all that is adjusted for already.
pub fn chosen(
    people: &Cohort,
    columns: &[usize],
    basis: &Array2<f64>,
    tested: Tested,
) -> Vec<Vec<f64>> {
    let Tested { labels, moderators, independent_count } = tested;
    let shapes = candidates(people, columns, moderators);
    let all = Array2::from_shape_fn((people.size(), shapes.len()), |(scan, shape)| {
        shapes[shape].values[scan]
    });
    let mut rests = residuals(basis, all);
    let mut labels = residuals(basis, labels);
    let unfitted_share = 1.0 - basis.ncols() as f64 / people.size() as f64;
    let freedom = independent_count as f64 * unfitted_share;

    let mut chosen = Vec::new();
    while chosen.len() < independent_count / PEOPLE_FOR_A_SHAPE {
        let lengths = column_squares(&rests);
        let r_squared =
            labels.t().dot(&rests).pow2() / &lengths / column_squares(&labels).insert_axis(Axis(1));
        // NaN, for a shape or a class of which nothing is left, is never the greatest.
        let best_class = r_squared.fold_axis(Axis(0), 0.0, |best: &f64, &of| best.max(of));
        let merit = |shape: usize| best_class[shape] * freedom / shapes[shape].least_t_squared;
        let best = (0..shapes.len()).max_by(|&a, &b| merit(a).total_cmp(&merit(b)));
        let Some(best) = best.filter(|&shape| merit(shape) > 1.0) else { break };
        let direction = (&rests.column(best) / lengths[best].sqrt()).insert_axis(Axis(1));
        rests = residuals(&direction, rests);
        labels = residuals(&direction, labels);
        chosen.push(shapes[best].values.to_vec());
    }
    chosen
}

/// The steps of each column of numbers, and the products of a column with another or a moderator.
fn candidates(people: &Cohort, columns: &[usize], moderators: &Array2<f64>) -> Vec<Shape> {
    let mut shapes = Vec::new();
    let mut earlier: Vec<Array1<f64>> =
        moderators.columns().into_iter().map(|own| own.to_owned()).collect();
    for &column in columns {
        let factors = match people.measure(column) {
            Some(values) if values.iter().any(|value| value.is_nan()) => continue,
            Some(values) => {
                shapes.extend(steps(&values));
                vec![Array1::from(values)]
            }
            None => groups(people, column),
        };
        for factor in &factors {
            let product =
                |other| Shape { values: factor * other, least_t_squared: LEAST_FOR_A_PRODUCT };
            shapes.extend(earlier.iter().map(product));
        }
        earlier.extend(factors);
    }
    shapes
}

fn steps(values: &[f64]) -> Vec<Shape> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let inner = FEWEST_SCANS..values.len().saturating_sub(FEWEST_SCANS);
    let mut borders: Vec<f64> =
        inner.step_by(values.len().div_ceil(STEPS).max(1)).map(|rank| sorted[rank]).collect();
    borders.dedup();
    let step = |border: f64| Shape {
        values: values.iter().map(|&value| f64::from(value >= border)).collect(),
        least_t_squared: LEAST_FOR_A_STEP,
    };
    borders.into_iter().map(step).collect()
}

/// An indicator for each of a column's levels that is large enough.
fn groups(people: &Cohort, column: usize) -> Vec<Array1<f64>> {
    let by_level = indicators(&people.column(column).levels().codes);
    let large = by_level.columns().into_iter().filter(|level| level.sum() >= FEWEST_SCANS as f64);
    large.map(|level| level.to_owned()).collect()
}
