//! Finds out, inside the training people, at which scale the labels show.
//!
//! A person's *inputs* are their z-scored edges, in one or more *channels* (measures), and then
//! each region's uniqueness. A *scale* makes *features* of those, such as the mean of each pair of
//! networks, and *screening* weighs the features by the evidence for each. A *kernel* holds such
//! weights for the inputs, with one row for each *column* of labels: one for two classes or a
//! continuous target, and else one for each class.
//!
//! A stack takes the weighted sums as they are. A deep model takes each region's share of them as
//! its input.

mod dense;
mod evidence;
mod inputs;
mod kernel;
mod means;
mod member;
mod products;
mod screen;

pub use inputs::{InputShape, input_scale, specs, standardised};
pub use kernel::Kernel;
pub use member::MEMBER;
use schemars::JsonSchema;
pub use screen::{Screen, Screened, Screening};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    All,
    Edges,
    Regions,
    Networks,
    Nonlinear,
}

impl Scale {
    /// `All` comes first, since a blend favours its first member.
    pub const EVERY: [Self; 5] =
        [Self::All, Self::Edges, Self::Regions, Self::Networks, Self::Nonlinear];

    /// As users type it.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Edges => "edges",
            Self::Regions => "regions",
            Self::Networks => "networks",
            Self::Nonlinear => "nonlinear",
        }
    }

    /// What it looks at, as that reads in a sentence.
    pub fn subject(self) -> &'static str {
        match self {
            Self::All => "all edges together",
            Self::Edges => "single edges",
            Self::Regions => "whole regions",
            Self::Networks => "pairs of networks",
            Self::Nonlinear => "non-linear patterns among networks",
        }
    }
}

/// The sentences for Methods on these scales.
pub fn describe(scales: &[Scale]) -> Vec<String> {
    let subjects: Vec<&str> = scales.iter().map(|scale| scale.subject()).collect();
    let mut sentences = vec![format!(
        "Z-scored connectivity was weighted inside the training data at these scales: {}.",
        subjects.join("; ")
    )];
    if scales.contains(&Scale::All) {
        let ridge = "All edges were weighted by their estimated reliability and ridge regression.";
        sentences.push(ridge.into());
    }
    if scales.iter().any(|&scale| scale != Scale::All) {
        let narrow = "Narrower features were weighted by their empirical Bayes effect sizes.";
        sentences.push(narrow.into());
    }
    if scales.contains(&Scale::Regions) {
        sentences.push(
            "A region's features were its mean connectivity and the share of its variance that the \
             other regions left unexplained."
                .into(),
        );
    }
    sentences
}

/// One scale's part in a model's separation of held-out people.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ScalePart {
    pub scale: Scale,
    pub score: f64,
}
