//! The result of comparing groups edge by edge.

use serde::{Deserialize, Serialize};

use super::design::DesignSummary;
use super::header::Header;
use crate::base::options::Settings;
use crate::base::tree::Matrix;

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub header: Header,
    pub options: Settings,
    pub demographics: Vec<Demographic>,
    /// The number of scans that the tests use.
    pub tested: usize,
    pub adjusted_for: Vec<String>,
    pub design: Option<DesignSummary>,
    pub edges: EdgeTests,
    pub networks: Option<NetworkTests>,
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

/// A family of tests that share their corrections.
#[derive(Serialize, Deserialize)]
pub struct TestFamily {
    pub tests: usize,
    /// Both counts are 0 where a nuisance cannot be told from the label.
    pub significant_fdr: usize,
    /// None without permutations.
    pub significant_fwe: Option<usize>,
    /// The largest t first.
    pub top: Vec<Difference>,
}

impl TestFamily {
    /// Sets the counts of findings to 0, and leaves each test's figures.
    pub fn claim_nothing(&mut self) {
        self.significant_fdr = 0;
        self.significant_fwe = self.significant_fwe.map(|_| 0);
    }
}

/// The vectors have a value for every edge, with the meanings of [`Difference`].
#[derive(Serialize, Deserialize)]
pub struct EdgeTests {
    #[serde(flatten)]
    pub family: TestFamily,
    pub difference: Vec<f64>,
    pub effect_size: Vec<f64>,
    pub t: Vec<f64>,
    pub p_value: Vec<f64>,
    pub q_value: Vec<f64>,
    pub p_fwe: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct NetworkTests {
    #[serde(flatten)]
    pub family: TestFamily,
    /// The pairs of networks, such as `DMN - SN`.
    pub pairs: Vec<String>,
    /// Scans x pairs: the mean over the pair's edges.
    pub means: Matrix,
}

/// The label's effect on one edge, or on one pair of networks.
#[derive(Serialize, Deserialize)]
pub struct Difference {
    pub from: String,
    pub to: String,
    /// The adjusted slope: for two classes, the positive one less the other.
    pub difference: f64,
    /// The same over the residual standard deviation.
    pub effect_size: f64,
    /// The partial correlation.
    pub r: f64,
    pub t: f64,
    pub p_value: f64,
    /// Corrected for the false discovery rate, and for the family-wise error.
    pub q_value: f64,
    pub p_fwe: f64,
}
