//! What was read, who was left out, and how the groups compare.

use crate::report::page::{Page, Table};
use crate::report::words::{Participants, figure};
use crate::results::{Demographic, Header};

/// Of warnings, and of scans that were left out.
const ITEMS_SHOWN: usize = 5;

pub fn section(page: &mut Page, people: &Participants, demographics: &[Demographic]) {
    let Header { data, warnings, excluded, matching, .. } = people.header;
    page.heading("Data");
    page.paragraph(format!("Read as {}. {}", data.layouts.join("; "), data.assumptions.join(" ")));
    if data.flow.len() > 1 {
        let steps = Table::of(&data.flow)
            .column("Step", |step| &step.step)
            .column("Remaining", |step| step.remaining);
        page.table("Scans that remain after each step.", steps);
    }
    if let Some(sample) = matching {
        let balance = Table::of(&sample.balance)
            .column("", |row| &row.column)
            .figures("Before", |row| row.before)
            .figures("After", |row| row.after);
        page.table(
            "Standardised differences between the classes, before and after matching.",
            balance,
        );
    }
    page.table(
        "Demographics: mean \u{b1} standard deviation, or counts.",
        demographics_table(demographics, people),
    );
    page.items(first_few(warnings.clone()));
    let reasons = excluded.iter().map(|scan| format!("Left out: {} ({}).", scan.id, scan.reason));
    page.items(first_few(reasons.collect()));
}

fn demographics_table<'a>(
    rows: &'a [Demographic],
    people: &Participants,
) -> Table<'a, Demographic> {
    let mut groups = people.class_names();
    if groups.is_empty() {
        groups.push("Everyone".into());
    }
    let mut table = Table::of(rows).column("", |row| &row.column);
    for (position, group) in groups.iter().enumerate() {
        table = table.column(group, |row| row.groups.get(position).map_or("", String::as_str));
    }
    table
        .column("Missing", |row| row.missing)
        .column("Test", |row| format!("{} = {}", row.test, figure(row.statistic)))
        .figures("p", |row| row.p_value)
}

fn first_few(mut items: Vec<String>) -> Vec<String> {
    let hidden = items.len().saturating_sub(ITEMS_SHOWN);
    if hidden > 0 {
        items.truncate(ITEMS_SHOWN);
        items.push(format!("{hidden} more are in result.json."));
    }
    items
}
