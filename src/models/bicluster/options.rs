//! BrainBiC's options, and what it says of itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::Result;
use crate::base::options::{Options, Preset, Seed, positions};
use crate::features::{FeatureOptions, Harmonise, Measure};
use crate::models::neural::Schedule;

const MOST_BICLUSTERS: usize = 50;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct BrainBicOptions {
    preset: Preset,
    pub seed: Seed,
    #[serde(flatten)]
    pub features: FeatureOptions,
    /// Passes over the training people.
    #[schemars(range(min = 1, max = 100_000))]
    pub(super) epochs: usize,
    #[serde(flatten)]
    pub(super) schedule: Schedule,
    /// How many biclusters, or several numbers such as 2-10 to compare.
    biclusters: Value,
    /// The weight of the classifier's loss; 0 removes it, and then no label shapes the fit.
    #[schemars(range(min = 0, max = 100))]
    pub(super) supervision: f64,
    /// The share of people whose labels the classifier sees; groups are tested on the rest.
    #[schemars(range(min = 0.05, max = 0.9))]
    label_share: f64,
    /// The share of epochs with reconstruction and classification alone.
    #[schemars(range(min = 0, max = 1))]
    pub(super) pretraining: f64,
    /// After that, the weight of those two against the structural terms.
    #[schemars(range(min = 0, max = 1))]
    pub(super) mu: f64,
    /// The weight that gives similar edges similar weights; 0 removes it.
    #[schemars(range(min = 0, max = 1000))]
    pub(super) locality: f64,
    /// How many similar edges each edge is tied to, or all (up to 2,000 edges).
    pub(super) neighbours: Value,
    /// How edges are compared across people.
    pub(super) distance: Distance,
    /// Your own locality graph, as rows of [edge, edge, similarity] with edges counted from 1.
    pub(super) graph: Option<Value>,
    /// The weight of the encoder's sparsity; 0 removes it.
    #[schemars(range(min = 0, max = 1000))]
    pub(super) gamma: f64,
    /// Make the decoder sparse too.
    pub(super) decoder_sparsity: bool,
    /// The weight of the terms that sharpen the assignments.
    #[schemars(range(min = 0, max = 1000))]
    pub(super) delta: f64,
    /// The widths of hidden layers in the decoder.
    #[schemars(inner(range(min = 1, max = 256)))]
    decoder_layers: Option<Vec<usize>>,
    /// The share of people set aside to stop early on their reconstruction error.
    #[schemars(range(min = 0, max = 0.5))]
    pub(super) validation: f64,
    /// Epochs without improvement before that stop.
    #[schemars(range(min = 1, max = 1000))]
    pub(super) patience: usize,
    /// Afterwards refit edges from members and members from edges in turn, by least squares.
    refine: bool,
    /// A fixed threshold on activation as a share of the largest, in place of Otsu's; turns
    /// refinement off.
    #[schemars(range(min = 0, max = 1))]
    pub(super) subject_threshold: Option<f64>,
    /// The same for an edge's absolute weight.
    #[schemars(range(min = 0, max = 1))]
    pub(super) edge_threshold: Option<f64>,
}

impl Options for BrainBicOptions {
    fn defaults(preset: Preset) -> Self {
        let harmonise = Harmonise(preset.is_tuned());
        let epochs = 60;
        let rate = 0.01;
        Self {
            // This is the default of the option `preset` itself, which no preset changes.
            preset: Preset::Tuned,
            seed: Seed::default(),
            features: FeatureOptions { harmonise, ..FeatureOptions::new(Measure::Pearson, preset) },
            epochs,
            schedule: Schedule::new(rate),
            biclusters: "5".into(),
            supervision: 0.01,
            label_share: 0.3,
            pretraining: 0.4,
            mu: 0.5,
            locality: 0.3,
            neighbours: "15".into(),
            distance: Distance::Euclidean,
            graph: None,
            gamma: 0.05,
            decoder_sparsity: false,
            delta: 0.01,
            decoder_layers: None,
            validation: 0.0,
            patience: 10,
            refine: preset.is_tuned(),
            subject_threshold: None,
            edge_threshold: None,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    Euclidean,
    #[serde(rename = "emd")]
    EarthMover,
}

impl BrainBicOptions {
    /// The numbers of biclusters to try, rising.
    pub fn counts(&self) -> Result<Vec<usize>> {
        // They are written like a list of regions, whose parser counts from 0.
        let positions = positions("biclusters", &self.biclusters, MOST_BICLUSTERS)?;
        let mut counts: Vec<usize> = positions.into_iter().map(|position| position + 1).collect();
        counts.sort_unstable();
        Ok(counts)
    }

    /// The share of people whose labels it asks to see; None if it uses no label.
    pub fn labelled_share(&self) -> Option<f64> {
        (self.supervision > 0.0).then_some(self.label_share)
    }

    /// Whether its input is cleared of nuisances. The published model removes only what is named.
    pub fn removes_nuisances(&self) -> bool {
        self.preset.is_tuned()
    }

    pub(super) fn hidden_widths(&self) -> &[usize] {
        self.decoder_layers.as_deref().unwrap_or_default()
    }

    fn has_fixed_threshold(&self) -> bool {
        self.subject_threshold.is_some() || self.edge_threshold.is_some()
    }

    pub(super) fn refines(&self) -> bool {
        self.refine && !self.has_fixed_threshold()
    }

    /// Its sentences for a report's Methods, for a fit with so many biclusters.
    pub fn describe(&self, biclusters: usize) -> [String; 2] {
        let training = format!(
            "BrainBiC was started from varimax-rotated principal components and trained for up \
             to {} epochs, with {biclusters} biclusters.",
            self.epochs
        );
        let membership = if self.has_fixed_threshold() {
            "Membership followed the thresholds listed below."
        } else if self.refine {
            "Membership followed Otsu's threshold, and was then refined by alternating least \
             squares."
        } else {
            "Membership followed Otsu's threshold."
        };
        [training, membership.into()]
    }
}
