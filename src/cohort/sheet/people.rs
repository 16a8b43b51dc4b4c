//! Settles each row's person and ID, once the tables have spelt them.

use std::collections::{HashMap, HashSet};

use super::{Placed, Sheet};
use crate::base::{Result, bad_data, list};
use crate::cohort::options::SharedIds;
use crate::cohort::pooling::{self, Spelling};
use crate::cohort::{Record, Source};

impl Sheet {
    /// Makes equal IDs in several sources one person, unless they are said to be different people,
    /// and gives every scan an ID of its own.
    pub(super) fn settle_people(
        &mut self,
        sources: &[Source],
        scans: &[Placed],
        shared_ids: SharedIds,
        record: &mut Record,
    ) -> Result<()> {
        if sources.len() > 1 {
            let shared = self.unite_people(sources, scans, shared_ids);
            if !shared.is_empty() && !pooling::are_occasions(sources) {
                record.warnings.push(format!(
                    "{} people are in several sources ({}), and each stays in one fold. If these \
                     are different people with equal IDs, set shared_ids=different.",
                    shared.len(),
                    list(&shared)
                ));
            }
            self.prefix_equal_ids(scans);
        }
        self.check_ids_differ(scans)
    }

    /// Returns the people who are in several sources.
    fn unite_people(
        &mut self,
        sources: &[Source],
        scans: &[Placed],
        shared_ids: SharedIds,
    ) -> Vec<String> {
        let are_shared = shared_ids == SharedIds::Same;
        let alike = first_alike_sources(sources, are_shared);
        let spellings: Vec<Spelling> = (self.rows.iter().zip(scans))
            .map(|(row, placed)| Spelling { source: placed.source_number, person: &row.person })
            .collect();
        let first_spellings = pooling::first_spellings(&spellings);
        let mut people = Vec::new();
        let mut shared = Vec::new();
        let mut seen_shared = HashSet::new();
        for ((row, own), first) in self.rows.iter().zip(&spellings).zip(first_spellings) {
            let home = match (row.known_as.is_some(), are_shared) {
                (true, true) => first,
                (true, false) => *own,
                (false, _) => Spelling { source: alike[own.source], ..*own },
            };
            if home.source != own.source && seen_shared.insert(home) {
                shared.push(home.person.to_owned());
            }
            let needs_prefix = row.known_as.is_none() || !are_shared;
            let source = &sources[home.source].name;
            let person = home.person;
            people.push(if needs_prefix { format!("{source}/{person}") } else { person.into() });
        }
        for (row, person) in self.rows.iter_mut().zip(people) {
            row.person = person;
        }
        shared
    }

    /// If two sources have a scan's ID, every ID starts with its source's name.
    fn prefix_equal_ids(&mut self, scans: &[Placed]) {
        let mut first_sources = HashMap::new();
        let ids_collide = self.rows.iter().zip(scans).any(|(row, placed)| {
            *first_sources.entry(&row.id).or_insert(placed.source_number) != placed.source_number
        });
        if ids_collide {
            for (row, placed) in self.rows.iter_mut().zip(scans) {
                row.id = format!("{}/{}", placed.source.name, row.id);
            }
        }
    }

    fn check_ids_differ(&self, scans: &[Placed]) -> Result<()> {
        let mut origins = HashMap::new();
        for (row, Placed { scan, .. }) in self.rows.iter().zip(scans) {
            if let Some(other) = origins.insert(&row.id, &scan.origin) {
                return Err(bad_data!(
                    "{other} and {} both have the ID '{}'. Give each scan its own, such as \
                     sub-1_ses-2.",
                    scan.origin,
                    row.id
                ));
            }
        }
        Ok(())
    }
}

/// For each source, the first that has the same people at the same positions, if it has no IDs.
fn first_alike_sources(sources: &[Source], may_be_shared: bool) -> Vec<usize> {
    let first_alike = |(number, source): (usize, &Source)| {
        let is_alike = |earlier: &Source| {
            may_be_shared
                && source.anonymous
                && earlier.anonymous
                && pooling::have_same_people(earlier, source)
        };
        sources[..number].iter().position(is_alike).unwrap_or(number)
    };
    sources.iter().enumerate().map(first_alike).collect()
}
