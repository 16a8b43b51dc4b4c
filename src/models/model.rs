//! An entry in the list of models.

use super::common::CommonOptions;
use super::method::Method;
use super::recipe::{FitFacts, Recipe};
use super::{MODELS, search};
use crate::base::options::{Declarations, Options, Settings};
use crate::base::{Result, bad_usage, did_you_mean, list};
use crate::cohort::column::normalised;

pub struct Model {
    /// As users type it.
    pub name: &'static str,
    /// As it reads in a sentence.
    pub title: &'static str,
    pub citation: &'static str,
    declare: fn() -> Declarations,
    read: fn(&Settings) -> Result<Box<dyn Recipe>>,
}

impl Model {
    /// The model whose options are the fields of `T`.
    pub const fn new<T: Options + Recipe>(
        name: &'static str,
        title: &'static str,
        citation: &'static str,
    ) -> Self {
        let declare = T::declarations;
        Self {
            name,
            title,
            citation,
            declare,
            read: |settings| Ok(Box::new(settings.read::<T>()?)),
        }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || MODELS.iter().map(|model| model.name);
        MODELS.iter().find(|model| model.name == normalised(name)).ok_or_else(|| {
            let hint = did_you_mean(name, names());
            bad_usage!("Unknown model '{name}'.{hint} There are: {}.", list(names()))
        })
    }

    /// The options that only this model has.
    pub fn own_declarations(&self) -> Declarations {
        (self.declare)()
    }

    /// The common options, and then its own.
    pub fn declarations(&self) -> Declarations {
        [CommonOptions::declarations(), self.own_declarations()].concat()
    }

    /// The model's own struct of options, which can say what it needs and how to describe it.
    pub fn recipe(&self, settings: &Settings) -> Result<Box<dyn Recipe>> {
        (self.read)(settings)
    }

    /// What can be fitted: the model with these settings, or a search over several settings.
    pub fn method(&self, settings: &Settings) -> Result<Box<dyn Method>> {
        let common: CommonOptions = settings.read()?;
        match &common.search {
            Some(grid) => search::method(self, grid, &common, settings),
            None => self.recipe(settings)?.method(&common),
        }
    }

    /// Its sentences for a report's Methods.
    pub fn describe(&self, settings: &Settings, fit: &FitFacts) -> Result<Vec<String>> {
        let common: CommonOptions = settings.read()?;
        let preset = common.preset.choose("tuned", "reference");
        let mut sentences = vec![format!("The model was {} with the {preset} preset.", self.title)];
        sentences.extend(self.recipe(settings)?.describe(fit));
        if common.search.is_some() {
            sentences.push(search::DESCRIPTION.into());
        }
        Ok(sentences)
    }
}
