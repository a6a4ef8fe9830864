//! The reader's speed, against the time that the `image` crate takes to decode the same JPEG to RGB.

mod common;

use std::fs;

use anyhow::{Context, Result};
use bp_core::simd::{self, LEVEL_VARIABLE};
use clap::Parser;
use common::{Data, jpeg, median, percentile, plate_read, records, table_head, timed};
use image::imageops;
use plate_pipeline::{Picture, Reader, Report};
use plate_train::data::labels::Label;

const ROUNDS: usize = 5;
/// What reading a plate may cost in a picture of any size, in milliseconds.
const ALLOWANCE: f64 = 0.4;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    data: Data,
}

/// One picture's times in milliseconds, each the median of its rounds.
struct Times {
    megapixels: f64,
    plates: usize,
    yardstick: f64,
    decode: f64,
    read: f64,
}

fn main() -> Result<()> {
    let data = Args::parse().data;
    by_picture(&data)?;
    by_command(&data.labels("base")?)
}

fn by_picture(data: &Data) -> Result<()> {
    println!(
        "One thread. A decode is the `image` crate's time from the same JPEG to RGB. Times are medians"
    );
    println!(
        "over the pictures, each timed in {ROUNDS} passes. The last column is read_ms for each pixel, less"
    );
    println!("{ALLOWANCE} ms for each plate read, over the whole read_ms for each pixel of base.");
    table_head(&[
        "Set",
        "Pictures",
        "Megapixels",
        "A decode, ms",
        "decode_ms",
        "read_ms",
        "read, decodes",
        "99th percentile, decodes",
        "Per pixel",
    ]);
    let reader = Reader::default();
    let mut base_rate = None;
    let mut report = |set: &str, files: Vec<Vec<u8>>| {
        let times = time(&reader, &files)?;
        let total = |of: fn(&Times) -> f64| times.iter().map(of).sum::<f64>();
        let middle = |of: fn(&Times) -> f64| median(times.iter().map(of));
        let megapixels = total(|times| times.megapixels);
        let base_rate = *base_rate.get_or_insert(total(|times| times.read) / megapixels);
        let beyond = total(|times| times.read - ALLOWANCE * times.plates as f64).max(0.0);
        let yardstick = middle(|times| times.yardstick);
        let read = middle(|times| times.read);
        println!(
            "| {set} | {} | {:.3} | {yardstick:.2} | {:.2} | {read:.2} | {:.2} | {:.2} | {:.2} |",
            times.len(),
            middle(|times| times.megapixels),
            middle(|times| times.decode),
            read / yardstick,
            percentile(99, times.iter().map(|times| times.read)) / yardstick,
            beyond / megapixels / base_rate,
        );
        anyhow::Ok(())
    };
    for set in ["base", "hard", "green", "web", "gates", "none", "crops"] {
        report(set, files(&data.labels(set)?)?)?;
    }
    for (set, size, count) in
        [("1080p", [1920, 1080], 8), ("4K", [3840, 2160], 3), ("24 MP", [6000, 4000], 2)]
    {
        report(set, large_files(data, size, count)?)?;
    }
    Ok(())
}

fn files(labels: &[Label]) -> Result<Vec<Vec<u8>>> {
    labels.iter().map(|label| Ok(fs::read(&label.file)?)).collect()
}

/// Pictures that are full of detail, with one car in the middle.
fn large_files(data: &Data, [width, height]: [u32; 2], count: usize) -> Result<Vec<Vec<u8>>> {
    let file = |(index, label): (usize, &Label)| {
        let mut picture = data.backdrop(width, height, 7 * index)?;
        let car = Picture::open(&label.file)?.frame().to_rgb();
        let centred = |room: u32, size: u32| (i64::from(room) - i64::from(size)) / 2;
        imageops::replace(
            &mut picture,
            &car,
            centred(width, car.width()),
            centred(height, car.height()),
        );
        jpeg(&picture, 1)
    };
    data.labels("base")?.iter().take(count).enumerate().map(file).collect()
}

fn time(reader: &Reader, files: &[Vec<u8>]) -> Result<Vec<Times>> {
    let mut rounds = vec![Vec::new(); files.len()];
    for _ in 0..ROUNDS {
        // A pass of its own, so that the yardstick has the caches and the allocator to itself.
        let yardsticks: Vec<_> =
            files.iter().map(|bytes| yardstick(bytes)).collect::<Result<_>>()?;
        for ((rounds, bytes), yardstick) in rounds.iter_mut().zip(files).zip(yardsticks) {
            rounds.push((yardstick, Report::of_bytes(reader, bytes)?.0));
        }
    }
    let times = |rounds: Vec<(f64, Report)>| Times {
        megapixels: (rounds[0].1.width * rounds[0].1.height) as f64 / 1e6,
        plates: rounds[0].1.readings.plates.len(),
        yardstick: median(rounds.iter().map(|round| round.0)),
        decode: median(rounds.iter().map(|round| round.1.decode_ms)),
        read: median(rounds.iter().map(|round| round.1.read_ms)),
    };
    Ok(rounds.into_iter().map(times).collect())
}

fn yardstick(bytes: &[u8]) -> Result<f64> {
    let (picture, time) = timed(|| image::load_from_memory(bytes).map(|image| image.into_rgb8()));
    picture?;
    Ok(time)
}

fn by_command(base: &[Label]) -> Result<()> {
    const PASSES: usize = 3;
    let files = files(base)?;
    let levels = simd::available();
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let yardsticks = files.iter().map(|bytes| yardstick(bytes)).collect::<Result<Vec<_>>>()?;
        let mut round = vec![median(yardsticks)];
        for jobs in [1, 2] {
            let (records, clock) =
                records(&mut plate_read(jobs, [base; PASSES].into_iter().flatten()))?;
            round.push(clock / records.len() as f64);
        }
        let cold = base.iter().take(10).map(|label| Ok(records(&mut plate_read(1, [label]))?.1));
        round.push(median(cold.collect::<Result<Vec<_>>>()?));
        for (level, _) in &levels {
            let (records, _) = records(plate_read(1, base).env(LEVEL_VARIABLE, level))?;
            let times =
                records.iter().map(|record| record["read_ms"].as_f64().context("no read_ms"));
            round.push(median(times.collect::<Result<Vec<_>>>()?));
        }
        rounds.push(round);
    }
    let time = |column: usize| median(rounds.iter().map(|round| round[column]));
    let row = |name: &str, column| {
        println!("| {name} | {:.2} | {:.2} |", time(column), time(column) / time(0))
    };
    table_head(&["`plate read` on base, median of the runs", "ms", "Decodes"]);
    row("A decode", 0);
    row("Whole run with `--jobs 1`, by the clock, for each photo", 1);
    row(&format!("The same with `--jobs 2`: {:.2} times as fast", time(1) / time(2)), 2);
    row("One photo, from the start of the process to its end", 3);
    for (index, (level, _)) in levels.iter().enumerate() {
        row(&format!("Median read_ms with `{LEVEL_VARIABLE}={level}`"), 4 + index);
    }
    Ok(())
}
