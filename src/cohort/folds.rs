//! Who is related to whom, and folds and samples that keep relatives together.
//!
//! A row is a scan's position in the cohort. A `Key` seeds the random numbers for one purpose.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::column::canonical;
use super::{Cohort, Outcome};
use crate::base::{Key, Result, bad_data};

/// The rows of one person's scans.
pub type Person = Vec<usize>;

/// Who must stay together: families, each a list of people, each a list of rows, all in ID order.
pub struct Kinship {
    pub families: Vec<Vec<Person>>,
    /// Each row's site.
    sites: Vec<usize>,
}

impl Kinship {
    pub fn rows_by_family(&self) -> Vec<Vec<usize>> {
        self.families.iter().map(|family| family.concat()).collect()
    }

    /// For each row, the position of its family.
    pub fn family_numbers(&self) -> Vec<usize> {
        let mut numbers = vec![0; self.sites.len()];
        for (number, family) in self.families.iter().enumerate() {
            for &row in family.iter().flatten() {
                numbers[row] = number;
            }
        }
        numbers
    }

    /// Without a family column, each person is a family.
    pub fn of(cohort: &Cohort) -> Self {
        let people = people_by_id(cohort);
        let relatives = Relatives::new(cohort, &people);
        let mut families: BTreeMap<usize, Vec<Person>> = BTreeMap::new();
        for (person, rows) in people.into_iter().enumerate() {
            families.entry(relatives.first_of_family(person)).or_default().push(rows);
        }
        let sites = cohort.sites().codes;
        Self { families: families.into_values().collect(), sites }
    }

    /// The same with only some of the rows. The others are in no family.
    pub fn among(mut self, is_kept: impl Fn(usize) -> bool) -> Self {
        for family in &mut self.families {
            for person in family.iter_mut() {
                person.retain(|&row| is_kept(row));
            }
            family.retain(|person| !person.is_empty());
        }
        self.families.retain(|family| !family.is_empty());
        self
    }

    /// The row of each family's first eligible scan, for tests that assume independence.
    pub fn independent(&self, is_eligible: impl Fn(usize) -> bool) -> Vec<usize> {
        self.families
            .iter()
            .filter_map(|family| family.iter().flatten().copied().find(|&row| is_eligible(row)))
            .collect()
    }

    /// About the given share of the rows, in ID order, as whole families and evenly from the sites.
    pub fn sample_families(&self, share: f64, key: Key) -> Vec<usize> {
        let mut order = key.shuffled(0..self.families.len());
        order.sort_by_key(|&family| self.sites[first_row(&self.families[family])]);
        // Systematic sampling: a family is taken whenever the quota for those seen so far rises.
        let quota = |seen: usize| (seen as f64 * share).ceil();
        let mut chosen = Vec::new();
        for (seen, family) in order.into_iter().enumerate() {
            if quota(seen + 1) > quota(seen) {
                chosen.push(family);
            }
        }
        chosen.sort_unstable();
        chosen.into_iter().flat_map(|family| self.families[family].concat()).collect()
    }

    /// Each row's fold, balanced for class or, where no classes are given, for site.
    ///
    /// Never for both: that would copy each site's chance share of patients into every test fold,
    /// and a model that knew only the site would then beat chance on random labels.
    ///
    /// Families are placed from the largest down. Each goes to an empty fold if there is one, and
    /// else to the one with the fewest rows of its strata, and then the fewest in all.
    pub fn folds(&self, fold_count: usize, outcome: Option<&Outcome>, key: Key) -> Vec<usize> {
        let labels = outcome.filter(|outcome| !outcome.is_continuous());
        let stratum = |row: usize| match labels {
            Some(labels) => labels.values[row] as usize,
            None => self.sites[row],
        };
        let mut families = key.shuffled(self.families.iter().map(|family| family.concat()));
        families.sort_by_key(|rows| (Reverse(rows.len()), stratum(rows[0])));

        let mut folds = vec![0; self.sites.len()];
        let mut fold_sizes = vec![0_usize; fold_count];
        let mut stratum_sizes: HashMap<usize, Vec<usize>> = HashMap::new();
        for rows in families {
            let crowding = |&fold: &usize| {
                let sizes = rows.iter().filter_map(|&row| stratum_sizes.get(&stratum(row)));
                let alike: usize = sizes.map(|by_fold| by_fold[fold]).sum();
                let is_occupied = fold_sizes[fold] > 0;
                (is_occupied, alike, fold_sizes[fold])
            };
            let fold = (0..fold_count).min_by_key(crowding).unwrap_or(0);
            for &row in &rows {
                folds[row] = fold;
                fold_sizes[fold] += 1;
                stratum_sizes.entry(stratum(row)).or_insert_with(|| vec![0; fold_count])[fold] += 1;
            }
        }
        folds
    }

    /// Fails if given folds part a person's scans or a family.
    pub fn check_together(&self, folds: &[usize], cohort: &Cohort) -> Result<()> {
        for rows in self.families.iter().map(|family| family.concat()) {
            if let Some(&other) = rows.iter().find(|&&row| folds[row] != folds[rows[0]]) {
                return Err(bad_data!(
                    "'{}' and '{}' are one person, one family or the same data, yet in different \
                     folds. Put them in one fold, or leave one out.",
                    cohort.scans[rows[0]].id,
                    cohort.scans[other].id
                ));
            }
        }
        Ok(())
    }
}

fn first_row(family: &[Person]) -> usize {
    family[0][0]
}

/// The cohort's people, in the order of their first scan's ID.
fn people_by_id(cohort: &Cohort) -> Vec<Person> {
    let mut people: Vec<Person> = Vec::new();
    let mut numbers = HashMap::new();
    for row in cohort.by_id() {
        let number = *numbers.entry(&cohort.scans[row].person).or_insert(people.len());
        if number == people.len() {
            people.push(Vec::new());
        }
        people[number].push(row);
    }
    people
}

/// People joined by the family column (union-find). One whose scans name two families joins them.
struct Relatives {
    /// For each person, an earlier one of their family; the first has their own number.
    earlier: Vec<usize>,
}

impl Relatives {
    fn new(cohort: &Cohort, people: &[Person]) -> Self {
        let mut relatives = Self { earlier: (0..people.len()).collect() };
        let Some(family) = cohort.roles.family else { return relatives };
        let cells = cohort.column(family).cells;
        let mut first_with_name = HashMap::new();
        for (person, rows) in people.iter().enumerate() {
            for name in rows.iter().map(|&row| cells[row]).filter(|name| !name.is_empty()) {
                let relative = *first_with_name.entry(canonical(name)).or_insert(person);
                let a = relatives.first_of_family(person);
                let b = relatives.first_of_family(relative);
                relatives.earlier[a.max(b)] = a.min(b);
            }
        }
        relatives
    }

    fn first_of_family(&self, mut person: usize) -> usize {
        while self.earlier[person] != person {
            person = self.earlier[person];
        }
        person
    }
}
