//! The ledger decides which fits are this shard's, saves their pieces as they finish, and skips
//! those that a killed run has saved. A shard is a share of a run's numbered fits, and a piece is
//! what one fit leaves of the result.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::plan::{Plan, Splittable, from_json, to_json};
use crate::base::options::{Options, Preset};
use crate::base::{Result, bad_usage};
use crate::cohort::Cohort;
use crate::results::{Findings, RESULT_FORMAT, Shard, ShardLabel};

/// A short run thus never touches the disk.
const SAVE_EVERY: Duration = Duration::from_secs(1);
pub const MOST_SHARDS: usize = 100_000;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ShardOptions {
    /// Do only part I of N, written I/N and counted from 1; merge puts the parts together.
    pub shard: Option<String>,
    /// A file in which finished fits are saved, so that the same call resumes; the command line
    /// keeps one with its output.
    pub checkpoint: Option<PathBuf>,
}

impl Options for ShardOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

/// Shard `number` of `count`, from 1.
#[derive(Clone, Copy)]
struct Share {
    number: usize,
    count: usize,
}

impl Share {
    fn parse(text: &str) -> Result<Self> {
        let parsed = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        match parsed {
            Some(share @ Self { number, count: count @ ..=MOST_SHARDS })
                if (1..=count).contains(&number) =>
            {
                Ok(share)
            }
            _ => Err(bad_usage!(
                "'shard' is '{text}'; write it as I/N with I from 1 to N, such as 2/8."
            )),
        }
    }

    /// Its fits, among so many in all.
    fn fits(self, total: usize) -> Range<usize> {
        total * (self.number - 1) / self.count..total * self.number / self.count
    }
}

pub struct Ledger<S: Splittable> {
    share: Option<Share>,
    total: usize,
    /// The fits that this process is to do.
    fits: Range<usize>,
    /// Identifies the data and options. Empty if there is neither a shard nor a checkpoint.
    fingerprint: String,
    checkpoint: Option<Checkpoint>,
    progress: Mutex<Progress<S::Piece>>,
}

struct Progress<Piece> {
    pieces: BTreeMap<usize, Piece>,
    unsaved: Vec<usize>,
    saved_at: Instant,
}

impl<S: Splittable> Ledger<S> {
    /// For a run of `total` fits.
    pub fn open(
        options: ShardOptions,
        cohort: &Cohort,
        plan: &Plan<S>,
        total: usize,
    ) -> Result<Self> {
        let ShardOptions { shard, checkpoint } = options;
        let share = shard.as_deref().map(Share::parse).transpose()?;
        let fits = share.map_or(0..total, |share| share.fits(total));
        let needs_fingerprint = share.is_some() || checkpoint.is_some();
        let fingerprint = if needs_fingerprint { plan.fingerprint(cohort) } else { String::new() };
        let checkpoint = checkpoint.map(|path| Checkpoint::new(path, &fingerprint)).transpose()?;
        let entries =
            checkpoint.as_ref().map(Checkpoint::entries).transpose()?.into_iter().flatten();
        let mut pieces: BTreeMap<usize, S::Piece> =
            entries.filter_map(|entry| from_json(&entry).ok()).collect();
        pieces.retain(|fit, _| fits.contains(fit));
        let progress = Progress { pieces, unsaved: Vec::new(), saved_at: Instant::now() };
        Ok(Self { share, total, fits, fingerprint, checkpoint, progress: Mutex::new(progress) })
    }

    fn lock(&self) -> MutexGuard<'_, Progress<S::Piece>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of some fits that are this shard's and not yet done.
    pub fn pending(&self, fits: Range<usize>) -> Vec<usize> {
        let progress = self.lock();
        fits.filter(|fit| self.fits.contains(fit) && !progress.pieces.contains_key(fit)).collect()
    }

    pub fn is_shard(&self) -> bool {
        self.share.is_some()
    }

    /// Takes finished fits by their numbers, and now and then appends them to the checkpoint.
    pub fn record(&self, finished: impl IntoIterator<Item = (usize, S::Piece)>) -> Result<()> {
        let progress = &mut *self.lock();
        for (fit, piece) in finished {
            progress.pieces.insert(fit, piece);
            progress.unsaved.push(fit);
        }
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        if progress.saved_at.elapsed() < SAVE_EVERY {
            return Ok(());
        }
        progress.saved_at = Instant::now();
        let entry = |fit: usize| to_json(&(fit, &progress.pieces[&fit]));
        checkpoint.append(&progress.unsaved.drain(..).map(entry).collect::<Result<Vec<_>>>()?)
    }

    /// The whole result, or this shard's part of it.
    pub fn finish(self, plan: Plan<S>) -> Result<Findings> {
        let pieces: Vec<S::Piece> = std::mem::take(&mut self.lock().pieces).into_values().collect();
        let Some(Share { number, count }) = self.share else { return S::summarise(plan, pieces) };
        Ok(Findings::Shard(Shard {
            format: RESULT_FORMAT,
            shard: ShardLabel { number, count, fits: self.total, fingerprint: self.fingerprint },
            contents: to_json(&(plan, pieces))?,
        }))
    }
}
