//! The options that choose and run a reader.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use plate_pipeline::{DEFAULT_THRESHOLD, Reader};

#[derive(clap::Args)]
pub struct ReaderArgs {
    /// The confidence, from 0 to 1, below which a plate is refused
    #[arg(short, long, default_value_t = DEFAULT_THRESHOLD, value_parser = cli_kit::number(0.0..=1.0_f32, "from 0 to 1, such as 0.9"))]
    pub threshold: f32,
    /// `default`, `classic` (the textbook reader), or a file made by `plate train`
    #[arg(short, long, default_value = "default")]
    model: PathBuf,
    /// How many pictures to read at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    jobs: Option<usize>,
}

impl ReaderArgs {
    pub fn reader(&self) -> Result<Reader> {
        let reader = match self.model.to_str().and_then(Reader::builtin) {
            Some(reader) => reader,
            None => Reader::load(&self.model)?,
        };
        Ok(reader.with_threshold(self.threshold))
    }

    pub fn jobs(&self) -> usize {
        self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
}
