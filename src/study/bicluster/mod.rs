//! A biclustering study: the reported fit, resampled fits for its stability, and the same on
//! shuffled edges to say how much stability is chance. A bicluster is a set of people together with
//! a set of edges in which they differ from the others.
//!
//! `run` has `fits` made and leaves `pieces`, of which `summary` makes the result. `analysis` says
//! what one set of biclusters shows in a cohort, for a new fit or, in `using`, for a saved one.
//! `replication` fits other `samples` of people, to see whether they show the same.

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
mod replication;
mod run;
mod samples;
mod stability;
mod subtypes;
mod summary;
mod ties;
mod traits;
mod unconfounded;
mod using;

pub use matching::match_models;
pub use options::{AssignOptions, BiclusterOptions};
pub(super) use pieces::Setup;
pub use replication::LEAST_AGREEMENT;
pub use run::fit;
pub use using::{assign, associate};
