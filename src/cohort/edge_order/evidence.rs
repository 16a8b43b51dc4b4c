//! In which of two orders some people's edges look like connectivity.
//!
//! In connectivity of any kind, the three edges of a triangle of regions depart from their means
//! together, which in a wrong order they hardly do. An effect that a simulation plants on
//! neighbouring columns makes triangles too, so they count only if they are all over the matrix, or
//! outlast the main factors.

use ndarray::{Array1, Array2, Axis, s};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::base::Result;
use crate::base::linalg::eigen;
use crate::cohort::edges;
use crate::stats::mean;

/// Triangles need the first number of people, and below the second they may go unseen.
const FEWEST_PEOPLE: usize = 5;
const ENOUGH_PEOPLE: usize = 20;
/// So many have their eigenvalues looked at.
const PEOPLE_DECOMPOSED: usize = 5;
/// A correlation matrix has no eigenvalue below 0, but for rounding. One with an eigenvalue below
/// the second bound is plainly none.
const LEAST_VALID_EIGENVALUE: f64 = -0.05;
const PLAINLY_INVALID_EIGENVALUE: f64 = -0.25;
/// The mean sign of the triangles must reach this, and so many standard errors. Half of it must be
/// its lead over the assumed order, and hold in the last region, where a planted effect ends first.
const LEAST_AGREEMENT: f64 = 0.4;
const LEAST_STANDARD_ERRORS: f64 = 4.0;
/// The p-value of both tests of triangles that outlast the factors.
const LEVEL: f64 = 2e-5;
/// Short of that, the signs leave doubt if so many standard errors from 0 with the factors and
/// without them, and so far ahead of the assumed order's.
const DOUBT_WITH_FACTORS: f64 = 5.0;
const DOUBT_WITHOUT_FACTORS: f64 = 4.0;
const DOUBT_LEAD: f64 = 3.5;
/// So many factors are set aside, given ten people and ten edges for each.
const MOST_FACTORS: usize = 5;

#[derive(PartialEq)]
pub enum Evidence {
    None,
    Some,
    Sure,
}

/// How far people x edges in the `other` order speak for it, and against the `assumed` one.
pub fn weigh(other: Array2<f64>, assumed: Array2<f64>, regions: usize) -> Result<Evidence> {
    let other = with_gaps_filled(other);
    let assumed = with_gaps_filled(assumed);
    // Up to three regions, the orders are the same.
    if other == assumed {
        return Ok(Evidence::None);
    }
    if other.nrows() >= FEWEST_PEOPLE {
        let evidence = of_triangles(&standardised(&other), &standardised(&assumed), regions)?;
        if evidence != Evidence::None {
            return Ok(evidence);
        }
    }
    let only_other_is_valid = other.nrows() < ENOUGH_PEOPLE
        && least_eigenvalue(&assumed, regions)? < PLAINLY_INVALID_EIGENVALUE
        && least_eigenvalue(&other, regions)? > LEAST_VALID_EIGENVALUE;
    Ok(if only_other_is_valid { Evidence::Some } else { Evidence::None })
}

/// From standardised edges.
fn of_triangles(other: &Array2<f64>, assumed: &Array2<f64>, regions: usize) -> Result<Evidence> {
    let signs = triangle_signs(other, regions);
    let agreement = mean(signs.iter().copied());
    let lead = agreement.abs() - mean(triangle_signs(assumed, regions)).abs();
    if lead <= 0.0 {
        return Ok(Evidence::None);
    }
    let standard_error = (signs.len() as f64).sqrt().recip();
    let along = |other_agreement: f64| other_agreement * agreement.signum();
    let in_last_region = along(mean(signs.iter().rev().take(edges::count(regions - 1)).copied()));
    let are_widespread = agreement.abs()
        >= LEAST_AGREEMENT.max(LEAST_STANDARD_ERRORS * standard_error)
        && lead.min(in_last_region) >= LEAST_AGREEMENT / 2.0;
    // This finds faint triangles among many regions.
    let rest = without_factors(other)?;
    let gains = triangles(other, regions) - triangles(assumed, regions);
    let outlast_factors = two_sided_p(&gains).max(two_sided_p(&triangles(&rest, regions))) < LEVEL;
    if are_widespread || outlast_factors {
        return Ok(Evidence::Sure);
    }
    let leave_doubt = agreement.abs() > DOUBT_WITH_FACTORS * standard_error
        && lead > DOUBT_LEAD * standard_error
        && in_last_region > agreement.abs() / 2.0
        && along(mean(triangle_signs(&rest, regions))) > DOUBT_WITHOUT_FACTORS * standard_error;
    Ok(if leave_doubt { Evidence::Some } else { Evidence::None })
}

/// For each triangle, by its last region, the sign of its edges' product summed over the people.
fn triangle_signs(people: &Array2<f64>, regions: usize) -> Vec<f64> {
    let by_edge = people.t().as_standard_layout().into_owned();
    let edge = |a, b| by_edge.row(edges::index(regions, a, b).expect("two regions"));
    let mut signs = Vec::new();
    for last in 2..regions {
        for (first, second) in edges::pairs(last) {
            let sum = (&edge(first, second) * &edge(first, last)).dot(&edge(second, last));
            signs.push(f64::from(sum > 0.0) - f64::from(sum < 0.0));
        }
    }
    signs
}

/// Without the main factors in which people differ, and standardised again.
fn without_factors(people: &Array2<f64>) -> Result<Array2<f64>> {
    let factor_count = MOST_FACTORS.min(people.nrows() / 10).min(people.ncols() / 10);
    let (_, vectors) = eigen(people.dot(&people.t()).view())?;
    let factors = vectors.slice(s![.., people.nrows() - factor_count..]);
    Ok(standardised(&(people - &factors.dot(&factors.t().dot(people)))))
}

fn with_gaps_filled(mut people: Array2<f64>) -> Array2<f64> {
    for mut edge in people.columns_mut() {
        let typical = mean(edge.iter().copied().filter(|value| value.is_finite()));
        let typical = if typical.is_finite() { typical } else { 0.0 };
        edge.mapv_inplace(|value| if value.is_finite() { value } else { typical });
    }
    people
}

/// The mean over a few people of their matrix's least eigenvalue, with Fisher's z taken to r.
fn least_eigenvalue(people: &Array2<f64>, regions: usize) -> Result<f64> {
    let mut least = Vec::new();
    for row in people.rows().into_iter().take(PEOPLE_DECOMPOSED) {
        let matrix = edges::to_matrix(regions, &row.mapv(f64::tanh).to_vec(), 1.0);
        least.push(eigen(matrix.view())?.0.fold(f64::INFINITY, |a, &b| a.min(b)));
    }
    Ok(mean(least))
}

fn standardised(people: &Array2<f64>) -> Array2<f64> {
    let centred = people - &people.mean_axis(Axis(0)).expect("some people");
    centred / people.std_axis(Axis(0), 0.0).mapv(|spread| spread.max(1e-9))
}

/// For each person's matrix `D`, the sum of its triangles' products whatever its size:
/// `trace D^3 / (trace D^2)^1.5`.
fn triangles(people: &Array2<f64>, regions: usize) -> Array1<f64> {
    people.map_axis(Axis(1), |edges| {
        let matrix = edges::to_matrix(regions, &edges.to_vec(), 0.0);
        let squared = matrix.dot(&matrix);
        (&squared * &matrix).sum() / squared.diag().sum().powf(1.5).max(1e-9)
    })
}

/// Of Student's test that the values' mean is 0.
fn two_sided_p(values: &Array1<f64>) -> f64 {
    let count = values.len() as f64;
    let statistic = values.sum().abs() / (values.std(1.0) * count.sqrt());
    let null = StudentsT::new(0.0, 1.0, count - 1.0).expect("a positive freedom");
    if statistic.is_finite() { 2.0 * null.sf(statistic) } else { 1.0 }
}
