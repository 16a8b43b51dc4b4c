//! Regions' names, places and groupings into networks.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Table;
use super::column::{is_missing, number, plain, usual};
use crate::base::options::positions;
use crate::base::{Result, bad_data, bad_usage, list};
use crate::stats::pick;

pub const BUILT_IN: &[&str] = &["aal116", "neuromark53"];
const MOST_NETWORKS: usize = 128;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub name: String,
    pub regions: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Atlas {
    /// Empty when the regions are known only from the data.
    pub name: String,
    pub names: Vec<String>,
    /// MNI millimetres; empty if unknown.
    pub centres: Vec<[f64; 3]>,
    /// The first is the default.
    pub groupings: Vec<(String, Vec<Network>)>,
    /// The data's own names for its regions, if it has any.
    pub header: Vec<String>,
    /// The columns chosen from the data, if not all.
    pub selection: Vec<usize>,
}

impl Atlas {
    pub fn built_in(name: &str) -> Option<Self> {
        match plain(name).as_str() {
            "aal116" => {
                let mut rows = include_str!("aal116.csv")
                    .lines()
                    .map(|line| line.split(',').map(String::from).collect());
                let table =
                    Table { name: "aal116".into(), columns: rows.next()?, rows: rows.collect() };
                Self::from_table(&table).ok()
            }
            "neuromark53" => {
                let domains = [
                    ("SC", 0..5),
                    ("AU", 5..7),
                    ("SM", 7..16),
                    ("VI", 16..25),
                    ("CC", 25..42),
                    ("DM", 42..49),
                    ("CB", 49..53),
                ];
                let networks = domains.map(|(name, regions)| Network {
                    name: name.into(),
                    regions: regions.collect(),
                });
                Some(Self::from_domains("neuromark53", networks.into()))
            }
            _ => None,
        }
    }

    /// From networks alone, as in GIFT's lists; component 7 of domain AU is named `AU_7`.
    pub fn from_domains(name: &str, networks: Vec<Network>) -> Self {
        let count =
            networks.iter().flat_map(|network| &network.regions).max().map_or(0, |last| last + 1);
        let mut names: Vec<String> = (1..=count).map(|number| number.to_string()).collect();
        for network in &networks {
            network
                .regions
                .iter()
                .for_each(|&region| names[region] = format!("{}_{}", network.name, region + 1));
        }
        Self {
            name: name.into(),
            names,
            groupings: vec![("domains".into(), networks)],
            ..Self::default()
        }
    }

    /// From one row a region. Each column of words with few different values is a grouping.
    pub fn from_table(table: &Table) -> Result<Self> {
        let find = |names: &[&str]| usual(&table.columns, names);
        let mut rows: Vec<&Vec<String>> = table.rows.iter().collect();
        let index = find(&["index", "number", "roi"])
            .filter(|&at| rows.iter().all(|row| number(&row[at]).is_some()));
        if let Some(index) = index {
            rows.sort_by_key(|row| number(&row[index]).map(|value| value as i64));
        }
        let naming = find(&[
            "name",
            "label",
            "region",
            "regionname",
            "roiname",
            "icn",
            "roi",
            "index",
            "number",
        ]);
        let naming = naming.ok_or_else(|| {
            bad_data!(
                "The atlas has no column of names. Call one 'name'; it has: {}.",
                list(&table.columns)
            )
        })?;
        super::Column {
            name: &table.columns[naming],
            cells: rows.iter().map(|row| row[naming].as_str()).collect(),
        }
        .check_text()?;
        let axes = [["x", "mnix"], ["y", "mniy"], ["z", "mniz"]].map(|names| find(&names));
        let centre = |row: &&Vec<String>| {
            let [x, y, z] = axes.map(|axis| number(&row[axis?]).filter(|value| value.is_finite()));
            Some([x?, y?, z?])
        };
        let mut centres: Vec<_> = rows.iter().map(centre).collect();
        if let [background @ None, Some(_), ..] = &mut centres[..] {
            *background = Some([0.0; 3]);
        }
        let grouping = |at: usize| {
            Some((
                table.columns[at].clone(),
                group(
                    &rows.iter().map(|row| row[at].as_str()).collect::<Vec<_>>(),
                    &table.columns[at],
                )?,
            ))
        };
        let mut groupings: Vec<_> =
            (0..table.columns.len()).filter(|&at| at != naming).filter_map(grouping).collect();
        groupings.sort_by_key(|(name, _)| !is_functional(name));
        let names = rows.iter().map(|row| row[naming].clone()).collect();
        let centres = centres.into_iter().collect::<Option<_>>().unwrap_or_default();
        Ok(Self { name: table.name.clone(), names, centres, groupings, ..Self::default() })
    }

    /// Whether the parts agree in size, as they may not in a damaged file.
    pub fn is_consistent(&self) -> bool {
        let mut members = self
            .groupings
            .iter()
            .flat_map(|(_, networks)| networks)
            .flat_map(|network| &network.regions);
        [0, self.names.len()].contains(&self.centres.len())
            && members.all(|&region| region < self.names.len())
            && self.selection.iter().all(|&at| at < 1 << 30)
    }

    fn subset(mut self, kept: &[usize]) -> Self {
        self.names = pick(&self.names, kept);
        if !self.centres.is_empty() {
            self.centres = pick(&self.centres, kept);
        }
        for (_, networks) in &mut self.groupings {
            for network in networks.iter_mut() {
                network.regions =
                    crate::stats::rows_where(kept, |old| network.regions.contains(old));
            }
            networks.retain(|network| !network.regions.is_empty());
        }
        self.groupings.retain(|(_, networks)| !networks.is_empty());
        self
    }

    /// The atlas for data of `width` columns, of which `regions` were kept.
    pub(super) fn fitted(
        given: Option<Self>,
        (regions, width): (usize, usize),
        header: Vec<String>,
        selection: Vec<usize>,
    ) -> Result<Self> {
        let mut atlas = given.unwrap_or_else(|| {
            let numbers = (0..regions).map(|at| (selection.get(at).unwrap_or(&at) + 1).to_string());
            Self {
                names: if header.is_empty() { numbers.collect() } else { header.clone() },
                ..Self::default()
            }
        });
        let background = atlas.names.first().is_some_and(|name| {
            ["none", "background", "unknown", "0", "unlabeled", ""].contains(&plain(name).as_str())
        });
        if background && [regions + 1, width + 1].contains(&atlas.names.len()) {
            let rest: Vec<usize> = (1..atlas.names.len()).collect();
            atlas = atlas.subset(&rest);
        }
        let size = atlas.names.len();
        // AAL comes first in DPABI's joined atlases, so its numbers are also the columns' numbers.
        let numbered_alike =
            size == width || atlas.name == "aal116" && selection.iter().all(|&at| at < size);
        if !atlas.name.is_empty() && !selection.is_empty() && numbered_alike {
            atlas = atlas.subset(&selection);
        } else if size != regions {
            return Err(bad_data!(
                "Atlas '{}' has {size} regions and the data {regions}. Choose the atlas's columns with 'regions', or another atlas.",
                atlas.name
            ));
        }
        let misplaced = header.iter().zip(&atlas.names).find(|(own, name)| own != name);
        if let Some((own, name)) =
            misplaced.filter(|_| header.iter().all(|own| atlas.names.contains(own)))
        {
            return Err(bad_data!(
                "The data has region '{own}' where the atlas has '{name}'. Put both in the same order."
            ));
        }
        let mut seen = HashMap::new();
        atlas.names.iter().for_each(|name| *seen.entry(name.clone()).or_insert(0) += 1);
        for (at, name) in atlas.names.iter_mut().enumerate().filter(|(_, name)| seen[*name] > 1) {
            *name = format!("{name}_{}", at + 1);
        }
        Ok(Self { header, selection, ..atlas })
    }

    /// The networks that an option names or spells out; none if they are to be derived from data.
    pub fn networks(&self, choice: &Value) -> Result<Option<Vec<Network>>> {
        let networks = match choice {
            Value::Null => self.groupings.first().map(|(_, networks)| networks.clone()),
            Value::String(name) if name == "derived" => None,
            Value::String(name) => {
                let found = self.groupings.iter().find(|(known, _)| plain(known) == plain(name));
                let known = || {
                    list(self.groupings.iter().map(|(known, _)| known.as_str()).chain(["derived"]))
                };
                Some(found.ok_or_else(|| bad_usage!("The atlas has no grouping '{name}'. Set 'atlas', or choose from: {}.", known()))?.1.clone())
            }
            Value::Object(sets) if !sets.is_empty() => {
                let network = |(name, regions): (&String, &Value)| {
                    Ok(Network { name: name.clone(), regions: self.regions(regions)? })
                };
                Some(sets.iter().map(network).collect::<Result<_>>()?)
            }
            _ => {
                return Err(bad_usage!(
                    "'networks' must be a grouping's name, or sets of regions such as {{\"A\": \"1-9\", \"B\": [10, 12]}}."
                ));
            }
        };
        match networks {
            Some(many) if many.len() > MOST_NETWORKS => {
                Err(bad_usage!("There are {} networks; the limit is {MOST_NETWORKS}.", many.len()))
            }
            networks => Ok(networks),
        }
    }

    /// Regions given by name or by number.
    fn regions(&self, given: &Value) -> Result<Vec<usize>> {
        let numbered = |item: &Value| {
            self.names
                .iter()
                .position(|name| item == name)
                .map_or(item.clone(), |at| (at + 1).into())
        };
        let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
        positions("networks", &items.iter().map(numbered).collect(), self.names.len())
    }

    /// Fails unless another cohort's regions are these, as far as both are known.
    pub fn check_same(&self, other: &Self) -> Result<()> {
        let remedy = "Load both with the same 'atlas' and 'regions'.";
        if self.names.len() != other.names.len() {
            return Err(bad_data!(
                "Expected {} regions, and found {}. {remedy} If regions are rows, set 'transpose'.",
                self.names.len(),
                other.names.len()
            ));
        }
        let numbers = |atlas: &Self| {
            atlas.selection.iter().map(|at| (at + 1).to_string()).collect::<Vec<_>>()
        };
        let named = |atlas: &Self| !atlas.name.is_empty();
        let knows = |atlas: &Self, data: &Self| {
            data.header.iter().any(|name| atlas.names.contains(name) && number(name).is_none())
        };
        let (ours, theirs) =
            if named(self) && named(other) || knows(self, other) || knows(other, self) {
                (self.names.clone(), other.names.clone())
            } else if self.header.is_empty() || other.header.is_empty() {
                (numbers(self), numbers(other))
            } else {
                (self.header.clone(), other.header.clone())
            };
        match ours.iter().zip(&theirs).find(|(a, b)| a != b) {
            Some((ours, theirs)) => Err(bad_data!(
                "The regions differ: expected '{ours}', and found '{theirs}'. {remedy}"
            )),
            None => Ok(()),
        }
    }
}

fn is_functional(grouping: &str) -> bool {
    ["network", "domain", "nine"].iter().any(|word| plain(grouping).contains(word))
}

/// A cell such as `DMN SN` names two networks if each also stands alone somewhere.
fn group(cells: &[&str], column: &str) -> Option<Vec<Network>> {
    let mut networks: Vec<Network> = Vec::new();
    for (region, &cell) in cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell)) {
        if number(cell).is_some() && !plain(column).starts_with("network")
            || networks.len() > MOST_NETWORKS
        {
            return None;
        }
        let several = cell.split(' ').all(|word| cells.contains(&word));
        for name in cell.split(|c| several && c == ' ') {
            match networks.iter_mut().find(|network| network.name == name) {
                Some(network) => network.regions.push(region),
                None => networks.push(Network { name: name.into(), regions: vec![region] }),
            }
        }
    }
    (2..=cells.len() / 2).contains(&networks.len()).then_some(networks)
}
