//! A forecaster of series with seasons and inputs.
//!
//! The effects of the inputs and the seasons are taken out of the series. What is left is carried on by
//! the mean of Elman nets and exponential smoothing, and the effects are put back. A series that has
//! neither is left to the nets alone.

use bp_core::ModelFile;
use bp_core::linalg::solve_positive;
use bp_core::ndarray::{Array2, Axis, aview1};
use classic_nets::{Forecaster, ForecasterSettings};

use super::smoother::Smoother;
use super::{MAX_SEASON, Series, SeriesModel, season};
use crate::Error;

/// Rates and seasons are fitted on at most this many of the last values, or on four seasons.
const FITTED_VALUES: usize = 20_000;
/// The nets fill their context from at most this many of the last values.
const CONTEXT_VALUES: usize = 2000;

/// How a [`ForecastModel`] is fitted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ForecastSettings {
    /// The lengths of up to three seasons, in values. `None` finds them.
    pub seasons: Option<Vec<usize>>,
    /// How the nets are fitted.
    pub nets: ForecasterSettings,
}

/// Forecasts a column from its own past, its seasons and other columns.
#[derive(Clone, Debug, PartialEq)]
pub struct ForecastModel {
    pub(crate) column: String,
    /// Each input's name, and what a unit of it adds to the value or its logarithm.
    pub(crate) effects: Vec<(String, f64)>,
    /// Whether the model works on logarithms, where seasons that grow with the level have one size.
    pub(crate) is_logarithmic: bool,
    /// `None` leaves the series to the nets.
    pub(crate) smoother: Option<Smoother>,
    pub(crate) nets: Forecaster,
}

impl ModelFile for ForecastModel {
    const KIND: &'static str = "forecast model";

    fn validate(&self) -> Result<(), String> {
        let is_valid = self.smoother.as_ref().is_none_or(Smoother::is_valid)
            && self.effects.iter().all(|(_, effect)| effect.is_finite());
        if is_valid {
            self.nets.validate()
        } else {
            Err("its rates or seasons are impossible".into())
        }
    }
}

/// It gives the same forecasts.
impl From<SeriesModel> for ForecastModel {
    fn from(SeriesModel { column, forecaster }: SeriesModel) -> Self {
        Self {
            column,
            effects: Vec::new(),
            is_logarithmic: false,
            smoother: None,
            nets: forecaster,
        }
    }
}

impl ForecastModel {
    /// Fits a model on all the values of a series, and on its inputs.
    pub fn fit(series: &Series, settings: &ForecastSettings) -> Result<Self, Error> {
        let values = &series.values;
        let is_impossible =
            |&length: &usize| !(2..=MAX_SEASON.min(values.len() / 2)).contains(&length);
        if settings
            .seasons
            .as_ref()
            .is_some_and(|all| all.len() > 3 || all.iter().any(is_impossible))
        {
            return Err(Error::Unsupported(
                "there can be 3 seasons, each from 2 values to half the series long",
            ));
        }
        // This refuses a series that is too short or too large, before anything else meets it.
        let linear = Forecaster::fit(
            values,
            &ForecasterSettings { nets: 0, lags: Some(0), ..settings.nets },
        )?;
        let plain = Self::from(SeriesModel { column: series.name.clone(), forecaster: linear });
        let mut best = plain.with_smoother(series, settings);
        if values.iter().all(|&value| value > 0.0) {
            let other =
                Self { is_logarithmic: true, ..plain.clone() }.with_smoother(series, settings);
            best = if other.0 < best.0 { other } else { best };
        }
        let has_structure = !best.1.seasons().is_empty() || !best.1.effects.is_empty();
        let model = if has_structure { best.1 } else { plain };
        let own = model.own_part(series)?;
        Ok(Self {
            nets: Forecaster::fit(&model.decomposed(&own, own.len()).0, &settings.nets)?,
            ..model
        })
    }

    /// This model with seasons, effects and rates, after the sum of its squared one-step errors.
    fn with_smoother(&self, series: &Series, settings: &ForecastSettings) -> (f64, Self) {
        let calendar = series.calendar_seasons();
        let longest =
            settings.seasons.as_ref().unwrap_or(&calendar).iter().max().copied().unwrap_or(0);
        let recent =
            series.values.len().saturating_sub(FITTED_VALUES.max(4 * longest))..series.values.len();
        let values =
            Vec::from_iter(series.values[recent.clone()].iter().map(|&value| self.inward(value)));
        let inputs =
            Vec::from_iter(series.inputs.iter().map(|input| &input.values[recent.clone()]));
        let fit = |own: &[f64]| {
            let mut seasons =
                settings.seasons.clone().unwrap_or_else(|| season::find(own, &calendar));
            seasons.sort_unstable();
            Smoother::fit(own, seasons)
        };
        let mut smoother = fit(&values);
        let mut own = values.clone();
        let mut effects = Vec::new();
        // The rates and the effects depend on each other, and settle in a few turns.
        for _ in 0..if inputs.is_empty() { 0 } else { 3 } {
            effects = input_effects(&smoother, &values, &inputs);
            let explained = |place: usize| {
                inputs.iter().zip(&effects).map(move |(input, effect)| input[place] * effect)
            };
            own = values
                .iter()
                .enumerate()
                .map(|(place, value)| value - explained(place).sum::<f64>())
                .collect();
            smoother = fit(&own);
        }
        // An error in the logarithm is a share of the value. Scaling it by the geometric mean lets the two forms be compared.
        let scale =
            if self.is_logarithmic { aview1(&values).mean().unwrap_or(0.0).exp() } else { 1.0 };
        let loss = aview1(&smoother.errors(&own)).pow2().sum() * scale * scale;
        let effects = series.inputs.iter().map(|input| input.name.clone()).zip(effects).collect();
        (loss, Self { effects, smoother: Some(smoother), ..self.clone() })
    }

    /// The name of the column that it forecasts.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// Each input, and what a unit of it adds to the value, or to its logarithm if [`Self::is_logarithmic`].
    pub fn effects(&self) -> &[(String, f64)] {
        &self.effects
    }

    /// Whether seasons and effects multiply the value, and do not add to it.
    pub fn is_logarithmic(&self) -> bool {
        self.is_logarithmic
    }

    /// The lengths of its seasons, in values, the shortest first.
    pub fn seasons(&self) -> &[usize] {
        self.smoother.as_ref().map_or(&[], |smoother| &smoother.seasons)
    }

    fn inward(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.ln() } else { value }
    }

    pub(super) fn outward(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.exp() } else { value }
    }

    /// What the inputs add to each of the first `count` values. Beyond their last rows they are forecast too.
    pub(super) fn input_part(&self, series: &Series, count: usize) -> Result<Vec<f64>, Error> {
        let mut sums = vec![0.0; count];
        for (name, effect) in &self.effects {
            let input = series.inputs.iter().find(|input| input.name == *name);
            let known = &input
                .ok_or(Error::Unsupported("the series was not read with the model's inputs"))?
                .values;
            let mut values = known.clone();
            if known.len() < count {
                let smoother = Smoother::fit(known, self.seasons().into());
                let mut state = smoother.start(known);
                known.iter().for_each(|&value| _ = state.see(value));
                values.extend(
                    (1..=count - known.len()).map(|steps| state.trend(steps) + state.season(steps)),
                );
            }
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += effect * value);
        }
        Ok(sums)
    }

    /// The values or their logarithms, less the effects of the inputs.
    pub(super) fn own_part(&self, series: &Series) -> Result<Vec<f64>, Error> {
        if self.is_logarithmic && series.values.iter().any(|&value| value <= 0.0) {
            return Err(Error::Unsupported("this model takes only values above 0; fit a new one"));
        }
        let explained = self.input_part(series, series.values.len())?;
        Ok(series
            .values
            .iter()
            .zip(explained)
            .map(|(&value, explained)| self.inward(value) - explained)
            .collect())
    }

    /// `own` without its seasons, whose first shapes come from its first `known` values, and the state after it.
    fn decomposed(
        &self,
        own: &[f64],
        known: usize,
    ) -> (Vec<f64>, Option<super::smoother::State<'_>>) {
        let Some(smoother) = &self.smoother else { return (own.into(), None) };
        let mut state = smoother.start(&own[..known]);
        let adjust = |&value: &f64| {
            let adjusted = value - state.season(1);
            state.see(value);
            adjusted
        };
        (own.iter().map(adjust).collect(), Some(state))
    }

    /// The `steps` values after `own`, which is from [`Self::own_part`].
    pub(super) fn continued(&self, own: &[f64], steps: usize) -> Result<Vec<f64>, Error> {
        let (adjusted, Some(state)) = self.decomposed(own, own.len()) else {
            return Ok(self.nets.forecast(own, steps)?);
        };
        let by_nets =
            self.nets.forecast(&adjusted[own.len().saturating_sub(CONTEXT_VALUES)..], steps)?;
        let blend = |(steps, by_nets): (usize, f64)| {
            by_nets.midpoint(state.trend(steps)) + state.season(steps)
        };
        Ok((1..).zip(by_nets).map(blend).collect())
    }

    /// The one-step forecast of each value from place `known` on, by those before it.
    pub(super) fn one_step(&self, series: &Series, known: usize) -> Result<Vec<f64>, Error> {
        let own = self.own_part(series)?;
        let adjusted = self.decomposed(&own, known).0;
        let by_nets = self.nets.predict(&adjusted)?;
        let mut state = self.smoother.as_ref().map(|smoother| smoother.start(&own[..known]));
        let forecast = |place: usize| {
            let net_error = adjusted[place] - by_nets[place];
            let error =
                state.as_mut().map_or(net_error, |state| state.see(own[place]).midpoint(net_error));
            self.outward(self.inward(series.values[place]) - error)
        };
        Ok(Vec::from_iter((0..own.len()).map(forecast)).split_off(known))
    }
}

/// Least squares on what the smoother fails to foresee in the values and in each input. A trend or a
/// season that the two merely share is then not taken for an effect.
fn input_effects(smoother: &Smoother, values: &[f64], inputs: &[&[f64]]) -> Vec<f64> {
    let mut surprises = Array2::zeros((inputs.len(), values.len()));
    for (mut row, input) in surprises.outer_iter_mut().zip(inputs) {
        row.assign(&aview1(&smoother.errors(input)));
    }
    let mut products = surprises.dot(&surprises.t());
    // The ridge is in each input's own scale, and silences one that never surprises.
    for (product, input) in products.diag_mut().iter_mut().zip(inputs) {
        *product += 1e-6 * aview1(input).var(0.0) * values.len() as f64
            + 1e-18 * aview1(input).pow2().sum()
            + f64::MIN_POSITIVE;
    }
    let moments = surprises.dot(&aview1(&smoother.errors(values))).insert_axis(Axis(1));
    let effects = solve_positive(products, moments.view());
    effects.map_or(vec![0.0; inputs.len()], |effects| effects.into_iter().collect())
}
