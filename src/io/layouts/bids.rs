//! BIDS derivatives, as XCP-D writes them: `sub-*/ses-*/func/*_timeseries.tsv` or `*_relmat.tsv`.

use std::collections::HashSet;
use std::path::PathBuf;

use super::loader::{Loader, check_at_most_one};
use super::scans::{self, ScanFile};
use crate::base::Result;
use crate::cohort::{Content, Source, ids};
use crate::io::files::file_name;

/// The endings of data files, in order of preference.
const ENDINGS: [(&str, Content); 3] = [
    ("_timeseries.tsv", Content::Series),
    ("_relmat.tsv", Content::Matrices),
    ("_conmat.tsv", Content::Matrices),
];
/// The entities that tell scans apart.
const SCAN_ENTITIES: &[&str] = &["sub", "ses", "task", "acq", "dir", "run"];

pub fn load(loader: &Loader, paths: &[PathBuf]) -> Result<Option<Source>> {
    for (ending, content) in ENDINGS {
        if !loader.accepts(content) {
            continue;
        }
        let is_data = |name: &str| {
            name.starts_with("sub-") && name.ends_with(ending) && !name.contains("desc-confounds")
        };
        let data: Vec<&PathBuf> = paths.iter().filter(|path| is_data(&file_name(path))).collect();
        if !data.is_empty() {
            return scans::read(loader, "BIDS", &with_ids(&data)?, content, &[]).map(Some);
        }
    }
    Ok(None)
}

/// Each file with an ID made of its subject, its session, and the entities that vary among them.
fn with_ids(paths: &[&PathBuf]) -> Result<Vec<ScanFile>> {
    let names: Vec<String> = paths.iter().map(|path| file_name(path)).collect();
    check_at_most_one("atlases or pipelines", names.iter().map(|name| pipeline(name)))?;
    let varies = |key: &str| {
        names.iter().map(|name| ids::entity(name, key)).collect::<HashSet<_>>().len() > 1
    };
    let mut keys = SCAN_ENTITIES.to_vec();
    keys.retain(|key| ["sub", "ses"].contains(key) || varies(key));
    let mut files = Vec::new();
    for (name, &path) in names.iter().zip(paths) {
        let entity = |key: &&str| Some(format!("{key}-{}", ids::entity(name, key)?));
        let entities: Vec<String> = keys.iter().filter_map(entity).collect();
        files.push(ScanFile { id: entities.join("_"), path: path.clone() });
    }
    Ok(files)
}

/// A file's name without the entities of its scan, which leaves the atlas and the processing.
fn pipeline(name: &str) -> String {
    let names_scan =
        |part: &str| part.split_once('-').is_some_and(|(key, _)| SCAN_ENTITIES.contains(&key));
    name.split('_').filter(|part| !names_scan(part)).collect::<Vec<_>>().join("_")
}
