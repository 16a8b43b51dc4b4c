//! The general linear model: from a formula and a term of it to the regressors that test that term,
//! beside the nuisances of the study's design.

mod estimable;
mod formula;
mod model;
mod questions;
mod variables;

pub use model::{Hypothesis, LinearModel};
pub use questions::{FormulaOptions, Question};
