//! Fitted biclusters, which can tell of anyone whether they are a member, and the input that they
//! are fitted on.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use super::options::BrainBicOptions;
use super::patterns::{Patterns, unmixing};
use crate::base::linalg::{product, reciprocal, rescale, to_f64};
use crate::base::state::{Entries, check_shape, stored_fields};
use crate::base::{Result, Run};
use crate::cohort::Cohort;
use crate::features::{FeatureState, Features, Spec};

/// People are placed in groups of this size, so that their z-scored edges stay small.
const PEOPLE_AT_ONCE: usize = 128;

/// Training people's edges, cleaned and z-scored.
pub struct Input {
    spec: Spec,
    features: Arc<FeatureState>,
    pub scaled: Array2<f32>,
}

impl Input {
    pub fn fit(options: &BrainBicOptions, cohort: &Cohort, run: &Run) -> Result<Self> {
        let spec = Spec::single(&options.features)?;
        let features = spec.fit(cohort, run)?;
        Ok(Self { spec, features: Arc::clone(&features.state), scaled: z_scored(features) })
    }
}

fn z_scored(Features { mut values, state, .. }: Features) -> Array2<f32> {
    rescale(&mut values, &state.mean, &reciprocal(&state.spread));
    values
}

#[derive(Clone)]
pub struct Biclusters {
    spec: Spec,
    features: Arc<FeatureState>,
    pub patterns: Patterns,
}

struct BiclusterState {
    /// How many there are.
    biclusters: usize,
    features: Arc<FeatureState>,
    patterns: Patterns,
}
stored_fields!(BiclusterState, notes = [biclusters], parts = [features], inline = [patterns]);

impl Biclusters {
    pub(super) fn new(input: &Input, patterns: Patterns) -> Self {
        Self { spec: input.spec.clone(), features: Arc::clone(&input.features), patterns }
    }

    pub fn count(&self) -> usize {
        self.patterns.edges.nrows()
    }

    pub fn feature_state(&self) -> &FeatureState {
        &self.features
    }

    /// People x edges, with sites, covariates and nuisances removed as in the fit.
    pub fn connectivity(&self, cohort: &Cohort, run: &Run) -> Result<Array2<f32>> {
        Ok(self.spec.apply(&self.features, cohort, run)?.values)
    }

    /// The same with nothing removed.
    pub fn unadjusted(&self, cohort: &Cohort, run: &Run) -> Result<Array2<f32>> {
        self.spec.unadjusted(&self.features, cohort, run)
    }

    /// [`Biclusters::connectivity`], z-scored as in the fit.
    pub(super) fn scaled(&self, cohort: &Cohort, run: &Run) -> Result<Array2<f32>> {
        self.spec.apply(&self.features, cohort, run).map(z_scored)
    }

    /// People x factors: how much of each factor's `loadings`, which are edges x factors, is in
    /// their z-scored edges.
    pub fn amounts(
        &self,
        loadings: &Array2<f64>,
        cohort: &Cohort,
        run: &Run,
    ) -> Result<Array2<f64>> {
        let weights = unmixing(&loadings.t().to_owned())?;
        Ok(to_f64(&product(self.scaled(cohort, run)?.view(), weights.t(), run)?))
    }

    /// Biclusters x people: how far above the threshold each person is. Members are above zero.
    pub fn margins(&self, cohort: &Cohort, run: &Run) -> Result<Array2<f64>> {
        let thresholds = self.patterns.thresholds.view().insert_axis(Axis(1));
        let everyone: Vec<usize> = (0..cohort.size()).collect();
        let mut margins = Array2::zeros((self.count(), 0));
        for rows in everyone.chunks(PEOPLE_AT_ONCE) {
            let scaled = self.scaled(&cohort.select(rows), run)?;
            let group = to_f64(&(self.patterns.strengths(&scaled, run)? - thresholds));
            margins.append(Axis(1), group.view()).expect("equal sizes");
        }
        Ok(margins)
    }

    pub fn store(&self) -> Entries {
        Entries::of(&BiclusterState {
            biclusters: self.count(),
            features: Arc::clone(&self.features),
            patterns: self.patterns.clone(),
        })
    }

    /// The biclusters that [`Biclusters::store`] wrote, which must be for so many edges.
    pub fn restore(
        options: &BrainBicOptions,
        entries: &Entries,
        edge_count: usize,
    ) -> Result<Self> {
        let BiclusterState { biclusters, features, patterns } = entries.read()?;
        let count = biclusters.max(1);
        check_shape("projection", &patterns.projection, &[count, edge_count])?;
        check_shape("pattern", &patterns.pattern, &[count, edge_count])?;
        check_shape("edges", &patterns.edges, &[count, edge_count])?;
        check_shape("offset", &patterns.offset, &[count])?;
        check_shape("thresholds", &patterns.thresholds, &[count])?;
        Ok(Self { spec: Spec::single(&options.features)?, features, patterns })
    }
}
