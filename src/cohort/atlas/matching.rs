//! Matching the given atlas with the data's columns.

use std::collections::HashMap;

use super::given::is_joined_width;
use super::{Atlas, GivenAtlas, Numbering};
use crate::base::{Result, bad_data};
use crate::stats::{pick, positions_where};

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
    /// The name of one of the files.
    pub origin: String,
    /// The atlas's row for each kept region, if the tool's files tell.
    pub atlas_rows: Option<Vec<usize>>,
    /// One for each of the files' columns; empty if unknown.
    pub centres: Vec<[f64; 3]>,
}

impl DataRegions {
    fn columns(&self) -> Vec<usize> {
        if self.selection.is_empty() { (0..self.count).collect() } else { self.selection.clone() }
    }

    /// The header, or else the columns' numbers from 1.
    fn names(&self) -> Vec<String> {
        if !self.header.is_empty() {
            return self.header.clone();
        }
        self.columns().iter().map(|column| (column + 1).to_string()).collect()
    }
}

impl GivenAtlas {
    /// Its row for each of the data's regions.
    fn rows_for(&self, data: &DataRegions) -> Result<Vec<usize>> {
        if let Some(rows) = &data.atlas_rows {
            return Ok(rows.clone());
        }
        let columns = data.columns();
        let misplaced = |own: String| {
            let name = &self.atlas.name;
            bad_data!("Atlas '{name}' has {own}, and 'regions' asks for others. Leave it out.")
        };
        if let Numbering::Components(components) = &self.numbering
            && data.width != self.size()
        {
            let row = |column: &usize| components.iter().position(|listed| listed == column);
            let rows: Option<Vec<usize>> = columns.iter().map(row).collect();
            return rows.ok_or_else(|| misplaced("only some components".into()));
        }
        if let Some(rows) = self.rows_of_size(data.width) {
            return Ok(pick(&rows, &columns));
        }
        if let Some(joined) = self.joined_columns() {
            let is_within = columns.iter().all(|column| joined.contains(column));
            // What comes first keeps its numbers, whichever atlases follow it.
            let comes_first = joined.start == 0 && !data.selection.is_empty();
            if is_within && (is_joined_width(data.width) || comes_first) {
                let first_row = self.size() - joined.len();
                return Ok(columns
                    .iter()
                    .map(|column| first_row + column - joined.start)
                    .collect());
            }
            if is_joined_width(data.width) {
                let own = format!("columns {}-{} of DPABI's output", joined.start + 1, joined.end);
                return Err(misplaced(own));
            }
        }
        self.rows_of_size(data.count).ok_or_else(|| {
            bad_data!(
                "Atlas '{}' has {} regions and the data {}. Choose the atlas's columns with \
                 'regions', or another atlas.",
                self.atlas.name,
                self.size(),
                data.count
            )
        })
    }

    /// With the numbers of the components after the last that any domain has.
    fn extended_to(mut self, width: usize) -> Self {
        if self.numbering == Numbering::Domains {
            let more = (self.size() + 1..=width).map(|number| number.to_string());
            self.atlas.names.extend(more);
        }
        self
    }
}

impl Atlas {
    /// The given atlas cut down to the data's regions, or one made from the data alone.
    pub(in crate::cohort) fn for_data(
        given: Option<GivenAtlas>,
        data: DataRegions,
    ) -> Result<Self> {
        let mut atlas = match given {
            Some(given) => {
                let given = given.extended_to(data.width);
                given.atlas.subset(&given.rows_for(&data)?)
            }
            None => Self { names: data.names(), ..Self::default() },
        };
        if atlas.centres.is_empty() && data.centres.len() == data.width {
            atlas.centres = pick(&data.centres, &data.columns());
        }
        atlas.check_order(&data)?;
        atlas.number_repeated_names();
        Ok(Self { header: data.header, selection: data.selection, ..atlas })
    }

    /// The atlas of the kept regions, numbered anew, without the networks that are left empty.
    fn subset(&self, kept: &[usize]) -> Self {
        let mut subset = self.clone();
        if kept.iter().copied().eq(0..self.names.len()) {
            return subset;
        }
        subset.names = pick(&self.names, kept);
        if !self.centres.is_empty() {
            subset.centres = pick(&self.centres, kept);
        }
        for (_, networks) in &mut subset.groupings {
            for network in networks.iter_mut() {
                network.regions = positions_where(kept, |region| network.regions.contains(region));
            }
            networks.retain(|network| !network.regions.is_empty());
        }
        subset.groupings.retain(|(_, networks)| !networks.is_empty());
        subset
    }

    /// Fails if the data has this atlas's regions in another order.
    fn check_order(&self, DataRegions { header, origin, .. }: &DataRegions) -> Result<()> {
        let in_atlas = self.names.first().and_then(|name| schaefer_order(name));
        let in_data = header.iter().take(1).chain([origin]).find_map(|name| schaefer_order(name));
        if let (Some(in_atlas), Some(in_data)) = (in_atlas, in_data)
            && in_atlas != in_data
        {
            return Err(bad_data!(
                "{origin} is in the order of Schaefer's {in_data} networks, and the atlas in that \
                 of {in_atlas}. Choose one such as schaefer400_{in_data}."
            ));
        }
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
}

/// The number of networks that a region's or a file's name mentions.
fn schaefer_order(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    [17, 7].into_iter().find(|count| name.contains(&format!("{count}networks")))
}
