//! KD-Brain: subnetworks are encoded apart and then attend to each other, guided by two priors.

mod architecture;
mod built_in;
mod network;
mod options;
mod priors;
#[cfg(test)]
mod tests;

pub use priors::{PriorOptions, PriorSet, Priors};

use super::Model;

pub const MODEL: Model = Model::new::<options::KdBrainOptions>(
    "kdbrain",
    "KD-Brain",
    "KD-Brain: Exploring subnetwork interactions in heterogeneous brain network via \
     prior-informed graph learning.",
);
