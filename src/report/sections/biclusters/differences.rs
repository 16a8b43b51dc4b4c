//! How the classes differ in each bicluster.

use super::Group;
use crate::base::tree::Matrix;
use crate::report::charts::{self, Distribution};
use crate::report::page::{Page, Table};
use crate::report::words::Participants;
use crate::results::{BiclusterMeasures, GroupTests};

pub(super) fn section(
    page: &mut Page,
    people: &Participants,
    groups: &[Group],
    measures: &BiclusterMeasures,
    tests: &GroupTests,
) {
    page.heading("Group differences");
    let group_names: Vec<&str> = groups.iter().map(|group| group.name).collect();
    for (name, title, values) in [
        ("groups_connectivity", "Signed mean connectivity", &measures.connectivity),
        ("groups_pc", "Participation coefficient", &measures.pc),
    ] {
        page.figure(
            name,
            "Median, quartiles and 5th to 95th percentile, for people whose labels the fit did \
             not see.",
            charts::boxes(&distributions(values, groups, &tests.tested), &group_names, title),
        );
    }
    let caption = format!(
        "{} against the rest. One correction covers these tests and those of single edges.",
        people.positive_class()
    );
    let table = Table::of(&tests.tests)
        .column("Bicluster", |row| row.bicluster)
        .column("Measure", |row| row.measure.word())
        .figures("Mean positive", |row| row.test.mean_positive)
        .figures("Mean other", |row| row.test.mean_other)
        .figures("Effect size", |row| row.test.effect_size)
        .figures("p", |row| row.test.p_value)
        .figures("q (FDR)", |row| row.test.q_value);
    page.table(&caption, table);
}

/// The tested scans' values in each bicluster and group, from biclusters x scans.
fn distributions(values: &Matrix, groups: &[Group], is_tested: &[bool]) -> Vec<Distribution> {
    let mut distributions = Vec::new();
    for (number, of_each_scan) in (1..).zip(values.outer_iter()) {
        for (position, group) in groups.iter().enumerate() {
            let tested = group.rows.iter().filter(|&&row| is_tested.get(row) == Some(&true));
            distributions.push(Distribution {
                label: if position == 0 { format!("Bicluster {number}") } else { String::new() },
                group: position,
                values: tested.filter_map(|&row| of_each_scan.get(row).copied()).collect(),
            });
        }
    }
    distributions
}
