//! The models. They know no file and no back end.
//!
//! A predictive model goes through four stages. Its options are a [`Recipe`]; that gives a
//! [`Method`]; on a split of the people, the method is [`Prepared`] with no label; and each set of
//! labels then gives a fit, which may be kept as a [`Predictor`].

pub mod afmdd;
pub mod bicluster;
mod blend;
mod common;
mod fit;
pub mod kdbrain;
pub mod linear;
mod method;
mod model;
pub mod neural;
#[cfg(test)]
mod oracle;
mod platt;
mod recipe;
pub mod scales;
mod search;
pub mod stack;

pub use common::CommonOptions;
pub use fit::{
    FitNotes, NetworkRegions, Split, Task, label_columns, mean_targets, relative_logits, targets,
};
pub use method::{
    Ablation, Depth, Explained, Fitted, Inside, Method, Predictor, Prepared, Workings,
};
pub use model::Model;
pub use recipe::{Attribution, FitFacts, Footprint, Recipe, Sources};

/// Every predictive model. A new one needs its folder and a line here.
pub const MODELS: &[Model] = &[kdbrain::MODEL, afmdd::MODEL, linear::MODEL, stack::MODEL];
