//! `plate train`: make a model, from nothing or from another.

mod classic;
mod tune;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use bp_core::ModelFile;
use cli_kit::output::{self, Output};
use plate_pipeline::Model;
use plate_train::data::Data;
use plate_train::recipe::{Progress, Settings, retrain_reader, train_reader};

use crate::progress;

/// Train a reader on a data folder, or adapt one to your own photos
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    after_help = "\
Examples:
  plate train --from default labels.tsv --out gate.model     Adapt the built-in reader
  plate train --from default photos/ --out gate.model        The same, from photos named after their plates
  plate train data/ --out new.model --checkpoints work/      Train every net from nothing
  plate train data/ --from default --out new.model           Train every net further
  plate train classic labels.tsv --out classic.model         Train the textbook reader"
)]
pub struct Args {
    #[command(subcommand)]
    other: Option<OtherReader>,
    /// A data folder; or with --from, also label tables and folders of photos named after their plates
    #[arg(required = true, value_name = "PATH")]
    inputs: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "FILE", default_value = "plate.model")]
    out: PathBuf,
    /// Start from this model: `default`, or a file
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// With --from, a folder of glyphs to draw the synthetic plates with
    #[arg(long, value_name = "DIR", requires = "from")]
    glyphs: Option<PathBuf>,
    /// Train for this share of the usual number of samples
    #[arg(long, value_name = "SHARE", default_value_t = 1.0,
          value_parser = cli_kit::number(f64::MIN_POSITIVE..=1000.0, "above 0 and up to 1000, such as 0.1"))]
    length: f64,
    /// Save progress in this folder, and go on from what it holds
    #[arg(long, value_name = "DIR")]
    checkpoints: Option<PathBuf>,
    /// The seed of every random choice
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(clap::Subcommand)]
enum OtherReader {
    Classic(Box<classic::Args>),
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if let Some(OtherReader::Classic(args)) = &args.other {
        return classic::run(args);
    }
    output::check(&[Output::Model(Some(&args.out))], args.from.as_deref().as_slice())?;
    let settings = |usual: Settings| Settings {
        samples: usual.samples.map(|samples| args.scaled(samples)),
        seed: args.seed,
        checkpoints: args.checkpoints.clone(),
    };
    let load =
        |base: &Path| if base == "default" { Ok(Model::builtin()) } else { Model::load(base) };
    match (&args.from, &args.inputs[..]) {
        (Some(base), [folder]) if Data::is_at(folder) => {
            let settings = settings(Settings::retraining());
            retrain_reader(&load(base)?, &Data::load(folder)?, &settings, reporter())?
                .save(&args.out)?;
        }
        (Some(base), _) => tune::run(args, load(base)?)?,
        (None, [folder]) if folder.is_dir() => {
            let settings = settings(Settings::default());
            train_reader(&Data::load(folder)?, &settings, reporter())?.save(&args.out)?;
        }
        (None, _) => bail!(
            "{}: training from nothing needs one data folder; to learn from labelled photos, add --from default",
            args.inputs[0].display()
        ),
    }
    writeln!(io::stdout(), "Saved {}", args.out.display())?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn scaled(&self, samples: usize) -> usize {
        (samples as f64 * self.length).ceil() as usize
    }
}

/// Shows a bar on a terminal, and elsewhere a line at each tenth of a stage.
fn reporter() -> impl FnMut(Progress) {
    let bar = progress::bar(0);
    let mut last = None;
    move |Progress { stage, done, total, loss }| {
        if last.is_none_or(|(last_stage, _)| last_stage != stage) {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.reset_eta();
            bar.println(format!("Training: {stage}"));
        }
        bar.set_position(done as u64);
        let tenth = Some((stage, done * 10 / total));
        if std::mem::replace(&mut last, tenth) != tenth && !io::stderr().is_terminal() {
            crate::log(format_args!("{stage}: {done} of {total} samples, loss {loss:.4}"));
        }
    }
}
