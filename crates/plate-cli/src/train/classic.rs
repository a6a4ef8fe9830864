use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bp_core::ModelFile;
use clap::builder::RangedU64ValueParser;
use cli_kit::output::{self, Output};
use plate_pipeline::Reader;
use plate_pipeline::classic::Role;
use plate_train::classic::{Lessons, Settings, held_out_score, load_plates, train};
use plate_train::data::characters::{self, Ink};
use plate_train::synth::Typefaces;

use crate::log;

/// Train the textbook reader's four nets
///
/// A label table is the same as for `plate eval`, and may also give the corners `x1`, `y1` to `x4`,
/// `y4`. A folder of characters has, for each character, a folder of pictures (`A/`) or one picture
/// of square characters stacked from top to bottom (`A.png`).
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate train classic labels.tsv --out classic.model
  plate train classic characters/ --provinces 京津沪苏浙川 --out small.model
  plate read --model classic.model car.jpg")]
pub struct Args {
    /// Label tables and folders of characters
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    out: PathBuf,
    /// The hanzi net's alphabet [default: every province with samples]
    #[arg(long, value_name = "CHARACTERS")]
    provinces: Option<String>,
    /// The letter net's alphabet [default: every letter with samples]
    #[arg(long, value_name = "CHARACTERS")]
    letters: Option<String>,
    /// The letter-or-digit net's alphabet [default: every letter and digit with samples]
    #[arg(long, value_name = "CHARACTERS")]
    mixed: Option<String>,
    /// The digit net's alphabet [default: every digit with samples]
    #[arg(long, value_name = "CHARACTERS")]
    digits: Option<String>,
    /// The `a` in the hidden size, sqrt(inputs + outputs) + a
    #[arg(long, value_name = "A", default_value_t = Settings::default().extra_units,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..=10))]
    extra_units: usize,
    /// Full-batch epochs for each net
    #[arg(long, value_name = "N", default_value_t = Settings::default().epochs,
          value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    epochs: usize,
    /// Outputs this close to their targets cause no update; from 0 to below 0.5
    #[arg(long, value_name = "ERROR", default_value_t = Settings::default().tolerance,
          value_parser = cli_kit::number(0.0..0.5_f32, "from 0 to below 0.5"))]
    tolerance: f32,
    /// Plates to draw over the labelled ones, for the characters that are rare in them. Half as
    /// many more are drawn in the typeface of the fixtures
    #[arg(long, value_name = "N", default_value_t = 8000, value_parser = clap::value_parser!(u64).range(..=1_000_000))]
    synthetic: u64,
    /// More typefaces for those plates: a folder of pictures named STYLE_CHARACTER.png
    #[arg(long, value_name = "FOLDER")]
    glyphs: Option<PathBuf>,
    /// The tone of the characters in folders [default: the one that a folder has less of]
    #[arg(long, value_parser = ["black", "white"])]
    ink: Option<String>,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    output::check(&[Output::Model(Some(&args.out))], &[])?;
    let lessons = lessons(args)?;
    let settings = Settings {
        alphabets: [&args.provinces, &args.letters, &args.mixed, &args.digits].map(Option::clone),
        extra_units: args.extra_units,
        epochs: args.epochs,
        tolerance: args.tolerance,
        seed: args.seed,
    };
    log("training the four nets");
    let model = train(&lessons, &settings)?;
    model.save(&args.out)?;
    let mut out = io::stdout().lock();
    writeln!(out, "net              size      held out   right")?;
    for role in Role::ALL {
        let units =
            model.net(role).model.network().layers().map(|layer| format!("-{}", layer.units));
        let size = format!("{}{}", model.net(role).model.inputs(), String::from_iter(units));
        let (right, all) = held_out_score(&model, role, &lessons);
        let share = 100.0 * right as f64 / all as f64;
        writeln!(out, "{:<15}  {size:<8}  {all:>8}  {share:>5.1}%", role.name())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn lessons(args: &Args) -> Result<Lessons> {
    let mut typefaces = Typefaces::default();
    if let Some(folder) = &args.glyphs {
        typefaces.add_glyphs(folder)?;
    }
    let ink = args.ink.as_deref().map(|ink| if ink == "black" { Ink::Black } else { Ink::White });
    let mut lessons = Lessons::default();
    let mut hosts = Vec::new();
    let reader = Reader::default();
    for path in &args.data {
        if path.is_dir() {
            let samples = characters::load(path, ink)?;
            log(format_args!("{}: {} characters", path.display(), samples.len()));
            lessons.add_characters(&samples);
        } else {
            let plates = load_plates(path, &reader)?;
            let cut = lessons.add_plates(&plates);
            log(format_args!("{}: cut {cut} ordinary plates", path.display()));
            hosts.extend(plates);
        }
    }
    lessons.add_synthetic(args.synthetic, &hosts, &typefaces, args.seed);
    if !hosts.is_empty() {
        lessons.add_own_typeface(args.synthetic / 2, args.seed);
    }
    Ok(lessons)
}
