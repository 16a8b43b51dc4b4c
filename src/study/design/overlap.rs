//! Whether people with the same value of a nuisance still differ in their labels. If they hardly
//! do, as where all children are younger than all adults, no test can tell the two apart.

use super::frame::Frame;
use crate::cohort::{Cohort, Outcome};
use crate::models::targets;
use crate::stats::{mean, pick, variance};

/// A nuisance nearly determines the label if it leaves less than this share of its variance.
const LEAST_UNEXPLAINED: f64 = 0.15;
/// Adjusting for names is exact, so it takes only so many exceptions, however small their share.
const FEWEST_EXCEPTIONS: usize = 10;

/// The labels of those who have one value of the nuisance.
struct Tie {
    value: f64,
    labels: Vec<f64>,
}

/// Adds to the `inseparable` columns those that nearly determine the labels of the frame's scans.
pub fn watch<'a>(
    cohort: &Cohort,
    columns: impl Iterator<Item = &'a usize>,
    labels: &Outcome,
    frame: &Frame,
    inseparable: &mut Vec<usize>,
) {
    let rows = frame.representatives(&labels.values, labels.width());
    for &column in columns {
        if !inseparable.contains(&column) && nearly_determines(cohort, column, labels, &rows) {
            inseparable.push(column);
        }
    }
}

/// `labels` has one for each row of the cohort, of which only `rows` count. Variances are summed
/// over the classes' indicators, so that the order of the classes does not matter.
pub fn nearly_determines(cohort: &Cohort, column: usize, labels: &Outcome, rows: &[usize]) -> bool {
    let outputs = targets(&labels.values, labels.width());
    let over_outputs = |figure: &dyn Fn(&[f64]) -> f64| -> f64 {
        outputs.columns().into_iter().map(|output| figure(&output.to_vec())).sum()
    };
    let least_left = LEAST_UNEXPLAINED * over_outputs(&|output| variance(&pick(output, rows)));
    if let Some(values) = cohort.measure(column) {
        let left =
            over_outputs(&|output| variance_between_neighbours(&ties(&values, output, rows)));
        return left < least_left;
    }
    let codes = cohort.column(column).levels().codes;
    let codes: Vec<f64> = codes.into_iter().map(|code| code as f64).collect();
    let within = over_outputs(&|output| ties(&codes, output, rows).iter().map(Tie::squares).sum());
    let exceptions: usize = ties(&codes, &labels.values, rows).iter().map(Tie::exceptions).sum();
    within < least_left * (rows.len() as f64 - 1.0) && exceptions < FEWEST_EXCEPTIONS
}

/// By rising value.
fn ties(values: &[f64], labels: &[f64], rows: &[usize]) -> Vec<Tie> {
    let mut rows = rows.to_vec();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]).then(labels[a].total_cmp(&labels[b])));
    let tie = |rows: &[usize]| Tie { value: values[rows[0]], labels: pick(labels, rows) };
    rows.chunk_by(|&a, &b| values[a] == values[b]).map(tie).collect()
}

impl Tie {
    /// The labels' sum of squares about their mean.
    fn squares(&self) -> f64 {
        let others = self.labels.len() - 1;
        if others > 0 { variance(&self.labels) * others as f64 } else { 0.0 }
    }

    /// How many have another label than the commonest.
    fn exceptions(&self) -> usize {
        let commonest = self.labels.chunk_by(|a, b| a == b).map(<[_]>::len).max();
        self.labels.len() - commonest.unwrap_or(0)
    }
}

/// The variance of the label given the nuisance, from each person and their nearest neighbours in
/// it. That assumes no shape: a spline would miss a sharp border, such as one age.
fn variance_between_neighbours(ties: &[Tie]) -> f64 {
    let mut estimates = Vec::new();
    for (position, tie) in ties.iter().enumerate() {
        let [label] = tie.labels[..] else {
            estimates.extend(vec![variance(&tie.labels); tie.labels.len()]);
            continue;
        };
        let beside = [position.checked_sub(1), Some(position + 1)];
        let beside = beside.into_iter().filter_map(|other| ties.get(other?));
        let distance = |other: &Tie| (other.value - tie.value).abs();
        if let Some(nearest) = beside.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            estimates.push(mean(nearest.labels.iter().map(|other| (other - label).powi(2))) / 2.0);
        }
    }
    mean(estimates)
}
