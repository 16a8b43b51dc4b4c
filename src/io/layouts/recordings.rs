//! Which of a source's recordings are read: one task unless more are asked for, and each time
//! point once. This is the same for every layout.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::loader::{Loader, Tasks};
use crate::base::{Result, bad_data, list};
use crate::cohort::{RawScan, ScanName, Source, ids};

const REST: [&str; 3] = ["rest", "resting", "restingstate"];

/// A scan or a run, before or after it is read.
pub trait Recording {
    fn name(&self) -> &ScanName;
    fn into_files(self) -> Vec<PathBuf>;
    /// Whether a file says which of its frames to leave out.
    fn is_censored(&self) -> bool {
        false
    }
}

impl Recording for RawScan {
    fn name(&self) -> &ScanName {
        &self.name
    }

    fn into_files(self) -> Vec<PathBuf> {
        self.files
    }
}

/// The recordings to use. The others are accounted for in `source`.
pub fn choose<R: Recording>(loader: &Loader, all: Vec<R>, source: &mut Source) -> Result<Vec<R>> {
    let chosen = of_wanted_tasks(loader.tasks, all, source)?;
    let doubles = doubles(&chosen, loader.separate_runs)?;
    let (doubles, chosen): (Vec<_>, Vec<_>) =
        chosen.into_iter().enumerate().partition(|(position, _)| doubles.contains(position));
    let files = doubles.into_iter().flat_map(|(_, double)| double.into_files());
    source.pass_over("as runs and their concatenation hold the same frames", files.collect());
    Ok(chosen.into_iter().map(|(_, recording)| recording).collect())
}

/// Fails if sources are of different atlases, or unasked of different tasks.
pub fn check_pooled(sources: &[Source], wanted: Tasks) -> Result<()> {
    let first_scans = || sources.iter().filter_map(|source| source.scans.first());
    let atlas_of = |scan: &RawScan| {
        ["atlas", "seg"]
            .into_iter()
            .find_map(|key| ids::entity(&scan.origin, key))
            .map(str::to_lowercase)
    };
    let atlases: BTreeSet<String> = first_scans().filter_map(atlas_of).collect();
    if atlases.len() > 1 {
        return Err(bad_data!(
            "The sources are of different atlases: {}. Pool only one.",
            list(atlases)
        ));
    }
    let tasks: BTreeSet<String> =
        first_scans().filter_map(|scan| scan.name.task.as_deref().map(task_key)).collect();
    if tasks.len() > 1 && matches!(wanted, Tasks::Usual) {
        return Err(bad_data!(
            "The sources are of different tasks: {}. To pool them, set task=all, or to tell them \
             apart, label=task.",
            list(tasks)
        ));
    }
    Ok(())
}

/// The same for the spellings of one task.
fn task_key(task: &str) -> String {
    let task = task.to_lowercase();
    if REST.contains(&task.as_str()) { REST[0].into() } else { task }
}

fn of_wanted_tasks<R: Recording>(
    wanted: Tasks,
    all: Vec<R>,
    source: &mut Source,
) -> Result<Vec<R>> {
    let tasks: BTreeSet<String> =
        all.iter().filter_map(|one| one.name().task.as_deref()).map(task_key).collect();
    let find = |name: &str| tasks.get(&task_key(name));
    let kept_tasks: Vec<&String> = match wanted {
        Tasks::All => return Ok(all),
        Tasks::Usual if tasks.len() < 2 => return Ok(all),
        Tasks::Usual => vec![find(REST[0]).ok_or_else(|| {
            bad_data!(
                "There are several tasks or conditions: {}. Choose with 'task'; to pool them, set \
                 task=all, or to tell them apart, label=task.",
                list(&tasks)
            )
        })?],
        Tasks::Named(names) => {
            let unknown =
                |name| bad_data!("There is no task '{name}'. There are: {}.", list(&tasks));
            names
                .iter()
                .map(|name| find(name).ok_or_else(|| unknown(name)))
                .collect::<Result<_>>()?
        }
    };
    let is_kept = |one: &R| {
        one.name().task.as_ref().is_some_and(|task| kept_tasks.contains(&&task_key(task)))
    };
    let (kept, others): (Vec<R>, Vec<R>) = all.into_iter().partition(is_kept);
    if !others.is_empty() {
        source.assumptions.push(format!(
            "Of the tasks {}, only {} was read; 'task' chooses.",
            list(&tasks),
            list(&kept_tasks)
        ));
        warn_of_lost(
            &kept,
            &others,
            |name| name.person.clone(),
            "People with only other tasks",
            source,
        );
        source.pass_over("for their task", others.into_iter().flat_map(R::into_files).collect());
    }
    Ok(kept)
}

/// Warns of the scans that only another kind of file has.
pub fn warn_of_other_kinds<R: Recording>(kept: &[R], others: &[R], source: &mut Source) {
    let scan = |name: &ScanName| match &name.session {
        Some(session) => format!("{} (session {session})", name.person),
        None => name.person.clone(),
    };
    warn_of_lost(kept, others, scan, "Scans with only another kind of file", source);
}

/// Warns of what `describe` finds among the `others` and not among the `kept`.
fn warn_of_lost<R: Recording>(
    kept: &[R],
    others: &[R],
    describe: impl Fn(&ScanName) -> String,
    what: &str,
    source: &mut Source,
) {
    let present: HashSet<String> = kept.iter().map(|one| describe(one.name())).collect();
    let described = others.iter().map(|one| describe(one.name()));
    let lost: BTreeSet<String> = described.filter(|one| !present.contains(one)).collect();
    if !lost.is_empty() {
        source.warnings.push(format!("{what}, not read ({}): {}.", lost.len(), list(lost)));
    }
}

/// The positions of recordings whose frames another has too. A concatenation goes before its runs,
/// since the tool made its own matrices from it, unless only the runs can be censored.
fn doubles<R: Recording>(recordings: &[R], separate_runs: bool) -> Result<HashSet<usize>> {
    let mut sessions: HashMap<ScanName, Vec<usize>> = HashMap::new();
    for (position, recording) in recordings.iter().enumerate() {
        sessions.entry(recording.name().without_run()).or_default().push(position);
    }
    let mut doubles = HashSet::new();
    for positions in sessions.values() {
        for &whole in positions {
            let name = recordings[whole].name();
            let mut runs = positions.clone();
            runs.retain(|&run| is_part_of(recordings[run].name(), name));
            let names: Vec<&ScanName> = runs.iter().map(|&run| recordings[run].name()).collect();
            if !is_concatenation(&names) {
                continue;
            }
            let runs_are_censored = runs.iter().any(|&run| recordings[run].is_censored());
            match (separate_runs, recordings[whole].is_censored(), runs_are_censored) {
                (true, true, false) => {
                    return Err(bad_data!(
                        "The runs of {} have no outliers files of their own, so only their \
                         concatenation can be censored. Leave out 'separate_runs'.",
                        name.person
                    ));
                }
                (true, ..) | (_, false, true) => doubles.extend([whole]),
                _ => doubles.extend(runs),
            }
        }
    }
    Ok(doubles)
}

fn is_part_of(run: &ScanName, whole: &ScanName) -> bool {
    run.run.len() > whole.run.len() && whole.run.iter().all(|part| run.run.contains(part))
}

/// Whether a file beside these runs joins them. `P1` beside `P1_run2` is run 1, but a BIDS tool may
/// have joined later runs after the first had failed.
fn is_concatenation(runs: &[&ScanName]) -> bool {
    let is_first = |part: &String| ids::tokens(part).last().is_some_and(|number| number == "1");
    let are_bids = runs.len() > 1 && runs[0].person.starts_with("sub-");
    are_bids || runs.iter().flat_map(|name| &name.run).any(is_first)
}
