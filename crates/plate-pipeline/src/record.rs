//! The record of one picture, which the command line and every other interface give alike.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Serialize, Serializer};
// The standard clock, except in WebAssembly, which has none of its own.
use web_time::Instant;

use crate::{Frame, OptionError, Options, Picture, PictureError, Reader, Readings, Rotation};

/// Any reader of plates.
pub trait ReadPlates: Sync {
    /// Finds and reads every plate in a frame.
    fn read(&self, frame: &Frame) -> Readings;

    /// How far it turns a frame before reading it.
    fn rotation(&self) -> Rotation {
        Rotation::NONE
    }

    /// The same reader with some options changed, as a server needs for one request.
    fn adjusted(&self, _options: Options) -> Result<Box<dyn ReadPlates + Send>, OptionError> {
        Err(OptionError::Unsupported)
    }
}

impl ReadPlates for Reader {
    fn read(&self, frame: &Frame) -> Readings {
        Reader::read(self, frame)
    }

    fn rotation(&self) -> Rotation {
        self.options().rotate.unwrap_or_default()
    }

    fn adjusted(&self, options: Options) -> Result<Box<dyn ReadPlates + Send>, OptionError> {
        Ok(Box::new(self.clone().with_options(options)?))
    }
}

/// What became of one file. It serialises as a line of `plate read --format jsonl`.
///
/// ```no_run
/// use plate_pipeline::{Reader, Record};
///
/// let record = Record::of_file(&Reader::default(), "car.jpg");
/// for plate in &record.result?.readings.plates {
///     println!("{} {}", plate.text, plate.colour);
/// }
/// # Ok::<(), plate_pipeline::PictureError>(())
/// ```
#[derive(Debug)]
pub struct Record {
    /// The file, or whatever name its bytes were given.
    pub file: PathBuf,
    /// What was read, or why there was no picture.
    pub result: Result<Report, PictureError>,
}

/// What was read in one picture, and how long that took.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The width of the upright picture.
    pub width: usize,
    /// Its height.
    pub height: usize,
    /// The time from the file's bytes to upright pixels.
    pub decode_ms: f64,
    /// The time from those pixels to the readings.
    pub read_ms: f64,
    /// The plates read and refused.
    #[serde(flatten)]
    pub readings: Readings,
}

impl Report {
    /// Decodes and reads a picture, and returns the picture too.
    pub fn of_bytes(
        reader: &dyn ReadPlates,
        bytes: &[u8],
    ) -> Result<(Self, Picture), PictureError> {
        let start = Instant::now();
        let picture = Picture::decode(bytes)?;
        let decode_ms = milliseconds(start.elapsed());
        Ok((Self { decode_ms, ..Self::of_frame(reader, &picture.frame()) }, picture))
    }

    /// Reads pixels that need no decoding.
    pub fn of_frame(reader: &dyn ReadPlates, frame: &Frame) -> Self {
        let start = Instant::now();
        let readings = reader.read(frame);
        let read_ms = milliseconds(start.elapsed());
        let [width, height] = reader.rotation().size([frame.width(), frame.height()]);
        Self { width, height, decode_ms: 0.0, read_ms, readings }
    }
}

impl Record {
    /// Opens, decodes and reads a file.
    pub fn of_file(reader: &dyn ReadPlates, file: impl Into<PathBuf>) -> Self {
        let file = file.into();
        match Picture::file_bytes(&file) {
            Ok(bytes) => Self::of_bytes(reader, file, &bytes),
            Err(error) => Self { file, result: Err(error) },
        }
    }

    /// Decodes and reads the bytes of a file.
    pub fn of_bytes(reader: &dyn ReadPlates, name: impl Into<PathBuf>, bytes: &[u8]) -> Self {
        Self {
            file: name.into(),
            result: Report::of_bytes(reader, bytes).map(|(report, _)| report),
        }
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            file: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            file_bytes: Option<&'a [u8]>,
            #[serde(flatten)]
            report: Option<&'a Report>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<String>,
        }
        let bytes = self.file.as_os_str().as_encoded_bytes();
        Fields {
            file: path_text(&self.file),
            file_bytes: self.file.to_str().is_none().then_some(bytes),
            report: self.result.as_ref().ok(),
            error: self.result.as_ref().err().map(ToString::to_string),
        }
        .serialize(serializer)
    }
}

/// A path as text that loses nothing: each byte that is not UTF-8 is spelt `\xNN`.
pub fn path_text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}
