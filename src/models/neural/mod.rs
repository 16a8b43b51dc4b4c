//! What the deep classifiers share: inputs, loss, ensembles, calibration and attribution.
//! A model supplies its [`Architecture`] and nothing else.

mod ablate;
mod attribute;
mod ensemble;
mod feed;
mod inputs;
mod job;
mod left_out;
mod loaded;
mod method;
mod network;
mod options;
mod output;
mod predictor;
mod scaled;
mod training;
mod weights;

pub use attribute::INTEGRATED_GRADIENTS;
pub use feed::{Rows, Sizes};
pub use inputs::{Block, Layout, Tables};
pub use method::Neural;
#[cfg(test)]
pub use network::Wiring;
pub use network::{Architecture, Controller, Details, Forward, Network, loss};
pub use options::{DeepOptions, Schedule, Subnetworks};
#[cfg(test)]
pub use weights::MemberWeights;
