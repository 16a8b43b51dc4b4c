//! Results that only describe a cohort.

use serde::{Deserialize, Serialize};

use super::header::Header;
use crate::base::options::Settings;

#[derive(Serialize, Deserialize)]
pub struct Inspection {
    #[serde(flatten)]
    pub header: Header,
    pub class_counts: Option<Vec<LevelCount>>,
    pub site_counts: Option<Vec<LevelCount>>,
    /// Where the data names its sessions, and its tasks.
    pub session_counts: Option<Vec<LevelCount>>,
    pub task_counts: Option<Vec<LevelCount>>,
    /// How many different people the scans are of.
    pub people: Option<usize>,
    #[serde(default)]
    pub passed_over: Vec<FilesPassedOver>,
    pub columns: Vec<String>,
    /// The names of the atlas's groupings.
    pub groupings: Vec<String>,
    /// Each scan's length, if all are time series.
    pub time_points: Option<Vec<usize>>,
    pub missing_regions: Vec<MissingRegions>,
}

/// Files in the data's folder that could be data, and were not read.
#[derive(Serialize, Deserialize)]
pub struct FilesPassedOver {
    pub reason: String,
    pub files: Vec<String>,
}

/// How many scans have one value of a column.
#[derive(Serialize, Deserialize)]
pub struct LevelCount {
    pub name: String,
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub struct MissingRegions {
    pub id: String,
    pub regions: Vec<String>,
}

/// What goes with matrices of connectivity. They travel beside it, in single precision.
#[derive(Serialize, Deserialize)]
pub struct ConnectivityResult {
    #[serde(flatten)]
    pub header: Header,
    pub options: Settings,
}
