//! The sections for biclusters.

mod associations;
mod differences;
mod each;
mod overview;
mod subtypes;

use crate::report::page::{Page, Table};
use crate::report::words::Participants;
use crate::results::{ALL_GROUPS, Biclustering, Header, Match};
use crate::stats::positions_where;

pub fn sections(page: &mut Page, people: &Participants, result: &Biclustering) {
    let Some(measures) = &result.analysis.biclusters.measures else { return };
    let groups = Group::all_of(&result.header);
    overview::section(page, result);
    subtypes::section(page, result);
    if let Some(tests) = &result.analysis.groups {
        differences::section(page, people, &groups, measures, tests);
    }
    let unadjusted = measures.unadjusted.as_ref().unwrap_or(&measures.connectivity);
    associations::section(page, people, &groups, unadjusted, result);
    each::sections(page, &groups, &measures.pattern, result);
}

pub fn matches(page: &mut Page, matches: &[Match]) {
    let table = Table::of(matches)
        .column("First", |pair| pair.first)
        .column("Second", |pair| pair.second)
        .figures("Jaccard", |pair| pair.jaccard)
        .figures("Chance", |pair| pair.chance)
        .figures("r", |pair| pair.r)
        .figures("p", |pair| pair.p_value.unwrap_or(f64::NAN));
    let caption = "Each bicluster of the first fit with its partner in the second. They match if \
                   p \u{2264} 0.05.";
    page.table(caption, table);
}

/// The scans of one class.
struct Group<'a> {
    name: &'a str,
    rows: Vec<usize>,
}

impl<'a> Group<'a> {
    /// Each class, or with no classes one group of everyone.
    fn all_of(Header { classes, subjects, .. }: &'a Header) -> Vec<Self> {
        if classes.is_empty() {
            return vec![Self { name: ALL_GROUPS, rows: (0..subjects.ids.len()).collect() }];
        }
        let class_index = subjects.class_index.as_deref().unwrap_or_default();
        let group = |(class, name): (usize, &'a String)| Self {
            name,
            rows: positions_where(class_index, |&scans_class| scans_class == class),
        };
        classes.iter().enumerate().map(group).collect()
    }
}
