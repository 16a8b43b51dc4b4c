//! Whether two cohorts, or a cohort and a saved model, have the same regions.

use std::collections::HashSet;

use super::Atlas;
use crate::base::{Result, bad_data};
use crate::cohort::column::number;

/// Where the regions' names are taken from when two cohorts are compared, the best first.
#[derive(Clone, Copy)]
enum Naming {
    Atlas,
    /// The first line of the data's files.
    Header,
    ColumnNumbers,
}

impl Atlas {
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
