mod backprop;
mod interrupt;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bp_core::chart::Chart;
use bp_table::{
    Basis, Dataset, Evaluation, HeldOut, Hidden, Language, ModelFile, NetKind, NetOutline,
    Progress, Request, Run, TableModel, Trained,
};
use cli_kit::note;
use cli_kit::output::{self, Output};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::backprop::BackpropArgs;
use crate::evidence::{self, EvidenceArgs, Subject};
use crate::files::FileArgs;
use crate::options::{self, ColumnArgs, check_files};
use crate::report;

const EXAMPLES: &str = "Examples:
  bp train iris.csv --out iris.bp
  bp train houses.xlsx --target price --ignore street --folds 5 --report houses.html
  bp train iris.csv --rule lm --hidden 8 --curve curve.svg --out iris.bp
  bp train iris.csv --net rbf --out rbf.bp
  bp train iris.csv --resume iris.bp --epochs 50 --out longer.bp";

/// Train a net on a table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table, or - for the standard input
    table: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL", required_unless_present_any = ["folds", "test", "report", "importance"])]
    out: Option<PathBuf>,
    /// The kind of net
    #[arg(long, value_enum, default_value_t = Net::Mlp)]
    net: Net,
    #[arg(long, value_name = "UNITS", value_parser = options::hidden)]
    #[arg(
        help = "Units in each hidden layer, such as 64,32; none; or a textbook rule, root[:EXTRA] or classes"
    )]
    hidden: Option<Hidden>,
    /// The most epochs; with --resume, the most to add
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    epochs: Option<usize>,
    /// Start no further epoch after this time
    #[arg(long, value_parser = options::seconds)]
    seconds: Option<Duration>,
    /// The share of the rows to validate on, or 0
    #[arg(long, value_name = "SHARE")]
    validation: Option<f32>,
    /// Validate on this table instead
    #[arg(long, value_name = "TABLE", conflicts_with = "validation")]
    validation_file: Option<PathBuf>,
    /// Never train again with the validation rows
    #[arg(long)]
    no_refit: bool,
    /// Go on training this model, with its columns and settings
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["net", "hidden", "validation", "seed"])]
    resume: Option<PathBuf>,
    /// Draw the learning curve
    #[arg(long, value_name = "SVG")]
    curve: Option<PathBuf>,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also cross-validate: train again without each of K parts of the rows, and score on that part
    #[arg(long, value_name = "K", help_heading = "Evidence", conflicts_with = "resume")]
    #[arg(value_parser = cli_kit::number(2..=1000_usize, "from 2 to 1,000"))]
    folds: Option<usize>,
    /// Score the model on this table, which plays no part in training
    #[arg(long, value_name = "TABLE", help_heading = "Evidence")]
    test: Option<PathBuf>,
    /// That table's sheet, or its MATLAB matrices, if they differ from those of the first
    #[arg(
        long,
        visible_alias = "test-variable",
        value_name = "NAMES",
        help_heading = "Evidence",
        requires = "test"
    )]
    test_sheet: Option<String>,
    #[command(flatten)]
    evidence: EvidenceArgs,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    backprop: BackpropArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Net {
    /// Dense layers, trained by back-propagation
    Mlp,
    /// One layer of threshold units, for classes
    Perceptron,
    /// Radial basis functions; --hidden is the number of centres
    Rbf,
    /// Cascade-correlation; --hidden is the most units to add
    Cascade,
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.check()?;
    let old = args.resume.as_ref().map(TableModel::load).transpose()?;
    let request = args.request();
    let data = match &old {
        Some(model) => args.files.read_as(&args.table, model.schema())?,
        None => args.columns.read(args.files.open(&args.table)?, request.scaling())?,
    };
    let validation = args
        .validation_file
        .as_ref()
        .map(|path| args.files.read_as(path, data.schema()))
        .transpose()?;
    let test = args
        .test
        .as_ref()
        .map(|path| args.test_files().read_for_scoring(path, data.schema()))
        .transpose()?;
    ensure!(
        args.folds <= Some(data.rows()),
        "--folds cannot be more than the {} rows",
        data.rows()
    );

    // Only back-propagation can be interrupted.
    let interrupt = (args.net == Net::Mlp)
        .then(|| cli_kit::catch_interrupts(cli_kit::SecondCtrlC::Kills))
        .transpose()?;
    let is_interrupted = || interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
    report::tasks(&data);
    let start = Instant::now();
    let limit = args.seconds.unwrap_or(Duration::MAX);
    let plan = request.plan(&data, |config| args.backprop.apply(config, &data))?;
    let trained = {
        let observer = &mut observer(|| is_interrupted() || start.elapsed() >= limit)?;
        match old {
            Some(model) => model.resume(&data, validation.as_ref(), args.epochs, observer)?,
            None => plan.train_with(&data, validation.as_ref(), observer)?,
        }
    };
    describe(&trained);
    if is_interrupted() {
        if let Some(path) = args.out.as_deref().map(interrupt::partial) {
            trained.model.save(&path)?;
            note(format_args!("Interrupted. Saved {}, which --resume takes", path.display()));
        }
        return Ok(interrupt::STATUS.into());
    }
    if let Some(path) = &args.out {
        trained.model.save(path)?;
        note(format_args!("Saved {} after {:.2} s", path.display(), start.elapsed().as_secs_f64()));
    }
    if let Some(path) = &args.curve {
        output::write(path, |file| Ok(write!(file, "{}", curve(&trained.runs))?))?;
    }

    let mut checks = Vec::new();
    if let Some(rows) = test {
        checks.push((Basis::Test, HeldOut::new(&trained.model, rows)?));
    }
    // A time limit is for the one model, and a resumed model has seen every fold.
    let may_add_folds = args.seconds.is_none() && args.resume.is_none();
    if let Some(folds) =
        args.folds.or(request.usual_folds(&data, &trained).filter(|_| may_add_folds))
    {
        let Some(rows) = plan.cross_validate(&data, folds, &mut observer(is_interrupted)?)? else {
            return Ok(interrupt::STATUS.into());
        };
        if args.folds.is_none() {
            describe_score(&rows, &rows.score()?, "");
        }
        checks.push((Basis::Folds(folds), rows));
    }
    args.show_evidence(&data, trained, checks)?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// Prints and reports the `checks` if any evidence was asked for. With none, training's own check serves.
    fn show_evidence(
        &self,
        data: &Dataset,
        trained: Trained,
        mut checks: Vec<(Basis, HeldOut)>,
    ) -> Result<()> {
        if self.folds.is_none()
            && self.test.is_none()
            && !self.evidence.needs_rows()
            && !self.evidence.json
        {
            return Ok(());
        }
        let Trained { model, runs, held_out, .. } = trained;
        if checks.is_empty() {
            checks.push(match held_out {
                Some(rows) => (basis(&rows), rows),
                None => (Basis::Training, HeldOut::new(&model, data.clone())?),
            });
        }
        let subject = Subject { table: &self.table, data, model: &model, runs: &runs };
        self.evidence.gather(subject, &checks, self.seed)?.print(&model, self.evidence.json)
    }

    fn test_files(&self) -> FileArgs {
        let mut files = self.files.clone();
        if let Some(names) = &self.test_sheet {
            files.sheet = Some(names.clone());
            files.variable = names.split(',').map(String::from).collect();
        }
        files
    }

    fn check(&self) -> Result<()> {
        let is_plain = self.backprop == BackpropArgs::default();
        ensure!(
            self.net == Net::Mlp || is_plain && self.curve.is_none() && self.seconds.is_none(),
            "--curve, --seconds and the back-propagation flags are for --net mlp"
        );
        ensure!(
            self.resume.is_none() || is_plain && self.columns == ColumnArgs::default(),
            "--resume keeps the model's columns and back-propagation settings"
        );
        let outputs = [
            Output::Model(self.out.as_deref()),
            Output::Svg(self.curve.as_deref()),
            self.evidence.output()?,
        ];
        let inputs = [
            Some(&*self.table),
            self.validation_file.as_deref(),
            self.resume.as_deref(),
            self.test.as_deref(),
        ];
        check_files(&outputs, &inputs)
    }

    fn request(&self) -> Request {
        Request {
            net: match self.net {
                Net::Mlp => NetKind::Mlp,
                Net::Perceptron => NetKind::Perceptron,
                Net::Rbf => NetKind::Rbf,
                Net::Cascade => NetKind::Cascade,
            },
            rule: self.backprop.rule,
            textbook: self.backprop.textbook,
            hidden: self.hidden.clone(),
            search: self.backprop.search.clone(),
            epochs: self.epochs,
            patience: self.backprop.patience,
            validation: self.validation,
            no_refit: self.no_refit || self.validation_file.is_some(),
            threads: self.backprop.threads,
            seed: self.seed,
        }
    }
}

/// Draws the progress bar, and stops training once it `is_over`.
fn observer(is_over: impl Fn() -> bool) -> Result<impl FnMut(Progress) -> ControlFlow<()>> {
    let style = ProgressStyle::with_template("{bar:30} epoch {pos}/{len}  {msg}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(move |Progress { epoch, epochs }: Progress| {
        if !bar.is_hidden() {
            let validation = epoch.validation_loss.map(|loss| format!("  validation {loss:.5}"));
            bar.update(|state| {
                state.set_len(epochs as u64);
                state.set_pos(epoch.number as u64);
            });
            bar.set_message(format!("loss {:.5}{}", epoch.loss, validation.unwrap_or_default()));
        }
        if is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
}

fn describe(trained: &Trained) {
    for ((_, outline), run) in trained.model.outline().iter().zip(&trained.runs) {
        if let NetOutline::Dense(nets) = outline
            && nets.len() > 1
        {
            note(format_args!(
                "An average of {} nets, of which the leading kind has these figures",
                nets.len()
            ));
        }
        let best = run.best_epoch();
        let best = best.map_or(String::new(), |best| format!(", the best being {}", best.number));
        let layers = &run.config.hidden;
        let epochs = run.history.len();
        note(format_args!("Hidden layers {layers:?}: {epochs} epochs{best}; {}", run.stop));
    }
    if let Some((rows, score)) = trained.held_out.as_ref().zip(trained.validation.as_ref()) {
        describe_score(
            rows,
            score,
            if trained.refitted { "; then trained again with them" } else { "" },
        );
    }
}

fn describe_score(rows: &HeldOut, score: &Evaluation, sequel: &str) {
    let heading = basis(rows).describe(score.rows, Language::English);
    note(format_args!("{heading}: {}{sequel}", report::summary(score)));
    for line in (0..score.scores.len().min(10)).flat_map(|target| evidence::metrics(score, target))
    {
        note(format_args!("  {line}"));
    }
    if !score.beats_guessing() {
        note(
            "That is no better than guessing. If the table is a pattern to learn by heart, try --net cascade or --validation 0",
        );
    }
}

fn basis(rows: &HeldOut) -> Basis {
    rows.folds().map_or(Basis::Validation, Basis::Folds)
}

/// The learning curve. With several nets, their epochs are drawn one after another.
fn curve(runs: &[Run]) -> Chart {
    let history = Vec::from_iter(runs.iter().flat_map(|run| run.history.iter().copied()));
    Chart::learning_curve("Learning curve", &history)
}
