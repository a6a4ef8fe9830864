//! Fresh synthetic plates of every province and kind, pasted over the plates of real photos.

mod common;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use common::{Data, jpeg, table_head};
use image::{RgbImage, imageops};
use plate_pipeline::layout::{Form, Layouts, PROVINCES};
use plate_pipeline::{Picture, Quad, Reader};
use plate_train::rng::Rng;
use plate_train::synth::{Design, Typefaces, paste_in_colour};
use rayon::prelude::*;

/// Plates for each province, and for each layout.
const EACH: usize = 150;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    data: Data,
    /// The folder of glyphs to draw with
    #[arg(long)]
    glyphs: PathBuf,
    /// A model file to read with
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Save the pictures that are not read here
    #[arg(long, value_name = "DIR")]
    failures: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let reader = args.model.as_ref().map_or_else(|| Ok(Reader::default()), Reader::load)?;
    let mut typefaces = Typefaces::default();
    typefaces.add_glyphs(&args.glyphs)?;
    let mut hosts = Vec::new();
    for label in [args.data.labels("base")?, args.data.labels("web")?].concat() {
        let picture = Picture::open(&label.file)?;
        if let Some(plate) =
            reader.read(&picture.frame()).plates.into_iter().find(|plate| plate.text == label.text)
        {
            // The plate's surroundings are enough, and far quicker to encode than the whole photo.
            let [[left, top], [right, bottom]] = plate
                .corners
                .grown([0.8, 2.5])
                .bounds()
                .map(|corner| corner.map(|value| value as u32));
            let photo = imageops::crop_imm(
                &picture.frame().to_rgb(),
                left,
                top,
                right - left,
                bottom - top,
            )
            .to_image();
            hosts.push((photo, plate.corners.map(|[x, y]| [x - left as f32, y - top as f32])));
        }
    }

    let layouts = Layouts::builtin();
    let cases = layouts.iter().map(|layout| (layout, None)).chain(
        PROVINCES.chars().map(|province| (layouts.commonest(Form::ONE_ROW), Some(province))),
    );
    let cases: Vec<_> = cases.flat_map(|case| [case; EACH]).collect();
    let outcomes = cases.par_iter().enumerate().map(|(index, &(layout, province))| {
        let mut rng = Rng::new(&[u64::MAX, index as u64]);
        let mut design = Design::random(layout, &mut rng);
        design.text = province.map_or(design.text.clone(), |province| {
            [province].into_iter().chain(design.text.chars().skip(1)).collect()
        });
        let (mut photo, quad) = rng.pick(&hosts).clone();
        let [width, height] = layout.grid.size;
        let taller =
            if layout.grid.form == Form::ONE_ROW { 1.0 } else { height / width * 440.0 / 140.0 };
        paste_in_colour(
            &mut photo,
            &design,
            &typefaces,
            &quad.grown([0.02, (taller - 1.0) / 2.0 + 0.02]),
            &mut rng,
        );
        let file = jpeg(&photo, 1)?;
        let plates = reader.read(&Picture::decode(&file)?.frame()).plates;
        let read = plates.iter().find(|plate| plate.text == design.text);
        if let Some(folder) = args.failures.as_ref().filter(|_| read.is_none()) {
            std::fs::write(folder.join(format!("{}_{index}.jpg", design.text)), file)?;
        }
        let name = province.map_or(layout.kind.to_string(), String::from);
        let kind = read.is_some_and(|plate| plate.kind == layout.kind);
        Ok((name, [true, read.is_some(), kind, read.is_none() && !plates.is_empty()]))
    });

    let mut tallies = BTreeMap::<String, [usize; 4]>::new();
    for (name, outcome) in outcomes.collect::<Result<Vec<_>>>()? {
        tallies
            .entry(name)
            .or_default()
            .iter_mut()
            .zip(outcome)
            .for_each(|(count, happened)| *count += usize::from(happened));
    }
    table_head(&["Kind or province", "Plates", "Read", "With the right kind", "Wrong answers"]);
    for (name, [plates, read, kind, wrong]) in tallies {
        let percent = |count: usize| 100.0 * count as f64 / plates as f64;
        println!("| {name} | {plates} | {:.1}% | {:.1}% | {wrong} |", percent(read), percent(kind));
    }
    blurred_provinces(&reader, &hosts, &typefaces)
}

/// Blurs as many plates of each province, and counts which province each wrong guess goes to.
fn blurred_provinces(
    reader: &Reader,
    hosts: &[(RgbImage, Quad)],
    typefaces: &Typefaces,
) -> Result<()> {
    let layout = Layouts::builtin().commonest(Form::ONE_ROW);
    let cases = Vec::from_iter(PROVINCES.chars().flat_map(|province| [province; EACH / 2]));
    let wrong_guess = |(index, &province): (usize, &char)| {
        let mut rng = Rng::new(&[u64::MAX - 1, index as u64]);
        let mut design = Design::random(layout, &mut rng);
        design.text = [province].into_iter().chain(design.text.chars().skip(1)).collect();
        let (mut photo, quad) = rng.pick(hosts).clone();
        paste_in_colour(&mut photo, &design, typefaces, &quad.grown([0.02; 2]), &mut rng);
        let blurred = imageops::fast_blur(&photo, quad.width() * rng.between(0.015, 0.03));
        let readings = reader.read(&Picture::decode(&jpeg(&blurred, 1)?)?.frame());
        let guess = readings
            .plates
            .iter()
            .chain(&readings.refused)
            .next()
            .and_then(|plate| plate.text.chars().next());
        Ok(guess.filter(|&guess| guess != province && PROVINCES.contains(guess)))
    };
    let guesses: Vec<_> = cases.par_iter().enumerate().map(wrong_guess).collect::<Result<_>>()?;
    let guesses = Vec::from_iter(guesses.into_iter().flatten());
    let count = |province| guesses.iter().filter(|&&guess| guess == province).count();
    let mut provinces = Vec::from_iter(PROVINCES.chars());
    provinces.sort_by_key(|&province| std::cmp::Reverse(count(province)));
    println!("\nOf {} blurred plates, {} were given another province.", cases.len(), guesses.len());
    table_head(&["Guess", "Share of the wrong guesses"]);
    for &province in &provinces[..3] {
        println!("| {province} | {:.1}% |", 100.0 * count(province) as f64 / guesses.len() as f64);
    }
    Ok(())
}
