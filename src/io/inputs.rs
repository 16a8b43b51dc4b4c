//! Remembers the user's files that this process has read, so that no output replaces one.
//!
//! A host loads in one call and writes in another, so the memory must outlast a call.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::{Result, bad_usage};

static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn inputs() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn remember(path: &Path) {
    if let Ok(absolute) = std::path::absolute(path) {
        inputs().insert(absolute);
    }
}

/// Fails if any of these paths leads to an input, by whatever links.
pub fn check_none_is_input(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let existing: HashSet<PathBuf> =
        paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect();
    if existing.is_empty() {
        return Ok(());
    }
    // Comparing sizes first spares nearly every input the walk along its path.
    let size = |path: &PathBuf| path.metadata().ok().map(|details| details.len());
    let sizes: HashSet<Option<u64>> = existing.iter().map(size).collect();
    let is_among = |input: &&PathBuf| {
        sizes.contains(&size(input))
            && input.canonicalize().is_ok_and(|real| existing.contains(&real))
    };
    match inputs().iter().find(is_among) {
        Some(input) => Err(bad_usage!(
            "The output would write over the input {}, which not even force allows. Choose \
             another name.",
            input.display()
        )),
        None => Ok(()),
    }
}
