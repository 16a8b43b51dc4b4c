//! What an evaluation knows before any fit, and what each fit leaves. Shards and checkpoints hold
//! these, so they are part of the format of results.

use serde::{Deserialize, Serialize};

use crate::base::tree::Matrix;
use crate::models::FitNotes;
use crate::results::{Demographic, DesignSummary, FoldAssignment};
use crate::study::design::Frame;
use crate::study::explain::ExplanationPiece;

/// With `scores_only` there are only the folds and the design.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub folds: FoldAssignment,
    /// None in shards of 0.1.0.
    pub design: Option<StoredDesign>,
    pub confounds: Option<ConfoundColumns>,
    pub motion: Option<Motion>,
    pub demographics: Option<Vec<Demographic>>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredDesign {
    pub summary: DesignSummary,
    /// Beside sites alone, and beside all confounds.
    pub everyone: Frame,
    pub adjusted: Frame,
}

#[derive(Serialize, Deserialize)]
pub struct ConfoundColumns {
    pub columns: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Motion {
    /// One for each scan.
    pub values: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    /// The headline metric of one fold with permuted labels.
    Permuted(f64),
    Observed(Box<ObservedFold>),
}

/// One fold with the true labels. Each matrix is one model's predictions for the held-out people,
/// in the order of their IDs.
#[derive(Serialize, Deserialize)]
pub struct ObservedFold {
    pub model: Matrix,
    pub notes: FitNotes,
    pub explanation: Option<ExplanationPiece>,
    /// For everyone alike, the training people's shares of the classes, or their mean value.
    pub majority: Matrix,
    /// None where the model is itself the linear one.
    pub linear: Option<Matrix>,
    /// From a model of the confounds alone, such as site and age.
    pub confounds: Option<Matrix>,
    /// Only in shards of 0.1.0, which hold no frames: the partial correlation of the model's scores
    /// with the labels, given the confounds.
    pub added: Option<f64>,
}
