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

/// So many cases of a property test, the same in every run.
#[cfg(test)]
pub fn property_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
