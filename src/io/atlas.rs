//! Atlas files: tables, GIFT's domain lists, BrainNet's nodes and DPABI's label tables.

use std::path::Path;

use super::archive::{Archive, Class};
use super::value::Value;
use super::{file_name, read_text, split_name, table};
use crate::base::{Result, bad_data, bad_usage, list};
use crate::cohort::atlas::BUILT_IN;
use crate::cohort::measure::MOST_REGIONS;
use crate::cohort::{Atlas, Network, Table};

/// A built-in atlas by its name, or one from a file.
pub fn read(name: &str) -> Result<Atlas> {
    let path = Path::new(name);
    match Atlas::built_in(name) {
        Some(atlas) if !path.is_file() => Ok(atlas),
        _ if !path.exists() => {
            Err(bad_usage!("'{name}' is neither a file nor a built-in atlas ({}).", list(BUILT_IN)))
        }
        _ => from_file(path)
            .map(|atlas| Atlas { name: file_name(path), ..atlas })
            .map_err(|error| error.at(name)),
    }
}

fn from_file(path: &Path) -> Result<Atlas> {
    let table = match split_name(path).1.as_str() {
        "mat" => label_table(path)?,
        "node" => nodes(&read_text(path)?)?,
        workbook if table::WORKBOOKS.contains(&workbook) => table::read(path, None, None)?,
        _ => {
            let text = read_text(path)?;
            let lines: Vec<&str> = table::lines(&text)
                .map(|(_, line)| line.trim())
                .filter(|line| !line.is_empty())
                .collect();
            if let Some(networks) = lines.iter().map(|line| domain(line)).collect() {
                return Ok(Atlas::from_domains("", networks));
            }
            match lines.iter().any(|line| line.contains([',', ';', '\t', ' '])) {
                true => table::parse("", &text, None)?,
                false => of(
                    &["name"],
                    lines
                        .iter()
                        .filter(|line| **line != "name")
                        .map(|&line| vec![line.into()])
                        .collect(),
                ),
            }
        }
    };
    if table.rows.len() > 10 * MOST_REGIONS {
        return Err(bad_data!(
            "An atlas of {} regions is beyond the limit of {MOST_REGIONS}.",
            table.rows.len()
        ));
    }
    Atlas::from_table(&table)
}

fn of(columns: &[&str], rows: Vec<Vec<String>>) -> Table {
    Table { name: String::new(), columns: columns.iter().map(|&name| name.into()).collect(), rows }
}

/// A line such as `AU, 6, 7`.
fn domain(line: &str) -> Option<Network> {
    let mut cells = line.split(',').map(str::trim).filter(|cell| !cell.is_empty());
    let name = cells.next()?.to_owned();
    let region = |cell: &str| {
        cell.parse::<usize>().ok()?.checked_sub(1).filter(|&region| region < MOST_REGIONS)
    };
    let regions: Vec<usize> = cells.map(region).collect::<Option<_>>()?;
    (!regions.is_empty()).then_some(Network { name, regions })
}

/// x, y, z, colour, size and label; colours are taken as networks.
fn nodes(text: &str) -> Result<Table> {
    let lines =
        table::lines(text).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    let row = |(at, (line_number, line)): (usize, (usize, &str))| match &table::split(line, b' ')[..]
    {
        [x, y, z, colour, _, label] => {
            let name = if label == "-" { (at + 1).to_string() } else { label.clone() };
            Ok(vec![x.clone(), y.clone(), z.clone(), colour.clone(), name])
        }
        _ => Err(bad_data!(
            "line {line_number} must have x, y, z, colour, size and a label without spaces."
        )),
    };
    Ok(of(&["x", "y", "z", "network", "name"], lines.enumerate().map(row).collect::<Result<_>>()?))
}

/// The largest cell array, whose rows are (name, number, centre) or (x, y, z, name, network).
fn label_table(path: &Path) -> Result<Table> {
    let mut archive = Archive::open(path)?;
    let unknown = || {
        bad_data!(
            "There is no label table in DPABI's layout. Give the atlas as a CSV file with a 'name' column."
        )
    };
    let cells =
        archive.entries.iter().filter(|entry| entry.class == Class::Cell && entry.shape.len() == 2);
    let name = cells.max_by_key(|entry| entry.shape.clone()).ok_or_else(unknown)?.name.clone();
    let Value::Cell(shape, cells) = archive.read(&name)? else { return Err(unknown()) };
    let rows = (0..shape[0].min(cells.len())).map(|row| {
        cells.iter().skip(row).step_by(shape[0]).flat_map(Value::texts).collect::<Vec<_>>()
    });
    let columns: &[&str] = match cells.first() {
        Some(Value::Text(_)) => &["name", "code", "x", "y", "z"],
        _ if shape[1] >= 4 => &["x", "y", "z", "name", "network"],
        _ => return Err(unknown()),
    };
    let padded = |row: Vec<String>| {
        row.into_iter().chain(std::iter::repeat(String::new())).take(columns.len()).collect()
    };
    Ok(of(columns, rows.map(padded).collect()))
}
