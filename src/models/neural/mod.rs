//! What the deep classifiers share: inputs, loss, ensembles, calibration and attribution.
//! A model supplies its [`Architecture`] and nothing else.

mod ablate;
mod attribute;
mod ensemble;
mod inputs;
mod left_out;
mod loaded;
mod method;
mod network;
mod options;
mod output;
mod predictor;
mod training;
mod weights;

pub use attribute::INTEGRATED_GRADIENTS;
pub use inputs::{Block, Layout, Tables};
#[cfg(test)]
pub use loaded::details;
pub use method::Neural;
pub use network::{Architecture, Controller, Details, Forward, Network, Sizes, loss};
pub use options::{DeepOptions, Schedule, Subnetworks};
#[cfg(test)]
pub use weights::MemberWeights;
