//! The options that say how data and tables make a cohort.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::options::{Options, Preset, Texts};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CohortOptions {
    /// The table's column of IDs; participant_id, subject and the like are found unasked.
    pub id: Option<String>,
    /// The column to predict; group and diagnosis are found unasked.
    pub label: Option<String>,
    /// The label that means a patient; not needed for 0 and 1, or beside a control word such as HC.
    pub positive: Option<String>,
    /// Whether labels are classes or a measure; auto takes many different numbers for a measure.
    pub target: Target,
    /// The column of sites, which shapes permutations, tests and harmonisation; site is found
    /// unasked, and none turns that off.
    pub site: Option<String>,
    /// A column whose members stay in one fold; family and family_id are found unasked.
    pub family: Option<String>,
    /// Columns whose effect is removed from connectivity, inside each training fold.
    pub covariates: Option<Vec<String>>,
    /// Columns whose numbers are codes, such as scanners, each with an effect of its own. A few
    /// whole numbers are treated so unasked.
    pub categorical: Option<Vec<String>>,
    /// Columns whose whole numbers are amounts, however few.
    pub continuous: Option<Vec<String>>,
    /// The atlas's grouping to use, derived, or named sets of regions such as
    /// {"A": "1-9", "B": [10, 12]}.
    pub networks: Option<Value>,
    /// The columns to keep, counted from 1, such as 1-116.
    pub regions: Option<Value>,
    /// What the arrays are, where their shape leaves doubt; edges is a table of people x edges.
    pub content: Content,
    /// Rows are regions (or edges), and columns time points (or people).
    pub transpose: bool,
    /// What matrices hold: correlations, Fisher's z, covariances, or anything else to be used as
    /// it is.
    pub values: MatrixValues,
    /// How a table of edges flattens each matrix: along the rows of the upper triangle (GIFT,
    /// NumPy's triu_indices) or of the lower one (nilearn), either with its diagonal, or whole.
    #[serde(default)]
    pub edge_order: EdgeOrder,
    #[serde(default)]
    pub shared_ids: SharedIds,
    /// Join the table by row, for data that carries no IDs.
    pub by_position: bool,
    /// Conditions that people must meet, such as age>=18 or site=NYU|UCLA.
    #[serde(rename = "where")]
    pub conditions: Option<Texts>,
    /// The IDs of the only people or scans to keep.
    pub include: Option<Vec<String>>,
    /// Leave out scans with fewer time points.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub min_length: Option<usize>,
    /// Leave out sites with fewer scans in any class.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub min_per_site: Option<usize>,
    /// Keep as many people of each class at each site, alike in these columns, such as
    /// age,sex,mean_fd.
    pub match_on: Option<Vec<String>>,
}

impl Options for CohortOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    #[default]
    Auto,
    Classes,
    Continuous,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    #[default]
    #[serde(rename = "auto")]
    Unknown,
    #[serde(rename = "timeseries")]
    Series,
    Matrices,
    Edges,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MatrixValues {
    #[default]
    Auto,
    R,
    Z,
    Covariance,
    Raw,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EdgeOrder {
    #[default]
    Auto,
    Upper,
    Lower,
    UpperDiagonal,
    LowerDiagonal,
    Full,
}

/// Whether an ID that is in two sources, or also among a saved model's training people, means the
/// same person; different also stops pairing scans by their likeness.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum SharedIds {
    #[default]
    Same,
    Different,
}
