//! The scale `all`: ridge regression on every edge, weighted by how reliably it is measured.

use ndarray::{Array1, Array2, ArrayView1, s};

use super::screen::Screening;
use crate::base::{Result, Run};
use crate::cohort::edges;
use crate::cohort::folds::Kinship;
use crate::models::linear::{Basis, LeftOutFits, RidgeByFolds};
use crate::stats::{mean, quantile};

/// So large a share of the edges is taken to vary by measurement noise alone.
const NOISE_QUANTILE: f64 = 0.01;
/// No edge is dropped altogether, since its reliability is only an estimate.
const LEAST_RELIABILITY: f64 = 0.02;

pub struct Dense {
    ridge: RidgeByFolds,
    /// For each input; 0 for those that are no edges.
    emphasis: Array1<f32>,
}

impl Dense {
    pub fn new(screening: &Screening, run: &Run) -> Result<Self> {
        let Screening { shape, inputs, input_scale, cohort, spec, folds, .. } = screening;
        let mut emphasis = Array1::zeros(shape.input_count());
        for start in (0..shape.edge_inputs()).step_by(shape.edge_count()) {
            let channel = s![start..start + shape.edge_count()];
            let reliabilities = reliabilities(input_scale.slice(channel), shape.region_count);
            emphasis.slice_mut(channel).assign(&reliabilities.sqrt());
        }
        let removed = spec.removed_columns(cohort)?;
        let families = Kinship::of(cohort).rows_by_family();
        let any_penalty = None;
        let basis = Basis::new(&**inputs * &emphasis, &removed, families, any_penalty, run)?;
        let left_out = folds.iter().map(|fold| fold.left_out.clone()).collect();
        Ok(Self { ridge: RidgeByFolds::new(basis, left_out), emphasis })
    }

    /// `labels` is columns x people.
    pub fn fit(&self, labels: &Array2<f64>) -> Result<LeftOutFits> {
        let mut fits = self.ridge.fit(labels)?;
        fits.weights *= &self.emphasis;
        Ok(fits)
    }
}

/// The share of each edge's variance that lies between people, and not in measuring them.
///
/// An edge's noise is about the product of two factors, one for each of its regions, which their
/// edges' typical variances give. The edges that vary least for their regions are all noise.
fn reliabilities(scale: ArrayView1<f32>, region_count: usize) -> Array1<f32> {
    let log_variance = |&scale: &f32| match f64::from(scale) {
        0.0 => f64::NAN,
        scale => -2.0 * scale.ln(),
    };
    let log_variances: Vec<f64> = scale.iter().map(log_variance).collect();
    let by_region = edges::to_matrix(region_count, &log_variances, f64::NAN);
    let typical: Vec<f64> = by_region.outer_iter().map(|row| mean(row.iter().copied())).collect();
    let excess = |((from, to), own): ((usize, usize), &f64)| own - typical[from] - typical[to];
    let excesses: Vec<f64> = edges::pairs(region_count).zip(&log_variances).map(excess).collect();
    let of_noise = quantile(&excesses, NOISE_QUANTILE);
    let reliability = |own: &f64| (1.0 - (of_noise - own).exp()).max(LEAST_RELIABILITY) as f32;
    excesses.iter().map(reliability).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_noisy_region_does_not_pass_for_a_reliable_one() {
        const REGIONS: usize = 40;
        let noise_of = |region: usize| if region == 0 { 9.0 } else { 1.0 };
        let differs_between_people = |from: usize, to: usize| (from + to).is_multiple_of(5);
        let scale = edges::pairs(REGIONS).map(|(from, to)| {
            let total: f32 = if differs_between_people(from, to) { 4.0 } else { 1.0 };
            (total * noise_of(from) * noise_of(to)).sqrt().recip()
        });
        let found = reliabilities(Array1::from_iter(scale).view(), REGIONS);
        for ((from, to), reliability) in edges::pairs(REGIONS).zip(found) {
            let truth = if differs_between_people(from, to) { 0.75 } else { 0.0 };
            assert!((reliability - truth).abs() < 0.1, "{from}-{to}: {reliability}");
        }
    }
}
