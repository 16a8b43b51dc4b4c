//! Results of using a saved predictive model.

use ndarray::ArrayD;
use serde::{Deserialize, Serialize, Serializer};

use super::design::Checks;
use super::explanation::Explanation;
use super::header::Header;
use super::performance::{Performance, Predictions};
use crate::base::linalg::to_f64;
use crate::base::options::Settings;
use crate::base::tree::{Matrix, Numbers};
use crate::models::NetworkRegions;

/// A saved model, as results show it.
#[derive(Serialize, Deserialize)]
pub struct ModelInfo {
    pub model: String,
    pub options: Settings,
    pub training: TrainingInfo,
}

/// What a saved model was fitted on.
#[derive(Serialize, Deserialize)]
pub struct TrainingInfo {
    pub people: usize,
    pub label: Option<String>,
    pub classes: Vec<String>,
    pub regions: usize,
    pub simulated: bool,
    pub version: String,
}

#[derive(Serialize, Deserialize)]
pub struct Prediction {
    /// Its classes are the model's.
    #[serde(flatten)]
    pub header: Header,
    #[serde(flatten)]
    pub model: ModelInfo,
    pub predictions: Predictions,
    /// The scans that are not scored, since a training person has their ID or a relative's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_ids: Vec<String>,
    /// Where there are enough labelled people whom the model has not seen.
    #[serde(flatten)]
    pub validation: Option<Validation>,
    pub explanation: Option<Explanation>,
}

#[derive(Serialize, Deserialize)]
pub struct Validation {
    #[serde(flatten)]
    pub performance: Performance,
    #[serde(flatten)]
    pub checks: Checks,
    /// The number of scans that were scored.
    pub scored: usize,
    /// Each scan's class number or value; NaN if it was not scored.
    pub truth: Vec<f64>,
}

/// One member of a deep model at work.
#[derive(Serialize, Deserialize)]
pub struct ForwardPass {
    #[serde(flatten)]
    pub header: Header,
    #[serde(flatten)]
    pub model: ModelInfo,
    /// The whole ensemble's, as scans x classes.
    pub probabilities: Matrix,
    pub networks: Vec<NetworkRegions>,
    pub members: usize,
    /// Under keys that the model chooses. Nothing reads them back.
    #[serde(flatten, skip_deserializing, serialize_with = "as_keys")]
    pub arrays: Vec<(&'static str, ArrayD<f32>)>,
}

fn as_keys<S: Serializer>(arrays: &[(&str, ArrayD<f32>)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(arrays.iter().map(|(key, array)| (key, Numbers(to_f64(array)))))
}
