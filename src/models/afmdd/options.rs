//! AFMDD's options, and their defaults under each preset.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::{Options, Preset};
use crate::models::neural::DeepOptions;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct AfmddOptions {
    #[serde(flatten)]
    pub deep: DeepOptions,
    /// Z-score each edge of the node features, as scales always do; the graph always comes from
    /// Pearson's r.
    pub standardise: bool,
    /// Whether each region has its own first layer.
    pub first_layer: FirstLayer,
    /// The share of connections, the strongest, that make the graph.
    #[schemars(range(min = 0.001, max = 1))]
    pub density: f64,
    /// Subgraphs in each network, grown from its regions of highest degree.
    #[schemars(range(min = 1, max = 32))]
    pub centres: usize,
    /// Regions in a subgraph.
    #[schemars(range(min = 1, max = 128))]
    pub size: usize,
    /// Whether a subgraph takes regions of its own network first; plain is an ablation.
    pub growth: Growth,
    /// Two subgraphs are joined in the sketch by more than so many connections.
    #[schemars(range(min = 0, max = 100_000))]
    pub min_links: usize,
    /// The width of a node's embedding.
    #[schemars(range(min = 1, max = 1024))]
    pub width: usize,
    /// Attention heads on the sketch.
    #[schemars(range(min = 1, max = 32))]
    pub heads: usize,
    /// The share of subgraphs that vote; unless it is set, Q-learning finds it from training
    /// accuracy, starting at 0.8.
    #[schemars(range(min = 0.001, max = 1))]
    pub ratio: Option<f64>,
    /// The share of a subgraph's regions that is pooled; 1 turns node selection off.
    #[schemars(range(min = 0.001, max = 1))]
    pub node_ratio: f64,
    /// The weight of the mutual-information loss; 0 removes it.
    #[schemars(range(min = 0, max = 100))]
    pub beta: f64,
    /// Dropout before the sketch.
    #[schemars(range(min = 0, max = 0.95))]
    pub dropout: f64,
}

impl Options for AfmddOptions {
    fn defaults(preset: Preset) -> Self {
        let epochs = preset.choose(None, Some(40));
        let rate = preset.choose(1e-2, 1e-3);
        Self {
            deep: DeepOptions::new(preset, epochs, rate),
            standardise: preset.is_tuned(),
            first_layer: FirstLayer::Shared,
            density: preset.choose(0.7, 0.35),
            centres: preset.choose(1, 2),
            size: preset.choose(16, 8),
            growth: Growth::Selective,
            min_links: preset.choose(0, 24),
            width: preset.choose(8, 32),
            heads: preset.choose(2, 4),
            ratio: None,
            node_ratio: 0.5,
            beta: 0.1,
            dropout: preset.choose(0.0, 0.4),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FirstLayer {
    Regional,
    Shared,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Growth {
    Selective,
    Plain,
}
