//! A model's scores over the folds, with intervals and paired tests. The headline metric is AUC, or
//! r for a continuous target.

use ndarray::{Array2, ArrayView2};

use super::pieces::ObservedFold;
use crate::results::{Baseline, ByMetric, Performance};
use crate::stats::hypothesis::FoldMean;
use crate::stats::metrics::{self, Metric, Sample};
use crate::stats::pick;

/// Under the null, a cross-validated score varies about so much more than one on separate people.
const CROSS_VALIDATION_VARIANCE: f64 = 1.5;

/// The models that predict each fold.
#[derive(Clone, Copy, PartialEq)]
pub enum Contender {
    Evaluated,
    /// Predicts the training people's shares of the classes, or their mean, for everyone.
    Majority,
    Linear,
    /// Sees only site, age, sex and motion.
    Confounds,
}

/// A fold's held-out people, and what was predicted for them.
pub struct ScoredFold<'a> {
    /// In the order of IDs.
    pub rows: Vec<usize>,
    pub truth: Vec<f64>,
    pub observed: &'a ObservedFold,
}

impl ScoredFold<'_> {
    /// Where a baseline was not run, as `linear` is not beside itself, the evaluated model's.
    pub fn predicted(&self, contender: Contender) -> ArrayView2<'_, f64> {
        let ObservedFold { model, majority, linear, confounds, .. } = self.observed;
        let predictions = match contender {
            Contender::Evaluated => model,
            Contender::Majority => majority,
            Contender::Linear => linear.as_ref().unwrap_or(model),
            Contender::Confounds => confounds.as_ref().unwrap_or(model),
        };
        predictions.view()
    }
}

/// All folds of all repeats.
pub struct Scores<'a> {
    pub folds: Vec<ScoredFold<'a>>,
    pub folds_per_repeat: usize,
    /// The number of classes, or 1 for a continuous target.
    pub width: usize,
    /// Everyone's class number or value.
    pub truth: Vec<f64>,
    /// One row of each person or family.
    pub independent: Vec<usize>,
}

impl Scores<'_> {
    pub fn headline(&self) -> Metric {
        Metric::headline(self.width)
    }

    /// Each metric's value in each fold.
    pub fn by_fold(&self, contender: Contender) -> ByMetric<Vec<f64>> {
        let mut by_metric = ByMetric::<Vec<f64>>::new();
        for fold in &self.folds {
            let values = metrics::all(fold.predicted(contender), &fold.truth);
            for (&metric, value) in Metric::for_width(self.width).iter().zip(values) {
                by_metric.entry(metric).or_default().push(value);
            }
        }
        by_metric
    }

    /// The headline metric in each fold.
    pub fn headline_by_fold(&self, contender: Contender) -> Vec<f64> {
        let score = |fold: &ScoredFold| metrics::headline(fold.predicted(contender), &fold.truth);
        self.folds.iter().map(score).collect()
    }

    /// The mean of a value for each fold, with its corrected standard error.
    pub fn fold_mean(&self, values: impl IntoIterator<Item = f64>) -> FoldMean {
        FoldMean::new(values, self.folds_per_repeat)
    }

    pub fn performance(&self, contender: Contender) -> Performance {
        let mut performance = Performance::default();
        for (metric, values) in self.by_fold(contender) {
            let over_folds = self.fold_mean(values);
            let (least, most) = metric.bounds().into_inner();
            let mut interval = over_folds.interval().map(|end| end.clamp(least, most));
            // The majority's headline is chance by construction, whatever the sample.
            if metric == self.headline() && contender != Contender::Majority {
                let truth = &pick(&self.truth, &self.independent);
                let sample =
                    Sample { truth, width: self.width, inflation: CROSS_VALIDATION_VARIANCE };
                interval = sample.widened(interval, over_folds.mean);
            }
            performance.metrics.insert(metric, over_folds.mean);
            performance.spread.insert(metric, over_folds.spread);
            performance.intervals.insert(metric, interval);
        }
        performance
    }

    /// Another model's performance, and the paired test of the evaluated model's lead.
    pub fn baseline(&self, contender: Contender) -> Baseline {
        let evaluated = self.headline_by_fold(Contender::Evaluated).into_iter();
        let pairs = evaluated.zip(self.headline_by_fold(contender));
        let lead = self.fold_mean(pairs.map(|(own, other)| own - other));
        Baseline {
            performance: self.performance(contender),
            difference: lead.mean,
            difference_interval: lead.interval(),
            p_value: lead.p_value(),
        }
    }

    /// Each person's prediction by the evaluated model, averaged over repeats.
    pub fn pooled(&self) -> Array2<f64> {
        let weight_of_a_repeat = self.folds_per_repeat as f64 / self.folds.len() as f64;
        let mut pooled = Array2::zeros((self.truth.len(), self.width));
        for fold in &self.folds {
            for (&row, predicted) in fold.rows.iter().zip(fold.observed.model.rows()) {
                pooled.row_mut(row).scaled_add(weight_of_a_repeat, &predicted);
            }
        }
        pooled
    }
}
