//! Which labels a permutation may swap.
//!
//! Three things move, always within a fold and a site: whole families, people within their family,
//! and scans within their person. A level at which the label does not vary changes nothing, so one
//! scheme serves unrelated people, siblings, repeated scans and any mix of them.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use super::Cohort;
use super::folds::{Kinship, Person};
use crate::base::Key;

/// So many permutations are tried to see whether the labels can move.
const TRIALS: usize = 200;
/// Where more than this share of them change nothing, no p-value can reach 0.05.
const MOST_UNCHANGED: f64 = 0.05;

pub struct Exchange {
    /// Exchangeability blocks: families with the same fold, size and sites.
    blocks: Vec<Vec<Family>>,
    /// Each row's site.
    sites: Vec<usize>,
}

/// A family as a permutation sees it.
struct Family {
    /// Its people, in groups whose scans come from the same sites. Each person's scans are in the
    /// order of their sites.
    alike: Vec<Vec<Person>>,
}

impl Exchange {
    /// `folds` gives each row's fold.
    pub fn new(cohort: &Cohort, kinship: &Kinship, folds: &[usize]) -> Self {
        let sites = cohort.sites().codes;
        let sites_of =
            |person: &Person| -> Vec<usize> { person.iter().map(|&row| sites[row]).collect() };
        let mut blocks: BTreeMap<_, Vec<Family>> = BTreeMap::new();
        for family in &kinship.families {
            let mut people = family.clone();
            for person in &mut people {
                person.sort_by_key(|&row| sites[row]);
            }
            people.sort_by_key(sites_of);
            let fold = folds[people[0][0]];
            let layout: Vec<_> = people.iter().map(sites_of).collect();
            let alike = people.chunk_by(|a, b| sites_of(a) == sites_of(b)).map(<[_]>::to_vec);
            blocks.entry((fold, layout)).or_default().push(Family { alike: alike.collect() });
        }
        Self { blocks: blocks.into_values().collect(), sites }
    }

    /// For each row, the row whose label it takes.
    pub fn permutation(&self, key: Key) -> Vec<usize> {
        let mut random = key.generator();
        let mut sources = vec![0; self.sites.len()];
        let mut givers: Vec<&Person> = Vec::new();
        let mut given: Person = Vec::new();
        for families in &self.blocks {
            let mut donors: Vec<&Family> = families.iter().collect();
            donors.shuffle(&mut random);
            let own_groups = families.iter().flat_map(|family| &family.alike);
            let donor_groups = donors.iter().flat_map(|donor| &donor.alike);
            for (takers, donor_group) in own_groups.zip(donor_groups) {
                givers.extend(donor_group);
                givers.shuffle(&mut random);
                for (taker, giver) in takers.iter().zip(givers.drain(..)) {
                    given.clone_from(giver);
                    for at_one_site in given.chunk_by_mut(|&a, &b| self.sites[a] == self.sites[b]) {
                        at_one_site.shuffle(&mut random);
                    }
                    for (&to, &from) in taker.iter().zip(&given) {
                        sources[to] = from;
                    }
                }
            }
        }
        sources
    }

    /// Whether enough of these labels can move for a test.
    pub fn can_test(&self, labels: &[f64]) -> bool {
        let changes_nothing = |&trial: &usize| {
            let sources = self.permutation(Key(0).at(trial));
            sources.iter().zip(labels).all(|(&source, &label)| labels[source] == label)
        };
        let unchanged = (0..TRIALS).filter(changes_nothing).count();
        unchanged as f64 <= MOST_UNCHANGED * TRIALS as f64
    }
}
