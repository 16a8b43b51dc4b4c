//! A Bloom filter of the scans and IDs whose labels shaped a model. It holds no data, and has the
//! same size for any cohort, yet keeps those scans out of later scores.
//!
//! Every constant here is part of the model format.

use crate::base::Key;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Scan, SharedIds, ids};

const FILTER_BYTES: usize = 1 << 16;
/// With these, a filter of 5,000 people takes a stranger for one of them once in 600,000 times, and
/// one of 10,000 once in 1,000.
const BITS_PER_ENTRY: usize = 12;
/// With fewer edges than this, their order is too little to tell people apart.
const FEWEST_EDGES_TO_COMPARE: usize = 200;

/// The roots of the keys of a scan's exact values, of the order of its edges, of an ID as
/// format 1 spells it, of one without its punctuation and case, and of its number alone.
const EXACT: Key = Key(0);
const ORDER: Key = Key(1);
const NAME: Key = Key(2);
const LOOSE_NAME: Key = Key(3);
const NUMBER: Key = Key(4);

/// How a scan is known to a model: its own, or that of the same person or family.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Seen {
    No,
    ById,
    ByData,
}

pub struct SeenFilter(Vec<u8>);

impl SeenFilter {
    pub fn of(cohort: &Cohort, rows: &[usize]) -> Self {
        let mut bytes = vec![0; FILTER_BYTES];
        for &row in rows {
            let scan = &cohort.scans[row];
            let id = own_id(cohort, scan);
            let number = id.and_then(ids::number_after_words).map(|number| NUMBER.of(&number));
            let keys = [Some(data_key(scan)), id.map(loose_name_key), number];
            for bit in keys.into_iter().flatten().flat_map(bits) {
                bytes[bit / 8] |= 1 << (bit % 8);
            }
        }
        Self(bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == FILTER_BYTES).then(|| Self(bytes.to_vec()))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn holds(&self, key: Key) -> bool {
        bits(key).all(|bit| self.0[bit / 8] & (1 << (bit % 8)) != 0)
    }

    /// As in a table, `NYU_51` is `51`, but it is not `UCLA_51`.
    fn knows(&self, id: &str) -> bool {
        let by_number = match ids::number_after_words(id) {
            Some(number) => LOOSE_NAME.of(&number),
            None => NUMBER.of(&ids::loose_key(id)),
        };
        [loose_name_key(id), by_number, NAME.of(id)].into_iter().any(|key| self.holds(key))
    }

    pub fn seen_by_scan(&self, cohort: &Cohort, shared_ids: SharedIds) -> Vec<Seen> {
        let how_seen = |&row: &usize| {
            let scan = &cohort.scans[row];
            if self.holds(data_key(scan)) {
                Seen::ByData
            } else if shared_ids == SharedIds::Same
                && own_id(cohort, scan).is_some_and(|id| self.knows(id))
            {
                Seen::ById
            } else {
                Seen::No
            }
        };
        let mut seen = vec![Seen::No; cohort.size()];
        for rows in Kinship::of(cohort).rows_by_family() {
            let of_family = rows.iter().map(how_seen).max().unwrap_or(Seen::No);
            for row in rows {
                seen[row] = of_family;
            }
        }
        seen
    }
}

/// Positions and the IDs of simulated people identify nobody.
fn own_id<'a>(cohort: &Cohort, scan: &'a Scan) -> Option<&'a str> {
    scan.known_as.as_deref().filter(|_| !cohort.record.simulated)
}

/// A hash of a scan's data: of which edge is larger in each of a hundred or so pairs of neighbours,
/// since rounding seldom changes that, or of the exact values if the edges are few.
fn data_key(scan: &Scan) -> Key {
    let edges = &scan.data.edges;
    if edges.len() < FEWEST_EDGES_TO_COMPARE {
        return edges.iter().fold(EXACT, |key, value| key.at(value.to_bits() as usize));
    }
    let pairs = edges.as_chunks().0.iter().step_by(edges.len() / FEWEST_EDGES_TO_COMPARE);
    pairs.fold(ORDER, |key, [first, second]| key.at(usize::from(first < second)))
}

fn loose_name_key(id: &str) -> Key {
    LOOSE_NAME.of(&ids::loose_key(id))
}

/// The positions of an entry's bits.
fn bits(key: Key) -> impl Iterator<Item = usize> {
    (0..BITS_PER_ENTRY).map(move |number| {
        let Key(hash) = key.at(number);
        hash as usize % (8 * FILTER_BYTES)
    })
}
