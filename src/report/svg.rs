//! Drawing: a canvas, axes and colours. All text is escaped here.

use std::fmt::Write;

use minijinja::HtmlEscape;

/// Okabe and Ito's colours and three of Tol's, which stay apart for colour-blind readers.
pub const BLUE: &str = "#0072b2";
pub const RED: &str = "#d55e00";
pub const PALETTE: [&str; 12] = [
    BLUE, RED, "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000", "#f0e442", "#999999",
    "#882255", "#332288", "#999933",
];
pub const INK: &str = "#222222";
pub const GREY: &str = "#999999";
pub const FAINT: &str = "#dddddd";
/// A generous width of one character, for laying out labels.
pub const LETTER: f64 = 6.8;

pub type Point = [f64; 2];

/// Blue through white to red, for -1 to 1.
pub fn diverging(share: f64) -> String {
    let (end, depth) =
        (if share < 0.0 { [0.0, 114.0, 178.0] } else { [213.0, 94.0, 0.0] }, share.abs().min(1.0));
    let [r, g, b] = end.map(|end: f64| (255.0 + (end - 255.0) * depth) as u8);
    if share.is_nan() { "#eeeeee".into() } else { format!("#{r:02x}{g:02x}{b:02x}") }
}

/// Cuts a long name, so that it cannot push a figure apart.
pub fn short(name: &str) -> String {
    if name.chars().count() > 44 {
        name.chars().take(43).chain(['\u{2026}']).collect()
    } else {
        name.into()
    }
}

pub fn width_of<T: AsRef<str>>(labels: &[T]) -> f64 {
    labels.iter().map(|label| short(label.as_ref()).chars().count()).max().unwrap_or(0) as f64
        * LETTER
}

pub struct Canvas {
    pub size: Point,
    body: String,
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        Self { size: [width, height], body: String::new() }
    }

    fn add(&mut self, places: &[f64], element: std::fmt::Arguments) {
        if places.iter().all(|place| place.is_finite()) {
            self.body.write_fmt(element).expect("a string takes anything");
        }
    }

    pub fn path(&mut self, shape: &str, stroke: &str, width: f64, more: &str) {
        let fill = if more.contains("fill") { "" } else { r#" fill="none""# };
        self.add(
            &[width],
            format_args!(
                r#"<path d="{shape}" stroke="{stroke}" stroke-width="{width:.2}"{fill} {more}/>"#
            ),
        );
    }

    pub fn line(&mut self, points: &[Point], stroke: &str, width: f64, dashed: bool) {
        let steps: Vec<String> = points
            .iter()
            .filter(|[x, y]| (x + y).is_finite())
            .map(|[x, y]| format!("{x:.1} {y:.1}"))
            .collect();
        if steps.len() > 1 {
            self.path(
                &format!("M{}", steps.join("L")),
                stroke,
                width,
                if dashed { r#"stroke-dasharray="4 3""# } else { "" },
            );
        }
    }

    pub fn rectangle(&mut self, [x, y]: Point, [width, height]: Point, fill: &str) {
        let (x, y, width, height) =
            (x.min(x + width), y.min(y + height), width.abs(), height.abs());
        self.add(&[x, y, width, height], format_args!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{fill}"/>"#));
    }

    pub fn dot(&mut self, [x, y]: Point, radius: f64, fill: &str, opacity: f64) {
        self.add(&[x, y, radius], format_args!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{fill}" fill-opacity="{opacity}"/>"#));
    }

    /// `anchor` is start, middle or end; the text is turned by `degrees` around its place.
    pub fn turned_text(&mut self, [x, y]: Point, text: &str, anchor: &str, degrees: f64) {
        let text = short(text)
            .replace(|c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}', " ");
        let place = format!("translate({x:.1} {y:.1}) rotate({degrees:.1})");
        self.add(
            &[x, y],
            format_args!(
                r#"<text transform="{place}" dy=".35em" text-anchor="{anchor}">{}</text>"#,
                HtmlEscape(&text)
            ),
        );
    }

    pub fn text(&mut self, place: Point, text: &str, anchor: &str) {
        self.turned_text(place, text, anchor, 0.0);
    }

    /// Coloured squares with names, in rows from `top`. The canvas grows to hold them.
    pub fn legend<T: AsRef<str>>(
        &mut self,
        mut top: f64,
        entries: impl IntoIterator<Item = (T, &'static str)>,
    ) {
        let mut left = 12.0;
        for (name, colour) in entries {
            let width = width_of(&[&name]) + 28.0;
            if left > 12.0 && left + width > self.size[0] {
                (left, top) = (12.0, top + 18.0);
            }
            self.rectangle([left, top - 5.0], [10.0, 10.0], colour);
            self.text([left + 14.0, top], name.as_ref(), "start");
            left += width;
            self.size[1] = self.size[1].max(top + 12.0);
        }
    }

    pub fn finish(self, title: &str) -> String {
        let ([width, height], title) =
            (self.size.map(f64::ceil), title.replace(char::is_control, " "));
        let look =
            format!(r#"font-family="Helvetica,Arial,sans-serif" font-size="12" fill="{INK}""#);
        let open = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" viewBox="0 0 {width} {height}" {look}>"#
        );
        format!(
            r#"{open}<title>{}</title><rect width="100%" height="100%" fill="white"/>{}</svg>"#,
            HtmlEscape(&title),
            self.body
        )
    }
}

/// From data to the canvas along one axis.
#[derive(Clone, Copy)]
pub struct Scale {
    pub data: Point,
    pub canvas: Point,
}

impl Scale {
    /// Covers the finite values with a little room to spare.
    pub fn around(values: impl IntoIterator<Item = f64>, canvas: Point) -> Self {
        let [low, high] = values
            .into_iter()
            .filter(|value| value.is_finite())
            .fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
        let room = 0.05 * (high - low);
        Self {
            data: if low < high {
                [low - room, high + room]
            } else if low == high {
                [low - 1.0, high + 1.0]
            } else {
                [0.0, 1.0]
            },
            canvas,
        }
    }

    pub fn at(&self, value: f64) -> f64 {
        self.canvas[0]
            + (value - self.data[0]) / (self.data[1] - self.data[0])
                * (self.canvas[1] - self.canvas[0])
    }

    /// Round values with their labels.
    fn ticks(&self) -> Vec<(f64, String)> {
        let rough = (self.data[1] - self.data[0]) / 6.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = power
            * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0);
        let decimals = (-step.log10().floor()).clamp(0.0, 12.0) as usize;
        let values =
            (0..8).map(|number| ((self.data[0] / step).ceil() + f64::from(number)) * step + 0.0);
        values
            .filter(|value| *value <= self.data[1] + 1e-9 * step)
            .map(|value| (self.at(value), format!("{value:.decimals$}")))
            .collect()
    }

    pub fn draw_below(&self, canvas: &mut Canvas, y: f64, title: &str) {
        canvas.line(&self.canvas.map(|x| [x, y]), INK, 1.0, false);
        for (x, label) in self.ticks() {
            canvas.line(&[[x, y], [x, y + 4.0]], INK, 1.0, false);
            canvas.text([x, y + 14.0], &label, "middle");
        }
        canvas.text([(self.canvas[0] + self.canvas[1]) / 2.0, y + 32.0], title, "middle");
    }

    pub fn draw_left(&self, canvas: &mut Canvas, x: f64, title: &str) {
        canvas.line(&self.canvas.map(|y| [x, y]), INK, 1.0, false);
        for (y, label) in self.ticks() {
            canvas.line(&[[x - 4.0, y], [x, y]], INK, 1.0, false);
            canvas.text([x - 7.0, y], &label, "end");
        }
        canvas.turned_text(
            [x - 48.0, (self.canvas[0] + self.canvas[1]) / 2.0],
            title,
            "middle",
            -90.0,
        );
    }
}
