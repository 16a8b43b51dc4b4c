//! One scale's weights, fitted once without each inner fold of the training people.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::Scale;
use super::dense::Dense;
use super::evidence::shrink;
use super::inputs::InputShape;
use super::kernel::Kernel;
use super::means::{Groups, Means};
use super::products::Products;
use crate::base::linalg::to_f64;
use crate::base::{Result, Run};
use crate::cohort::{Cohort, Network};
use crate::features::Spec;
use crate::models::fit::{InnerFold, as_scores, label_columns};
use crate::models::linear::LeftOutFits;
use crate::models::targets;

/// The training people, as every scale gets them.
pub struct Screening<'a> {
    pub shape: InputShape,
    /// People x inputs, and the factors that standardised them.
    pub inputs: Arc<Array2<f32>>,
    pub input_scale: &'a Array1<f32>,
    pub cohort: &'a Cohort,
    /// That of the first channel. It knows what was taken out of the inputs.
    pub spec: &'a Spec,
    pub networks: &'a [Network],
    pub folds: Arc<[InnerFold]>,
    pub width: usize,
}

/// All of a scale that needs no label.
pub struct Screen {
    pub scale: Scale,
    shape: InputShape,
    lens: Lens,
    folds: Arc<[InnerFold]>,
    width: usize,
}

/// How a scale makes its features. An array holds those of the training people.
enum Lens {
    Dense(Dense),
    Edges(Arc<Array2<f32>>),
    Means(Means, Array2<f32>),
    Products(Products, Array2<f32>),
}

/// A scale's fit to one set of labels.
pub struct Screened {
    /// For each inner fold, columns x features.
    weights: Vec<Array2<f32>>,
    /// Each training person's scores by the weights that were fitted without them.
    pub left_out_scores: Array2<f64>,
}

impl Screened {
    /// Columns x features: the mean over the inner folds.
    pub(super) fn mean_weights(&self) -> Array2<f32> {
        let total =
            self.weights.iter().fold(Array2::zeros(self.weights[0].dim()), |sum, of| sum + of);
        total / self.weights.len() as f32
    }
}

impl Screen {
    pub fn new(scale: Scale, screening: &Screening, run: &Run) -> Result<Self> {
        let Screening { shape, networks, width, .. } = *screening;
        let Screening { inputs, folds, .. } = screening;
        let means = |groups| {
            let (means, features) = Means::fit(groups, inputs.view());
            Lens::Means(means, features)
        };
        let lens = match scale {
            Scale::All => Lens::Dense(Dense::new(screening, run)?),
            Scale::Edges => Lens::Edges(Arc::clone(inputs)),
            Scale::Regions => means(Groups::of_regions(shape)),
            Scale::Networks => means(Groups::of_networks(shape, networks)),
            Scale::Nonlinear => {
                let (products, features) = Products::fit(shape, networks, inputs.view());
                Lens::Products(products, features)
            }
        };
        Ok(Self { scale, shape, lens, folds: Arc::clone(folds), width })
    }

    pub fn folds(&self) -> &[InnerFold] {
        &self.folds
    }

    /// `values` is each training person's class number or value.
    pub fn fit(&self, values: &[f64]) -> Result<Screened> {
        let columns = label_columns(self.width);
        let all_targets = targets(values, self.width);
        let labels = all_targets.slice(s![.., self.width - columns..]).t().to_owned();
        let LeftOutFits { weights, scores } = match &self.lens {
            Lens::Dense(dense) => dense.fit(&labels)?,
            Lens::Edges(inputs) => {
                self.by_evidence(inputs.slice(s![.., ..self.shape.edge_inputs()]), &labels)
            }
            Lens::Means(_, features) | Lens::Products(_, features) => {
                self.by_evidence(features.view(), &labels)
            }
        };
        Ok(Screened {
            weights: weights.axis_chunks_iter(Axis(0), columns).map(|of| of.to_owned()).collect(),
            left_out_scores: as_scores(scores, self.width),
        })
    }

    /// Weighs each feature by the likely size of its effect, as the people whom a fold keeps show
    /// it.
    fn by_evidence(&self, features: ArrayView2<f32>, labels: &Array2<f64>) -> LeftOutFits {
        let (columns, person_count) = labels.dim();
        let mut contrasts = Array2::zeros((self.folds.len() * columns, person_count));
        for (number, mut contrast) in contrasts.outer_iter_mut().enumerate() {
            let kept = &self.folds[number / columns].kept;
            let own = labels.row(number % columns).select(Axis(0), kept);
            for (&person, weight) in kept.iter().zip(unit_contrast(own)) {
                contrast[person] = weight as f32;
            }
        }
        let mut weights = contrasts.dot(&features);
        weights.outer_iter_mut().for_each(shrink);

        let mut scores = Array2::zeros((person_count, columns));
        for (fold, own) in self.folds.iter().zip(weights.axis_chunks_iter(Axis(0), columns)) {
            for &person in &fold.left_out {
                scores.row_mut(person).assign(&own.dot(&features.row(person)));
            }
        }
        LeftOutFits { weights, scores: to_f64(&scores) }
    }

    /// The kernel that was fitted without one inner fold. No kernel can multiply, so the scale
    /// `nonlinear` passes on the means that its products use, and leaves the rest to the network.
    pub fn kernel(&self, screened: &Screened, fold: usize) -> Kernel {
        self.kernel_of(&screened.weights[fold])
    }

    pub fn mean_kernel(&self, screened: &Screened) -> Kernel {
        self.kernel_of(&screened.mean_weights())
    }

    /// From columns x features.
    fn kernel_of(&self, weights: &Array2<f32>) -> Kernel {
        let mut of_inputs = Array2::zeros((weights.nrows(), self.shape.input_count()));
        for (own, mut row) in weights.outer_iter().zip(of_inputs.outer_iter_mut()) {
            match &self.lens {
                Lens::Dense(_) | Lens::Edges(_) => row.slice_mut(s![..own.len()]).assign(&own),
                Lens::Means(means, _) => row.assign(&means.input_weights(own)),
                Lens::Products(products, _) => {
                    row.assign(&products.means.input_weights(products.relevance(own).view()));
                }
            }
        }
        Kernel { weights: of_inputs }
    }

    /// Those of the scale `nonlinear`.
    pub(super) fn products(&self) -> Option<&Products> {
        match &self.lens {
            Lens::Products(products, _) => Some(products),
            Lens::Dense(_) | Lens::Edges(_) | Lens::Means(..) => None,
        }
    }
}

/// Centred and of unit length, so that its product with a standardised feature is a z statistic.
/// Labels that are all alike give zeros.
fn unit_contrast(labels: Array1<f64>) -> Array1<f64> {
    let centred = &labels - labels.mean().unwrap_or(0.0);
    let length = centred.dot(&centred).sqrt();
    if length > 0.0 { centred / length } else { centred }
}
