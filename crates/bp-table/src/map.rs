//! The picture of a self-organising map.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use bp_core::chart::escape;
use bp_core::ndarray::Array2;
use classic_nets::Som;

use crate::{Answer, Dataset, Error};

/// The side of a unit's square, and the margin above the grid, in pixels.
const SIDE: usize = 32;
const TOP: usize = 56;
const LEGEND_LINE: usize = 20;

/// A square for each unit, darker where it is far from its neighbours, and on it a disc whose area
/// counts its rows and whose colour is their commonest class.
pub(crate) struct Map<'a> {
    distances: Array2<f32>,
    /// For each unit, its rows in each class.
    counts: Vec<BTreeMap<usize, usize>>,
    labels: &'a [String],
}

impl<'a> Map<'a> {
    pub fn new(net: &Som, data: &'a Dataset) -> Result<Self, Error> {
        let distances = net.u_matrix();
        let targets = &data.schema.targets;
        let mut counts = vec![BTreeMap::new(); distances.len()];
        for (unit, row) in net.predict(data.inputs.view())?.into_iter().zip(data.target_rows()) {
            let class = match Answer::all(targets, row).next() {
                Some(Answer::Class { index, .. }) => index,
                _ => 0,
            };
            *counts[unit].entry(class).or_default() += 1;
        }
        let labels = targets.first().and_then(|target| target.labels()).unwrap_or_default();
        Ok(Self { distances, counts, labels })
    }
}

/// Steps of the golden angle keep any number of hues apart.
fn colour(class: usize) -> String {
    format!("hsl({},80%,{}%)", (205 + class * 137) % 360, [45, 58, 34][class / 5 % 3])
}

impl Display for Map<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (rows, columns) = self.distances.dim();
        let legend = columns * SIDE + 32;
        let (width, height) = (
            (legend + 160).max(520),
            TOP + 12 + (rows * SIDE).max(self.labels.len() * LEGEND_LINE),
        );
        writeln!(
            out,
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="15">Self-organising map</text>
<text x="12" y="42">Dark squares part the clusters. A disc's area counts its unit's rows.</text>"##
        )?;
        let farthest = self.distances.fold(f32::MIN_POSITIVE, |most, &distance| most.max(distance));
        let busiest =
            self.counts.iter().map(|counts| counts.values().sum()).max().unwrap_or(1_usize);
        let units = self.distances.indexed_iter().zip(&self.counts).enumerate();
        for (unit, (((row, column), distance), counts)) in units {
            let x = 12 + column * SIDE;
            let y = TOP + row * SIDE;
            let hits = counts.values().sum::<usize>();
            let grey = (255.0 - 190.0 * distance / farthest) as u8;
            write!(
                out,
                r#"<g><title>cluster {}: {hits} rows</title><rect x="{x}" y="{y}" width="{SIDE}" height="{SIDE}" fill="rgb({grey},{grey},{grey})"/>"#,
                unit + 1
            )?;
            if let Some((&class, _)) = counts.iter().max_by_key(|entry| entry.1) {
                let radius = (0.45 * SIDE as f32 * (hits as f32 / busiest as f32).sqrt()).max(2.0);
                let x = x + SIDE / 2;
                let y = y + SIDE / 2;
                let fill = colour(class);
                write!(
                    out,
                    r##"<circle cx="{x}" cy="{y}" r="{radius:.1}" fill="{fill}" stroke="#fff"/>"##
                )?;
            }
            writeln!(out, "</g>")?;
        }
        for (class, label) in self.labels.iter().enumerate() {
            let y = TOP + 8 + class * LEGEND_LINE;
            let fill = colour(class);
            writeln!(out, r#"<circle cx="{legend}" cy="{y}" r="7" fill="{fill}"/>"#)?;
            writeln!(out, r#"<text x="{}" y="{y}" dy="4">{}</text>"#, legend + 14, escape(label))?;
        }
        writeln!(out, "</svg>")
    }
}
