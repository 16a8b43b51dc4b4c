//! The options that choose features.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::{Options, Preset};

/// A kind of connectivity, or for `Regional` of features that belong to single regions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Pearson,
    Fisher,
    LedoitWolf,
    Partial,
    Tangent,
    Regional,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Estimator {
    Fixed,
    LedoitWolf,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TangentMean {
    Arithmetic,
    Geometric,
}

/// Remove site effects with ComBat, fitted on the training people without their labels.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Harmonise(pub bool);

impl Harmonise {
    pub fn is_on(self) -> bool {
        self.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MeasureOptions {
    /// The measures to use. regional is not connectivity but each region's lag-1 autocorrelation
    /// and relative amplitude, for linear only.
    pub connectivity: Vec<Measure>,
    /// How far partial and tangent shrink correlations: by 'shrinkage', or by Ledoit and Wolf's
    /// estimate where there are time series.
    pub estimator: Estimator,
    /// The weight of the identity matrix where shrinkage is fixed.
    #[schemars(range(min = 0, max = 0.99))]
    pub shrinkage: f64,
    /// The reference point of the tangent space.
    pub tangent_mean: TangentMean,
}

impl MeasureOptions {
    /// One measure with a preset's defaults. Those of `reference` are nilearn's.
    pub fn new(measure: Measure, preset: Preset) -> Self {
        Self {
            connectivity: vec![measure],
            estimator: preset.choose(Estimator::Fixed, Estimator::LedoitWolf),
            shrinkage: preset.choose(0.5, 0.1),
            tangent_mean: preset.choose(TangentMean::Arithmetic, TangentMean::Geometric),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FeatureOptions {
    #[serde(flatten)]
    pub measures: MeasureOptions,
    pub harmonise: Harmonise,
}

impl FeatureOptions {
    /// One measure with a preset's defaults.
    pub fn new(measure: Measure, preset: Preset) -> Self {
        Self { measures: MeasureOptions::new(measure, preset), harmonise: Harmonise::default() }
    }
}

/// Alone, these are the options of `connectivity`, whose matrices are to be the usual ones.
impl Options for FeatureOptions {
    fn defaults(_: Preset) -> Self {
        Self::new(Measure::Pearson, Preset::Reference)
    }
}
