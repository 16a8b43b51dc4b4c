//! The usual statistics: demographics, and group differences for each edge and pair of networks.

mod demographics;
mod family;
mod flips;
mod run;

pub(super) use demographics::demographics;
pub(super) use family::{Family, Testing};
pub use run::{CompareOptions, compare};
