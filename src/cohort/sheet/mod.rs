//! Gathers all tables into one sheet, with one row for each scan.
//!
//! The sheet is the merged table, not a sheet of a workbook. A source is the scans of one folder,
//! file or array; several may be pooled.

mod derived;
mod people;

use std::collections::{HashMap, HashSet};

use super::column::{canonical, is_missing_in_table};
use super::join::Sought;
use super::{CohortOptions, Parts, RawScan, Record, ScanName, SharedIds, Source, Table, ids};
use crate::base::{Result, bad_data, list};

/// Everything that the tables say. The rows follow the sources' scans.
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub id: String,
    pub person: String,
    /// The person as the data or a table names them; none if they have only a position.
    pub known_as: Option<String>,
    has_table_row: bool,
    /// One for each column; empty where missing.
    pub cells: Vec<String>,
}

/// A scan with its source, and its row of the sheet.
#[derive(Clone, Copy)]
struct Placed<'a> {
    row: usize,
    scan: &'a RawScan,
    source: &'a Source,
    source_number: usize,
}

impl<'a> Placed<'a> {
    fn sought(&self) -> Sought<'a> {
        Sought { id: &self.scan.id, name: &self.scan.name, source: &self.source.name }
    }
}

/// A row of the sheet, and the cells of the table's row that belongs to it.
struct Joined<'a> {
    row: usize,
    cells: &'a [String],
}

impl Sheet {
    pub fn gather(parts: &Parts, options: &CohortOptions, record: &mut Record) -> Result<Self> {
        let Parts { sources, scan_columns, .. } = parts;
        let scans = scans_in_order(sources);
        let blank_row = |placed: &Placed| SheetRow {
            id: placed.scan.id.clone(),
            person: placed.scan.name.person.clone(),
            known_as: (!placed.source.anonymous).then(|| placed.scan.name.person.clone()),
            has_table_row: false,
            cells: Vec::new(),
        };
        let mut sheet = Self { columns: Vec::new(), rows: scans.iter().map(blank_row).collect() };
        let in_order = scan_columns.rows.iter().enumerate();
        let in_order: Vec<Joined> = in_order.map(|(row, cells)| Joined { row, cells }).collect();
        let no_id_column = None;
        sheet.copy_cells(scan_columns, no_id_column, &in_order)?;

        let tables = tables_with_their_sources(parts, &scans, options)?;
        for &(table, own_source) in &tables {
            let mut covered = scans.clone();
            covered.retain(|placed| own_source.is_none_or(|own| own == placed.source_number));
            sheet.join(table, &covered, options, record).map_err(|error| error.at(&table.name))?;
        }
        sheet.add_derived_columns(sources, &scans, options, record);
        sheet.settle_people(sources, &scans, options.shared_ids, record)?;
        if !tables.is_empty() {
            sheet.record_unmatched(record);
        }
        Ok(sheet)
    }

    /// Copies a table's cells to the scans that it has rows for.
    fn join(
        &mut self,
        table: &Table,
        scans: &[Placed],
        options: &CohortOptions,
        record: &mut Record,
    ) -> Result<()> {
        let id_column = table.id_column(options.id.as_deref())?;
        let table_rows = if options.by_position {
            record.assumptions.push("The table was joined by position.".into());
            rows_by_position(table, scans)?
        } else {
            rows_by_id(table, id_column, scans)?
        };
        let mut joined = Vec::new();
        let mut joined_scans = Vec::new();
        for (placed, table_row) in scans.iter().zip(table_rows) {
            if let Some(table_row) = table_row {
                joined.push(Joined { row: placed.row, cells: &table.rows[table_row] });
                joined_scans.push(placed);
            }
        }
        if let Some(id_column) = id_column {
            let used: HashSet<&String> = joined.iter().map(|pair| &pair.cells[id_column]).collect();
            let all = table.rows.iter().map(|cells| &cells[id_column]);
            record.rows_without_data.extend(all.filter(|id| !used.contains(id)).cloned());
            record.id_headings.push(table.columns[id_column].clone());
            self.adopt_ids(id_column, &joined, &joined_scans);
        }
        for Joined { row, .. } in &joined {
            self.rows[*row].has_table_row = true;
        }
        self.copy_cells(table, id_column, &joined)
    }

    /// Spells IDs as the table does, keeping an ending that tells a person's scans apart.
    fn adopt_ids(&mut self, id_column: usize, joined: &[Joined], scans: &[&Placed]) {
        let mut visit_counts: HashMap<(usize, &str), usize> = HashMap::new();
        for (Joined { row, cells }, Placed { scan, source_number, .. }) in joined.iter().zip(scans)
        {
            let table_id = &cells[id_column];
            let row = &mut self.rows[*row];
            let named_by_an_earlier_table = row.has_table_row && row.known_as.is_some();
            if is_missing_in_table(table_id) || named_by_an_earlier_table {
                continue;
            }
            let visit = visit_counts.entry((*source_number, table_id)).or_default();
            *visit += 1;
            let person = ScanName::parse(table_id).person;
            row.id = match scan.id.strip_prefix(&scan.name.person) {
                Some(ending) if !table_id.ends_with(ending) => format!("{person}{ending}"),
                _ if *visit > 1 => format!("{table_id}_scan-{visit}"),
                _ => table_id.clone(),
            };
            row.known_as = Some(person.clone());
            row.person = person;
        }
    }

    /// Copies every named column but the IDs. Two different values for one cell are an error.
    fn copy_cells(
        &mut self,
        table: &Table,
        id_column: Option<usize>,
        joined: &[Joined],
    ) -> Result<()> {
        let earlier_column_count = self.columns.len();
        for (from, name) in table.columns.iter().enumerate() {
            if Some(from) == id_column || name.is_empty() {
                continue;
            }
            let known = self.columns.iter().position(|column| column.eq_ignore_ascii_case(name));
            let to = known.unwrap_or_else(|| self.add_column(name));
            let cause = if to < earlier_column_count {
                "the tables disagree"
            } else {
                "two columns have that name"
            };
            for Joined { row, cells } in joined {
                let value = cells[from].trim();
                if is_missing_in_table(value) {
                    continue;
                }
                let row = &mut self.rows[*row];
                let earlier = &row.cells[to];
                if !earlier.is_empty() && canonical(earlier) != canonical(value) {
                    return Err(bad_data!(
                        "'{}' has both '{earlier}' and '{value}' for '{name}': {cause}. Correct \
                         or rename one.",
                        row.id
                    ));
                }
                row.cells[to] = value.into();
            }
        }
        Ok(())
    }

    fn add_column(&mut self, name: &str) -> usize {
        self.columns.push(name.into());
        for row in &mut self.rows {
            row.cells.push(String::new());
        }
        self.columns.len() - 1
    }

    fn record_unmatched(&self, record: &mut Record) {
        let unmatched = self.rows.iter().filter(|row| !row.has_table_row);
        record.data_without_rows = unmatched.map(|row| row.id.clone()).collect();
        record.rows_without_data.sort_by_cached_key(|id| ids::natural(id));
        record.rows_without_data.dedup();
        for (ids, what) in [
            (&record.data_without_rows, "Scans with no row in the table"),
            (&record.rows_without_data, "Rows of the table with no data"),
        ] {
            if !ids.is_empty() {
                record.warnings.push(format!("{what} ({}): {}.", ids.len(), list(ids)));
            }
        }
    }
}

/// Each table, with the number of the one source that it describes, or none if it is for all.
fn tables_with_their_sources<'a>(
    Parts { sources, tables, .. }: &'a Parts,
    scans: &[Placed],
    options: &CohortOptions,
) -> Result<Vec<(&'a Table, Option<usize>)>> {
    if tables.is_empty() {
        let found = sources.iter().zip(0..);
        let own_table =
            |(source, number): (&'a Source, _)| Some((source.table.as_ref()?, Some(number)));
        return Ok(found.filter_map(own_table).collect());
    }
    let ids_are_shared = sources.len() > 1 && sources_share_an_id(scans);
    let one_for_each = tables.len() == sources.len() && (ids_are_shared || options.by_position);
    let are_namesakes = ids_are_shared && options.shared_ids == SharedIds::Different;
    if are_namesakes && !one_for_each && !options.by_position {
        return Err(bad_data!(
            "Different people in the sources have equal IDs, so one table cannot tell them apart. \
             Give one for each source, in the same order."
        ));
    }
    Ok(tables
        .iter()
        .zip(0..)
        .map(|(table, number)| (table, one_for_each.then_some(number)))
        .collect())
}

fn scans_in_order(sources: &[Source]) -> Vec<Placed<'_>> {
    let mut placed = Vec::new();
    for (source_number, source) in sources.iter().enumerate() {
        for scan in &source.scans {
            placed.push(Placed { row: placed.len(), scan, source, source_number });
        }
    }
    placed
}

/// Whether any person's ID occurs in two sources.
fn sources_share_an_id(scans: &[Placed]) -> bool {
    let mut first_sources = HashMap::new();
    scans.iter().any(|placed| {
        let first = first_sources.entry(ids::loose_key(&placed.scan.name.person));
        *first.or_insert(placed.source_number) != placed.source_number
    })
}

/// Each scan's row of a table whose rows are in the data's order.
fn rows_by_position(table: &Table, scans: &[Placed]) -> Result<Vec<Option<usize>>> {
    let person = |placed: &Placed| format!("{}/{}", placed.source.name, placed.scan.name.person);
    let people: Vec<String> = scans.iter().map(person).collect();
    table.check_positions(&scans.iter().map(Placed::sought).collect::<Vec<_>>())?;
    table.match_by_position(&people.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Each scan's row of the table, where it has one. It is an error if no scan has.
fn rows_by_id(
    table: &Table,
    id_column: Option<usize>,
    scans: &[Placed],
) -> Result<Vec<Option<usize>>> {
    if scans.iter().any(|placed| placed.source.anonymous) {
        return Err(bad_data!(
            "The data carries no IDs. If the table's rows are in the data's order, say so with \
             by_position (--by-position)."
        ));
    }
    let id_column = id_column.ok_or_else(|| {
        bad_data!("No ID column was recognised. Set 'id' to one of: {}.", list(&table.columns))
    })?;
    let rows =
        table.match_by_id(id_column, &scans.iter().map(Placed::sought).collect::<Vec<_>>())?;
    if rows.iter().all(Option::is_none) {
        return Err(bad_data!(
            "No ID in column '{}' ({}) fits the data's ({}). Choose another column with 'id'.",
            table.columns[id_column],
            list(table.rows.iter().take(2).map(|row| &row[id_column])),
            scans[0].scan.id
        ));
    }
    Ok(rows)
}
