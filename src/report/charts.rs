//! General charts.

use ndarray::ArrayView2;

use super::svg::{BLUE, Canvas, FAINT, GREY, INK, PALETTE, Point, RED, Scale, diverging, width_of};
use crate::stats::{correlation, mean, quantile, variance};

const ACROSS: Point = [62.0, 332.0];
const UP: Point = [282.0, 12.0];

fn framed(x: Scale, y: Scale, titles: [&str; 2]) -> Canvas {
    let mut canvas = Canvas::new(350.0, 326.0);
    x.draw_below(&mut canvas, UP[0], titles[0]);
    y.draw_left(&mut canvas, ACROSS[0], titles[1]);
    canvas
}

pub fn roc(curves: &[(&str, Vec<Point>)]) -> Canvas {
    let [x, y] = [ACROSS, UP].map(|canvas| Scale { data: [0.0, 1.0], canvas });
    let mut canvas = framed(x, y, ["1 \u{2212} specificity", "Sensitivity"]);
    canvas.line(&[[x.at(0.0), y.at(0.0)], [x.at(1.0), y.at(1.0)]], GREY, 1.0, true);
    for ((_, corners), colour) in curves.iter().zip(PALETTE.iter().cycle()) {
        canvas.line(
            &corners.iter().map(|[a, b]| [x.at(*a), y.at(*b)]).collect::<Vec<_>>(),
            colour,
            2.0,
            false,
        );
    }
    canvas.legend(
        336.0,
        curves.iter().map(|(name, _)| name).zip(PALETTE).filter(|_| curves.len() > 1),
    );
    canvas
}

pub fn histogram(values: &[f64], observed: f64, title: &str) -> Canvas {
    const BINS: usize = 40;
    let x = Scale::around(values.iter().copied().chain([observed]), ACROSS);
    let (mut counts, width) = ([0.0; BINS], (ACROSS[1] - ACROSS[0]) / BINS as f64);
    values.iter().filter(|value| value.is_finite()).for_each(|&value| {
        counts[(((x.at(value) - ACROSS[0]) / width) as usize).min(BINS - 1)] += 1.0
    });
    let y = Scale { data: [0.0, 1.1 * counts.iter().copied().fold(5.0, f64::max)], canvas: UP };
    let mut canvas = framed(x, y, [title, "Permutations"]);
    (0..BINS).for_each(|bin| {
        canvas.rectangle(
            [ACROSS[0] + bin as f64 * width, UP[0]],
            [width - 0.6, y.at(counts[bin]) - UP[0]],
            GREY,
        )
    });
    canvas.line(&UP.map(|y| [x.at(observed), y]), RED, 2.0, false);
    canvas.legend(336.0, [("Permuted labels", GREY), ("True labels", RED)]);
    canvas
}

/// Points in named groups, each with its least-squares line.
pub fn scatter(groups: &[(&str, Vec<Point>)], titles: [&str; 2]) -> Canvas {
    let [x, y] = [(0, ACROSS), (1, UP)].map(|(axis, canvas)| {
        Scale::around(groups.iter().flat_map(|(_, points)| points).map(|point| point[axis]), canvas)
    });
    let mut canvas = framed(x, y, titles);
    for ((_, points), colour) in groups.iter().zip(PALETTE.iter().cycle()) {
        let (xs, ys): (Vec<f64>, Vec<f64>) =
            points.iter().filter(|[a, b]| (a + b).is_finite()).map(|&[a, b]| (a, b)).unzip();
        xs.iter().zip(&ys).for_each(|(&a, &b)| canvas.dot([x.at(a), y.at(b)], 2.2, colour, 0.5));
        let slope = correlation(&xs, &ys) * (variance(&ys) / variance(&xs)).sqrt();
        let ends = [0.0, 1.0]
            .map(|share| quantile(&xs, share))
            .map(|a| [x.at(a), y.at(mean(ys.clone()) + slope * (a - mean(xs.clone())))]);
        canvas.line(&ends, colour, 2.0, false);
    }
    canvas.legend(
        336.0,
        groups.iter().map(|(name, _)| name).zip(PALETTE).filter(|_| groups.len() > 1),
    );
    canvas
}

/// One row for each label, beside a horizontal axis with a dashed reference line.
fn rows(
    labels: &[String],
    values: impl IntoIterator<Item = f64>,
    reference: f64,
    title: &str,
) -> (Canvas, Scale, impl Fn(usize) -> f64) {
    let (left, bottom) = (width_of(labels) + 14.0, 14.0 + 19.0 * labels.len() as f64);
    let (x, y) = (
        Scale::around(values.into_iter().chain([reference]), [left, left + 250.0]),
        |row: usize| 18.0 + 19.0 * row as f64,
    );
    let mut canvas = Canvas::new(left + 275.0, bottom + 44.0);
    x.draw_below(&mut canvas, bottom, title);
    canvas.line(&[[x.at(reference), 6.0], [x.at(reference), bottom]], GREY, 1.0, true);
    labels
        .iter()
        .enumerate()
        .for_each(|(row, label)| canvas.text([left - 8.0, y(row)], label, "end"));
    (canvas, x, y)
}

/// Values with intervals; NaN where there is none.
pub fn dots(lines: &[(String, f64, Point)], reference: f64, title: &str) -> Canvas {
    let labels: Vec<String> = lines.iter().map(|line| line.0.clone()).collect();
    let (mut canvas, x, y) = rows(
        &labels,
        lines.iter().flat_map(|&(_, value, [low, high])| [value, low, high]),
        reference,
        title,
    );
    for (row, (_, value, interval)) in lines.iter().enumerate() {
        canvas.line(&x.canvas.map(|end| [end, y(row)]), FAINT, 0.5, false);
        canvas.line(&interval.map(|end| [x.at(end), y(row)]), BLUE, 2.0, false);
        canvas.dot([x.at(*value), y(row)], 4.0, BLUE, 1.0);
    }
    canvas
}

pub fn bars(lines: &[(String, f64)], reference: f64, title: &str) -> Canvas {
    let labels: Vec<String> = lines.iter().map(|line| line.0.clone()).collect();
    let (mut canvas, x, y) =
        rows(&labels, lines.iter().map(|line| line.1).chain([0.0]), reference, title);
    lines.iter().enumerate().for_each(|(row, (_, value))| {
        canvas.rectangle([x.at(0.0), y(row) - 6.0], [x.at(*value) - x.at(0.0), 12.0], BLUE)
    });
    canvas.line(&[[x.at(reference), 6.0], [x.at(reference), y(lines.len())]], INK, 1.0, true);
    canvas
}

/// Medians, quartiles and the 5th to 95th percentile. Each line is a label, a group's number and values.
pub fn boxes(lines: &[(String, usize, Vec<f64>)], groups: &[&str], title: &str) -> Canvas {
    let (labels, marks): (Vec<String>, Vec<_>) = lines
        .iter()
        .map(|line| {
            (line.0.clone(), [0.05, 0.25, 0.5, 0.75, 0.95].map(|share| quantile(&line.2, share)))
        })
        .unzip();
    let (mut canvas, x, y) = rows(&labels, marks.concat(), f64::NAN, title);
    for (row, (line, marks)) in lines.iter().zip(marks).enumerate() {
        let ([low, first, median, third, high], colour) =
            (marks.map(|mark| x.at(mark)), PALETTE[line.1 % PALETTE.len()]);
        canvas.line(&[[low, y(row)], [high, y(row)]], colour, 1.0, false);
        canvas.rectangle([first, y(row) - 6.0], [third - first, 12.0], colour);
        canvas.line(&[[median, y(row) - 6.0], [median, y(row) + 6.0]], "white", 2.0, false);
    }
    canvas.legend(canvas.size[1] + 8.0, groups.iter().zip(PALETTE));
    canvas
}

/// Colours the cells of an area, and adds a colour bar to their right.
fn cells(
    canvas: &mut Canvas,
    values: ArrayView2<f64>,
    (corner, extent): (Point, Point),
    centre: f64,
    title: &str,
) {
    // The scale spans a quarter of the centre at least, so that next to nothing does not look like a pattern.
    let reach = values
        .iter()
        .filter(|value| value.is_finite())
        .fold(1e-12 + centre / 4.0, |most: f64, value| most.max((value - centre).abs()));
    let cell = [extent[0] / values.ncols() as f64, extent[1] / values.nrows() as f64];
    for ((row, column), value) in values.indexed_iter() {
        // The overlap hides hairlines between cells.
        canvas.rectangle(
            [corner[0] + column as f64 * cell[0], corner[1] + row as f64 * cell[1]],
            cell.map(|side| side + 0.4),
            &diverging((value - centre) / reach),
        );
    }
    let (left, height) = (corner[0] + extent[0] + 14.0, extent[1].min(160.0));
    (0..40).for_each(|step| {
        canvas.rectangle(
            [left, corner[1] + f64::from(step) * height / 40.0],
            [12.0, height / 40.0 + 0.4],
            &diverging(1.0 - f64::from(step) / 19.5),
        )
    });
    [(0.0, reach), (0.5, 0.0), (1.0, -reach)].into_iter().for_each(|(share, offset)| {
        canvas.text(
            [left + 16.0, corner[1] + share * height],
            &super::figure(centre + offset),
            "start",
        )
    });
    canvas.turned_text([left + 72.0, corner[1] + height / 2.0], title, "middle", 90.0);
}

/// A square matrix, white at `centre`.
pub fn heat_map(values: ArrayView2<f64>, labels: &[&str], centre: f64, title: &str) -> Canvas {
    let (margin, cell) = (width_of(labels) + 12.0, (190.0 / labels.len() as f64).max(14.0));
    let side = cell * labels.len() as f64;
    let mut canvas = Canvas::new(margin + side + 98.0, side + margin + 16.0);
    cells(&mut canvas, values, ([margin, 12.0], [side, side]), centre, title);
    for (at, label) in labels.iter().enumerate() {
        let middle = (at as f64 + 0.5) * cell;
        canvas.text([margin - 5.0, 12.0 + middle], label, "end");
        canvas.turned_text([margin + middle, side + 18.0], label, "end", -90.0);
    }
    canvas
}

/// People x edges, with each bicluster's block outlined; bounds are shares of each axis.
pub fn reordered(values: ArrayView2<f64>, people: &[f64], edges: &[f64]) -> Canvas {
    let (mut canvas, corner, extent) = (Canvas::new(640.0, 350.0), [30.0, 12.0], [500.0, 300.0]);
    cells(&mut canvas, values, (corner, extent), 0.0, "Standard deviations");
    let mut start = corner;
    for (number, (bottom, right)) in (1..).zip(people.iter().zip(edges)) {
        let end = [corner[0] + right * extent[0], corner[1] + bottom * extent[1]];
        canvas.line(&[start, [end[0], start[1]], end, [start[0], end[1]], start], INK, 1.2, false);
        canvas.text([start[0] + 4.0, start[1] + 9.0], &number.to_string(), "start");
        start = end;
    }
    canvas.text([280.0, 330.0], "Edges", "middle");
    canvas.turned_text([14.0, 162.0], "People", "middle", -90.0);
    canvas
}
