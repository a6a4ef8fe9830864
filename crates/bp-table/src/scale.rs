//! Brings a column of numbers to the size that nets learn from.
//!
//! This works in `f64`, before the values become `f32`: timestamps and map coordinates differ only in
//! digits that an `f32` drops.

use bp_core::Scaling;

/// A column is long-tailed if its standard deviation is this many times that of a normal
/// distribution with the same quartiles.
const LONG_TAIL: f64 = 2.0;

/// `(x - centre) / spread`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub centre: f64,
    pub spread: f64,
}

impl Scale {
    pub fn fit(scaling: Scaling, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (centre, spread) = scaling.measure(values.map(|value| [value]), 1)[0];
        Self { centre, spread: if spread > 0.0 { spread } else { 1.0 } }
    }

    pub fn apply(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    pub fn undo(self, scaled: f64) -> f64 {
        scaled * self.spread + self.centre
    }

    pub fn is_valid(self) -> bool {
        self.centre.is_finite() && self.spread.is_finite() && self.spread > 0.0
    }
}

/// `outer(asinh(inner(x)))`: nearly linear about a centre, and logarithmic away from it.
///
/// Standardising alone would put the typical values of a long-tailed column too close together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Compression {
    pub inner: Scale,
    pub outer: Scale,
}

impl Compression {
    /// `None` unless the values are long-tailed.
    pub fn fit(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let mut sample: Vec<f64> = values.clone().collect();
        let [low, median, high] = [25, 50, 75].map(|percent| percentile(&mut sample, percent));
        // The quartiles of a normal distribution are 1.349 deviations apart.
        let spread = (high - low) / 1.349;
        if spread == 0.0
            || Scale::fit(Scaling::Standard, values.clone()).spread <= LONG_TAIL * spread
        {
            return None;
        }
        // A skewed column, such as prices, has most values near its minimum, so the resolution goes there.
        let least = percentile(&mut sample, 0);
        let inner = if median - least < 2.0 * spread {
            sample.retain(|&value| value > least);
            Scale { centre: least, spread: percentile(&mut sample, 10) - least }
        } else {
            Scale { centre: median, spread }
        };
        let bent = Vec::from_iter(values.map(|value| inner.apply(value).asinh()));
        let outer = Scale::fit(Scaling::Standard, bent.iter().copied());
        outer.is_valid().then_some(Self { inner, outer })
    }

    pub fn apply(self, value: f64) -> f64 {
        self.outer.apply(self.inner.apply(value).asinh())
    }
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn percentile(values: &mut [f64], percent: usize) -> f64 {
    *values.select_nth_unstable_by(values.len() * percent / 100, f64::total_cmp).1
}
