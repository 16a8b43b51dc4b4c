//! Folders with one file a scan: C-PAC's, GRETNA's, or anyone's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::loader::Loader;
use super::names::{content_by_name, id_in, is_fisher_by_name};
use super::scans::{self, ScanFile};
use crate::base::{Result, bad_data};
use crate::cohort::{Content, Source};
use crate::io::files::{file_name, stem};

/// How the names of other files in a data folder start.
const NOT_DATA: &[&str] = &["participants", "readme", "phenotypic", "license", "changes"];

/// Those of a folder's files that can be data, each with its whole stem as the ID.
pub fn data_files(folder: &Path, paths: &[PathBuf]) -> Result<Vec<ScanFile>> {
    let is_data =
        |file: &ScanFile| !NOT_DATA.iter().any(|start| file.id.to_lowercase().starts_with(start));
    let files = paths.iter().map(|path| ScanFile { id: stem(path), path: path.clone() });
    let files = scans::in_preferred_formats(files.filter(is_data));
    if files.is_empty() {
        return Err(bad_data!(
            "{} holds no data files ({}). Point at the folder that has them.",
            folder.display(),
            scans::EXTENSIONS.join(", ")
        ));
    }
    Ok(files)
}

/// Reads what `data_files` gave.
pub fn load(loader: &Loader, folder: &Path, mut files: Vec<ScanFile>) -> Result<Source> {
    if let Some(source) = load_gretna(loader, folder, &files)? {
        return Ok(source);
    }
    for file in &mut files {
        file.id = id_in(&file.id);
    }
    let content = content_by_name(&files[0].path);
    let source = scans::read(loader, "one file for each scan", &files, content, &[])?;
    Ok(Source { fisher: files.iter().all(|file| is_fisher_by_name(&file.path)), ..source })
}

/// GRETNA writes `r<ID>` for correlations and `z<ID>` for Fisher's z. Of both, r is read.
fn load_gretna(loader: &Loader, folder: &Path, files: &[ScanFile]) -> Result<Option<Source>> {
    let r_files = after_letter('r', files);
    let z_files = after_letter('z', files);
    if r_files.len() + z_files.len() != files.len() {
        return Ok(None);
    }
    let fisher = r_files.is_empty();
    let chosen = if fisher { &z_files } else { &r_files };
    let is_gretna = if chosen.len() == files.len() {
        // With one letter only, it may just begin a word such as `rest01`.
        let is_whole_id = |id: &str| id.starts_with("sub") || !id.starts_with(char::is_lowercase);
        file_name(folder).to_lowercase().contains("gretna")
            || chosen.iter().all(|file| is_whole_id(&file.id))
    } else {
        id_set(&r_files) == id_set(&z_files)
    };
    if !is_gretna {
        return Ok(None);
    }
    let source = scans::read(loader, "GRETNA", chosen, Content::Unknown, &[])?;
    Ok(Some(Source { fisher, ..source }))
}

/// The files whose ID starts with `letter`, with the rest as their ID.
fn after_letter(letter: char, files: &[ScanFile]) -> Vec<ScanFile> {
    let shortened = |file: &ScanFile| {
        Some(ScanFile { id: file.id.strip_prefix(letter)?.into(), path: file.path.clone() })
    };
    files.iter().filter_map(shortened).collect()
}

fn id_set(files: &[ScanFile]) -> HashSet<&str> {
    files.iter().map(|file| file.id.as_str()).collect()
}
