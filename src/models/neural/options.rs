//! The options that deep models share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::options::Preset;
use crate::engine::Optimiser;
use crate::features::{FeatureOptions, Measure};
use crate::models::Footprint;

/// Calibration needs members that leave people out, so one network alone becomes this many.
const MEMBERS_TO_CALIBRATE_ONE: usize = 5;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    /// Passes over the training people.
    #[schemars(range(min = 1, max = 100_000))]
    pub epochs: usize,
    /// The learning rate.
    #[schemars(range(min = 1e-9, max = 10))]
    rate: f64,
    /// People in a batch.
    #[schemars(range(min = 1, max = 4096))]
    pub batch: usize,
    /// The weight decay.
    #[schemars(range(min = 0, max = 100))]
    weight_decay: f64,
    /// The optimiser.
    optimiser: OptimiserKind,
    /// SGD's momentum.
    #[schemars(range(min = 0, max = 0.999))]
    momentum: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OptimiserKind {
    AdamW,
    Sgd,
}

impl Schedule {
    /// The weight decay and the momentum are those of AFMDD's paper.
    pub fn new(epochs: usize, rate: f64) -> Self {
        Self {
            epochs,
            rate,
            batch: 32,
            weight_decay: 0.01,
            optimiser: OptimiserKind::AdamW,
            momentum: 0.8,
        }
    }

    pub fn optimiser(&self) -> Optimiser {
        let momentum = match self.optimiser {
            OptimiserKind::AdamW => None,
            OptimiserKind::Sgd => Some(self.momentum as f32),
        };
        Optimiser { rate: self.rate as f32, weight_decay: self.weight_decay as f32, momentum }
    }
}

/// The subnetworks, in place of the cohort's; where the atlas has none, they are derived from each
/// training fold's mean connectivity.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Subnetworks(pub Option<Value>);

/// The options of a deep classifier that do not concern its architecture.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DeepOptions {
    #[serde(flatten)]
    pub features: FeatureOptions,
    #[serde(flatten)]
    pub schedule: Schedule,
    pub networks: Subnetworks,
    /// Fits from different seeds whose scores are averaged.
    #[schemars(range(min = 1, max = 1000))]
    pub ensemble: usize,
    /// Each member leaves out a tenth to a half of the training people, and their scores calibrate
    /// the probabilities; an ensemble of 1 then has 5 members.
    pub calibrate: bool,
}

impl DeepOptions {
    pub fn new(preset: Preset, schedule: Schedule) -> Self {
        Self {
            features: FeatureOptions::new(
                preset.choose(Measure::Tangent, Measure::Pearson),
                preset,
            ),
            schedule,
            networks: Subnetworks::default(),
            ensemble: preset.choose(10, 1),
            calibrate: preset.is_tuned(),
        }
    }

    /// How many networks are trained for one fit.
    pub fn members(&self) -> usize {
        if self.calibrate && self.ensemble == 1 { MEMBERS_TO_CALIBRATE_ONE } else { self.ensemble }
    }

    pub fn footprint(&self, weights_per_edge: f64) -> Footprint {
        Footprint { measures: self.features.measures.connectivity.len(), weights_per_edge }
    }

    /// The sentence on training, for Methods.
    pub fn describe(&self) -> String {
        let Schedule { epochs, rate, batch, .. } = self.schedule;
        let optimiser = match self.schedule.optimiser {
            OptimiserKind::AdamW => "adamw",
            OptimiserKind::Sgd => "sgd",
        };
        format!(
            "Each of {} networks was trained for {epochs} epochs ({optimiser}, rate {rate}, \
             batches of {batch}).",
            self.members()
        )
    }
}
