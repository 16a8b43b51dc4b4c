//! Options that several studies have. Their doc comments are their help.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many edges the explanation lists.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Top(#[schemars(range(min = 1, max = 100_000))] usize);

impl Top {
    pub fn edge_count(self) -> usize {
        self.0
    }
}

impl Default for Top {
    fn default() -> Self {
        Self(100)
    }
}

/// Only the one model's scores: no baseline, explanation or report.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct ScoresOnly(bool);

impl ScoresOnly {
    pub fn is_on(self) -> bool {
        self.0
    }
}
