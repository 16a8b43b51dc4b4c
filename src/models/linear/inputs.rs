//! From features to the one matrix that the linear model multiplies.
//!
//! Each [`Spec`] is one kind of feature, and a *channel* holds the people's values of one kind.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, concatenate};

use crate::base::linalg::{reciprocal, rescale};
use crate::base::state::{check_shape, stored_fields};
use crate::base::{Result, Run};
use crate::features::{FeatureState, Features, People, Spec};

/// Someone who is exactly at the mean has no length to divide by.
const LEAST_LENGTH: f32 = 1e-20;

#[derive(Clone)]
pub struct Inputs {
    pub specs: Vec<Spec>,
    pub standardise: bool,
    pub unit_length: bool,
}

/// What the inputs learned from the training people.
pub struct InputState {
    pub features: Vec<Arc<FeatureState>>,
    /// The mean of each input, which scaling to unit length moves off zero.
    pub centre: Array1<f32>,
}
stored_fields!(InputState, notes = [], parts = [features, centre]);

impl Inputs {
    /// People x inputs: all kinds of feature side by side.
    pub fn side_by_side(&self, channels: &[Arc<Features>]) -> Array2<f32> {
        let parts = self.specs.iter().zip(channels);
        parts
            .map(|(spec, features)| self.scaled(spec, features))
            .reduce(|all, next| concatenate![Axis(1), all, next].as_standard_layout().into_owned())
            .expect("one kind at least")
    }

    /// Anyone's inputs, less the training people's mean.
    pub fn centred(&self, state: &InputState, people: &People, run: &Run) -> Result<Array2<f32>> {
        let inputs = self.side_by_side(&people.features(&self.specs, &state.features, run)?);
        check_shape("centre", &state.centre, &[inputs.ncols()])?;
        Ok(inputs - &state.centre)
    }

    /// Features that are not edges have no common unit, and so are always standardised.
    fn scaled(&self, spec: &Spec, features: &Features) -> Array2<f32> {
        let mut values = features.values.clone();
        let scale = if self.standardise || !spec.is_edges() {
            reciprocal(&features.state.spread)
        } else {
            Array1::ones(values.ncols())
        };
        rescale(&mut values, &features.state.mean, &scale);
        if self.unit_length {
            for mut row in values.rows_mut() {
                let length = row.dot(&row).sqrt();
                row /= length.max(LEAST_LENGTH);
            }
        }
        values
    }
}
