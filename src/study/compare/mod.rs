//! The usual statistics: demographics, and group differences for each edge and pair of networks.

mod demographics;
mod family;
mod flips;
mod network_pairs;
mod run;

pub(super) use demographics::demographics;
pub use network_pairs::{NetworkPair, network_pairs};
pub use run::{CompareOptions, compare};
