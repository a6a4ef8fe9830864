//! One column of a table as a series in time, and its forecasts.

mod calendar;
mod forecast;
mod model;
mod season;
mod smoother;
mod time;

use std::io::Write;

use bp_core::ModelFile;
use bp_core::chart::Chart;
use classic_nets::{Forecaster, ForecasterSettings};
use sheet::Sheet;

use self::calendar::Calendar;
pub use self::forecast::{Forecast, ForecastTest};
pub use self::model::{ForecastModel, ForecastSettings};
pub(crate) use self::smoother::Smoother;
pub(crate) use self::time::holds_times;
use self::time::{Time, is_dates};
use crate::batches::{rounded, write_row};
use crate::infer::holds_numbers;
use crate::scale::Scale;
use crate::table::{Column, Table, is_missing, require_number};
use crate::{Error, Errors, Scaling};

/// The longest season, in values: a year of quarter hours fits.
const MAX_SEASON: usize = 40_000;
const MAX_INPUTS: usize = 256;

/// The values of one column, the oldest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    name: String,
    values: Vec<f64>,
    bridged: usize,
    inputs: Vec<Input>,
    clock: Clock,
    /// The name of the column of dates, and their calendar, if they are regular.
    dates: Option<(String, Calendar)>,
    order: Option<Order>,
}

/// Another column at the same times. It is at least as long as the series.
#[derive(Clone, Debug, PartialEq)]
struct Input {
    name: String,
    values: Vec<f64>,
    bridged: usize,
}

/// What a table's column of times shows of its rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    /// The column's name.
    pub column: String,
    /// Whether the newest row comes first.
    pub runs_backwards: bool,
    /// The first line whose date is much further from the one above than is usual.
    pub gap_line: Option<u64>,
}

/// The time of value `i` is `first + i * step`.
#[derive(Clone, Debug, PartialEq)]
struct Clock {
    name: String,
    first: f64,
    step: f64,
}

/// The errors of one-step forecasts of the last values of a series, by models that never saw them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backtest {
    /// The forecaster's.
    pub elman: Errors,
    /// Those of its linear part alone.
    pub linear: Errors,
    /// Those of repeating the last value.
    pub last_value: Errors,
}

/// Elman nets alone, and the column that they were fitted on. A [`ForecastModel`] adds seasons and inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct SeriesModel {
    /// The column's name.
    pub column: String,
    /// Forecasts [`Series::values`].
    pub forecaster: Forecaster,
}

impl ModelFile for SeriesModel {
    const KIND: &'static str = "series model";

    fn validate(&self) -> Result<(), String> {
        self.forecaster.validate()
    }
}

impl Series {
    /// Reads the named column, or else the last, unless that holds dates or remarks.
    ///
    /// The time is the first column of dates or years, or else the first column. Rows that run from
    /// new to old are turned round, and dates that are out of order or repeat are an error. Missing values,
    /// and rows that are missing among regular dates, are bridged by a straight line.
    pub fn read(sheet: Sheet, name: Option<&str>) -> Result<Self, Error> {
        Self::read_with_inputs(sheet, name, &[])
    }

    /// [`Self::read`] with other columns of numbers, whose rows may go on after the series' last value.
    pub fn read_with_inputs(
        mut sheet: Sheet,
        name: Option<&str>,
        inputs: &[String],
    ) -> Result<Self, Error> {
        let input_columns =
            inputs.iter().map(|name| sheet.column(name)).collect::<Result<Vec<_>, _>>()?;
        let named = name.map(|name| sheet.column(name)).transpose()?;
        let all = Vec::from_iter(0..sheet.names().len());
        let table = Table::read(&mut sheet, &all, |_| false)?;
        // A column of cells such as `12 kg` is chosen too, so that its unit is reported as an error
        // instead of another column being forecast silently.
        let has_amounts = |column: &Column| {
            let is_amount = |text: &str| text.contains(|c: char| c.is_ascii_digit());
            (holds_numbers(column) || column.cells().all(|cell| is_amount(cell.text)))
                && !is_dates(column)
                && !input_columns.contains(&column.index)
        };
        let last_numbers = || table.columns.iter().rposition(has_amounts);
        let index = named.or_else(last_numbers).unwrap_or(all.len().saturating_sub(1));
        let column = table.columns.get(index).ok_or_else(|| table.error("no column has a name"))?;
        if input_columns.contains(&index) || inputs.len() > MAX_INPUTS {
            return Err(table.error(format!("the inputs must be up to {MAX_INPUTS} other columns")));
        }
        let trimmed = without_notes(&table, column)?;
        let table = trimmed.as_ref().unwrap_or(&table);
        let column = &table.columns[index];
        let time = Time::of(table, column)?;
        let (calendar, places) = time.as_ref().and_then(|time| time.calendar.clone()).unzip();
        let places = places.unwrap_or_else(|| (0..table.rows()).collect());
        let runs_backwards = time.as_ref().is_some_and(|time| time.runs_backwards);
        let placed = |column| placed_values(table, column, &places, runs_backwards);

        let mut values = placed(column)?;
        let first = values.iter().position(|value| !value.is_nan()).unwrap_or(0);
        values.drain(..first);
        let bridged = bridge(&mut values, 0);
        let input = |(name, &index): (&String, &usize)| {
            let mut own = placed(&table.columns[index])?.split_off(first);
            if own.iter().all(|value| value.is_nan()) {
                return Err(
                    table.error(format!("the input {name:?} has no values beside the series"))
                );
            }
            let bridged = bridge(&mut own, values.len());
            Ok(Input { name: name.clone(), values: own, bridged })
        };
        let inputs = inputs.iter().zip(&input_columns).map(input).collect::<Result<_, _>>()?;

        let steps = Clock { name: "step".into(), first: 1.0 - values.len() as f64, step: 1.0 };
        let clock = time.as_ref().filter(|time| time.can_be_extrapolated()).and_then(|time| {
            let mut times = Vec::from_iter(time.column.numbers());
            if runs_backwards {
                times.reverse();
            }
            Clock::of(&time.column.name, times.get(first..)?)
        });
        let order = time.map(|Time { column, gap, .. }| Order {
            column: column.name.clone(),
            runs_backwards,
            gap_line: gap.map(|row| table.line(row)),
        });
        let dates = order
            .as_ref()
            .zip(calendar)
            .map(|(order, dates)| (order.column.clone(), dates.starting_at(first)));
        Ok(Self {
            name: column.name.clone(),
            values,
            bridged,
            inputs,
            clock: clock.unwrap_or(steps),
            dates,
            order,
        })
    }

    /// Each column in which values were bridged, with their number.
    pub fn bridged(&self) -> impl Iterator<Item = (&str, usize)> {
        let inputs = self.inputs.iter().map(|input| (&*input.name, input.bridged));
        [(&*self.name, self.bridged)].into_iter().chain(inputs).filter(|&(_, count)| count > 0)
    }

    /// For how many steps after the last value every input is known, if there are inputs.
    pub fn steps_with_inputs(&self) -> Option<usize> {
        self.inputs.iter().map(|input| input.values.len() - self.values.len()).min()
    }

    /// Whether the rows have regular dates, so that missing rows were bridged and a forecast continues the dates.
    pub fn has_calendar(&self) -> bool {
        self.dates.is_some()
    }

    fn calendar_seasons(&self) -> Vec<usize> {
        let mut seasons =
            self.dates.as_ref().map_or(Vec::new(), |(_, calendar)| calendar.seasons());
        seasons.retain(|&length| length <= MAX_SEASON.min(self.values.len() / 2));
        seasons
    }

    /// Fits Elman nets on all the values. [`ForecastModel::fit`] also finds seasons.
    pub fn fit(&self, settings: &ForecasterSettings) -> Result<SeriesModel, Error> {
        Ok(SeriesModel {
            column: self.name.clone(),
            forecaster: Forecaster::fit(&self.values, settings)?,
        })
    }

    /// The name of the column of values.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the rows were ordered, unless no column holds times.
    pub fn order(&self) -> Option<&Order> {
        self.order.as_ref()
    }

    /// The values, the oldest first.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Fits on all but the last `count` values, and forecasts each of those from the true ones before it.
    pub fn backtest(&self, count: usize, settings: &ForecasterSettings) -> Result<Backtest, Error> {
        let start = self.values.len().saturating_sub(count);
        let errors =
            |forecasts: &[f64]| Errors::between(&self.values[start..], forecasts.iter().copied());
        let score = |settings| -> Result<_, Error> {
            Ok(errors(
                &Forecaster::fit(&self.values[..start], settings)?.predict(&self.values)?[start..],
            ))
        };
        let linear = ForecasterSettings { nets: 0, ..*settings };
        Ok(Backtest {
            elman: score(settings)?,
            linear: score(&linear)?,
            last_value: errors(&self.values[start - 1..]),
        })
    }

    /// Writes CSV with the time and the value of each of the values that follow the series.
    ///
    /// Unless the table's times were regular dates or evenly spaced numbers, the first column counts steps ahead.
    pub fn write_forecast(&self, forecast: &[f64], out: impl Write) -> Result<(), Error> {
        self.write(&Forecast { values: forecast.into(), bounds: None }, out)
    }

    /// [`Self::write_forecast`] with the columns `lower` and `upper`, if there are bounds.
    pub fn write(&self, forecast: &Forecast, out: impl Write) -> Result<(), Error> {
        let spread = Scale::fit(Scaling::Standard, self.values.iter().copied()).spread;
        let mut out = csv::Writer::from_writer(out);
        let clock = self.dates.as_ref().map_or(&self.clock.name, |(name, _)| name);
        let bounds = forecast.bounds.as_deref();
        let header = [clock, &self.name, "lower", "upper"];
        write_row(&mut out, &header[..if bounds.is_some() { 4 } else { 2 }])?;
        for (ahead, (time, value)) in self.timed(self.values.len(), &forecast.values).enumerate() {
            let time = match &self.dates {
                Some((_, calendar)) => {
                    calendar.label(self.values.len() + ahead).unwrap_or_default()
                }
                None if time.fract() == 0.0 => time.to_string(),
                None => rounded(time, self.clock.step),
            };
            let bounds = bounds.and_then(|bounds| bounds.get(ahead)).into_iter().flatten();
            let numbers = [&value].into_iter().chain(bounds).map(|&number| rounded(number, spread));
            write_row(&mut out, [time].into_iter().chain(numbers))?;
        }
        Ok(out.flush()?)
    }

    /// [`Self::chart`] with a line for each bound.
    pub fn chart_with_bounds(&self, forecast: &Forecast) -> Chart {
        let sides = ["lower", "upper"].into_iter().enumerate();
        sides.fold(self.chart(&forecast.values), |chart, (side, name)| {
            let bounds =
                Vec::from_iter(forecast.bounds.iter().flatten().map(|bounds| bounds[side]));
            chart.line(name, self.timed(self.values.len(), &bounds))
        })
    }

    /// A chart of the end of the series, and of the values that follow it.
    pub fn chart(&self, forecast: &[f64]) -> Chart {
        let start = self.values.len().saturating_sub(100.max(5 * forecast.len()));
        let last = self.values.len() - 1;
        Chart::new("Forecast", &self.clock.name, &self.name)
            .line("seen", self.timed(start, &self.values[start..]))
            .line("forecast", self.timed(last, &[&self.values[last..], forecast].concat()))
    }

    fn timed(&self, start: usize, values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        (start..)
            .zip(values)
            .map(|(place, &value)| (self.clock.first + place as f64 * self.clock.step, value))
    }
}

/// The table from its first value to its last, if the rows beyond those hide its times, as a row of units or a footnote does.
fn without_notes(table: &Table, values: &Column) -> Result<Option<Table>, Error> {
    let is_known = |&row: &usize| !is_missing(values.cell(row));
    let first = (0..table.rows()).find(is_known).unwrap_or(0);
    let last = (0..table.rows()).rfind(is_known).unwrap_or(0);
    if last + 1 - first == table.rows() || Time::of(table, values)?.is_some() {
        return Ok(None);
    }
    let trimmed = table.select(&Vec::from_iter(first..=last));
    let has_time = Time::of(&trimmed, &trimmed.columns[values.index])?.is_some();
    Ok(has_time.then_some(trimmed))
}

/// A column's numbers at their `places` in time, with NaN where there is none. At least one is known.
fn placed_values(
    table: &Table,
    column: &Column,
    places: &[usize],
    runs_backwards: bool,
) -> Result<Vec<f64>, Error> {
    let mut values = vec![f64::NAN; places[places.len() - 1] + 1];
    for (row, cell) in column.cells().enumerate().filter(|&(_, cell)| !is_missing(cell)) {
        let age = if runs_backwards { table.rows() - 1 - row } else { row };
        values[places[age]] =
            require_number(cell).map_err(|fault| table.error_at(row, column, fault))?;
    }
    match column.summary.count {
        0 => Err(table.error(format!("the column {:?} has no values", column.name))),
        _ => Ok(values),
    }
}

/// Fills each run of NaN by a straight line, or by the nearest value at an end, and says how many it filled.
///
/// NaN at the end is dropped, down to a length of `least`. At least one value must be known.
fn bridge(values: &mut Vec<f64>, least: usize) -> usize {
    let known = Vec::from_iter((0..values.len()).filter(|&place| !values[place].is_nan()));
    let (first, last) = (known[0], known[known.len() - 1]);
    let ends = [values[first], values[last]];
    values.truncate(least.max(last + 1));
    values[..first].fill(ends[0]);
    values[last..].fill(ends[1]);
    for two in known.windows(2) {
        let slope = (values[two[1]] - values[two[0]]) / (two[1] - two[0]) as f64;
        for place in two[0] + 1..two[1] {
            values[place] = values[place - 1] + slope;
        }
    }
    values.len() - known.len()
}

impl Clock {
    /// The clock of times that rise evenly, but for rounding.
    fn of(name: &str, times: &[f64]) -> Option<Self> {
        let (&first, &last) = (times.first()?, times.last()?);
        let step = (last - first) / (times.len() - 1) as f64;
        let is_even = times.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 0.1 * step);
        (step > 0.0 && is_even).then(|| Self { name: name.into(), first, step })
    }
}
