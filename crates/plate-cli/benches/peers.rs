//! Other plate readers beside ours, on the same photos and one thread each.

mod common;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use common::{Data, median, plate_read, records, table_head};
use plate_train::data::labels::Label;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    data: Data,
    /// The script that runs a peer
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/peers/plates/run"))]
    peers: PathBuf,
}

/// What a reader said of one photo, and its times in milliseconds.
struct Answer {
    decode: f64,
    read: f64,
    texts: Vec<String>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let labels = args.data.labels("web")?;
    println!(
        "{} photos of dev/web, one thread, median times. A peer's every text counts as an answer.",
        labels.len()
    );
    table_head(&[
        "Reader",
        "Read",
        "Wrong answers",
        "Reading, ms",
        "Over ours",
        "With decoding, ms",
        "Over ours",
    ]);
    let mut our_times = None;
    for name in ["plate", "hyperlpr", "rapidocr"] {
        let answers =
            if name == "plate" { ours(&labels)? } else { peer(&args.peers, name, &labels)? };
        ensure!(answers.len() == labels.len(), "{name} did not answer for every photo");
        let photos = || answers.iter().zip(&labels);
        let read = photos().filter(|(answer, label)| answer.texts.contains(&label.text)).count();
        let answered = answers.iter().filter(|answer| !answer.texts.is_empty()).count();
        let reading = median(answers.iter().map(|answer| answer.read));
        let whole = median(answers.iter().map(|answer| answer.decode + answer.read));
        let (our_reading, our_whole) = *our_times.get_or_insert((reading, whole));
        println!(
            "| {name} | {read} | {} | {reading:.2} | {:.1} | {whole:.2} | {:.1} |",
            answered - read,
            reading / our_reading,
            whole / our_whole
        );
    }
    Ok(())
}

fn ours(labels: &[Label]) -> Result<Vec<Answer>> {
    let answer = |record: &serde_json::Value| {
        let texts =
            record["plates"].as_array()?.iter().map(|plate| Some(plate["text"].as_str()?.into()));
        Some(Answer {
            decode: record["decode_ms"].as_f64()?,
            read: record["read_ms"].as_f64()?,
            texts: texts.collect::<Option<_>>()?,
        })
    };
    let (records, _) = records(&mut plate_read(1, labels))?;
    records.iter().map(|record| answer(record).context("a record lacks a field")).collect()
}

fn peer(script: &Path, name: &str, labels: &[Label]) -> Result<Vec<Answer>> {
    let mut list = tempfile::NamedTempFile::new()?;
    labels.iter().try_for_each(|label| writeln!(list, "{}", label.file.display()))?;
    let output = Command::new(script).arg(name).arg(list.path()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {}", script.display()))?;
    ensure!(output.status.success(), "{name} ended with {}", output.status);
    let answer = |line: &str| {
        let [_, decode, read, plates @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("{name} printed {line:?}");
        };
        let texts =
            plates.iter().filter_map(|plate| Some(plate.rsplit_once(':')?.0.into())).collect();
        Ok(Answer { decode: decode.parse()?, read: read.parse()?, texts })
    };
    String::from_utf8(output.stdout)?.lines().map(answer).collect()
}
