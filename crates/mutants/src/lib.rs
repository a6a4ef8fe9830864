//! Seeded mutations of sample files, for the tests of every parser.
//!
//! ```
//! mutants::check(&["width=12"], 500, |bytes| {
//!     let text = String::from_utf8_lossy(bytes);
//!     text.strip_prefix("width=").is_some_and(|width| width.parse::<u32>().is_ok())
//! });
//! ```
//!
//! The environment variable `MUTATIONS` replaces each count, and has each check print its figures.

use std::io::{self, Write};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// Where a model file has the checksum of all that follows.
const CHECKSUM: Range<usize> = 12..16;

/// Half of the mutations fall within this many bytes of either end, where formats keep their headers.
const HEADERS: usize = 200;

/// Bytes that often break binary parsers: extreme integers, bincode's longest lengths, NaN, infinity and the largest float.
const EXTREMES: [&[u8]; 11] = [
    b"\0",
    b"\x01",
    b"\x7f",
    b"\xff",
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\xfb\xff\xff",
    b"\xfc\0\0\0\x04",
    b"\xfd\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\0\0\x80\x7f",
    b"\xff\xff\x7f\x7f",
];

/// Strings that often break text parsers.
const MARKS: [&str; 16] = [
    "\"",
    ",",
    ";",
    "\t",
    "\r",
    "\n",
    " ",
    "-",
    ".",
    "0",
    "9",
    "=",
    "京",
    "NaN",
    "e38",
    "99999999999999999999",
];

/// Hands `accepts` altered copies of the samples, `count` in all.
///
/// # Panics
///
/// If `accepts` does, after saving the mutant; or if it accepts every mutant or none, which would test little.
pub fn check(samples: &[impl AsRef<[u8]>], count: usize, accepts: impl FnMut(&[u8]) -> bool) {
    run(samples, count, mutate, accepts);
}

/// [`check`] for model files. The checksum is made right again, so that the mutants get past it.
pub fn check_models(
    samples: &[impl AsRef<[u8]>],
    count: usize,
    accepts: impl FnMut(&[u8]) -> bool,
) {
    let beneath_checksum = |file: &[u8], rng: &mut Rng| {
        let body = mutate(&file[CHECKSUM.end..], rng);
        with_checksum(&[&file[..CHECKSUM.end], &body].concat())
    };
    run(samples, count, beneath_checksum, accepts);
}

/// An altered model file with its checksum made right again.
pub fn with_checksum(file: &[u8]) -> Vec<u8> {
    let body = &file[CHECKSUM.end..];
    [&file[..CHECKSUM.start], &crc32fast::hash(body).to_le_bytes(), body].concat()
}

fn run(
    samples: &[impl AsRef<[u8]>],
    count: usize,
    mutate: impl Fn(&[u8], &mut Rng) -> Vec<u8>,
    mut accepts: impl FnMut(&[u8]) -> bool,
) {
    let asked = std::env::var("MUTATIONS").ok().map(|count| count.parse().expect("a count"));
    let count = asked.unwrap_or(count);
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    let mut slowest = Duration::ZERO;
    for sample in samples.iter().cycle().take(count) {
        let mutant = mutate(sample.as_ref(), &mut rng);
        let start = Instant::now();
        let Ok(is_accepted) = catch_unwind(AssertUnwindSafe(|| accepts(&mutant))) else {
            let path =
                std::env::temp_dir().join(format!("mutant-{:08x}", crc32fast::hash(&mutant)));
            std::fs::write(&path, mutant).expect("the mutant is saved");
            panic!("the mutant that did this is in {}", path.display());
        };
        accepted += usize::from(is_accepted);
        slowest = slowest.max(start.elapsed());
    }
    assert!(0 < accepted && accepted < count, "{accepted} of {count} mutants were accepted");
    if asked.is_some() {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        // The test harness would swallow `eprintln!`.
        let _ =
            writeln!(io::stderr(), "{test}: {accepted} of {count} accepted, slowest {slowest:.1?}");
    }
}

/// A copy with one to three changes.
fn mutate(sample: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..rng.usize(1..=3) {
        let depth = rng.usize(..=bytes.len().min(HEADERS));
        let place = match rng.u8(..4) {
            0 => depth,
            1 => bytes.len() - depth,
            _ => rng.usize(..=bytes.len()),
        };
        let new = match rng.u8(..8) {
            0 | 1 => vec![rng.u8(..)],
            2 => vec![rng.u8(..8)],
            3 | 4 => EXTREMES[rng.usize(..EXTREMES.len())].to_vec(),
            5 => MARKS[rng.usize(..MARKS.len())].into(),
            6 => {
                sample[rng.usize(..sample.len())..].iter().take(rng.usize(1..9)).copied().collect()
            }
            _ => vec![bytes.get(place).unwrap_or(&0) ^ 1 << rng.u8(..8)],
        };
        // Most changes keep the length, since binary formats refuse any shift at once.
        let (replaced, new) = match rng.u8(..32) {
            0 => (bytes.len(), Vec::new()),
            1 | 2 => (new.len(), Vec::new()),
            3..6 => (0, new),
            6..12 => (1, new),
            _ => (new.len(), new),
        };
        bytes.splice(place..bytes.len().min(place + replaced), new);
    }
    bytes
}
