//! Charts with one labelled row for each item, over a horizontal axis.

use crate::report::svg::{BLUE, Canvas, FAINT, GREY, INK, PALETTE, Point, Scale, width_of};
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
    let left = width_of(labels) + MARGIN;
    let bottom = MARGIN + ROW_HEIGHT * labels.len() as f64;
    let x = Scale::around(values.into_iter().chain([reference]), [left, left + AXIS_LENGTH]);
    let mut canvas = Canvas::new(left + (AXIS_LENGTH + RIGHT_MARGIN), bottom + BOTTOM_MARGIN);
    x.draw_below(&mut canvas, bottom, title);
    canvas.line(&[[x.at(reference), TOP], [x.at(reference), bottom]], GREY, 1.0, true);
    for (row, label) in labels.iter().enumerate() {
        canvas.text([left - LABEL_GAP, row_y(row)], label, "end");
    }
    (canvas, x)
}

/// Fills a row between two places on the canvas.
fn draw_bar(canvas: &mut Canvas, row: usize, from: f64, to: f64, colour: &str) {
    canvas.rectangle([from, row_y(row) - BAR_HEIGHT / 2.0], [to - from, BAR_HEIGHT], colour);
}

/// Each line is a label, a value and its interval, which is NaN where there is none.
pub fn dots(lines: &[(String, f64, Point)], reference: f64, title: &str) -> Canvas {
    const RADIUS: f64 = 4.0;
    let labels: Vec<_> = lines.iter().map(|(label, ..)| label).collect();
    let values = lines.iter().flat_map(|&(_, value, [low, high])| [value, low, high]);
    let (mut canvas, x) = labelled_rows(&labels, values, reference, title);
    for (row, (_, value, interval)) in lines.iter().enumerate() {
        let y = row_y(row);
        canvas.line(&x.canvas.map(|end| [end, y]), FAINT, 0.5, false);
        canvas.line(&interval.map(|end| [x.at(end), y]), BLUE, 2.0, false);
        canvas.dot([x.at(*value), y], RADIUS, BLUE, 1.0);
    }
    canvas
}

/// Each line is a label and a value, drawn as a bar from zero.
pub fn bars(lines: &[(String, f64)], reference: f64, title: &str) -> Canvas {
    let labels: Vec<_> = lines.iter().map(|(label, _)| label).collect();
    let values = lines.iter().map(|&(_, value)| value).chain([0.0]);
    let (mut canvas, x) = labelled_rows(&labels, values, reference, title);
    for (row, &(_, value)) in lines.iter().enumerate() {
        draw_bar(&mut canvas, row, x.at(0.0), x.at(value), BLUE);
    }
    // The bars have covered the first reference line.
    canvas.line(&[[x.at(reference), TOP], [x.at(reference), row_y(lines.len())]], INK, 1.0, true);
    canvas
}

/// Medians, quartiles and the 5th to 95th percentile. Each line is a label, the number of its
/// group, and values.
pub fn boxes(lines: &[(String, usize, Vec<f64>)], groups: &[&str], title: &str) -> Canvas {
    const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
    const LEGEND_GAP: f64 = 8.0;
    let labels: Vec<_> = lines.iter().map(|(label, ..)| label).collect();
    let quantiles: Vec<_> =
        lines.iter().map(|(.., values)| SHARES.map(|share| quantile(values, share))).collect();
    let (mut canvas, x) = labelled_rows(&labels, quantiles.concat(), f64::NAN, title);
    for (row, (_, group, _)) in lines.iter().enumerate() {
        let [low, first, median, third, high] = quantiles[row].map(|value| x.at(value));
        let colour = PALETTE[group % PALETTE.len()];
        let y = row_y(row);
        canvas.line(&[[low, y], [high, y]], colour, 1.0, false);
        draw_bar(&mut canvas, row, first, third, colour);
        let across_box = [[median, y - BAR_HEIGHT / 2.0], [median, y + BAR_HEIGHT / 2.0]];
        canvas.line(&across_box, "white", 2.0, false);
    }
    canvas.legend(canvas.size[1] + LEGEND_GAP, groups.iter().zip(PALETTE));
    canvas
}
