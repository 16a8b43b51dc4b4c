//! One scale as a member of a stack: its weighted sum of features, calibrated.

mod fit;
mod predictor;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Scale;
use crate::base::Result;
use crate::base::options::{Options, Preset};
use crate::features::{FeatureOptions, Harmonise, Measure, MeasureOptions};
use crate::models::neural::{INTEGRATED_GRADIENTS, Subnetworks};
use crate::models::{Attribution, CommonOptions, FitFacts, Footprint, Method, Model, Recipe};

/// It is not among the models that users choose from.
pub const MEMBER: Model = Model::new::<MemberOptions>("scale", "one scale", "");

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemberOptions {
    /// What it looks at.
    scale: Scale,
    #[serde(flatten)]
    features: FeatureOptions,
    networks: Subnetworks,
    /// Scale the scores by left-out predictions, which a member of a stack always does.
    calibrate: bool,
}

impl Options for MemberOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            scale: Scale::All,
            features: FeatureOptions::new(Measure::Tangent, preset),
            networks: Subnetworks::default(),
            calibrate: true,
        }
    }
}

impl Recipe for MemberOptions {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>> {
        let specs = super::specs(&self.features)?;
        Ok(Box::new(fit::OneScale { options: self.clone(), common: common.clone(), specs }))
    }

    fn measures(&self) -> Option<&MeasureOptions> {
        Some(&self.features.measures)
    }

    fn harmonise(&self) -> Harmonise {
        self.features.harmonise
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            measures: self.features.measures.connectivity.len(),
            weights_per_edge: 0.0,
            decomposes: true,
        }
    }

    fn describe(&self, _: &FitFacts) -> Vec<String> {
        super::describe(&[self.scale])
    }

    fn attribution(&self) -> Attribution {
        INTEGRATED_GRADIENTS
    }
}
