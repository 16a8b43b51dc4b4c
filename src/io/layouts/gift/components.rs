//! Results that have only some of an analysis's components, in any order.

use crate::base::{Result, bad_data};
use crate::cohort::atlas::Numbering;
use crate::cohort::{RawScan, Reading};
use crate::io::archive::Archive;
use crate::stats::pick;

/// Each row's component, counted from 0.
pub struct Components(Vec<usize>);

/// The whole numbers of a variable such as `subjects`, if the file has it.
pub fn read_numbers_from_one(archive: &mut Archive, name: &str) -> Result<Option<Vec<usize>>> {
    if !archive.has(name) {
        return Ok(None);
    }
    let parse = |text: &String| text.parse().ok().filter(|&number| number > 0);
    let numbers: Option<Vec<usize>> = archive.read(name)?.texts().iter().map(parse).collect();
    numbers.map(Some).ok_or_else(|| bad_data!("'{name}' must hold whole numbers from 1."))
}

impl Components {
    /// None if the file does not say.
    pub fn read(archive: &mut Archive, name: &str) -> Result<Option<Self>> {
        let numbers = read_numbers_from_one(archive, name)?;
        Ok(numbers.map(|numbers| Self(numbers.iter().map(|number| number - 1).collect())))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn are_all_in_order(&self) -> bool {
        self.0.iter().copied().eq(0..self.count())
    }

    /// A reading of the rows of the user's `regions`, which are components' numbers, or else of
    /// those that the atlas lists, or else of all in the order of their numbers.
    pub fn reading(&self, reading: &Reading) -> Result<Reading> {
        let mut wanted = match reading.atlas.as_ref().map(|atlas| &atlas.numbering) {
            Some(Numbering::Components(listed)) => listed.clone(),
            _ => {
                let mut all = self.0.clone();
                all.sort_unstable();
                all
            }
        };
        wanted.retain(|component| self.0.contains(component));
        if !reading.selection.is_empty() {
            wanted = reading.selection.to_vec();
        }
        let row = |component: &usize| {
            self.0.iter().position(|present| present == component).ok_or_else(|| {
                bad_data!(
                    "'regions' asks for component {}, which these results lack.",
                    component + 1
                )
            })
        };
        Ok(reading.selecting(wanted.iter().map(row).collect::<Result<Vec<usize>>>()?))
    }

    /// Makes a scan that `reading` gave refer to components, and not to rows.
    pub fn renumber(&self, scan: &mut RawScan, reading: &Reading) -> Result<()> {
        if scan.width != self.count() {
            return Err(bad_data!(
                "The FNC has {} components, but its list of them has {}.",
                scan.width,
                self.count()
            ));
        }
        let components = pick(&self.0, &scan.selection);
        scan.header = components.iter().map(|component| (component + 1).to_string()).collect();
        // An atlas that is longer than the list describes the whole analysis.
        let least_width = self.0.iter().max().map_or(0, |last| last + 1);
        scan.width = least_width.max(reading.atlas_size().unwrap_or(0));
        scan.selection = components.into();
        Ok(())
    }
}
