//! The result of a cross-validation.

use serde::{Deserialize, Serialize};

use super::comparison::Demographic;
use super::design::Checks;
use super::explanation::Explanation;
use super::header::Header;
use super::performance::{ByMetric, Performance, Predictions};
use crate::base::options::Settings;
use crate::base::tree::Flags;
use crate::models::{FitNotes, linear};

/// With fewer, no p-value can reach 0.05.
pub const FEWEST_PERMUTATIONS: usize = 19;

#[derive(Serialize, Deserialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub header: Header,
    pub model: String,
    pub options: Settings,
    pub devices: Vec<String>,
    pub folds: FoldResults,
    pub demographics: Option<Vec<Demographic>>,
    pub processors: Vec<String>,
    /// Means over folds.
    #[serde(flatten)]
    pub performance: Performance,
    #[serde(flatten)]
    pub checks: Checks,
    pub permutation: Option<PermutationTest>,
    /// Held out, and averaged over repeats.
    pub predictions: Predictions,
    pub baselines: Option<Baselines>,
    pub explanation: Option<Explanation>,
}

impl Evaluation {
    /// None where the model is the linear one itself.
    pub fn linear_baseline(&self) -> Option<&Baseline> {
        let baselines = self.baselines.as_ref()?;
        (self.model != linear::MODEL.name).then_some(&baselines.linear)
    }
}

/// Who is held out when.
#[derive(Clone, Serialize, Deserialize)]
pub struct FoldAssignment {
    /// In one repeat.
    pub count: usize,
    /// For each scan, whether it is the one that stands for its person or family.
    pub independent: Flags,
    pub repeats: usize,
    /// The folds' values in the column that gave them.
    pub names: Option<Vec<String>>,
    /// Repeats x scans.
    pub fold_index: Vec<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
pub struct FoldResults {
    #[serde(flatten)]
    pub assignment: FoldAssignment,
    /// These two go through the folds of each repeat in turn.
    pub scores: ByMetric<Vec<f64>>,
    pub fits: Vec<FitNotes>,
}

/// On the first repeat's folds.
#[derive(Serialize, Deserialize)]
pub struct PermutationTest {
    pub p_value: f64,
    pub observed: f64,
    /// Each permutation's headline metric.
    pub null: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Baselines {
    pub linear: Baseline,
    /// The training people's class shares, or their mean.
    pub majority: Baseline,
}

/// Another model on the same folds, with the paired test of the headline metric.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    #[serde(flatten)]
    pub performance: Performance,
    /// The evaluated model's lead.
    pub difference: f64,
    pub difference_interval: [f64; 2],
    pub p_value: f64,
}
