//! The atlases that need no file.

use std::ops::Range;

use super::{Atlas, Network};
use crate::cohort::Table;
use crate::cohort::column::normalised;

pub const BUILT_IN: &[&str] = &["aal116", "neuromark53"];

/// The components of NeuroMark 1.0 in each domain: subcortical, auditory, sensorimotor, visual,
/// cognitive control, default mode and cerebellar.
const NEUROMARK_DOMAINS: [(&str, Range<usize>); 7] = [
    ("SC", 0..5),
    ("AU", 5..7),
    ("SM", 7..16),
    ("VI", 16..25),
    ("CC", 25..42),
    ("DM", 42..49),
    ("CB", 49..53),
];

impl Atlas {
    pub fn built_in(name: &str) -> Option<Self> {
        match normalised(name).as_str() {
            "aal116" => {
                let lines = include_str!("aal116.csv").lines();
                let mut rows = lines.map(|line| line.split(',').map(String::from).collect());
                let columns = rows.next()?;
                let table = Table { name: "aal116".into(), columns, rows: rows.collect() };
                Self::from_table(&table).ok()
            }
            "neuromark53" => {
                let networks = NEUROMARK_DOMAINS.map(|(domain, regions)| Network {
                    name: domain.into(),
                    regions: regions.collect(),
                });
                Some(Self::from_domains("neuromark53", networks.into()))
            }
            _ => None,
        }
    }
}
