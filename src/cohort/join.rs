//! Joining a participants table to scans: by ID, or by row when that is asked for.

use std::collections::{BTreeMap, HashMap};

use super::column::{ID_NAMES, is_missing_in_table, usual};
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
    pub fn id_column(&self, given: Option<&str>) -> Result<Option<usize>> {
        match given {
            Some(name) => find_column(&self.columns, name).map(Some),
            None => Ok(usual(&self.columns, ID_NAMES)),
        }
    }

    /// Each scan's row, when the rows are the scans or else the people in order.
    pub(super) fn match_by_position(&self, people: &[&str]) -> Result<Vec<Option<usize>>> {
        let mut order = HashMap::new();
        let by_person = people.iter().map(|person| {
            let next = order.len();
            Some(*order.entry(person).or_insert(next))
        });
        let by_person = by_person.collect();
        match self.rows.len() {
            rows if rows == people.len() => Ok((0..rows).map(Some).collect()),
            rows if rows == order.len() => Ok(by_person),
            rows => Err(bad_data!(
                "The table has {rows} rows and the data {} people; joining by position needs one row for each.",
                order.len()
            )),
        }
    }

    /// Each scan's row. Scans are given as (ID, person).
    pub(super) fn match_by_id(
        &self,
        id: usize,
        scans: &[(&str, &str)],
    ) -> Result<Vec<Option<usize>>> {
        let mut index = Index::default();
        for (number, row) in
            self.rows.iter().enumerate().filter(|(_, row)| !is_missing_in_table(&row[id]))
        {
            index.add(number, ids::tokens(&row[id]));
        }
        let names: Vec<_> = scans.iter().map(|(_, person)| ids::tokens(person)).collect();
        let (mut owners, mut found) = (BTreeMap::new(), Vec::new());
        let (before, after) = shared_ends(&names);
        for (&(scan, person), name) in scans.iter().zip(&names) {
            let own = index.whole.get(&ids::tokens(scan)).cloned();
            let rows = own.unwrap_or_else(|| index.candidates(name, before..name.len() - after));
            let row = self.choose(id, rows, scan, person)?;
            if let Some(other) =
                row.and_then(|row| owners.insert(row, person)).filter(|other| *other != person)
            {
                let wanted = &self.rows[row.unwrap_or_default()][id];
                return Err(bad_data!(
                    "ID '{wanted}' fits two candidates, '{other}' and '{person}'. Use a column with fuller IDs ('id'), or name one person's scans like sub-1_ses-2."
                ));
            }
            found.push(row);
        }
        Ok(found)
    }

    fn choose(
        &self,
        id: usize,
        mut rows: Vec<usize>,
        scan: &str,
        person: &str,
    ) -> Result<Option<usize>> {
        if rows.iter().any(|&row| self.rows[row][id] == person) {
            rows.retain(|&row| self.rows[row][id] == person);
        }
        if let Some((column, session)) =
            usual(&self.columns, &["sessionid", "session", "ses"]).zip(ids::entity(scan, "ses"))
        {
            let session = ids::tokens(session);
            rows.retain(|&row| ids::tokens(&self.rows[row][column]).ends_with(&session));
        }
        if rows.iter().any(|&row| self.rows[row] != self.rows[rows[0]]) {
            let candidates = list(rows.iter().map(|&row| format!("'{}'", self.rows[row][id])));
            return Err(bad_data!(
                "'{scan}' fits several rows that differ: {candidates}. Keep one row for each person, or choose another 'id' column. A workbook's sheets are stacked, unless 'sheet' names one."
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
        let words = tokens
            .iter()
            .take(Self::MOST_TOKENS)
            .take_while(|token| !ids::is_number(token))
            .count();
        for start in (1..=words).filter(|_| words < tokens.len()) {
            self.endings.entry(tokens[start..].to_vec()).or_default().push(row);
        }
        self.whole.entry(tokens).or_default().push(row);
    }

    /// The rows whose ID is the longest stretch of the name that reaches the end of its own part.
    fn candidates(&self, name: &[String], own: std::ops::Range<usize>) -> Vec<usize> {
        let has_number = |part: &[String]| part.iter().any(|token| ids::is_number(token));
        let own = if has_number(&name[own.clone()]) { own } else { 0..name.len() };
        let last_number = own.clone().rfind(|&at| ids::is_number(&name[at]));
        for length in (1..=name.len().min(Self::MOST_TOKENS)).rev() {
            let starts = (0..=name.len() - length)
                .filter(|&start| start < own.end && start + length > own.start);
            let starts = starts.filter(|&start| {
                last_number.is_none_or(|at| (start..start + length).contains(&at))
            });
            let rows: Vec<usize> = starts
                .filter_map(|start| self.whole.get(&name[start..start + length]))
                .flatten()
                .copied()
                .collect();
            if !rows.is_empty() {
                return rows;
            }
        }
        self.endings.get(name).cloned().unwrap_or_default()
    }
}

/// How many tokens all names share at the start and at the end. Those identify nobody.
fn shared_ends(names: &[Vec<String>]) -> (usize, usize) {
    if names.iter().all(|name| *name == names[0]) {
        return (0, 0);
    }
    let room = names.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
    let shared =
        |at: &dyn Fn(&Vec<String>) -> &String| names.iter().all(|name| at(name) == at(&names[0]));
    let before = (0..room).take_while(|&n| shared(&|name| &name[n])).count();
    (before, (0..room - before).take_while(|&n| shared(&|name| &name[name.len() - 1 - n])).count())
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
