//! Matching an atlas with the data's columns, and with another cohort's atlas.

use std::collections::{HashMap, HashSet};

use super::Atlas;
use crate::base::{Result, bad_data};
use crate::cohort::column::{normalised, number};
use crate::stats::{pick, positions_where};

/// What label tables call the value outside the brain.
const BACKGROUND_NAMES: [&str; 6] = ["none", "background", "unknown", "0", "unlabeled", ""];

/// What the data itself shows of its regions.
pub struct DataRegions {
    /// How many were kept.
    pub count: usize,
    /// How many columns the files have.
    pub width: usize,
    /// The kept regions' names in the files; empty if they have none.
    pub header: Vec<String>,
    /// The kept columns; empty for all.
    pub selection: Vec<usize>,
}

impl DataRegions {
    /// The header, or else the columns' numbers from 1.
    fn names(&self) -> Vec<String> {
        if !self.header.is_empty() {
            return self.header.clone();
        }
        let column = |region: usize| self.selection.get(region).copied().unwrap_or(region);
        (0..self.count).map(|region| (column(region) + 1).to_string()).collect()
    }
}

/// Where the regions' names are taken from when two cohorts are compared, the best first.
#[derive(Clone, Copy)]
enum Naming {
    Atlas,
    /// The first line of the data's files.
    Header,
    ColumnNumbers,
}

impl Atlas {
    /// The given atlas cut down to the data's regions, or one made from the data alone.
    pub(in crate::cohort) fn for_data(given: Option<Self>, data: DataRegions) -> Result<Self> {
        let atlas = given.unwrap_or_else(|| Self { names: data.names(), ..Self::default() });
        let mut atlas = atlas.without_background(&data).restricted_to(&data)?;
        atlas.check_order(&data.header)?;
        atlas.number_repeated_names();
        Ok(Self { header: data.header, selection: data.selection, ..atlas })
    }

    /// Drops a first entry for the background, if the atlas is too long by just that one.
    fn without_background(self, data: &DataRegions) -> Self {
        let is_background = |name: &String| BACKGROUND_NAMES.contains(&normalised(name).as_str());
        let is_one_too_long = [data.count + 1, data.width + 1].contains(&self.names.len());
        if is_one_too_long && self.names.first().is_some_and(is_background) {
            let rest: Vec<usize> = (1..self.names.len()).collect();
            self.subset(&rest)
        } else {
            self
        }
    }

    /// The chosen columns' regions, if a named atlas describes all the files' columns. Otherwise
    /// the atlas must already have as many regions as were kept.
    fn restricted_to(self, data: &DataRegions) -> Result<Self> {
        let size = self.names.len();
        // AAL comes first in DPABI's joined atlases, so its numbers are also the columns' numbers.
        let is_within_aal =
            self.name == "aal116" && data.selection.iter().all(|&column| column < size);
        let is_numbered_like_columns = size == data.width || is_within_aal;
        let was_given = !self.name.is_empty();
        if was_given && !data.selection.is_empty() && is_numbered_like_columns {
            Ok(self.subset(&data.selection))
        } else if size == data.count {
            Ok(self)
        } else {
            Err(bad_data!(
                "Atlas '{}' has {size} regions and the data {}. Choose the atlas's columns with \
                 'regions', or another atlas.",
                self.name,
                data.count
            ))
        }
    }

    /// The atlas of the kept regions, numbered anew, without the networks that are left empty.
    fn subset(mut self, kept: &[usize]) -> Self {
        self.names = pick(&self.names, kept);
        if !self.centres.is_empty() {
            self.centres = pick(&self.centres, kept);
        }
        for (_, networks) in &mut self.groupings {
            for network in networks.iter_mut() {
                network.regions = positions_where(kept, |region| network.regions.contains(region));
            }
            networks.retain(|network| !network.regions.is_empty());
        }
        self.groupings.retain(|(_, networks)| !networks.is_empty());
        self
    }

    /// Fails if the data has this atlas's names in another order.
    fn check_order(&self, header: &[String]) -> Result<()> {
        match header.iter().zip(&self.names).find(|(in_data, in_atlas)| in_data != in_atlas) {
            Some((in_data, in_atlas)) if header.iter().all(|name| self.names.contains(name)) => {
                Err(bad_data!(
                    "The data has region '{in_data}' where the atlas has '{in_atlas}'. Put both \
                     in the same order."
                ))
            }
            _ => Ok(()),
        }
    }

    /// Results name edges by their regions, so no two regions may share a name.
    fn number_repeated_names(&mut self) {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for name in &self.names {
            *counts.entry(name.clone()).or_default() += 1;
        }
        for (number, name) in (1..).zip(&mut self.names) {
            if counts[name] > 1 {
                *name = format!("{name}_{number}");
            }
        }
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
        let naming = self.best_naming_shared_with(other);
        let ours = self.names_by(naming);
        let theirs = other.names_by(naming);
        match ours.iter().zip(&theirs).find(|(expected, found)| expected != found) {
            Some((expected, found)) => Err(bad_data!(
                "The regions differ: expected '{expected}', and found '{found}'. {remedy}"
            )),
            None => Ok(()),
        }
    }

    fn best_naming_shared_with(&self, other: &Self) -> Naming {
        let both_are_named = !self.name.is_empty() && !other.name.is_empty();
        if both_are_named || self.knows_header_of(other) || other.knows_header_of(self) {
            Naming::Atlas
        } else if !self.header.is_empty() && !other.header.is_empty() {
            Naming::Header
        } else {
            Naming::ColumnNumbers
        }
    }

    fn names_by(&self, naming: Naming) -> Vec<String> {
        match naming {
            Naming::Atlas => self.names.clone(),
            Naming::Header => self.header.clone(),
            Naming::ColumnNumbers => {
                self.selection.iter().map(|column| (column + 1).to_string()).collect()
            }
        }
    }

    /// Whether the other's files call a region by one of this atlas's names, numbers aside.
    fn knows_header_of(&self, other: &Self) -> bool {
        let names: HashSet<&String> = self.names.iter().collect();
        other.header.iter().any(|name| names.contains(name) && number(name).is_none())
    }
}
