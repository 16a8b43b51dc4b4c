//! Cross-validation with a baseline, a confound check and a permutation test.
//!
//! `run` fits the folds and leaves `pieces`, of which `summary` makes the result.

mod folds;
mod options;
mod pieces;
mod run;
mod summary;

pub use options::EvaluateOptions;
pub(super) use pieces::Setup;
pub use run::evaluate;
