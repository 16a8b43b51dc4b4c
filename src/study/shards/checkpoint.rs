//! The file in which finished fits are saved. Each line is the run's fingerprint, a checksum, and
//! `[fit,piece]` as JSON.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::{Error, Result, bad_usage, memory};

const FINGERPRINT_DIGITS: usize = 32;
const CHECKSUM_BYTES: usize = 8;

pub struct Checkpoint {
    path: PathBuf,
    fingerprint: String,
}

/// Whether there is nothing at `path` but a checkpoint, of whichever run.
pub fn is_free_for_checkpoint(path: &Path) -> bool {
    let Ok(details) = path.symlink_metadata() else { return true };
    let mut start = Vec::new();
    let read = |file: File| file.take(1 + FINGERPRINT_DIGITS as u64).read_to_end(&mut start);
    details.is_file()
        && File::open(path).and_then(read).is_ok()
        && start.split_first().is_none_or(|(&first, fingerprint)| {
            first == b'\n'
                && fingerprint.len() == FINGERPRINT_DIGITS
                && fingerprint.iter().all(u8::is_ascii_hexdigit)
        })
}

impl Checkpoint {
    pub fn new(path: PathBuf, fingerprint: &str) -> Result<Self> {
        if !is_free_for_checkpoint(&path) {
            return Err(bad_usage!(
                "{} exists, and is no checkpoint. Choose another name for 'checkpoint'.",
                path.display()
            ));
        }
        Ok(Self { path, fingerprint: fingerprint.into() })
    }

    /// This run's entries. One that a kill cut short, or that has been damaged since, is passed
    /// over, and so its fit is done again.
    pub fn entries(&self) -> Result<impl Iterator<Item = String>> {
        // One line may be most of the file, and grows by doubling.
        let length = self.path.metadata().map_or(0, |details| details.len());
        memory::require(3.0 * length as f64, "The checkpoint")?;
        let lines =
            File::open(&self.path).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        Ok(lines.map_while(Result::ok).filter_map(|line| {
            let line = String::from_utf8(line).ok()?;
            let (sum, entry) =
                line.strip_prefix(&self.fingerprint)?.split_at_checked(2 * CHECKSUM_BYTES)?;
            (sum == checksum(entry)).then(|| entry.to_owned())
        }))
    }

    pub fn append(&self, entries: &[String]) -> Result<()> {
        let line = |entry: &String| format!("\n{}{}{entry}", self.fingerprint, checksum(entry));
        let lines: String = entries.iter().map(line).collect();
        let file = File::options().append(true).create(true).open(&self.path);
        file.and_then(|mut file| file.write_all(lines.as_bytes()))
            .map_err(Error::file("write", &self.path))
    }
}

fn checksum(entry: &str) -> String {
    Sha256::digest(entry)[..CHECKSUM_BYTES].iter().map(|byte| format!("{byte:02x}")).collect()
}
