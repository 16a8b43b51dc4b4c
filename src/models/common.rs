//! The options that every predictive model has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::MODELS;
use crate::base::options::{Options, Preset, Seed};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommonOptions {
    #[schemars(description = model_names())]
    pub model: String,
    pub preset: Preset,
    pub seed: Seed,
    /// balanced gives each class the same total weight, and so equal prior odds; for ridge it
    /// changes only the calibration.
    pub(super) class_weight: ClassWeight,
    /// Values to choose among by cross-validation inside each training fold, such as
    /// {"epochs": [5, 10]}.
    pub(super) search: Option<Value>,
}

impl Options for CommonOptions {
    fn defaults(_: Preset) -> Self {
        Self {
            model: MODELS[0].name.into(),
            preset: Preset::Tuned,
            seed: Seed::default(),
            class_weight: ClassWeight::None,
            search: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClassWeight {
    None,
    Balanced,
}

/// Such as "a, b or c".
fn model_names() -> String {
    let names: Vec<&str> = MODELS.iter().map(|model| model.name).collect();
    let (last, others) = names.split_last().expect("there are models");
    format!("{} or {last}", others.join(", "))
}
