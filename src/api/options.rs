//! Each call's options, put together from those of the parts that it uses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::Result;
use crate::base::options::{Declarations, Options, Preset, scalar_text};
use crate::cohort::{Cohort, Scale};
use crate::features::Measure;
use crate::models::{CommonOptions, Model, stack};
use crate::study::ShardOptions;
use crate::study::bicluster::BiclusterOptions;
use crate::study::evaluate::EvaluateOptions;
use crate::study::predict::FitOptions;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ThreadOptions {
    /// Threads to use; 0 takes all that this process may use. Results do not depend on it.
    #[schemars(range(min = 0, max = 1024))]
    pub threads: usize,
}

impl Options for ThreadOptions {
    fn defaults(_: Preset) -> Self {
        Self { threads: 0 }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WriteOptions {
    /// Replace existing output.
    pub force: bool,
}

impl Options for WriteOptions {
    fn defaults(_: Preset) -> Self {
        Self { force: false }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EmbedOptions {
    /// A BERT model's name on the Hugging Face hub, or its folder.
    pub encoder: String,
}

pub const DEFAULT_ENCODER: &str = "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext";

impl Options for EmbedOptions {
    fn defaults(_: Preset) -> Self {
        Self { encoder: DEFAULT_ENCODER.into() }
    }
}

/// The options of a call that takes `T` and computes on threads.
pub fn with_threads<T: Options>() -> Declarations {
    [T::declarations(), ThreadOptions::declarations()].concat()
}

/// Without those of the model that is chosen.
pub fn of_evaluate() -> Declarations {
    let own = [CommonOptions::declarations(), EvaluateOptions::declarations()].concat();
    [own, with_threads::<ShardOptions>()].concat()
}

/// Without those of the model that is chosen.
pub fn of_fit() -> Declarations {
    [CommonOptions::declarations(), with_threads::<FitOptions>()].concat()
}

pub fn of_bicluster() -> Declarations {
    [BiclusterOptions::declarations(), with_threads::<ShardOptions>()].concat()
}

/// Raw values have no Fisher's z or tangent space, so for them a default that names a measure
/// becomes the values as they are. What the user gave is kept.
pub fn for_scale(cohort: &Cohort, declared: &Declarations, given: &Value) -> Value {
    let mut given = given.clone();
    if cohort.record.scale != Scale::Raw || !(given.is_object() || given.is_null()) {
        return given;
    }
    for option in declared {
        let for_raw = match option.name.as_str() {
            "connectivity" => json!(Measure::Pearson),
            "members" => json!(stack::members_for_raw_values()),
            _ => continue,
        };
        if given[&option.name].is_null() {
            given[&option.name] = for_raw;
        }
    }
    given
}

/// The model that the options name. It must be known before they can be checked.
pub fn chosen_model(given: &Value) -> Result<&'static Model> {
    let default = || CommonOptions::defaults(Preset::Tuned).model;
    Model::named(&scalar_text(&given["model"]).unwrap_or_else(default))
}
