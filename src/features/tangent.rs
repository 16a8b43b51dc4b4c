//! Measures that need a whole matrix: partial correlation, uniqueness and the tangent space.
//!
//! A missing region enters as one that is unrelated to the rest, and its edges come out missing.

use ndarray::{Array2, ArrayViewMut1, Axis};

use super::options::TangentMean;
use super::positive::{self, Reference};
use crate::base::linalg::{spectral, to_f32, to_f64};
use crate::base::{Result, Run, memory};
use crate::cohort::{Cohort, Scale, edges};
use crate::stats::mean;

/// The geometric mean is reached when no entry of the mean tangent matrix is larger.
/// A choice: well above the error of the logarithm, which no further step would remove.
const TOLERANCE: f64 = 2e-4;
/// Steps toward the geometric mean, after which the point reached is taken.
const MOST_STEPS: usize = 30;
/// Keeps the square root of a singular mean matrix real and invertible.
const LEAST_EIGENVALUE: f64 = 1e-8;
/// People whose matrices one thread sums, so that the order of sums is fixed.
const GROUP: usize = 8;
/// People handed to the threads at a time, so that the groups' sums in hand stay few.
const WAVE: usize = 64 * GROUP;
/// A region's correlation with itself, which shrinkage leaves alone.
const DIAGONAL: f32 = 1.0;

/// A person's correlations `R`, shrunk toward the identity: `(1 - shrinkage) R + shrinkage I`.
fn shrunk(cohort: &Cohort, person: usize, shrinkage: f32) -> Array2<f32> {
    let correlations = &cohort.scans[person].data.edges;
    let values: Vec<f32> = correlations
        .iter()
        .map(|&r| if r.is_nan() { 0.0 } else { r * (1.0 - shrinkage) })
        .collect();
    edges::to_matrix(cohort.regions(), &values, DIAGONAL)
}

/// Writes a matrix's edges to `out`, with NaN for those that the person lacks.
fn write_edges(cohort: &Cohort, person: usize, matrix: &Array2<f32>, out: ArrayViewMut1<f32>) {
    let values = edges::from_matrix(matrix.view());
    let correlations = &cohort.scans[person].data.edges[..];
    ndarray::azip!((out in out, &value in &values[..], r in correlations) {
        *out = if r.is_nan() { f32::NAN } else { value };
    });
}

/// People x edges of partial correlations: `-P_ij / sqrt(P_ii P_jj)`, where `P` is the inverse of
/// the shrunk matrix.
pub fn partial(cohort: &Cohort, shrinkages: &[f32], run: &Run) -> Result<Array2<f32>> {
    let mut out = memory::zeros((cohort.size(), cohort.edge_count()), "Partial correlation")?;
    run.map_owned(out.rows_mut(), |person, row| {
        let precision = positive::inverse(&shrunk(cohort, person, shrinkages[person]))?;
        let scale = precision.diag().mapv(|value| value.sqrt().recip());
        let partial = -precision * &scale * scale.view().insert_axis(Axis(1));
        write_edges(cohort, person, &partial, row);
        Ok(())
    })?;
    Ok(out)
}

/// People x regions: the logarithm of the share of a region's variance that all others leave
/// unexplained, `1 / P_ii`, less the person's mean of it. It shows a region that has come loose
/// from the rest, whose edges move toward zero from both sides. Raw values have none.
pub fn uniqueness(cohort: &Cohort, shrinkage: f32, run: &Run) -> Result<Array2<f32>> {
    let mut out = Array2::zeros((cohort.size(), cohort.regions()));
    if cohort.record.scale == Scale::Raw {
        return Ok(out);
    }
    run.map_owned(out.rows_mut(), |person, mut row| {
        let precision = positive::inverse(&shrunk(cohort, person, shrinkage))?;
        row.assign(&precision.diag().mapv(|value| -value.ln()));
        for region in cohort.scans[person].data.missing_regions() {
            row[region] = f32::NAN;
        }
        row -= mean(row.iter().map(|&value| value.into())) as f32;
        Ok(())
    })?;
    Ok(out)
}

/// A cohort in the tangent space at one reference.
pub struct Embedding {
    /// People x edges.
    pub edges: Array2<f32>,
    /// The mean tangent matrix, which is zero at the geometric mean.
    mean: Array2<f64>,
    /// The mean curvature of the squared distance, whose reciprocal is the best step toward it.
    curvature: f64,
}

/// Each person's tangent matrix `log(G^-1/2 C G^-1/2)`, for their shrunk matrix `C` and the
/// reference `G` (Varoquaux et al. 2010).
pub fn embed(
    cohort: &Cohort,
    shrinkages: &[f32],
    reference: &Reference,
    run: &Run,
) -> Result<Embedding> {
    let people = cohort.size();
    let regions = cohort.regions();
    let mut edges = memory::zeros((people, cohort.edge_count()), "The tangent space")?;
    let mut mean = Array2::zeros((regions, regions));
    let mut curvature = 0.0;
    for (wave, mut rows) in edges.axis_chunks_iter_mut(Axis(0), WAVE).enumerate() {
        let by_group =
            run.map_owned(rows.axis_chunks_iter_mut(Axis(0), GROUP), |group, mut group_rows| {
                let mut sums =
                    GroupSums { tangent: Array2::zeros((regions, regions)), curvature: 0.0 };
                for (person, row) in (wave * WAVE + group * GROUP..).zip(group_rows.rows_mut()) {
                    run.check()?;
                    let tangent =
                        reference.logarithm(&shrunk(cohort, person, shrinkages[person]))?;
                    write_edges(cohort, person, &tangent, row);
                    sums.tangent += &tangent;
                    sums.curvature += typical_curvature(&tangent);
                }
                Ok(sums)
            })?;
        for sums in by_group {
            mean.scaled_add(1.0 / people as f64, &to_f64(&sums.tangent));
            curvature += sums.curvature / people as f64;
        }
    }
    Ok(Embedding { edges, mean, curvature })
}

struct GroupSums {
    tangent: Array2<f32>,
    curvature: f64,
}

/// The curvature of the squared distance to one person: `x coth x`, where x is half the typical
/// (root mean square) gap between two eigenvalues of their tangent matrix.
fn typical_curvature(tangent: &Array2<f32>) -> f64 {
    /// Keeps `x / tanh x` from 0 / 0 where all eigenvalues are equal.
    const LEAST_SQUARE: f64 = 1e-12;
    let regions = tangent.nrows() as f64;
    let entries = ndarray::aview1(tangent.as_slice().expect("row-major"));
    // The eigenvalues sum to the trace, and their squares to those of the entries.
    let mean = f64::from(tangent.diag().sum()) / regions;
    let mean_square = f64::from(entries.dot(&entries)) / regions;
    let half_gap = ((mean_square - mean * mean) / 2.0).max(LEAST_SQUARE).sqrt();
    half_gap / half_gap.tanh()
}

/// The arithmetic mean of the people's shrunk matrices.
fn arithmetic_mean(train: &Cohort, shrinkages: &[f32]) -> Array2<f64> {
    let mut means = vec![0.0; train.edge_count()];
    for (scan, shrinkage) in train.scans.iter().zip(shrinkages) {
        let weight = f64::from(1.0 - shrinkage) / train.size() as f64;
        for (mean, &r) in means.iter_mut().zip(&scan.data.edges) {
            *mean += if r.is_nan() { 0.0 } else { weight * f64::from(r) };
        }
    }
    edges::to_matrix(train.regions(), &means, f64::from(DIAGONAL))
}

/// The people's mean matrix, and their tangent edges at that mean.
///
/// The geometric mean is found by gradient descent from the arithmetic one. A step takes `G` to
/// `G^1/2 exp(M) G^1/2`, where `M` is the mean tangent matrix, damped by the curvature.
pub fn fit(
    train: &Cohort,
    shrinkages: &[f32],
    kind: TangentMean,
    run: &Run,
) -> Result<(Reference, Array2<f32>)> {
    let mut centre = arithmetic_mean(train, shrinkages);
    let mut steps = 0;
    loop {
        let root = spectral(centre.view(), |value| value.max(LEAST_EIGENVALUE).sqrt())?;
        let reference = Reference::from_root(to_f32(&root));
        let Embedding { edges, mean, curvature } = embed(train, shrinkages, &reference, run)?;
        // The overall scale moves only the diagonal, which is not used, and needs no damping.
        let level = mean.diag().sum() / mean.nrows() as f64;
        let shape = mean - level * Array2::<f64>::eye(train.regions());
        let has_converged = || shape.iter().all(|value| value.abs() < TOLERANCE);
        if kind != TangentMean::Geometric || steps == MOST_STEPS || has_converged() {
            return Ok((reference, edges));
        }
        let step = spectral(shape.view(), |value| (level + value / curvature).exp())?;
        centre = root.dot(&step).dot(&root);
        steps += 1;
    }
}
