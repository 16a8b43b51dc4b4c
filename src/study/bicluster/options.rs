//! The options of a biclustering study, beside those of BrainBiC.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::{Options, Preset};
use crate::cohort::SharedIds;
use crate::engine::DeviceChoice;
use crate::models::bicluster::BrainBicOptions;
use crate::study::design::Adjust;
use crate::study::options::ScoresOnly;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BiclusterOptions {
    #[serde(flatten)]
    pub model: BrainBicOptions,
    /// Fits in all: the reported one on everyone, and others that measure its stability.
    #[schemars(range(min = 1, max = 10_000))]
    pub runs: usize,
    /// Fit the other runs on 70% of the people; without this they differ only in the order of
    /// batches, and stability is not judged.
    pub resample: bool,
    /// Cohorts with shuffled edges, whose stability a bicluster must exceed.
    #[schemars(range(min = 1, max = 100))]
    pub nulls: usize,
    /// A label, such as the patients': find subtypes among those people alone.
    pub within: Option<String>,
    /// A column whose values divide people into discovery and replication, each with a fit of its
    /// own. Unless set: site, if that gives 30 people each. none turns it off.
    pub replicate_by: Option<String>,
    pub scores_only: ScoresOnly,
    pub device: DeviceChoice,
    #[serde(flatten)]
    pub association: AssociationOptions,
}

impl Options for BiclusterOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            model: BrainBicOptions::defaults(preset),
            runs: 20,
            resample: true,
            nulls: 3,
            within: None,
            replicate_by: None,
            scores_only: ScoresOnly::default(),
            device: DeviceChoice::Auto,
            association: AssociationOptions::default(),
        }
    }
}

impl BiclusterOptions {
    /// How many shuffled cohorts are really fitted: none unless stability is to be judged.
    pub(super) fn null_count(&self) -> usize {
        let judges_stability = self.resample && self.runs > 1 && !self.scores_only.is_on();
        if judges_stability { self.nulls } else { 0 }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AssociationOptions {
    /// Columns, such as symptom scores, to relate to each bicluster's connectivity.
    pub associate: Option<Vec<String>>,
    #[serde(default)]
    pub adjust: Adjust,
}

/// For saved biclusters on other people.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AssignOptions {
    #[serde(flatten)]
    pub association: AssociationOptions,
    pub shared_ids: SharedIds,
}

impl Options for AssignOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}
