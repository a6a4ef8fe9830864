//! Finds the seasons of a series, and their shapes.

use bp_core::ndarray::aview1;

/// How many times more a season of the calendar must explain than as many random numbers would.
const LEAST_F_RATIO: f64 = 2.5;
/// The share of the detrended variance that any other season must explain. A cycle whose length
/// wanders, like that of sunspots, stays below it.
const LEAST_STRENGTH: f64 = 0.5;
/// A season is searched for in at most this many of the last values.
const SEARCHED_VALUES: usize = 4000;
/// A longer season is smoothed, since it has been seen only a few times for its length.
const LONGEST_ROUGH_SEASON: usize = 24;
/// The most waves that make up a smoothed season.
const MAX_HARMONICS: usize = 100;

/// The lengths of the seasons, the shortest first: those of the `calendar` that show, or else any strong one.
pub(super) fn find(values: &[f64], calendar: &[usize]) -> Vec<usize> {
    let mut rest = values.to_vec();
    let mut seasons = Vec::new();
    for &length in calendar.iter().filter(|&&length| 2 * length <= values.len()) {
        let season = Season::fit(&rest, length);
        if season.f_ratio >= LEAST_F_RATIO {
            season.remove_from(&mut rest);
            seasons.push(length);
        }
    }
    if seasons.is_empty() {
        let recent = &values[values.len().saturating_sub(SEARCHED_VALUES)..];
        let changes = Vec::from_iter(recent.windows(2).map(|two| two[1] - two[0]));
        // Changes show a short season on any trend, but a long one drowns in their noise.
        let lengths = [repeat_length(&changes), repeat_length(&without_line(recent))];
        let fits = lengths.into_iter().flatten().map(|length| Season::fit(recent, length));
        let strong =
            fits.filter(|fit| fit.strength >= LEAST_STRENGTH && fit.f_ratio >= 2.0 * LEAST_F_RATIO);
        seasons.extend(
            strong.max_by(|a, b| a.strength.total_cmp(&b.strength)).map(|fit| fit.shape.len()),
        );
    }
    seasons
}

/// The shape of each season, in order, fitted to what the shorter ones leave.
pub(super) fn shapes(values: &[f64], lengths: &[usize]) -> Vec<Vec<f64>> {
    let mut rest = values.to_vec();
    let shape = |&length: &usize| {
        let season = Season::fit(&rest, length);
        season.remove_from(&mut rest);
        season.shape
    };
    lengths.iter().map(shape).collect()
}

struct Season {
    /// What the season adds to value `i` is `shape[i % length]`.
    shape: Vec<f64>,
    /// The share of the variance about the trend that it explains.
    strength: f64,
    f_ratio: f64,
}

impl Season {
    /// The classical decomposition: the mean, at each phase, of the values less their moving average.
    fn fit(values: &[f64], length: usize) -> Self {
        let detrended = without_trend(values, length);
        let mut sums = vec![(0.0, 0.0_f64); length];
        for (place, value) in detrended.iter().enumerate() {
            let (sum, count) = &mut sums[place % length];
            *sum += value;
            *count += 1.0;
        }
        let mut shape = Vec::from_iter(sums.iter().map(|(sum, count)| sum / count.max(1.0)));
        let mean = aview1(&shape).mean().unwrap_or(0.0);
        shape.iter_mut().for_each(|value| *value -= mean);
        let unexplained = |shape: &[f64]| -> f64 {
            detrended
                .iter()
                .zip(shape.iter().cycle())
                .map(|(value, own)| (value - mean - own).powi(2))
                .sum()
        };
        let noise = unexplained(&shape) / (values.len() as f64 - length as f64).max(1.0);
        let mut parameters = length - 1;
        if length > LONGEST_ROUGH_SEASON {
            (shape, parameters) = smoothed(&shape, noise / values.len() as f64);
        }
        let total = unexplained(&[0.0]);
        let explained = total - unexplained(&shape);
        // What is left of a straight line is rounding, which must not pass for a season.
        let rounding = 1e-18 * aview1(values).pow2().sum();
        let f_ratio = explained / parameters.max(1) as f64 / (noise + rounding);
        Self { shape, strength: explained / (total + rounding), f_ratio }
    }

    fn remove_from(&self, values: &mut [f64]) {
        values.iter_mut().zip(self.shape.iter().cycle()).for_each(|(value, own)| *value -= own);
    }
}

/// The values less their moving average over one season, which goes on straight towards either end.
fn without_trend(values: &[f64], length: usize) -> Vec<f64> {
    let length = length.min(values.len());
    let mut sums = vec![0.0];
    values.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value));
    let last_start = values.len() - length;
    let mean_from = |start: usize| (sums[start + length] - sums[start]) / length as f64;
    let trend = |place: usize| {
        let start = place as f64 - (length - 1) as f64 / 2.0;
        // Between two windows this interpolates. Beyond the outermost it follows the slope over a season.
        let (from, to) = match start {
            ..0.0 => (0, length.min(last_start)),
            _ if start >= last_start as f64 => (last_start.saturating_sub(length), last_start),
            _ => (start as usize, start as usize + 1),
        };
        let slope = (mean_from(to) - mean_from(from)) / (to - from).max(1) as f64;
        mean_from(from) + slope * (start - from as f64)
    };
    values.iter().enumerate().map(|(place, value)| value - trend(place)).collect()
}

/// The waves of a shape that stand out of the noise in its mean, and the number of their parameters.
fn smoothed(shape: &[f64], noise: f64) -> (Vec<f64>, usize) {
    let length = shape.len() as f64;
    let mut smooth = vec![0.0; shape.len()];
    let mut parameters = 0;
    for harmonic in 1..shape.len().div_ceil(2).min(MAX_HARMONICS) {
        let angles = (0..shape.len())
            .map(|phase| std::f64::consts::TAU * (harmonic * phase) as f64 / length);
        let waves = [Vec::from_iter(angles.clone().map(f64::sin)), angles.map(f64::cos).collect()];
        let sizes = waves.each_ref().map(|wave| 2.0 * aview1(wave).dot(&aview1(shape)) / length);
        // Noise alone gives each size a variance of twice `noise`. A wave is shrunk by twice that.
        let kept = 1.0 - 8.0 * noise / (sizes[0].powi(2) + sizes[1].powi(2));
        if kept > 0.0 {
            parameters += 2;
            for (wave, size) in waves.iter().zip(sizes) {
                smooth.iter_mut().zip(wave).for_each(|(sum, value)| *sum += kept * size * value);
            }
        }
    }
    // Waves picked for their size explain more than chance would, so each counts three times.
    (smooth, (3 * parameters).min(shape.len() - 1))
}

fn without_line(values: &[f64]) -> Vec<f64> {
    let middle = (values.len() - 1) as f64 / 2.0;
    let offsets = Vec::from_iter((0..values.len()).map(|place| place as f64 - middle));
    let slope = aview1(&offsets).dot(&aview1(values)) / aview1(&offsets).pow2().sum();
    values.iter().zip(offsets).map(|(value, offset)| value - slope * offset).collect()
}

/// The lag at which values best repeat themselves, once they have been unlike themselves.
fn repeat_length(values: &[f64]) -> Option<usize> {
    let centred = &aview1(values) - aview1(values).mean()?;
    let centred = centred.as_slice()?;
    // The sums are not divided by their lengths, so a season beats its multiples.
    let covariance =
        |lag: usize| aview1(&centred[lag..]).dot(&aview1(&centred[..centred.len() - lag]));
    let lags = (1..=values.len() / 3).map(|lag| (lag, covariance(lag)));
    let later = Vec::from_iter(lags.skip_while(|&(_, covariance)| covariance > 0.0));
    let &(best, peak) = later.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_as_good =
        |&&(lag, covariance): &&(usize, f64)| best % lag == 0 && covariance >= 0.8 * peak;
    later.iter().find(is_as_good).map(|&(lag, _)| lag).filter(|&lag| lag > 1)
}
