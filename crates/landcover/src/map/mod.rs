//! Mapping a scene strip by strip, on all of rayon's threads.

mod geotiff;
mod legend;
mod png;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bp_core::Pass;
use rayon::prelude::*;

use crate::classifier::Classifier;
use crate::raster::Reader;
use crate::{Error, Model, NO_DATA, Scene};

/// About the pixels that a thread takes at a time.
const STRIP_PIXELS: usize = 1 << 19;
/// Strips grow to a multiple of the input's own, up to this many pixels.
const MAX_STRIP_PIXELS: usize = 1 << 24;
/// Threads beyond those that this much memory serves stay idle.
const MEMORY_BYTES: usize = 320 << 20;

/// How many pixels of a map have each class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cover {
    /// A count for each of [`Model::classes`].
    pub pixels: Vec<u64>,
    /// The pixels with no class.
    pub no_data: u64,
}

impl Model {
    /// Classifies every pixel, and hands `take` whole rows of class values from the top down.
    pub fn map(&self, scene: &Scene, mut take: impl FnMut(&[u8])) -> Result<Cover, Error> {
        Mapper::new(self, scene)?.run(Ok, |values| {
            take(&values);
            Ok::<_, Error>(())
        })
    }

    /// Writes the map, whole or not at all. A `.tif` or `.tiff` is a GeoTIFF of class values on the
    /// scene's grid, and a `.png` is a coloured picture with a legend below it.
    pub fn write_map(&self, scene: &Scene, path: impl AsRef<Path>) -> Result<Cover, Error> {
        let path = path.as_ref();
        let unwritten = |cause| Error::Output { path: path.into(), cause };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let write = match extension.to_str() {
            Some("tif" | "tiff") => geotiff::write,
            Some("png") => png::write,
            _ => {
                return Err(unwritten(io::Error::other(
                    "a map's name must end in .tif, .tiff or .png",
                )));
            }
        };
        let place = path.canonicalize().ok();
        if place.is_some() && scene.paths().any(|input| input.canonicalize().ok() == place) {
            return Err(unwritten(io::Error::other("it is one of the scene's own files")));
        }
        let mapper = Mapper::new(self, scene)?;
        let mut cover = Cover { pixels: Vec::new(), no_data: 0 };
        let written = bp_core::file::replace(path, |file: &mut File| {
            let mut file = BufWriter::new(file);
            cover = write(&mapper, &mut file)?;
            Ok(file.flush()?)
        });
        match written {
            Ok(()) => Ok(cover),
            Err(Failure::Mapping(error)) => Err(error),
            Err(Failure::Writing(cause)) => Err(unwritten(cause)),
        }
    }
}

/// Keeps faults of the input apart from those of the output, which alone get the map's name.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Failure {
    Mapping(#[from] Error),
    Writing(#[from] io::Error),
}

struct Mapper<'a> {
    model: &'a Model,
    scene: &'a Scene,
    classifier: Classifier,
    strip_rows: usize,
}

impl<'a> Mapper<'a> {
    fn new(model: &'a Model, scene: &'a Scene) -> Result<Self, Error> {
        let rows = (STRIP_PIXELS / scene.width()).max(1);
        let aligned = rows.next_multiple_of(scene.chunk_height());
        let strip_rows = if aligned * scene.width() <= MAX_STRIP_PIXELS { aligned } else { rows };
        let classifier = model.classifier(scene)?;
        model.check_units(scene)?;
        Ok(Self { model, scene, classifier, strip_rows: strip_rows.min(scene.height()) })
    }

    /// Has `pack` work on each strip's class values on the thread that made them, and hands the
    /// results to `take` in order.
    fn run<E: From<Error> + Send>(
        &self,
        pack: impl Fn(Vec<u8>) -> Result<Vec<u8>, E> + Sync,
        mut take: impl FnMut(Vec<u8>) -> Result<(), E>,
    ) -> Result<Cover, E> {
        let tops: Vec<_> = (0..self.scene.height()).step_by(self.strip_rows).collect();
        let bytes = self.scene.reader_bytes() + 2 * self.strip_rows * self.scene.width();
        let threads = rayon::current_num_threads().min(tops.len()).min(MEMORY_BYTES / bytes).max(1);
        let worker =
            |_| Worker { reader: Reader::new(self.scene), pass: Pass::default(), counts: [0; 256] };
        let mut workers: Vec<_> = (0..threads).map(worker).collect();
        for tops in tops.chunks(threads) {
            let strips = workers
                .par_iter_mut()
                .zip(tops)
                .map(|(worker, &top)| pack(self.strip(worker, top)?));
            strips.collect::<Vec<_>>().into_iter().try_for_each(|strip| take(strip?))?;
        }
        let count =
            |value: u8| workers.iter().map(|worker| worker.counts[usize::from(value)]).sum();
        let pixels = self.model.classes().iter().map(|class| count(class.value)).collect();
        Ok(Cover { pixels, no_data: count(NO_DATA) })
    }

    fn strip(&self, worker: &mut Worker, top: usize) -> Result<Vec<u8>, Error> {
        let rows = self.strip_rows.min(self.scene.height() - top);
        let mut values = vec![0; rows * self.scene.width()];
        for (y, line) in (top..).zip(values.chunks_mut(self.scene.width())) {
            self.classifier.classify(worker.reader.row(y)?, &mut worker.pass, line)?;
            line.iter().for_each(|&value| worker.counts[usize::from(value)] += 1);
        }
        Ok(values)
    }
}

struct Worker<'a> {
    reader: Reader<'a>,
    pass: Pass,
    counts: [u64; 256],
}
