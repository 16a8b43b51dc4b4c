//! `stack`: several models and feature sets, weighted by their predictions inside the training
//! fold.

mod entry;
mod fit;
mod options;

use super::Model;

pub const MODEL: Model = Model::new::<options::StackOptions>(
    "stack",
    "a stack of models",
    "Breiman L (1996). Stacked regressions. Machine Learning 24, 49-64.",
);
pub use options::members_for_raw_values;
