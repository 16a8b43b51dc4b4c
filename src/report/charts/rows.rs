//! Charts with one labelled row for each item, over a horizontal axis.

use crate::report::svg::{
    Anchor, BLUE, Canvas, FAINT, GREY, INK, OPAQUE, PALETTE, Point, Scale, widest,
};
use crate::stats::quantile;

const ROW_HEIGHT: f64 = 19.0;
/// The height of a bar or a box.
const BAR_HEIGHT: f64 = 12.0;
/// Where the reference line starts.
const TOP: f64 = 6.0;

/// The height of a row's middle.
fn row_y(row: usize) -> f64 {
    const FIRST: f64 = 18.0;
    FIRST + ROW_HEIGHT * row as f64
}

/// A canvas with the labels, an axis that covers the values, and a dashed line at the reference
/// unless that is NaN. Returns the axis too.
fn labelled_rows(
    labels: &[&String],
    values: impl IntoIterator<Item = f64>,
    reference: f64,
    title: &str,
) -> (Canvas, Scale) {
    const AXIS_LENGTH: f64 = 250.0;
    const MARGIN: f64 = 14.0;
    const RIGHT_MARGIN: f64 = 25.0;
    /// For the axis's labels and title.
    const BOTTOM_MARGIN: f64 = 44.0;
    const LABEL_GAP: f64 = 8.0;
    let left = widest(labels) + MARGIN;
    let bottom = MARGIN + ROW_HEIGHT * labels.len() as f64;
    let x = Scale::around(values.into_iter().chain([reference]), [left, left + AXIS_LENGTH]);
    let mut canvas = Canvas::new(left + (AXIS_LENGTH + RIGHT_MARGIN), bottom + BOTTOM_MARGIN);
    x.draw_below(&mut canvas, bottom, title);
    canvas.dashed_line(&[[x.at(reference), TOP], [x.at(reference), bottom]], GREY);
    for (row, label) in labels.iter().enumerate() {
        canvas.text([left - LABEL_GAP, row_y(row)], label, Anchor::End);
    }
    (canvas, x)
}

/// Fills a row between two places on the canvas.
fn draw_bar(canvas: &mut Canvas, row: usize, from: f64, to: f64, colour: &str) {
    canvas.rectangle([from, row_y(row) - BAR_HEIGHT / 2.0], [to - from, BAR_HEIGHT], colour);
}

pub struct Estimate {
    pub label: String,
    pub value: f64,
    /// NaN where there is none.
    pub interval: Point,
}

/// A dot for each value, on a line for its interval.
pub fn dots(lines: &[Estimate], reference: f64, title: &str) -> Canvas {
    const RADIUS: f64 = 4.0;
    let labels: Vec<_> = lines.iter().map(|line| &line.label).collect();
    let values = lines.iter().flat_map(|line| [line.value, line.interval[0], line.interval[1]]);
    let (mut canvas, x) = labelled_rows(&labels, values, reference, title);
    for (row, Estimate { value, interval, .. }) in lines.iter().enumerate() {
        let y = row_y(row);
        canvas.line(&x.canvas.map(|end| [end, y]), FAINT, 0.5);
        canvas.line(&interval.map(|end| [x.at(end), y]), BLUE, 2.0);
        canvas.dot([x.at(*value), y], RADIUS, BLUE, OPAQUE);
    }
    canvas
}

pub struct Bar {
    label: String,
    value: f64,
}

impl Bar {
    pub fn new(label: &str, value: f64) -> Self {
        Self { label: label.into(), value }
    }
}

/// Each bar starts at zero.
pub fn bars(lines: &[Bar], reference: f64, title: &str) -> Canvas {
    let labels: Vec<_> = lines.iter().map(|bar| &bar.label).collect();
    let values = lines.iter().map(|bar| bar.value).chain([0.0]);
    let (mut canvas, x) = labelled_rows(&labels, values, reference, title);
    for (row, bar) in lines.iter().enumerate() {
        draw_bar(&mut canvas, row, x.at(0.0), x.at(bar.value), BLUE);
    }
    // The bars have covered the first reference line.
    canvas.dashed_line(&[[x.at(reference), TOP], [x.at(reference), row_y(lines.len())]], INK);
    canvas
}

pub struct Distribution {
    pub label: String,
    /// Its position in the legend, which gives its colour.
    pub group: usize,
    pub values: Vec<f64>,
}

/// Medians, quartiles and the 5th to 95th percentile.
pub fn boxes(lines: &[Distribution], groups: &[&str], title: &str) -> Canvas {
    const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
    const LEGEND_GAP: f64 = 8.0;
    let labels: Vec<_> = lines.iter().map(|line| &line.label).collect();
    let quantiles: Vec<_> =
        lines.iter().map(|line| SHARES.map(|share| quantile(&line.values, share))).collect();
    let (mut canvas, x) = labelled_rows(&labels, quantiles.concat(), f64::NAN, title);
    for (row, line) in lines.iter().enumerate() {
        let [low, first, median, third, high] = quantiles[row].map(|value| x.at(value));
        let colour = PALETTE[line.group % PALETTE.len()];
        let y = row_y(row);
        canvas.line(&[[low, y], [high, y]], colour, 1.0);
        draw_bar(&mut canvas, row, first, third, colour);
        let across_box = [[median, y - BAR_HEIGHT / 2.0], [median, y + BAR_HEIGHT / 2.0]];
        canvas.line(&across_box, "white", 2.0);
    }
    canvas.legend(canvas.size[1] + LEGEND_GAP, groups.iter().zip(PALETTE));
    canvas
}
