//! A study's design, and the checks of a score against it.

use serde::{Deserialize, Serialize};

use super::evaluation::Baseline;
use super::performance::{ByMetric, SIGNIFICANCE};
use crate::base::tree::Flags;

#[derive(Clone, Serialize, Deserialize)]
pub struct DesignSummary {
    /// For each scan, whether adjusted tests use it. The three counts are of those scans.
    pub tested: Flags,
    pub people: usize,
    /// A person with no relative in the study is a family.
    pub families: usize,
    /// The families, or people, within which the label varies.
    pub paired: usize,
    /// The nuisances that nearly determine the label. With any, nothing is claimed.
    pub inseparable: Vec<String>,
    pub site_is_inseparable: bool,
}

/// What is asked of any held-out score, be it from cross-validation or a saved model.
#[derive(Serialize, Deserialize)]
pub struct Checks {
    pub above_chance: bool,
    /// The scores against the labels, given site.
    pub beyond_site: Option<PartialTest>,
    pub design: Option<DesignSummary>,
    pub confounds: Option<ConfoundCheck>,
    pub motion: Option<MotionCheck>,
    /// Scores that compare people of one site only: at each site, and over all.
    pub sites: Option<Vec<SiteScore>>,
    pub within_site: Option<ByMetric<f64>>,
}

impl Checks {
    pub fn inseparable(&self) -> &[String] {
        self.design.as_ref().map_or(&[], |design| &design.inseparable)
    }
}

/// A partial correlation and its two-sided test.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PartialTest {
    pub r: f64,
    pub p_value: f64,
}

impl PartialTest {
    pub fn is_positive(self) -> bool {
        self.r > 0.0 && self.p_value <= SIGNIFICANCE
    }
}

/// What site and the nuisances predict alone, and whether the model adds to that.
#[derive(Serialize, Deserialize)]
pub struct ConfoundCheck {
    pub columns: Vec<String>,
    #[serde(flatten)]
    pub alone: Baseline,
    pub confounded: bool,
    /// The partial correlation of the model's scores with the labels, given the confounds.
    pub added_r: f64,
    pub added_p_value: f64,
    pub model_adds: bool,
}

#[derive(Serialize, Deserialize)]
pub struct MotionCheck {
    /// Each scan's head motion.
    pub values: Vec<f64>,
    /// Its partial correlation with the predictions, given label and site.
    pub r: f64,
    pub p_value: f64,
}

#[derive(Serialize, Deserialize)]
pub struct SiteScore {
    pub name: String,
    pub count: usize,
    /// The first two metrics.
    #[serde(flatten)]
    pub metrics: ByMetric<f64>,
}
