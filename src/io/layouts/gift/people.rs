//! GIFT only numbers its subjects and sessions. Whose they are is found in the paths of the scans
//! that it was given.

use std::collections::HashSet;
use std::hash::Hash;

use super::names::ScanNumber;
use crate::cohort::{ScanName, ids};
use crate::io::layouts::bids;
use crate::io::value::Value;

/// The inputs of an analysis, from `sesInfo`.
pub struct Inputs {
    session_count: usize,
    /// Subject by subject, each session's ID and name.
    scans: Vec<(String, ScanName)>,
}

impl Inputs {
    pub fn of(parameters: &Value) -> Option<Self> {
        let stated_count = parameters.field("numOfSess").and_then(Value::scalar);
        let session_count = stated_count.map_or(1, |count| (count as usize).max(1));
        let inputs = parameters.field("inputFiles")?.fields("name");
        let paths: Vec<String> = inputs.iter().map(|names| names.first_text()).collect();
        if paths.is_empty() || !paths.len().is_multiple_of(session_count) {
            return None;
        }
        let scans = by_entities(&paths).or_else(|| by_subject(&paths, session_count))?;
        Some(Self { session_count, scans })
    }

    pub fn subject_count(&self) -> usize {
        self.scans.len() / self.session_count
    }

    pub fn scan(&self, ScanNumber { subject, session }: ScanNumber) -> Option<(String, ScanName)> {
        let is_known = (1..=self.subject_count()).contains(&subject)
            && (1..=self.session_count).contains(&session);
        is_known.then(|| self.scans[(subject - 1) * self.session_count + session - 1].clone())
    }
}

/// One of GIFT's sessions of a subject, where nothing else is known of it.
pub fn numbered_session(subject: &str, session: usize, session_count: usize) -> (String, ScanName) {
    let id = if session_count > 1 { format!("{subject}_ses-{session}") } else { subject.into() };
    let name = ScanName::parse(&id);
    (id, name)
}

/// BIDS paths say whether GIFT's sessions are sessions, tasks or runs.
fn by_entities(paths: &[String]) -> Option<Vec<(String, ScanName)>> {
    let names: Vec<ScanName> = paths.iter().map(|path| bids::scan_name(path)).collect();
    let are_bids = paths.iter().all(|path| ids::entity(path, "sub").is_some());
    (are_bids && are_distinct(&names))
        .then(|| bids::short_ids(paths, &["sub"]).into_iter().zip(names).collect())
}

/// By the BIDS subject, or else what sets the subjects' paths apart.
fn by_subject(paths: &[String], session_count: usize) -> Option<Vec<(String, ScanName)>> {
    let first_paths: Vec<String> = paths.iter().step_by(session_count).cloned().collect();
    let bids_subject = |path: &String| Some(format!("sub-{}", ids::entity(path, "sub")?));
    let bids_subjects: Option<Vec<String>> = first_paths.iter().map(bids_subject).collect();
    let subjects = (bids_subjects.filter(|subjects| are_distinct(subjects)))
        .or_else(|| differing_parts(&first_paths))?;
    let sessions = |subject: String| {
        (1..=session_count).map(move |session| numbered_session(&subject, session, session_count))
    };
    Some(subjects.into_iter().flat_map(sessions).collect())
}

fn are_distinct<T: Eq + Hash>(items: &[T]) -> bool {
    items.iter().collect::<HashSet<_>>().len() == items.len()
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
