//! The figures of connections that explanations, comparisons and biclusters all have.

use crate::report::brain::{Brain, Link};
use crate::report::charts;
use crate::report::page::Page;

/// More single links than this make a picture unreadable.
pub const LINKS_DRAWN: usize = 30;

/// Some connections, to be shown as a connectogram, brain views and BrainNet files.
pub struct Connections<'a> {
    /// What the names of the files start with.
    pub name: &'a str,
    pub caption: &'a str,
    /// The strongest first.
    pub links: &'a [Link],
    pub most_drawn: usize,
    /// Those in whom a positive link is stronger, such as `in ASD`; None if links have no sign.
    pub whom: Option<&'a str>,
}

impl Connections<'_> {
    pub fn add_to(self, page: &mut Page, brain: &Brain) {
        let Self { name, caption, links, most_drawn, whom } = self;
        if links.is_empty() {
            return;
        }
        let drawn = &links[..links.len().min(most_drawn)];
        page.figure(&format!("{name}_connectogram"), caption, brain.connectogram(drawn, whom));
        if let Some(views) = brain.views(drawn, whom) {
            page.figure(
                &format!("{name}_brain"),
                "The same connections at their regions' centres. The outlines are schematic.",
                views,
            );
        }
        page.attach(brain.brainnet_files(name, links));
    }
}

/// A value for every edge, to be shown as its mean between each pair of networks.
pub struct NetworkMap<'a> {
    pub name: &'a str,
    pub caption: &'a str,
    pub edge_values: &'a [f64],
    /// The title of the colour bar.
    pub unit: &'a str,
}

impl NetworkMap<'_> {
    /// Adds nothing unless the atlas has networks.
    pub fn add_to(self, page: &mut Page, brain: &Brain) {
        if let Some(means) = brain.network_means(self.edge_values) {
            let chart = charts::heat_map(means.view(), &brain.network_names(), 0.0, self.unit);
            page.figure(self.name, self.caption, chart);
        }
    }
}
