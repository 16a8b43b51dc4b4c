//! Who is the same person in several sources. A source is the scans of one folder, file or array.

use std::collections::{HashMap, HashSet};

use super::{RawScan, Source, ids};

/// A person as one source spells them for one session and task.
pub struct Spelling {
    pub person: String,
    pub source: usize,
    pub occasion: String,
}

/// For each of some scans, the first spelling of its person. IDs that differ only in punctuation or
/// case are one person, unless one source has both for the same session.
pub fn first_spellings(scans: &[Spelling]) -> Vec<&str> {
    let keys: Vec<String> = scans.iter().map(|scan| ids::loose_key(&scan.person)).collect();
    let mut together = HashMap::new();
    let mut colliding = HashSet::new();
    for (Spelling { person, source, occasion }, key) in scans.iter().zip(&keys) {
        if *together.entry((source, occasion, key)).or_insert(person) != person {
            colliding.insert(key);
        }
    }
    let mut first = HashMap::new();
    let mut people = Vec::new();
    for (Spelling { person, .. }, key) in scans.iter().zip(&keys) {
        let own_first = *first.entry(key).or_insert(person);
        people.push(if colliding.contains(key) { person } else { own_first }.as_str());
    }
    people
}

/// Gives the people of each set of rows one name, that of its first row. `people` has each row's.
pub fn unite(mut people: Vec<&mut String>, sets: &[Vec<usize>]) {
    if sets.is_empty() {
        return;
    }
    let mut renamed: HashMap<String, String> = HashMap::new();
    for set in sets {
        let names: Vec<String> = set.iter().map(|&row| last_name(&renamed, people[row])).collect();
        for name in names.iter().filter(|&name| *name != names[0]) {
            renamed.insert(name.clone(), names[0].clone());
        }
    }
    for person in &mut people {
        **person = last_name(&renamed, person);
    }
}

/// A person's name after every renaming.
fn last_name<'a>(renamed: &'a HashMap<String, String>, mut name: &'a str) -> String {
    while let Some(next) = renamed.get(name) {
        name = next;
    }
    name.into()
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
        .map(|(source, person)| Spelling {
            source,
            person: person.into(),
            occasion: String::new(),
        });
        let people = first_spellings(&scans);
        assert_eq!(people, ["NDAR_INV7", "1-23", "12-3", "NDAR_INV7", "12-3", "9"]);
    }
}
