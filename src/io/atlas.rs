//! Atlas files: tables, GIFT's domain lists, BrainNet's nodes and DPABI's label tables.

use std::path::Path;

use super::archive::{Archive, Class};
use super::delimited::{WHITE_SPACE, lines, split};
use super::files::{extension, file_name, read_text, stem};
use super::value::Value;
use super::{table, workbook};
use crate::base::{Error, Result, bad_data, bad_usage};
use crate::cohort::atlas::Numbering;
use crate::cohort::column::{find_heading, normalised};
use crate::cohort::measure::MOST_REGIONS;
use crate::cohort::{Atlas, GivenAtlas, Network, Table};

/// More than a cohort may have, since only some regions of an atlas may be chosen.
const MOST_ROWS: usize = 10 * MOST_REGIONS;
/// The heading given to the second column of DPABI's label tables.
const MASK_VALUE: &str = "maskvalue";

/// A built-in atlas by its name, or one from a file.
pub fn read(name: &str) -> Result<GivenAtlas> {
    let path = Path::new(name);
    if !path.is_file()
        && let Some(atlas) = GivenAtlas::built_in(name)
    {
        return Ok(atlas);
    }
    if !path.exists() {
        return Err(bad_usage!(
            "'{name}' is neither a file nor a built-in atlas: aal116, dosenbach160, power264, \
             neuromark53, schaefer100 to schaefer1000, or in the order of 17 networks \
             schaefer100_17 and so on."
        ));
    }
    let mut given = from_file(path).map_err(|error| error.at(name))?;
    given.atlas.name = file_name(path);
    // DPABI names a mask's table `<mask>_Labels.mat`.
    let stem = normalised(&stem(path));
    given.mask = stem.strip_suffix("labels").unwrap_or(&stem).into();
    Ok(given)
}

fn from_file(path: &Path) -> Result<GivenAtlas> {
    match extension(path).as_str() {
        "mat" => from_table(&dpabi_labels(path)?),
        "node" => from_table(&brainnet_nodes(&read_text(path)?)?),
        _ if workbook::is_workbook(path) => {
            let (id_heading, sheet) = (None, None);
            let sheets = table::read_sheets(path, id_heading, sheet)?.sheets.into_iter();
            // The first sheet that is an atlas; the others may be notes.
            let atlases = sheets.map(|(_, table)| from_table(&table?));
            atlases
                .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
                .expect("a sheet")
        }
        _ => from_text(&read_text(path)?),
    }
}

/// GIFT's list of domains or of components, a table, or one name a line.
fn from_text(text: &str) -> Result<GivenAtlas> {
    let filled_lines: Vec<&str> =
        lines(text).map(|line| line.text.trim()).filter(|line| !line.is_empty()).collect();
    if filled_lines.is_empty() {
        return Err(bad_data!("The atlas is empty."));
    }
    if let Some(networks) = filled_lines.iter().map(|line| gift_domain(line)).collect() {
        return Ok(GivenAtlas::of_domains("", networks));
    }
    if filled_lines.iter().any(|line| line.contains([',', ';', '\t', ' '])) {
        let id_heading = None;
        return from_table(&table::parse("", text, id_heading)?);
    }
    let names = filled_lines.iter().filter(|&&line| line != "name");
    let named = from_table(&new_table(&["name"], names.map(|&name| vec![name.into()]).collect()))?;
    // NeuroMark 3.0 lists the components that are networks, and the others are noise.
    Ok(match filled_lines.iter().map(|line| component(line)).collect() {
        Some(components) => GivenAtlas { numbering: Numbering::Components(components), ..named },
        None => named,
    })
}

fn from_table(table: &Table) -> Result<GivenAtlas> {
    if table.rows.len() > MOST_ROWS {
        return Err(bad_data!(
            "The atlas has {} rows; the limit is {MOST_ROWS}.",
            table.rows.len()
        ));
    }
    let labels = find_heading(&table.columns, &[MASK_VALUE])
        .and_then(|column| table.rows.iter().map(|row| row[column].parse().ok()).collect());
    Ok(GivenAtlas { labels: labels.unwrap_or_default(), ..Atlas::from_table(table)?.into() })
}

/// A component's position, from its number.
fn component(number: &str) -> Option<usize> {
    number.parse::<usize>().ok()?.checked_sub(1).filter(|&position| position < MOST_REGIONS)
}

fn new_table(columns: &[&str], rows: Vec<Vec<String>>) -> Table {
    Table { name: String::new(), columns: columns.iter().map(|&name| name.into()).collect(), rows }
}

/// A line such as `AU, 6, 7`: a network's name, and its components counted from 1.
fn gift_domain(line: &str) -> Option<Network> {
    let mut cells = line.split(',').map(str::trim).filter(|cell| !cell.is_empty());
    let name = cells.next()?.to_owned();
    let regions: Vec<usize> = cells.map(component).collect::<Option<_>>()?;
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
        Some(Value::Text(_)) => &["name", MASK_VALUE, "x", "y", "z"],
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
