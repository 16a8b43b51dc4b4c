//! DPABI, DPARSF, DPABISurf and REST-meta-MDD: `Results/ROISignals_<stage>/`.
//!
//! `regions` and `motion` build on `folders`.

mod folders;
mod motion;
mod regions;

use std::path::{Path, PathBuf};

pub use folders::signal_folders;
pub use motion::mean_motion;

use self::folders::{results_folders, session_of, split_session};
use super::loader::Loader;
use super::names::{DPABI_KINDS, DpabiKind, id_in};
use super::recordings::{self, warn_of_other_kinds};
use super::scans::{self, FileKind, ScanFile};
use crate::base::{Result, list};
use crate::cohort::Source;
use crate::io::files::{file_name, stem};

/// The names that DPABI gives the array in a MAT file.
const VARIABLES: &[&str] =
    &["ROISignals", "ROICorrelation_FisherZ", "ROICorrelation", "NetworkMatrix", "Data"];

/// Reads the kind of file that most scans have. `paths` may be of several sessions' folders.
pub fn load(loader: &Loader, paths: &[PathBuf]) -> Result<Option<Source>> {
    let accepted = DPABI_KINDS.iter().filter(|kind| loader.accepts(kind.content));
    let mut kinds: Vec<_> = accepted.map(|kind| (kind, files_of_kind(kind, paths))).collect();
    kinds.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    let mut kinds = kinds.into_iter().filter(|(_, files)| !files.is_empty());
    let Some((kind, files)) = kinds.next() else { return Ok(None) };

    let mut source = Source::default();
    let other_kinds: Vec<ScanFile> = kinds.flat_map(|(_, files)| files).collect();
    warn_of_other_kinds(&files, &other_kinds, &mut source);
    let files = recordings::choose(loader, files, &mut source)?;
    let key = regions::OrderKey::beside(&files[0].path)?;
    let reading =
        regions::choose_columns(loader.reading, key.as_ref(), &files[0].path, &mut source)?;
    let kind = FileKind {
        stated: kind.stated,
        variables: VARIABLES,
        ..FileKind::new("DPABI", kind.content)
    };
    let mut source = scans::read(&Loader { reading: &reading, ..*loader }, kind, &files, source)?;
    regions::check_columns(loader.reading, key.as_ref(), &source)?;
    regions::add_centres(&mut source);
    note_other_sessions(&files, &mut source);
    Ok(Some(source))
}

fn files_of_kind(kind: &DpabiKind, paths: &[PathBuf]) -> Vec<ScanFile> {
    let file = |path: &PathBuf| {
        let stem = stem(path);
        let (_, name) = split_session(&stem);
        let prefix = DPABI_KINDS.iter().find(|kind| name.starts_with(kind.prefix))?.prefix;
        (prefix == kind.prefix).then(|| scan_file(name, path))
    };
    scans::in_preferred_formats(paths.iter().filter_map(file))
}

fn scan_file(name: &str, path: &Path) -> ScanFile {
    let mut file = ScanFile::new(id_in(name), path);
    let session = session_of(path);
    // An ID may name a session of its own, within DPABI's first.
    if session > 1 || file.name.session.is_none() {
        file.name.session = Some(session.to_string());
    }
    file
}

fn note_other_sessions(files: &[ScanFile], source: &mut Source) {
    let mut others = results_folders(&files[0].path);
    others.retain(|folder| files.iter().all(|file| session_of(&file.path) != session_of(folder)));
    if !others.is_empty() {
        source.assumptions.push(format!(
            "No signals were read from {}. The working folder gives each session that has them.",
            list(others.iter().map(|folder| file_name(folder)))
        ));
    }
}
