//! People whose features are remembered, so that the models of one fold make each kind once.

use std::sync::{Arc, Mutex, PoisonError};

use super::spec::{FeatureState, Features, Spec};
use crate::base::state::damaged;
use crate::base::{Result, Run};
use crate::cohort::Cohort;

/// Features are remembered by their [`Spec`] alone, so one `People` must meet the states of only
/// one set of training people.
pub struct People {
    pub cohort: Cohort,
    remembered: Mutex<Vec<(Spec, Arc<Features>)>>,
}

impl People {
    pub fn new(cohort: Cohort) -> Self {
        Self { cohort, remembered: Mutex::default() }
    }

    /// Each kind of feature, fitted on these people.
    pub fn fit_features(&self, specs: &[Spec], run: &Run) -> Result<Vec<Arc<Features>>> {
        specs
            .iter()
            .map(|spec| self.remembered_or_made(spec, || spec.fit(&self.cohort, run)))
            .collect()
    }

    /// Each kind of feature, by its state from the training people.
    pub fn features(
        &self,
        specs: &[Spec],
        states: &[Arc<FeatureState>],
        run: &Run,
    ) -> Result<Vec<Arc<Features>>> {
        if states.len() != specs.len() {
            return Err(damaged("features"));
        }
        let kinds = specs.iter().zip(states);
        kinds
            .map(|(spec, state)| {
                self.remembered_or_made(spec, || spec.apply(state, &self.cohort, run))
            })
            .collect()
    }

    fn remembered_or_made(
        &self,
        spec: &Spec,
        make: impl FnOnce() -> Result<Features>,
    ) -> Result<Arc<Features>> {
        let mut remembered = self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, features)) = remembered.iter().find(|(known, _)| known == spec) {
            return Ok(Arc::clone(features));
        }
        let features = Arc::new(make()?);
        remembered.push((spec.clone(), Arc::clone(&features)));
        Ok(features)
    }
}
