//! Who is the same person in several sources. A source is the scans of one folder, file or array.

use std::collections::{HashMap, HashSet};

use ndarray::{Array1, ArrayView1};

use super::{RawScan, Source, ids};
use crate::stats::mean;

/// By how many standard errors scans at equal positions must be more alike than others.
const LEAST_RESEMBLANCE: f64 = 3.0;

/// A person as one source spells them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spelling<'a> {
    pub source: usize,
    pub person: &'a str,
}

/// For each of some scans, the first spelling of its person in any source. IDs that differ only in
/// punctuation or case are one person, unless one source has both.
pub fn first_spellings<'a>(scans: &[Spelling<'a>]) -> Vec<Spelling<'a>> {
    let keys: Vec<String> = scans.iter().map(|scan| ids::loose_key(scan.person)).collect();
    let mut in_source = HashMap::new();
    let mut colliding = HashSet::new();
    for (scan, key) in scans.iter().zip(&keys) {
        if *in_source.entry((scan.source, key)).or_insert(scan.person) != scan.person {
            colliding.insert(key);
        }
    }
    let mut first = HashMap::new();
    let first_spelling = |(scan, key): (&Spelling<'a>, &String)| {
        let exact = colliding.contains(key).then_some(scan.person);
        *first.entry((key.clone(), exact)).or_insert(*scan)
    };
    scans.iter().zip(&keys).map(first_spelling).collect()
}

/// Whether the sources hold different sessions or tasks, and so are no sites.
pub fn are_occasions(sources: &[Source]) -> bool {
    let mut sources_by_occasion = HashMap::new();
    sources.iter().enumerate().all(|(number, source)| {
        source.scans.iter().all(|RawScan { name, .. }| {
            let is_known = name.session.is_some() || name.task.is_some();
            let first = sources_by_occasion.entry((&name.session, &name.task)).or_insert(number);
            is_known && *first == number
        })
    })
}

/// Whether two sources without IDs hold the same people in the same order, as a study's first and
/// second scans may. A person's connectivity is like a fingerprint, so the data tells.
pub fn have_same_people(first: &Source, second: &Source) -> bool {
    let count = first.scans.len();
    if count != second.scans.len() || count < 3 {
        return false;
    }
    let first_mean = mean_edges(first);
    let second_mean = mean_edges(second);
    let likeness = |position: usize, other: usize| {
        let own = edges_of(&first.scans[position]) - &first_mean;
        let others = edges_of(&second.scans[other % count]) - &second_mean;
        f64::from(own.dot(&others) / (own.dot(&own) * others.dot(&others)).sqrt())
    };
    // Neighbours are the comparison, since they too may share a site or a group.
    let gain = |position| likeness(position, position) - likeness(position, position + 1);
    let gains: Vec<f64> = (0..count).map(gain).collect();
    let mean_gain = mean(gains.iter().copied());
    let variance = mean(gains.iter().map(|gain| (gain - mean_gain).powi(2)));
    mean_gain > LEAST_RESEMBLANCE * (variance / (count - 1) as f64).sqrt()
}

/// With 0 where missing.
fn edges_of(scan: &RawScan) -> Array1<f32> {
    ArrayView1::from(&scan.data.edges).mapv(|edge| if edge.is_nan() { 0.0 } else { edge })
}

fn mean_edges(source: &Source) -> Array1<f32> {
    let sum = source.scans.iter().map(edges_of).reduce(|sum, edges| sum + edges);
    sum.unwrap_or_default() / source.scans.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_are_one_person_unless_a_source_has_both() {
        let scans = [
            (0, "NDAR_INV7"),
            (0, "1-23"),
            (0, "12-3"),
            (1, "sub-ndarinv7"),
            (1, "12-3"),
            (1, "9"),
        ]
        .map(|(source, person)| Spelling { source, person });
        let people: Vec<&str> = first_spellings(&scans).iter().map(|first| first.person).collect();
        assert_eq!(people, ["NDAR_INV7", "1-23", "12-3", "NDAR_INV7", "12-3", "9"]);
    }
}
