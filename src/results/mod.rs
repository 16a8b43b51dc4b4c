//! What studies find, as structs. Their fields are the keys of `result.json`, so renaming one
//! breaks users' programs, and a new one needs `Option` or `#[serde(default)]` for stored results
//! to open.
//!
//! A number that could not be computed is NaN. A part that was not asked for is `None`, and has no
//! key.

mod biclusters;
mod cohort;
mod comparison;
mod design;
mod evaluation;
mod explanation;
mod findings;
mod header;
mod performance;
mod prediction;
mod subtypes;

pub use biclusters::*;
pub use cohort::*;
pub use comparison::*;
pub use design::*;
pub use evaluation::*;
pub use explanation::*;
pub use findings::*;
pub use header::*;
pub use performance::*;
pub use prediction::*;
pub use subtypes::*;
