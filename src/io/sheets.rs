//! One participants table from the sheets of a workbook.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::base::{Kind, Result, bad_data, list};
use crate::cohort::column::{find_heading, normalised};
use crate::cohort::{SHEET, Table, ids};

/// A file's tables: the one of a text, or a workbook's sheets, some of which may be notes.
pub struct Sheets {
    pub file_name: String,
    /// Each under its name, or the reason that it is no table.
    pub sheets: Vec<(String, Result<Table>)>,
}

impl Sheets {
    /// The sheets of people as one table, and the names of the others. `id` is the user's name for
    /// the ID column, and `has_people` says whether a sheet has any of the data's IDs.
    pub fn combine(
        mut self,
        id: Option<&str>,
        has_people: impl Fn(&Table, usize) -> bool,
    ) -> Result<(Table, Vec<String>)> {
        let name = self.file_name;
        if self.sheets.len() == 1 {
            let (_, table) = self.sheets.remove(0);
            return Ok((Table { name, ..table? }, Vec::new()));
        }
        let all_names: Vec<String> = self.sheets.iter().map(|(name, _)| name.clone()).collect();
        let mut with_ids = Vec::new();
        for (_, table) in self.sheets {
            let table = match table {
                Ok(table) => table,
                Err(error) if error.kind == Kind::Memory => return Err(error),
                Err(_) => continue,
            };
            if let Ok(Some(id_column)) = table.id_column(id) {
                with_ids.push((table, id_column));
            }
        }
        if with_ids.is_empty() {
            return Err(bad_data!(
                "{name}: No sheet ({}) has an ID column. Name it with 'id', or choose a sheet \
                 with 'sheet'.",
                list(&all_names)
            ));
        }
        let (matching, others): (Vec<_>, Vec<_>) =
            with_ids.into_iter().partition(|(table, id_column)| has_people(table, *id_column));
        let kept = if matching.is_empty() { others } else { matching };
        let mut passed_over = all_names;
        passed_over.retain(|name| kept.iter().all(|(table, _)| table.name != *name));
        Ok((Table { name, ..stack(kept) }, passed_over))
    }
}

/// The rows of all sheets under the columns of all, with each sheet's name in the column `sheet`.
/// A sheet with other columns adds its cells to a person's earlier rows, where the two do not
/// disagree.
fn stack(mut sheets: Vec<(Table, usize)>) -> Table {
    put_groups_first(&mut sheets);
    let (first, first_id_column) = &sheets[0];
    let mut columns = vec![first.columns[*first_id_column].clone()];
    let names_sheets =
        sheets.iter().all(|(table, _)| find_heading(&table.columns, &[SHEET]).is_none());
    if names_sheets {
        columns.push(SHEET.into());
    }
    let mut stack = Stack { columns, rows: Vec::new(), names_sheets };
    for (table, id_column) in sheets {
        stack.add(table, id_column);
    }
    Table { name: String::new(), columns: stack.columns, rows: stack.rows }
}

/// Sheets that are alike hold the groups, and name them. The others only add to those.
fn put_groups_first(sheets: &mut [(Table, usize)]) {
    let headings = |(table, id_column): &(Table, usize)| -> Vec<String> {
        let others = table.columns.iter().enumerate().filter(|(column, _)| column != id_column);
        others.map(|(_, name)| normalised(name)).collect()
    };
    let all_headings: Vec<String> = sheets.iter().flat_map(headings).collect();
    let is_shared = |own: &String| all_headings.iter().filter(|other| *other == own).count() > 1;
    sheets.sort_by_cached_key(|sheet| {
        let headings = headings(sheet);
        (!headings.is_empty() && !headings.iter().any(is_shared), Reverse(sheet.0.rows.len()))
    });
}

/// The sheets so far. Every row has a cell for every column.
struct Stack {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Whether the column after the IDs holds each row's sheet.
    names_sheets: bool,
}

impl Stack {
    const IDS: usize = 0;

    fn add(&mut self, table: Table, id_column: usize) {
        let earlier_width = self.columns.len();
        let positions = self.place_columns(&table.columns, id_column);
        let lacks_some = positions.len() + usize::from(self.names_sheets) < self.columns.len();
        let has_other_columns = self.columns.len() > earlier_width || lacks_some;
        let mut earlier_rows = if has_other_columns { self.rows_by_id() } else { HashMap::new() };
        for cells in &table.rows {
            let earlier = earlier_rows.remove(&ids::loose_key(&cells[id_column]));
            let targets = earlier
                .filter(|rows| rows.iter().all(|&row| self.agrees(row, &positions, cells)))
                .unwrap_or_else(|| vec![self.add_row(&table.name)]);
            for target in targets {
                self.fill_gaps(target, &positions, cells);
            }
        }
    }

    /// The position of each of a sheet's columns; a new one is added at the end.
    fn place_columns(&mut self, headings: &[String], id_column: usize) -> Vec<usize> {
        let mut positions = Vec::new();
        for (column, name) in headings.iter().enumerate() {
            let known = if column == id_column {
                Some(Self::IDS)
            } else {
                find_heading(&self.columns, &[&normalised(name)])
                    .filter(|known| !positions.contains(known))
            };
            positions.push(known.unwrap_or(self.columns.len()));
            if known.is_none() {
                self.columns.push(name.clone());
            }
        }
        for row in &mut self.rows {
            row.resize(self.columns.len(), String::new());
        }
        positions
    }

    fn rows_by_id(&self) -> HashMap<String, Vec<usize>> {
        let mut rows: HashMap<String, Vec<usize>> = HashMap::new();
        for (row, cells) in self.rows.iter().enumerate() {
            rows.entry(ids::loose_key(&cells[Self::IDS])).or_default().push(row);
        }
        rows
    }

    /// Whether no cell contradicts what a row has already. IDs may be spelt differently.
    fn agrees(&self, row: usize, positions: &[usize], cells: &[String]) -> bool {
        positions.iter().zip(cells).all(|(&position, cell)| {
            let earlier = &self.rows[row][position];
            position == Self::IDS || earlier.is_empty() || cell.is_empty() || earlier == cell
        })
    }

    /// Returns the number of the new row, which is empty but for its sheet's name.
    fn add_row(&mut self, sheet_name: &str) -> usize {
        let mut row = vec![String::new(); self.columns.len()];
        if self.names_sheets {
            row[Self::IDS + 1] = sheet_name.into();
        }
        self.rows.push(row);
        self.rows.len() - 1
    }

    fn fill_gaps(&mut self, row: usize, positions: &[usize], cells: &[String]) {
        for (&position, cell) in positions.iter().zip(cells) {
            if self.rows[row][position].is_empty() {
                self.rows[row][position].clone_from(cell);
            }
        }
    }
}
