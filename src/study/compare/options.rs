//! The options of a comparison.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::{Options, Preset, Seed};
use crate::features::{Measure, MeasureOptions};
use crate::study::design::Adjust;
use crate::study::glm::FormulaOptions;
use crate::study::options::Top;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CompareOptions {
    #[serde(flatten)]
    pub measures: MeasureOptions,
    #[serde(flatten)]
    pub(super) model: FormulaOptions,
    #[serde(default)]
    pub(super) adjust: Adjust,
    /// Permutations for p-values that control the family-wise error; each flips the signs of the
    /// residuals of some people or families.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub permutations: usize,
    #[serde(default)]
    pub threshold: Threshold,
    /// Also test by the threshold-free network-based statistic.
    #[serde(default)]
    pub threshold_free: bool,
    /// Columns for the demographics table, beside the nuisances, site and covariates.
    pub(super) describe: Option<Vec<String>>,
    pub(super) seed: Seed,
    pub(super) top: Top,
}

impl Options for CompareOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            measures: MeasureOptions::new(Measure::Fisher, preset),
            model: FormulaOptions::default(),
            adjust: Adjust::default(),
            permutations: 5000,
            threshold: Threshold::default(),
            threshold_free: false,
            describe: None,
            seed: Seed::default(),
            top: Top::default(),
        }
    }
}

/// The t beyond which edges form the components of the network-based statistic. An F test takes the
/// F with the same p-value.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
pub struct Threshold(#[schemars(range(min = 1.0, max = 100.0))] pub f64);

impl Default for Threshold {
    /// That of the NBS toolbox.
    fn default() -> Self {
        Self(3.1)
    }
}
