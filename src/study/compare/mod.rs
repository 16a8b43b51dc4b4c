//! Group statistics: demographics, and tests of each edge, each pair of networks and each connected
//! set of edges.

mod connectome;
mod corrections;
mod demographics;
mod family;
mod flips;
mod motion;
mod options;
mod run;
mod summary;

pub(super) use demographics::demographics;
pub(super) use family::Family;
pub use options::CompareOptions;
pub use run::compare;
