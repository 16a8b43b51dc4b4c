//! Subtypes: who is in each, what they are like, and whether they are found again. Where a field is
//! one bicluster's number, it counts from 1.

use serde::{Deserialize, Serialize};

use crate::base::tree::Flags;

#[derive(Serialize, Deserialize)]
pub struct Subtypes {
    /// These two only for a fit.
    #[serde(flatten)]
    pub test: Option<MixtureTest>,
    pub distinct: Option<bool>,
    /// Each scan's strongest bicluster that is not known to be unstable; 0 for none.
    pub labels: Vec<usize>,
    pub profiles: Vec<Profile>,
    pub traits: Option<Vec<TraitSummary>>,
    pub trait_tests: Option<Vec<TraitTest>>,
}

/// Whether people fall into two groups along each component.
#[derive(Serialize, Deserialize)]
pub struct MixtureTest {
    /// The dip test's least, corrected for the number of components.
    pub p_value: f64,
    pub apart: Flags,
    /// The distance between the groups, in standard deviations.
    pub separation: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Profile {
    pub subtype: usize,
    pub count: usize,
    /// The mean in each bicluster.
    pub connectivity: Vec<f64>,
    /// The mean of each associated column.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub means: Vec<f64>,
}

/// One column of numbers in one subtype, or one level of a column of names.
#[derive(Serialize, Deserialize)]
pub struct TraitSummary {
    pub column: String,
    /// Empty for numbers.
    pub level: String,
    pub subtype: usize,
    /// Of the scans that have a number, or that level.
    pub count: usize,
    /// Of numbers: their mean and standard deviation.
    pub mean: f64,
    pub spread: f64,
    /// Of a level: its share of the subtype.
    pub share: f64,
}

/// Whether a column differs between the subtypes, of which having none is one.
#[derive(Serialize, Deserialize)]
pub struct TraitTest {
    pub column: String,
    /// The number of scans.
    pub tested: usize,
    pub adjusted_for: Vec<String>,
    /// The name of the statistic.
    pub test: String,
    pub statistic: f64,
    pub p_value: f64,
    pub q_value: f64,
}

/// Two halves of the cohort, each with a fit of its own.
#[derive(Serialize, Deserialize)]
pub struct Replication {
    /// That which divides them.
    pub column: String,
    pub discovery: SampleFit,
    pub replication: SampleFit,
    pub biclusters: Vec<Recurrence>,
    /// Whether any bicluster is found again.
    pub replicated: bool,
    /// Whether, along such a one, people fall into separate groups in both halves.
    pub distinct: bool,
}

/// A fit on the controls, beside that on one group of patients.
#[derive(Serialize, Deserialize)]
pub struct Controls {
    #[serde(flatten)]
    pub sample: SampleFit,
    pub biclusters: Vec<Recurrence>,
}

#[derive(Serialize, Deserialize)]
pub struct SampleFit {
    /// The sites, labels or other values that its scans have.
    pub levels: Vec<String>,
    pub count: usize,
    /// Whether it has distinct subtypes of its own.
    pub distinct: bool,
}

/// A bicluster beside its partner among other people. The first figures are those of a match.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Recurrence {
    pub bicluster: usize,
    pub jaccard: f64,
    pub chance: f64,
    pub r: f64,
    pub p_value: f64,
    /// Its adjusted multiple correlations with all of their biclusters: of its strengths over those
    /// people, and of its pattern over the edges.
    pub agreement: f64,
    pub edge_agreement: f64,
    pub found: bool,
    /// Whether it is found, and those people fall into separate groups along it.
    pub distinct: bool,
}
