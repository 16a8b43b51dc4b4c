//! The priors that ship with bnkit. They are model-written, and describe ten systems of the brain.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cohort::column::normalised;

/// What the built-in groupings and Yeo's call each system, where that is not its name in the
/// priors.
const SYSTEMS: &[(&str, &[&str])] = &[
    ("default", &["dmn", "dm"]),
    ("control", &["cen", "cont", "cc", "fpn", "frontoparietal", "cognitivecontrol"]),
    ("salience", &["sn", "salventattn"]),
    ("dorsal attention", &["dorsattn", "dan"]),
    ("somatomotor", &["sommot", "sm", "smn", "sensorimotor"]),
    ("visual", &["vis", "vi"]),
    ("auditory", &["au"]),
    ("subcortical", &["sc", "subcortex"]),
    ("cerebellar", &["cb", "cerebellum"]),
];

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Disorder {
    Asd,
    Bd,
    Mdd,
    Sz,
    Agnostic,
}

impl Disorder {
    pub fn name(self) -> &'static str {
        match self {
            Self::Asd => "asd",
            Self::Bd => "bd",
            Self::Mdd => "mdd",
            Self::Sz => "sz",
            Self::Agnostic => "agnostic",
        }
    }

    /// Its priors, in the form of a user's file.
    pub fn json(self) -> &'static str {
        match self {
            Self::Asd => include_str!("priors/asd.json"),
            Self::Bd => include_str!("priors/bd.json"),
            Self::Mdd => include_str!("priors/mdd.json"),
            Self::Sz => include_str!("priors/sz.json"),
            Self::Agnostic => include_str!("priors/agnostic.json"),
        }
    }
}

/// The name under which the built-in priors know a network.
pub fn system_of(network: &str) -> &str {
    let system =
        SYSTEMS.iter().find(|(_, aliases)| aliases.contains(&normalised(network).as_str()));
    system.map_or(network, |(name, _)| name)
}
