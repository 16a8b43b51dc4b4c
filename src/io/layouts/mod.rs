//! Where each tool puts its results, and what they mean. File formats are a level below.

mod bids;
mod conn;
mod dpabi;
mod gift;
mod plain;
mod single;

use std::path::{Path, PathBuf};

pub use dpabi::{motion, motion_folder};

use super::archive::{self, Archive};
use super::{file_name, split_name};
use crate::base::{Error, Result, Run, bad_data, list};
use crate::cohort::{Reading, Source, ids};

/// As deep as `sub-1/ses-1/func`.
const DEEPEST: usize = 3;
const MOST_FILES: usize = 1_000_000;

pub struct Loader<'a> {
    pub reading: &'a Reading,
    pub variable: Option<&'a str>,
    pub pattern: Option<&'a str>,
    /// Tables and atlases, which may lie among the data.
    pub not_data: &'a [PathBuf],
    pub run: &'a Run,
}

impl Loader<'_> {
    pub fn load(&self, path: &Path) -> Result<Source> {
        if std::fs::metadata(path).map_err(Error::file("read", path))?.is_dir() {
            self.folder(path)
        } else {
            self.file(path)
        }
    }

    fn folder(&self, folder: &Path) -> Result<Source> {
        if let Some(results) = dpabi::results_folder(folder, self.pattern)? {
            return Self { pattern: None, ..*self }.folder(&results);
        }
        let all = self.files_below(folder)?;
        let own: Vec<PathBuf> =
            all.iter().filter(|path| path.parent() == Some(folder)).cloned().collect();
        let known = dpabi::load(self, &own)
            .or_else(|| gift::load_folder(self, folder, &all))
            .or_else(|| bids::load(self, &all));
        known.unwrap_or_else(|| plain::load(self, folder, &own))
    }

    fn file(&self, path: &Path) -> Result<Source> {
        let mut archive = None;
        if archive::EXTENSIONS.contains(&split_name(path).1.as_str()) {
            let opened =
                archive.insert(Archive::open(path).map_err(|error| error.at(path.display()))?);
            if let Some(known) =
                gift::load_file(self, path, opened).or_else(|| conn::load(self, opened))
            {
                return known.map_err(|error| error.at(path.display()));
            }
        }
        single::load(self, path, archive).map_err(|error| error.at(path.display()))
    }

    /// Visible files that pass `pattern`, in natural order.
    fn files_below(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (mut files, mut waiting, mut seen) = (Vec::new(), vec![(folder.to_owned(), 0)], 0);
        while let Some((current, depth)) = waiting.pop() {
            self.run.check()?;
            let entries = match std::fs::read_dir(&current) {
                Err(_) if depth > 0 => continue,
                entries => entries.map_err(Error::file("read", &current))?,
            };
            for entry in entries {
                let entry = entry.map_err(Error::file("read", &current))?;
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                seen += 1;
                if seen > MOST_FILES {
                    return Err(bad_data!(
                        "{} holds over {MOST_FILES} files. Point at the folder with the data itself.",
                        folder.display()
                    ));
                }
                let is_ours = |other: &PathBuf| {
                    other.file_name() == path.file_name()
                        && path.canonicalize().is_ok_and(|path| path == *other)
                };
                if name.starts_with(['.', '~']) || self.not_data.iter().any(is_ours) {
                } else if entry
                    .file_type()
                    .is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && path.is_dir())
                {
                    waiting.extend((depth < DEEPEST).then_some((path, depth + 1)));
                } else if self.pattern.is_none_or(|pattern| name.contains(pattern)) {
                    files.push(path);
                }
            }
        }
        files.sort_by_cached_key(|path| (ids::natural(&split_name(path).0), path.clone()));
        Ok(files)
    }
}

/// Fails if files of one kind fall into several sets, such as two atlases or two analyses.
fn only_one(what: &str, names: impl IntoIterator<Item = String>) -> Result<()> {
    let names: std::collections::BTreeSet<String> = names.into_iter().collect();
    match names.len() {
        0 | 1 => Ok(()),
        _ => Err(bad_data!(
            "There are several {what}: {}. Point at one, or set 'pattern' to a part of its name.",
            list(names)
        )),
    }
}

fn named(path: &Path, test: impl Fn(&str) -> bool) -> bool {
    test(&file_name(path))
}
