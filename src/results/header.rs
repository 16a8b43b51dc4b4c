//! The part that opens a result: who and what was used, in the order of every other array.

use serde::{Deserialize, Serialize};

use crate::cohort::column::Levels;
use crate::cohort::{
    Cohort, CohortOptions, Column, Exclusion, MatchedSample, Outcome, Scale, Step, order_by_id,
};
use crate::models::NetworkRegions;
use crate::stats::pick;

/// The version of the layout of results.
pub const RESULT_FORMAT: usize = 1;
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub format: usize,
    pub version: String,
    pub simulated: bool,
    pub subjects: Subjects,
    /// The heading of the labels' column.
    pub label: Option<String>,
    /// Empty for a continuous target, or none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// The last class.
    pub positive: Option<String>,
    pub regions: Regions,
    pub excluded: Vec<Exclusion>,
    pub matching: Option<MatchedSample>,
    pub warnings: Vec<String>,
    pub data: Provenance,
}

#[derive(Serialize, Deserialize)]
pub struct Subjects {
    pub ids: Vec<String>,
    pub labels: Option<Labels>,
    /// Each scan's position in `classes`, where the labels were used as classes.
    pub class_index: Option<Vec<usize>>,
    pub sites: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Labels {
    Names(Vec<String>),
    /// Of a continuous target.
    Values(Vec<f64>),
}

#[derive(Serialize, Deserialize)]
pub struct Regions {
    pub names: Vec<String>,
    pub atlas: Option<String>,
    /// MNI millimetres.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub centres: Vec<[f64; 3]>,
    pub networks: Option<Vec<NetworkRegions>>,
}

/// How the cohort came about; see [`crate::cohort::Record`].
#[derive(Serialize, Deserialize)]
pub struct Provenance {
    pub layouts: Vec<String>,
    pub scale: Scale,
    pub assumptions: Vec<String>,
    pub covariates: Vec<String>,
    pub flow: Vec<Step>,
    pub rows_without_data: Vec<String>,
    pub data_without_rows: Vec<String>,
    pub options: CohortOptions,
}

impl Header {
    /// Without an `outcome`, labels are shown as the table has them.
    pub fn of(cohort: &Cohort, outcome: Option<&Outcome>) -> Self {
        let Cohort { record, atlas, roles, .. } = cohort;
        let classes = outcome.map(|outcome| outcome.classes.clone()).unwrap_or_default();
        let networks = cohort.networks().ok().flatten();
        Self {
            format: RESULT_FORMAT,
            version: VERSION.into(),
            simulated: record.simulated,
            subjects: Subjects::of(cohort, outcome),
            label: roles.label.map(|label| cohort.columns[label].clone()),
            positive: classes.last().cloned(),
            classes,
            regions: Regions {
                names: atlas.names.clone(),
                atlas: (!atlas.name.is_empty()).then(|| atlas.name.clone()),
                centres: atlas.centres.clone(),
                networks: networks.as_deref().map(NetworkRegions::of_each),
            },
            excluded: record.excluded.clone(),
            matching: record.matching.clone(),
            warnings: record.warnings.clone(),
            data: Provenance {
                layouts: record.layouts.clone(),
                scale: record.scale,
                assumptions: record.assumptions.clone(),
                covariates: cohort.column_names(&roles.covariates),
                flow: record.flow.clone(),
                rows_without_data: record.rows_without_data.clone(),
                data_without_rows: record.data_without_rows.clone(),
                options: CohortOptions::clone(&cohort.options),
            },
        }
    }

    /// The number of columns of a prediction.
    pub fn width(&self) -> usize {
        self.classes.len().max(1)
    }
}

impl Subjects {
    fn of(cohort: &Cohort, outcome: Option<&Outcome>) -> Self {
        let mut class_index = None;
        let labels = match outcome {
            Some(outcome) if outcome.is_continuous() => {
                Some(Labels::Values(outcome.values.clone()))
            }
            Some(Outcome { classes, values }) => {
                let positions: Vec<usize> = values.iter().map(|&class| class as usize).collect();
                Some(Labels::Names(pick(classes, class_index.insert(positions))))
            }
            None => cohort.roles.label.map(|label| {
                Labels::Names(cohort.column(label).cells.into_iter().map(String::from).collect())
            }),
        };
        let sites = cohort.roles.site.map(|_| {
            let Levels { names, codes: sites } = cohort.sites();
            pick(&names, &sites)
        });
        let ids = cohort.scans.iter().map(|scan| scan.id.clone()).collect();
        Self { ids, labels, class_index, sites }
    }

    /// The rows in the order of their IDs, which all computing follows.
    pub fn by_id(&self) -> Vec<usize> {
        order_by_id(self.ids.iter().map(String::as_str))
    }

    /// Without a column of sites, everyone is at one site with no name.
    pub fn site_levels(&self) -> Levels {
        let cells = match &self.sites {
            Some(sites) => sites.iter().map(String::as_str).collect(),
            None => vec![""; self.ids.len()],
        };
        Column { name: "site", cells }.levels()
    }

    /// Each scan's class number or value, where the labels were used as either.
    pub fn truth(&self) -> Option<Vec<f64>> {
        match (&self.class_index, &self.labels) {
            (Some(classes), _) => Some(classes.iter().map(|&class| class as f64).collect()),
            (None, Some(Labels::Values(values))) => Some(values.clone()),
            (None, Some(Labels::Names(_)) | None) => None,
        }
    }
}
