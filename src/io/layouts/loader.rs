//! The user's choices of what to read, and the files of a folder that they leave.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use crate::base::{Error, Result, Run, bad_data, list};
use crate::cohort::{Content, Reading, ids};
use crate::io::files::{file_name, stem};

/// As deep as `sub-1/ses-1/func`.
const DEEPEST: usize = 3;
const MOST_FILES: usize = 1_000_000;
/// The first character of a hidden file, and of Office's lock files.
const HIDDEN_MARKS: [char; 2] = ['.', '~'];

pub struct Loader<'a> {
    pub reading: &'a Reading,
    pub variable: Option<&'a str>,
    pub pattern: Option<&'a str>,
    /// Tables and atlases, which may lie among the data.
    pub not_data: &'a [PathBuf],
    pub run: &'a Run,
}

impl Loader<'_> {
    /// Whether the user asked for this content, or for none in particular.
    pub(super) fn accepts(&self, content: Content) -> bool {
        [Content::Unknown, content].contains(&self.reading.content)
    }

    /// Visible files that pass `pattern`, in natural order.
    pub(super) fn files_below(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let mut unvisited = vec![(root.to_owned(), 0)];
        let mut entry_count = 0;
        while let Some((folder, depth)) = unvisited.pop() {
            self.run.check()?;
            let entries = match std::fs::read_dir(&folder) {
                Err(_) if depth > 0 => continue,
                entries => entries.map_err(Error::file("read", &folder))?,
            };
            for entry in entries {
                let entry = entry.map_err(Error::file("read", &folder))?;
                entry_count += 1;
                if entry_count > MOST_FILES {
                    return Err(bad_data!(
                        "{} holds over {MOST_FILES} files. Point at the folder with the data \
                         itself.",
                        root.display()
                    ));
                }
                let path = entry.path();
                let name = file_name(&path);
                if name.starts_with(HIDDEN_MARKS) || self.is_not_data(&path) {
                    continue;
                }
                if is_folder(&entry) {
                    if depth < DEEPEST {
                        unvisited.push((path, depth + 1));
                    }
                } else if self.pattern.is_none_or(|pattern| name.contains(pattern)) {
                    files.push(path);
                }
            }
        }
        files.sort_by_cached_key(|path| (ids::natural(&stem(path)), path.clone()));
        Ok(files)
    }

    fn is_not_data(&self, path: &Path) -> bool {
        // Names are compared first, which spares most files a call to the file system.
        self.not_data.iter().any(|other| {
            other.file_name() == path.file_name()
                && path.canonicalize().is_ok_and(|canonical| canonical == *other)
        })
    }
}

/// Whether an entry is a folder, or a link to one.
fn is_folder(entry: &DirEntry) -> bool {
    entry
        .file_type()
        .is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()))
}

/// Fails if files of one kind fall into several sets, such as two atlases or two analyses.
pub fn check_at_most_one(what: &str, names: impl IntoIterator<Item = String>) -> Result<()> {
    let names: BTreeSet<String> = names.into_iter().collect();
    if names.len() > 1 {
        return Err(bad_data!(
            "There are several {what}: {}. Point at one, or set 'pattern' to a part of its name.",
            list(names)
        ));
    }
    Ok(())
}
