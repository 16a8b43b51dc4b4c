//! Scores of predictions. `predicted` is people x classes, or one column for a continuous target;
//! the number of its columns is its width.

use std::ops::{Range, RangeInclusive};

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::{Thresholds, correlation, largest_first, mean, variance};

/// The square of 1.96, the normal quantile of a 95% interval.
const Z_SQUARED: f64 = 3.8415;
/// Keeps Fisher's z finite.
const LARGEST_R: f64 = 0.999_999;

/// In the order in which results list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Auc,
    Accuracy,
    BalancedAccuracy,
    Sensitivity,
    Specificity,
    Precision,
    F1,
    Brier,
    R,
    Mae,
    R2,
}

impl Metric {
    /// The metrics of predictions of this width. The first is the headline.
    pub fn for_width(width: usize) -> &'static [Self] {
        use Metric::*;
        match width {
            1 => &[R, Mae, R2],
            _ => &[Auc, Accuracy, BalancedAccuracy, Sensitivity, Specificity, Precision, F1, Brier],
        }
    }

    /// The metric that tests use.
    pub fn headline(width: usize) -> Self {
        Self::for_width(width)[0]
    }

    /// The values that it can take.
    pub fn bounds(self) -> RangeInclusive<f64> {
        match self {
            Self::R => -1.0..=1.0,
            Self::R2 => f64::MIN..=1.0,
            Self::Mae => 0.0..=f64::MAX,
            _ => 0.0..=1.0,
        }
    }
}

/// The ROC curve's corners as (false positive rate, true positive rate).
pub fn roc(scores: &[f64], is_positive: &[bool]) -> Vec<[f64; 2]> {
    let positives = is_positive.iter().filter(|&&is| is).count() as f64;
    let negatives = scores.len() as f64 - positives;
    let mut true_positives = 0.0;
    let mut false_positives = 0.0;
    let mut corners = vec![[0.0, 0.0]];
    for tied in largest_first(scores).chunk_by(|&a, &b| scores[a] == scores[b]) {
        for &row in tied {
            true_positives += f64::from(is_positive[row]);
            false_positives += f64::from(!is_positive[row]);
        }
        corners.push([false_positives / negatives, true_positives / positives]);
    }
    corners
}

/// The area under the ROC curve, by trapezoids. NaN unless both classes are present.
pub fn auc(scores: &[f64], is_positive: &[bool]) -> f64 {
    let corners = roc(scores, is_positive);
    let steps = corners.iter().zip(&corners[1..]);
    steps.map(|([left, low], [right, high])| (right - left) * (low + high) / 2.0).sum()
}

/// The classes that count as positive in turn: the last of two, or each of several.
pub fn positive_classes(classes: usize) -> Range<usize> {
    usize::from(classes == 2)..classes
}

/// The AUC, or Pearson's r for a continuous target.
pub fn headline(predicted: ArrayView2<f64>, truth: &[f64]) -> f64 {
    if predicted.ncols() == 1 {
        let r = correlation(&predicted.column(0).to_vec(), truth);
        // A model that predicts one value for everyone has not escaped being scored.
        return if r.is_nan() && variance(truth) > 0.0 { 0.0 } else { r };
    }
    mean(positive_classes(predicted.ncols()).map(|class| {
        let is_positive: Vec<bool> = truth.iter().map(|&label| label == class as f64).collect();
        auc(&predicted.column(class).to_vec(), &is_positive)
    }))
}

/// The headline metric of a guess.
pub fn chance(width: usize) -> f64 {
    if width == 1 { 0.0 } else { 0.5 }
}

/// The unrelated people on whom a headline metric rests.
pub struct Sample<'a> {
    pub truth: &'a [f64],
    pub width: usize,
    /// How many times the variance of a plain sample of them the metric has.
    pub inflation: f64,
}

impl Sample<'_> {
    /// Widens the 95% interval of the headline metric, `value`, to the least that so many people
    /// allow, since a few folds or resamples can agree by luck.
    pub fn widened(&self, [low, high]: [f64; 2], value: f64) -> [f64; 2] {
        if low.is_nan() {
            return [low, high];
        }
        let [least, most] =
            if self.width == 1 { self.fisher_interval(value) } else { self.wilson_interval(value) };
        [low.min(least), high.max(most)]
    }

    /// `tanh(atanh(r) +- z / sqrt(people - 3))`.
    fn fisher_interval(&self, r: f64) -> [f64; 2] {
        let people = self.truth.len() as f64;
        let reach = (Z_SQUARED * self.inflation / (people - 3.0).max(1e-9)).sqrt();
        [-reach, reach].map(|side| (r.clamp(-LARGEST_R, LARGEST_R).atanh() + side).tanh())
    }

    /// `(auc + k/2 +- sqrt(k auc (1 - auc) + k^2/4)) / (1 + k)`, where `k = z^2 / n`. This `n`
    /// makes the variance at chance Mann and Whitney's, `(people + 1) / (12 * smallest class * the
    /// rest)`.
    fn wilson_interval(&self, auc: f64) -> [f64; 2] {
        let people = self.truth.len() as f64;
        let size = |class| self.truth.iter().filter(|&&label| label == class as f64).count() as f64;
        let smallest = (0..self.width).map(size).filter(|&size| size > 0.0).fold(people, f64::min);
        let k = Z_SQUARED * self.inflation * (people + 1.0)
            / (3.0 * smallest * (people - smallest)).max(1e-9);
        let reach = (k * auc * (1.0 - auc) + k * k / 4.0).sqrt();
        [-reach, reach].map(|side| ((auc + k / 2.0 + side) / (1.0 + k)).clamp(0.0, 1.0))
    }
}

/// Every metric, in the order of [`Metric::for_width`]; NaN where these people cannot give one.
pub fn all(predicted: ArrayView2<f64>, truth: &[f64], thresholds: &Thresholds) -> Vec<f64> {
    let headline = headline(predicted, truth);
    let classes = predicted.ncols();
    if classes == 1 {
        let errors = || predicted.iter().zip(truth).map(|(guess, value)| guess - value);
        let centre = mean(truth.iter().copied());
        let total = mean(truth.iter().map(|value| (value - centre).powi(2)));
        let unexplained = mean(errors().map(|error| error * error));
        let r_squared = if total > 0.0 { 1.0 - unexplained / total } else { f64::NAN };
        return vec![headline, mean(errors().map(f64::abs)), r_squared];
    }
    let people = truth.len() as f64;
    let counts = ClassCounts::of_each(predicted, truth, thresholds);
    let over_positives =
        |score: fn(&ClassCounts) -> f64| mean(counts[positive_classes(classes)].iter().map(score));
    vec![
        headline,
        counts.iter().map(|class| class.hits).sum::<f64>() / people,
        mean(counts.iter().map(ClassCounts::sensitivity)),
        over_positives(ClassCounts::sensitivity),
        over_positives(ClassCounts::specificity),
        over_positives(ClassCounts::precision),
        over_positives(ClassCounts::f1),
        brier(predicted, truth),
    ]
}

/// The mean squared error of the positive classes' probabilities.
fn brier(predicted: ArrayView2<f64>, truth: &[f64]) -> f64 {
    let mut total = 0.0;
    for (row, &label) in predicted.rows().into_iter().zip(truth) {
        let error = |class: usize| row[class] - f64::from(class == label as usize);
        total += mean(positive_classes(row.len()).map(|class| error(class).powi(2)));
    }
    total / truth.len() as f64
}

/// One class against the rest, when each person is given a class.
#[derive(Clone)]
struct ClassCounts {
    people: f64,
    /// Those who are of the class, those who are said to be, and those who are both.
    actual: f64,
    called: f64,
    hits: f64,
}

impl ClassCounts {
    fn of_each(predicted: ArrayView2<f64>, truth: &[f64], thresholds: &Thresholds) -> Vec<Self> {
        let none = Self { people: truth.len() as f64, actual: 0.0, called: 0.0, hits: 0.0 };
        let mut counts = vec![none; predicted.ncols()];
        for (row, &label) in predicted.rows().into_iter().zip(truth) {
            let called = thresholds.decide(row);
            counts[label as usize].actual += 1.0;
            counts[called].called += 1.0;
            counts[called].hits += f64::from(called == label as usize);
        }
        counts
    }

    fn sensitivity(&self) -> f64 {
        self.hits / self.actual
    }

    fn specificity(&self) -> f64 {
        let others = self.people - self.actual;
        (others - self.called + self.hits) / others
    }

    /// Precision and F1 say nothing where all people, or none, are of the class.
    fn is_mixed(&self) -> bool {
        0.0 < self.actual && self.actual < self.people
    }

    fn precision(&self) -> f64 {
        if self.is_mixed() { self.hits / self.called.max(1.0) } else { f64::NAN }
    }

    fn f1(&self) -> f64 {
        if self.is_mixed() { 2.0 * self.hits / (self.actual + self.called) } else { f64::NAN }
    }
}

/// Turns logits into probabilities; a continuous target's one column is left alone.
pub fn probabilities(mut scores: Array2<f64>) -> Array2<f64> {
    if scores.ncols() > 1 {
        for mut row in scores.rows_mut() {
            let largest = row.fold(f64::MIN, |largest, &value| largest.max(value));
            row.mapv_inplace(|value| (value - largest).exp());
            row /= row.sum();
        }
    }
    scores
}

#[cfg(test)]
mod tests {
    use ndarray::{array, indices};
    use rand::RngExt;

    use super::*;
    use crate::base::Key;

    #[test]
    fn a_worked_example() {
        let predicted = array![[0.1, 0.9], [0.6, 0.4], [0.6, 0.4], [0.8, 0.2], [0.3, 0.7]];
        let scores = all(predicted.view(), &[1.0, 1.0, 0.0, 0.0, 0.0], &Thresholds::equal(2));
        let expected = [0.75, 0.6, 7.0 / 12.0, 0.5, 2.0 / 3.0, 0.5, 0.5, 1.06 / 5.0];
        assert_eq!(scores.len(), Metric::for_width(2).len());
        for (score, by_hand) in scores.iter().zip(expected) {
            assert!((score - by_hand).abs() < 1e-12, "{scores:?}");
        }
    }

    #[test]
    fn auc_is_the_share_of_pairs_in_order() {
        let mut random = Key(3).generator();
        let is_positive: Vec<bool> = (0..30).map(|row| row % 3 == 0).collect();
        for _ in 0..50 {
            let scores: Vec<f64> = (0..30).map(|_| f64::from(random.random_range(0..6))).collect();
            let pairs = indices((30, 30)).into_iter();
            let wins = pairs.filter(|&(a, b)| is_positive[a] && !is_positive[b]).map(|(a, b)| {
                f64::from(scores[a] > scores[b]) + 0.5 * f64::from(scores[a] == scores[b])
            });
            assert!((auc(&scores, &is_positive) - mean(wins)).abs() < 1e-12);
        }
    }
}
