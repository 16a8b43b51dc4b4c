//! Drawing: a canvas, axes and colours. All text is escaped here.
//!
//! Lengths are in pixels, from the top left corner.

use std::fmt::Write;

use minijinja::HtmlEscape;

pub const BLUE: &str = "#0072b2";
pub const RED: &str = "#d55e00";
/// Okabe and Ito's colours, a grey and three of Tol's, which stay apart for colour-blind readers.
pub const PALETTE: [&str; 12] = [
    BLUE, RED, "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000", "#f0e442", "#999999",
    "#882255", "#332288", "#999933",
];
pub const INK: &str = "#222222";
pub const GREY: &str = "#999999";
pub const FAINT: &str = "#dddddd";
pub const OPAQUE: f64 = 1.0;
/// A generous width of one character, for laying out labels.
pub const LETTER: f64 = 6.8;

pub type Point = [f64; 2];

/// Blue through white to red, for -1 to 1; light grey for NaN.
pub fn diverging(share: f64) -> String {
    const BLUE_RGB: [f64; 3] = [0.0, 114.0, 178.0];
    const RED_RGB: [f64; 3] = [213.0, 94.0, 0.0];
    const WHITE: f64 = 255.0;
    if share.is_nan() {
        return "#eeeeee".into();
    }
    let colour = if share < 0.0 { BLUE_RGB } else { RED_RGB };
    let depth = share.abs().min(1.0);
    let [r, g, b] = colour.map(|channel| (WHITE + (channel - WHITE) * depth) as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// Cuts a long name, so that it cannot push a figure apart.
pub fn short(name: &str) -> String {
    const MOST_CHARACTERS: usize = 44;
    const ELLIPSIS: char = '\u{2026}';
    if name.chars().count() > MOST_CHARACTERS {
        name.chars().take(MOST_CHARACTERS - 1).chain([ELLIPSIS]).collect()
    } else {
        name.into()
    }
}

/// The width of the longest label, as it is drawn.
pub fn widest<T: AsRef<str>>(labels: &[T]) -> f64 {
    let longest = labels.iter().map(|label| short(label.as_ref()).chars().count()).max();
    longest.unwrap_or(0) as f64 * LETTER
}

/// Which part of a text stands at its place.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A figure being drawn. Whatever has a missing or infinite coordinate is left out.
pub struct Canvas {
    pub size: Point,
    body: String,
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        Self { size: [width, height], body: String::new() }
    }

    /// Adds an element if all the numbers in it are finite.
    fn add(&mut self, numbers: &[f64], element: std::fmt::Arguments) {
        if numbers.iter().all(|number| number.is_finite()) {
            self.body.write_fmt(element).expect("a string takes anything");
        }
    }

    /// `shape` is SVG path data. It is not filled unless the further `attributes` say so.
    pub fn path(&mut self, shape: &str, stroke: &str, width: f64, attributes: &str) {
        let fill = if attributes.contains("fill") { "" } else { r#" fill="none""# };
        let element = format_args!(
            "<path d=\"{shape}\" stroke=\"{stroke}\" stroke-width=\"{width:.2}\"{fill} \
             {attributes}/>"
        );
        self.add(&[width], element);
    }

    pub fn line(&mut self, points: &[Point], stroke: &str, width: f64) {
        self.polyline(points, stroke, width, "");
    }

    /// A thin line for reference, such as the level of chance.
    pub fn dashed_line(&mut self, points: &[Point], stroke: &str) {
        self.polyline(points, stroke, 1.0, r#"stroke-dasharray="4 3""#);
    }

    fn polyline(&mut self, points: &[Point], stroke: &str, width: f64, attributes: &str) {
        let steps: Vec<String> = points
            .iter()
            .filter(|[x, y]| (x + y).is_finite())
            .map(|[x, y]| format!("{x:.1} {y:.1}"))
            .collect();
        if steps.len() > 1 {
            self.path(&format!("M{}", steps.join("L")), stroke, width, attributes);
        }
    }

    /// A negative width or height extends left or up from the corner.
    pub fn rectangle(&mut self, [x, y]: Point, [width, height]: Point, fill: &str) {
        let x = x.min(x + width);
        let y = y.min(y + height);
        let width = width.abs();
        let height = height.abs();
        let element = format_args!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" \
             fill=\"{fill}\"/>"
        );
        self.add(&[x, y, width, height], element);
    }

    pub fn dot(&mut self, [x, y]: Point, radius: f64, fill: &str, opacity: f64) {
        let element = format_args!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"{fill}\" \
             fill-opacity=\"{opacity}\"/>"
        );
        self.add(&[x, y, radius], element);
    }

    /// The text is turned by `degrees` around its place.
    pub fn turned_text(&mut self, [x, y]: Point, text: &str, anchor: Anchor, degrees: f64) {
        // XML forbids most control characters and these two, even when escaped.
        let forbidden = |c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}';
        let text = short(text).replace(forbidden, " ");
        let text = HtmlEscape(&text);
        let anchor = match anchor {
            Anchor::Start => "start",
            Anchor::Middle => "middle",
            Anchor::End => "end",
        };
        // `dy` centres the letters on the place, where SVG would put their baseline.
        let element = format_args!(
            "<text transform=\"translate({x:.1} {y:.1}) rotate({degrees:.1})\" dy=\".35em\" \
             text-anchor=\"{anchor}\">{text}</text>"
        );
        self.add(&[x, y], element);
    }

    pub fn text(&mut self, place: Point, text: &str, anchor: Anchor) {
        self.turned_text(place, text, anchor, 0.0);
    }

    /// Coloured squares with names, in rows from the height `y`. The canvas grows to hold them.
    pub fn legend<T: AsRef<str>>(
        &mut self,
        mut y: f64,
        entries: impl IntoIterator<Item = (T, &'static str)>,
    ) {
        const MARGIN: f64 = 12.0;
        const ROW_HEIGHT: f64 = 18.0;
        const SQUARE: f64 = 10.0;
        /// From a square's left side to its name, and from the name's end to the next square.
        const INDENT: f64 = 14.0;
        let mut x = MARGIN;
        for (name, colour) in entries {
            let width = widest(&[&name]) + 2.0 * INDENT;
            if x > MARGIN && x + width > self.size[0] {
                x = MARGIN;
                y += ROW_HEIGHT;
            }
            self.rectangle([x, y - SQUARE / 2.0], [SQUARE, SQUARE], colour);
            self.text([x + INDENT, y], name.as_ref(), Anchor::Start);
            x += width;
            self.size[1] = self.size[1].max(y + MARGIN);
        }
    }

    /// The SVG document. The title is for screen readers, and is not drawn.
    pub fn finish(self, title: &str) -> String {
        let [width, height] = self.size.map(f64::ceil);
        let title = title.replace(char::is_control, " ");
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Helvetica,Arial,sans-serif\" font-size=\"12\" fill=\"{INK}\">\
             <title>{}</title><rect width=\"100%\" height=\"100%\" fill=\"white\"/>{}</svg>",
            HtmlEscape(&title),
            self.body
        )
    }
}

/// From data to the canvas along one axis.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The lowest and the highest value.
    pub data: Point,
    /// Where those two are drawn.
    pub canvas: Point,
}

struct Tick {
    position: f64,
    label: String,
}

impl Scale {
    const TICK_LENGTH: f64 = 4.0;

    /// Covers the finite values, and a twentieth of their range on each side.
    pub fn around(values: impl IntoIterator<Item = f64>, canvas: Point) -> Self {
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        for value in values.into_iter().filter(|value| value.is_finite()) {
            low = low.min(value);
            high = high.max(value);
        }
        let data = if low < high {
            let margin = 0.05 * (high - low);
            [low - margin, high + margin]
        } else if low == high {
            [low - 1.0, high + 1.0]
        } else {
            [0.0, 1.0]
        };
        Self { data, canvas }
    }

    /// Where a value is drawn.
    pub fn at(&self, value: f64) -> f64 {
        let [low, high] = self.data;
        let [start, end] = self.canvas;
        start + (value - low) / (high - low) * (end - start)
    }

    fn middle(&self) -> f64 {
        (self.canvas[0] + self.canvas[1]) / 2.0
    }

    /// The multiples of a round step, which is 1, 2 or 5 times a power of ten.
    fn ticks(&self) -> Vec<Tick> {
        const MOST_STEPS: u8 = 6;
        const MOST_DECIMALS: f64 = 12.0;
        /// In steps: keeps a tick that rounding has put just past the end.
        const SLACK: f64 = 1e-9;
        let [low, high] = self.data;
        let least_step = (high - low) / f64::from(MOST_STEPS);
        let power = 10f64.powf(least_step.log10().floor());
        let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least_step);
        let step = power * factor.unwrap_or(10.0);
        let decimals = (-step.log10().floor()).clamp(0.0, MOST_DECIMALS) as usize;
        let first = (low / step).ceil();
        // Adding zero turns -0 into 0.
        (0..=MOST_STEPS + 1)
            .map(|number| (first + f64::from(number)) * step + 0.0)
            .filter(|value| *value <= high + SLACK * step)
            .map(|value| Tick { position: self.at(value), label: format!("{value:.decimals$}") })
            .collect()
    }

    /// Draws a horizontal axis at the height `y`.
    pub fn draw_below(&self, canvas: &mut Canvas, y: f64, title: &str) {
        const LABEL_OFFSET: f64 = 14.0;
        const TITLE_OFFSET: f64 = 32.0;
        canvas.line(&self.canvas.map(|x| [x, y]), INK, 1.0);
        for Tick { position: x, label } in self.ticks() {
            canvas.line(&[[x, y], [x, y + Self::TICK_LENGTH]], INK, 1.0);
            canvas.text([x, y + LABEL_OFFSET], &label, Anchor::Middle);
        }
        canvas.text([self.middle(), y + TITLE_OFFSET], title, Anchor::Middle);
    }

    /// Draws a vertical axis at `x`.
    pub fn draw_left(&self, canvas: &mut Canvas, x: f64, title: &str) {
        const LABEL_OFFSET: f64 = 7.0;
        const TITLE_OFFSET: f64 = 48.0;
        canvas.line(&self.canvas.map(|y| [x, y]), INK, 1.0);
        for Tick { position: y, label } in self.ticks() {
            canvas.line(&[[x - Self::TICK_LENGTH, y], [x, y]], INK, 1.0);
            canvas.text([x - LABEL_OFFSET, y], &label, Anchor::End);
        }
        canvas.turned_text([x - TITLE_OFFSET, self.middle()], title, Anchor::Middle, -90.0);
    }
}
