//! A copy of a video with its plates covered. One pass searches every frame, and a second paints
//! and encodes them, so that a plate can be covered before the frame in which it is first found.

mod covers;
mod encoder;

use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::Ordering;

use plate_pipeline::{Quad, Reader};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use self::covers::{Found, covers};
use self::encoder::Encoder;
use crate::error::{Error, Fault};
use crate::ffmpeg::{Ffmpeg, Probe, Recipe};
use crate::options::Options;
use crate::planes::Planes;
use crate::source::Source;

/// The copy has a steady rate of at most this many frames a second.
const HIGHEST_FPS: f64 = 120.0;
/// A longer pause between two frames is a leap of the camera's clock, and is cut to this many seconds.
const LONGEST_PAUSE: f64 = 60.0;

/// Writes a copy of a video file in which all that may be a plate is covered, and returns in how
/// many frames something is. It keeps the sound and no metadata.
///
/// `copy` must not exist, and appears only when it is whole. Of the options, `jobs` and `stop` apply.
pub fn redact(
    source: &Source,
    reader: &Reader,
    copy: &Path,
    options: &Options,
) -> Result<usize, Error> {
    write_copy(source, reader, copy, options).map_err(|fault| match fault {
        Fault::Copy(_) => Error { name: copy.display().to_string(), fault },
        _ => source.error(fault),
    })
}

fn write_copy(
    source: &Source,
    reader: &Reader,
    copy: &Path,
    options: &Options,
) -> Result<usize, Fault> {
    let unwritable = |cause: &dyn ToString| Fault::Copy(cause.to_string());
    if !source.is_regular_file() {
        return Err(unwritable(
            &"only a file can be redacted, since it is read twice; record the stream first",
        ));
    }
    if copy.symlink_metadata().is_ok() {
        return Err(unwritable(&"the file exists; choose another name, or remove it"));
    }
    let extension =
        copy.extension().ok_or_else(|| unwritable(&"its name needs an extension, such as .mp4"))?;
    let suffix: OsString = [".".as_ref(), extension].join("".as_ref());
    let mut draft = tempfile::Builder::new();
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let draft = draft.suffix(&suffix).tempfile_in(Path::new(".").join(copy).with_file_name(""));
    let draft = draft.map_err(|cause| unwritable(&cause))?.into_temp_path();

    let every_frame = Options { fps: 1e6, live: false, ..options.clone() };
    let recipe = Recipe::new(source.clone(), every_frame)?;
    let (found, size) = search(&recipe, &reader.clone().with_sideways_search(false))?;
    let covers = covers(&found);
    let fps = frame_rate(&found);
    let mut encoder = Encoder::start(source, size, fps, found[0].time.max(0.0), &draft)?;
    let mut frames = covers.iter().zip(repeats(&found, fps));
    let mut is_writing = true;
    decode(&recipe, |_, planes| {
        let Some((areas, repeats)) = frames.next().filter(|_| is_writing) else { return };
        let mut planes = planes.for_encoding(size);
        areas.iter().for_each(|area| planes.cover(area));
        is_writing = (0..repeats).try_for_each(|_| encoder.write(&planes)).is_ok();
    })?;
    encoder.finish()?;
    draft.persist_noclobber(copy).map_err(|failure| unwritable(&failure.error))?;
    Ok(covers.iter().filter(|areas| !areas.is_empty()).count())
}

/// Each frame's areas, in the pixels of the copy, and the copy's size.
fn search(recipe: &Recipe, reader: &Reader) -> Result<(Vec<Found>, [usize; 2]), Fault> {
    let pool = ThreadPoolBuilder::new().num_threads(recipe.options.jobs).build();
    let pool = pool.map_err(|cause| Fault::System(std::io::Error::other(cause)))?;
    let mut found = Vec::new();
    let mut batch = Vec::new();
    let mut search_batch = |batch: &mut Vec<(f64, Planes)>| {
        let locate = |(time, planes): (f64, Planes)| {
            (planes.size(), Found { time, areas: reader.locate(&planes.frame()) })
        };
        pool.install(|| found.par_extend(batch.par_drain(..).map(locate)));
    };
    decode(recipe, |time, planes| {
        batch.push((time, planes));
        if batch.len() == 2 * pool.current_num_threads() {
            search_batch(&mut batch);
        }
    })?;
    search_batch(&mut batch);

    // A video may change its size on the way, and most encoders need even sides.
    let largest = found.iter().map(|(size, _)| *size).max_by_key(|[width, height]| width * height);
    let size = largest.unwrap_or_default().map(|side| side.next_multiple_of(2));
    let in_copy = |(own, Found { time, areas }): ([usize; 2], Found)| {
        let scale = [0, 1].map(|axis| size[axis] as f32 / own[axis] as f32);
        Found { time, areas: areas.iter().map(|area| scaled(area, scale)).collect() }
    };
    Ok((found.into_iter().map(in_copy).collect(), size))
}

/// Hands over every frame with its time. It fails unless the whole video is decoded.
fn decode(recipe: &Recipe, mut take: impl FnMut(f64, Planes)) -> Result<(), Fault> {
    let is_stopped = || recipe.options.stop.load(Ordering::Relaxed);
    let mut ffmpeg = Ffmpeg::start(recipe, Probe::Thorough)?;
    let mut time = 0.0;
    while let Some((stamp, planes)) = ffmpeg.read(is_stopped)? {
        time = stamp.time.unwrap_or(time);
        take(time, planes);
    }
    if is_stopped() { Err(Fault::Interrupted) } else { ffmpeg.finish().result }
}

/// The rate of the video where it has no gaps.
fn frame_rate(frames: &[Found]) -> f64 {
    let mut intervals = Vec::from_iter(frames.windows(2).map(|pair| pair[1].time - pair[0].time));
    intervals.sort_by(f64::total_cmp);
    let median = intervals.get(intervals.len() / 2).copied().unwrap_or(1.0);
    // Containers round their times, so the mean of the usual intervals is more exact than any one.
    intervals.retain(|interval| (0.75 * median..=1.25 * median).contains(interval));
    let mean = intervals.iter().sum::<f64>() / intervals.len() as f64;
    if mean > 0.0 { (1.0 / mean).clamp(1.0, HIGHEST_FPS) } else { 25.0 }
}

/// How often each frame is written, so that the copy keeps time with its sound.
fn repeats(frames: &[Found], fps: f64) -> impl Iterator<Item = usize> {
    let lengths = frames
        .windows(2)
        .map(move |pair| (pair[1].time - pair[0].time).clamp(0.0, LONGEST_PAUSE) * fps);
    lengths.chain([1.0]).scan(0.0_f64, |written, length| {
        let before = std::mem::replace(written, *written + length);
        Some((written.round() - before.round()) as usize)
    })
}

fn scaled(area: &Quad, [across, down]: [f32; 2]) -> Quad {
    area.map(|[x, y]| [x * across, y * down])
}
