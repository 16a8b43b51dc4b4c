//! Settles each row's person and ID, once the tables have spelt them.

use std::collections::{HashMap, HashSet};

use super::{Placed, Sheet};
use crate::base::{Result, bad_data, list};
use crate::cohort::options::SharedIds;
use crate::cohort::pooling::{self, Spelling};
use crate::cohort::{RawScan, Record, ScanName, Source, likeness};

/// Nobody studies one person, so this many IDs with a single stem are of several.
const FEWEST_SCANS_OF_A_STUDY: usize = 5;

impl Sheet {
    /// Makes one person of all who may be one, and gives every scan an ID of its own.
    pub(super) fn settle_people(
        &mut self,
        sources: &[Source],
        scans: &[Placed],
        shared_ids: SharedIds,
        record: &mut Record,
    ) -> Result<()> {
        self.part_a_lone_person();
        let are_shared = shared_ids == SharedIds::Same;
        self.unite_spellings(sources, scans, are_shared);
        if are_shared {
            self.unite_alike_scans(sources, scans, record);
        }
        let shared = self.people_in_several_sources(scans);
        if !shared.is_empty() && !pooling::are_occasions(sources) {
            record.warnings.push(format!(
                "{} people are in several sources ({}), and each stays in one fold. If these are \
                 different people, set shared_ids=different.",
                shared.len(),
                list(&shared)
            ));
        }
        self.prefix_equal_ids(scans);
        self.check_ids_differ(scans)
    }

    /// In `Study1_V1`, `Study1_V2` and so on, what passed for a session is the person.
    fn part_a_lone_person(&mut self) {
        let is_lone = self.rows.iter().all(|row| row.person == self.rows[0].person);
        if is_lone && self.rows.len() >= FEWEST_SCANS_OF_A_STUDY {
            for row in self.rows.iter_mut().filter(|row| row.known_as.is_some()) {
                row.person = ScanName::sure_person(&row.id);
                row.known_as = Some(row.person.clone());
            }
        }
    }

    /// Positions, and IDs that are said not to be shared, name a person only within their source.
    fn unite_spellings(&mut self, sources: &[Source], scans: &[Placed], are_shared: bool) {
        let mut people = Vec::new();
        for (row, placed) in self.rows.iter().zip(scans) {
            let is_local = sources.len() > 1 && (row.known_as.is_none() || !are_shared);
            people.push(match is_local {
                true => format!("{}/{}", placed.source.name, row.person),
                false => row.person.clone(),
            });
        }
        let spelling = |(person, placed): (&'_ String, &Placed)| Spelling {
            person: person.clone(),
            source: placed.source_number,
            occasion: placed.scan.name.occasion(),
        };
        let spellings: Vec<Spelling> = people.iter().zip(scans).map(spelling).collect();
        let first_spellings = pooling::first_spellings(&spellings);
        for ((row, own), first) in self.rows.iter_mut().zip(people).zip(first_spellings) {
            row.person = if are_shared && row.known_as.is_some() { first.into() } else { own };
        }
    }

    /// Where IDs say nothing or too little, the scans themselves show who is one person.
    fn unite_alike_scans(&mut self, sources: &[Source], scans: &[Placed], record: &mut Record) {
        let rows_of =
            |source: usize| scans.iter().filter(move |placed| placed.source_number == source);
        let is_unnamed =
            |source: usize| rows_of(source).all(|placed| self.rows[placed.row].known_as.is_none());
        let first_row = |source: usize| rows_of(source).next().map_or(0, |placed| placed.row);
        let mut sets = Vec::new();
        for later in 1..sources.len() {
            for earlier in (0..later).filter(|&earlier| is_unnamed(earlier) || is_unnamed(later)) {
                let pairs = likeness::pairs_between(&sources[earlier].scans, &sources[later].scans);
                let (earlier_start, later_start) = (first_row(earlier), first_row(later));
                sets.extend(
                    pairs.into_iter().map(|(a, b)| vec![earlier_start + a, later_start + b]),
                );
            }
        }
        if self.rows.iter().all(|row| row.known_as.is_some()) {
            let raw_scans: Vec<&RawScan> = scans.iter().map(|placed| placed.scan).collect();
            let people: Vec<&str> = self.rows.iter().map(|row| row.person.as_str()).collect();
            sets = likeness::sets_with_one_stem(&raw_scans, &people);
            if let Some(example) = sets.first() {
                record.warnings.push(format!(
                    "{} sets of scans have like IDs and like data, such as {}. Each is taken as \
                     one person, and stays in one fold; shared_ids=different keeps them apart.",
                    sets.len(),
                    list(example.iter().map(|&row| &self.rows[row].id))
                ));
            }
        }
        pooling::unite(self.rows.iter_mut().map(|row| &mut row.person).collect(), &sets);
    }

    fn people_in_several_sources(&self, scans: &[Placed]) -> Vec<String> {
        let mut first_sources = HashMap::new();
        let mut listed = HashSet::new();
        let mut shared = Vec::new();
        for (row, placed) in self.rows.iter().zip(scans) {
            let first = *first_sources.entry(&row.person).or_insert(placed.source_number);
            if first != placed.source_number && listed.insert(&row.person) {
                shared.push(row.person.clone());
            }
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
        let mut origins: HashMap<&String, &RawScan> = HashMap::new();
        for (row, Placed { scan, .. }) in self.rows.iter().zip(scans) {
            if let Some(other) = origins.insert(&row.id, scan) {
                return Err(bad_data!(
                    "{} and {} both have the ID '{}'. If they are two atlases or pipelines, point \
                     at one folder or set 'pattern'; otherwise name them like sub-1_ses-2.",
                    other.place(),
                    scan.place(),
                    row.id
                ));
            }
        }
        Ok(())
    }
}
