//! Results about biclusters. Where a field is one bicluster's number, it counts from 1.

use serde::{Deserialize, Serialize};

use super::design::DesignSummary;
use super::header::Header;
use super::prediction::TrainingInfo;
use super::subtypes::{Controls, Replication, Subtypes};
use crate::base::options::Settings;
use crate::base::tree::{Flags, Matrix};

/// What stands for a class in the rows that concern everyone.
pub const ALL_GROUPS: &str = "all";

/// Biclusters in a cohort: found there, or saved and assigned to it.
#[derive(Serialize, Deserialize)]
pub struct Biclustering {
    #[serde(flatten)]
    pub header: Header,
    pub model: String,
    pub options: Settings,
    /// Only for saved biclusters.
    pub training: Option<TrainingInfo>,
    /// Only for a fit, as are `processors` and `epochs`.
    pub devices: Option<Vec<String>>,
    /// The columns that were to be associated.
    pub columns: Vec<ScoreColumn>,
    pub processors: Option<Vec<String>>,
    #[serde(flatten)]
    pub analysis: Analysis,
    pub epochs: Option<usize>,
    pub subtypes: Option<Subtypes>,
    pub stability: Option<Stability>,
    pub replication: Option<Replication>,
    /// Only for a fit within one group.
    pub controls: Option<Controls>,
    /// Only for saved biclusters: those that their fit found unstable.
    pub unstable: Option<Vec<usize>>,
    /// One for each number of biclusters, if several were tried.
    pub comparison: Option<Vec<CountTried>>,
}

impl Biclustering {
    /// The numbers of the biclusters that this fit, or that of the saved model, found unstable.
    pub fn known_unstable(&self) -> Vec<usize> {
        let of_this_fit = self.stability.as_ref().map(Stability::unstable);
        of_this_fit.or_else(|| self.unstable.clone()).unwrap_or_default()
    }

    /// Each bicluster's agreement with other runs and the verdict on it, if there is a verdict.
    pub fn judged_stability(&self) -> Option<(&[f64], &StabilityVerdict)> {
        let stability = self.stability.as_ref()?;
        Some((&stability.biclusters, stability.verdict.as_ref()?))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ScoreColumn {
    pub name: String,
    pub values: Vec<f64>,
}

/// What one set of biclusters says of a cohort. With `scores_only` there is only `biclusters`.
#[derive(Serialize, Deserialize)]
pub struct Analysis {
    pub biclusters: Members,
    pub quality: Option<Quality>,
    pub groups: Option<GroupTests>,
    pub associations: Option<Vec<Association>>,
    pub adjusted_for: Option<Vec<String>>,
    pub design: Option<DesignSummary>,
    /// The covariates and nuisances that were removed from connectivity before the fit.
    pub removed: Option<Vec<String>>,
    pub nuisances: Option<Vec<NuisanceTie>>,
    pub hubs: Option<Vec<Hub>>,
    pub picture: Option<Picture>,
}

/// Every matrix has one row for each bicluster.
#[derive(Serialize, Deserialize)]
pub struct Members {
    pub count: usize,
    /// For each scan and for each edge, 1 if it is a member and else 0.
    pub subjects: Matrix,
    pub edges: Matrix,
    /// How far above the threshold of membership each scan is.
    pub strength: Matrix,
    #[serde(flatten)]
    pub measures: Option<BiclusterMeasures>,
}

#[derive(Serialize, Deserialize)]
pub struct BiclusterMeasures {
    /// For each edge, how members differ from others, in standard deviations.
    pub pattern: Matrix,
    /// Each scan's mean over the bicluster's edges, signed by the pattern.
    pub connectivity: Matrix,
    /// The same with no site, covariate or nuisance removed.
    pub unadjusted: Option<Matrix>,
    /// Each scan's participation coefficient: local over global connectivity.
    pub pc: Matrix,
}

#[derive(Serialize, Deserialize)]
pub struct Quality {
    #[serde(flatten)]
    pub biclusters: QualityFigures,
    /// Random blocks of the same sizes.
    pub random: QualityFigures,
    pub k_means: QualityFigures,
}

/// The paper's figures for each block, and their means.
#[derive(Serialize, Deserialize)]
pub struct QualityFigures {
    pub msr: Vec<f64>,
    pub apcc: Vec<f64>,
    pub pc: Vec<f64>,
    pub ei: Vec<f64>,
    pub mean_msr: f64,
    pub mean_apcc: f64,
    /// The mean of `ei`.
    pub aei: f64,
}

/// The positive class against the rest, under one correction.
#[derive(Serialize, Deserialize)]
pub struct GroupTests {
    /// For each scan, whether its label had no part in the fit.
    pub tested: Flags,
    pub tests: Vec<MeasureTest>,
    /// Among each bicluster's members.
    pub edges: Vec<EdgeTest>,
    /// 0 where a nuisance cannot be told from the label.
    pub significant: usize,
}

#[derive(Serialize, Deserialize)]
pub struct MeasureTest {
    pub bicluster: usize,
    pub measure: TestedMeasure,
    #[serde(flatten)]
    pub test: GroupDifference,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestedMeasure {
    Membership,
    Connectivity,
    Pc,
}

impl TestedMeasure {
    pub fn word(self) -> &'static str {
        match self {
            Self::Membership => "membership",
            Self::Connectivity => "connectivity",
            Self::Pc => "pc",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct EdgeTest {
    pub bicluster: usize,
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub test: GroupDifference,
}

#[derive(Serialize, Deserialize)]
pub struct GroupDifference {
    /// These two are unadjusted, and the rest adjusted.
    pub mean_positive: f64,
    pub mean_other: f64,
    pub difference: f64,
    pub effect_size: f64,
    pub t: f64,
    pub p_value: f64,
    pub q_value: f64,
}

/// The partial correlation of a column with a bicluster's connectivity, in one group.
#[derive(Serialize, Deserialize)]
pub struct Association {
    pub bicluster: usize,
    pub column: String,
    pub group: String,
    pub count: usize,
    pub r: f64,
    pub p_value: f64,
    pub q_value: f64,
}

/// How far a bicluster follows one nuisance, by multiple correlations with its curve or levels.
#[derive(Serialize, Deserialize)]
pub struct NuisanceTie {
    pub bicluster: usize,
    pub column: String,
    /// That of membership, which the test is of.
    pub r: f64,
    pub p_value: f64,
    pub q_value: f64,
    /// That of its connectivity before anything was removed.
    pub unadjusted_r: f64,
}

/// A region of a bicluster, among its members of one group.
#[derive(Serialize, Deserialize)]
pub struct Hub {
    pub bicluster: usize,
    pub group: String,
    pub region: String,
    pub rank: usize,
    /// The mean absolute connectivity of its edges in the bicluster, and their number.
    pub strength: f64,
    pub edges: usize,
    pub role: HubRole,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HubRole {
    Central,
    Peripheral,
    #[serde(rename = "")]
    Neither,
}

/// People x edges, sorted by bicluster and averaged down to a size that can be drawn.
#[derive(Serialize, Deserialize)]
pub struct Picture {
    pub matrix: Matrix,
    /// Where each bicluster ends, as a share of the axis.
    pub people_bounds: Vec<f64>,
    pub edge_bounds: Vec<f64>,
}

/// How far other runs find the same biclusters.
#[derive(Serialize, Deserialize)]
pub struct Stability {
    /// Each one's mean Jaccard index with its match.
    pub biclusters: Vec<f64>,
    /// Only where shuffled edges were fitted too.
    #[serde(flatten)]
    pub verdict: Option<StabilityVerdict>,
    /// The members in most runs.
    pub consensus: Consensus,
    /// Biclusters x scans, and x edges: the share of runs in which each is a member.
    pub subjects: Matrix,
    pub edges: Matrix,
}

#[derive(Serialize, Deserialize)]
pub struct StabilityVerdict {
    /// The greatest stability that shuffled edges reach.
    pub null: f64,
    pub stable: Flags,
    pub any_stable: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Consensus {
    pub subjects: Matrix,
    pub edges: Matrix,
}

impl Stability {
    /// The numbers of the biclusters that were judged and failed.
    pub fn unstable(&self) -> Vec<usize> {
        let flags = self.verdict.iter().flat_map(|verdict| verdict.stable.iter());
        (1..).zip(flags).filter(|&(_, &is_stable)| !is_stable).map(|(number, _)| number).collect()
    }
}

/// How one number of biclusters fared.
#[derive(Serialize, Deserialize)]
pub struct CountTried {
    pub biclusters: usize,
    /// How many of them are stable; NaN if that was not judged.
    pub stable: f64,
    pub stability: f64,
    pub null_stability: f64,
    /// The share of held-out people's variance that is reproduced.
    pub reconstruction: f64,
}

/// The biclusters of two fits, paired by their edges.
#[derive(Serialize, Deserialize)]
pub struct Matching {
    pub format: usize,
    pub version: String,
    pub matches: Vec<Match>,
    /// The first fit's biclusters x the second's.
    pub jaccard: Matrix,
}

#[derive(Serialize, Deserialize)]
pub struct Match {
    pub first: usize,
    pub second: usize,
    pub jaccard: f64,
    /// The index of random sets of edges of the same sizes.
    pub chance: f64,
    /// The correlation of their patterns.
    pub r: f64,
    /// From the best overlap of any pair once the second fit's regions are shuffled.
    pub p_value: Option<f64>,
    pub matched: Option<bool>,
}
