//! Scores of predictions. `predicted` is people x classes, or one column for a continuous target.

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{correlation, mean, ranking};

pub const CLASSIFICATION: &[&str] = &[
    "auc",
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "precision",
    "f1",
    "brier",
];
pub const REGRESSION: &[&str] = &["r", "mae", "r2"];

/// The metrics' names for this many columns. The first is the one that tests use.
pub fn names(columns: usize) -> &'static [&'static str] {
    if columns == 1 { REGRESSION } else { CLASSIFICATION }
}

/// The ROC curve's corners as (false positive rate, true positive rate).
pub fn roc(scores: &[f64], positive: &[bool]) -> Vec<[f64; 2]> {
    let positives = positive.iter().filter(|&&is| is).count() as f64;
    let (mut counts, mut corners) = ([0.0, 0.0], vec![[0.0, 0.0]]);
    for tied in ranking(scores).chunk_by(|&a, &b| scores[a] == scores[b]) {
        tied.iter().for_each(|&row| counts[usize::from(positive[row])] += 1.0);
        corners.push([counts[0] / (scores.len() as f64 - positives), counts[1] / positives]);
    }
    corners
}

/// NaN unless both classes are present.
pub fn auc(scores: &[f64], positive: &[bool]) -> f64 {
    roc(scores, positive).windows(2).map(|p| (p[1][0] - p[0][0]) * (p[0][1] + p[1][1]) / 2.0).sum()
}

/// The classes that count as positive in turn: the last of two, or each of several.
fn positives(classes: usize) -> std::ops::Range<usize> {
    usize::from(classes == 2)..classes
}

/// The AUC, or Pearson's r for a continuous target.
pub fn headline(predicted: ArrayView2<f64>, truth: &[f64]) -> f64 {
    if predicted.ncols() == 1 {
        let r = correlation(&predicted.column(0).to_vec(), truth);
        return if r.is_nan() && super::variance(truth) > 0.0 { 0.0 } else { r };
    }
    mean(positives(predicted.ncols()).map(|class| {
        let positive: Vec<bool> = truth.iter().map(|&label| label == class as f64).collect();
        auc(&predicted.column(class).to_vec(), &positive)
    }))
}

/// The headline metric of a guess.
pub fn chance(columns: usize) -> f64 {
    if columns == 1 { 0.0 } else { 0.5 }
}

/// Widens the headline metric's 95% interval to the least that so many unrelated people allow, since
/// a few can agree by luck: Wilson's interval for an AUC, with the variance of Mann and Whitney's
/// test, and Fisher's for r. `inflation` multiplies that variance.
pub fn widened(
    interval: [f64; 2],
    value: f64,
    (truth, columns): (&[f64], usize),
    inflation: f64,
) -> [f64; 2] {
    let (people, z_squared) = (truth.len() as f64, 3.8415 * inflation);
    let [low, high] = if columns == 1 {
        let reach = (z_squared / (people - 3.0).max(1e-9)).sqrt();
        [-reach, reach].map(|side| (value.clamp(-0.999_999, 0.999_999).atanh() + side).tanh())
    } else {
        let size = |class| truth.iter().filter(|&&own| own == class as f64).count() as f64;
        let fewest = (0..columns).map(size).filter(|&size| size > 0.0).fold(people, f64::min);
        let share = z_squared * (people + 1.0) / (3.0 * fewest * (people - fewest)).max(1e-9);
        let reach = (share * value * (1.0 - value) + share * share / 4.0).sqrt();
        [-reach, reach].map(|side| ((value + share / 2.0 + side) / (1.0 + share)).clamp(0.0, 1.0))
    };
    if interval[0].is_nan() { interval } else { [interval[0].min(low), interval[1].max(high)] }
}

pub fn most_likely(probabilities: ArrayView1<f64>) -> usize {
    ranking(&probabilities.to_vec())[0]
}

/// Every metric, in the order of [`names`]; NaN where these people cannot give one.
pub fn all(predicted: ArrayView2<f64>, truth: &[f64]) -> Vec<f64> {
    let (first, classes) = (headline(predicted, truth), predicted.ncols());
    if classes == 1 {
        let errors = || predicted.iter().zip(truth).map(|(guess, value)| guess - value);
        let centre = mean(truth.iter().copied());
        let total = mean(truth.iter().map(|value| (value - centre).powi(2)));
        let explained =
            if total > 0.0 { 1.0 - mean(errors().map(|e| e * e)) / total } else { f64::NAN };
        return vec![first, mean(errors().map(f64::abs)), explained];
    }
    let mut confusion = Array2::<f64>::zeros((classes, classes));
    let mut brier = 0.0;
    for (row, &label) in predicted.rows().into_iter().zip(truth) {
        confusion[[label as usize, most_likely(row)]] += 1.0;
        brier +=
            mean(positives(classes).map(|c| (row[c] - f64::from(c == label as usize)).powi(2)));
    }
    let people = truth.len() as f64;
    let counts = |class| {
        (confusion[[class, class]], confusion.row(class).sum(), confusion.column(class).sum())
    };
    let average = |of: &dyn Fn((f64, f64, f64)) -> f64| {
        mean(positives(classes).map(|class| of(counts(class))))
    };
    // Precision says nothing where all people, or none, are of the class.
    let mixed = |actual: f64| if actual > 0.0 && actual < people { 1.0 } else { f64::NAN };
    vec![
        first,
        confusion.diag().sum() / people,
        mean((0..classes).map(counts).map(|(hits, actual, _)| hits / actual)),
        average(&|(hits, actual, _)| hits / actual),
        average(&|(hits, actual, called)| (people - actual - called + hits) / (people - actual)),
        average(&|(hits, actual, called)| mixed(actual) * hits / called.max(1.0)),
        average(&|(hits, actual, called)| mixed(actual) * 2.0 * hits / (actual + called)),
        brier / people,
    ]
}

/// Turns logits into probabilities; a continuous target's one column is left alone.
pub fn probabilities(mut scores: Array2<f64>) -> Array2<f64> {
    if scores.ncols() > 1 {
        for mut row in scores.rows_mut() {
            let top = row.fold(f64::MIN, |top, &value| top.max(value));
            row.mapv_inplace(|value| (value - top).exp());
            row /= row.sum();
        }
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn a_worked_example() {
        let predicted = array![[0.1, 0.9], [0.6, 0.4], [0.6, 0.4], [0.8, 0.2], [0.3, 0.7]];
        let found = all(predicted.view(), &[1.0, 1.0, 0.0, 0.0, 0.0]);
        let expected = [0.75, 0.6, 7.0 / 12.0, 0.5, 2.0 / 3.0, 0.5, 0.5, 1.06 / 5.0];
        found.iter().zip(expected).for_each(|(a, b)| assert!((a - b).abs() < 1e-12, "{found:?}"));
    }

    #[test]
    fn auc_is_the_share_of_pairs_in_order() {
        use rand::RngExt;
        let mut random = crate::base::Key(3).generator();
        for _ in 0..50 {
            let scores: Vec<f64> = (0..30).map(|_| f64::from(random.random_range(0..6))).collect();
            let positive: Vec<bool> = (0..30).map(|row| row % 3 == 0).collect();
            let pairs =
                (0..900).map(|n| (n / 30, n % 30)).filter(|&(a, b)| positive[a] && !positive[b]);
            let won = pairs.map(|(a, b)| {
                f64::from(scores[a] > scores[b]) + 0.5 * f64::from(scores[a] == scores[b])
            });
            assert!((auc(&scores, &positive) - mean(won)).abs() < 1e-12);
        }
    }
}
