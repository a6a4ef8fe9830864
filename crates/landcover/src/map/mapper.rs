//! Classifies a scene strip by strip, on all of rayon's threads.

use std::io;

use bp_core::Pass;
use rayon::prelude::*;

use crate::classifier::Classifier;
use crate::raster::Reader;
use crate::{Error, Model, NO_DATA, Scene};

/// Roughly how many pixels a thread takes at a time.
const STRIP_PIXELS: usize = 1 << 19;
/// Strips grow to a multiple of the input's own, up to this many pixels.
const MAX_STRIP_PIXELS: usize = 1 << 24;
/// The memory budget, which limits the number of threads.
const MEMORY_BYTES: usize = 320 << 20;

/// How many pixels of a map have each class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cover {
    /// A count for each of [`Model::classes`].
    pub pixels: Vec<u64>,
    /// The pixels with no class.
    pub no_data: u64,
}

/// Keeps faults of the input apart from those of the output, which alone get the map's name.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) enum Failure {
    Mapping(#[from] Error),
    Writing(#[from] io::Error),
}

pub(super) struct Mapper<'a> {
    pub model: &'a Model,
    pub scene: &'a Scene,
    classifier: Classifier,
    pub strip_rows: usize,
}

impl<'a> Mapper<'a> {
    pub fn new(model: &'a Model, scene: &'a Scene) -> Result<Self, Error> {
        let rows = (STRIP_PIXELS / scene.width()).max(1);
        let aligned = rows.next_multiple_of(scene.chunk_height());
        let strip_rows = if aligned * scene.width() <= MAX_STRIP_PIXELS { aligned } else { rows };
        let classifier = model.classifier(scene)?;
        model.check_units(scene)?;
        Ok(Self { model, scene, classifier, strip_rows: strip_rows.min(scene.height()) })
    }

    /// Has `pack` work on each strip's class values on the thread that made them, and hands the
    /// results to `take` in order.
    pub fn run<E: From<Error> + Send>(
        &self,
        pack: impl Fn(Vec<u8>) -> Result<Vec<u8>, E> + Sync,
        mut take: impl FnMut(Vec<u8>) -> Result<(), E>,
    ) -> Result<Cover, E> {
        let tops: Vec<_> = (0..self.scene.height()).step_by(self.strip_rows).collect();
        let bytes = self.scene.reader_bytes() + 2 * self.strip_rows * self.scene.width();
        let threads = rayon::current_num_threads().min(tops.len()).min(MEMORY_BYTES / bytes).max(1);
        let worker =
            |_| Worker { reader: self.scene.reader(), pass: Pass::default(), counts: [0; 256] };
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
