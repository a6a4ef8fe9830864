//! `bp land`: land-cover maps from satellite pictures.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cli_kit::note;
use cli_kit::output::{self, Output};
use landcover::{
    Coordinates, Evaluation, LabelOptions, Labels, Model, ModelFile, NO_DATA, Recipe, Scene,
    Settings,
};
use serde_json::json;

use crate::evidence::write_confusion;
use crate::files::{FileArgs, with_flag};
use crate::options::one_of;
use crate::report::printable;

/// Map land cover from a satellite picture and some labelled pixels
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Train(Train),
    Map(Map),
    Eval(Eval),
}

/// Learn classes from labelled pixels
#[derive(clap::Args)]
struct Train {
    #[command(flatten)]
    rasters: Rasters,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Use the textbook recipe: 64 pixels a class, logistic units (3-5-3 for 3 bands and 3 classes), targets of 0.9 and 0.1
    #[arg(long)]
    textbook: bool,
    /// The units in each hidden layer [default: 32]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    hidden: Option<Vec<usize>>,
    /// Passes over the pixels [default: enough for 6,000 updates, and at least 30]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    labels: LabelArgs,
}

/// Classify every pixel
#[derive(clap::Args)]
struct Map {
    /// A model from `bp land train`
    model: PathBuf,
    #[command(flatten)]
    rasters: Rasters,
    /// The map to write: a .tif of class values on the scene's grid, or a coloured .png with a legend
    #[arg(long, value_name = "MAP")]
    out: PathBuf,
    /// The most threads [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// Score a model on labelled pixels: confusion table, accuracy and kappa
#[derive(clap::Args)]
struct Eval {
    /// A model from `bp land train`
    model: PathBuf,
    #[command(flatten)]
    rasters: Rasters,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    labels: LabelArgs,
}

#[derive(clap::Args)]
struct LabelArgs {
    /// GeoJSON points and polygons, or a table with the columns x, y and class
    #[arg(long = "labels", value_name = "FILE")]
    path: PathBuf,
    /// What x and y are; pixels count columns and rows from 0 at the upper left [default: what fits the scene]
    #[arg(long, value_parser = one_of([
        ("pixels", Coordinates::Pixels), ("map", Coordinates::Map), ("lonlat", Coordinates::LonLat),
    ]))]
    coordinates: Option<Coordinates>,
    /// The column or the property that holds the class [default: class]
    #[arg(long, value_name = "NAME")]
    class_field: Option<String>,
    #[command(flatten)]
    table: FileArgs,
}

impl LabelArgs {
    fn read(&self, scene: &Scene) -> Result<Labels> {
        let class_field = self.class_field.clone();
        let options = LabelOptions {
            coordinates: self.coordinates,
            class_field,
            table: self.table.options(),
        };
        let labels =
            Labels::read_with(&self.path, scene, &options).map_err(|error| match error {
                landcover::Error::Sheet(error) => with_flag(error),
                other => other.into(),
            })?;
        let path = self.path.display();
        match labels.coordinates() {
            Some(Coordinates::Map) => {
                note(format_args!("{path}: the places were taken for the scene's map coordinates"))
            }
            Some(Coordinates::LonLat) => {
                note(format_args!("{path}: the places were taken for longitudes and latitudes"))
            }
            _ => {}
        }
        if labels.missed() > 0 {
            note(format_args!(
                "{path}: left out {} features that cover no pixel of the scene",
                labels.missed()
            ));
        }
        Ok(labels)
    }
}

#[derive(clap::Args)]
struct Rasters {
    /// A GeoTIFF, an ordinary picture, or one file a band, always in the same order
    #[arg(value_name = "RASTER", required = true)]
    files: Vec<PathBuf>,
    /// A value that marks missing pixels, beside any that the files declare
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    no_data: Option<f32>,
}

impl Rasters {
    fn open(&self) -> Result<Scene> {
        let scene = Scene::open(&self.files)?;
        Ok(self.no_data.into_iter().fold(scene, Scene::with_no_data))
    }

    fn and<'a>(&'a self, other: &'a Path) -> Vec<&'a Path> {
        self.files.iter().map(PathBuf::as_path).chain([other]).collect()
    }
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Train(args) => train(args),
        Command::Map(args) => map(&args),
        Command::Eval(args) => eval(&args),
    }
}

fn train(args: Train) -> Result<()> {
    output::check(&[Output::Model(Some(&args.out))], &args.rasters.and(&args.labels.path))?;
    let scene = args.rasters.open()?;
    let labels = args.labels.read(&scene)?;
    let recipe = if args.textbook { Recipe::Textbook } else { Recipe::Modern };
    let settings = Settings { recipe, hidden: args.hidden, epochs: args.epochs, seed: args.seed };
    let model = Model::train(&scene, &labels, &settings)
        .map_err(|error| with_file_name(error, &args.out, &args.labels.path))?;
    model.save(&args.out)?;

    let Evaluation { confusion, no_data } = model.evaluate(&scene, &labels)?;
    let net = model.network();
    let sizes = [net.input().size()].into_iter().chain(net.layers().map(|layer| layer.units));
    let sizes: Vec<_> = sizes.map(|size| size.to_string()).collect();
    let accuracy = 100.0 * confusion.accuracy();
    let pixels = confusion.total();
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "A {} net gets {accuracy:.2}% of the {pixels} labelled pixels right.",
        sizes.join("-")
    )?;
    // The counts let the user notice a misspelt class.
    for (class, counts) in model.classes().iter().zip(confusion.counts().rows()) {
        writeln!(out, "{:11}  {}", counts.sum(), printable(&class.name))?;
    }
    Ok(note_no_data(&mut out, no_data)?)
}

fn map(args: &Map) -> Result<()> {
    output::check(&[Output::Answers(Some(&args.out))], &args.rasters.and(&args.model))?;
    let model = Model::load(&args.model)?;
    let scene = args.rasters.open()?;
    let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let jobs = args.jobs.map_or(cores, |jobs| jobs.min(cores));
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.get());
    let cover = threads
        .build()
        .context("the threads did not start")?
        .install(|| model.write_map(&scene, &args.out));
    let cover = cover.map_err(|error| with_file_name(error, &args.model, &args.model))?;

    let mut out = io::stdout().lock();
    writeln!(out, "value  colour        pixels    share  class")?;
    let classes = model.classes().iter().zip(cover.pixels).map(|(class, pixels)| {
        let [red, green, blue] = class.colour;
        (class.value, format!("#{red:02x}{green:02x}{blue:02x}"), pixels, class.name.as_str())
    });
    for (value, colour, pixels, name) in
        classes.chain([(NO_DATA, String::new(), cover.no_data, "(no data)")])
    {
        let share = 100.0 * pixels as f64 / (scene.width() as f64 * scene.height() as f64);
        writeln!(out, "{value:5}  {colour:7}  {pixels:11}  {share:6.2}%  {}", printable(name))?;
    }
    Ok(())
}

fn eval(args: &Eval) -> Result<()> {
    let model = Model::load(&args.model)?;
    let scene = args.rasters.open()?;
    let labels = args.labels.read(&scene)?;
    let evaluation = model
        .evaluate(&scene, &labels)
        .map_err(|error| with_file_name(error, &args.model, &args.labels.path))?;
    let Evaluation { confusion, no_data } = evaluation;
    let names: Vec<_> = model.classes().iter().map(|class| class.name.as_str()).collect();
    let mut out = io::stdout().lock();
    if args.json {
        let counts = confusion.counts();
        let report = json!({
            "accuracy": confusion.accuracy(),
            "kappa": confusion.kappa(),
            "pixels": confusion.total(),
            "no_data": no_data,
            "classes": names,
            "confusion": counts.outer_iter().map(|row| row.to_vec()).collect::<Vec<_>>(),
        });
        return Ok(writeln!(out, "{report}")?);
    }
    let accuracy = 100.0 * confusion.accuracy();
    let pixels = confusion.total();
    writeln!(
        out,
        "Accuracy {accuracy:.2}% and kappa {:.4} on {pixels} pixels.",
        confusion.kappa()
    )?;
    note_no_data(&mut out, no_data)?;
    writeln!(out)?;
    Ok(write_confusion(&mut out, &names, &confusion)?)
}

fn note_no_data(out: &mut impl Write, pixels: usize) -> io::Result<()> {
    if pixels > 0 {
        writeln!(out, "Labelled pixels left out because they are no-data: {pixels}.")
    } else {
        Ok(())
    }
}

/// Adds the file to an error about a model or labels, whose paths the library does not know.
fn with_file_name(error: landcover::Error, model: &Path, labels: &Path) -> anyhow::Error {
    let file = match error {
        landcover::Error::Bands { .. } | landcover::Error::Units { .. } => model,
        landcover::Error::Labels(_) => labels,
        _ => return error.into(),
    };
    anyhow::Error::from(error).context(file.display().to_string())
}
