//! The options of an evaluation, beside those of its model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::{Options, Preset};
use crate::engine::DeviceChoice;
use crate::study::design::Adjust;
use crate::study::options::{ScoresOnly, Top};

pub const MOST_FOLDS: usize = 1000;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EvaluateOptions {
    /// Folds of cross-validation.
    #[schemars(range(min = 2, max = MOST_FOLDS))]
    pub folds: usize,
    /// How often the cross-validation is repeated with new folds.
    #[schemars(range(min = 1, max = 100))]
    pub repeats: usize,
    /// A column that gives each person's fold; site leaves one site out in turn.
    pub fold_by: Option<String>,
    /// Permutations of the labels, for a p-value.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub permutations: usize,
    #[serde(default)]
    pub adjust: Adjust,
    pub scores_only: ScoresOnly,
    pub top: Top,
    pub device: DeviceChoice,
}

impl Options for EvaluateOptions {
    fn defaults(_: Preset) -> Self {
        Self {
            folds: 5,
            repeats: 2,
            fold_by: None,
            permutations: 0,
            adjust: Adjust::default(),
            scores_only: ScoresOnly::default(),
            top: Top::default(),
            device: DeviceChoice::Auto,
        }
    }
}
