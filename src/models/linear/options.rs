//! The options of `linear`, and the two fixed versions that stand beside every evaluation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fit::{Linear, Solver};
use super::inputs::Inputs;
use crate::base::Result;
use crate::base::options::{Options, Preset};
use crate::cohort::Scale;
use crate::features::{FeatureOptions, Harmonise, Measure, MeasureOptions, Spec};
use crate::models::common::ClassWeight;
use crate::models::{Attribution, CommonOptions, FitFacts, Footprint, Method, Recipe};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LinearOptions {
    #[serde(flatten)]
    features: FeatureOptions,
    /// The loss; a continuous target always takes ridge.
    solver: Solver,
    /// The L2 penalty (scikit-learn's alpha, or 1/C); 0 chooses it by leaving one training person
    /// or family out.
    #[schemars(range(min = 0, max = 1e12))]
    penalty: f64,
    /// Scale each feature to unit variance.
    standardise: bool,
    /// Scale each person's centred features to unit length.
    unit_length: bool,
    /// Scale the scores by leave-one-out predictions; ridge on classes always does.
    calibrate: bool,
}

impl Options for LinearOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            features: FeatureOptions::new(Measure::Tangent, preset),
            solver: preset.choose(Solver::Ridge, Solver::Logistic),
            penalty: preset.choose(0.0, 1.0),
            standardise: false,
            unit_length: preset.is_tuned(),
            calibrate: preset.is_tuned(),
        }
    }
}

impl Recipe for LinearOptions {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>> {
        Ok(Box::new(Linear {
            inputs: Inputs {
                specs: Spec::all(&self.features)?,
                standardise: self.standardise,
                unit_length: self.unit_length,
            },
            solver: self.solver,
            penalty: (self.penalty > 0.0).then_some(self.penalty),
            calibrate: self.calibrate,
            class_weight: common.class_weight,
        }))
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

    fn describe(&self, fit: &FitFacts) -> Vec<String> {
        let solver = match self.solver {
            Solver::Logistic if fit.has_classes => "logistic",
            Solver::Logistic | Solver::Ridge => "ridge",
        };
        let penalty = if self.penalty > 0.0 {
            format!("of {}", self.penalty)
        } else {
            "chosen by leaving one training person out".into()
        };
        vec![format!("It was {solver} regression, with a penalty {penalty}.")]
    }

    fn attribution(&self) -> Attribution {
        Attribution {
            method: "the activation pattern",
            citation: "Haufe S et al. (2014). On the interpretation of weight vectors of linear \
                       models in multivariate neuroimaging. NeuroImage 87, 96-110.",
        }
    }
}

/// `linear` with its tuned defaults, weighing classes and harmonising as another model does.
pub fn baseline(
    common: &CommonOptions,
    harmonise: Harmonise,
    scale: Scale,
) -> Result<Box<dyn Method>> {
    let mut options = LinearOptions::defaults(Preset::Tuned);
    options.features.harmonise = harmonise;
    if scale == Scale::Raw {
        options.features.measures.connectivity = vec![Measure::Pearson];
    }
    options.method(common)
}

/// Ridge on some columns of the table alone, such as site and age.
pub fn on_confounds(columns: Vec<usize>) -> Box<dyn Method> {
    let specs = vec![Spec::of_confounds(columns)];
    Box::new(Linear {
        inputs: Inputs { specs, standardise: true, unit_length: false },
        solver: Solver::Ridge,
        penalty: None,
        calibrate: true,
        class_weight: ClassWeight::None,
    })
}
