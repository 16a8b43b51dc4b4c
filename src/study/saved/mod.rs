//! A fitted model with all that is needed to use it later, and its file.

mod file;
mod model;
mod seen;

pub use model::{Accepted, FittedModel, MODEL_FORMAT, Saved};
