//! Makes a cohort from files, or from arrays in memory.

mod files;
mod memory;
mod side_files;

pub use files::{LoadOptions, load};
pub use memory::{Arrays, MemoryOptions, from_memory};
