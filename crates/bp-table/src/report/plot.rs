//! The report's charts, as SVG.

use std::ops::Range;

use plotters::prelude::*;

use crate::Error;

const SIZE: (u32, u32) = (440, 340);
/// More points than this only make the page larger.
const MAX_POINTS: usize = 1000;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(140, 86, 75),
];
pub(super) const MAX_LINES: usize = COLOURS.len();

pub(super) type Points = Vec<(f64, f64)>;

/// Dots and named lines on two axes.
#[derive(Default)]
pub(super) struct Plot<'a> {
    pub axes: [&'a str; 2],
    pub dots: Points,
    pub lines: Vec<(String, Points)>,
    /// A grey line to judge the rest by.
    pub guide: Points,
    /// Whether the y values are logarithms to the base 10, and are labelled with what they stand for.
    pub is_logarithmic: bool,
}

impl Plot<'_> {
    pub fn to_svg(&self) -> Result<String, Error> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(std::io::Error::other)?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let on_lines = self.lines.iter().flat_map(|(_, points)| points);
        let all = || self.dots.iter().chain(&self.guide).chain(on_lines.clone());
        let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(14)
            .x_label_area_size(40)
            .y_label_area_size(68)
            .build_cartesian_2d(
                span(all().map(|point| point.0)),
                span(all().map(|point| point.1)),
            )?;
        let y_label = |&y: &f64| match self.is_logarithmic {
            true => crate::short(10f64.powf(y)),
            false => tick_label(y),
        };
        chart
            .configure_mesh()
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .x_labels(6)
            .y_labels(7)
            .x_label_formatter(&|&x| tick_label(x))
            .y_label_formatter(&y_label)
            .label_style(("sans-serif", 14))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;
        chart.draw_series(LineSeries::new(thinned(&self.guide), BLACK.mix(0.4)))?;
        let dot = |point| Circle::new(point, 3, COLOURS[0].mix(0.45).filled());
        chart.draw_series(thinned(&self.dots).map(dot))?;
        for ((name, points), colour) in self.lines.iter().zip(COLOURS) {
            let style = colour.stroke_width(2);
            let key = move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style);
            chart.draw_series(LineSeries::new(thinned(points), style))?.label(name).legend(key);
        }
        if !self.lines.is_empty() {
            // Losses fall away from the upper corner, and ROC curves rise away from the lower one.
            let corner = match self.is_logarithmic {
                true => SeriesLabelPosition::UpperRight,
                false => SeriesLabelPosition::LowerRight,
            };
            let mut legend = chart.configure_series_labels();
            legend
                .position(corner)
                .label_font(("sans-serif", 14))
                .background_style(WHITE.mix(0.8))
                .draw()?;
        }
        area.present()
    }
}

fn is_drawable(value: f64) -> bool {
    value.abs() < 1e100
}

/// Evenly spaced points, from the first to the last.
fn thinned(points: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    let count = points.len().min(MAX_POINTS);
    let chosen =
        (0..count).map(move |place| points[place * (points.len() - 1) / (count - 1).max(1)]);
    chosen.filter(|&(x, y)| is_drawable(x) && is_drawable(y))
}

/// The range of the values, with a margin that also keeps it from being empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.filter(|&value| is_drawable(value)).map(|value| (value, value));
    let (least, most) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let margin = (0.03 * (most - least)).max(1e-9 * most.abs()).max(1e-30);
    least - margin..most + margin
}

fn tick_label(value: f64) -> String {
    // Rounding to `f32` drops the stray digits of a product such as 3 * 0.1.
    let short = value as f32 + 0.0;
    if short == 0.0 || (1e-4..1e7).contains(&short.abs()) {
        short.to_string()
    } else {
        format!("{short:e}")
    }
}
