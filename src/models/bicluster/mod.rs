//! BrainBiC: an autoencoder whose units are biclusters of people and edges.

mod biclusters;
mod locality;
mod nearest;
mod network;
mod options;
mod patterns;
mod problem;
mod refine;
pub mod start;
#[cfg(test)]
mod tests;
mod training;

pub use biclusters::{Biclusters, Input};
pub use locality::Locality;
pub use options::BrainBicOptions;
pub use patterns::Patterns;
pub use problem::{Problem, Trained};

pub const NAME: &str = "bicluster";
pub const CITATION: &str =
    "BrainBiC: Semantic locality-aware biclustering for brain functional network connectivity.";
