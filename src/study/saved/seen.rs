//! A Bloom filter of the scans and IDs whose labels shaped a model. It holds no data, and has the
//! same size for any cohort, yet keeps those scans out of later scores.
//!
//! Every constant here is part of the model format.

use crate::base::Key;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Scan};

const FILTER_BYTES: usize = 1 << 16;
/// With these, a filter of 10,000 people takes a stranger for one of them once in 160,000 times.
const BITS_PER_ENTRY: usize = 12;
/// With fewer edges than this, their order is too little to tell people apart.
const FEWEST_EDGES_TO_COMPARE: usize = 200;

/// The roots of the keys of a scan's exact values, of the order of its edges, and of an ID.
const EXACT: Key = Key(0);
const ORDER: Key = Key(1);
const NAME: Key = Key(2);

pub struct SeenFilter(Vec<u8>);

impl SeenFilter {
    pub fn of<'a>(scans: impl IntoIterator<Item = &'a Scan>) -> Self {
        let mut bytes = vec![0; FILTER_BYTES];
        for scan in scans {
            for bit in bits(data_key(scan)).chain(bits(name_key(scan))) {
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

    pub fn knows_id_of(&self, scan: &Scan) -> bool {
        self.holds(name_key(scan))
    }

    /// For each scan, whether its data, or that of the same person or family, is in the filter.
    pub fn seen_by_scan(&self, cohort: &Cohort) -> Vec<bool> {
        let mut seen = vec![false; cohort.size()];
        for family in &Kinship::of(cohort).families {
            let rows = family.concat();
            if rows.iter().any(|&row| self.holds(data_key(&cohort.scans[row]))) {
                for row in rows {
                    seen[row] = true;
                }
            }
        }
        seen
    }
}

/// A hash of a scan's data: of which edge is larger in each of a hundred or so pairs of neighbours,
/// since rounding seldom changes that, or of the exact values if the edges are few.
fn data_key(scan: &Scan) -> Key {
    let edges = &scan.data.edges;
    if edges.len() < FEWEST_EDGES_TO_COMPARE {
        return edges.iter().fold(EXACT, |key, value| key.at(value.to_bits() as usize));
    }
    let pairs = edges.chunks_exact(2).step_by(edges.len() / FEWEST_EDGES_TO_COMPARE);
    pairs.fold(ORDER, |key, pair| key.at(usize::from(pair[0] < pair[1])))
}

fn name_key(scan: &Scan) -> Key {
    NAME.of(&scan.person)
}

/// The positions of an entry's bits.
fn bits(key: Key) -> impl Iterator<Item = usize> {
    (0..BITS_PER_ENTRY).map(move |number| {
        let Key(hash) = key.at(number);
        hash as usize % (8 * FILTER_BYTES)
    })
}
