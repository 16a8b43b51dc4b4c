//! Fitting on everyone, and using the fitted model on others.

mod confounds;
mod fit;
mod truth;
mod using;
mod validation;

pub use fit::{FitOptions, fit};
pub use using::{ExplainOptions, ForwardOptions, PredictOptions, explain, forward, predict};
