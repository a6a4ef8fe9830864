//! Alters the dev photos that are read as they are, and counts what is still read or answered.

mod alter;
#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::{Path, PathBuf};

use alter::{Alteration, Original};
use anyhow::Result;
use clap::Parser;
use common::{Data, table_head};
use image::DynamicImage;
use plate_pipeline::{Options, Picture, Reader};
use plate_train::data::labels::Label;
use rayon::prelude::*;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    data: Data,
    /// The set of photos
    #[arg(long, default_value = "web")]
    set: String,
    /// Make the photos grey first, as an infrared camera's are
    #[arg(long)]
    grey: bool,
    /// A model file to read with
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Save the pictures that fail in this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Run only the alterations whose names hold this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
}

#[derive(Clone, Copy)]
struct Outcome {
    /// Every copy of the plate was read.
    read: bool,
    /// There is an answer that is none of the unaltered photo's.
    wrong: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let reader = args.model.as_ref().map_or_else(|| Ok(Reader::default()), Reader::load)?;
    let labels = args.data.labels(&args.set)?;
    let originals =
        labels.iter().filter_map(|label| original(&reader, label, args.grey).transpose());
    let originals = originals.collect::<Result<Vec<_>>>()?;
    let backdrops = [args.data.backdrop(1920, 1080, 0)?, args.data.backdrop(3840, 2160, 0)?];
    if let Some(folder) = &args.save {
        fs::create_dir_all(folder)?;
    }
    println!("{} of {} photos are read unaltered.", originals.len(), labels.len());
    for (legible, outcome) in [(true, "Still read"), (false, "Answered")] {
        table_head(&["Alteration", "Pictures", outcome, "Share", "Wrong answers"]);
        let wanted = |each: &Alteration| {
            each.is_legible() == legible && each.to_string().contains(&args.only)
        };
        for alteration in Alteration::all(&backdrops).into_iter().filter(wanted) {
            let options = Options { min_width: alteration.min_width(), ..Options::default() };
            let reader = reader.clone().with_options(options)?;
            let run = |original| run(&reader, alteration, original, args.save.as_deref());
            let outcomes = originals.par_iter().map(run).collect::<Result<Vec<_>>>()?.concat();
            let count = outcomes.iter().filter(|each| each.read || !legible && each.wrong).count();
            let wrong = outcomes.iter().filter(|each| each.wrong).count();
            let share = 100.0 * count as f64 / outcomes.len() as f64;
            println!("| {alteration} | {} | {count} | {share:.1}% | {wrong} |", outcomes.len());
        }
    }
    Ok(())
}

fn original(reader: &Reader, label: &Label, grey: bool) -> Result<Option<Original>> {
    let mut picture = Picture::open(&label.file)?;
    if grey {
        picture = DynamicImage::from(picture.frame().to_rgb()).grayscale().try_into()?;
    }
    let plates = reader.read(&picture.frame()).plates;
    Ok(plates.iter().find(|plate| plate.text == label.text).map(|plate| Original {
        name: label.file.file_stem().unwrap_or_default().to_string_lossy().into(),
        photo: picture.frame().to_rgb(),
        plate: plate.clone(),
        texts: plates.iter().map(|plate| plate.text.clone()).collect(),
    }))
}

fn run(
    reader: &Reader,
    alteration: Alteration,
    original: &Original,
    save: Option<&Path>,
) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for (index, picture) in alteration.apply(original)?.iter().enumerate() {
        let plates = reader.read(&picture.frame()).plates;
        let copies = plates.iter().filter(|plate| plate.text == original.plate.text).count();
        let read = copies >= alteration.copies();
        let wrong = plates.iter().any(|plate| !original.texts.contains(&plate.text));
        if let Some(folder) = save.filter(|_| wrong || read != alteration.is_legible()) {
            let case = alteration.to_string().replace([' ', ',', '%'], "_");
            let name = format!("{case}_{}_{index}_{}.png", original.name, original.plate.text);
            picture.frame().to_rgb().save(folder.join(name))?;
        }
        outcomes.push(Outcome { read, wrong });
    }
    Ok(outcomes)
}
