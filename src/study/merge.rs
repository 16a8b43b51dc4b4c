//! Puts the shards of one run together.

use super::shards::{self, StudyKind};
use super::{bicluster, evaluate};
use crate::base::{Result, bad_data};
use crate::results::Findings;

/// What the run would have given whole. The shards may come in any order.
pub fn merge(inputs: &[Findings]) -> Result<Findings> {
    let mut all = Vec::new();
    for (number, input) in (1..).zip(inputs) {
        let Findings::Shard(shard) = input else {
            return Err(bad_data!(
                "Input {number} is a whole result, not a shard. Merge only the outputs of runs \
                 with 'shard'."
            ));
        };
        all.push(shard);
    }
    let complete = shards::CompleteSet::new(&all)?;
    match complete.kind()? {
        StudyKind::Evaluation => complete.summarise::<evaluate::Setup>(),
        StudyKind::Biclusters => complete.summarise::<bicluster::Setup>(),
    }
}
