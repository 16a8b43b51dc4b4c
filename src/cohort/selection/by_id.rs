//! Choosing people by their IDs, in `include` and in `where`.

use std::collections::{HashMap, HashSet};

use super::{Equality, unquoted};
use crate::base::{Result, bad_data, list};
use crate::cohort::column::{ID_NAMES, normalised};
use crate::cohort::{Cohort, Scan, ids};

struct Listed<'a> {
    by_scan: Vec<bool>,
    /// The IDs that no scan has.
    unknown: Vec<&'a str>,
}

impl Cohort {
    pub(super) fn keep_only(&mut self, wanted: &[String]) -> Result<()> {
        let Listed { by_scan, unknown } = self.find_listed(wanted.iter().map(String::as_str));
        if unknown.len() == wanted.len() {
            return Err(bad_data!(
                "No ID in 'include' ({}) is one of the data's, such as {}.",
                list(unknown),
                self.scans[0].id
            ));
        }
        if !unknown.is_empty() {
            self.warn(format!(
                "IDs in 'include' with no data ({}): {}.",
                unknown.len(),
                list(unknown)
            ));
        }
        self.exclude("named in 'include'", |row, _| {
            (!by_scan[row]).then(|| "not in 'include'".into())
        });
        Ok(())
    }

    /// Looks IDs up among the scans and their people. Where two IDs differ only in punctuation or
    /// case, the spelling must be exact.
    fn find_listed<'a>(&self, wanted: impl Iterator<Item = &'a str>) -> Listed<'a> {
        let mut rows_by_key: HashMap<String, Vec<(usize, &str)>> = HashMap::new();
        let mut by_number: HashMap<String, Vec<(usize, &str)>> = HashMap::new();
        for (row, scan) in self.scans.iter().enumerate() {
            for id in [&scan.id].into_iter().chain(&scan.known_as) {
                rows_by_key.entry(ids::loose_key(id)).or_default().push((row, id));
            }
            if let Some(number) = ids::number_after_words(own_id(scan)) {
                by_number.entry(number).or_default().push((row, own_id(scan)));
            }
        }
        let mut listed = Listed { by_scan: vec![false; self.size()], unknown: Vec::new() };
        for id in wanted {
            let key = ids::loose_key(id);
            let mut rows =
                rows_by_key.get(&key).or(by_number.get(&key)).cloned().unwrap_or_default();
            if rows.iter().any(|&(_, spelling)| spelling != rows[0].1) {
                rows.retain(|&(_, spelling)| spelling == id);
            }
            if rows.is_empty() {
                listed.unknown.push(id);
            }
            for (row, _) in rows {
                listed.by_scan[row] = true;
            }
        }
        listed
    }

    /// Whether a name means the IDs, which are no column of the cohort.
    pub(super) fn is_id_heading(&self, name: &str) -> bool {
        let name = normalised(name);
        let is_usual = ID_NAMES.contains(&name.as_str()) && self.find_column(&name).is_err();
        is_usual || self.record.id_headings.iter().any(|heading| normalised(heading) == name)
    }

    /// Who has any, or none, of the IDs `A|B|...`. One that nobody has is most likely mistyped.
    pub(super) fn has_id(&self, alternatives: &str, equality: Equality) -> Result<Vec<bool>> {
        let Listed { by_scan, unknown } = self.find_listed(unquoted(alternatives));
        let left_out: HashSet<String> = (self.record.excluded.iter().map(|scan| &scan.id))
            .chain(&self.record.rows_without_data)
            .map(|id| ids::loose_key(id))
            .collect();
        if let Some(id) = unknown.iter().find(|id| !left_out.contains(&ids::loose_key(id))) {
            return Err(bad_data!("Nobody has the ID '{id}'. IDs are like {}.", self.scans[0].id));
        }
        Ok(by_scan
            .into_iter()
            .map(|is_listed| is_listed == (equality == Equality::AnyOf))
            .collect())
    }
}

pub(super) fn own_id(scan: &Scan) -> &str {
    scan.known_as.as_ref().unwrap_or(&scan.id)
}
