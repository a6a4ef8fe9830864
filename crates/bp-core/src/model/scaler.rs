use ndarray::{Array1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::kernels::all_finite;
use crate::kernels::buffer::LANES;

/// How columns are brought to a common scale. A constant column goes to the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scaling {
    /// They are left as they are.
    None,
    /// To mean 0 and standard deviation 1.
    Standard,
    /// The least value to -1 and the greatest to 1, as MATLAB's `mapminmax`. Later values are not clamped.
    Range,
}

/// A fitted scaling: column `c` becomes `(x - offsets[c]) * gains[c]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(Vec<f32>, Vec<f32>)", into = "(Vec<f32>, Vec<f32>)")]
pub struct Scaler {
    /// Narrow rows are repeated here to whole vectors, so that scaling many is one flat loop.
    offsets: Vec<f32>,
    gains: Vec<f32>,
    columns: usize,
}

/// The offsets and the gains.
impl From<(Vec<f32>, Vec<f32>)> for Scaler {
    fn from((offsets, gains): (Vec<f32>, Vec<f32>)) -> Self {
        let columns = offsets.len().min(gains.len());
        let repeats =
            if columns < 256 { (256 / columns.max(1)).next_multiple_of(LANES) } else { 1 };
        Self {
            offsets: offsets[..columns].repeat(repeats),
            gains: gains[..columns].repeat(repeats),
            columns,
        }
    }
}

impl From<Scaler> for (Vec<f32>, Vec<f32>) {
    fn from(scaler: Scaler) -> Self {
        (scaler.offsets().into(), scaler.gains().into())
    }
}

impl Scaler {
    /// The scaler that changes nothing.
    pub fn identity(columns: usize) -> Self {
        (vec![0.0; columns], vec![1.0; columns]).into()
    }

    /// Fits each column of `rows`.
    pub fn fit(scaling: Scaling, rows: ArrayView2<f32>) -> Self {
        if scaling == Scaling::None || rows.nrows() == 0 {
            return Self::identity(rows.ncols());
        }
        let fold = |start: f64, next: &dyn Fn(f64, f64, usize) -> f64| {
            let mut totals = Array1::from_elem(rows.ncols(), start);
            for row in rows.rows() {
                for (column, (total, &value)) in totals.iter_mut().zip(row).enumerate() {
                    *total = next(*total, value.into(), column);
                }
            }
            totals
        };
        let (centres, spreads) = if scaling == Scaling::Range {
            let least = fold(f64::INFINITY, &|least, value, _| least.min(value));
            let most = fold(f64::NEG_INFINITY, &|most, value, _| most.max(value));
            ((&most + &least) / 2.0, (most - least) / 2.0)
        } else {
            let count = rows.nrows() as f64;
            let means = fold(0.0, &|sum, value, _| sum + value) / count;
            let squares = fold(0.0, &|sum, value, column| sum + (value - means[column]).powi(2));
            (means, (squares / count).sqrt())
        };
        let gain = |spread: &f64| Some(spread.recip() as f32).filter(|gain| gain.is_finite());
        let offsets = centres.iter().map(|&centre| centre as f32).collect();
        (offsets, spreads.iter().map(|spread| gain(spread).unwrap_or(0.0)).collect()).into()
    }

    /// Fits each column's range to `low..=high`.
    pub(crate) fn fit_between(rows: ArrayView2<f32>, [low, high]: [f32; 2]) -> Self {
        let mut scaler = Self::fit(Scaling::Range, rows);
        for (offset, gain) in scaler.offsets.iter_mut().zip(&mut scaler.gains) {
            if *gain != 0.0 {
                *gain *= (high - low) / 2.0;
                *offset -= (high + low) / 2.0 / *gain;
            }
        }
        scaler
    }

    /// What is taken from each column.
    pub fn offsets(&self) -> &[f32] {
        &self.offsets[..self.columns]
    }

    /// What each column is then multiplied by: 0 for one that was constant.
    pub fn gains(&self) -> &[f32] {
        &self.gains[..self.columns]
    }

    /// Scales rows that are laid end to end.
    pub fn apply(&self, rows: &mut [f32]) {
        let raw = rows.to_vec();
        self.scale(&raw, rows);
    }

    /// The inverse of [`Self::apply`].
    pub fn undo(&self, rows: &mut [f32]) {
        let scaled = rows.to_vec();
        self.restore(&scaled, rows);
    }

    /// Writes `rows` scaled, and says whether they are all finite.
    #[inline(always)]
    pub(crate) fn scale(&self, rows: &[f32], scaled: &mut [f32]) -> bool {
        self.map(rows, scaled, |value, offset, gain| (value - offset) * gain)
    }

    /// The inverse of [`Self::scale`].
    #[inline(always)]
    pub(crate) fn restore(&self, scaled: &[f32], rows: &mut [f32]) -> bool {
        self.map(scaled, rows, |value, offset, gain| {
            offset + if gain == 0.0 { 0.0 } else { value / gain }
        })
    }

    #[inline(always)]
    fn map(
        &self,
        mut from: &[f32],
        mut to: &mut [f32],
        map: impl Fn(f32, f32, f32) -> f32,
    ) -> bool {
        let mut flaws = 0;
        while let len @ 1.. = from.len().min(self.gains.len()) {
            let factors = self.offsets.iter().zip(&self.gains);
            for ((to, &value), (&offset, &gain)) in to.iter_mut().zip(&from[..len]).zip(factors) {
                *to = map(value, offset, gain);
                flaws |= u32::from(!to.is_finite());
            }
            (from, to) = (&from[len..], &mut to[len..]);
        }
        flaws == 0
    }

    pub(crate) fn fits(&self, columns: usize) -> bool {
        self.columns == columns && all_finite(&self.offsets) && all_finite(&self.gains)
    }
}
