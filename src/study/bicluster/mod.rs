//! A biclustering study: the reported fit, resampled fits for its stability, and the same on
//! shuffled edges to say how much stability is chance. A bicluster is a set of people together with
//! a set of edges in which they differ from the others.
//!
//! `run` has `fits` made and leaves `pieces`, of which `summary` makes the result. `analysis` says
//! what one set of biclusters shows in a cohort, for a new fit or, in `using`, for a saved one.

mod analysis;
mod block;
mod distinct;
mod fits;
mod group_tests;
mod hubs;
mod matching;
mod options;
mod people;
mod picture;
mod pieces;
mod quality;
mod run;
mod stability;
mod subtypes;
mod summary;
mod ties;
mod unconfounded;
mod using;

pub use matching::match_models;
pub use options::{AssignOptions, BiclusterOptions};
pub(super) use pieces::Setup;
pub use run::fit;
pub use using::{assign, associate};
