//! What carries a model's separation of held-out people.

use serde::{Deserialize, Serialize};

use crate::base::tree::Numbers;
use crate::models::Workings;

/// What stands for a class in the pathways of a continuous target.
pub const EVERYONE: &str = "everyone";

#[derive(Serialize, Deserialize)]
pub struct Explanation {
    pub meaningful: bool,
    /// Why it is not meaningful.
    pub note: Option<String>,
    /// The highest scores first.
    pub edges: Vec<RankedEdge>,
    pub regions: Vec<RankedRegion>,
    /// Every edge's score, in the order of edges.
    pub edge_scores: Option<Vec<f64>>,
    pub ablation: Option<Vec<AblatedRegion>>,
    /// The subnetworks of `workings`.
    pub networks: Option<Vec<String>>,
    pub pathways: Option<Vec<Pathway>>,
    /// Whether attention is so even that the order of the pathways means nothing.
    pub uniform_attention: Option<bool>,
    /// Each class's mean.
    #[serde(flatten)]
    pub workings: Workings<Numbers>,
}

#[derive(Serialize, Deserialize)]
pub struct RankedEdge {
    pub from: String,
    pub to: String,
    pub score: f64,
    pub direction: Direction,
    /// In Pearson's r: the positive class against the rest.
    pub difference: f64,
    /// The share of folds in which it is among the highest, and what that share is, at this rank,
    /// where the labels mean nothing.
    pub stability: f64,
    pub null_stability: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Stronger,
    Weaker,
}

impl Direction {
    pub fn word(self) -> &'static str {
        match self {
            Self::Stronger => "stronger",
            Self::Weaker => "weaker",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct RankedRegion {
    pub name: String,
    pub score: f64,
    pub stability: f64,
    pub null_stability: Option<f64>,
}

/// What is lost when a region's connections are set to the training mean.
#[derive(Serialize, Deserialize)]
pub struct AblatedRegion {
    pub name: String,
    /// In the headline metric: the mean over folds, and the standard deviation.
    pub drop: f64,
    pub spread: f64,
    /// In the separation of the classes.
    pub gap: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Pathway {
    pub group: String,
    /// Such as `DMN > SN > CEN`.
    pub path: String,
    /// The product of attention along it.
    pub score: f64,
}
