//! Matrices as coloured cells, with a colour bar.

use ndarray::ArrayView2;

use crate::report::svg::{Anchor, Canvas, INK, diverging, widest};
use crate::report::words::figure;

const MARGIN: f64 = 12.0;
/// Cells overlap by this much, which hides hairlines between them.
const OVERLAP: f64 = 0.4;

/// The part of the canvas that a matrix fills.
struct Area {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

/// White at `centre`, and fully blue and red at `half_range` below and above it.
struct ColourScale {
    centre: f64,
    half_range: f64,
}

impl ColourScale {
    /// Covers the finite values. It reaches a quarter of the centre each way at least, so that
    /// next to nothing does not look like a pattern.
    fn around(values: ArrayView2<f64>, centre: f64) -> Self {
        /// Keeps a matrix of zeros white.
        const LEAST_RANGE: f64 = 1e-12;
        let finite = values.iter().filter(|value| value.is_finite());
        let distances = finite.map(|value| (value - centre).abs());
        Self { centre, half_range: distances.fold(LEAST_RANGE + centre / 4.0, f64::max) }
    }

    fn colour(&self, value: f64) -> String {
        diverging((value - self.centre) / self.half_range)
    }

    /// Draws the colour bar to the right of an area.
    fn draw_beside(&self, canvas: &mut Canvas, area: &Area, title: &str) {
        const GAP: f64 = 14.0;
        const WIDTH: f64 = 12.0;
        const MOST_HEIGHT: f64 = 160.0;
        const LABEL_OFFSET: f64 = 16.0;
        const TITLE_OFFSET: f64 = 72.0;
        const SHADES: u8 = 40;
        let left = area.left + area.width + GAP;
        let height = area.height.min(MOST_HEIGHT);
        let shades = f64::from(SHADES);
        let middle_shade = (shades - 1.0) / 2.0;
        for shade in (0..SHADES).map(f64::from) {
            let corner = [left, area.top + shade * height / shades];
            let colour = diverging(1.0 - shade / middle_shade);
            canvas.rectangle(corner, [WIDTH, height / shades + OVERLAP], &colour);
        }
        for (share_down, offset) in [(0.0, self.half_range), (0.5, 0.0), (1.0, -self.half_range)] {
            let place = [left + LABEL_OFFSET, area.top + share_down * height];
            canvas.text(place, &figure(self.centre + offset), Anchor::Start);
        }
        canvas.turned_text(
            [left + TITLE_OFFSET, area.top + height / 2.0],
            title,
            Anchor::Middle,
            90.0,
        );
    }
}

/// Colours the cells of an area, and adds a colour bar with this title.
fn draw_cells(canvas: &mut Canvas, values: ArrayView2<f64>, area: &Area, centre: f64, title: &str) {
    let scale = ColourScale::around(values, centre);
    let width = area.width / values.ncols() as f64;
    let height = area.height / values.nrows() as f64;
    for ((row, column), &value) in values.indexed_iter() {
        let corner = [area.left + column as f64 * width, area.top + row as f64 * height];
        canvas.rectangle(corner, [width + OVERLAP, height + OVERLAP], &scale.colour(value));
    }
    scale.draw_beside(canvas, area, title);
}

/// A square matrix, white at `centre`.
pub fn heat_map(values: ArrayView2<f64>, labels: &[&str], centre: f64, title: &str) -> Canvas {
    const LEAST_SIDE: f64 = 190.0;
    /// The height of a label.
    const LEAST_CELL: f64 = 14.0;
    /// For the colour bar, its labels and its title.
    const RIGHT_MARGIN: f64 = 98.0;
    let label_width = widest(labels) + MARGIN;
    let cell = (LEAST_SIDE / labels.len() as f64).max(LEAST_CELL);
    let side = cell * labels.len() as f64;
    let area = Area { left: label_width, top: MARGIN, width: side, height: side };
    let mut canvas =
        Canvas::new(label_width + side + RIGHT_MARGIN, side + label_width + (MARGIN + 4.0));
    draw_cells(&mut canvas, values, &area, centre, title);
    let row_labels_x = area.left - 5.0;
    let column_labels_y = side + (MARGIN + 6.0);
    for (number, label) in labels.iter().enumerate() {
        let middle = (number as f64 + 0.5) * cell;
        canvas.text([row_labels_x, area.top + middle], label, Anchor::End);
        canvas.turned_text([area.left + middle, column_labels_y], label, Anchor::End, -90.0);
    }
    canvas
}

/// People x edges, with each bicluster's block outlined. `people` and `edges` say where each block
/// ends, as shares of the axis; the next starts there.
pub fn reordered(values: ArrayView2<f64>, people: &[f64], edges: &[f64]) -> Canvas {
    let area = Area { left: 30.0, top: MARGIN, width: 500.0, height: 300.0 };
    let mut canvas = Canvas::new(640.0, 350.0);
    draw_cells(&mut canvas, values, &area, 0.0, "Standard deviations");
    let mut left = area.left;
    let mut top = area.top;
    for (number, (people_share, edge_share)) in (1..).zip(people.iter().zip(edges)) {
        let right = area.left + edge_share * area.width;
        let bottom = area.top + people_share * area.height;
        let outline = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
        canvas.line(&outline, INK, 1.2);
        canvas.text([left + 4.0, top + 9.0], &number.to_string(), Anchor::Start);
        left = right;
        top = bottom;
    }
    let below = [area.left + area.width / 2.0, area.top + area.height + 18.0];
    let beside = [area.left - 16.0, area.top + area.height / 2.0];
    canvas.text(below, "Edges", Anchor::Middle);
    canvas.turned_text(beside, "People", Anchor::Middle, -90.0);
    canvas
}
