//! A deep model as a [`Method`].

use std::sync::Arc;

use super::ensemble::Ensemble;
use super::loaded::{LabelFree, Loaded};
use super::network::Architecture;
use super::predictor::{FittedNetwork, NetworkState};
use super::scaled::{FittedScales, ScaledEnsemble};
use crate::base::state::Entries;
use crate::base::{Result, Run};
use crate::features::{self, Spec};
use crate::models::{CommonOptions, Method, Predictor, Prepared, Split, scales};

pub struct Neural<A: Architecture> {
    architecture: A,
    common: CommonOptions,
    specs: Vec<Spec>,
    cache: A::Cache,
}

impl<A: Architecture> Neural<A> {
    pub fn boxed(architecture: A, common: &CommonOptions) -> Result<Box<dyn Method>> {
        let options = architecture.deep_options();
        let specs = match options.scales()[..] {
            [] => Spec::on_edges(&options.features)?,
            _ => scales::specs(&options.features)?,
        };
        let cache = A::Cache::default();
        Ok(Box::new(Self { architecture, common: common.clone(), specs, cache }))
    }

    fn has_scales(&self) -> bool {
        !self.architecture.deep_options().scales().is_empty()
    }

    fn fit_label_free(&self, split: &Split, run: &Run) -> Result<LabelFree<A::State>> {
        let train = &split.train.cohort;
        let given = self.architecture.given_networks(train)?;
        let derived = given.is_none();
        let networks = given.map_or_else(|| features::networks::derive(train), Ok)?;
        let network = self.architecture.fit(train, &networks, split.width)?;
        let channels = split.train.fit_features(&self.specs, run)?;
        let features = channels.iter().map(|channel| Arc::clone(&channel.state)).collect();
        Ok(LabelFree { features, networks, derived, network })
    }
}

impl<A: Architecture> Method for Neural<A> {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let state = self.fit_label_free(split, run)?;
        // What depends on derived subnetworks holds for one fold only.
        let cache = (!state.derived).then_some(&self.cache);
        if self.has_scales() {
            let ensemble =
                ScaledEnsemble::new(&self.architecture, &self.common, split, state, cache, run)?;
            return Ok(Box::new(ensemble));
        }
        let load =
            |people| Loaded::new(&self.architecture, &state, cache, people, split.width, run);
        let train = load(&split.train)?;
        let test = split.test.as_ref().map(load).transpose()?;
        Ok(Box::new(Ensemble::new(&self.architecture, &self.common, split, state, train, test)?))
    }

    fn restore(&self, entries: &Entries, width: usize) -> Result<Box<dyn Predictor>> {
        if self.has_scales() {
            return Ok(Box::new(FittedScales::restore(&self.architecture, entries, width)?));
        }
        let state: NetworkState<A::State> = entries.read()?;
        state.output.check(width)?;
        Ok(Box::new(FittedNetwork { architecture: self.architecture.clone(), state }))
    }

    fn is_deep(&self) -> bool {
        true
    }
}
