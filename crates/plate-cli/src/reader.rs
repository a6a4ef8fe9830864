//! The options that choose and run a reader.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use plate_pipeline::{DEFAULT_THRESHOLD, Home, Options, Reader, Region, Rotation};

#[derive(clap::Args)]
pub struct ReaderArgs {
    /// The confidence, from 0 to 1, below which a plate is refused
    #[arg(short, long, default_value_t = DEFAULT_THRESHOLD, value_parser = cli_kit::number(0.0..=1.0_f32, "from 0 to 1, such as 0.9"))]
    pub threshold: f32,
    /// `default`, `classic` (the textbook reader), or a file made by `plate train`
    #[arg(short, long, default_value = "default")]
    model: PathBuf,
    /// The province, or province and office, of most local plates, such as 川 or 川A. It settles a
    /// doubtful character and never overrules a clear one. May be repeated
    #[arg(long, value_name = "PROVINCE", value_delimiter = ',')]
    home: Vec<Home>,
    /// Report only plates whose centre is in this box, in pixels. Six or more numbers are a polygon's corners
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true)]
    region: Option<Region>,
    /// Ignore narrower plates. Below 40, search more finely
    #[arg(long, value_name = "PX", value_parser = Options::parse_min_width)]
    min_width: Option<f32>,
    /// Turn pictures clockwise by 90, 180 or 270 degrees first
    #[arg(long, value_name = "DEGREES")]
    rotate: Option<Rotation>,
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
        let options = Options {
            home: self.home.clone(),
            region: self.region.clone(),
            min_width: self.min_width,
            rotate: self.rotate,
        };
        Ok(reader.with_threshold(self.threshold).with_options(options)?)
    }

    pub fn jobs(&self) -> usize {
        self.jobs_among(1)
    }

    /// The jobs of one of several readers that share the cores.
    pub fn jobs_among(&self, readers: usize) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.unwrap_or_else(|| cores().div_ceil(readers))
    }
}
