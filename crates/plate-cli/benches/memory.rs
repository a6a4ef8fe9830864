//! The memory of one `plate read` over a folder of many photos.

mod common;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use common::{Data, megabytes, plate_read, table_head};

const SETS: [&str; 6] = ["base", "hard", "green", "web", "gates", "none"];

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    data: Data,
    /// How many photos to read
    #[arg(long, default_value_t = 50_000)]
    photos: usize,
}

fn main() -> Result<()> {
    let Args { data, photos } = Args::parse();
    let labels = SETS.iter().map(|set| data.labels(set)).collect::<Result<Vec<_>>>()?.concat();
    let folder = tempfile::tempdir()?;
    let name = |index: usize| folder.path().join(format!("{index:07}.jpg"));
    for index in 0..photos {
        match labels.get(index) {
            Some(label) => std::fs::copy(&label.file, name(index)).map(drop)?,
            None => std::fs::hard_link(name(index % labels.len()), name(index))?,
        }
    }
    let mut plate = plate_read(2, []).arg(folder.path()).stdout(Stdio::piped()).spawn()?;
    table_head(&["Photos read", "Memory, MB", "Peak, MB"]);
    let records = BufReader::new(plate.stdout.take().context("no pipe")?).lines();
    for (done, record) in (1..).zip(records) {
        record?;
        // The last look comes while the process still has photos to read.
        if [2, 20, 40, 60, 80, 99].map(|percent| photos * percent / 100).contains(&done) {
            let [now, peak] = ["VmRSS:", "VmHWM:"].map(|field| megabytes(plate.id(), field));
            let (now, peak) = now.zip(peak).context("only Linux reports memory")?;
            println!("| {done} | {now:.1} | {peak:.1} |");
        }
    }
    ensure!(plate.wait()?.success(), "plate read failed");
    Ok(())
}
