//! Atlas files: tables, GIFT's domain lists, BrainNet's nodes and DPABI's label tables.

use std::path::Path;

use super::archive::{Archive, Class};
use super::delimited::{WHITE_SPACE, lines, split};
use super::files::{extension, file_name, read_text};
use super::value::Value;
use super::{table, workbook};
use crate::base::{Error, Result, bad_data, bad_usage, list};
use crate::cohort::atlas::BUILT_IN;
use crate::cohort::measure::MOST_REGIONS;
use crate::cohort::{Atlas, Network, Table};

/// More than a cohort may have, since only some regions of an atlas may be chosen.
const MOST_ROWS: usize = 10 * MOST_REGIONS;

/// A built-in atlas by its name, or one from a file.
pub fn read(name: &str) -> Result<Atlas> {
    let path = Path::new(name);
    if let Some(atlas) = Atlas::built_in(name)
        && !path.is_file()
    {
        return Ok(atlas);
    }
    if !path.exists() {
        let built_in = list(BUILT_IN);
        return Err(bad_usage!("'{name}' is neither a file nor a built-in atlas ({built_in})."));
    }
    let atlas = from_file(path).map_err(|error| error.at(name))?;
    Ok(Atlas { name: file_name(path), ..atlas })
}

fn from_file(path: &Path) -> Result<Atlas> {
    match extension(path).as_str() {
        "mat" => from_table(&dpabi_labels(path)?),
        "node" => from_table(&brainnet_nodes(&read_text(path)?)?),
        _ if workbook::is_workbook(path) => {
            let (id_heading, sheet) = (None, None);
            from_table(&table::read(path, id_heading, sheet)?)
        }
        _ => from_text(&read_text(path)?),
    }
}

/// GIFT's list of domains, a table, or one name a line.
fn from_text(text: &str) -> Result<Atlas> {
    let filled_lines: Vec<&str> =
        lines(text).map(|line| line.text.trim()).filter(|line| !line.is_empty()).collect();
    if let Some(networks) = filled_lines.iter().map(|line| gift_domain(line)).collect() {
        return Ok(Atlas::from_domains("", networks));
    }
    if filled_lines.iter().any(|line| line.contains([',', ';', '\t', ' '])) {
        let id_heading = None;
        return from_table(&table::parse("", text, id_heading)?);
    }
    let names = filled_lines.into_iter().filter(|&line| line != "name");
    from_table(&new_table(&["name"], names.map(|name| vec![name.into()]).collect()))
}

fn from_table(table: &Table) -> Result<Atlas> {
    if table.rows.len() > MOST_ROWS {
        return Err(bad_data!(
            "An atlas of {} regions is beyond the limit of {MOST_REGIONS}.",
            table.rows.len()
        ));
    }
    Atlas::from_table(table)
}

fn new_table(columns: &[&str], rows: Vec<Vec<String>>) -> Table {
    Table { name: String::new(), columns: columns.iter().map(|&name| name.into()).collect(), rows }
}

/// A line such as `AU, 6, 7`: a network's name, and its components counted from 1.
fn gift_domain(line: &str) -> Option<Network> {
    let mut cells = line.split(',').map(str::trim).filter(|cell| !cell.is_empty());
    let name = cells.next()?.to_owned();
    let region = |cell: &str| {
        cell.parse::<usize>().ok()?.checked_sub(1).filter(|&region| region < MOST_REGIONS)
    };
    let regions: Vec<usize> = cells.map(region).collect::<Option<_>>()?;
    if regions.is_empty() { None } else { Some(Network { name, regions }) }
}

/// Lines of x, y, z, colour, size and label; colours are taken as networks.
fn brainnet_nodes(text: &str) -> Result<Table> {
    let mut rows = Vec::new();
    for line in lines(text) {
        if line.text.trim().is_empty() || line.text.starts_with('#') {
            continue;
        }
        let Ok([x, y, z, colour, _size, label]) =
            <[String; 6]>::try_from(split(line.text, WHITE_SPACE))
        else {
            return Err(bad_data!(
                "line {} must have x, y, z, colour, size and a label without spaces.",
                line.number
            ));
        };
        let name = if label == "-" { (rows.len() + 1).to_string() } else { label };
        rows.push(vec![x, y, z, colour, name]);
    }
    Ok(new_table(&["x", "y", "z", "network", "name"], rows))
}

/// The largest cell array, whose rows are (name, number, centre) or (x, y, z, name, network).
fn dpabi_labels(path: &Path) -> Result<Table> {
    let mut archive = Archive::open(path)?;
    let tables =
        archive.entries.iter().filter(|entry| entry.class == Class::Cell && entry.shape.len() == 2);
    let name = tables.max_by_key(|entry| &entry.shape).ok_or_else(no_label_table)?.name.clone();
    let Value::Cell(shape, cells) = archive.read(&name)? else { return Err(no_label_table()) };
    let columns: &[&str] = match cells.first() {
        Some(Value::Text(_)) => &["name", "code", "x", "y", "z"],
        _ if shape[1] >= 4 => &["x", "y", "z", "name", "network"],
        _ => return Err(no_label_table()),
    };
    let height = shape[0];
    let mut rows = Vec::new();
    for row in 0..height.min(cells.len()) {
        let mut texts: Vec<String> =
            cells[row..].iter().step_by(height).flat_map(Value::texts).collect();
        texts.resize(columns.len(), String::new());
        rows.push(texts);
    }
    Ok(new_table(columns, rows))
}

fn no_label_table() -> Error {
    bad_data!(
        "There is no label table in DPABI's layout. Give the atlas as a CSV file with a 'name' \
         column."
    )
}
