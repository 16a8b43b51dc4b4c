//! What a biclustering knows before any fit, and what each fit leaves. Shards and checkpoints hold
//! these, so they are part of the format of results.
//!
//! A run here is one fit of the real data. The first, on everyone, is the one that is reported;
//! then come the other runs, and then the cohorts whose edges were shuffled across people.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::traits::Trait;
use crate::results::{Analysis, Controls, MixtureTest, Replication, ScoreColumn};

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub columns: Vec<ScoreColumn>,
    #[serde(default)]
    pub traits: Vec<Trait>,
}

/// Each list has one entry for each number of biclusters that is tried.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    Run(Vec<RunOutcome>),
    Shuffled(Vec<NullStability>),
}

#[derive(Serialize, Deserialize)]
pub struct RunOutcome {
    /// Everyone in the order of IDs, whoever was fitted on.
    pub subjects: Membership,
    pub edges: Membership,
    /// The share of the variance that it reproduces in the people whom it was not fitted on; None
    /// unless several numbers of biclusters are compared.
    pub reconstruction: Option<f64>,
    /// Only for the first run.
    pub reported: Option<Box<Reported>>,
}

#[derive(Serialize, Deserialize)]
pub struct Reported {
    #[serde(flatten)]
    pub analysis: Analysis,
    pub epochs: usize,
    pub subtypes: Option<MixtureTest>,
    pub replication: Option<Replication>,
    pub controls: Option<Controls>,
}

/// What one shuffled cohort gives.
#[derive(Serialize, Deserialize)]
pub struct NullStability {
    /// That of each bicluster.
    pub stability: Vec<f64>,
}

/// One text of 0s and 1s for each bicluster, which takes an eighth of the memory of numbers.
#[derive(Serialize, Deserialize)]
pub struct Membership(Vec<String>);

impl Membership {
    /// From biclusters x people or edges, in which members are above zero.
    pub fn above_zero(values: ArrayView2<f64>) -> Self {
        let digit = |&value: &f64| if value > 0.0 { '1' } else { '0' };
        Self(values.rows().into_iter().map(|row| row.iter().map(digit).collect()).collect())
    }

    /// As a matrix of 0s and 1s; None if it is damaged.
    pub fn to_matrix(&self) -> Option<Array2<f64>> {
        let Self(rows) = self;
        let digits = rows.iter().flat_map(|row| row.bytes());
        let values = digits.map(|digit| f64::from(digit == b'1')).collect();
        Array2::from_shape_vec((rows.len(), rows.first()?.len()), values).ok()
    }
}
