//! One fitted scale of a stack.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};

use crate::base::linalg::{to_f32, to_f64};
use crate::base::state::{Entries, check_shape, stored_fields};
use crate::base::{Result, Run};
use crate::cohort::Network;
use crate::features::networks::check_stored;
use crate::features::{FeatureState, People, Spec};
use crate::models::blend::Blend;
use crate::models::fit::{as_columns, as_scores, label_columns};
use crate::models::scales::products::{ProductState, Products};
use crate::models::scales::{InputShape, Scale, ScalePart, standardised};
use crate::models::{Depth, Explained, Predictor};

/// All that a scale learns without labels.
pub struct InputState {
    pub features: Vec<Arc<FeatureState>>,
    pub input_scale: Array1<f32>,
    pub networks: Vec<Network>,
    /// Whether none were given. They are then derived only for a scale that uses them.
    pub derived: bool,
    /// Only for the scale `nonlinear`.
    pub products: Option<ProductState>,
}
stored_fields!(InputState, notes = [networks, derived], parts = [features, input_scale, products]);

/// Some people's inputs, and what is needed to multiply them.
struct Loaded {
    shape: InputShape,
    inputs: Array2<f32>,
    products: Option<Products>,
}

impl InputState {
    fn load(&self, specs: &[Spec], people: &People, run: &Run) -> Result<Loaded> {
        let kinds = people.features(specs, &self.features, run)?;
        let shape = InputShape::of(&kinds);
        if !self.derived || self.products.is_some() {
            check_stored(&self.networks, shape.region_count)?;
        }
        let restore = |state| Products::restore(shape, &self.networks, state);
        let products = self.products.as_ref().map(restore).transpose()?;
        Ok(Loaded { shape, inputs: standardised(&kinds, &self.input_scale)?, products })
    }

    /// People x what the weights multiply: the products if there are any, and else the inputs.
    pub fn features_of(&self, specs: &[Spec], people: &People, run: &Run) -> Result<Array2<f32>> {
        let Loaded { inputs, products, .. } = self.load(specs, people, run)?;
        Ok(match products {
            Some(products) => products.of(inputs.view()),
            None => inputs,
        })
    }
}

pub struct ScaleState {
    pub inputs: Arc<InputState>,
    /// Columns x what they multiply.
    pub weights: Array2<f32>,
    pub blend: Blend,
}
stored_fields!(ScaleState, notes = [], parts = [weights, blend], inline = [inputs]);

pub struct FittedScale {
    pub scale: Scale,
    pub specs: Vec<Spec>,
    pub state: ScaleState,
}

impl Predictor for FittedScale {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        let ScaleState { inputs, weights, blend } = &self.state;
        let features = inputs.features_of(&self.specs, people, run)?;
        check_shape("weights", weights, &[label_columns(blend.width()), features.ncols()])?;
        // One at a time, so that nobody's score depends on who else is predicted.
        let sum = |(person, column)| features.row(person).dot(&weights.row(column));
        let sums = Array2::from_shape_fn((features.nrows(), weights.nrows()), sum);
        Ok(blend.apply(&[&as_scores(to_f64(&sums), blend.width())]))
    }

    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        _: Depth,
        run: &Run,
    ) -> Result<Explained> {
        let score = (self.predict(people, run)? * contrast).sum();
        let ScaleState { inputs, weights, blend } = &self.state;
        let Loaded { shape, inputs, products } = inputs.load(&self.specs, people, run)?;
        let contrast = to_f32(&(as_columns(contrast) * blend.weights()[0]));
        let by_input = match products {
            None => (contrast.t().dot(&inputs) * weights).sum_axis(Axis(0)),
            Some(products) => {
                let means = products.means.of(inputs.view());
                let mut total = Array1::zeros(shape.input_count());
                for (person, own) in contrast.dot(weights).outer_iter().enumerate() {
                    total += &products.input_parts(inputs.row(person), means.row(person), own);
                }
                total
            }
        };
        let scales = vec![ScalePart { scale: self.scale, score }];
        Ok(Explained { scales, ..shape.explained(to_f64(&by_input).view()) })
    }

    fn networks(&self) -> Option<&[Network]> {
        let InputState { networks, derived, .. } = &*self.state.inputs;
        (!derived).then_some(networks)
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        self.state.inputs.features.iter().map(Arc::as_ref).collect()
    }

    fn store(&self) -> Entries {
        Entries::of(&self.state)
    }
}
