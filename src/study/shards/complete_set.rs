//! All shards of one run.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ledger::MOST_SHARDS;
use super::plan::{Plan, Splittable, StudyKind, damaged, from_json};
use crate::base::{Result, bad_data, bad_usage, list};
use crate::results::{Findings, Shard};

/// In the order of their numbers. There is one at least.
pub struct CompleteSet<'a>(Vec<&'a Shard>);

impl<'a> CompleteSet<'a> {
    /// Fails unless these are the shards of one run, each once.
    pub fn new(shards: &[&'a Shard]) -> Result<Self> {
        let Some(Shard { shard: first, .. }) = shards.first() else {
            return Err(bad_usage!("There is nothing to merge. Name the shards."));
        };
        let mut by_number = BTreeMap::new();
        for (input, &shard) in (1..).zip(shards) {
            let label = &shard.shard;
            if label.fingerprint != first.fingerprint || label.count != first.count {
                return Err(bad_data!(
                    "Input {input} comes from other data, options or a different split than input \
                     1. Merge the shards of one run."
                ));
            }
            if by_number.insert(label.number, shard).is_some() {
                return Err(bad_data!("Shard {} is given twice. Give each once.", label.number));
            }
        }
        let count = first.count.min(MOST_SHARDS);
        let absent = (1..=count).filter(|number| !by_number.contains_key(number));
        let missing: Vec<String> = absent.map(|number| format!("{number}/{count}")).collect();
        if !missing.is_empty() {
            let missing = list(missing);
            return Err(bad_data!("Shards are missing: {missing}. Run them, and merge again."));
        }
        Ok(Self(by_number.into_values().collect()))
    }

    pub fn kind(&self) -> Result<StudyKind> {
        #[derive(Deserialize)]
        struct AnyPlan {
            kind: StudyKind,
        }
        let (plan, _): (AnyPlan, IgnoredAny) =
            serde_json::from_str(&self.0[0].contents).map_err(|_| damaged())?;
        Ok(plan.kind)
    }

    /// The whole result, from the first shard's plan and the pieces of all.
    pub fn summarise<S: Splittable>(self) -> Result<Findings> {
        let mut first_plan = None;
        let mut all_pieces = Vec::new();
        let mut processors = BTreeSet::new();
        let mut devices = BTreeSet::new();
        for shard in &self.0 {
            let (plan, pieces): (Plan<S>, Vec<S::Piece>) = from_json(&shard.contents)?;
            processors.extend(plan.processors.iter().cloned());
            devices.extend(plan.devices.iter().cloned());
            all_pieces.extend(pieces);
            first_plan.get_or_insert(plan);
        }
        let mut plan = first_plan.expect("one shard at least");
        if all_pieces.len() != self.0[0].shard.fits {
            return Err(damaged());
        }
        if processors.len() > 1 || devices.len() > 1 {
            plan.header.warnings.push(format!(
                "The shards ran on different kinds of processor ({}), so the last digits may \
                 differ from a single run's.",
                list(processors.iter().chain(&devices))
            ));
            plan.processors = processors.into_iter().collect();
            plan.devices = devices.into_iter().collect();
        }
        S::summarise(plan, all_pieces)
    }
}
