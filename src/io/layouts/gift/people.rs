//! GIFT only numbers its subjects. Their IDs are found in the paths of the scans that it was given.

use std::collections::HashSet;

use crate::cohort::ids;
use crate::io::value::Value;

/// Each subject's ID from `sesInfo`: the BIDS subject, or else what sets the paths apart.
pub fn subject_ids(parameters: &Value) -> Option<Vec<String>> {
    let sessions = parameters.field("numOfSess").and_then(Value::scalar);
    let sessions = sessions.map_or(1, |count| (count as usize).max(1));
    let inputs = parameters.field("inputFiles")?.fields("name");
    let paths: Vec<String> =
        inputs.iter().step_by(sessions).map(|names| names.first_text()).collect();
    bids_ids(&paths, false).or_else(|| bids_ids(&paths, true)).or_else(|| differing_parts(&paths))
}

fn are_distinct(ids: &[String]) -> bool {
    !ids.is_empty() && ids.iter().collect::<HashSet<_>>().len() == ids.len()
}

/// `sub-1` or `sub-1_ses-2`, if every path has such an ID and no two have the same.
fn bids_ids(paths: &[String], with_session: bool) -> Option<Vec<String>> {
    let mut subjects = Vec::new();
    for path in paths {
        let mut id = format!("sub-{}", ids::entity(path, "sub")?);
        if with_session && let Some(session) = ids::entity(path, "ses") {
            id += &format!("_ses-{session}");
        }
        subjects.push(id);
    }
    are_distinct(&subjects).then_some(subjects)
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
