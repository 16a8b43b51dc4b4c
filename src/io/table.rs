//! Tables of people or regions, from delimited text and from workbooks.

use std::collections::HashMap;
use std::path::Path;

use calamine::Reader;

use super::numbers::damaged;
use super::{file_name, read_bytes, read_text, split_name};
use crate::base::{Result, bad_data, list, memory};
use crate::cohort::Table;
use crate::cohort::column::{ID_NAMES, number, plain, usual};

pub const WORKBOOKS: &[&str] = &["xlsx", "xlsm", "xls", "xlsb", "ods"];
const MOST_COLUMNS: usize = 20_000;

/// Lines with their numbers, whichever of the three endings they have.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(|line| line.trim_end_matches(['\r', '\u{1a}'])))
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(text.len().clamp(1, 8192));
    builder.from_reader(text.as_bytes())
}

fn tidy(cell: &str) -> String {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}');
    // Spreadsheets keep leading zeros as ="007" or '007; after a padded separator, quotes remain.
    let quoted = cell
        .strip_prefix('=')
        .unwrap_or(cell)
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    quoted
        .or_else(|| cell.strip_prefix('\'').filter(|rest| number(rest).is_some()))
        .unwrap_or(cell)
        .into()
}

/// One line's cells. A space as the separator stands for any run of white space.
pub fn split(line: &str, separator: u8) -> Vec<String> {
    if !line.contains('"') {
        return match separator {
            b' ' => line.split_whitespace().map(tidy).collect(),
            _ => line.split(char::from(separator)).map(tidy).collect(),
        };
    }
    let record = reader(line, separator).records().next().and_then(Result::ok).unwrap_or_default();
    let cells: Vec<String> =
        record.iter().filter(|cell| separator != b' ' || !cell.is_empty()).map(tidy).collect();
    if cells.is_empty() { vec![String::new()] } else { cells }
}

/// The separator that splits most lines alike. A comma yields to the others, as it may be decimal.
pub fn separator(lines: &[&str], numeric: bool) -> u8 {
    let splits = |separator: u8| {
        let mut counts: HashMap<usize, usize> = HashMap::new();
        for line in lines {
            let outside = line
                .split('"')
                .step_by(2)
                .flat_map(str::bytes)
                .filter(|&byte| byte == separator)
                .count();
            *counts.entry(if numeric { outside.min(1) } else { outside }).or_default() +=
                usize::from(outside > 0);
        }
        counts.into_values().max().unwrap_or(0)
    };
    let spaced = |line: &&str| {
        line.split(',').any(|cell| cell.trim().contains(' '))
            && line.split_whitespace().skip(1).all(|cell| number(cell).is_some())
    };
    let best = [b',', b'|', b';', b'\t']
        .into_iter()
        .max_by_key(|&separator| splits(separator))
        .unwrap_or(b',');
    if splits(best) == 0 || best == b',' && numeric && lines.iter().all(spaced) {
        b' '
    } else {
        best
    }
}

/// Delimited text as a table. `id` is a column's name that marks the header.
pub fn parse(name: &str, text: &str, id: Option<&str>) -> Result<Table> {
    let sample: Vec<&str> = lines(text)
        .map(|(_, line)| line)
        .filter(|line| !line.trim().is_empty())
        .take(200)
        .collect();
    let rows = match separator(&sample, false) {
        b' ' => lines(text).map(|(number, line)| (number, split(line, b' '))).collect(),
        separator => {
            let row = |record: csv::StringRecord| {
                (
                    record.position().map_or(0, |at| at.line() as usize),
                    record.iter().map(tidy).collect(),
                )
            };
            let rows: Vec<(usize, Vec<String>)> = reader(text, separator)
                .records()
                .map(|record| record.map(row).map_err(damaged))
                .collect::<Result<_>>()?;
            let swallowed = |cell: &String| {
                cell.matches('\n').count() > 1
                    && cell.lines().skip(1).all(|line| line.contains(char::from(separator)))
            };
            if let Some((line, _)) = rows.iter().find(|(_, cells)| cells.iter().any(swallowed)) {
                return Err(bad_data!(
                    "A quotation mark on line {line} is never closed. Remove it."
                ));
            }
            rows
        }
    };
    from_rows(name, rows, id)
}

/// Finds the header below any title, and makes every row as wide as it.
fn from_rows(name: &str, mut rows: Vec<(usize, Vec<String>)>, id: Option<&str>) -> Result<Table> {
    let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
    rows.retain(|(_, cells)| filled(cells) > 0);
    let mut widths: Vec<usize> = rows.iter().map(|(_, cells)| filled(cells)).collect();
    widths.sort_unstable();
    let typical = widths.get(widths.len() / 2).copied().unwrap_or(0);
    let wide = |cells: &[String]| filled(cells) + 1 >= typical && filled(cells) >= typical.min(2);
    let id = id.map(plain);
    let names = id.as_deref().map_or(ID_NAMES.to_vec(), |id| vec![id]);
    let marked =
        rows.iter().take(50).position(|(_, cells)| wide(cells) && usual(cells, &names).is_some());
    let top = marked.or_else(|| rows.iter().position(|(_, cells)| wide(cells)));
    let mut rows = rows.split_off(top.ok_or_else(|| bad_data!("The table is empty."))?).into_iter();
    let columns = rows.next().unwrap_or_default().1;
    if columns.len() > MOST_COLUMNS {
        return Err(bad_data!(
            "The table has {} columns; the limit is {MOST_COLUMNS}.",
            columns.len()
        ));
    }
    memory::require(50.0 * columns.len() as f64 * rows.len() as f64, "This table")?;
    let fit = |(line, mut cells): (usize, Vec<String>)| {
        if cells.get(columns.len()..).is_some_and(|extra| filled(extra) > 0) {
            return Err(bad_data!(
                "Line {line} has {} cells, and the header {}. Put quotes around text that holds the separator.",
                cells.len(),
                columns.len()
            ));
        }
        cells.resize(columns.len(), String::new());
        Ok(cells)
    };
    let rows = rows.filter(|(_, cells)| *cells != columns).map(fit).collect::<Result<_>>()?;
    Ok(Table { name: name.into(), columns, rows })
}

pub fn read(path: &Path, id: Option<&str>, sheet: Option<&str>) -> Result<Table> {
    let name = file_name(path);
    let table = match WORKBOOKS.contains(&split_name(path).1.as_str()) {
        true => workbook(path, id, sheet),
        false => parse(&name, &read_text(path)?, id),
    };
    table.map(|table| Table { name: name.clone(), ..table }).map_err(|error| error.at(&name))
}

/// Each sheet that has any cell, as its name and its numbered rows.
type Sheets = Vec<(String, Vec<(usize, Vec<String>)>)>;

pub fn sheets(path: &Path, wanted: Option<&str>) -> Result<Sheets> {
    let bytes = read_bytes(path, 100.0)?;
    let mut book =
        calamine::open_workbook_auto_from_rs(std::io::Cursor::new(&bytes[..])).map_err(damaged)?;
    let names = book.sheet_names();
    if let Some(wanted) = wanted.filter(|wanted| !names.iter().any(|name| name == wanted)) {
        return Err(bad_data!(
            "There is no sheet '{wanted}'. Set 'sheet' to one of: {}.",
            list(&names)
        ));
    }
    let mut sheets = Vec::new();
    for name in names.into_iter().filter(|name| wanted.is_none_or(|wanted| wanted == name)) {
        let range = book.worksheet_range(&name).map_err(damaged)?;
        let first = range.start().map_or(0, |(row, _)| row as usize) + 1;
        let rows = range.rows().map(|row| row.iter().map(|cell| tidy(&cell.to_string())).collect());
        sheets.extend((!range.is_empty()).then(|| (name, (first..).zip(rows).collect())));
    }
    Ok(sheets)
}

/// Several sheets are stacked, with their names in the column `sheet`.
fn workbook(path: &Path, id: Option<&str>, wanted: Option<&str>) -> Result<Table> {
    let parse = |(name, rows): (String, _)| {
        from_rows(&name, rows, id).map_err(|error| error.at(format!("sheet '{name}'")))
    };
    let mut tables: Vec<Table> =
        sheets(path, wanted)?.into_iter().map(parse).collect::<Result<_>>()?;
    if tables.len() < 2 {
        return tables.pop().ok_or_else(|| bad_data!("The workbook is empty."));
    }
    let id_name = |table: &Table| {
        table.id_column(id).ok().flatten().map(|column| plain(&table.columns[column]))
    };
    if tables.iter().any(|table| id_name(table).is_none() || id_name(table) != id_name(&tables[0]))
    {
        return Err(bad_data!(
            "The sheets ({}) do not share an ID column. Choose one with 'sheet', or name the column with 'id'.",
            list(tables.iter().map(|table| &table.name))
        ));
    }
    let mut stacked = Table { columns: vec!["sheet".into()], ..Table::default() };
    for table in tables {
        let mut place = |name: &String| {
            usual(&stacked.columns, &[&plain(name)]).unwrap_or_else(|| {
                stacked.columns.push(name.clone());
                stacked.columns.len() - 1
            })
        };
        let places: Vec<usize> = table.columns.iter().map(&mut place).collect();
        for cells in table.rows {
            let mut row = vec![table.name.clone()];
            row.resize(stacked.columns.len(), String::new());
            places.iter().zip(cells).for_each(|(&place, cell)| row[place] = cell);
            stacked.rows.push(row);
        }
    }
    stacked.rows.iter_mut().for_each(|row| row.resize(stacked.columns.len(), String::new()));
    Ok(stacked)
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
