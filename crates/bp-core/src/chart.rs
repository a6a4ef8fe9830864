//! A small SVG line chart, for learning curves.
//!
//! ```
//! use bp_core::chart::Chart;
//!
//! let chart = Chart::new("Learning curve", "epoch", "loss").line("training", [(1.0, 0.9), (2.0, 0.2)]);
//! assert!(chart.log_y().to_string().starts_with("<svg"));
//! ```

use std::fmt::{self, Display, Formatter};

use crate::Epoch;

/// The edges of the plot, in pixels.
const ACROSS: [f64; 2] = [70.0, 560.0];
const UP: [f64; 2] = [370.0, 40.0];
/// Longer lines are thinned to about this many points.
const MAX_POINTS: usize = 400;
/// Okabe and Ito's colours, which colour-blind readers can tell apart, with brown for yellow.
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#8c564b"];

/// Named lines on two axes. Its `Display` is the SVG file.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The title, then the labels of x and y.
    texts: [String; 3],
    logarithmic: [bool; 2],
    lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl Chart {
    /// An empty chart with linear axes.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        Self {
            texts: [title, x_label, y_label].map(escape),
            logarithmic: [false; 2],
            lines: Vec::new(),
        }
    }

    /// The training and validation loss of a [`Trainer::history`](crate::Trainer::history).
    pub fn learning_curve(title: &str, history: &[Epoch]) -> Self {
        let curve = |loss: fn(&Epoch) -> Option<f32>| {
            (1..)
                .zip(history)
                .filter_map(move |(x, epoch)| Some((f64::from(x), loss(epoch)?.into())))
        };
        Self::new(title, "epoch", "loss")
            .log_y()
            .line("training", curve(|epoch| Some(epoch.loss)))
            .line("validation", curve(|epoch| epoch.validation_loss))
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.logarithmic[0] = true;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.logarithmic[1] = true;
        self
    }

    /// Adds a line of `(x, y)` points, unless it has none. Points that the axes cannot show are left out.
    pub fn line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = Vec::from_iter(points);
        if !points.is_empty() {
            self.lines.push((escape(name), points));
        }
        self
    }
}

impl Display for Chart {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let x = Scale::fit(points().map(|point| point.0), self.logarithmic[0], ACROSS);
        let y = Scale::fit(points().map(|point| point.1), self.logarithmic[1], UP);
        let [title, x_label, y_label] = &self.texts;
        let [left, right] = ACROSS;
        let [bottom, top] = UP;
        let height = 420.max(60 + 20 * self.lines.len());
        writeln!(
            out,
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{left}" y="24" font-size="15">{title}</text>
<text x="315" y="408" text-anchor="middle">{x_label}</text>
<text transform="translate(16 205) rotate(-90)" text-anchor="middle">{y_label}</text>"##
        )?;
        for (at, label) in x.ticks() {
            writeln!(out, r##"<path d="M{at:.1} {top}V{bottom}" stroke="#ddd"/>"##)?;
            writeln!(out, r#"<text x="{at:.1}" y="388" text-anchor="middle">{label}</text>"#)?;
        }
        for (at, label) in y.ticks() {
            writeln!(out, r##"<path d="M{left} {at:.1}H{right}" stroke="#ddd"/>"##)?;
            writeln!(out, r#"<text x="64" y="{at:.1}" dy="4" text-anchor="end">{label}</text>"#)?;
        }
        for (index, (name, points)) in self.lines.iter().enumerate() {
            let dashes = if index < COLOURS.len() { "none" } else { "5 4" };
            let key = 50 + 20 * index;
            write!(
                out,
                r#"<path fill="none" stroke="{}" stroke-width="1.6" stroke-linecap="round" stroke-dasharray="{dashes}" d="M574 {key}h20"#,
                COLOURS[index % COLOURS.len()]
            )?;
            let pixels = points.iter().map(|point| (x.pixel(point.0), y.pixel(point.1)));
            let pixels: Vec<_> = pixels.filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
            let mut drawn = f64::NEG_INFINITY;
            for (place, (x, y)) in pixels.iter().enumerate() {
                if place == 0 {
                    write!(out, "M{x:.1} {y:.1}h0")?;
                } else if (x - drawn).abs() >= (right - left) / MAX_POINTS as f64
                    || place + 1 == pixels.len()
                {
                    write!(out, "L{x:.1} {y:.1}")?;
                    drawn = *x;
                }
            }
            writeln!(out, r#""/><text x="600" y="{key}" dy="4">{name}</text>"#)?;
        }
        writeln!(out, "</svg>")
    }
}

/// An axis from `first` to `last` times `step`, which on a logarithmic axis count powers of ten.
struct Scale {
    logarithmic: bool,
    first: f64,
    last: f64,
    step: f64,
    pixels: [f64; 2],
}

impl Scale {
    fn fit(values: impl Iterator<Item = f64>, logarithmic: bool, pixels: [f64; 2]) -> Self {
        let values = values.map(|value| if logarithmic { value.log10() } else { value });
        let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (least, most) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let rough = if most > least { (most - least) / 8.0 } else { 1.0 };
        let rough = if logarithmic { rough.max(1.0) } else { rough };
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= rough).unwrap_or(10.0)
            * power;
        let first = (least / step).floor();
        Self { logarithmic, first, last: (most / step).ceil().max(first + 1.0), step, pixels }
    }

    fn pixel(&self, value: f64) -> f64 {
        let steps = if self.logarithmic { value.log10() } else { value } / self.step;
        self.pixels[0]
            + (steps - self.first) / (self.last - self.first) * (self.pixels[1] - self.pixels[0])
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (0..=(self.last - self.first).min(12.0) as u32).map(|tick| {
            let value = (self.first + f64::from(tick)) * self.step;
            let value = if self.logarithmic { 10f64.powf(value) } else { value };
            // Rounding to `f32` drops the stray digits of a product such as 3 * 0.1.
            let short = value as f32;
            let plain = short == 0.0 || (1e-4..1e6).contains(&short.abs());
            (self.pixel(value), if plain { format!("{short}") } else { format!("{short:e}") })
        })
    }
}

/// `text` as the content of an SVG element, where it stays text.
pub fn escape(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
