//! Tables of people or regions, from delimited text and from workbooks.

use std::path::Path;

use super::delimited::{Row, WHITE_SPACE, csv_reader, lines, split, table_separator, tidy};
use super::files::{file_name, read_text};
use super::numbers::damaged;
use super::sheets::Sheets;
use super::workbook;
use crate::base::{Result, bad_data, memory};
use crate::cohort::Table;
use crate::cohort::column::{ID_NAMES, find_heading, normalised};

const MOST_COLUMNS: usize = 20_000;
/// How many lines decide the separator.
const SAMPLE_LINES: usize = 200;
/// How far down a header is looked for by the name of its ID column.
const LOWEST_HEADER_ROW: usize = 50;
/// The memory that a short text takes as a `String`.
const BYTES_PER_CELL: f64 = 50.0;

/// The table of a text file, or those of a workbook. `id` is a column's name that marks the header.
pub fn read_sheets(path: &Path, id: Option<&str>, wanted: Option<&str>) -> Result<Sheets> {
    let file_name = file_name(path);
    let at_file = |error: crate::base::Error| error.at(&file_name);
    if !workbook::is_workbook(path) {
        let table = parse(&file_name, &read_text(path)?, id).map_err(at_file)?;
        return Ok(Sheets { sheets: vec![(file_name.clone(), Ok(table))], file_name });
    }
    let mut sheets = Vec::new();
    for workbook::Sheet { name, rows } in workbook::sheets(path, wanted).map_err(at_file)? {
        let table = from_rows(&name, rows, id)
            .map_err(|error| at_file(error.at(format!("sheet '{name}'"))));
        sheets.push((name, table));
    }
    if sheets.is_empty() {
        return Err(at_file(bad_data!("The workbook is empty.")));
    }
    Ok(Sheets { file_name, sheets })
}

/// A text file's table.
pub fn read(path: &Path, id: Option<&str>) -> Result<Table> {
    let name = file_name(path);
    parse(&name, &read_text(path)?, id).map_err(|error| error.at(&name))
}

/// Delimited text as a table. `id` is a column's name that marks the header.
pub fn parse(name: &str, text: &str, id: Option<&str>) -> Result<Table> {
    let sample: Vec<&str> = lines(text)
        .map(|line| line.text)
        .filter(|line| !line.trim().is_empty())
        .take(SAMPLE_LINES)
        .collect();
    let rows = match table_separator(&sample) {
        WHITE_SPACE => lines(text)
            .map(|line| Row { line: line.number, cells: split(line.text, WHITE_SPACE) })
            .collect(),
        separator => csv_rows(text, separator)?,
    };
    from_rows(name, rows, id)
}

/// The rows of a text in which a quoted cell may hold separators and line breaks.
fn csv_rows(text: &str, separator: u8) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for record in csv_reader(text, separator).records() {
        let record = record.map_err(damaged)?;
        let line = record.position().map_or(0, |position| position.line() as usize);
        let cells: Vec<String> = record.iter().map(tidy).collect();
        let has_line_breaks = record.as_slice().contains('\n');
        if has_line_breaks && cells.iter().any(|cell| holds_rows(cell, separator)) {
            return Err(bad_data!("A quotation mark on line {line} is never closed. Remove it."));
        }
        rows.push(Row { line, cells });
    }
    Ok(rows)
}

/// Whether a cell has swallowed the rows below it, as one does whose quotes are never closed.
fn holds_rows(cell: &str, separator: u8) -> bool {
    cell.matches('\n').count() > 1
        && cell.lines().skip(1).all(|line| line.contains(char::from(separator)))
}

fn count_filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The header's index. It is about as full as most rows, which a title above it is not, and one
/// that names an ID column is preferred.
fn find_header(rows: &[Row], id: Option<&str>) -> Option<usize> {
    let mut widths: Vec<usize> = rows.iter().map(|row| count_filled(&row.cells)).collect();
    widths.sort_unstable();
    let median = *widths.get(widths.len() / 2)?;
    let is_full = |row: &Row| {
        let filled_count = count_filled(&row.cells);
        filled_count + 1 >= median && filled_count >= median.min(2)
    };
    let id = id.map(normalised);
    let id_names = id.as_deref().map_or(ID_NAMES.to_vec(), |id| vec![id]);
    let has_id_heading = |row: &Row| is_full(row) && find_heading(&row.cells, &id_names).is_some();
    rows.iter()
        .take(LOWEST_HEADER_ROW)
        .position(has_id_heading)
        .or_else(|| rows.iter().position(is_full))
}

/// The rows below the header, each made as wide as it. A repeated header is passed over.
fn from_rows(name: &str, mut rows: Vec<Row>, id: Option<&str>) -> Result<Table> {
    rows.retain(|row| count_filled(&row.cells) > 0);
    let header_row = find_header(&rows, id).ok_or_else(|| bad_data!("The table is empty."))?;
    let body = rows.split_off(header_row + 1);
    let columns = rows.swap_remove(header_row).cells;
    let width = columns.len();
    if width > MOST_COLUMNS {
        return Err(bad_data!("The table has {width} columns; the limit is {MOST_COLUMNS}."));
    }
    memory::require(BYTES_PER_CELL * width as f64 * body.len() as f64, "This table")?;
    let mut table = Table { name: name.into(), columns, rows: Vec::new() };
    for Row { line, mut cells } in body {
        if cells == table.columns {
            continue;
        }
        if cells.get(width..).is_some_and(|extra| count_filled(extra) > 0) {
            return Err(bad_data!(
                "Line {line} has {} cells, and the header {width}. Put quotes around text that \
                 holds the separator.",
                cells.len()
            ));
        }
        cells.resize(width, String::new());
        table.rows.push(cells);
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_table() {
        for text in [
            "id,group,note\n1,ASD,\"a, b\"\n2,HC,\n",
            "Study, wave 2;;\r\n;;\r\nid;group;note\r\n1;ASD;a, b\r\n\r\n2;HC;\r\n",
            "sep=,\n id , group , note \n=\"1\",ASD ,\"a, b\"\nid,group,note\n2,HC\n",
            "id\tgroup\tnote\r1\tASD\ta, b\r2\tHC\t\r",
        ] {
            let table = parse("", text, None).unwrap();
            assert_eq!(table.columns, ["id", "group", "note"], "{text:?}");
            assert_eq!(table.rows, [["1", "ASD", "a, b"], ["2", "HC", ""]], "{text:?}");
        }
    }

    #[test]
    fn shifted_or_swallowed_cells_are_errors() {
        assert!(parse("", "id,a\n1,x\n2,y,z\n3,x\n", None).unwrap_err().message.contains("Line 3"));
        assert!(
            parse("", "id,a\n1,\"x\n2,y\n3,x\n4,y\n", None).unwrap_err().message.contains("line 2")
        );
    }
}
