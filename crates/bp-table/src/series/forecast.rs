//! Forecasts with their intervals, and tests of them on the end of a series.

use bp_core::ndarray::aview1;
use classic_nets::ForecasterSettings;

use super::{ForecastModel, ForecastSettings, Series};
use crate::{Error, Errors};

/// The past forecasts whose errors set the intervals, and the values that they are made from at most.
const PAST_FORECASTS: usize = 40;
const PAST_VALUES: usize = 5000;
/// Past errors are too small, since the rates and the nets were fitted to those very values. This
/// factor made 80% intervals hold that share on the tuning series.
const OPTIMISM: f64 = 1.1;

/// The values that follow a series.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    /// The middle of what is expected.
    pub values: Vec<f64>,
    /// The lower and the upper bound of each, if an interval was asked for.
    pub bounds: Option<Vec<[f64; 2]>>,
}

/// Forecasts of the end of a series by a model that never saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForecastTest {
    /// The errors of one forecast of all those values.
    pub model: Errors,
    /// Those of repeating the last season, or the last value if there is none.
    pub naive: Errors,
    /// The length of that season, or 1.
    pub season: usize,
    /// The share of the values that lay within their intervals.
    pub covered: f64,
    /// The errors of one-step forecasts, each from the true values before it: by the model, by a
    /// linear model, and by the last value.
    pub one_step: [Errors; 3],
}

impl ForecastModel {
    /// The `steps` values after a series, with intervals that should hold the share `level` of them.
    pub fn forecast(
        &self,
        series: &Series,
        steps: usize,
        level: Option<f64>,
    ) -> Result<Forecast, Error> {
        if level.is_some_and(|level| !(0.01..=0.999).contains(&level)) {
            return Err(Error::Unsupported("an interval must be from 1% to 99.9%"));
        }
        let own = self.own_part(series)?;
        let mut middles = self.continued(&own, steps)?;
        let explained = self.input_part(series, own.len() + steps)?;
        middles.iter_mut().zip(&explained[own.len()..]).for_each(|(middle, more)| *middle += more);
        let bounds = |level: f64| -> Result<Vec<_>, Error> {
            let [first, growth] = self.error_variance(&own)?;
            let deviations = OPTIMISM * normal_half_width(level);
            let around = |(later, middle): (usize, &f64)| {
                let reach = deviations * (first + growth * later as f64).sqrt();
                [middle - reach, middle + reach].map(|bound| self.outward(bound))
            };
            Ok(middles.iter().enumerate().map(around).collect())
        };
        let bounds = level.map(bounds).transpose()?;
        let values = Vec::from_iter(middles.iter().map(|&middle| self.outward(middle)));
        if !values.iter().chain(bounds.iter().flatten().flatten()).all(|value| value.is_finite()) {
            return Err(Error::Unsupported(
                "the forecast outgrows all numbers: ask for fewer steps",
            ));
        }
        Ok(Forecast { values, bounds })
    }

    /// The variance of the first step's error, and what each further step adds, from forecasts of the series' own past.
    fn error_variance(&self, own: &[f64]) -> Result<[f64; 2], Error> {
        let season = self.seasons().last().copied().unwrap_or(1);
        let own = &own[own.len().saturating_sub(PAST_VALUES.max(4 * season))..];
        if own.len() < 4 {
            return Err(Error::Unsupported("an interval needs at least 4 values"));
        }
        let first_origin = (own.len() / 2).max((2 * season).min(own.len() * 3 / 4));
        let reach = season.max(12).min((own.len() - first_origin).div_ceil(2));
        let mut squares = vec![Vec::new(); reach];
        for origin in (first_origin..own.len())
            .rev()
            .step_by((own.len() - first_origin).div_ceil(PAST_FORECASTS) | 1)
        {
            let forecast = self.continued(&own[..origin], reach)?;
            for ((squares, truth), answer) in squares.iter_mut().zip(&own[origin..]).zip(forecast) {
                squares.push((truth - answer).powi(2));
            }
        }
        let variances = Vec::from_iter(squares.iter().filter_map(|squares| aview1(squares).mean()));
        // A straight line through the means of the nearer and the further half.
        let (near, far) = variances.split_at(variances.len().div_ceil(2));
        let near_mean = aview1(near).mean().unwrap_or(0.0);
        let far_mean = aview1(far).mean().unwrap_or(near_mean);
        let growth = (far_mean - near_mean).max(0.0) / (variances.len() as f64 / 2.0);
        let first = near_mean - growth * (near.len() - 1) as f64 / 2.0;
        Ok([first.max(variances[0].min(near_mean)), growth])
    }
}

impl Series {
    /// Fits on all but the last `count` values, and scores forecasts of those. The inputs count as known.
    pub fn test(
        &self,
        count: usize,
        level: f64,
        settings: &ForecastSettings,
    ) -> Result<ForecastTest, Error> {
        let linear = self.backtest(count, &ForecasterSettings { nets: 0, ..settings.nets })?;
        let (known, truths) = self.values.split_at(self.values.len() - count);
        let earlier = Self { values: known.into(), ..self.clone() };
        let model = ForecastModel::fit(&earlier, settings)?;
        let Forecast { values, bounds } = model.forecast(&earlier, count, Some(level))?;
        let holds = |(truth, [low, high]): &(&f64, [f64; 2])| (low..=high).contains(truth);
        let covered = truths.iter().zip(bounds.unwrap_or_default()).filter(holds).count();
        let season = model.seasons().last().copied().unwrap_or(1);
        let one_step = Errors::between(truths, model.one_step(self, known.len())?);
        Ok(ForecastTest {
            model: Errors::between(truths, values),
            naive: Errors::between(truths, known[known.len() - season..].iter().copied().cycle()),
            season,
            covered: covered as f64 / count as f64,
            one_step: [one_step, linear.linear, linear.last_value],
        })
    }
}

/// The distance from the mean within which a standard normal variable lies with this probability.
///
/// This is formula 26.2.23 of Abramowitz and Stegun, which is good to 0.0005.
fn normal_half_width(level: f64) -> f64 {
    let t = (-2.0 * ((1.0 - level) / 2.0).ln()).sqrt();
    t - (2.515517 + t * (0.802853 + t * 0.010328))
        / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
}

#[test]
fn normal_intervals_have_their_known_widths() {
    for (level, width) in [(0.5, 0.6745), (0.8, 1.2816), (0.95, 1.96)] {
        assert!((normal_half_width(level) - width).abs() < 5e-4);
    }
}
