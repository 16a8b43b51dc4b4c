//! Joining a participants table to scans: by ID, or by row when that is asked for.
//!
//! IDs are compared as tokens, their runs of letters and of digits (see `ids::tokens`). A scan's
//! name is the tokens of its person; its distinctive part is what is left without the tokens that
//! all names start or end with.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::column::{ID_NAMES, find_heading, is_missing_in_table};
use super::{find_column, ids};
use crate::base::{Result, bad_data, list};

/// A participants table. Every row has a cell for every column.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// The column of the given name, or else the first with a usual name for IDs.
    pub fn id_column(&self, given: Option<&str>) -> Result<Option<usize>> {
        match given {
            Some(name) => find_column(&self.columns, name).map(Some),
            None => Ok(find_heading(&self.columns, ID_NAMES)),
        }
    }

    /// Each scan's row, when the rows are the scans or else the people in order. `people` has each
    /// scan's person.
    pub(super) fn match_by_position(&self, people: &[&str]) -> Result<Vec<Option<usize>>> {
        let mut person_rows = HashMap::new();
        for person in people {
            let next = person_rows.len();
            person_rows.entry(person).or_insert(next);
        }
        match self.rows.len() {
            row_count if row_count == people.len() => Ok((0..row_count).map(Some).collect()),
            row_count if row_count == person_rows.len() => {
                Ok(people.iter().map(|person| Some(person_rows[person])).collect())
            }
            row_count => Err(bad_data!(
                "The table has {row_count} rows and the data {} people; joining by position needs \
                 one row for each.",
                person_rows.len()
            )),
        }
    }

    /// Each scan's row. Scans are given as (ID, person); a row with the scan's own ID is preferred.
    pub(super) fn match_by_id(
        &self,
        id_column: usize,
        scans: &[(&str, &str)],
    ) -> Result<Vec<Option<usize>>> {
        let mut index = Index::default();
        for (row, cells) in self.rows.iter().enumerate() {
            if !is_missing_in_table(&cells[id_column]) {
                index.add(row, ids::tokens(&cells[id_column]));
            }
        }
        let names: Vec<_> = scans.iter().map(|(_, person)| ids::tokens(person)).collect();
        let shared = SharedEnds::of(&names);
        let mut person_of_row = BTreeMap::new();
        let mut matches = Vec::new();
        for (&(scan, person), name) in scans.iter().zip(&names) {
            let candidates = match index.whole.get(&ids::tokens(scan)) {
                Some(rows) => rows.clone(),
                None => {
                    let distinctive = shared.prefix..name.len() - shared.suffix;
                    index.candidates(name, distinctive)
                }
            };
            let row = self.choose_row(id_column, candidates, scan, person)?;
            if let Some(row) = row
                && let Some(other) = person_of_row.insert(row, person)
                && other != person
            {
                return Err(bad_data!(
                    "ID '{}' fits two candidates, '{other}' and '{person}'. Use a column with \
                     fuller IDs ('id'), or name one person's scans like sub-1_ses-2.",
                    self.rows[row][id_column]
                ));
            }
            matches.push(row);
        }
        Ok(matches)
    }

    /// Narrows a scan's candidate rows by exact spelling, then by session. Fails if those that
    /// remain differ.
    fn choose_row(
        &self,
        id_column: usize,
        mut rows: Vec<usize>,
        scan: &str,
        person: &str,
    ) -> Result<Option<usize>> {
        let id = |row: usize| &self.rows[row][id_column];
        if rows.iter().any(|&row| id(row) == person) {
            rows.retain(|&row| id(row) == person);
        }
        if let Some(column) = find_heading(&self.columns, &["sessionid", "session", "ses"])
            && let Some(session) = ids::entity(scan, "ses")
        {
            let session = ids::tokens(session);
            rows.retain(|&row| ids::tokens(&self.rows[row][column]).ends_with(&session));
        }
        if rows.iter().any(|&row| self.rows[row] != self.rows[rows[0]]) {
            let candidates = list(rows.iter().map(|&row| format!("'{}'", id(row))));
            return Err(bad_data!(
                "'{scan}' fits several rows that differ: {candidates}. Keep one row for each \
                 person, or choose another 'id' column. A workbook's sheets are stacked, unless \
                 'sheet' names one."
            ));
        }
        Ok(rows.first().copied())
    }
}

/// The table's rows by their whole ID, and by each ending of it that holds a number.
#[derive(Default)]
struct Index {
    whole: HashMap<Vec<String>, Vec<usize>>,
    endings: HashMap<Vec<String>, Vec<usize>>,
}

impl Index {
    /// No real ID has more parts, and the search below is quadratic in them.
    const MOST_TOKENS: usize = 24;

    fn add(&mut self, row: usize, tokens: Vec<String>) {
        // Only words may be dropped: `NYU_51` can be `51`, but `S2-1-51` cannot.
        let leading_word_count = tokens
            .iter()
            .take(Self::MOST_TOKENS)
            .take_while(|token| !ids::is_number(token))
            .count();
        if leading_word_count < tokens.len() {
            for start in 1..=leading_word_count {
                self.endings.entry(tokens[start..].to_vec()).or_default().push(row);
            }
        }
        self.whole.entry(tokens).or_default().push(row);
    }

    /// The rows whose ID is the longest stretch of the name to overlap its distinctive part and
    /// hold that part's last number. Failing that, the rows whose ID ends in the name.
    fn candidates(&self, name: &[String], mut distinctive: Range<usize>) -> Vec<usize> {
        if !name[distinctive.clone()].iter().any(|token| ids::is_number(token)) {
            distinctive = 0..name.len();
        }
        let last_number = distinctive.clone().rfind(|&position| ids::is_number(&name[position]));
        for length in (1..=name.len().min(Self::MOST_TOKENS)).rev() {
            let mut rows = Vec::new();
            for start in 0..=name.len() - length {
                let stretch = start..start + length;
                let overlaps = stretch.start < distinctive.end && stretch.end > distinctive.start;
                if overlaps
                    && last_number.is_none_or(|position| stretch.contains(&position))
                    && let Some(matching) = self.whole.get(&name[stretch])
                {
                    rows.extend(matching);
                }
            }
            if !rows.is_empty() {
                return rows;
            }
        }
        self.endings.get(name).cloned().unwrap_or_default()
    }
}

/// How many tokens all names share at the start and at the end. Those identify nobody.
struct SharedEnds {
    prefix: usize,
    suffix: usize,
}

impl SharedEnds {
    fn of(names: &[Vec<String>]) -> Self {
        if names.iter().all(|name| *name == names[0]) {
            return Self { prefix: 0, suffix: 0 };
        }
        // Even the shortest name keeps a token.
        let most = names.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
        let first = &names[0];
        let same_from_start = |&n: &usize| names.iter().all(|name| name[n] == first[n]);
        let same_from_end =
            |&n: &usize| names.iter().all(|name| name[name.len() - n] == first[first.len() - n]);
        let prefix = (0..most).take_while(same_from_start).count();
        let suffix = (1..=most - prefix).take_while(same_from_end).count();
        Self { prefix, suffix }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join(ids: &[&str], files: &[&str]) -> Result<Vec<Option<usize>>> {
        let rows =
            ids.iter().enumerate().map(|(n, id)| vec![(*id).into(), n.to_string()]).collect();
        let table = Table { name: String::new(), columns: vec!["id".into(), "x".into()], rows };
        table.match_by_id(0, &files.iter().map(|&file| (file, file)).collect::<Vec<_>>())
    }

    #[test]
    fn spellings_of_an_id_match() {
        for id in ["27018", "27018.0", "sub-0027018", "SITE_0027018"] {
            assert_eq!(
                join(&["5", id], &["Site_0027018_rois", "Site_0027019_rois"]).unwrap(),
                [Some(1), None],
                "{id}"
            );
        }
        assert_eq!(
            join(&["NYU_51", "NYU_52"], &["sub-052", "sub-051"]).unwrap(),
            [Some(1), Some(0)]
        );
    }

    #[test]
    fn parts_of_other_ids_do_not_match() {
        assert_eq!(join(&["sub-1"], &["sub-10", "sub-11"]).unwrap(), [None, None]);
        assert_eq!(join(&["200", "7"], &["p7_cc200", "p8_cc200"]).unwrap(), [Some(1), None]);
        assert_eq!(
            join(&["1", "50272"], &["UM_1_0050272", "UM_1_0050273", "NYU_9"]).unwrap(),
            [Some(1), None, None]
        );
    }

    #[test]
    fn two_candidates_are_an_error() {
        assert!(join(&["7"], &["A_7", "B_7"]).unwrap_err().message.contains("two candidates"));
        assert!(
            join(&["7", "07.0"], &["A_7", "B_8"]).unwrap_err().message.contains("several rows")
        );
    }
}
