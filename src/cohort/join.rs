//! Joining a participants table to scans: by ID, or by row when that is asked for.
//!
//! `id_index` finds the rows of a scan's person. Here they are narrowed to the scan's own.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::column::{ID_NAMES, find_heading, is_missing_in_table};
use super::id_index::{Entry, IdIndex};
use super::scan_name::Occasion;
use super::{ScanName, Source, find_column, ids};
use crate::base::{Result, bad_data, list};

const SESSION_HEADINGS: &[&str] = &["sessionid", "session", "ses", "visit", "timepoint", "wave"];
/// So many of those mean a scan's session even in a table with one row for each person.
const SURE_SESSION_HEADINGS: usize = 3;
const TASK_HEADINGS: &[&str] = &["task"];
const SOURCE_HEADINGS: &[&str] = &["source", "site", "siteid", "dataset"];

/// A participants table. Every row has a cell for every column.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// What a scan is looked up by.
pub struct Sought<'a> {
    pub id: &'a str,
    pub name: &'a ScanName,
    pub source: &'a str,
}

impl Table {
    /// The column of the given name, or else the first with a usual name for IDs.
    pub fn id_column(&self, given: Option<&str>) -> Result<Option<usize>> {
        match given {
            Some(name) => find_column(&self.columns, name).map(Some),
            None => Ok(find_heading(&self.columns, ID_NAMES)),
        }
    }

    /// Whether any row is of one of a source's people.
    pub fn has_any_of(&self, id_column: usize, source: &Source) -> bool {
        // A fault in matching is for the join to report.
        let rows = self.match_by_id(id_column, &Sought::all_of(source).collect::<Vec<_>>());
        !rows.is_ok_and(|rows| rows.iter().all(Option::is_none))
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

    /// Fails if a row that was joined by position names another session or task than its scan's.
    pub(super) fn check_positions(&self, scans: &[Sought]) -> Result<()> {
        let names = || scans.iter().map(|scan| scan.name);
        for (headings, occasion) in
            [(SESSION_HEADINGS, Occasion::Session), (TASK_HEADINGS, Occasion::Task)]
        {
            if self.rows.len() != scans.len() || !occasion.varies(names()) {
                continue;
            }
            let in_data = names().filter_map(|name| occasion.of(name));
            for (row, cell) in cells_naming(self, headings, in_data) {
                let own = occasion.of(scans[row].name).unwrap_or(cell);
                if !ids::same_occasion(cell, own) {
                    return Err(bad_data!(
                        "Row {} is for '{cell}', but the scan at that position is '{own}'. Order \
                         the rows by person first, as `inspect` lists the scans.",
                        row + 1
                    ));
                }
            }
        }
        Ok(())
    }

    /// Each scan's row. One with the scan's own ID is preferred to one of its person.
    pub(super) fn match_by_id(
        &self,
        id_column: usize,
        scans: &[Sought],
    ) -> Result<Vec<Option<usize>>> {
        let rows = Rows::new(self, id_column, scans);
        let ids = self.rows.iter().map(|cells| cells[id_column].as_str());
        let present = ids.enumerate().filter(|(_, id)| !is_missing_in_table(id));
        let people: Vec<&str> = scans.iter().map(|scan| scan.name.person.as_str()).collect();
        let entry = |(row, id)| Entry { row, id, person: &rows.names[row].person };
        let index = IdIndex::new(present.map(entry).collect(), &people);
        let mut first_scan_of_row = BTreeMap::new();
        let mut matches = Vec::new();
        for scan in scans {
            let row = rows.choose(index.rows_of(scan.id, &scan.name.person), scan)?;
            if let Some(row) = row {
                let first: &Sought = first_scan_of_row.entry(row).or_insert(scan);
                if !first.may_be_same_person(scan) {
                    return Err(bad_data!(
                        "ID '{}' fits two candidates, '{}' and '{}'. If those are one person's \
                         scans, name them like sub-1_ses-2; if not, use a column with fuller IDs \
                         ('id').",
                        self.rows[row][id_column],
                        first.name.person,
                        scan.name.person
                    ));
                }
            }
            matches.push(row);
        }
        Ok(matches)
    }
}

impl<'a> Sought<'a> {
    fn all_of(source: &'a Source) -> impl Iterator<Item = Self> {
        source.scans.iter().map(|scan| Self {
            id: &scan.id,
            name: &scan.name,
            source: &source.name,
        })
    }

    /// Two sources or sessions may spell one person differently, but one does not.
    fn may_be_same_person(&self, other: &Self) -> bool {
        let key = |scan: &Self| ids::loose_key(&scan.name.person);
        self.name.person == other.name.person
            || (self.source != other.source || self.name.occasion() != other.name.occasion())
                && key(self) == key(other)
    }
}

/// A table's rows, with the session and task that each names in its ID or in a column.
struct Rows<'a> {
    table: &'a Table,
    id_column: usize,
    names: Vec<ScanName>,
    /// The columns in which a row may name its source.
    source_columns: Vec<usize>,
}

impl<'a> Rows<'a> {
    fn new(table: &'a Table, id_column: usize, scans: &[Sought]) -> Self {
        let mut names: Vec<ScanName> =
            table.rows.iter().map(|cells| ScanName::parse(&cells[id_column])).collect();
        let sessions = scans.iter().filter_map(|scan| scan.name.session.as_deref());
        let people: HashSet<&String> = names.iter().map(|name| &name.person).collect();
        // With a row for each person, such a column may only say when they joined the study.
        let headings = if people.len() < names.len() {
            SESSION_HEADINGS
        } else if scans.iter().any(|scan| scan.name.session != scans[0].name.session) {
            &SESSION_HEADINGS[..SURE_SESSION_HEADINGS]
        } else {
            &[]
        };
        for (row, session) in cells_naming(table, headings, sessions) {
            names[row].session = Some(session.into());
        }
        let tasks = scans.iter().filter_map(|scan| scan.name.task.as_deref());
        for (row, task) in cells_naming(table, TASK_HEADINGS, tasks) {
            names[row].task = Some(task.into());
        }
        let find = |headings| find_heading(&table.columns, headings);
        let source_columns =
            [SOURCE_HEADINGS, SESSION_HEADINGS].into_iter().filter_map(find).collect();
        Self { table, id_column, names, source_columns }
    }

    /// Narrows a scan's candidate rows by exact spelling, by session, task and run, and by source.
    /// Fails if those that remain differ.
    fn choose(&self, mut rows: Vec<usize>, scan: &Sought) -> Result<Option<usize>> {
        let cells = |row: usize| &self.table.rows[row];
        prefer(&mut rows, |row| self.names[row].person == scan.name.person);
        rows.retain(|&row| describes(&self.names[row], scan.name));
        prefer(&mut rows, |row| cells(row)[self.id_column] == scan.id);
        for &column in &self.source_columns {
            prefer(&mut rows, |row| cells(row)[column].eq_ignore_ascii_case(scan.source));
        }
        let differs = |row: usize| {
            let mut pairs = cells(row).iter().zip(cells(rows[0])).enumerate();
            pairs.any(|(column, (a, b))| column != self.id_column && a != b)
        };
        if !rows.iter().skip(1).any(|&row| differs(row)) {
            return Ok(rows.first().copied());
        }
        let remedy = if rows.iter().any(|&row| !self.names[row].run.is_empty()) {
            "Keep one row for each session, whose runs are joined, or set separate_runs=true."
        } else {
            "Keep one row for each person, name their sessions as the data does in a column \
             'session', or choose another 'id' column. A workbook's sheets are stacked, unless \
             'sheet' names one."
        };
        let candidates = list(rows.iter().map(|&row| format!("'{}'", cells(row)[self.id_column])));
        Err(bad_data!("'{}' fits several rows that differ: {candidates}. {remedy}", scan.id))
    }
}

/// Keeps the rows that pass, unless none does.
fn prefer(rows: &mut Vec<usize>, passes: impl Fn(usize) -> bool) {
    if rows.iter().any(|&row| passes(row)) {
        rows.retain(|&row| passes(row));
    }
}

/// Whether nothing that a row names contradicts a scan.
fn describes(row: &ScanName, scan: &ScanName) -> bool {
    let agree = |of_row: &Option<String>, of_scan: &Option<String>| match (of_row, of_scan) {
        (Some(of_row), Some(of_scan)) => ids::same_occasion(of_row, of_scan),
        _ => true,
    };
    let run = |name: &ScanName| (!name.run.is_empty()).then(|| name.run.join("_"));
    agree(&row.session, &scan.session)
        && agree(&row.task, &scan.task)
        && agree(&row.acquisition, &scan.acquisition)
        && agree(&run(row), &run(scan))
}

/// The filled cells of the first column with one of these headings that names any of the data's
/// sessions or tasks. A column that names none means something else.
fn cells_naming<'t, 'a>(
    table: &'t Table,
    headings: &[&str],
    in_data: impl Iterator<Item = &'a str>,
) -> Vec<(usize, &'t str)> {
    let mut in_data: Vec<&str> = in_data.collect();
    in_data.sort_unstable();
    in_data.dedup();
    let columns = headings.iter().filter_map(|heading| find_heading(&table.columns, &[heading]));
    let filled_cells = |column: usize| {
        let cells = table.rows.iter().map(|cells| cells[column].as_str()).enumerate();
        cells.filter(|(_, cell)| !is_missing_in_table(cell)).collect::<Vec<_>>()
    };
    let is_in_data = |cell: &str| in_data.iter().any(|value| ids::same_occasion(cell, value));
    let names_any = |cells: &Vec<(usize, &str)>| cells.iter().any(|(_, cell)| is_in_data(cell));
    columns.map(filled_cells).find(names_any).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join(ids: &[&str], files: &[&str]) -> Result<Vec<Option<usize>>> {
        let rows =
            ids.iter().enumerate().map(|(n, id)| vec![(*id).into(), n.to_string()]).collect();
        let table = Table { name: String::new(), columns: vec!["id".into(), "x".into()], rows };
        let names: Vec<ScanName> = files.iter().map(|file| ScanName::parse(file)).collect();
        let sought = files.iter().zip(&names).map(|(id, name)| Sought { id, name, source: "" });
        table.match_by_id(0, &sought.collect::<Vec<_>>())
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
    fn punctuation_and_case_are_ignored_unless_two_ids_then_collide() {
        let table = ["NDAR_INVAB12", "01-007", "1-23", "12-3", "S1-12"];
        let files = ["sub-NDARINVab12", "sub-01007", "sub-123", "12-3", "S11-2"];
        assert_eq!(join(&table, &files).unwrap(), [Some(0), Some(1), None, Some(3), None]);
        let with_endings = ["ABCD_rest", "ABCE_rest"];
        assert_eq!(join(&["AB-CE", "AB-CD"], &with_endings).unwrap(), [Some(1), Some(0)]);
    }

    #[test]
    fn a_row_that_names_a_session_is_only_that_sessions() {
        let files = ["P1_ses-1_task-rest", "P1_ses-02_task-rest", "P1_ses-3_task-rest"];
        assert_eq!(join(&["P1_ses-2", "P1_ses-1"], &files).unwrap(), [Some(1), Some(0), None]);
        assert!(join(&["P1_run-1", "P1_run-2"], &["P1"]).unwrap_err().message.contains("runs"));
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
