//! Where each tool puts its results, and what they mean. File formats are a level below.
//!
//! Each module imports only from those in the lines before its own:
//!
//! 1. `loader` (the user's choices), `names` (what a file's name tells), `variables` (which array
//!    is the data);
//! 2. `listing` (a folder's files), `recordings` (which tasks and runs), `censoring`, and then
//!    `scans`, which reads one file for each scan;
//! 3. the layouts `bids`, `conn`, `dpabi`, `gift`, `plain` and `single`;
//! 4. this file, which chooses among them.
//!
//! A tool's `load` gives `None` where the files are not that tool's.
//!
//! A layout is the way in which one tool names and arranges its files.

mod bids;
mod censoring;
mod conn;
mod dpabi;
mod gift;
mod listing;
mod loader;
mod names;
mod plain;
mod recordings;
mod scans;
mod single;
mod variables;

use std::path::Path;

pub use dpabi::mean_motion;
pub use loader::{Loader, Tasks};
pub use recordings::check_pooled;

use self::listing::Listing;
use crate::base::{Error, Result};
use crate::cohort::{Source, runs};
use crate::io::archive::{Archive, is_archive};

impl Loader<'_> {
    /// The scans of a folder or a file, in whichever layout it has.
    pub fn load(&self, path: &Path) -> Result<Source> {
        let is_folder = std::fs::metadata(path).map_err(Error::file("read", path))?.is_dir();
        let (mut source, listing) = if is_folder {
            load_folder(self, path)?
        } else {
            (load_file(self, path)?, Listing::default())
        };
        // Layouts with a file for each scan have chosen already, to spare reading the others.
        let scans = std::mem::take(&mut source.scans);
        source.scans = recordings::choose(self, scans, &mut source)?;
        if !self.separate_runs {
            runs::join(&mut source)?;
        }
        listing.account_for_the_rest(&mut source);
        Ok(source)
    }
}

fn load_folder(loader: &Loader, folder: &Path) -> Result<(Source, Listing)> {
    if let Some(gretna) = plain::gretna_folder(loader, folder) {
        return load_folder(loader, &gretna);
    }
    let by_pattern = dpabi::signal_folders(folder, loader.pattern)?;
    // A pattern that has chosen the folders is not for their files.
    let (pattern, sessions) = match by_pattern.is_empty() {
        true => (loader.pattern, dpabi::signal_folders(folder, None)?),
        false => (None, by_pattern),
    };
    let loader = Loader { pattern, ..*loader };
    let folders = if sessions.is_empty() { &[folder.to_owned()] } else { &sessions[..] };
    let listing = Listing::below(&loader, folders)?;
    let top_files = listing.directly_in(folders);
    let folder = &folders[0];
    let source = if let Some(mut source) = dpabi::load(&loader, &top_files)? {
        plain::warn_of_subfolders(folders, &listing, &mut source);
        source
    } else if let Some(source) = gift::load_folder(&loader, folder, &listing.files)? {
        source
    } else if let Some(source) = bids::load(&loader, &listing.files)? {
        source
    } else if let Some(source) = conn::load_folder(&loader, folder, &top_files)? {
        source
    } else {
        let files = plain::data_files(&top_files);
        let mut source = match &files[..] {
            [] => return Err(listing.nothing_in(folder, loader.pattern)),
            [only] => load_file(&loader, &only.path)?,
            _ => plain::load(&loader, folder, files)?,
        };
        plain::warn_of_subfolders(folders, &listing, &mut source);
        source
    };
    Ok((source, listing))
}

fn load_file(loader: &Loader, path: &Path) -> Result<Source> {
    let source =
        if is_archive(path) { load_archive(loader, path) } else { single::load_text(loader, path) };
    let mut source = source.map_err(|error| error.at(path.display()))?;
    source.files.push(path.into());
    Ok(source)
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
