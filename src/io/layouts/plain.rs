//! Folders with one file a scan: C-PAC's, GRETNA's, or anyone's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::listing::{Listing, is_directly_in};
use super::loader::Loader;
use super::names::{content_by_name, id_in};
use super::scans::{self, FileKind, ScanFile};
use crate::base::{Result, list};
use crate::cohort::{Content, Source, Stated};
use crate::io::files::{extension, file_name, stem};

/// How the names of other files in a data folder start. GRETNA writes `NodalIndex.txt`.
const NOT_DATA: &[&str] =
    &["participants", "readme", "phenotypic", "license", "changes", "nodalindex"];
/// GRETNA's folders in its working folder, in order of preference.
const GRETNA_FOLDERS: [&str; 3] = ["GretnaTimeCourse", "GretnaSFCMatrixR", "GretnaSFCMatrixZ"];

/// The folder to read, if this is GRETNA's working folder.
pub fn gretna_folder(loader: &Loader, working_folder: &Path) -> Option<PathBuf> {
    let skipped = usize::from(!loader.accepts(Content::Series));
    let mut folders = GRETNA_FOLDERS.iter().skip(skipped).map(|name| working_folder.join(name));
    folders.find(|folder| folder.is_dir())
}

/// Those of some files that can be data, each with its whole stem as the ID.
pub fn data_files(paths: &[PathBuf]) -> Vec<ScanFile> {
    let is_data =
        |file: &ScanFile| !NOT_DATA.iter().any(|start| file.id.to_lowercase().starts_with(start));
    let files = paths.iter().map(|path| ScanFile::new(stem(path), path));
    scans::in_preferred_formats(files.filter(is_data))
}

/// Reads what `data_files` gave.
pub fn load(loader: &Loader, folder: &Path, files: Vec<ScanFile>) -> Result<Source> {
    if let Some(source) = load_gretna(loader, folder, &files)? {
        return Ok(source);
    }
    let kind = FileKind::new("one file for each scan", content_by_name(&files[0].path));
    let files = files.iter().map(|file| ScanFile::new(id_in(&file.id), &file.path));
    scans::choose_and_read(loader, kind, files.collect())
}

/// Warns of files like those that were read, but in folders below theirs.
pub fn warn_of_subfolders(folders: &[PathBuf], listing: &Listing, source: &mut Source) {
    let read = source.scans.iter().flat_map(|scan| &scan.files).chain(&source.files);
    let extensions: HashSet<String> = read.map(|path| extension(path)).collect();
    let mut deeper = listing.files.clone();
    deeper.retain(|path| !is_directly_in(folders, path) && extensions.contains(&extension(path)));
    if !deeper.is_empty() {
        source.warnings.push(format!(
            "Files in folders below the data were not read ({}): {}. If they are scans, give those \
             folders as DATA too.",
            deeper.len(),
            list(
                deeper.iter().map(|path| path.strip_prefix(&folders[0]).unwrap_or(path).display())
            )
        ));
        source.pass_over("for lying in a folder below", deeper);
    }
}

/// GRETNA writes `r<ID>` for correlations and `z<ID>` for Fisher's z. Of both, r is read.
fn load_gretna(loader: &Loader, folder: &Path, files: &[ScanFile]) -> Result<Option<Source>> {
    let r_files = after_letter('r', files);
    let z_files = after_letter('z', files);
    let is_named_gretna = file_name(folder).to_lowercase().contains("gretna");
    let holds_series = folder.ends_with(GRETNA_FOLDERS[0]);
    if r_files.len() + z_files.len() != files.len() || holds_series {
        return Ok(None);
    }
    let is_gretna = if r_files.is_empty() || z_files.is_empty() {
        // With one letter only, it may just begin a word such as `rest01`.
        let is_whole_id = |id: &str| id.starts_with("sub") || !id.starts_with(char::is_lowercase);
        is_named_gretna || r_files.iter().chain(&z_files).all(|file| is_whole_id(&file.id))
    } else {
        id_set(&r_files) == id_set(&z_files)
    };
    if !is_gretna {
        return Ok(None);
    }
    let (chosen, stated) = if r_files.is_empty() {
        (z_files, Stated::Fisher)
    } else {
        (r_files, Stated::Correlations)
    };
    let kind = FileKind { stated, ..FileKind::new("GRETNA", Content::Unknown) };
    scans::choose_and_read(loader, kind, chosen).map(Some)
}

/// The files whose ID starts with `letter`, with the rest as their ID.
fn after_letter(letter: char, files: &[ScanFile]) -> Vec<ScanFile> {
    let shortened =
        |file: &ScanFile| Some(ScanFile::new(file.id.strip_prefix(letter)?, &file.path));
    files.iter().filter_map(shortened).collect()
}

fn id_set(files: &[ScanFile]) -> HashSet<&str> {
    files.iter().map(|file| file.id.as_str()).collect()
}
