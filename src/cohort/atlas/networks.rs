//! The option `networks`: one of the atlas's groupings, or the user's own sets of regions.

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

    /// A network whose regions are given by name or by number.
    fn network(&self, name: &str, regions: &Value) -> Result<Network> {
        let as_number = |item: &Value| match self.names.iter().position(|name| item == name) {
            Some(region) => Value::from(region + 1),
            None => item.clone(),
        };
        let items = regions.as_array().map_or(std::slice::from_ref(regions), Vec::as_slice);
        let numbers = items.iter().map(as_number).collect();
        Ok(Network {
            name: name.into(),
            regions: positions("networks", &numbers, self.names.len())?,
        })
    }
}
