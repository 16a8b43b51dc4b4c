//! How probabilities become a class.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

/// One for each class. The class that is named is the one whose probability is the greatest
/// multiple of its threshold: of two, the one whose probability exceeds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thresholds(Vec<f64>);

impl Thresholds {
    /// Those that name the likeliest class.
    pub fn equal(width: usize) -> Self {
        Self(vec![1.0 / width as f64; width])
    }

    /// The classes' shares of the training people. With calibrated probabilities, these give the
    /// best balanced accuracy. A class that training lacked is as good as never named.
    pub fn at(shares: &[f64]) -> Self {
        Self(shares.iter().map(|&share| if share > 0.0 { share } else { 1.0 }).collect())
    }

    /// Whether those from a file are probabilities, one for each of so many classes.
    pub fn are_sound(&self, width: usize) -> bool {
        self.0.len() == width && self.0.iter().all(|&threshold| threshold > 0.0 && threshold <= 1.0)
    }

    pub fn are_equal(&self) -> bool {
        self.0.iter().all(|&threshold| threshold == self.0[0])
    }

    pub fn by_class(&self) -> &[f64] {
        &self.0
    }

    pub fn decide(&self, probabilities: ArrayView1<f64>) -> usize {
        let multiple = |class: usize| probabilities[class] / self.0[class];
        let better = |best, class| if multiple(class) > multiple(best) { class } else { best };
        (1..self.0.len()).fold(0, better)
    }
}
