//! One column of a table as a series in time, and its forecasts.

use std::io::Write;

use bp_core::ModelFile;
use bp_core::chart::Chart;
use classic_nets::{Forecaster, ForecasterSettings};
use sheet::Sheet;

use crate::batches::{rounded, write_row};
use crate::infer::holds_numbers;
use crate::scale::Scale;
use crate::table::{Column, Table, require_number};
use crate::time::{Time, is_dates};
use crate::{Error, Errors, Scaling};

/// The values of one column, the oldest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    name: String,
    values: Vec<f64>,
    clock: Clock,
    order: Option<Order>,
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

/// A forecaster, and the column that it was fitted on.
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
    /// new to old are turned round, and dates that are out of order or repeat are an error.
    pub fn read(mut sheet: Sheet, name: Option<&str>) -> Result<Self, Error> {
        let named = name.map(|name| sheet.column(name)).transpose()?;
        let all = Vec::from_iter(0..sheet.names().len());
        let table = Table::read(&mut sheet, &all, |_| false)?;
        // A column of cells such as `12 kg` is chosen too, so that its unit is reported as an error
        // instead of another column being forecast silently.
        let has_amounts = |column: &Column| {
            let is_amount = |text: &str| text.contains(|c: char| c.is_ascii_digit());
            (holds_numbers(column) || column.cells().all(|cell| is_amount(cell.text)))
                && !is_dates(column)
        };
        let last_numbers = || table.columns.iter().rposition(has_amounts);
        let index = named.or_else(last_numbers).unwrap_or(all.len().saturating_sub(1));
        let column = table.columns.get(index).ok_or_else(|| table.error("no column has a name"))?;
        let value = |row| {
            require_number(column.cell(row)).map_err(|fault| table.error_at(row, column, fault))
        };
        let mut values = (0..table.rows()).map(value).collect::<Result<Vec<_>, _>>()?;
        let mut clock = None;
        let mut order = None;
        if let Some(time) = Time::of(&table, column)? {
            let Time { column, runs_backwards, gap } = time;
            let mut times = Vec::from_iter(column.numbers());
            if runs_backwards {
                values.reverse();
                times.reverse();
            }
            clock = Clock::of(&column.name, &times).filter(|_| time.can_be_extrapolated());
            let gap_line = gap.map(|row| table.line(row));
            order = Some(Order { column: column.name.clone(), runs_backwards, gap_line });
        }
        let steps = Clock { name: "step".into(), first: 1.0 - values.len() as f64, step: 1.0 };
        Ok(Self { name: column.name.clone(), values, clock: clock.unwrap_or(steps), order })
    }

    /// Fits a forecaster on all the values.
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
        let errors = |forecasts: &[f64]| {
            let mut errors = Errors::default();
            self.values[start..]
                .iter()
                .zip(forecasts)
                .for_each(|(&truth, &forecast)| errors.add(truth, forecast));
            errors
        };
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
    /// Unless the table's times were evenly spaced numbers, the first column counts steps ahead.
    pub fn write_forecast(&self, forecast: &[f64], out: impl Write) -> Result<(), Error> {
        let spread = Scale::fit(Scaling::Standard, self.values.iter().copied()).spread;
        let mut out = csv::Writer::from_writer(out);
        write_row(&mut out, [&self.clock.name, &self.name])?;
        for (time, value) in self.timed(self.values.len(), forecast) {
            let time =
                if time.fract() == 0.0 { time.to_string() } else { rounded(time, self.clock.step) };
            write_row(&mut out, [time, rounded(value, spread)])?;
        }
        Ok(out.flush()?)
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

impl Clock {
    /// The clock of times that rise evenly, but for rounding.
    fn of(name: &str, times: &[f64]) -> Option<Self> {
        let (&first, &last) = (times.first()?, times.last()?);
        let step = (last - first) / (times.len() - 1) as f64;
        let is_even = times.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 0.1 * step);
        (step > 0.0 && is_even).then(|| Self { name: name.into(), first, step })
    }
}
