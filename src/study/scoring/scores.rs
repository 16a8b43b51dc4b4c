//! One model's scores over the folds, with intervals and paired tests. The headline metric is AUC,
//! or r for a continuous target.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::base::Result;
use crate::results::{Baseline, ByMetric, Performance};
use crate::stats::hypothesis::FoldMean;
use crate::stats::metrics::{self, Metric, Sample};
use crate::stats::{Thresholds, pick};
use crate::study::design::Frame;

/// Under the null, a cross-validated score varies about so much more than one on separate people.
const INTERVAL_INFLATION: f64 = 1.5;
/// So few pairs may all fall one way by luck, however alike their members are.
const FEWEST_PAIRS_TO_GAIN: f64 = 8.0;

/// Where predictions come from, which decides how much they vary by chance.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Folds that train on each other's people.
    CrossValidation,
    /// One model, fitted on other people altogether.
    SavedModel,
    /// The same for everyone in a fold, and so at chance whatever the sample.
    Constant,
}

/// A fold's held-out people, and what was predicted for them.
pub struct ScoredFold<'a> {
    /// In the order of IDs.
    pub rows: Vec<usize>,
    pub predicted: ArrayView2<'a, f64>,
    pub thresholds: Thresholds,
}

/// All folds of all repeats.
pub struct Scores<'a> {
    pub source: Source,
    pub folds: Vec<ScoredFold<'a>>,
    pub folds_per_repeat: usize,
    /// Each scan's class number or value.
    pub truth: &'a [f64],
    /// All who are scored.
    pub everyone: &'a Frame,
}

impl Scores<'_> {
    /// The number of classes, or 1 for a continuous target.
    pub fn width(&self) -> usize {
        self.folds[0].predicted.ncols()
    }

    /// Each metric's value in each fold.
    pub fn by_fold(&self) -> ByMetric<Vec<f64>> {
        let mut by_metric = ByMetric::<Vec<f64>>::new();
        for fold in &self.folds {
            let truth = pick(self.truth, &fold.rows);
            let values = metrics::all(fold.predicted, &truth, &fold.thresholds);
            for (&metric, value) in Metric::for_width(self.width()).iter().zip(values) {
                by_metric.entry(metric).or_default().push(value);
            }
        }
        by_metric
    }

    /// The headline metric in each fold.
    pub fn headline_by_fold(&self) -> Vec<f64> {
        let score =
            |fold: &ScoredFold| metrics::headline(fold.predicted, &pick(self.truth, &fold.rows));
        self.folds.iter().map(score).collect()
    }

    /// The mean of a value for each fold, with its corrected standard error.
    pub fn fold_mean(&self, values: impl IntoIterator<Item = f64>) -> FoldMean {
        FoldMean::new(values, self.folds_per_repeat)
    }

    pub fn performance(&self) -> Result<Performance> {
        let mut performance = Performance::default();
        for (metric, values) in self.by_fold() {
            let over_folds = self.fold_mean(values);
            let (least, most) = metric.bounds().into_inner();
            let mut interval = over_folds.interval().map(|end| end.clamp(least, most));
            if metric == Metric::headline(self.width()) {
                interval = self.widened(interval, over_folds.mean)?;
            }
            performance.metrics.insert(metric, over_folds.mean);
            performance.spread.insert(metric, over_folds.spread);
            performance.intervals.insert(metric, interval);
        }
        Ok(performance)
    }

    /// The headline's interval, no narrower than the number of unrelated people allows.
    pub fn widened(&self, interval: [f64; 2], value: f64) -> Result<[f64; 2]> {
        let inflation = match self.source {
            Source::CrossValidation => INTERVAL_INFLATION,
            Source::SavedModel => 1.0,
            Source::Constant => return Ok(interval),
        };
        let width = self.width();
        let rows = self.everyone.representatives(self.truth, width);
        let inflation = inflation * self.variance_left_by_pairing(rows.len())?;
        Ok(Sample { truth: &pick(self.truth, &rows), width, inflation }.widened(interval, value))
    }

    /// Where both classes occur in a family, what its members have in common cancels. This is the
    /// share of the variance that remains, for so many representatives.
    fn variance_left_by_pairing(&self, representative_count: usize) -> Result<f64> {
        let pair_count = (representative_count - self.everyone.by_family().count()) as f64;
        if pair_count <= FEWEST_PAIRS_TO_GAIN {
            return Ok(1.0);
        }
        let positive = self.width() - 1;
        let is_positive: Vec<f64> =
            self.truth.iter().map(|&class| f64::from(class == positive as f64)).collect();
        let scores = self.pooled().slice(s![.., positive..]).select(Axis(0), &self.everyone.rows);
        let resemblance = self.everyone.regressors(&is_positive).resemblance(scores.view())?;
        let paired_share = 2.0 * (pair_count - FEWEST_PAIRS_TO_GAIN) / representative_count as f64;
        Ok(1.0 - resemblance * paired_share.min(1.0))
    }

    /// Another model's performance on the same folds, and the paired test of this one's lead.
    pub fn baseline(&self, other: &Self) -> Result<Baseline> {
        let pairs = self.headline_by_fold().into_iter().zip(other.headline_by_fold());
        let lead = self.fold_mean(pairs.map(|(own, others)| own - others));
        Ok(Baseline {
            performance: other.performance()?,
            difference: lead.mean,
            difference_interval: lead.interval(),
            p_value: lead.p_value(),
        })
    }

    /// Each scan's prediction, averaged over repeats; zeros for one that is not scored.
    pub fn pooled(&self) -> Array2<f64> {
        let weight_of_a_repeat = self.folds_per_repeat as f64 / self.folds.len() as f64;
        let mut pooled = Array2::zeros((self.truth.len(), self.width()));
        for fold in &self.folds {
            for (&row, predicted) in fold.rows.iter().zip(fold.predicted.rows()) {
                pooled.row_mut(row).scaled_add(weight_of_a_repeat, &predicted);
            }
        }
        pooled
    }
}
