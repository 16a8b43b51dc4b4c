//! Pictures of connections, and the same networks as files for BrainNet Viewer.

use std::f64::consts::TAU;

use ndarray::Array2;

use super::svg::{BLUE, Canvas, FAINT, GREY, PALETTE, Point, RED, width_of};
use crate::base::Node;
use crate::cohort::{Network, edges};

/// A schematic outline in MNI millimetres for each view, with the two axes that it shows.
const VIEWS: [(&str, [usize; 2], &[Point]); 3] = [
    (
        "From the side",
        [1, 2],
        &[
            [74., 5.],
            [62., 45.],
            [20., 78.],
            [-35., 84.],
            [-80., 55.],
            [-108., 8.],
            [-92., -22.],
            [-88., -52.],
            [-48., -64.],
            [-22., -38.],
            [12., -48.],
            [30., -26.],
            [64., -24.],
        ],
    ),
    (
        "From above",
        [0, 1],
        &[
            [0., 76.],
            [36., 66.],
            [62., 22.],
            [74., -30.],
            [60., -78.],
            [28., -108.],
            [0., -102.],
            [-28., -108.],
            [-60., -78.],
            [-74., -30.],
            [-62., 22.],
            [-36., 66.],
        ],
    ),
    (
        "From behind",
        [0, 2],
        &[
            [0., 82.],
            [38., 76.],
            [68., 38.],
            [74., -14.],
            [56., -46.],
            [30., -64.],
            [0., -56.],
            [-30., -64.],
            [-56., -46.],
            [-74., -14.],
            [-68., 38.],
            [-38., 76.],
        ],
    ),
];

/// An edge to draw: its regions, and a weight whose sign gives the colour.
pub type Link = (usize, usize, f64);

pub struct Brain<'a> {
    pub names: Vec<&'a str>,
    centres: &'a [[f64; 3]],
    pub networks: Vec<Network>,
    /// Each region's first network, or one past the last.
    homes: Vec<usize>,
}

impl<'a> Brain<'a> {
    pub fn of(result: &'a Node) -> Self {
        let names = result.texts("regions.names");
        let members = |network: &Node| {
            network
                .values("region_index")
                .iter()
                .map(|&region| region as usize)
                .filter(|&region| region < names.len())
                .collect()
        };
        let networks: Vec<_> = result
            .items("regions.networks")
            .iter()
            .map(|network| Network { name: network.text("name").into(), regions: members(network) })
            .collect();
        let homes = (0..names.len())
            .map(|region| {
                networks
                    .iter()
                    .position(|network| network.regions.contains(&region))
                    .unwrap_or(networks.len())
            })
            .collect();
        let centres = Some(result.values("regions.centres").as_chunks().0)
            .filter(|centres| centres.len() == names.len());
        Self { names, centres: centres.unwrap_or_default(), networks, homes }
    }

    /// The edges of a table with the columns `from` and `to`.
    pub fn links<'n>(
        &self,
        lines: impl IntoIterator<Item = &'n Node>,
        weight: impl Fn(&Node) -> f64,
    ) -> Vec<Link> {
        let region = |line: &Node, end| self.names.iter().position(|name| *name == line.text(end));
        lines
            .into_iter()
            .filter_map(|line| Some((region(line, "from")?, region(line, "to")?, weight(line))))
            .filter(|link| link.2.abs() > 0.0)
            .collect()
    }

    /// Networks x networks: the mean of a value for each edge.
    pub fn by_network(&self, values: &[f64]) -> Option<Array2<f64>> {
        (self.networks.len() > 1 && values.len() == edges::count(self.names.len())).then_some(())?;
        let mut means = Array2::from_elem((self.networks.len(), self.networks.len()), f64::NAN);
        for crate::study::compare::NetworkPair { first: a, second: b, edges: own } in
            crate::study::compare::network_pairs(&self.networks, self.names.len())
        {
            means[[a, b]] = crate::stats::mean(own.iter().map(|&edge| values[edge]));
            means[[b, a]] = means[[a, b]];
        }
        Some(means)
    }

    fn colour(&self, region: usize) -> &'static str {
        // The first two colours are kept for the edges.
        if self.homes[region] < self.networks.len() {
            PALETTE[2 + self.homes[region] % (PALETTE.len() - 2)]
        } else {
            FAINT
        }
    }

    fn legends(&self, canvas: &mut Canvas, signs: [&str; 2]) {
        canvas.legend(canvas.size[1] + 4.0, signs.into_iter().zip([RED, BLUE]));
        let firsts = self.networks.iter().enumerate().filter_map(|(at, network)| {
            Some((&network.name, self.homes.iter().position(|&home| home == at)?))
        });
        canvas
            .legend(canvas.size[1] + 8.0, firsts.map(|(name, region)| (name, self.colour(region))));
    }

    /// The regions that the links touch, on a circle by network. `signs` name the two colours.
    pub fn connectogram(&self, links: &[Link], signs: [&str; 2]) -> Canvas {
        let mut shown: Vec<usize> = links.iter().flat_map(|&(from, to, _)| [from, to]).collect();
        shown.sort_by_key(|&region| (self.homes[region], region));
        shown.dedup();
        let radius = (shown.len() as f64 * 15.0 / TAU).max(110.0);
        let middle = radius + width_of(&crate::stats::pick(&self.names, &shown)) + 18.0;
        let mut canvas = Canvas::new(2.0 * middle, 2.0 * middle);
        let angle = |region: usize| {
            TAU * ((shown.iter().position(|&own| own == region).unwrap_or(0) as f64 + 0.5)
                / shown.len() as f64
                - 0.25)
        };
        let place = |region: usize, radius: f64| {
            [middle + radius * angle(region).cos(), middle + radius * angle(region).sin()]
        };
        for (from, to, colour, width) in strokes(links) {
            let ([ax, ay], [bx, by]) = (place(from, radius), place(to, radius));
            let [cx, cy] = [ax + bx, ay + by].map(|sum| middle + 0.2 * (sum - 2.0 * middle));
            canvas.path(
                &format!("M{ax:.1} {ay:.1}Q{cx:.1} {cy:.1} {bx:.1} {by:.1}"),
                colour,
                width,
                r#"stroke-opacity=".75""#,
            );
        }
        for &region in &shown {
            let on_left = angle(region).cos() < 0.0;
            canvas.dot(place(region, radius), 5.0, self.colour(region), 1.0);
            canvas.turned_text(
                place(region, radius + 10.0),
                self.names[region],
                if on_left { "end" } else { "start" },
                angle(region).to_degrees() + 180.0 * f64::from(on_left),
            );
        }
        self.legends(&mut canvas, signs);
        canvas
    }

    /// Three projections, if the atlas has coordinates.
    pub fn views(&self, links: &[Link], signs: [&str; 2]) -> Option<Canvas> {
        self.centres.first()?;
        let mut canvas = Canvas::new(800.0, 296.0);
        for ((title, axes, outline), origin) in
            VIEWS.into_iter().zip([[164.0, 164.0], [408.0, 130.0], [660.0, 164.0]])
        {
            let place = |[across, up]: Point| [origin[0] + 1.4 * across, origin[1] - 1.4 * up];
            let centre = |region: usize| place(axes.map(|axis| self.centres[region][axis]));
            let curve = |at: usize| {
                let ([cx, cy], [nx, ny]) =
                    (place(outline[at % outline.len()]), place(outline[(at + 1) % outline.len()]));
                (
                    format!("{cx:.1} {cy:.1}"),
                    format!("{:.1} {:.1}", (cx + nx) / 2.0, (cy + ny) / 2.0),
                )
            };
            let shape: String = (1..=outline.len())
                .map(curve)
                .map(|(corner, end)| format!("Q{corner} {end}"))
                .collect();
            canvas.path(&format!("M{}{shape}Z", curve(0).1), GREY, 1.0, r##"fill="#f7f7f7""##);
            (0..self.names.len()).for_each(|region| canvas.dot(centre(region), 1.3, GREY, 0.5));
            strokes(links).for_each(|(from, to, colour, width)| {
                canvas.line(&[centre(from), centre(to)], colour, 0.7 * width, false)
            });
            links
                .iter()
                .flat_map(|&(from, to, _)| [from, to])
                .for_each(|region| canvas.dot(centre(region), 4.0, self.colour(region), 1.0));
            canvas.text([origin[0] - 20.0 * f64::from(axes[0] == 1), 10.0], title, "middle");
            let ends = if axes[0] == 0 {
                [(-100.0, "L"), (100.0, "R")]
            } else {
                [(-146.0, "P"), (104.0, "A")]
            };
            ends.into_iter().for_each(|(offset, letter)| {
                canvas.text([origin[0] + offset, 56.0], letter, "middle")
            });
        }
        self.legends(&mut canvas, signs);
        Some(canvas)
    }

    /// `name.edge`, and `name.node` if the atlas has coordinates. A node's size is its links' total.
    pub fn brainnet(&self, name: &str, links: &[Link]) -> Vec<(String, String)> {
        let mut matrix = Array2::<f64>::zeros((self.names.len(), self.names.len()));
        links.iter().for_each(|&(from, to, weight)| {
            (matrix[[from, to]], matrix[[to, from]]) = (weight, weight)
        });
        let row = |row: ndarray::ArrayView1<f64>| {
            row.iter().map(|&value| (value as f32).to_string()).collect::<Vec<_>>().join("\t")
                + "\n"
        };
        let node = |(region, [x, y, z]): (usize, &[f64; 3])| {
            // BrainNet splits at white space, and takes # for a comment.
            let label = super::tables::as_text(self.names[region])
                .replace(|c: char| c.is_whitespace() || c == '#', "_");
            format!(
                "{x}\t{y}\t{z}\t{}\t{}\t{label}\n",
                self.homes[region] + 1,
                matrix.row(region).mapv(f64::abs).sum() as f32
            )
        };
        let nodes = (!self.centres.is_empty())
            .then(|| (format!("{name}.node"), self.centres.iter().enumerate().map(node).collect()));
        nodes
            .into_iter()
            .chain([(format!("{name}.edge"), matrix.rows().into_iter().map(row).collect())])
            .collect()
    }
}

/// Each link's ends, colour and width, the strongest last so that it lies on top.
fn strokes(links: &[Link]) -> impl Iterator<Item = (usize, usize, &'static str, f64)> {
    let strongest = links.iter().fold(0.0, |most: f64, link| most.max(link.2.abs()));
    links.iter().rev().map(move |&(from, to, weight)| {
        (from, to, if weight > 0.0 { RED } else { BLUE }, 0.5 + 3.0 * weight.abs() / strongest)
    })
}
