//! Studies: each takes a cohort and gives a result. Long ones can be split into shards.

pub mod bicluster;
pub mod compare;
mod design;
pub mod evaluate;
mod explain;
mod glm;
pub mod inspect;
mod memory;
mod merge;
mod options;
pub mod predict;
mod saved;
mod scoring;
mod shards;

pub use merge::merge;
pub use saved::{MODEL_FORMAT, Saved};
pub use shards::ShardOptions;
pub use shards::is_free_for_checkpoint;
