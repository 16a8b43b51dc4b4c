//! What every folder uses: errors, options, the result tree, a model's stored state, threads and
//! seeds.

mod error;
mod file;
pub mod linalg;
pub mod memory;
pub mod options;
mod run;
mod seed;
pub mod state;
pub mod tree;

pub use error::{Error, Kind, Result, did_you_mean, list};
pub(crate) use error::{bad_data, bad_usage};
pub use file::NamedFile;
pub use run::{Observer, Run};
pub use seed::Key;
pub use tree::Node;
