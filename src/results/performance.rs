//! Predictions and their scores.

use std::collections::BTreeMap;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::base::tree::Matrix;
use crate::stats::Thresholds;
use crate::stats::metrics::Metric;

/// The level of every test, and the false discovery rate, at which a finding is claimed.
pub const SIGNIFICANCE: f64 = 0.05;

/// Something for each metric of one kind of target.
pub type ByMetric<T> = BTreeMap<Metric, T>;

#[derive(Default, Serialize, Deserialize)]
pub struct Performance {
    pub metrics: ByMetric<f64>,
    /// The standard deviations over folds, in a cross-validation.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spread: ByMetric<f64>,
    /// 95% intervals.
    pub intervals: ByMetric<[f64; 2]>,
}

impl Performance {
    /// The metric that tests use.
    pub fn headline(&self) -> Metric {
        if self.metrics.contains_key(&Metric::Auc) { Metric::Auc } else { Metric::R }
    }

    /// NaN for a metric of the other kind of target.
    pub fn value(&self, metric: Metric) -> f64 {
        self.metrics.get(&metric).copied().unwrap_or(f64::NAN)
    }

    /// NaNs for a metric of the other kind of target.
    pub fn interval(&self, metric: Metric) -> [f64; 2] {
        self.intervals.get(&metric).copied().unwrap_or([f64::NAN; 2])
    }
}

/// One for each scan.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Predictions {
    Classes {
        /// That of the positive class.
        probability: Vec<f64>,
        /// Scans x classes.
        probabilities: Matrix,
        /// The class that is named.
        labels: Vec<String>,
        /// Of two classes, the positive one is named where `probability` exceeds this. In a
        /// cross-validation it is the whole cohort's, and each fold uses its training people's.
        threshold: Option<f64>,
        /// One for each class; see [`Thresholds`].
        thresholds: Option<Thresholds>,
    },
    Continuous {
        value: Vec<f64>,
    },
}

impl Predictions {
    /// From scans x classes of probabilities, or with no `classes` one column of values.
    /// `thresholds` are those of each scan's model, and `typical` those that the result shows.
    pub fn new(
        classes: &[String],
        predicted: Array2<f64>,
        thresholds: impl Fn(usize) -> Thresholds,
        typical: Thresholds,
    ) -> Self {
        let last = predicted.column(predicted.ncols() - 1).to_vec();
        if classes.is_empty() {
            return Self::Continuous { value: last };
        }
        let label = |scan: usize| classes[thresholds(scan).decide(predicted.row(scan))].clone();
        Self::Classes {
            probability: last,
            labels: (0..predicted.nrows()).map(label).collect(),
            threshold: (classes.len() == 2).then(|| typical.by_class()[1]),
            thresholds: Some(typical),
            probabilities: predicted.into(),
        }
    }
}
