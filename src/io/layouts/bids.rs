//! BIDS derivatives, as XCP-D, HALFpipe, C-PAC and giga_connectome write them.
//!
//! A file's name is a list of entities such as `sub-1` and `atlas-AAL`, and then a suffix.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::loader::{Loader, check_at_most_one};
use super::recordings::{self, warn_of_other_kinds};
use super::scans::{self, FileKind, ScanFile};
use crate::base::Result;
use crate::cohort::{Content, ScanName, Source, ids};
use crate::io::files::{extension, split_name, stem};

/// The endings of data files' stems, in order of preference.
const ENDINGS: [(&str, Content); 6] = [
    ("_timeseries", Content::Series),
    ("_relmat", Content::Matrices),
    ("_conmat", Content::Matrices),
    ("_desc-correlation_matrix", Content::Matrices),
    ("_correlations", Content::Matrices),
    ("_desc-covariance_matrix", Content::Matrices),
];
/// With one of these in its `desc`, a time series holds no regions.
const NUISANCES: [&str; 4] = ["confounds", "motion", "regressors", "mixing"];
/// The entities that tell scans apart.
const SCAN_ENTITIES: [&str; 6] = ["sub", "ses", "task", "acq", "dir", "run"];

pub fn load(loader: &Loader, paths: &[PathBuf]) -> Result<Option<Source>> {
    let accepted = ENDINGS.into_iter().filter(|&(_, content)| loader.accepts(content));
    let of_each = accepted.map(|(ending, content)| (files_ending_in(ending, paths), content));
    let mut present = of_each.filter(|(files, _)| !files.is_empty());
    let Some((mut files, content)) = present.next() else { return Ok(None) };
    let mut source = Source::default();
    let other_kinds: Vec<ScanFile> = present.flat_map(|(files, _)| files).collect();
    warn_of_other_kinds(&files, &other_kinds, &mut source);
    if content == Content::Series {
        add_outliers(&mut files, paths);
    }
    let mut files = recordings::choose(loader, files, &mut source)?;
    check_at_most_one("atlases or pipelines", files.iter().map(|file| pipeline(&file.id)))?;

    let stems: Vec<String> = files.iter().map(|file| file.id.clone()).collect();
    for (file, id) in files.iter_mut().zip(short_ids(&stems, &["sub", "ses"])) {
        file.id = id;
    }
    scans::read(loader, FileKind::new("BIDS", content), &files, source).map(Some)
}

/// Each with its stem as the ID.
fn files_ending_in(ending: &str, paths: &[PathBuf]) -> Vec<ScanFile> {
    let file = |path: &PathBuf| {
        let name = split_name(path);
        let description = ids::entity(&name.stem, "desc").unwrap_or_default().to_lowercase();
        // Elsewhere, such a name may be of the user's own making.
        let is_in_tree = path.ancestors().skip(1).take(2).any(|folder| folder.ends_with("func"));
        let is_data = name.stem.starts_with("sub-")
            && name.stem.ends_with(ending)
            && (name.extension == "tsv" || is_in_tree && name.extension != "nii")
            && !NUISANCES.iter().any(|word| description.starts_with(word));
        is_data.then(|| ScanFile { name: scan_name(&name.stem), ..ScanFile::new(name.stem, path) })
    };
    scans::in_preferred_formats(paths.iter().filter_map(file))
}

fn add_outliers(files: &mut [ScanFile], paths: &[PathBuf]) {
    let is_outliers =
        |path: &&PathBuf| stem(path).ends_with("_outliers") && extension(path) == "tsv";
    let key = |path: &Path| (path.parent().map(Path::to_owned), scan_name(&stem(path)));
    let outliers: HashMap<_, _> =
        paths.iter().filter(is_outliers).map(|path| (key(path), path)).collect();
    for file in files {
        file.outliers = outliers.get(&key(&file.path)).map(|&path| path.clone());
    }
}

/// From the entities of a file's name or of a whole path.
pub fn scan_name(path: &str) -> ScanName {
    ScanName::parse(&with_entities(path, &SCAN_ENTITIES))
}

/// For each name or path, an ID of the entities that are `always` wanted and those that vary.
pub fn short_ids(paths: &[String], always: &[&str]) -> Vec<String> {
    let varies = |key: &str| {
        paths.iter().map(|path| ids::entity(path, key)).collect::<HashSet<_>>().len() > 1
    };
    let mut keys = SCAN_ENTITIES.to_vec();
    keys.retain(|key| always.contains(key) || varies(key));
    paths.iter().map(|path| with_entities(path, &keys)).collect()
}

fn with_entities(path: &str, keys: &[&str]) -> String {
    let entity = |key: &&str| Some(format!("{key}-{}", ids::entity(path, key)?));
    keys.iter().filter_map(entity).collect::<Vec<_>>().join("_")
}

/// A file's name without the entities of its scan, which leaves the atlas and the processing.
fn pipeline(name: &str) -> String {
    let names_scan =
        |part: &str| part.split_once('-').is_some_and(|(key, _)| SCAN_ENTITIES.contains(&key));
    name.split('_').filter(|part| !names_scan(part)).collect::<Vec<_>>().join("_")
}
