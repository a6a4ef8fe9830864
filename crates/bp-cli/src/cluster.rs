use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bp_table::classic_nets::{ArtKind, ArtSettings, SomSettings};
use bp_table::{
    ClusterMethod, Clusters, Dataset, ModelFile, Remarks, Scaling, Sheet, Targets, Task,
};
use cli_kit::note;
use cli_kit::output::{self, Output};

use crate::files::{FileArgs, note_choices, with_flag};
use crate::options::{InputArgs, check_files, is_standard, names, pair, set};
use crate::report;

const EXAMPLES: &str = "Examples:
  bp cluster iris.csv --label species --map map.svg
  bp cluster iris.csv --ignore species --grid 1x3
  bp cluster iris.csv --ignore species --net art --vigilance 0.7 --out kinds.bp
  bp cluster more.csv --resume kinds.bp --out more-kinds.bp";

/// Group the rows of a table, and print each row's cluster as CSV
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table, or - for the standard input
    table: PathBuf,
    /// The kind of net
    #[arg(long, value_enum, default_value_t = Net::Som)]
    net: Net,
    /// The map's units, each of which is a cluster [default: about 5 √rows, up to 20x20]
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = pair::<usize>)]
    grid: Option<[usize; 2]>,
    /// Draw the map
    #[arg(long, value_name = "SVG")]
    map: Option<PathBuf>,
    /// A column of known classes. It is not learnt from, but colours the map and is copied to the output
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    /// For ART, from 0 to 1: higher makes more and tighter clusters [default: 0.6]
    #[arg(long)]
    vigilance: Option<f32>,
    /// The most passes over the rows
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Copy these columns in front of the clusters
    #[arg(long, value_name = "NAMES")]
    keep: Vec<String>,
    /// Save the net, for `bp predict` or --resume
    #[arg(short, long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// Have this ART net learn the rows as well. Its clusters keep their numbers
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["net", "grid", "map", "label", "vigilance", "epochs", "InputArgs"])]
    resume: Option<PathBuf>,
    /// The seed of the map's first weights
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Net {
    /// A self-organising map
    Som,
    /// Fuzzy ART, which adds clusters as it needs them
    Art,
    /// ART-1, for text columns and columns of two values
    Art1,
}

pub fn run(args: Args) -> Result<()> {
    check_files(
        &[Output::Model(args.out.as_deref()), Output::Svg(args.map.as_deref())],
        &[Some(&args.table), args.resume.as_deref()],
    )?;
    let method = args.method()?;
    // The table is read twice, which a pipe does not allow.
    let is_pipe = is_standard(&args.table) || !args.table.is_file();
    let bytes = is_pipe.then(|| read_all(&args.table)).transpose();
    let bytes = bytes.with_context(|| args.table.display().to_string())?;
    let sheet = || match &bytes {
        Some(bytes) => args.files.open_stream(&args.table, &bytes[..]),
        None => Sheet::open_with(&args.table, &args.files.options()).map_err(with_flag),
    };
    let first = sheet()?;
    note_choices(&first);
    let keep = [&names(&args.keep, &first), args.label.as_slice()].concat();
    keep.iter().try_for_each(|name| first.column(name).map(drop))?;
    let clusters = if let Some(path) = &args.resume {
        let mut clusters = Clusters::load(path)?;
        clusters.learn(&Dataset::read_as(first, clusters.schema()).map_err(report::for_model)?)?;
        clusters
    } else {
        let label = Targets::Named(Vec::from_iter(args.label.clone()));
        let columns = args.inputs.columns(&first, label, Some(Task::Classification), Scaling::Auto);
        let data = report::read(first, &columns)?;
        let clusters = Clusters::fit(&data, &method)?;
        if let Some(path) = &args.map {
            output::write(path, |file| Ok(file.write_all(clusters.map(&data)?.as_bytes())?))?;
        }
        clusters
    };
    note(format_args!("{} clusters", clusters.count()));
    if let Some(path) = &args.out {
        clusters.save(path)?;
    }
    let remarks = clusters.write_answers(sheet()?, &keep, io::stdout().lock())?;
    // The gaps of a table that was just learnt from have been told already.
    let filled = if args.resume.is_some() { remarks.filled } else { Vec::new() };
    report::remarks(&args.table, &Remarks { filled, ..remarks });
    Ok(())
}

impl Args {
    fn method(&self) -> Result<ClusterMethod> {
        if self.net == Net::Som {
            ensure!(self.vigilance.is_none(), "--vigilance is for --net art and art1");
            let mut settings =
                SomSettings { grid: self.grid, seed: self.seed, ..Default::default() };
            set(&mut settings.epochs, self.epochs);
            return Ok(ClusterMethod::Som(settings));
        }
        ensure!(self.grid.is_none() && self.map.is_none(), "--grid and --map are for --net som");
        let kind = if self.net == Net::Art1 { ArtKind::Binary } else { ArtKind::FuzzyScaled };
        let mut settings = ArtSettings { kind, ..Default::default() };
        set(&mut settings.vigilance, self.vigilance);
        set(&mut settings.passes, self.epochs);
        Ok(ClusterMethod::Art(settings))
    }
}

fn read_all(path: &Path) -> io::Result<Vec<u8>> {
    const MAX_BYTES: u64 = 2 << 30;
    let input: Box<dyn Read> = if is_standard(path) {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    };
    let mut bytes = Vec::new();
    match input.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 {
        MAX_BYTES => {
            Err(io::Error::other("a piped table is over the limit of 2 GiB; give it as a file"))
        }
        _ => Ok(bytes),
    }
}
