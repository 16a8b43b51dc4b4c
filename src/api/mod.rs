//! Every call that users can make, for the C ABI and the command line alike.
//!
//! This is the boundary of the types: options come in as one JSON object, and results go out as a
//! tree. A call that computes also takes an observer, which hears its progress and may cancel it.

mod calls;
mod describe;
mod options;
mod sources;
mod storage;
mod verbs;

pub use calls::*;
pub use describe::describe;
pub use sources::read_json;
pub use storage::*;
pub use verbs::{Action, Command, LOAD, VERBS, Verb};
