//! KD-Brain's options, and their defaults under each preset.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::priors::PriorOptions;
use crate::base::options::{Options, Preset};
use crate::models::neural::DeepOptions;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct KdBrainOptions {
    #[serde(flatten)]
    pub deep: DeepOptions,
    /// What a subnetwork's encoder sees: its regions' connections to the whole brain, or only to
    /// each other.
    pub view: View,
    /// How regions are pooled: each with its own weights, or averaged.
    pub pool: Pool,
    /// Start and learn as if all subnetworks were equally large, so that the regions of a small one
    /// count no more than others.
    pub balance: bool,
    /// The number of row and column kernels.
    #[schemars(range(min = 1, max = 1024))]
    pub channels: usize,
    /// The width of a region after fusion.
    #[schemars(range(min = 1, max = 1024))]
    pub hidden: usize,
    /// The width of a subnetwork's embedding.
    #[schemars(range(min = 1, max = 2048))]
    pub width: usize,
    /// Rounds of interaction.
    #[schemars(range(min = 1, max = 8))]
    pub order: usize,
    /// The strength of the semantic prior; 0 removes it.
    #[schemars(range(min = 0, max = 100))]
    pub lambda_sp: f64,
    /// The weight of the constraint toward the interaction prior; 0 removes it.
    #[schemars(range(min = 0, max = 100))]
    pub beta: f64,
    /// Dropout before the classifier.
    #[schemars(range(min = 0, max = 0.95))]
    pub dropout: f64,
    /// The prior enters the query; or, as ablations, plain graph attention, or the prior
    /// concatenated to the embeddings.
    pub interaction: Interaction,
    #[serde(flatten)]
    pub priors: PriorOptions,
}

impl Options for KdBrainOptions {
    fn defaults(preset: Preset) -> Self {
        let epochs = preset.choose(None, Some(60));
        let rate = preset.choose(1e-2, 1e-3);
        Self {
            deep: DeepOptions::new(preset, epochs, rate),
            view: preset.choose(View::Rows, View::Block),
            pool: preset.choose(Pool::Mean, Pool::Node),
            balance: preset.is_tuned(),
            channels: preset.choose(8, 32),
            hidden: preset.choose(8, 16),
            width: preset.choose(8, 64),
            order: 2,
            lambda_sp: 0.5,
            beta: 0.1,
            dropout: preset.choose(0.0, 0.5),
            interaction: Interaction::Semantic,
            priors: PriorOptions::default(),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum View {
    Rows,
    Block,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pool {
    Node,
    Mean,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interaction {
    Semantic,
    Gat,
    Concat,
}
