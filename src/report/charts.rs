//! General charts. Those here have two axes. Lengths are in pixels, from the top left corner.

mod matrices;
mod rows;

pub use self::matrices::{heat_map, reordered};
pub use self::rows::{Bar, Distribution, Estimate, bars, boxes, dots};
use super::svg::{Canvas, GREY, PALETTE, Point, RED, Scale};
use crate::stats::{correlation, mean, quantile, variance};

const WIDTH: f64 = 350.0;
/// Without a legend, for which the canvas grows.
const HEIGHT: f64 = 326.0;
const LEGEND_Y: f64 = HEIGHT + 10.0;
/// The sides of the square in which the data is drawn.
const LEFT: f64 = 62.0;
const RIGHT: f64 = 332.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 282.0;
/// The ends of the two axes.
const ACROSS: Point = [LEFT, RIGHT];
const UP: Point = [BOTTOM, TOP];

/// A canvas with both axes drawn.
fn framed(x: Scale, y: Scale, [x_title, y_title]: [&str; 2]) -> Canvas {
    let mut canvas = Canvas::new(WIDTH, HEIGHT);
    x.draw_below(&mut canvas, BOTTOM, x_title);
    y.draw_left(&mut canvas, LEFT, y_title);
    canvas
}

/// Names the groups' colours, unless there is only one.
fn group_legend(canvas: &mut Canvas, groups: &[(&str, Vec<Point>)]) {
    if groups.len() > 1 {
        canvas.legend(LEGEND_Y, groups.iter().map(|(name, _)| name).zip(PALETTE));
    }
}

/// Named ROC curves, over the diagonal of chance.
pub fn roc(curves: &[(&str, Vec<Point>)]) -> Canvas {
    let x = Scale { data: [0.0, 1.0], canvas: ACROSS };
    let y = Scale { data: [0.0, 1.0], canvas: UP };
    let mut canvas = framed(x, y, ["1 \u{2212} specificity", "Sensitivity"]);
    canvas.dashed_line(&[[LEFT, BOTTOM], [RIGHT, TOP]], GREY);
    for ((_, corners), colour) in curves.iter().zip(PALETTE.iter().cycle()) {
        let points: Vec<Point> = corners.iter().map(|&[a, b]| [x.at(a), y.at(b)]).collect();
        canvas.line(&points, colour, 2.0);
    }
    group_legend(&mut canvas, curves);
    canvas
}

/// The scores of a permutation test, with a line at the observed one.
pub fn histogram(values: &[f64], observed: f64, title: &str) -> Canvas {
    const BINS: usize = 40;
    const BIN_WIDTH: f64 = (RIGHT - LEFT) / BINS as f64;
    const BAR_GAP: f64 = 0.6;
    /// The axis reaches this count at least, so that its ticks are whole numbers.
    const LEAST_COUNT: f64 = 5.0;
    const HEADROOM: f64 = 1.1;
    let x = Scale::around(values.iter().copied().chain([observed]), ACROSS);
    let mut counts = [0.0; BINS];
    for &value in values.iter().filter(|value| value.is_finite()) {
        let bin = ((x.at(value) - LEFT) / BIN_WIDTH) as usize;
        counts[bin.min(BINS - 1)] += 1.0;
    }
    let tallest = counts.iter().copied().fold(LEAST_COUNT, f64::max);
    let y = Scale { data: [0.0, HEADROOM * tallest], canvas: UP };
    let mut canvas = framed(x, y, [title, "Permutations"]);
    for (bin, count) in counts.into_iter().enumerate() {
        let corner = [LEFT + bin as f64 * BIN_WIDTH, BOTTOM];
        canvas.rectangle(corner, [BIN_WIDTH - BAR_GAP, y.at(count) - BOTTOM], GREY);
    }
    canvas.line(&UP.map(|end| [x.at(observed), end]), RED, 2.0);
    canvas.legend(LEGEND_Y, [("Permuted labels", GREY), ("True labels", RED)]);
    canvas
}

/// Points in named groups, each with its least-squares line.
pub fn scatter(groups: &[(&str, Vec<Point>)], titles: [&str; 2]) -> Canvas {
    const RADIUS: f64 = 2.2;
    const OPACITY: f64 = 0.5;
    let all_points = || groups.iter().flat_map(|(_, points)| points);
    let x = Scale::around(all_points().map(|&[x, _]| x), ACROSS);
    let y = Scale::around(all_points().map(|&[_, y]| y), UP);
    let to_canvas = |[a, b]: Point| [x.at(a), y.at(b)];
    let mut canvas = framed(x, y, titles);
    for ((_, points), colour) in groups.iter().zip(PALETTE.iter().cycle()) {
        let finite: Vec<Point> =
            points.iter().copied().filter(|[a, b]| (a + b).is_finite()).collect();
        for &point in &finite {
            canvas.dot(to_canvas(point), RADIUS, colour, OPACITY);
        }
        canvas.line(&least_squares_line(&finite).map(to_canvas), colour, 2.0);
    }
    group_legend(&mut canvas, groups);
    canvas
}

/// The line through the means with the slope `r sd(y) / sd(x)`, from the least x to the greatest.
fn least_squares_line(points: &[Point]) -> [Point; 2] {
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().map(|&[x, y]| (x, y)).unzip();
    let slope = correlation(&xs, &ys) * (variance(&ys) / variance(&xs)).sqrt();
    let ends = [quantile(&xs, 0.0), quantile(&xs, 1.0)];
    let mean_x = mean(xs);
    let mean_y = mean(ys);
    ends.map(|x| [x, mean_y + slope * (x - mean_x)])
}
