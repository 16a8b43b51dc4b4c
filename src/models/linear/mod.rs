//! `linear`: ridge or L2 logistic regression. One decomposition of a fold serves every permutation.

mod fit;
mod inputs;
mod options;
mod predictor;
mod solve;

pub use options::{baseline, on_confounds};
pub(super) use solve::{Basis, LeftOutFits, RidgeByFolds};

use super::Model;

pub const MODEL: Model = Model::new::<options::LinearOptions>(
    "linear",
    "a linear model",
    "Dadi K et al. (2019). Benchmarking functional connectome-based predictive models for \
     resting-state fMRI. NeuroImage 192, 115-134.",
);
