//! What carries a model's separation of held-out people.

use serde::{Deserialize, Serialize};

use super::SIGNIFICANCE;
use crate::base::tree::Numbers;
use crate::models::scales::Scale;
use crate::models::{NetworkRegions, Workings};

/// What stands for a class in the pathways of a continuous target.
pub const EVERYONE: &str = "everyone";

/// So many are listed for each class. Nine networks have fewer in two rounds.
pub const MOST_PATHWAYS: usize = 1000;

/// Whether a row with this q-value, which may be NaN, passes its test.
pub fn is_finding(q_value: f64) -> bool {
    q_value <= SIGNIFICANCE
}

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
    pub interactions: Option<Vec<Interaction>>,
    /// The networks of `interactions`, if neither atlas nor option gave any.
    pub derived_networks: Option<Vec<NetworkRegions>>,
    pub scales: Option<Vec<RankedScale>>,
    pub ablation: Option<Vec<AblatedRegion>>,
    /// The subnetworks of `workings`.
    pub networks: Option<Vec<String>>,
    pub pathways: Option<Vec<Pathway>>,
    pub subgraphs: Option<Vec<KeptSubgraphs>>,
    /// Whether attention is so even that the scores of the pathways mean nothing.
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
    /// Of an F test.
    Any,
}

impl Direction {
    pub fn word(self) -> &'static str {
        match self {
            Self::Stronger => "stronger",
            Self::Weaker => "weaker",
            Self::Any => "different",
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

#[derive(Serialize, Deserialize)]
pub struct RankedScale {
    pub scale: Scale,
    pub score: f64,
    /// Of the scores that are positive.
    pub share: f64,
}

/// Two networks, or one with itself. Their *coupling* is the mean r of their edges.
#[derive(Serialize, Deserialize)]
pub struct Interaction {
    pub from: String,
    pub to: String,
    /// The sum of their edges' scores.
    pub score: f64,
    /// Among three or more classes, the one that most surely differs from the rest.
    pub group: Option<String>,
    /// In their coupling, with its test.
    pub difference: f64,
    pub p_value: f64,
    pub q_value: f64,
}

impl Interaction {
    pub fn name(&self) -> String {
        if self.from == self.to {
            format!("within {}", self.from)
        } else {
            format!("{} - {}", self.from, self.to)
        }
    }
}

/// The subgraphs that grow from one network.
#[derive(Serialize, Deserialize)]
pub struct KeptSubgraphs {
    pub network: String,
    /// The share of them that vote.
    pub kept: f64,
    /// In the coupling within the network, with its test.
    pub difference: f64,
    pub p_value: f64,
    pub q_value: f64,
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
    /// The product of attention along it, and that of the prior.
    pub score: f64,
    pub prior: Option<f64>,
    /// In the coupling at its least certain step, with that step's test. None in results of 0.1.0.
    pub difference: Option<f64>,
    pub p_value: Option<f64>,
    pub q_value: Option<f64>,
}
