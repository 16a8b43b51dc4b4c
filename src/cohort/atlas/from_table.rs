//! An atlas from a table with one row a region.

use super::given::is_background;
use super::{Atlas, MOST_NETWORKS, Network};
use crate::base::{Result, bad_data, list};
use crate::cohort::column::{canonical, find_heading, is_missing, normalised, number};
use crate::cohort::{Column, Table};

/// The usual headings, as [`normalised`] gives them, the likeliest first.
const NUMBER_COLUMNS: &[&str] = &["index", "number", "roi"];
const NAME_COLUMNS: &[&str] =
    &["name", "label", "region", "regionname", "roiname", "icn", "roi", "index", "number"];
const CENTRE_COLUMNS: [[&str; 3]; 4] =
    [["x", "y", "z"], ["mnix", "mniy", "mniz"], ["xmni", "ymni", "zmni"], ["r", "a", "s"]];
/// Of so many regions, some lie left of, behind or below the origin of MNI space.
const FEWEST_TO_SURROUND_ORIGIN: usize = 15;
/// A grouping whose heading holds one of these is functional, and so goes before one by lobe.
const FUNCTIONAL_WORDS: [&str; 3] = ["network", "domain", "nine"];

type Row = Vec<String>;

impl Atlas {
    /// Each column of words with few different values is a grouping: one way to divide the regions
    /// into networks.
    pub fn from_table(table: &Table) -> Result<Self> {
        let rows = in_order_of_number(table);
        let column_at = |position: usize| Column {
            name: &table.columns[position],
            cells: rows.iter().map(|row| row[position].as_str()).collect(),
        };
        let name_column = find_heading(&table.columns, NAME_COLUMNS).ok_or_else(|| {
            bad_data!(
                "The atlas has no column of names. Call one 'name'; it has: {}.",
                list(&table.columns)
            )
        })?;
        let names = column_at(name_column);
        names.check_text()?;
        if let Some(row) = names.cells.iter().skip(1).position(|name| name.is_empty()) {
            return Err(bad_data!(
                "Row {} of the atlas has no name in column '{}'. Fill it, or remove the row.",
                row + 2,
                names.name
            ));
        }
        let centres = centres(&table.columns, &rows, &names.cells)?;

        let others = (0..table.columns.len()).filter(|&other| other != name_column).map(column_at);
        let mut groupings: Vec<(String, Vec<Network>)> =
            others.filter_map(|other| Some((other.name.into(), networks_in(&other)?))).collect();
        groupings.sort_by_key(|(name, _)| !is_functional(name));
        Ok(Self {
            name: table.name.clone(),
            names: names.cells.into_iter().map(String::from).collect(),
            centres,
            groupings,
            ..Self::default()
        })
    }
}

/// The rows, sorted if a column numbers them all.
fn in_order_of_number(table: &Table) -> Vec<&Row> {
    let mut rows: Vec<&Row> = table.rows.iter().collect();
    if let Some(column) = find_heading(&table.columns, NUMBER_COLUMNS)
        && rows.iter().all(|row| number(&row[column]).is_some())
    {
        rows.sort_by_key(|row| number(&row[column]).map(|value| value as i64));
    }
    rows
}

/// Each region's MNI coordinates; empty unless all have them. The background needs none.
fn centres(headings: &[String], rows: &[&Row], names: &[&str]) -> Result<Vec<[f64; 3]>> {
    let find_all = |names: [&str; 3]| {
        let [x, y, z] = names.map(|name| find_heading(headings, &[name]));
        Some([x?, y?, z?])
    };
    let Some(columns) = CENTRE_COLUMNS.into_iter().find_map(find_all) else {
        return Ok(Vec::new());
    };
    let mut centres = Vec::new();
    for (row, name) in rows.iter().zip(names) {
        let cells = columns.map(|column| row[column].as_str());
        if let Some(word) = cells.iter().find(|cell| number(cell).is_none() && !is_missing(cell)) {
            return Err(bad_data!(
                "Region '{name}' has the coordinate '{word}'. Make it a number, or remove the row."
            ));
        }
        match cells.map(|cell| number(cell).filter(|value| value.is_finite())) {
            [Some(x), Some(y), Some(z)] => centres.push([x, y, z]),
            _ if centres.is_empty() && is_background(name) => centres.push([0.0; 3]),
            _ => return Ok(Vec::new()),
        }
    }
    // As in DPABI's JHU tables.
    let are_voxel_numbers = centres.len() >= FEWEST_TO_SURROUND_ORIGIN
        && centres.as_flattened().iter().all(|&coordinate| coordinate >= 0.0);
    Ok(if are_voxel_numbers { Vec::new() } else { centres })
}

fn is_functional(grouping: &str) -> bool {
    FUNCTIONAL_WORDS.iter().any(|word| normalised(grouping).contains(word))
}

/// The networks that a column names, if they are few and average at least two regions each.
/// A cell such as `DMN SN` names two networks if each also stands alone somewhere.
fn networks_in(Column { name: heading, cells }: &Column) -> Option<Vec<Network>> {
    let may_be_numbered = normalised(heading).starts_with("network");
    let mut networks: Vec<Network> = Vec::new();
    for (region, &cell) in cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell)) {
        let is_measurement = number(cell).is_some() && !may_be_numbered;
        if is_measurement || networks.len() > MOST_NETWORKS {
            return None;
        }
        let names_several = cell.split(' ').all(|word| cells.contains(&word));
        let names = if names_several { cell.split(' ').collect() } else { vec![cell] };
        for name in names {
            match networks.iter_mut().find(|network| canonical(&network.name) == canonical(name)) {
                Some(network) => network.regions.push(region),
                None => networks.push(Network { name: name.into(), regions: vec![region] }),
            }
        }
    }
    (2..=cells.len() / 2).contains(&networks.len()).then_some(networks)
}
