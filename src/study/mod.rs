//! Studies: evaluation, fitting and validation, biclustering, group statistics, and their shards.

pub mod bicluster;
pub mod compare;
pub mod evaluate;
mod explain;
mod ledger;
pub mod predict;
mod room;
mod saved;

pub use explain::TOP;
pub use ledger::{SHARDS, shard_of};
pub use saved::{MODEL_FORMAT, Saved};

use crate::base::{Node, Opt, Result, Type};

pub const THREADS: Opt = Opt::new(
    "threads",
    Type::Int(0, 1024),
    "0",
    "Threads to use; 0 takes all that this process may use. Results do not depend on it",
);
pub const DEVICE: Opt = Opt::new(
    "device",
    Type::Choice(&["auto", "cpu", "gpu"]),
    "auto",
    "Where deep models train. auto takes a hardware GPU only for many permutations; gpu takes any adapter",
);
pub const SCORES_ONLY: Opt = Opt::new(
    "scores_only",
    Type::Flag,
    "false",
    "Only the one model's scores: no baseline, explanation or report",
);

/// Puts the shards of one run together, and gives what the run would have given whole.
pub fn merge(shards: &[&Node]) -> Result<Node> {
    let (header, pieces) = ledger::gather(shards)?;
    match header.text("kind") {
        "evaluation" => evaluate::summarise(header, &pieces),
        _ => bicluster::summarise(header, &pieces),
    }
}
