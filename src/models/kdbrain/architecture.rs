//! What KD-Brain says of itself, to studies and to the code that trains deep models.

use super::network::KdBrainNetwork;
use super::options::KdBrainOptions;
use super::priors::Priors;
use crate::base::Result;
use crate::base::options::{Preset, Settings};
use crate::cohort::{Cohort, Network as Subnetwork};
use crate::features::{Harmonise, MeasureOptions};
use crate::models::neural::{Architecture, DeepOptions, INTEGRATED_GRADIENTS, Network, Neural};
use crate::models::{Attribution, CommonOptions, FitFacts, Footprint, Method, Recipe, Sources};

impl Recipe for KdBrainOptions {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>> {
        Neural::boxed(KdBrain { options: self.clone(), preset: common.preset }, common)
    }

    fn resolve(&self, settings: Settings, sources: &dyn Sources) -> Result<Settings> {
        Ok(settings.with(&self.priors.resolved(sources)?))
    }

    fn measures(&self) -> Option<&MeasureOptions> {
        Some(&self.deep.features.measures)
    }

    fn harmonise(&self) -> Harmonise {
        self.deep.features.harmonise
    }

    fn footprint(&self) -> Footprint {
        let weights_per_edge = 0.0;
        self.deep.footprint(weights_per_edge)
    }

    fn describe(&self, _: &FitFacts) -> Vec<String> {
        let mut sentences = self.deep.describe();
        if let Some(disorder) = self.priors.disorder {
            sentences.push(format!(
                "The priors were bnkit's model-written ones for '{}', which are not clinically \
                 validated.",
                disorder.name()
            ));
        }
        sentences
    }

    fn attribution(&self) -> Attribution {
        INTEGRATED_GRADIENTS
    }
}

#[derive(Clone)]
struct KdBrain {
    options: KdBrainOptions,
    preset: Preset,
}

impl Architecture for KdBrain {
    type State = Priors;
    type Cache = ();

    fn deep_options(&self) -> &DeepOptions {
        &self.options.deep
    }

    fn standardises(&self) -> bool {
        true
    }

    /// The paper's subnetworks are the default mode, central executive and salience networks.
    fn preferred_grouping(&self) -> Option<&str> {
        self.preset.choose(None, Some("triple"))
    }

    fn fit(&self, _: &Cohort, networks: &[Subnetwork], _: usize) -> Result<Priors> {
        Priors::new(&self.options.priors, networks)
    }

    fn network<'a>(
        &'a self,
        priors: &Priors,
        networks: &[Subnetwork],
        _: usize,
        _: Option<&()>,
    ) -> Result<Box<dyn Network + 'a>> {
        priors.check(networks.len())?;
        Ok(Box::new(KdBrainNetwork {
            options: &self.options,
            networks: networks.to_vec(),
            priors: priors.clone(),
        }))
    }
}
