//! How columns, such as symptom scores, go with each bicluster's connectivity.

use super::Group;
use crate::base::tree::Matrix;
use crate::report::charts;
use crate::report::page::{Page, Table};
use crate::report::sections::ROWS_SHOWN;
use crate::report::svg::Canvas;
use crate::report::words::{Participants, figure};
use crate::results::{Association, Biclustering, ScoreColumn};
use crate::stats::largest_first;

const ASSOCIATIONS_DRAWN: usize = 4;

/// `connectivity` is biclusters x scans.
pub(super) fn section(
    page: &mut Page,
    people: &Participants,
    groups: &[Group],
    connectivity: &Matrix,
    result: &Biclustering,
) {
    let tests = smallest_p_first(result.analysis.associations.as_deref().unwrap_or_default());
    if tests.is_empty() {
        return;
    }
    page.heading("Associations");
    for (number, test) in (1..).zip(worth_drawing(&tests)) {
        let caption = format!(
            "Unadjusted values. Adjusted, in {}: r = {}, q = {}.",
            people.class_name(&test.group),
            figure(test.r),
            figure(test.q_value)
        );
        let chart = scatter(test, groups, connectivity, &result.columns);
        page.figure(&format!("association_{number}"), &caption, chart);
    }
    let table = Table::of(tests.into_iter().take(ROWS_SHOWN))
        .column("Bicluster", |test| test.bicluster)
        .column("Column", |test| &test.column)
        .column("Group", |test| &test.group)
        .column("Count", |test| test.count)
        .figures("r", |test| test.r)
        .figures("p", |test| test.p_value)
        .figures("q (FDR)", |test| test.q_value);
    page.table("The strongest partial correlations; associations.tsv has all.", table);
}

fn smallest_p_first(tests: &[Association]) -> Vec<&Association> {
    let negated: Vec<f64> = tests.iter().map(|test| -test.p_value).collect();
    largest_first(&negated).into_iter().map(|position| &tests[position]).collect()
}

/// The first few. A figure shows all groups, so each column and bicluster is taken once.
fn worth_drawing<'a>(tests: &[&'a Association]) -> Vec<&'a Association> {
    let mut chosen: Vec<&Association> = Vec::new();
    for &test in tests {
        let is_repeat = chosen
            .iter()
            .any(|earlier| earlier.column == test.column && earlier.bicluster == test.bicluster);
        if !is_repeat && chosen.len() < ASSOCIATIONS_DRAWN {
            chosen.push(test);
        }
    }
    chosen
}

fn scatter(
    test: &Association,
    groups: &[Group],
    connectivity: &Matrix,
    columns: &[ScoreColumn],
) -> Canvas {
    let column = columns.iter().find(|column| column.name == test.column);
    let point = |&scan: &usize| {
        let x = connectivity.get([test.bicluster.checked_sub(1)?, scan])?;
        let y = column?.values.get(scan)?;
        Some([*x, *y])
    };
    let points: Vec<_> = groups
        .iter()
        .map(|group| (group.name, group.rows.iter().filter_map(point).collect()))
        .collect();
    let x_title = format!("Connectivity of bicluster {}", test.bicluster);
    charts::scatter(&points, [&x_title, &test.column])
}
