use ndarray::ArrayView2;

use super::Scaling;
use crate::kernels::all_finite;
use crate::kernels::buffer::LANES;

/// A fitted scaling: column `c` becomes `(x - offsets[c]) * gains[c]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaler {
    /// With few columns, the factors are repeated for many rows, so that a batch is scaled in one
    /// long loop that vectorises.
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
        let values =
            (0..rows.nrows()).map(|row| rows.row(row).into_iter().map(|&value| f64::from(value)));
        let offset_and_gain = |(centre, spread): (f64, f64)| {
            let gain = spread.recip() as f32;
            (centre as f32, if gain.is_finite() { gain } else { 0.0 })
        };
        let scales = scaling.measure(values, rows.ncols());
        let factors: (Vec<_>, Vec<_>) = scales.into_iter().map(offset_and_gain).unzip();
        factors.into()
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

    /// What is subtracted from each column.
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
        let mut non_finite = 0;
        while let len @ 1.. = from.len().min(self.gains.len()) {
            let factors = self.offsets.iter().zip(&self.gains);
            for ((to, &value), (&offset, &gain)) in to.iter_mut().zip(&from[..len]).zip(factors) {
                *to = map(value, offset, gain);
                non_finite |= u32::from(!to.is_finite());
            }
            from = &from[len..];
            to = &mut to[len..];
        }
        non_finite == 0
    }

    pub(crate) fn fits(&self, columns: usize) -> bool {
        self.columns == columns && all_finite(&self.offsets) && all_finite(&self.gains)
    }
}
