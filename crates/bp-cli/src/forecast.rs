use std::io;
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bp_table::classic_nets::{Forecaster, ForecasterSettings};
use bp_table::{ModelFile, Series, SeriesModel};
use cli_kit::note;
use cli_kit::output::{self, Output};

use crate::options::{check_files, open, set};
use crate::report::{self, short};

const EXAMPLES: &str = "Examples:
  bp forecast sunspots.csv --steps 11 --chart forecast.svg
  bp forecast sales.csv --column units --test 24 --out sales.bp
  bp forecast later-sales.csv --model sales.bp";

/// Forecast a column with Elman nets, and print the next values as CSV
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table of evenly spaced rows in order of time, or - for the standard input
    table: PathBuf,
    /// The column to forecast [default: the model's, or else the last of numbers]
    #[arg(long, visible_alias = "target", value_name = "NAME")]
    column: Option<String>,
    /// The number of values to forecast
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = cli_kit::number(1..=Forecaster::MAX_STEPS, "from 1 to 1,000,000"))]
    steps: usize,
    /// First score one-step forecasts of the last N values, beside a linear model and the last value
    #[arg(long, value_name = "N")]
    test: Option<NonZero<usize>>,
    /// Past values in the linear part that the nets correct; at least a season, and cut to a quarter of the series [default: chosen from the series]
    #[arg(long, value_name = "N")]
    lags: Option<usize>,
    /// Hidden units in each net
    #[arg(long, value_name = "UNITS")]
    hidden: Option<usize>,
    /// Draw the series and its forecast
    #[arg(long, value_name = "SVG")]
    chart: Option<PathBuf>,
    /// Save the forecaster
    #[arg(short, long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// Use a saved forecaster, and do not train
    #[arg(long, conflicts_with_all = ["test", "lags", "hidden", "out", "seed"])]
    model: Option<PathBuf>,
    /// The seed of the first weights
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args) -> Result<()> {
    check_files(
        &[Output::Model(args.out.as_deref()), Output::Svg(args.chart.as_deref())],
        &[Some(&args.table), args.model.as_deref()],
    )?;
    let saved = args.model.as_ref().map(SeriesModel::load).transpose()?;
    let column = args.column.as_deref().or(saved.as_ref().map(|model| &*model.column));
    let series = Series::read(open(&args.table)?, column)?;
    report::series(&args.table, &series);
    let mut settings = ForecasterSettings { lags: args.lags, ..Default::default() };
    set(&mut settings.elman.hidden, args.hidden);
    settings.elman.seed = args.seed;
    if let Some(count) = args.test {
        let test = series.backtest(count.get(), &settings).context("--test")?;
        let [elman, linear, last] =
            [test.elman, test.linear, test.last_value].map(|errors| short(errors.mse()));
        note(format_args!(
            "One-step MSE on the last {count} values: Elman {elman}, linear {linear}, last value {last}"
        ));
    }
    let model = match saved {
        Some(model) => model,
        None => series.fit(&settings).with_context(|| args.table.display().to_string())?,
    };
    let forecast = model.forecaster.forecast(series.values(), args.steps)?;
    if let Some(path) = &args.out {
        model.save(path)?;
    }
    if let Some(path) = &args.chart {
        output::write(path, |file| Ok(write!(file, "{}", series.chart(&forecast))?))?;
    }
    Ok(series.write_forecast(&forecast, io::stdout().lock())?)
}
