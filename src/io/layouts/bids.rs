//! BIDS derivatives, as XCP-D writes them: `sub-*/ses-*/func/*_timeseries.tsv` or `*_relmat.tsv`.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Loader, named, only_one, plain};
use crate::base::Result;
use crate::cohort::{Content, Source, ids};
use crate::io::file_name;

/// The entities that tell one person's scans apart.
const VISITS: &[&str] = &["ses", "task", "acq", "dir", "run"];

pub fn load(loader: &Loader, files: &[PathBuf]) -> Option<Result<Source>> {
    let kinds = [
        ("_timeseries.tsv", Content::Series),
        ("_relmat.tsv", Content::Matrices),
        ("_conmat.tsv", Content::Matrices),
    ];
    let mut wanted = kinds
        .into_iter()
        .filter(|(_, content)| [Content::Unknown, *content].contains(&loader.reading.content));
    wanted.find_map(|(ending, content)| {
        let is_data = |name: &str| {
            name.starts_with("sub-") && name.ends_with(ending) && !name.contains("desc-confounds")
        };
        let found: Vec<&PathBuf> = files.iter().filter(|path| named(path, is_data)).collect();
        (!found.is_empty()).then(|| read(loader, &found, content))
    })
}

fn read(loader: &Loader, files: &[&PathBuf], content: Content) -> Result<Source> {
    let names: Vec<String> = files.iter().map(|path| file_name(path)).collect();
    let is_own = |part: &&str| {
        part.split_once('-').is_some_and(|(key, _)| key == "sub" || VISITS.contains(&key))
    };
    only_one(
        "atlases or pipelines",
        names
            .iter()
            .map(|name| name.split('_').filter(|part| !is_own(part)).collect::<Vec<_>>().join("_")),
    )?;
    let varies = |key: &&&str| {
        **key == "ses"
            || names.iter().map(|name| ids::entity(name, key)).collect::<HashSet<_>>().len() > 1
    };
    let keys: Vec<&str> = ["sub"].iter().chain(VISITS.iter().filter(varies)).copied().collect();
    let id = |name: &String| {
        keys.iter()
            .filter_map(|key| Some(format!("{key}-{}", ids::entity(name, key)?)))
            .collect::<Vec<_>>()
            .join("_")
    };
    let files: Vec<plain::Named> =
        names.iter().zip(files).map(|(name, &path)| (id(name), path.clone())).collect();
    plain::read(loader, "BIDS", &files, content, &[])
}
