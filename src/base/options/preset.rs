//! The two options that nearly every call has. Their doc comments are their help.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Key;

/// Which defaults to use: tuned measures best, and reference is the published model and never
/// changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    #[default]
    Tuned,
    Reference,
}

impl Preset {
    pub fn is_tuned(self) -> bool {
        matches!(self, Self::Tuned)
    }

    /// The default of an option on which the presets differ.
    pub fn choose<T>(self, tuned: T, reference: T) -> T {
        match self {
            Self::Tuned => tuned,
            Self::Reference => reference,
        }
    }
}

/// The seed of every random choice.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Seed(#[schemars(range(max = Seed::LARGEST))] u64);

impl Seed {
    /// Hosts pass numbers as doubles, which hold no larger whole number exactly.
    const LARGEST: u64 = 1 << 53;

    /// The root of a call's random streams.
    pub fn key(self) -> Key {
        Key(self.0).of("seed")
    }
}
