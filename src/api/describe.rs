//! What this build of the library can do.

use serde::Serialize;

use super::verbs::VERBS;
use crate::base::Node;
use crate::base::options::{Declaration, Declarations, Options};
use crate::cohort::atlas::built_in_names;
use crate::engine::{self, DeviceChoice};
use crate::models::MODELS;
use crate::models::bicluster::{self, BrainBicOptions};
use crate::results::{RESULT_FORMAT, VERSION};
use crate::study::MODEL_FORMAT;

#[derive(Serialize)]
struct Description {
    version: &'static str,
    model_format: u32,
    result_format: usize,
    models: Vec<Entry>,
    calls: Vec<Entry>,
    atlases: Vec<String>,
    devices: [DeviceChoice; 3],
    processor: String,
    text_encoder: bool,
}

/// A model or a call.
#[derive(Serialize)]
struct Entry {
    name: &'static str,
    citation: Option<&'static str>,
    options: Vec<OptionEntry>,
}

#[derive(Serialize)]
struct OptionEntry {
    name: &'static str,
    accepts: String,
    default: String,
    reference: String,
    help: &'static str,
}

impl Entry {
    fn new(name: &'static str, citation: Option<&'static str>, declared: Declarations) -> Self {
        let entry = |option: &'static Declaration| OptionEntry {
            name: &option.name,
            accepts: option.accepts.describe(),
            default: option.default_text(),
            reference: option.reference_text(),
            help: &option.help,
        };
        Self { name, citation, options: declared.into_iter().map(entry).collect() }
    }
}

/// Models and calls with their options, defaults and ranges; devices, atlases and citations.
pub fn describe() -> Node {
    let mut models = Vec::new();
    for model in MODELS {
        models.push(Entry::new(model.name, Some(model.citation), model.own_declarations()));
    }
    let of_biclusters = BrainBicOptions::declarations();
    models.push(Entry::new(bicluster::NAME, Some(bicluster::CITATION), of_biclusters));
    let calls = VERBS.iter().map(|verb| Entry::new(verb.name, None, verb.declarations()));
    Node::of(&Description {
        version: VERSION,
        model_format: MODEL_FORMAT,
        result_format: RESULT_FORMAT,
        models,
        calls: calls.filter(|call| !call.options.is_empty()).collect(),
        atlases: built_in_names(),
        devices: [DeviceChoice::Cpu, DeviceChoice::Gpu, DeviceChoice::Auto],
        processor: engine::processor(),
        text_encoder: cfg!(feature = "text"),
    })
}
