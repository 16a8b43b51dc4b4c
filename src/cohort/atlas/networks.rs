//! The option `networks`: one of the atlas's groupings, or the user's own sets of regions.
//!
//! A network is a named set of regions, and a grouping one way to divide the atlas into networks.

use serde_json::Value;

use super::{Atlas, MOST_NETWORKS, Network};
use crate::base::options::positions;
use crate::base::{Result, bad_usage, list};
use crate::cohort::column::normalised;

/// The choice that asks for networks to be found in the data.
const DERIVED: &str = "derived";

impl Atlas {
    /// The networks that the option names or spells out, or without it the default grouping.
    /// None if they are to be derived from the data.
    pub fn networks(&self, choice: Option<&Value>) -> Result<Option<Vec<Network>>> {
        let networks = match choice {
            None => self.groupings.first().map(|(_, networks)| networks.clone()),
            Some(Value::String(name)) if name == DERIVED => None,
            Some(Value::String(name)) => Some(self.grouping(name)?),
            Some(Value::Object(sets)) if !sets.is_empty() => {
                let networks = sets.iter().map(|(name, regions)| self.network(name, regions));
                Some(networks.collect::<Result<_>>()?)
            }
            Some(_) => {
                return Err(bad_usage!(
                    "'networks' must be a grouping's name, or sets of regions such as \
                     {{\"A\": \"1-9\", \"B\": [10, 12]}}."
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

    fn grouping(&self, name: &str) -> Result<Vec<Network>> {
        match self.groupings.iter().find(|(known, _)| normalised(known) == normalised(name)) {
            Some((_, networks)) => Ok(networks.clone()),
            None => {
                let known = self.groupings.iter().map(|(known, _)| known.as_str());
                Err(bad_usage!(
                    "The atlas has no grouping '{name}'. Set 'atlas', or choose from: {}.",
                    list(known.chain([DERIVED]))
                ))
            }
        }
    }

    /// The network that the user spelt out. `members` is one item or a list of them, each a
    /// region's name, its number counted from 1, or a range of such numbers like `"1-9"`.
    fn network(&self, network_name: &str, members: &Value) -> Result<Network> {
        let items = members.as_array().map_or(std::slice::from_ref(members), Vec::as_slice);
        let numbers_and_ranges: Value =
            items.iter().map(|item| self.name_to_number(item)).collect();
        let regions = positions("networks", &numbers_and_ranges, self.names.len())?;
        Ok(Network { name: network_name.into(), regions })
    }

    /// A region's name becomes its number, counted from 1 as users do; any other item is kept.
    fn name_to_number(&self, item: &Value) -> Value {
        match self.names.iter().position(|region_name| item == region_name) {
            Some(position) => Value::from(position + 1),
            None => item.clone(),
        }
    }
}
