//! A result's regions and networks, on which connections are drawn.

mod brainnet;
mod connectogram;
mod views;

use ndarray::Array2;

use super::svg::{BLUE, Canvas, FAINT, GREY, PALETTE, RED};
use crate::cohort::{Network, edges};
use crate::features::network_pairs::NetworkPair;
use crate::results::Regions;
use crate::stats::mean;

/// An edge to draw. The sign of its weight gives its colour.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub weight: f64,
}

/// A link as it is drawn.
struct Stroke {
    from: usize,
    to: usize,
    colour: &'static str,
    width: f64,
}

/// The strongest comes last, so that it lies on top. `are_signed` is false for F values.
fn strokes(links: &[Link], are_signed: bool) -> impl Iterator<Item = Stroke> {
    const THINNEST: f64 = 0.5;
    const WIDENING: f64 = 3.0;
    let strongest = links.iter().map(|link| link.weight.abs()).fold(0.0, f64::max);
    links.iter().rev().map(move |&Link { from, to, weight }| Stroke {
        from,
        to,
        colour: match weight {
            _ if !are_signed => GREY,
            0.0.. => RED,
            _ => BLUE,
        },
        width: THINNEST + WIDENING * weight.abs() / strongest,
    })
}

/// Both regions of each link.
fn ends(links: &[Link]) -> impl Iterator<Item = usize> {
    links.iter().flat_map(|link| [link.from, link.to])
}

pub struct Brain<'a> {
    names: &'a [String],
    /// Empty if the atlas has no coordinates.
    centres: &'a [[f64; 3]],
    networks: Vec<Network>,
    /// Each region's first network, or one past the last for a region that is in none.
    network_of_region: Vec<usize>,
}

impl<'a> Brain<'a> {
    pub fn of(Regions { names, centres, networks: listed, .. }: &'a Regions) -> Self {
        let mut networks = Vec::new();
        for network in listed.iter().flatten() {
            let mut regions = network.region_index.clone();
            regions.retain(|&region| region < names.len());
            networks.push(Network { name: network.name.clone(), regions });
        }
        let first_network =
            |region| networks.iter().position(|network| network.regions.contains(&region));
        let network_of_region = (0..names.len())
            .map(|region| first_network(region).unwrap_or(networks.len()))
            .collect();
        let centres = if centres.len() == names.len() { &centres[..] } else { &[] };
        Self { names, centres, networks, network_of_region }
    }

    /// The link between two regions given by name; none if it has no weight.
    pub fn link(&self, from: &str, to: &str, weight: f64) -> Option<Link> {
        let region = |wanted: &str| self.names.iter().position(|name| name == wanted);
        let link = Link { from: region(from)?, to: region(to)?, weight };
        (weight.abs() > 0.0).then_some(link)
    }

    pub fn network_names(&self) -> Vec<&str> {
        self.networks.iter().map(|network| network.name.as_str()).collect()
    }

    /// Networks x networks: the mean of a value for each edge. None with fewer than two networks.
    pub fn network_means(&self, edge_values: &[f64]) -> Option<Array2<f64>> {
        let count = self.networks.len();
        if count < 2 || edge_values.len() != edges::count(self.names.len()) {
            return None;
        }
        let mut means = Array2::from_elem((count, count), f64::NAN);
        for NetworkPair { first, second, edges } in
            NetworkPair::all(&self.networks, self.names.len())
        {
            let value = mean(edges.iter().map(|&edge| edge_values[edge]));
            means[[first, second]] = value;
            means[[second, first]] = value;
        }
        Some(means)
    }

    fn region_colour(&self, region: usize) -> &'static str {
        let network = self.network_of_region[region];
        if network < self.networks.len() { network_colour(network) } else { FAINT }
    }

    /// Below the figure: what the two colours of links mean, and the networks' colours. `whom`
    /// says in whom a positive link is stronger, such as `in ASD`.
    fn add_legends(&self, canvas: &mut Canvas, whom: Option<&str>) {
        if let Some(whom) = whom {
            let signs = [(format!("Stronger {whom}"), RED), (format!("Weaker {whom}"), BLUE)];
            canvas.legend(canvas.size[1] + 4.0, signs);
        }
        let drawn =
            (0..self.networks.len()).filter(|network| self.network_of_region.contains(network));
        let entries = drawn.map(|network| (&self.networks[network].name, network_colour(network)));
        canvas.legend(canvas.size[1] + 8.0, entries);
    }
}

fn network_colour(network: usize) -> &'static str {
    // The first two colours are kept for the links.
    let colours = &PALETTE[2..];
    colours[network % colours.len()]
}
