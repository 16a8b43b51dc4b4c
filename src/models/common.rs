//! The options that every predictive model has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::MODELS;
use crate::base::options::{Options, Preset, Seed};
use crate::stats::Thresholds;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommonOptions {
    #[schemars(description = model_names())]
    pub model: String,
    pub preset: Preset,
    pub seed: Seed,
    /// balanced gives each class the same total weight, and so equal prior odds; for ridge it
    /// changes only the calibration.
    pub(super) class_weight: ClassWeight,
    /// How probabilities become a class. balanced weighs each against its class's share of the
    /// training people, so that a rare class is named as readily as a common one.
    #[serde(default)]
    pub(super) decision: Decision,
    /// Values to choose among by cross-validation inside each training fold, such as
    /// {"epochs": [5, 10]}.
    pub(super) search: Option<Value>,
}

impl Options for CommonOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            model: MODELS[0].name.into(),
            preset: Preset::Tuned,
            seed: Seed::default(),
            class_weight: ClassWeight::None,
            decision: preset.choose(Decision::Balanced, Decision::Likeliest),
            search: None,
        }
    }
}

impl CommonOptions {
    /// For a model whose training people have these shares of the classes.
    pub fn thresholds(&self, shares: &[f64]) -> Thresholds {
        // Balanced weights have already made the prior odds equal.
        if self.decision == Decision::Balanced && self.class_weight == ClassWeight::None {
            Thresholds::at(shares)
        } else {
            Thresholds::equal(shares.len())
        }
    }
}

/// The default is that of stored options that lack it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Balanced,
    #[default]
    Likeliest,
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
