//! The result of comparing groups edge by edge.

use serde::{Deserialize, Serialize};

use super::design::DesignSummary;
use super::explanation::Direction;
use super::header::Header;
use crate::base::options::Settings;
use crate::base::tree::Matrix;

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub header: Header,
    pub options: Settings,
    pub demographics: Vec<Demographic>,
    /// The only test, or the first of `tests` again.
    #[serde(flatten)]
    pub first: TermTest,
    /// Where several terms are tested. They share their corrections.
    pub tests: Option<Vec<TermTest>>,
    pub qc_fc: Option<QcFc>,
}

impl Comparison {
    pub fn terms(&self) -> &[TermTest] {
        self.tests.as_deref().unwrap_or(std::slice::from_ref(&self.first))
    }

    /// Each term's test, followed by those of its pairs.
    pub fn all_tests(&self) -> impl Iterator<Item = &TermTest> {
        self.terms().iter().flat_map(TermTest::with_pairs)
    }
}

/// One column of the table, described in each class and tested between them.
#[derive(Serialize, Deserialize)]
pub struct Demographic {
    pub column: String,
    /// For each class, a mean and standard deviation, or counts.
    pub groups: Vec<String>,
    pub missing: usize,
    /// The name of the statistic.
    pub test: String,
    pub statistic: f64,
    pub p_value: f64,
}

/// One term of a model, or one pair of its levels, tested everywhere in the brain. All counts of
/// what is significant are 0 where a nuisance cannot be told from the term, and those that are
/// family-wise need permutations.
#[derive(Clone, Serialize, Deserialize)]
pub struct TermTest {
    pub glm: Option<Glm>,
    /// The number of scans that the tests use.
    pub tested: usize,
    pub adjusted_for: Vec<String>,
    /// A pair has that of its term.
    pub design: Option<DesignSummary>,
    pub edges: EdgeTests,
    pub networks: Option<NetworkTests>,
    /// The t or F beyond which edges form components.
    pub threshold: Option<f64>,
    /// The largest first.
    pub components: Option<Vec<Component>>,
    pub significant_components: Option<usize>,
    /// Each pair of three or more levels. All pairs share their corrections.
    pub pairwise: Option<Vec<TermTest>>,
}

impl TermTest {
    pub fn with_pairs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.pairwise.iter().flatten())
    }

    /// The components of which a claim is made. Being the largest, they come first.
    pub fn claimed_components(&self) -> &[Component] {
        let all = self.components.as_deref().unwrap_or_default();
        &all[..self.significant_components.unwrap_or(0).min(all.len())]
    }
}

/// The model of each edge, and what is tested in it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Glm {
    /// Every term, without the nuisances that were added.
    pub formula: String,
    /// How each of its columns entered, such as `sex: F, M`.
    pub coding: Vec<String>,
    pub test: String,
    /// What a positive t means, such as `(ASD - HC) x age`; None for an F test.
    pub contrast: Option<String>,
    /// The number of tested columns; 0 if they cannot be estimated.
    pub test_freedom: usize,
    /// The number of scans, less that of all fitted columns.
    pub residual_freedom: usize,
    /// Satterthwaite's, which counts unrelated people, if all variances were equal.
    pub freedom: f64,
}

/// A family of tests that share their corrections.
#[derive(Clone, Serialize, Deserialize)]
pub struct TestFamily {
    pub tests: usize,
    pub significant_fdr: usize,
    pub significant_fwe: Option<usize>,
    /// The largest statistic first.
    pub top: Vec<Difference>,
}

/// The vectors have a value for every edge, with the meanings of [`Difference`].
#[derive(Clone, Serialize, Deserialize)]
pub struct EdgeTests {
    #[serde(flatten)]
    pub family: TestFamily,
    pub difference: Option<Vec<f64>>,
    pub effect_size: Vec<f64>,
    pub t: Option<Vec<f64>>,
    pub f: Option<Vec<f64>>,
    pub test_freedom: Option<Vec<f64>>,
    pub freedom: Option<Vec<f64>>,
    pub p_value: Vec<f64>,
    pub q_value: Vec<f64>,
    pub p_fwe: Vec<f64>,
    /// The threshold-free network-based statistic, and its family-wise p-value.
    pub tfnbs: Option<Vec<f64>>,
    pub p_tfnbs: Option<Vec<f64>>,
    pub significant_tfnbs: Option<usize>,
}

impl EdgeTests {
    /// Each edge's t, or else its F.
    pub fn statistics(&self) -> &[f64] {
        self.t.as_deref().or(self.f.as_deref()).unwrap_or_default()
    }

    pub fn statistic_name(&self) -> &'static str {
        if self.t.is_some() { "t" } else { "F" }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct NetworkTests {
    #[serde(flatten)]
    pub family: TestFamily,
    /// The pairs of networks, such as `DMN - SN`.
    pub pairs: Vec<String>,
    /// Scans x pairs: the mean over the pair's edges. Only at the top of a result.
    pub means: Option<Matrix>,
}

/// The effect on one edge, or on one pair of networks. It has a `difference` and a `t` where one
/// column is tested, and else an `f` and its `test_freedom`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Difference {
    pub from: String,
    pub to: String,
    /// The adjusted slope: for two classes, the positive one less the other.
    pub difference: Option<f64>,
    /// The same over the residual standard deviation; for an F test, Cohen's f.
    pub effect_size: f64,
    /// The partial correlation.
    pub r: f64,
    pub t: Option<f64>,
    pub f: Option<f64>,
    pub p_value: f64,
    /// Corrected for the false discovery rate, and for the family-wise error.
    pub q_value: f64,
    pub p_fwe: f64,
    /// The degrees of freedom of this column's own test.
    pub test_freedom: Option<f64>,
    pub freedom: Option<f64>,
}

impl Difference {
    /// Its t, or else its F.
    pub fn statistic(&self) -> f64 {
        self.t.or(self.f).unwrap_or(f64::NAN)
    }
}

/// Connected edges beyond the threshold. Its p-value is of the whole, and of no single edge.
#[derive(Clone, Serialize, Deserialize)]
pub struct Component {
    /// The number of its edges.
    pub size: usize,
    /// By the sign of its edges' t.
    pub direction: Direction,
    pub p_fwe: f64,
    pub regions: Vec<String>,
    pub edges: Vec<ComponentEdge>,
    /// The same as positions in the vectors of all edges.
    pub edge_index: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ComponentEdge {
    pub from: String,
    pub to: String,
}

/// How far connectivity goes with head motion across people.
#[derive(Serialize, Deserialize)]
pub struct QcFc {
    /// That of motion.
    pub column: String,
    /// The number of scans.
    pub tested: usize,
    pub adjusted_for: Vec<String>,
    /// Of the absolute correlations, and what it would be for unrelated scans with no artefact.
    pub median: f64,
    pub median_by_chance: f64,
    /// The shares of edges with p, and with q, of at most 0.05.
    pub share_uncorrected: f64,
    pub share_fdr: f64,
    /// Spearman's correlation of `r` with the edges' lengths, where the atlas has centres.
    pub distance_dependence: Option<f64>,
    /// Each edge's partial correlation with motion.
    pub r: Vec<f64>,
}
