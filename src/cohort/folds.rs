//! Folds and permutations that respect sites, people and families.

use std::collections::{BTreeMap, HashMap};

use super::{Cohort, Outcome};
use crate::base::{Key, Result, bad_data};

/// Who must stay together: families, each a list of people, each a list of rows, all in ID order.
pub struct Kinship {
    pub families: Vec<Vec<Vec<usize>>>,
    sites: Vec<usize>,
}

impl Kinship {
    pub fn of(cohort: &Cohort) -> Self {
        let (mut people, mut numbers) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for row in cohort.by_id() {
            let number = *numbers.entry(&cohort.scans[row].person).or_insert(people.len());
            people.resize(people.len().max(number + 1), Vec::new());
            people[number].push(row);
        }
        let mut roots: Vec<usize> = (0..people.len()).collect();
        let root = |roots: &[usize], start| {
            std::iter::successors(Some(start), |&at| (roots[at] != at).then(|| roots[at]))
                .last()
                .unwrap_or(start)
        };
        if let Some(column) = cohort.roles.family.map(|family| cohort.column(family)) {
            let mut firsts = HashMap::new();
            for (person, rows) in people.iter().enumerate() {
                for cell in
                    rows.iter().map(|&row| column.cells[row]).filter(|cell| !cell.is_empty())
                {
                    let relative = *firsts.entry(super::column::canonical(cell)).or_insert(person);
                    let (a, b) = (root(&roots, person), root(&roots, relative));
                    roots[a.max(b)] = a.min(b);
                }
            }
        }
        let mut families: BTreeMap<usize, Vec<Vec<usize>>> = BTreeMap::new();
        people.into_iter().enumerate().for_each(|(person, rows)| {
            families.entry(root(&roots, person)).or_default().push(rows)
        });
        Self { families: families.into_values().collect(), sites: cohort.sites().1 }
    }

    /// One scan of each family, among those that pass the test, for tests that assume independence.
    pub fn independent(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.families
            .iter()
            .filter_map(|family| family.iter().flatten().copied().find(|&row| test(row)))
            .collect()
    }

    /// About the given share of the rows, in ID order, as whole families and evenly from the sites.
    pub fn share(&self, share: f64, key: Key) -> Vec<usize> {
        let mut order = key.shuffled(0..self.families.len());
        order.sort_by_key(|&family| self.sites[self.families[family][0][0]]);
        let taken = |&(at, _): &(usize, usize)| {
            ((at + 1) as f64 * share).ceil() > (at as f64 * share).ceil()
        };
        let mut chosen: Vec<usize> =
            order.into_iter().enumerate().filter(taken).map(|(_, family)| family).collect();
        chosen.sort_unstable();
        chosen.into_iter().flat_map(|family| self.families[family].concat()).collect()
    }

    /// Each row's fold, balanced for site and, where classes are given, for class.
    pub fn folds(&self, count: usize, outcome: Option<&Outcome>, key: Key) -> Vec<usize> {
        let class = |row: usize| {
            outcome.filter(|o| !o.classes.is_empty()).map_or(0, |o| o.values[row] as usize)
        };
        let mut families = key.shuffled(self.families.iter().map(|family| family.concat()));
        families.sort_by_key(|rows| {
            (std::cmp::Reverse(rows.len()), class(rows[0]), self.sites[rows[0]])
        });
        let mut folds = vec![0; self.sites.len()];
        let mut sizes: HashMap<(Option<usize>, Option<usize>), Vec<usize>> = HashMap::new();
        let strata = |row: usize| {
            [(Some(class(row)), Some(self.sites[row])), (Some(class(row)), None), (None, None)]
        };
        for rows in families {
            let load = |fold: usize, level: usize| {
                rows.iter()
                    .map(|&row| sizes.get(&strata(row)[level]).map_or(0, |counts| counts[fold]))
                    .sum::<usize>()
            };
            let fold = (0..count)
                .min_by_key(|&fold| {
                    (load(fold, 2) > 0, load(fold, 0), load(fold, 1), load(fold, 2))
                })
                .unwrap_or(0);
            for &row in &rows {
                folds[row] = fold;
                strata(row).into_iter().for_each(|stratum| {
                    sizes.entry(stratum).or_insert_with(|| vec![0; count])[fold] += 1
                });
            }
        }
        folds
    }

    /// Fails if given folds part a person's scans or a family.
    pub fn check_together(&self, folds: &[usize], cohort: &Cohort) -> Result<()> {
        for rows in self.families.iter().map(|family| family.concat()) {
            if let Some(&other) = rows.iter().find(|&&row| folds[row] != folds[rows[0]]) {
                let (a, b) = (&cohort.scans[rows[0]].id, &cohort.scans[other].id);
                return Err(bad_data!(
                    "'{a}' and '{b}' are one person, one family or the same data, yet in different folds. Put them in one fold, or leave one out."
                ));
            }
        }
        Ok(())
    }

    /// Prepares permutations that stay within each fold and site.
    pub fn exchange(&self, folds: &[usize]) -> Exchange {
        let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for family in &self.families {
            let shape =
                |person: &Vec<usize>| person.iter().map(|&row| self.sites[row]).collect::<Vec<_>>();
            let mut people = family.clone();
            people.sort_by_key(shape);
            let shapes: Vec<_> = people.iter().map(shape).collect();
            let alike: Vec<_> =
                people.chunk_by(|a, b| shape(a) == shape(b)).map(<[_]>::to_vec).collect();
            classes.entry((folds[family[0][0]], shapes)).or_default().push(alike);
        }
        Exchange { classes: classes.into_values().collect(), rows: folds.len() }
    }
}

/// People whose scans come from the same sites, each as a list of rows.
type Alike = Vec<Vec<usize>>;

/// Classes of families with the same fold, size and sites, which may swap labels.
pub struct Exchange {
    classes: Vec<Vec<Vec<Alike>>>,
    rows: usize,
}

impl Exchange {
    /// For each row, the row whose label it takes.
    pub fn permutation(&self, key: Key) -> Vec<usize> {
        use rand::seq::SliceRandom;
        let (mut random, mut sources, mut people) =
            (key.generator(), vec![0; self.rows], Vec::new());
        for families in &self.classes {
            let mut donors: Vec<_> = families.iter().collect();
            donors.shuffle(&mut random);
            for (takers, givers) in families.iter().flatten().zip(donors.into_iter().flatten()) {
                people.extend(givers);
                people.shuffle(&mut random);
                takers
                    .iter()
                    .flatten()
                    .zip(people.drain(..).flatten())
                    .for_each(|(&to, &from)| sources[to] = from);
            }
        }
        sources
    }
}
