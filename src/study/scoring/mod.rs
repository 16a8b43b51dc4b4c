//! Scores of held-out predictions and the verdicts on them, for an evaluation and a saved model
//! alike.

mod checks;
mod scores;
mod sites;

pub use checks::{Checking, Confounds, caveat};
pub use scores::{ScoredFold, Scores, Source};
