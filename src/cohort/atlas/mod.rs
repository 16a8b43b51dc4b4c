//! Regions' names, places and groupings into networks.

mod built_in;
mod comparing;
mod from_table;
mod given;
mod matching;
mod networks;

use serde::{Deserialize, Serialize};

pub use built_in::built_in_names;
pub use given::{GivenAtlas, Numbering, is_joined_width};
pub(super) use matching::DataRegions;

/// KD-Brain's attention and the table of pairs of networks grow with the square of this.
pub const MOST_NETWORKS: usize = 128;
/// No file has so many columns; a larger number comes from a damaged model.
const MOST_COLUMNS: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub name: String,
    /// Positions in the atlas, counted from 0.
    pub regions: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Atlas {
    /// Empty when the regions are known only from the data.
    pub name: String,
    /// One for each region.
    pub names: Vec<String>,
    /// MNI millimetres; empty if unknown.
    pub centres: Vec<[f64; 3]>,
    /// Each way to group the regions, with its name. The first is the default.
    pub groupings: Vec<(String, Vec<Network>)>,
    /// The data's own names for its regions, if it has any.
    pub header: Vec<String>,
    /// The columns chosen from the data, if not all.
    pub selection: Vec<usize>,
}

impl Atlas {
    /// Whether the parts agree in size, as they may not in a damaged file.
    pub fn is_consistent(&self) -> bool {
        let networks = self.groupings.iter().flat_map(|(_, networks)| networks);
        let mut members = networks.flat_map(|network| &network.regions);
        [0, self.names.len()].contains(&self.centres.len())
            && members.all(|&region| region < self.names.len())
            && self.selection.iter().all(|&column| column < MOST_COLUMNS)
    }
}
