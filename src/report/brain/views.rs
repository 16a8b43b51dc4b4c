//! Connections at their regions' centres, seen from three sides.

use super::{Brain, Link, Stroke, ends, strokes};
use crate::report::svg::{Anchor, Canvas, GREY, OPAQUE, Point};

const FIGURE_SIZE: Point = [800.0, 296.0];
const UNITS_PER_MILLIMETRE: f64 = 1.4;
const TITLE_Y: f64 = 10.0;
const SIDES_Y: f64 = 56.0;
/// Against the widths of a connectogram, since more links cross here.
const THINNING: f64 = 0.7;
const REGION_RADIUS: f64 = 1.3;
const REGION_OPACITY: f64 = 0.5;
const LINKED_REGION_RADIUS: f64 = 4.0;

/// MNI's axes, which point right, forward and up.
const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

struct View {
    title: &'static str,
    /// The axes that run across and up.
    axes: [usize; 2],
    /// Where MNI's origin is on the canvas.
    origin: Point,
    /// From the origin to the middle of the title.
    title_offset: f64,
    /// The letters that name the two sides, and their offsets from the origin.
    sides: [(&'static str, f64); 2],
    /// The corners of a schematic outline, in millimetres.
    outline: &'static [Point],
}

const LEFT_AND_RIGHT: [(&str, f64); 2] = [("L", -100.0), ("R", 100.0)];

const FROM_THE_SIDE: View = View {
    title: "From the side",
    axes: [Y, Z],
    origin: [164.0, 164.0],
    title_offset: -20.0,
    sides: [("P", -146.0), ("A", 104.0)],
    outline: &[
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
};

const FROM_ABOVE: View = View {
    title: "From above",
    axes: [X, Y],
    origin: [408.0, 130.0],
    title_offset: 0.0,
    sides: LEFT_AND_RIGHT,
    outline: &[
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
};

const FROM_BEHIND: View = View {
    title: "From behind",
    axes: [X, Z],
    origin: [660.0, 164.0],
    title_offset: 0.0,
    sides: LEFT_AND_RIGHT,
    outline: &[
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
};

impl View {
    /// From millimetres to the canvas, whose second axis points down.
    fn place(&self, [across, up]: Point) -> Point {
        let [x, y] = self.origin;
        [x + UNITS_PER_MILLIMETRE * across, y - UNITS_PER_MILLIMETRE * up]
    }

    /// An SVG path that rounds each corner: it curves from the middle of one side to the next's.
    fn outline_path(&self) -> String {
        let corner = |number: usize| self.place(self.outline[number % self.outline.len()]);
        let middle_of_side = |number: usize| {
            let [start_x, start_y] = corner(number);
            let [end_x, end_y] = corner(number + 1);
            format!("{:.1} {:.1}", (start_x + end_x) / 2.0, (start_y + end_y) / 2.0)
        };
        let mut path = format!("M{}", middle_of_side(0));
        for number in 1..=self.outline.len() {
            let [x, y] = corner(number);
            path += &format!("Q{x:.1} {y:.1} {}", middle_of_side(number));
        }
        path + "Z"
    }

    fn write_labels(&self, canvas: &mut Canvas) {
        let [x, _] = self.origin;
        canvas.text([x + self.title_offset, TITLE_Y], self.title, Anchor::Middle);
        for (letter, offset) in self.sides {
            canvas.text([x + offset, SIDES_Y], letter, Anchor::Middle);
        }
    }
}

impl Brain<'_> {
    /// None unless the atlas has coordinates. `whom` ends the legend's "Stronger ...".
    pub fn views(&self, links: &[Link], whom: Option<&str>) -> Option<Canvas> {
        if self.centres.is_empty() {
            return None;
        }
        let [width, height] = FIGURE_SIZE;
        let mut canvas = Canvas::new(width, height);
        for view in [FROM_THE_SIDE, FROM_ABOVE, FROM_BEHIND] {
            self.draw_view(&mut canvas, &view, links, whom.is_some());
        }
        self.add_legends(&mut canvas, whom);
        Some(canvas)
    }

    fn draw_view(&self, canvas: &mut Canvas, view: &View, links: &[Link], are_signed: bool) {
        let centre = |region: usize| view.place(view.axes.map(|axis| self.centres[region][axis]));
        canvas.path(&view.outline_path(), GREY, 1.0, r##"fill="#f7f7f7""##);
        for region in 0..self.names.len() {
            canvas.dot(centre(region), REGION_RADIUS, GREY, REGION_OPACITY);
        }
        for Stroke { from, to, colour, width } in strokes(links, are_signed) {
            canvas.line(&[centre(from), centre(to)], colour, THINNING * width);
        }
        for region in ends(links) {
            canvas.dot(centre(region), LINKED_REGION_RADIUS, self.region_colour(region), OPAQUE);
        }
        view.write_labels(canvas);
    }
}
