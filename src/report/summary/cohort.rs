//! What was read, in words.

use crate::base::list;
use crate::cohort::{Balance, MatchedSample};
use crate::report::words::{Participants, counted};
use crate::results::{FilesPassedOver, Header, Inspection, LevelCount};

pub fn summary(inspection: &Inspection) -> Vec<String> {
    let Inspection { header, site_counts, session_counts, task_counts, .. } = inspection;
    let people = Participants::of(header);
    let mut lines =
        vec![format!("Read {}, as {}.", people.description(), list(&header.data.layouts))];
    if let Some(count) = inspection.people.filter(|&count| count < header.subjects.ids.len()) {
        lines.push(format!("They are of {count} people, each of whom stays in one fold."));
    }
    for (title, counts) in
        [("Sites", site_counts), ("Sessions", session_counts), ("Tasks", task_counts)]
    {
        if let Some(counts) = counts {
            let size = |LevelCount { name, count }: &LevelCount| format!("{name} ({count})");
            lines.push(format!("{title}: {}.", list(counts.iter().map(size))));
        }
    }
    if header.positive.is_some() {
        lines.push(format!("The positive class is {}.", people.positive_class()));
    }
    lines.extend(left_out(header));
    lines.extend(inspection.passed_over.iter().map(passed_over));
    lines.extend(header.data.assumptions.iter().cloned());
    lines
}

pub fn matching(sample: &MatchedSample) -> String {
    let change = |Balance { column, before, after, .. }: &Balance| {
        format!("{column} from {before:.2} to {after:.2}")
    };
    format!(
        "Matching{} kept {} of {} people. Standardised differences went: {}.",
        sample.within.as_ref().map(|site| format!(" within {site}")).unwrap_or_default(),
        sample.people,
        sample.people_before,
        list(sample.balance.iter().map(change))
    )
}

/// A line for each step of the selection.
fn left_out(Header { excluded, data, .. }: &Header) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = excluded.iter();
    for steps in data.flow.windows(2) {
        let count = steps[0].remaining.saturating_sub(steps[1].remaining);
        let scans: Vec<_> = rest.by_ref().take(count).collect();
        let Some(first) = scans.first() else { continue };
        let count = counted(scans.len(), "scan");
        lines.push(if scans.iter().all(|scan| scan.reason == first.reason) {
            format!(
                "Left out {count} ({}): {}.",
                first.reason,
                list(scans.iter().map(|scan| &scan.id))
            )
        } else {
            let reasons = scans.iter().map(|scan| format!("{} ({})", scan.id, scan.reason));
            format!("Left out {count}: {}.", list(reasons))
        });
    }
    lines
}

fn passed_over(FilesPassedOver { reason, files }: &FilesPassedOver) -> String {
    let first = files.first().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
    let example = if files.len() == 1 { ":" } else { ", such as" };
    format!("Passed over {} {reason}{example} {first}.", counted(files.len(), "file"))
}
