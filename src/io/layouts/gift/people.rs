//! GIFT only numbers its subjects. Their IDs are found in the paths of the scans that it was given.

use std::collections::HashSet;

use crate::cohort::ids;
use crate::io::value::Value;

/// Each subject's ID from `sesInfo`: the BIDS subject, or else what sets the paths apart.
pub fn subject_ids(parameters: &Value) -> Option<Vec<String>> {
    let stated_count = parameters.field("numOfSess").and_then(Value::scalar);
    let session_count = stated_count.map_or(1, |count| (count as usize).max(1));
    let inputs = parameters.field("inputFiles")?.fields("name");
    let paths: Vec<String> =
        inputs.iter().step_by(session_count).map(|names| names.first_text()).collect();
    distinct_ids(&paths, bids_subject)
        .or_else(|| distinct_ids(&paths, bids_subject_and_session))
        .or_else(|| differing_parts(&paths))
}

fn are_distinct(ids: &[String]) -> bool {
    !ids.is_empty() && ids.iter().collect::<HashSet<_>>().len() == ids.len()
}

/// Each path's ID, if every path has one and no two have the same.
fn distinct_ids(paths: &[String], id_in: fn(&str) -> Option<String>) -> Option<Vec<String>> {
    let subjects: Vec<String> = paths.iter().map(|path| id_in(path)).collect::<Option<_>>()?;
    are_distinct(&subjects).then_some(subjects)
}

/// Such as `sub-1`.
fn bids_subject(path: &str) -> Option<String> {
    Some(format!("sub-{}", ids::entity(path, "sub")?))
}

/// Such as `sub-1_ses-2`, or the subject alone if the path names no session.
fn bids_subject_and_session(path: &str) -> Option<String> {
    let subject = bids_subject(path)?;
    Some(match ids::entity(path, "ses") {
        Some(session) => format!("{subject}_ses-{session}"),
        None => subject,
    })
}

/// The first level of the paths that differs for everyone, or else all varying levels joined.
fn differing_parts(paths: &[String]) -> Option<Vec<String>> {
    if paths.len() < 2 {
        return None;
    }
    // What follows `.nii` is a volume's number, as in SPM's `rest.nii,1`.
    let split_paths: Vec<Vec<&str>> = paths
        .iter()
        .map(|path| path.split(".nii").next().unwrap_or(path).split(['/', '\\']).collect())
        .collect();
    // Paths of unequal depth are lined up at their ends.
    let depth = split_paths.iter().map(Vec::len).min()?;
    let mut varying_levels = Vec::new();
    for from_end in (1..=depth).rev() {
        let level: Vec<String> =
            split_paths.iter().map(|parts| parts[parts.len() - from_end].to_owned()).collect();
        if are_distinct(&level) {
            return Some(level);
        }
        if level.iter().any(|part| *part != level[0]) {
            varying_levels.push(level);
        }
    }
    let join = |subject: usize| {
        varying_levels.iter().map(|level| level[subject].as_str()).collect::<Vec<_>>().join("_")
    };
    let joined: Vec<String> = (0..paths.len()).map(join).collect();
    are_distinct(&joined).then_some(joined)
}
