//! What subtypes are like, and whether they are found again.

use crate::base::list;
use crate::report::page::{Page, Table};
use crate::report::words::figure;
use crate::results::{
    Biclustering, Profile, Recurrence, ScoreColumn, Subtypes, TraitSummary, TraitTest,
};
use crate::study::bicluster::LEAST_AGREEMENT;

pub fn section(page: &mut Page, result: &Biclustering) {
    let Some(subtypes) = &result.subtypes else { return };
    page.heading("Subtypes");
    profiles(page, &subtypes.profiles, &result.columns);
    traits(page, subtypes);
    let rule = format!(
        "Agreement is a multiple correlation with the other fit's biclusters. A bicluster is found \
         if that over people is {LEAST_AGREEMENT} or more, and either that over edges is too or \
         its edges overlap its partner's at p \u{2264} 0.05."
    );
    if let Some(halves) = &result.replication {
        let [discovery, replication] = [&halves.discovery, &halves.replication]
            .map(|half| format!("{} scans: {}", half.count, list(&half.levels)));
        let caption = format!(
            "Discovery ({discovery}) against replication ({replication}), by {}. {rule} \
             Discovery must also hold the bicluster itself, and an unstable one is never found.",
            halves.column
        );
        page.table(&caption, recurrences(&halves.biclusters));
    }
    if let Some(controls) = &result.controls {
        let whom = list(&controls.sample.levels);
        let caption = format!("Against a fit on {} scans of {whom}. {rule}", controls.sample.count);
        page.table(&caption, recurrences(&controls.biclusters));
    }
}

fn name(subtype: usize) -> String {
    if subtype == 0 { "none".into() } else { subtype.to_string() }
}

fn profiles(page: &mut Page, profiles: &[Profile], columns: &[ScoreColumn]) {
    let mut table = Table::of(profiles)
        .column("Subtype", |profile| name(profile.subtype))
        .column("People", |profile| profile.count);
    for (position, column) in columns.iter().enumerate() {
        let mean = |profile: &Profile| profile.means.get(position).copied().unwrap_or(f64::NAN);
        table = table.figures(&format!("Mean {}", column.name), mean);
    }
    page.table("Each person's strongest bicluster, leaving out unstable ones.", table);
}

fn traits(page: &mut Page, subtypes: &Subtypes) {
    let (Some(summaries), Some(tests)) = (&subtypes.traits, &subtypes.trait_tests) else { return };
    let Some(first) = summaries.first() else { return };
    let lines = summaries.iter().filter(|line| line.subtype == first.subtype);
    let mut table = Table::of(lines).column("", |line| match line.level.as_str() {
        "" => line.column.clone(),
        level => format!("{}: {level}", line.column),
    });
    for &Profile { subtype, .. } in &subtypes.profiles {
        let cell = |line: &TraitSummary| {
            let is_wanted = |own: &&TraitSummary| {
                own.subtype == subtype && own.column == line.column && own.level == line.level
            };
            summaries.iter().find(is_wanted).map(cell).unwrap_or_default()
        };
        table = table.column(&format!("Subtype {}", name(subtype)), cell);
    }
    page.table("Each subtype's mean \u{b1} standard deviation, or count and share.", table);
    let table = Table::of(tests)
        .column("", |test: &TraitTest| &test.column)
        .column("Scans", |test| test.tested)
        .column("Adjusted for", |test| list(&test.adjusted_for))
        .column("Test", |test| format!("{} = {}", test.test, figure(test.statistic)))
        .figures("p", |test| test.p_value)
        .figures("q (FDR)", |test| test.q_value);
    page.table("Whether each column differs between the subtypes.", table);
}

fn cell(summary: &TraitSummary) -> String {
    match summary.count {
        0 => "0".into(),
        _ if summary.level.is_empty() => {
            format!("{} \u{b1} {}", figure(summary.mean), figure(summary.spread))
        }
        count => format!("{count} ({:.0}%)", 100.0 * summary.share),
    }
}

fn recurrences(rows: &[Recurrence]) -> Table<'_, Recurrence> {
    Table::of(rows)
        .column("Bicluster", |row| row.bicluster)
        .figures("Jaccard", |row| row.jaccard)
        .figures("Chance", |row| row.chance)
        .figures("p", |row| row.p_value)
        .figures("Agreement, people", |row| row.agreement)
        .figures("Agreement, edges", |row| row.edge_agreement)
        .column("Found", |row| if row.found { "yes" } else { "no" })
}
