//! A fitted linear model.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, s};

use super::inputs::{InputState, Inputs};
use crate::base::linalg::{to_f32, to_f64};
use crate::base::state::{Entries, check_shape, stored_fields};
use crate::base::{Result, Run};
use crate::features::{FeatureState, People};
use crate::models::blend::Blend;
use crate::models::{Depth, Explained, Predictor};

pub struct LinearState {
    pub inputs: Arc<InputState>,
    /// Outputs x inputs.
    pub weights: Array2<f32>,
    /// The same shape: each input's covariance with the scores, which unlike its weight tells where
    /// the effect lies.
    pub pattern: Array2<f32>,
    pub intercept: Array1<f32>,
    pub blend: Blend,
}
stored_fields!(
    LinearState,
    notes = [],
    parts = [weights, pattern, intercept, blend],
    inline = [inputs]
);

impl LinearState {
    /// Fails unless the parts of a state from a file fit each other, and scores of this width.
    pub fn check(&self, width: usize) -> Result<()> {
        let shape = [width, self.inputs.centre.len()];
        check_shape("weights", &self.weights, &shape)?;
        check_shape("pattern", &self.pattern, &shape)?;
        check_shape("intercept", &self.intercept, &[width])?;
        self.blend.check(1, width)
    }
}

pub struct FittedLinear {
    pub inputs: Inputs,
    pub state: LinearState,
}

impl Predictor for FittedLinear {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        let inputs = self.inputs.centred(&self.state.inputs, people, run)?;
        let weights = to_f64(&self.state.weights);
        let scores =
            Array2::from_shape_fn((inputs.nrows(), weights.nrows()), |(person, output)| {
                to_f64(&inputs.row(person)).dot(&weights.row(output))
            });
        Ok(self.state.blend.apply(&[&(scores + to_f64(&self.state.intercept))]))
    }

    /// For each input, the activation pattern (Haufe et al. 2014) times the sum of the people's
    /// values, weighted by `contrast`: for two classes, that sum is how far the classes differ.
    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        _: Depth,
        run: &Run,
    ) -> Result<Explained> {
        let inputs = self.inputs.centred(&self.state.inputs, people, run)?;
        let by_output = to_f32(contrast).t().dot(&inputs) * &self.state.pattern;
        let shares = to_f64(&by_output.sum_axis(Axis(0))) * self.state.blend.weights()[0];

        let mut explained = Explained::default();
        let mut start = 0;
        let mut add_next = |total: &mut Option<Array1<f64>>, length: usize| {
            let total = total.get_or_insert_with(|| Array1::zeros(length));
            *total += &shares.slice(s![start..start + length]);
            start += length;
        };
        for spec in &self.inputs.specs {
            if spec.is_edges() {
                add_next(&mut explained.edges, people.cohort.edge_count());
            } else {
                // Each region's autocorrelation, and then its amplitude.
                add_next(&mut explained.regions, people.cohort.regions());
                add_next(&mut explained.regions, people.cohort.regions());
            }
        }
        Ok(explained)
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        self.state.inputs.features.iter().map(Arc::as_ref).collect()
    }

    fn store(&self) -> Entries {
        Entries::of(&self.state)
    }
}
