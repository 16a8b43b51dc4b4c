//! The cells of Excel and OpenDocument workbooks, as texts.

use std::path::Path;

use calamine::Reader;

use super::delimited::{Row, tidy};
use super::files::{extension, read_bytes};
use super::numbers::damaged;
use crate::base::{Result, bad_data, list};

const EXTENSIONS: &[&str] = &["xlsx", "xlsm", "xls", "xlsb", "ods"];
/// The memory that a byte of a workbook may take once it is unzipped and parsed.
const EXPANSION: f64 = 100.0;

pub struct Sheet {
    pub name: String,
    pub rows: Vec<Row>,
}

pub fn is_workbook(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// Every sheet that is not empty.
pub fn all_sheets(path: &Path) -> Result<Vec<Sheet>> {
    sheets(path, None)
}

/// The `wanted` sheet, or else all of them. Empty sheets are left out.
pub fn sheets(path: &Path, wanted: Option<&str>) -> Result<Vec<Sheet>> {
    let bytes = read_bytes(path, EXPANSION)?;
    let mut book =
        calamine::open_workbook_auto_from_rs(std::io::Cursor::new(&bytes[..])).map_err(damaged)?;
    let mut names = book.sheet_names();
    if let Some(wanted) = wanted {
        if !names.iter().any(|name| name == wanted) {
            return Err(bad_data!(
                "There is no sheet '{wanted}'. Set 'sheet' to one of: {}.",
                list(&names)
            ));
        }
        names.retain(|name| name == wanted);
    }
    let mut sheets = Vec::new();
    for name in names {
        let range = book.worksheet_range(&name).map_err(damaged)?;
        if range.is_empty() {
            continue;
        }
        let first_line = range.start().map_or(0, |(row, _)| row as usize) + 1;
        let rows = (first_line..).zip(range.rows()).map(|(line, cells)| Row {
            line,
            cells: cells.iter().map(|cell| tidy(&cell.to_string())).collect(),
        });
        sheets.push(Sheet { name, rows: rows.collect() });
    }
    Ok(sheets)
}
