//! The files below a folder, and the account of those that were not read.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::loader::Loader;
use super::names::EXTENSIONS;
use crate::base::{Error, Result, bad_data, list};
use crate::cohort::{Source, ids};
use crate::io::files::{extension, file_name, stem};
use crate::io::{inputs, output};

const MOST_FILES: usize = 1_000_000;
/// The first character of a hidden file, and of Office's lock files.
const HIDDEN_MARKS: [char; 2] = ['.', '~'];

#[derive(Default)]
pub struct Listing {
    /// The visible files that pass `pattern`, in natural order.
    pub files: Vec<PathBuf>,
    not_matching: Vec<PathBuf>,
    unreadable_folders: Vec<PathBuf>,
}

impl Listing {
    pub fn below(loader: &Loader, roots: &[PathBuf]) -> Result<Self> {
        let mut listing = Self::default();
        let mut unvisited = roots.to_vec();
        // Links may form a loop.
        let mut linked = HashSet::new();
        let mut entry_count = 0;
        while let Some(folder) = unvisited.pop() {
            loader.run.check()?;
            let entries = match folder.read_dir() {
                Ok(entries) => entries,
                Err(cause) if roots.contains(&folder) => {
                    return Err(Error::file("read", &folder)(cause));
                }
                Err(_) => {
                    listing.unreadable_folders.push(folder);
                    continue;
                }
            };
            for entry in entries {
                let entry = entry.map_err(Error::file("read", &folder))?;
                entry_count += 1;
                if entry_count > MOST_FILES {
                    return Err(bad_data!(
                        "{} holds over {MOST_FILES} files. Point at the folder with the data \
                         itself.",
                        roots[0].display()
                    ));
                }
                let path = entry.path();
                let name = file_name(&path);
                if name.starts_with(HIDDEN_MARKS) || is_among(loader.not_data, &path) {
                    continue;
                }
                let kind = entry.file_type().map_err(Error::file("read", &path))?;
                if kind.is_dir() || kind.is_symlink() && path.is_dir() {
                    let is_new = kind.is_dir() || is_new_link(&path, &mut linked);
                    if is_new && !output::is_result_folder(&path) {
                        unvisited.push(path);
                    }
                } else if loader.pattern.is_none_or(|pattern| name.contains(pattern)) {
                    listing.files.push(path);
                } else {
                    listing.not_matching.push(path);
                }
            }
        }
        listing.files.sort_by_cached_key(|path| (ids::natural(&stem(path)), path.clone()));
        listing.not_matching.sort();
        Ok(listing)
    }

    /// The files that lie in one of these very folders.
    pub fn directly_in(&self, folders: &[PathBuf]) -> Vec<PathBuf> {
        self.files.iter().filter(|path| is_directly_in(folders, path)).cloned().collect()
    }

    /// Why a folder has nothing to read.
    pub fn nothing_in(&self, folder: &Path, pattern: Option<&str>) -> Error {
        let shown = folder.display();
        let deeper = self.files.iter().filter(|path| could_be_data(path));
        let subfolders: BTreeSet<_> =
            deeper.filter_map(|path| path.parent()?.strip_prefix(folder).ok()).collect();
        let subfolders: Vec<_> =
            subfolders.iter().filter(|path| path.file_name().is_some()).collect();
        if !subfolders.is_empty() {
            return bad_data!(
                "{shown} holds data files only in folders of its own ({}), in no layout that \
                 bnkit knows. Point at one, or give several to pool them.",
                list(subfolders.iter().map(|path| path.display()))
            );
        }
        match (pattern, self.not_matching.iter().find(|path| could_be_data(path))) {
            (Some(pattern), Some(other)) => bad_data!(
                "No data file in {shown} has '{pattern}' in its name. Check 'pattern'; there is \
                 {}.",
                file_name(other)
            ),
            _ => bad_data!(
                "{shown} holds no data files ({}). Point at the folder that has them.",
                EXTENSIONS.join(", ")
            ),
        }
    }

    /// Gives a reason for each file that could be data, and that the layout has neither read nor
    /// given one for.
    pub fn account_for_the_rest(self, source: &mut Source) {
        let of_scans = source.scans.iter().flat_map(|scan| &scan.files);
        let read: HashSet<PathBuf> = of_scans.chain(&source.files).cloned().collect();
        for group in &mut source.passed_over {
            group.files.retain(|path| !read.contains(path));
        }
        source.passed_over.retain(|group| !group.files.is_empty());
        let explained: HashSet<PathBuf> =
            source.passed_over.iter().flat_map(|group| &group.files).cloned().collect();
        let is_left = |path: &PathBuf| {
            could_be_data(path) && !read.contains(path) && !explained.contains(path)
        };
        let read_stems: HashSet<PathBuf> =
            read.iter().map(|path| path.with_extension("")).collect();
        let (copies, others) = (self.files.into_iter().filter(is_left))
            .partition(|path| read_stems.contains(&path.with_extension("")));
        source.pass_over("as copies in another format", copies);
        source.pass_over("as not the kind of file that was read", others);
        let not_matching = self.not_matching.into_iter().filter(is_left).collect();
        source.pass_over("by 'pattern'", not_matching);
        for path in source.passed_over.iter().flat_map(|group| &group.files) {
            inputs::remember(path);
        }
        if !self.unreadable_folders.is_empty() {
            source.warnings.push(format!(
                "Folders that cannot be read, and may hold scans ({}): {}. Check their \
                 permissions.",
                self.unreadable_folders.len(),
                list(self.unreadable_folders.iter().map(|folder| folder.display()))
            ));
        }
    }
}

pub fn is_directly_in(folders: &[PathBuf], path: &Path) -> bool {
    folders.iter().any(|folder| path.parent() == Some(folder))
}

fn could_be_data(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// Whether a link leads to a folder that is neither above it nor reached already.
fn is_new_link(link: &Path, linked: &mut HashSet<PathBuf>) -> bool {
    let parent = link.parent().and_then(|parent| parent.canonicalize().ok()).unwrap_or_default();
    link.canonicalize().is_ok_and(|target| !parent.starts_with(&target) && linked.insert(target))
}

fn is_among(canonical_paths: &[PathBuf], path: &Path) -> bool {
    // Names are compared first, which spares most files a call to the file system.
    canonical_paths.iter().any(|other| {
        other.file_name() == path.file_name()
            && path.canonicalize().is_ok_and(|canonical| canonical == *other)
    })
}
