use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bp_core::file::{kind, load_with};
use bp_table::classic_nets::Forecaster;
use bp_table::{ForecastModel, ForecastSettings, ForecastTest, ModelFile, Series, SeriesModel};
use cli_kit::note;
use cli_kit::output::{self, Output};

use crate::files::FileArgs;
use crate::options::{check_files, names, set};
use crate::report::{self, percent, short};

const USUAL_STEPS: usize = 12;
const USUAL_INTERVAL: f64 = 80.0;

const EXAMPLES: &str = "Examples:
  bp forecast sunspots.csv --steps 11 --chart forecast.svg
  bp forecast sales.csv --column units --test 24 --out sales.bp
  bp forecast sales.xlsx --column units --inputs price --interval 95
  bp forecast later-sales.csv --model sales.bp";

/// Forecast a column from its past, its seasons and other columns, and print the next values as CSV
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table of evenly spaced rows in order of time, or - for the standard input
    table: PathBuf,
    /// The column to forecast [default: the model's, or else the last of numbers]
    #[arg(long, visible_alias = "target", value_name = "NAME")]
    column: Option<String>,
    /// Other columns of numbers that bear on it. Rows after its last value give their future
    #[arg(long, value_name = "NAMES")]
    inputs: Vec<String>,
    /// The number of values to forecast [default: the rows of future inputs, or else 12]
    #[arg(long, value_name = "N", value_parser = cli_kit::number(1..=Forecaster::MAX_STEPS, "from 1 to 1,000,000"))]
    steps: Option<usize>,
    /// Add the columns lower and upper, which should hold this percentage of the values [default: 80]
    #[arg(long, value_name = "PERCENT", num_args = 0..=1, value_parser = cli_kit::number(1.0..=99.9, "from 1 to 99.9"))]
    interval: Option<Option<f64>>,
    /// The length of each season in rows, or 0 for none [default: found from the series]
    #[arg(long, value_name = "ROWS", value_delimiter = ',')]
    season: Option<Vec<usize>>,
    /// First forecast the last N values from those before them, beside the seasonal naive forecast
    #[arg(long, value_name = "N")]
    test: Option<NonZero<usize>>,
    /// Past values in the linear part that the nets correct, cut to a quarter of the series [default: chosen from the series]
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
    #[arg(long, conflicts_with_all = ["test", "inputs", "season", "lags", "hidden", "out", "seed"])]
    model: Option<PathBuf>,
    /// The seed of the first weights
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(args: Args) -> Result<()> {
    check_files(
        &[Output::Model(args.out.as_deref()), Output::Svg(args.chart.as_deref())],
        &[Some(&args.table), args.model.as_deref()],
    )?;
    let saved = args.model.as_deref().map(load).transpose()?;
    let sheet = args.files.open(&args.table)?;
    let column = args.column.as_deref().or(saved.as_ref().map(ForecastModel::column));
    let inputs = match &saved {
        Some(model) => model.effects().iter().map(|(name, _)| name.clone()).collect(),
        None => names(&args.inputs, &sheet),
    };
    let series = Series::read_with_inputs(sheet, column, &inputs).map_err(report::for_model)?;
    report::series(&args.table, &series);
    let settings = args.settings();
    let level = args.interval.flatten().unwrap_or(USUAL_INTERVAL) / 100.0;
    if let Some(count) = args.test {
        describe_test(
            count.get(),
            level,
            series.test(count.get(), level, &settings).context("--test")?,
        );
    }
    let in_table = || args.table.display().to_string();
    let model =
        saved.map_or_else(|| ForecastModel::fit(&series, &settings), Ok).with_context(in_table)?;
    let known_steps = series.steps_with_inputs();
    let steps = args.steps.or(known_steps.filter(|&steps| steps > 0)).unwrap_or(USUAL_STEPS);
    describe(&model, known_steps.filter(|&known| known < steps));
    let forecast =
        model.forecast(&series, steps, args.interval.map(|_| level)).with_context(in_table)?;
    if let Some(path) = &args.out {
        model.save(path)?;
    }
    if let Some(path) = &args.chart {
        output::write(path, |file| Ok(write!(file, "{}", series.chart_with_bounds(&forecast))?))?;
    }
    Ok(series.write(&forecast, io::stdout().lock())?)
}

impl Args {
    fn settings(&self) -> ForecastSettings {
        let mut settings = ForecastSettings { seasons: self.season.clone(), ..Default::default() };
        settings.seasons.iter_mut().for_each(|lengths| lengths.retain(|&length| length > 1));
        settings.nets.lags = self.lags;
        settings.nets.elman.seed = self.seed;
        set(&mut settings.nets.elman.hidden, self.hidden);
        settings
    }
}

fn load(path: &Path) -> Result<ForecastModel> {
    Ok(load_with(path, |bytes| match kind(bytes)? {
        SeriesModel::KIND => SeriesModel::from_bytes(bytes).map(ForecastModel::from),
        _ => ForecastModel::from_bytes(bytes),
    })?)
}

/// `known_steps` is how far the inputs are known, if that is short of the forecast.
fn describe(model: &ForecastModel, known_steps: Option<usize>) {
    match Vec::from_iter(model.seasons().iter().map(usize::to_string)).join(" and ").as_str() {
        "" => note("No season"),
        lengths => note(format_args!("Season of {lengths} rows")),
    }
    for (name, effect) in model.effects() {
        let change = if model.is_logarithmic() {
            format!("{}%", short(100.0 * effect.exp_m1()))
        } else {
            short(*effect)
        };
        note(format_args!("Each unit of {name:?} adds {change}"));
    }
    if let Some(known) = known_steps {
        note(format_args!(
            "The inputs are known {known} steps ahead. Beyond that they are forecast too, which the interval does not allow for"
        ));
    }
}

fn describe_test(count: usize, level: f64, test: ForecastTest) {
    let [own, linear, last] = test.one_step.map(|errors| short(errors.mse()));
    note(format_args!(
        "One-step MSE on the last {count} values: Elman {own}, linear {linear}, last value {last}"
    ));
    let [own, naive] = [test.model, test.naive]
        .map(|errors| format!("MAE {}, RMSE {}", short(errors.mae()), short(errors.rmse())));
    let rival = if test.season > 1 { "seasonal naive" } else { "naive (the last value)" };
    note(format_args!("Up to {count} steps ahead: {own}; {rival}: {naive}"));
    note(format_args!(
        "The {:.0}% intervals held {} of those values",
        100.0 * level,
        percent(test.covered)
    ));
}
