//! Where each tool puts its results, and what they mean. File formats are a level below.
//!
//! Each module imports only from those in the lines before its own:
//!
//! 1. `loader` (the user's choices), `names` (what a file's name tells), `variables` (which array
//!    is the data);
//! 2. `scans`, which reads one file for each scan;
//! 3. the layouts `bids`, `conn`, `dpabi`, `gift`, `plain` and `single`;
//! 4. this file, which chooses among them.
//!
//! A tool's `load` gives `None` where the files are not that tool's.
//!
//! A layout is the way in which one tool names and arranges its files.

mod bids;
mod conn;
mod dpabi;
mod gift;
mod loader;
mod names;
mod plain;
mod scans;
mod single;
mod variables;

use std::path::{Path, PathBuf};

pub use dpabi::{motion_folder, motion_table};
pub use loader::Loader;

use crate::base::{Error, Result};
use crate::cohort::Source;
use crate::io::archive::{Archive, is_archive};

impl Loader<'_> {
    /// The scans of a folder or a file, in whichever layout it has.
    pub fn load(&self, path: &Path) -> Result<Source> {
        if std::fs::metadata(path).map_err(Error::file("read", path))?.is_dir() {
            load_folder(self, path)
        } else {
            load_file(self, path)
        }
    }
}

fn load_folder(loader: &Loader, folder: &Path) -> Result<Source> {
    if let Some(results) = dpabi::results_folder(folder, loader.pattern)? {
        return load_folder(&Loader { pattern: None, ..*loader }, &results);
    }
    let all_files = loader.files_below(folder)?;
    let top_files: Vec<PathBuf> =
        all_files.iter().filter(|path| path.parent() == Some(folder)).cloned().collect();
    if let Some(source) = dpabi::load(loader, &top_files)? {
        return Ok(source);
    }
    if let Some(source) = gift::load_folder(loader, folder, &all_files)? {
        return Ok(source);
    }
    if let Some(source) = bids::load(loader, &all_files)? {
        return Ok(source);
    }
    let files = plain::data_files(folder, &top_files)?;
    if let Some(results) = conn::results_file(&files)? {
        return load_file(loader, results);
    }
    match &files[..] {
        [only] => load_file(loader, &only.path),
        _ => plain::load(loader, folder, files),
    }
}

fn load_file(loader: &Loader, path: &Path) -> Result<Source> {
    let source =
        if is_archive(path) { load_archive(loader, path) } else { single::load_text(loader, path) };
    source.map_err(|error| error.at(path.display()))
}

fn load_archive(loader: &Loader, path: &Path) -> Result<Source> {
    let mut archive = Archive::open(path)?;
    if let Some(source) = gift::load_file(loader, path, &mut archive)? {
        return Ok(source);
    }
    if let Some(source) = conn::load(loader, &mut archive)? {
        return Ok(source);
    }
    single::load_archive(loader, path, &mut archive)
}
