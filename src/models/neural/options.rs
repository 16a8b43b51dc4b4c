//! The options that deep models share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::Result;
use crate::base::options::Preset;
use crate::cohort::{Cohort, Network};
use crate::engine::Optimiser;
use crate::features::{FeatureOptions, Measure};
use crate::models::Footprint;
use crate::models::fit::MOST_INNER_FOLDS;
use crate::models::scales::{self, Scale};

/// Calibration needs members that leave people out, so one network alone becomes this many.
const MEMBERS_TO_CALIBRATE_ONE: usize = 5;
/// A network on scales has so few inputs that it needs as many steps for any number of people.
const USUAL_STEPS: usize = 64;
/// A product is harder to learn than a sum.
const NONLINEAR_STEPS: usize = 192;

/// How long a network is trained.
#[derive(Clone, Copy)]
pub enum Length {
    Epochs(usize),
    /// At least so many, in whole epochs.
    Steps(usize),
}

impl Length {
    pub fn epochs(self, steps_per_epoch: usize) -> usize {
        match self {
            Self::Epochs(epochs) => epochs,
            Self::Steps(steps) => steps.div_ceil(steps_per_epoch),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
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
    pub fn new(rate: f64) -> Self {
        Self { rate, batch: 32, weight_decay: 0.01, optimiser: OptimiserKind::AdamW, momentum: 0.8 }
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
pub struct Subnetworks(Option<Value>);

impl Subnetworks {
    /// Those that this option chooses, or else the cohort's, or else the `preferred` grouping if
    /// the atlas has it. None if they are to be derived from the data.
    pub fn of(&self, cohort: &Cohort, preferred: Option<&str>) -> Result<Option<Vec<Network>>> {
        let atlas_has = |name: &&str| cohort.atlas.groupings.iter().any(|(known, _)| known == name);
        let preferred = preferred.filter(atlas_has).map(Value::from);
        let chosen = self.0.as_ref().or(cohort.options.networks.as_ref());
        cohort.atlas.networks(chosen.or(preferred.as_ref()))
    }
}

/// The options of a deep classifier that do not concern its architecture.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DeepOptions {
    #[serde(flatten)]
    pub features: FeatureOptions,
    /// Passes over the training people; unless it is set, as many as make 64 steps, or 192 at the
    /// scale nonlinear.
    #[schemars(range(min = 1, max = 100_000))]
    epochs: Option<usize>,
    #[serde(flatten)]
    pub schedule: Schedule,
    pub networks: Subnetworks,
    /// Where to look for the effect. Each scale weighs the edges inside the training fold, and has
    /// members of its own if the people whom it left out bear it out. With scales=none, the
    /// networks read every edge as it is.
    #[serde(default)]
    scales: Vec<Scale>,
    /// Fits from different seeds whose scores are averaged, for each scale.
    #[schemars(range(min = 1, max = 1000))]
    pub ensemble: usize,
    /// Each member leaves out a tenth to a half of the training people, and their scores calibrate
    /// the probabilities; an ensemble of 1 then has 5 members.
    pub calibrate: bool,
}

impl DeepOptions {
    pub fn new(preset: Preset, epochs: Option<usize>, rate: f64) -> Self {
        Self {
            features: FeatureOptions::new(
                preset.choose(Measure::Tangent, Measure::Pearson),
                preset,
            ),
            epochs,
            schedule: Schedule { batch: preset.choose(16, 32), ..Schedule::new(rate) },
            networks: Subnetworks::default(),
            scales: preset.choose(Scale::EVERY.into(), Vec::new()),
            ensemble: preset.choose(5, 1),
            calibrate: preset.is_tuned(),
        }
    }

    /// `is_nonlinear` says whether the network is one of that scale.
    pub fn length(&self, is_nonlinear: bool) -> Length {
        let steps = if is_nonlinear { NONLINEAR_STEPS } else { USUAL_STEPS };
        self.epochs.map_or(Length::Steps(steps), Length::Epochs)
    }

    /// Each once, and in one order however they were given.
    pub fn scales(&self) -> Vec<Scale> {
        Scale::EVERY.into_iter().filter(|scale| self.scales.contains(scale)).collect()
    }

    /// How many networks are trained for one fit, or with scales for one scale.
    pub fn members(&self) -> usize {
        let leave_people_out = self.calibrate || !self.scales.is_empty();
        if leave_people_out && self.ensemble == 1 {
            MEMBERS_TO_CALIBRATE_ONE
        } else {
            self.ensemble
        }
    }

    /// `weights_per_edge` holds for a network that reads every edge. With scales, there is one in
    /// each inner fold's kernel.
    pub fn footprint(&self, mut weights_per_edge: f64) -> Footprint {
        if !self.scales.is_empty() {
            weights_per_edge = (self.scales().len() * MOST_INNER_FOLDS) as f64;
        }
        Footprint {
            measures: self.features.measures.connectivity.len(),
            weights_per_edge,
            decomposes: self.scales.contains(&Scale::All),
        }
    }

    /// The sentences on scales and training, for Methods.
    pub fn describe(&self) -> Vec<String> {
        let Schedule { rate, batch, .. } = self.schedule;
        let optimiser = match self.schedule.optimiser {
            OptimiserKind::AdamW => "adamw",
            OptimiserKind::Sgd => "sgd",
        };
        let length = match self.epochs {
            Some(epochs) => format!("{epochs} epochs"),
            None if !self.scales.contains(&Scale::Nonlinear) => {
                format!("at least {USUAL_STEPS} steps")
            }
            None => format!(
                "at least {USUAL_STEPS} steps, or {NONLINEAR_STEPS} for non-linear patterns,"
            ),
        };
        let training = format!(
            "of {} networks was trained for {length} by {optimiser} (rate {rate}, batches of \
             {batch}).",
            self.members()
        );
        if self.scales.is_empty() {
            return vec![format!("Each {training}")];
        }
        let mut sentences = scales::describe(&self.scales());
        sentences.extend([
            "A region's part of that weighted sum was its input to the network.".into(),
            format!("For each scale that predicted left-out training people, each {training}"),
            "The scales were weighted by their networks' predictions for those people.".into(),
        ]);
        sentences
    }
}
