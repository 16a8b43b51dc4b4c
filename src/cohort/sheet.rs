//! Gathers all tables into one sheet, with one row for each scan.
//!
//! The sheet is the merged table, not a sheet of a workbook. A source is the scans of one folder,
//! file or array; several may be pooled.

use std::collections::{HashMap, HashSet};

use super::column::{canonical, find_heading, is_missing_in_table};
use super::{CohortOptions, Parts, RawScan, Record, Source, Table, ids};
use crate::base::{Result, bad_data, list};

/// Everything that the tables say. The rows follow the sources' scans.
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub id: String,
    pub person: String,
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

/// A row of the sheet, and the cells of the table's row that belongs to it.
struct Joined<'a> {
    row: usize,
    cells: &'a [String],
}

impl Sheet {
    pub fn gather(parts: &Parts, options: &CohortOptions, record: &mut Record) -> Result<Self> {
        let Parts { sources, tables, scan_columns, .. } = parts;
        let scans = scans_in_order(sources);
        let blank_row = |placed: &Placed| SheetRow {
            id: placed.scan.id.clone(),
            person: placed.scan.person.clone(),
            cells: Vec::new(),
        };
        let mut sheet = Self { columns: Vec::new(), rows: scans.iter().map(blank_row).collect() };
        let in_order = scan_columns.rows.iter().enumerate();
        let in_order: Vec<Joined> = in_order.map(|(row, cells)| Joined { row, cells }).collect();
        let no_id_column = None;
        sheet.copy_cells(scan_columns, no_id_column, &in_order)?;

        let ids_collide = sources_share_an_id(&scans);
        let table_for_each_source =
            tables.len() == sources.len() && (ids_collide || options.by_position);
        if ids_collide && !table_for_each_source && !tables.is_empty() && !options.by_position {
            return Err(bad_data!(
                "The same IDs occur in several data sources. Give one table for each source, in \
                 the same order."
            ));
        }
        let mut has_table_row = vec![tables.is_empty(); scans.len()];
        for (number, table) in tables.iter().enumerate() {
            let mut covered = scans.clone();
            if table_for_each_source {
                covered.retain(|placed| placed.source_number == number);
            }
            let joined = sheet.join(table, &covered, options, record);
            for Joined { row, .. } in joined.map_err(|error| error.at(&table.name))? {
                has_table_row[row] = true;
            }
        }

        sheet.add_columns_from_consortium_ids(&scans, record);
        if sources.len() > 1 {
            sheet.add_columns_from_sources(&scans, options);
        }
        if ids_collide {
            for (row, placed) in sheet.rows.iter_mut().zip(&scans) {
                row.id = format!("{}/{}", placed.source.name, row.id);
                row.person = format!("{}/{}", placed.source.name, row.person);
            }
        }
        sheet.check_ids_differ(&scans)?;
        sheet.record_unmatched(&has_table_row, record);
        Ok(sheet)
    }

    /// Copies a table's cells to the scans that it has rows for, and returns those.
    fn join<'t>(
        &mut self,
        table: &'t Table,
        scans: &[Placed],
        options: &CohortOptions,
        record: &mut Record,
    ) -> Result<Vec<Joined<'t>>> {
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
                joined_scans.push(placed.scan);
            }
        }
        if let Some(id_column) = id_column {
            let used: HashSet<&String> = joined.iter().map(|pair| &pair.cells[id_column]).collect();
            let all = table.rows.iter().map(|cells| &cells[id_column]);
            record.rows_without_data.extend(all.filter(|id| !used.contains(id)).cloned());
            self.adopt_ids(id_column, &joined, &joined_scans);
        }
        self.copy_cells(table, id_column, &joined)?;
        Ok(joined)
    }

    /// Spells IDs as the table does, keeping an ending that tells a person's scans apart.
    fn adopt_ids(&mut self, id_column: usize, joined: &[Joined], scans: &[&RawScan]) {
        let mut visit_counts: HashMap<&str, usize> = HashMap::new();
        for (Joined { row, cells }, scan) in joined.iter().zip(scans) {
            let table_id = &cells[id_column];
            let row = &mut self.rows[*row];
            let named_by_an_earlier_table = row.person != scan.person;
            if is_missing_in_table(table_id) || named_by_an_earlier_table {
                continue;
            }
            let visit = visit_counts.entry(table_id).or_default();
            *visit += 1;
            row.id = match scan.id.strip_prefix(&scan.person) {
                Some(ending) if !table_id.ends_with(ending) => format!("{table_id}{ending}"),
                _ if *visit > 1 => format!("{table_id}_scan-{visit}"),
                _ => table_id.clone(),
            };
            row.person = ids::person_of(table_id);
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

    /// Adds a column under the first name, unless the tables have one by any of them.
    fn add_column_unless_present<'a>(
        &mut self,
        names: &[&str],
        values: impl Iterator<Item = &'a str>,
    ) {
        if find_heading(&self.columns, names).is_none() {
            let column = self.add_column(names[0]);
            for (row, value) in self.rows.iter_mut().zip(values) {
                row.cells[column] = value.into();
            }
        }
    }

    /// REST-meta-MDD's IDs hold the site and the diagnosis.
    fn add_columns_from_consortium_ids(&mut self, scans: &[Placed], record: &mut Record) {
        let decoded = scans.iter().map(|placed| ids::rest_meta_mdd(&placed.scan.person));
        let Some(decoded) = decoded.collect::<Option<Vec<_>>>() else { return };
        record.assumptions.push(
            "The IDs are REST-meta-MDD's: S<site>-<group>-<number>, group 1 being depression."
                .into(),
        );
        self.add_column_unless_present(&["site"], decoded.iter().map(|&(site, _)| site));
        let diagnoses =
            decoded.iter().map(|&(_, is_patient)| if is_patient { "MDD" } else { "HC" });
        self.add_column_unless_present(&["diagnosis", "group"], diagnoses);
    }

    /// Each pooled source is a site, unless the sources are the groups to be told apart.
    fn add_columns_from_sources(&mut self, scans: &[Placed], options: &CohortOptions) {
        let names = || scans.iter().map(|placed| placed.source.name.as_str());
        self.add_column_unless_present(&["source"], names());
        if options.label.as_deref() != Some("source") {
            self.add_column_unless_present(&["site", "siteid"], names());
        }
    }

    fn check_ids_differ(&self, scans: &[Placed]) -> Result<()> {
        let mut origins = HashMap::new();
        for (SheetRow { id, .. }, Placed { scan, .. }) in self.rows.iter().zip(scans) {
            if let Some(other) = origins.insert(id, &scan.origin) {
                return Err(bad_data!(
                    "{other} and {} both have the ID '{id}'. Give each scan its own, such as \
                     sub-1_ses-2.",
                    scan.origin
                ));
            }
        }
        Ok(())
    }

    fn record_unmatched(&self, has_table_row: &[bool], record: &mut Record) {
        let unmatched = self.rows.iter().zip(has_table_row).filter(|(_, has_row)| !**has_row);
        record.data_without_rows = unmatched.map(|(row, _)| row.id.clone()).collect();
        record.rows_without_data.sort_by_cached_key(|id| ids::natural(id));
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
        let first = first_sources.entry(ids::tokens(&placed.scan.person));
        *first.or_insert(placed.source_number) != placed.source_number
    })
}

/// Each scan's row of a table whose rows are in the data's order.
fn rows_by_position(table: &Table, scans: &[Placed]) -> Result<Vec<Option<usize>>> {
    let person = |placed: &Placed| format!("{}/{}", placed.source.name, placed.scan.person);
    let people: Vec<String> = scans.iter().map(person).collect();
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
    let names: Vec<(&str, &str)> =
        scans.iter().map(|Placed { scan, .. }| (scan.id.as_str(), scan.person.as_str())).collect();
    let rows = table.match_by_id(id_column, &names)?;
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
