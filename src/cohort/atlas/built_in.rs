//! The atlases that need no file. `LICENSE-ATLASES.md` credits their tables.

use std::ops::Range;

use super::{Atlas, GivenAtlas, Network, Numbering};
use crate::cohort::column::normalised;
use crate::cohort::{Table, ids};

pub fn built_in_names() -> Vec<String> {
    let mut names =
        ["aal116", "neuromark53", "dosenbach160", "power264"].map(String::from).to_vec();
    for parcels in (100..=1000).step_by(100) {
        names.extend([format!("schaefer{parcels}"), format!("schaefer{parcels}_17")]);
    }
    names
}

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

impl GivenAtlas {
    pub fn built_in(name: &str) -> Option<Self> {
        let key = normalised(name);
        let from_text = |mask: &str, text| Self::of_mask(mask.into(), &table(&key, text));
        match key.as_str() {
            "aal116" => from_text("aal", include_str!("tables/aal116.csv")),
            "dosenbach160" => from_text("dosenbach", include_str!("tables/dosenbach160.csv")),
            "power264" => from_text("power", include_str!("tables/power264.csv")),
            "neuromark53" => {
                let networks = NEUROMARK_DOMAINS.map(|(domain, regions)| Network {
                    name: domain.into(),
                    regions: regions.collect(),
                });
                Some(Self::of_domains(&key, networks.into()))
            }
            _ => schaefer(name),
        }
    }

    /// From a table whose rows are the mask's labels 1, 2 and so on.
    fn of_mask(mask: String, table: &Table) -> Option<Self> {
        let atlas = Atlas::from_table(table).ok()?;
        Some(Self { labels: (1..=atlas.names.len()).collect(), mask, atlas, ..Self::default() })
    }

    /// From networks alone, as in GIFT's lists; component 7 of domain AU is named `AU_7`.
    pub fn of_domains(name: &str, networks: Vec<Network>) -> Self {
        let last = networks.iter().flat_map(|network| &network.regions).max();
        let count = last.map_or(0, |last| last + 1);
        let mut names: Vec<String> = (1..=count).map(|number| number.to_string()).collect();
        for network in &networks {
            for &region in &network.regions {
                names[region] = format!("{}_{}", network.name, region + 1);
            }
        }
        // A list that has every component up to its last is of another analysis if the data has
        // more.
        let has_gaps = names.iter().any(|name| ids::is_number(name));
        let numbering = if has_gaps { Numbering::Domains } else { Numbering::InOrder };
        let groupings = vec![("domains".into(), networks)];
        let atlas = Atlas { name: name.into(), names, groupings, ..Atlas::default() };
        Self { numbering, ..atlas.into() }
    }
}

fn table(name: &str, text: &str) -> Table {
    let mut rows = text.lines().map(|line| line.split(',').map(String::from).collect());
    let columns = rows.next().unwrap_or_default();
    Table { name: name.into(), columns, rows: rows.collect() }
}

/// From a name such as `schaefer400`, `schaefer400_17` or `Schaefer2018_400Parcels_17Networks`.
/// The parcels are the same for 7 and 17 networks, but their order and names are not.
fn schaefer(name: &str) -> Option<GivenAtlas> {
    let mut tokens = ids::tokens(name);
    tokens.retain(|token| !["2018", "parcels", "networks", "x"].contains(&token.as_str()));
    let tokens: Vec<&str> = tokens.iter().map(String::as_str).collect();
    let (parcels, networks) = match tokens[..] {
        ["schaefer", parcels] => (parcels, "7"),
        ["schaefer", parcels, networks @ ("7" | "17")] => (parcels, networks),
        _ => return None,
    };
    let by_seven = networks == "7";
    let mut rows = Vec::new();
    for line in include_str!("tables/schaefer.csv").lines() {
        let cells: Vec<&str> = line.split(',').collect();
        let [size, name7, index17, name17, x, y, z] = cells[..] else { continue };
        if size != parcels {
            continue;
        }
        let index = if by_seven { (rows.len() + 1).to_string() } else { index17.into() };
        let name = format!("{networks}Networks_{}", if by_seven { name7 } else { name17 });
        // A name such as `LH_Vis_1` has the hemisphere, and then the network.
        let mut groups = [name7, name17].map(|name| name.split('_').nth(1).unwrap_or_default());
        if !by_seven {
            groups.reverse();
        }
        let cells = [&index, &name, x, y, z].into_iter().chain(groups);
        rows.push(cells.map(String::from).collect());
    }
    let groupings = if by_seven { ["seven", "seventeen"] } else { ["seventeen", "seven"] };
    let columns = ["index", "name", "x", "y", "z"].into_iter().chain(groupings);
    let name =
        if by_seven { format!("schaefer{parcels}") } else { format!("schaefer{parcels}_17") };
    let table = Table { name, columns: columns.map(String::from).collect(), rows };
    let mask = format!("schaefer2018{parcels}parcels{networks}networks");
    GivenAtlas::of_mask(mask, &table).filter(|given| given.size() > 0)
}
