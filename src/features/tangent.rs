//! Measures that need a whole matrix: partial correlation and the tangent space.
//!
//! A missing region enters as one that is unrelated to the rest, and its edges come out missing.

use ndarray::{Array2, ArrayViewMut1, Axis};

use super::positive::{self, Reference};
use crate::base::linalg::{double, single, spectral};
use crate::base::{Result, Run};
use crate::cohort::{Cohort, edges};

/// The geometric mean is reached when no entry of the mean tangent matrix is larger.
const TOLERANCE: f64 = 2e-4;
/// People whose matrices one thread sums, so that the order of sums is fixed.
const GROUP: usize = 8;

fn shrunk(cohort: &Cohort, person: usize, shrinkage: f32) -> Array2<f32> {
    let own = &cohort.scans[person].data.edges;
    let values: Vec<f32> =
        own.iter().map(|&r| if r.is_nan() { 0.0 } else { r * (1.0 - shrinkage) }).collect();
    edges::to_matrix(cohort.regions(), &values, 1.0)
}

fn write_edges(cohort: &Cohort, person: usize, matrix: &Array2<f32>, out: ArrayViewMut1<f32>) {
    let (values, own) = (edges::from_matrix(matrix.view()), &cohort.scans[person].data.edges[..]);
    ndarray::azip!((out in out, &value in &values[..], own in own) *out = if own.is_nan() { f32::NAN } else { value });
}

pub fn partial(cohort: &Cohort, shrinkages: &[f32], run: &Run) -> Result<Array2<f32>> {
    let mut out = Array2::zeros((cohort.size(), cohort.edge_count()));
    run.consume(out.rows_mut(), |person, row| {
        let precision = positive::inverse(&shrunk(cohort, person, shrinkages[person]))?;
        let scale = precision.diag().mapv(|value| value.sqrt().recip());
        write_edges(
            cohort,
            person,
            &(-precision * &scale * scale.view().insert_axis(Axis(1))),
            row,
        );
        Ok(())
    })?;
    Ok(out)
}

pub struct Embedding {
    pub edges: Array2<f32>,
    /// The mean tangent matrix, which is zero at the geometric mean.
    mean: Array2<f64>,
    /// The mean curvature of the squared distance, whose reciprocal is the best step toward it.
    curvature: f64,
}

pub fn embed(
    cohort: &Cohort,
    shrinkages: &[f32],
    reference: &Reference,
    run: &Run,
) -> Result<Embedding> {
    let (people, regions) = (cohort.size(), cohort.regions());
    let mut edges = Array2::zeros((people, cohort.edge_count()));
    let (mut mean, mut curvature) = (Array2::zeros((regions, regions)), 0.0);
    // In waves, so that the partial sums in hand stay few.
    for (wave, mut rows) in edges.axis_chunks_iter_mut(Axis(0), 64 * GROUP).enumerate() {
        let sums = run.consume(rows.axis_chunks_iter_mut(Axis(0), GROUP), |group, mut rows| {
            let (mut sum, mut curvature) = (Array2::<f32>::zeros((regions, regions)), 0.0);
            for (person, row) in ((64 * wave + group) * GROUP..).zip(rows.rows_mut()) {
                run.check()?;
                let logarithm = reference.logarithm(&shrunk(cohort, person, shrinkages[person]))?;
                write_edges(cohort, person, &logarithm, row);
                sum += &logarithm;
                // x coth x, at half the typical gap between two log eigenvalues.
                let entries = ndarray::aview1(logarithm.as_slice().expect("row-major"));
                let [level, power] = [logarithm.diag().sum(), entries.dot(&entries)]
                    .map(|sum| f64::from(sum) / regions as f64);
                let half_gap = ((power - level * level) / 2.0).max(1e-12).sqrt();
                curvature += half_gap / half_gap.tanh();
            }
            Ok((sum, curvature))
        })?;
        for (sum, own) in sums {
            mean.scaled_add(1.0 / people as f64, &double(&sum));
            curvature += own / people as f64;
        }
    }
    Ok(Embedding { edges, mean, curvature })
}

/// The people's mean matrix, and their tangent edges at that mean.
pub fn fit(
    train: &Cohort,
    shrinkages: &[f32],
    geometric: bool,
    run: &Run,
) -> Result<(Reference, Array2<f32>)> {
    let mut total = vec![0.0; train.edge_count()];
    for (scan, shrinkage) in train.scans.iter().zip(shrinkages) {
        let weight = f64::from(1.0 - shrinkage) / train.size() as f64;
        total
            .iter_mut()
            .zip(&scan.data.edges)
            .for_each(|(sum, &r)| *sum += if r.is_nan() { 0.0 } else { weight * f64::from(r) });
    }
    let mut centre = edges::to_matrix(train.regions(), &total, 1.0);
    for pass in 0.. {
        let root = spectral(centre.view(), |value| value.max(1e-8).sqrt())?;
        let reference = Reference::from_root(single(&root));
        let Embedding { edges, mean, curvature } = embed(train, shrinkages, &reference, run)?;
        // A change of overall scale moves only the diagonal, which is not used, and needs no damping.
        let level = mean.diag().sum() / mean.nrows() as f64;
        let shape = mean - level * Array2::<f64>::eye(train.regions());
        if !geometric || pass == 30 || shape.iter().all(|value| value.abs() < TOLERANCE) {
            return Ok((reference, edges));
        }
        centre = root
            .dot(&spectral(shape.view(), |value| (level + value / curvature).exp())?)
            .dot(&root);
    }
    unreachable!("the last pass returns")
}
