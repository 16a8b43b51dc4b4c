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
    const IDS: usize = 0;
    let headings = |(table, id_column): &(Table, usize)| -> Vec<String> {
        let others = table.columns.iter().enumerate().filter(|(column, _)| column != id_column);
        others.map(|(_, name)| normalised(name)).collect()
    };
    let all_headings: Vec<String> = sheets.iter().flat_map(headings).collect();
    // Sheets that are alike hold the groups, and name them. The others only add to those.
    sheets.sort_by_cached_key(|sheet| {
        let is_shared =
            |own: &String| all_headings.iter().filter(|other| *other == own).count() > 1;
        let headings = headings(sheet);
        (!headings.is_empty() && !headings.iter().any(is_shared), Reverse(sheet.0.rows.len()))
    });
    let (first, first_id_column) = &sheets[0];
    let mut columns = vec![first.columns[*first_id_column].clone()];
    let has_own = sheets.iter().any(|(table, _)| find_heading(&table.columns, &[SHEET]).is_some());
    if !has_own {
        columns.push(SHEET.into());
    }
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (table, id_column) in sheets {
        let earlier_width = columns.len();
        let mut positions = Vec::new();
        for (column, name) in table.columns.iter().enumerate() {
            let known = if column == id_column {
                Some(IDS)
            } else {
                find_heading(&columns, &[&normalised(name)])
                    .filter(|known| !positions.contains(known))
            };
            positions.push(known.unwrap_or(columns.len()));
            if known.is_none() {
                columns.push(name.clone());
            }
        }
        let lacks_some = positions.len() + usize::from(!has_own) < columns.len();
        let has_other_columns = columns.len() > earlier_width || lacks_some;
        let mut earlier_rows: HashMap<String, Vec<usize>> = HashMap::new();
        for (row, cells) in rows.iter_mut().enumerate() {
            cells.resize(columns.len(), String::new());
            if has_other_columns {
                earlier_rows.entry(ids::loose_key(&cells[IDS])).or_default().push(row);
            }
        }
        for cells in table.rows {
            let agrees = |&row: &usize| {
                let others = positions.iter().zip(&cells).filter(|(position, _)| **position != IDS);
                let mut pairs = others.map(|(&position, cell)| (&rows[row][position], cell));
                pairs.all(|(earlier, cell): (&String, _)| {
                    earlier.is_empty() || cell.is_empty() || earlier == cell
                })
            };
            let earlier = earlier_rows.remove(&ids::loose_key(&cells[id_column]));
            let targets = earlier.filter(|rows| rows.iter().all(agrees)).unwrap_or_else(|| {
                let sheet_name = (!has_own).then(|| table.name.clone());
                rows.push([String::new()].into_iter().chain(sheet_name).collect());
                vec![rows.len() - 1]
            });
            for target in targets {
                rows[target].resize(columns.len(), String::new());
                for (&position, cell) in positions.iter().zip(&cells) {
                    if rows[target][position].is_empty() {
                        rows[target][position].clone_from(cell);
                    }
                }
            }
        }
    }
    for row in &mut rows {
        row.resize(columns.len(), String::new());
    }
    Table { name: String::new(), columns, rows }
}
