//! Connections between regions on a circle.

use std::f64::consts::TAU;

use super::{Brain, Link, Stroke, ends, strokes};
use crate::report::svg::{Anchor, Canvas, OPAQUE, Point, widest};
use crate::stats::pick;

/// The length of arc that one label needs.
const ARC_PER_REGION: f64 = 15.0;
const LEAST_RADIUS: f64 = 110.0;
const DOT_RADIUS: f64 = 5.0;
/// From the circle to its labels.
const LABEL_GAP: f64 = 10.0;
/// From the circle to the figure's edge, beside the labels' own width.
const MARGIN: f64 = 18.0;
/// Where a link's control point lies, from the centre (0) to halfway between the link's ends (1).
const BEND: f64 = 0.4;

/// Regions at even steps, clockwise from the top.
struct Circle {
    regions: Vec<usize>,
    radius: f64,
    /// The centre's coordinate, across and down alike.
    middle: f64,
}

impl Circle {
    fn angle(&self, region: usize) -> f64 {
        let position = self.regions.iter().position(|&shown| shown == region);
        let position = position.expect("the circle holds both ends of every link");
        let turns = (position as f64 + 0.5) / self.regions.len() as f64;
        TAU * (turns - 0.25)
    }

    /// The point in a region's direction, this far from the centre.
    fn point(&self, region: usize, distance: f64) -> Point {
        let angle = self.angle(region);
        [self.middle + distance * angle.cos(), self.middle + distance * angle.sin()]
    }

    /// The SVG path of a curve between two regions, which bends toward the centre.
    fn chord(&self, from: usize, to: usize) -> String {
        let [from_x, from_y] = self.point(from, self.radius);
        let [to_x, to_y] = self.point(to, self.radius);
        let toward_centre = |halfway: f64| self.middle + BEND * (halfway - self.middle);
        let bend_x = toward_centre((from_x + to_x) / 2.0);
        let bend_y = toward_centre((from_y + to_y) / 2.0);
        format!("M{from_x:.1} {from_y:.1}Q{bend_x:.1} {bend_y:.1} {to_x:.1} {to_y:.1}")
    }

    /// Writes a name outward from its region. On the left it is turned over, to read upright.
    fn label(&self, canvas: &mut Canvas, region: usize, name: &str) {
        let angle = self.angle(region);
        let place = self.point(region, self.radius + LABEL_GAP);
        if angle.cos() < 0.0 {
            canvas.turned_text(place, name, Anchor::End, angle.to_degrees() + 180.0);
        } else {
            canvas.turned_text(place, name, Anchor::Start, angle.to_degrees());
        }
    }
}

impl Brain<'_> {
    /// Shows the regions that the links touch, in the order of their networks. `whom` ends the
    /// legend's "Stronger ..." and "Weaker ...", as `in ASD` does.
    pub fn connectogram(&self, links: &[Link], whom: Option<&str>) -> Canvas {
        let circle = self.circle(links);
        let mut canvas = Canvas::new(2.0 * circle.middle, 2.0 * circle.middle);
        for Stroke { from, to, colour, width } in strokes(links, whom.is_some()) {
            canvas.path(&circle.chord(from, to), colour, width, r#"stroke-opacity=".75""#);
        }
        for &region in &circle.regions {
            let place = circle.point(region, circle.radius);
            canvas.dot(place, DOT_RADIUS, self.region_colour(region), OPAQUE);
            circle.label(&mut canvas, region, &self.names[region]);
        }
        self.add_legends(&mut canvas, whom);
        canvas
    }

    fn circle(&self, links: &[Link]) -> Circle {
        let mut regions: Vec<usize> = ends(links).collect();
        regions.sort_by_key(|&region| (self.network_of_region[region], region));
        regions.dedup();
        let radius = (regions.len() as f64 * ARC_PER_REGION / TAU).max(LEAST_RADIUS);
        let middle = radius + widest(&pick(self.names, &regions)) + MARGIN;
        Circle { regions, radius, middle }
    }
}
