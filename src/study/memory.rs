//! What fitting on one split needs, so that a job too large is refused at its start and with its
//! size.
//!
//! The numbers of copies are upper estimates, from runs under limits on memory.

use crate::cohort::Cohort;
use crate::models::Footprint;

/// Copies of everyone's features: as measured, as the model's input, and in working.
const LINEAR_COPIES: f64 = 3.0;
/// A deep model's input holds each edge twice, but there is no decomposition to work on.
const DEEP_COPIES: f64 = 3.5;
/// The linear baseline's input, beside a deep model.
const BASELINE_COPIES: f64 = 1.0;
/// Copies of the held-out people's features while a deep model is explained: points on the path of
/// integration, their gradients, and the ablation's inputs.
const EXPLANATION_COPIES: f64 = 10.0;
/// The linear model's decomposition holds four matrices of doubles, of training people x their
/// rank.
const DECOMPOSITION_BYTES: f64 = 4.0 * 8.0;

pub struct Workload {
    pub footprint: Footprint,
    pub is_deep: bool,
    /// The share of the people that is predicted, and not trained on.
    pub held_out: f64,
    /// Whether there is an explanation and a linear baseline too.
    pub in_full: bool,
}

impl Workload {
    /// In bytes, beyond the cohort itself.
    pub fn memory_needed(&self, cohort: &Cohort) -> f64 {
        let person_count = cohort.size() as f64;
        let edge_count = cohort.edge_count() as f64;
        let copies = match (self.is_deep, self.in_full) {
            (false, _) => LINEAR_COPIES,
            (true, false) => DEEP_COPIES,
            (true, true) => DEEP_COPIES + BASELINE_COPIES + EXPLANATION_COPIES * self.held_out,
        };
        let Footprint { measures, weights_per_edge, decomposes } = self.footprint;
        let values_per_edge = copies * person_count + weights_per_edge;
        let value_count = measures as f64 * edge_count * values_per_edge;
        let mut bytes = size_of::<f32>() as f64 * value_count;
        if self.in_full || decomposes {
            let training_count = person_count * (1.0 - self.held_out);
            let rank = training_count.min(edge_count);
            bytes += DECOMPOSITION_BYTES * training_count * rank;
        }
        bytes
    }
}
