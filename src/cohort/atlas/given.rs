//! The atlas that the user named, and what it tells of which columns of the data are its regions.

use std::ops::Range;

use super::Atlas;
use crate::cohort::column::normalised;

/// DPABI's volume atlases, by a part of their mask's name, with their columns when it joins them.
const JOINED: [(&str, Range<usize>); 8] = [
    ("aal", 0..116),
    ("harvardoxfordcort", 116..212),
    ("harvardoxfordsub", 212..228),
    ("cc200", 228..428),
    ("zalesky", 428..1408),
    ("dosenbach", 1408..1568),
    ("power", 1569..1833),
    ("schaefer2018400parcels7networks", 1833..2233),
];
/// The widths of that output, which DPABI's releases have added to.
const JOINED_WIDTHS: [usize; 6] = [1408, 1568, 1569, 1833, 2233, 2287];
/// What label tables call the value outside the brain.
const BACKGROUND_NAMES: [&str; 7] =
    ["none", "background", "unknown", "0", "unlabeled", "unclassified", ""];

#[derive(Clone, Debug, Default)]
pub struct GivenAtlas {
    pub atlas: Atlas,
    /// A part of the name of the image that it describes, as [`normalised`] gives it.
    pub mask: String,
    /// Each region's value in that image; empty if unknown.
    pub labels: Vec<usize>,
    pub numbering: Numbering,
}

/// How an atlas's regions go with the data's columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Numbering {
    /// One for each.
    #[default]
    InOrder,
    /// GIFT's domains, which leave some components out: the first columns, of which the data may
    /// have more.
    Domains,
    /// GIFT's bare lists: only these components are regions.
    Components(Vec<usize>),
}

impl From<Atlas> for GivenAtlas {
    fn from(atlas: Atlas) -> Self {
        Self { mask: normalised(&atlas.name), atlas, ..Self::default() }
    }
}

pub(super) fn is_background(name: &str) -> bool {
    BACKGROUND_NAMES.contains(&normalised(name).as_str())
}

/// Whether DPABI's joined volume output can have so many columns.
pub fn is_joined_width(width: usize) -> bool {
    JOINED_WIDTHS.contains(&width)
}

impl GivenAtlas {
    pub fn size(&self) -> usize {
        self.atlas.names.len()
    }

    /// Whether data of so many regions can be all of this atlas.
    pub fn may_have(&self, count: usize) -> bool {
        self.rows_of_size(count).is_some()
    }

    /// The rows that data of so many regions has: all, those after a first row for the background,
    /// or those that the mask holds. DPABI gives the centre (0, 0, 0) to a label that it does not.
    pub fn rows_of_size(&self, count: usize) -> Option<Vec<usize>> {
        let Atlas { names, centres, .. } = &self.atlas;
        let start = usize::from(names.first().is_some_and(|name| is_background(name)));
        let rest = start..self.size();
        let present = rest.clone().filter(|&row| centres.get(row) != Some(&[0.0; 3])).collect();
        let versions: [Vec<usize>; 3] = [(0..self.size()).collect(), rest.collect(), present];
        versions.into_iter().find(|rows| rows.len() == count && count > 0)
    }

    /// Its columns in DPABI's joined volume output, if it is one of those atlases.
    pub fn joined_columns(&self) -> Option<Range<usize>> {
        let fits = |(mask, columns): &(&str, Range<usize>)| {
            self.mask.contains(mask) && self.may_have(columns.len())
        };
        JOINED.into_iter().find(fits).map(|(_, columns)| columns)
    }

    /// The columns that it picks from data of this width, unless the user chooses; none for all.
    pub fn implied_columns(&self, width: usize) -> Option<Vec<usize>> {
        match &self.numbering {
            Numbering::Components(components) if width != self.size() => Some(components.clone()),
            _ => self.joined_columns().filter(|_| is_joined_width(width)).map(Vec::from_iter),
        }
    }
}
