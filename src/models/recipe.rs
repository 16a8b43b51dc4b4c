//! What a model says of itself, so that nothing outside its folder need know its options.

use std::path::Path;

use ndarray::Array2;
use serde_json::Value;

use super::common::CommonOptions;
use super::fit::FitNotes;
use super::method::Method;
use crate::base::Result;
use crate::base::options::Settings;
use crate::features::{Harmonise, MeasureOptions};

/// Implemented by each model's struct of options.
pub trait Recipe {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>>;

    /// The settings, with what they only refer to, such as a file, replaced by its contents.
    fn resolve(&self, settings: Settings, _: &dyn Sources) -> Result<Settings> {
        Ok(settings)
    }

    /// The measures that it takes, if it chooses them itself.
    fn measures(&self) -> Option<&MeasureOptions>;

    fn harmonise(&self) -> Harmonise;

    fn footprint(&self) -> Footprint;

    /// Its sentences for a report's Methods.
    fn describe(&self, fit: &FitFacts) -> Vec<String>;

    fn attribution(&self) -> Attribution;
}

/// What a model may ask of the world outside, which it does not know.
pub trait Sources {
    fn read_json(&self, path: &Path) -> Result<Value>;

    /// One row for each text, by the named encoder or else the default one.
    fn embed(&self, texts: &[String], encoder: Option<&str>) -> Result<Array2<f32>>;
}

/// What decides a model's need of memory, beside the size of the cohort.
pub struct Footprint {
    /// How many kinds of feature it makes.
    pub measures: usize,
    /// The weights that it holds for each edge of each measure, where those are many.
    pub weights_per_edge: f64,
    /// Whether it decomposes the training people, as ridge does.
    pub decomposes: bool,
}

/// What a result tells of its fits, as far as Methods needs it.
pub struct FitFacts<'a> {
    pub has_classes: bool,
    /// Those of the first fold; none for a saved model.
    pub notes: Option<&'a FitNotes>,
}

/// How a model scores edges in an explanation, in words for Methods.
pub struct Attribution {
    pub method: &'static str,
    pub citation: &'static str,
}
