//! A long run is a numbered list of fits, each of which leaves a piece of the result. A plan and
//! all pieces make the result with no data, so the fits can be spread over shards, saved and
//! resumed.

mod checkpoint;
mod complete_set;
mod ledger;
mod plan;

pub use checkpoint::is_free_for_checkpoint;
pub use complete_set::CompleteSet;
pub use ledger::{Ledger, ShardOptions};
pub use plan::{Plan, Splittable, StudyKind, damaged};
