//! Finds the rows of a table that may be a person's, however the two spell the ID.
//!
//! IDs are compared as tokens, their runs of letters and of digits (see `ids::tokens`). A name's
//! distinctive part is what is left without the tokens that all of the data's names start or end
//! with.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::ids;

/// No real ID has more parts, and the search among stretches is quadratic in them.
const MOST_TOKENS: usize = 24;

type Tokens = Vec<String>;

/// A row of the table.
pub struct Entry<'a> {
    pub row: usize,
    pub id: &'a str,
    pub person: &'a str,
}

pub struct IdIndex<'a> {
    entries: Vec<Entry<'a>>,
    /// The data's people, who are to be looked up.
    people: &'a [&'a str],
    by_id: HashMap<Tokens, Vec<usize>>,
    /// Made only if some scan's ID is not in the table as it is.
    looser: OnceCell<Looser<'a>>,
}

#[derive(Default)]
struct Looser<'a> {
    by_person: HashMap<Tokens, Vec<usize>>,
    /// By each ending of the person that holds a number.
    by_ending: HashMap<Tokens, Vec<usize>>,
    /// Each row with its person, by that person without any punctuation.
    by_loose_key: HashMap<String, Vec<(usize, &'a str)>>,
    /// The loose keys that several of the data's people, or of the table's, share.
    colliding: HashSet<String>,
    shared_tokens: SharedEnds,
    /// The same for the parts between underscores.
    shared_parts: SharedEnds,
}

impl<'a> IdIndex<'a> {
    pub fn new(entries: Vec<Entry<'a>>, people: &'a [&'a str]) -> Self {
        let mut by_id: HashMap<Tokens, Vec<usize>> = HashMap::new();
        for Entry { row, id, .. } in &entries {
            by_id.entry(ids::tokens(id)).or_default().push(*row);
        }
        Self { entries, people, by_id, looser: OnceCell::new() }
    }

    /// The rows with a scan's own ID, or else those that fit its person best.
    pub fn rows_of(&self, id: &str, person: &str) -> Vec<usize> {
        self.by_id.get(&ids::tokens(id)).cloned().unwrap_or_else(|| {
            self.looser.get_or_init(|| Looser::new(&self.entries, self.people)).rows_of(person)
        })
    }
}

impl<'a> Looser<'a> {
    fn new(entries: &[Entry<'a>], people: &[&str]) -> Self {
        let tokens: Vec<Tokens> = people.iter().map(|person| ids::tokens(person)).collect();
        let parts: Vec<Vec<&str>> = people.iter().map(|name| name.split('_').collect()).collect();
        let mut index = Self {
            shared_tokens: SharedEnds::of(&tokens),
            shared_parts: SharedEnds::of(&parts),
            ..Self::default()
        };
        for entry in entries {
            index.add(entry.row, entry.person);
        }
        let table_people = entries.iter().map(|entry| entry.person.to_owned()).collect();
        let data_people = people.iter().flat_map(|person| index.spellings(person)).collect();
        index.colliding = colliding_keys(data_people).chain(colliding_keys(table_people)).collect();
        index
    }

    fn add(&mut self, row: usize, person: &'a str) {
        let tokens = ids::tokens(person);
        // Only words may be dropped: `NYU_51` can be `51`, but `S2-1-51` cannot.
        let leading_word_count =
            tokens.iter().take(MOST_TOKENS).take_while(|token| !ids::is_number(token)).count();
        if leading_word_count < tokens.len() {
            for start in 1..=leading_word_count {
                self.by_ending.entry(tokens[start..].to_vec()).or_default().push(row);
            }
        }
        self.by_person.entry(tokens).or_default().push(row);
        self.by_loose_key.entry(ids::loose_key(person)).or_default().push((row, person));
    }

    /// By the person, the same without punctuation, a stretch of it, or an ID that ends in it.
    fn rows_of(&self, person: &str) -> Vec<usize> {
        let name = ids::tokens(person);
        (self.by_person.get(&name).cloned())
            .or_else(|| self.rows_by_loose_key(person))
            .or_else(|| self.rows_by_stretch(&name))
            .or_else(|| self.by_ending.get(&name).cloned())
            .unwrap_or_default()
    }

    /// A name, and the same without the parts that all names share.
    fn spellings(&self, person: &str) -> [String; 2] {
        let parts: Vec<&str> = person.split('_').collect();
        [person.into(), parts[self.shared_parts.between(parts.len())].join("_")]
    }

    fn rows_by_loose_key(&self, person: &str) -> Option<Vec<usize>> {
        self.spellings(person).iter().find_map(|spelling| {
            let key = ids::loose_key(spelling);
            let rows = self.by_loose_key.get(&key).filter(|_| !self.colliding.contains(&key))?;
            // `S1-12` is `S112`, but not `S11-2`.
            let (_, in_table) = rows[0];
            let both_divide = ids::divides_numbers(spelling) && ids::divides_numbers(in_table);
            (!both_divide).then(|| rows.iter().map(|&(row, _)| row).collect())
        })
    }

    /// The rows whose ID is the longest stretch of the name to overlap its distinctive part and
    /// hold that part's last number.
    fn rows_by_stretch(&self, name: &[String]) -> Option<Vec<usize>> {
        let mut distinctive = self.shared_tokens.between(name.len());
        if !name[distinctive.clone()].iter().any(|token| ids::is_number(token)) {
            distinctive = 0..name.len();
        }
        let last_number = distinctive.clone().rfind(|&position| ids::is_number(&name[position]));
        for length in (1..=name.len().min(MOST_TOKENS)).rev() {
            let mut rows = Vec::new();
            for start in 0..=name.len() - length {
                let stretch = start..start + length;
                let overlaps = stretch.start < distinctive.end && stretch.end > distinctive.start;
                if overlaps
                    && last_number.is_none_or(|position| stretch.contains(&position))
                    && let Some(matching) = self.by_person.get(&name[stretch])
                {
                    rows.extend(matching);
                }
            }
            if !rows.is_empty() {
                return Some(rows);
            }
        }
        None
    }
}

/// The loose keys of people whom only their punctuation tells apart.
fn colliding_keys(people: Vec<String>) -> impl Iterator<Item = String> {
    let mut first_tokens = HashMap::new();
    people.into_iter().filter_map(move |person| {
        let key = ids::loose_key(&person);
        let tokens = ids::tokens(&person);
        (*first_tokens.entry(key.clone()).or_insert(tokens.clone()) != tokens).then_some(key)
    })
}

/// How many pieces all names share at the start and at the end. Those identify nobody.
#[derive(Default)]
struct SharedEnds {
    prefix: usize,
    suffix: usize,
}

impl SharedEnds {
    fn of<Piece: PartialEq>(names: &[Vec<Piece>]) -> Self {
        if names.iter().all(|name| *name == names[0]) {
            return Self::default();
        }
        // Even the shortest name keeps a piece.
        let most = names.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
        let first = &names[0];
        let same_from_start = |&n: &usize| names.iter().all(|name| name[n] == first[n]);
        let same_from_end =
            |&n: &usize| names.iter().all(|name| name[name.len() - n] == first[first.len() - n]);
        let prefix = (0..most).take_while(same_from_start).count();
        let suffix = (1..=most - prefix).take_while(same_from_end).count();
        Self { prefix, suffix }
    }

    /// The other pieces of one of the names, which has so many.
    fn between(&self, piece_count: usize) -> Range<usize> {
        self.prefix..piece_count - self.suffix
    }
}
