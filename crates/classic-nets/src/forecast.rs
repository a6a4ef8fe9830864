use bp_core::ModelFile;
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, aview2};

use crate::error::{at_least, check_inputs, setting, stored};
use crate::linear::least_squares;
use crate::{Elman, ElmanSettings, Error};

const MIN_VALUES: usize = 8;
const USUAL_LAGS: usize = 12;
/// The nets in each of the trials that choose the lags.
const TRIAL_NETS: usize = 3;
/// The nets see a value no further than this many deviations from the mean.
const MAX_INPUT: f64 = 1e6;

/// How a [`Forecaster`] is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForecasterSettings {
    /// Past values in the linear part, cut to a quarter of the series. With 0 the nets work alone.
    /// `None` takes 0 or 12, whichever better forecasts the last fifth of the series from the rest.
    pub lags: Option<usize>,
    /// Nets whose outputs are averaged. Each holds out another stretch. With 0 the model is linear.
    pub nets: usize,
    /// How each net is fitted.
    pub elman: ElmanSettings,
}

impl Default for ForecasterSettings {
    fn default() -> Self {
        Self {
            lags: None,
            nets: 10,
            elman: ElmanSettings {
                hidden: 8,
                updates: 600,
                rate: 0.05,
                decay: 0.1,
                ..Default::default()
            },
        }
    }
}

/// Forecasts a series by the mean of several Elman nets.
///
/// Tanh units cannot follow a trend beyond the range that they saw. Where it helps, the nets
/// therefore only correct a linear model of the last values.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecaster {
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
    /// On standardised values: a weight for each lag, the latest first, and then the bias.
    pub(crate) linear: Vec<f64>,
    /// The size of the linear part's errors, which is the unit of the nets' outputs.
    pub(crate) error_size: f64,
    pub(crate) nets: Vec<Elman>,
}

impl Forecaster {
    /// The most values in one forecast.
    pub const MAX_STEPS: usize = 1_000_000;

    /// Learns from at least 8 evenly spaced values, the oldest first.
    pub fn fit(series: &[f64], settings: &ForecasterSettings) -> Result<Self, Error> {
        check_series(series)?;
        at_least("values in the series", MIN_VALUES, series.len())?;
        setting(
            settings.lags <= Some(1000) && settings.nets <= 1000,
            "the lags and nets are at most 1000",
        )?;
        let trial = |lags| -> Result<f64, Error> {
            let known = series.len() - series.len() / 5;
            let settings = ForecasterSettings { nets: settings.nets.min(TRIAL_NETS), ..*settings };
            let expected =
                Self::fit_with_lags(&series[..known], lags, &settings)?.predict(series)?;
            Ok((&aview1(&expected[known..]) - &aview1(&series[known..])).pow2().sum())
        };
        let lags = match settings.lags {
            Some(lags) => lags,
            None if trial(0)? < trial(USUAL_LAGS)? => 0,
            None => USUAL_LAGS,
        };
        Self::fit_with_lags(series, lags, settings)
    }

    fn fit_with_lags(
        series: &[f64],
        lags: usize,
        settings: &ForecasterSettings,
    ) -> Result<Self, Error> {
        let lags = lags.min(series.len() / 4);
        let mean = aview1(series).mean().unwrap_or(0.0);
        let deviation = aview1(series).std(0.0);
        let deviation = if deviation > 0.0 { deviation } else { 1.0 };
        let mut model =
            Self { mean, deviation, linear: Vec::new(), error_size: 1.0, nets: Vec::new() };
        let values = model.standardised(series);

        let mut products = Array2::zeros((lags + 1, lags + 1));
        let mut moments = Array1::zeros(lags + 1);
        for step in lags..values.len() {
            let terms: Array1<_> = terms(&values[..step], lags).collect();
            for (mut row, &term) in products.rows_mut().into_iter().zip(&terms) {
                row.scaled_add(term, &terms);
            }
            moments.scaled_add(values[step], &terms);
        }
        let ridge = 1e-9 * values.len() as f64;
        let weights = least_squares(products.view(), moments.view().insert_axis(Axis(1)), ridge);
        model.linear = weights.ok_or(Error::Diverged)?.into_iter().collect();

        let steps = lags..values.len();
        let errors: Array1<_> =
            steps.clone().map(|step| values[step] - model.linear(&values[..step])).collect();
        model.error_size = errors.std(0.0).max(1e-9);
        let inputs: Vec<_> = steps.map(|step| model.inputs(&values[..step])).collect();
        let targets = errors.mapv(|error| (error / model.error_size) as f32).insert_axis(Axis(1));
        for net in 0..settings.nets {
            let seed = settings.elman.seed.wrapping_mul(1000).wrapping_add(net as u64);
            let place = 1.0 - net as f64 / (settings.nets - 1).max(1) as f64;
            let elman = ElmanSettings { seed, ..settings.elman };
            model.nets.push(Elman::fit_holding_out(
                aview2(&inputs),
                targets.view(),
                &elman,
                place,
            )?);
        }
        Ok(model)
    }

    /// One-step forecasts: for each value of `series`, what was expected from those before it alone.
    pub fn predict(&self, series: &[f64]) -> Result<Vec<f64>, Error> {
        check_series(series)?;
        let values = self.standardised(series);
        let corrections =
            self.corrections(&mut self.contexts(), self.all_inputs(&values).view())?;
        let expected =
            |(step, correction)| self.restored(self.linear(&values[..step]) + correction);
        Ok(corrections.into_iter().enumerate().map(expected).collect())
    }

    /// The `steps` values after `history`, each forecast being fed back for the next.
    pub fn forecast(&self, history: &[f64], steps: usize) -> Result<Vec<f64>, Error> {
        check_series(history)?;
        at_least("values in the series", 1, history.len())?;
        setting(steps <= Self::MAX_STEPS, "a forecast has at most 1,000,000 steps")?;
        let mut values = self.standardised(history);
        let mut contexts = self.contexts();
        self.corrections(&mut contexts, self.all_inputs(&values).view())?;
        for _ in 0..steps {
            let correction = self.corrections(&mut contexts, aview2(&[self.inputs(&values)]))?[0];
            let next = self.linear(&values) + correction;
            setting(
                self.restored(next).is_finite(),
                "the forecast outgrows all numbers: ask for fewer steps",
            )?;
            values.push(next);
        }
        Ok(values[history.len()..].iter().map(|&value| self.restored(value)).collect())
    }

    /// The past values that the linear part uses.
    pub fn lags(&self) -> usize {
        self.linear.len() - 1
    }

    fn standardised(&self, series: &[f64]) -> Vec<f64> {
        series.iter().map(|value| (value - self.mean) / self.deviation).collect()
    }

    fn restored(&self, value: f64) -> f64 {
        self.mean + self.deviation * value
    }

    /// The linear forecast of the value after `past`.
    fn linear(&self, past: &[f64]) -> f64 {
        terms(past, self.lags()).zip(&self.linear).map(|(term, weight)| term * weight).sum()
    }

    /// What the nets see before the value after `past`.
    fn inputs(&self, past: &[f64]) -> [f32; 2] {
        [past.last().copied().unwrap_or(0.0), self.linear(past)]
            .map(|value| value.clamp(-MAX_INPUT, MAX_INPUT) as f32)
    }

    fn all_inputs(&self, values: &[f64]) -> Array2<f32> {
        (0..values.len()).map(|step| self.inputs(&values[..step])).collect::<Vec<_>>().into()
    }

    fn contexts(&self) -> Vec<Vec<f32>> {
        self.nets.iter().map(|net| vec![0.0; net.hidden()]).collect()
    }

    fn corrections(
        &self,
        contexts: &mut [Vec<f32>],
        inputs: ArrayView2<f32>,
    ) -> Result<Array1<f64>, Error> {
        let mut corrections = Array1::zeros(inputs.nrows());
        for (net, context) in self.nets.iter().zip(contexts) {
            let outputs = net.predict_from(context, inputs)?.column(0).mapv(f64::from);
            corrections.scaled_add(self.error_size / self.nets.len() as f64, &outputs);
        }
        Ok(corrections)
    }
}

/// The last `lags` values, the latest first, and then 1. The first value stands in for any before it.
fn terms(past: &[f64], lags: usize) -> impl Iterator<Item = f64> {
    let first = past.first().copied().unwrap_or(0.0);
    past.iter().rev().copied().chain(std::iter::repeat(first)).take(lags).chain([1.0])
}

fn check_series(series: &[f64]) -> Result<(), Error> {
    check_inputs(aview1(series).mapv(|value| value as f32).insert_axis(Axis(1)).view(), 1)
}

impl ModelFile for Forecaster {
    const KIND: &'static str = "forecaster";

    fn validate(&self) -> Result<(), String> {
        let numbers = [self.mean, self.deviation, self.error_size];
        self.nets.iter().try_for_each(Elman::validate)?;
        stored(
            !self.linear.is_empty()
                && self.deviation > 0.0
                && numbers.iter().chain(&self.linear).all(|number| number.is_finite())
                && self.nets.iter().all(|net| (net.inputs(), net.outputs()) == (2, 1)),
        )
    }
}
