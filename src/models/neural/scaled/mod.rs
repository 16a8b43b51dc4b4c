//! A deep model on scales.
//!
//! Each scale fits a *kernel*, which weighs a person's edges, and a network reads each region's
//! *share* of that weighted sum. A *member* is one network of one scale. It leaves out an inner
//! fold of the training people, who then tell how much the scale deserves.

mod candidate;
mod combine;
mod explain;
mod fit;
mod members;
mod people;
mod predictor;

pub use fit::ScaledEnsemble;
pub use predictor::FittedScales;
