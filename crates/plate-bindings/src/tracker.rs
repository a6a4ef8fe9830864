//! Frames in, and a record for each vehicle out.

use plate_pipeline::image::codecs::jpeg::JpegEncoder;
use plate_pipeline::{Frame, Passage, Plate, Reader, Report, Rotation};

use crate::options::invalid;
use crate::{Error, NAMELESS, TrackerOptions, turned};

/// Reads the frames of one video, and follows the plates in them.
#[derive(Debug)]
pub struct Tracker {
    /// The reader as it was given.
    original: Reader,
    /// The latest frame's own turn, and the reader for that.
    rotation: Option<Rotation>,
    reader: Reader,
    options: TrackerOptions,
    tracker: plate_pipeline::Tracker<Report>,
}

/// One vehicle's answer.
#[derive(Debug)]
pub struct Vehicle {
    /// What all its frames say together. It has a `reason` if it is refused.
    pub plate: Plate,
    /// Its times, and its record.
    pub passage: Passage,
    /// The mean of the plate's views, as a JPEG file.
    pub crop: Vec<u8>,
}

impl Vehicle {
    fn new(vehicle: plate_pipeline::Vehicle<Report>) -> Self {
        let mut crop = Vec::new();
        if let Some(picture) = &vehicle.picture {
            let mut encoder = JpegEncoder::new_with_quality(&mut crop, 90);
            encoder.encode_image(picture).expect("memory takes any write");
        }
        let passage = Passage::new(NAMELESS, &vehicle, &vehicle.best_frame);
        Self { plate: vehicle.plate, passage, crop }
    }

    /// Its line of `plate video --format jsonl`.
    pub fn json(&self) -> String {
        serde_json::to_string(&self.passage).expect("a record is plain data")
    }
}

impl Tracker {
    /// A tracker whose vehicles need the threshold of `reader`.
    pub fn new(reader: &Reader, options: TrackerOptions) -> Result<Self, Error> {
        options.check()?;
        let reader = reader.clone().with_sideways_search(false);
        let tracker = empty_tracker(&reader, options);
        Ok(Self { original: reader.clone(), rotation: None, reader, options, tracker })
    }

    /// Reads the frame at `time` seconds, and returns the vehicles that are due.
    ///
    /// A `rotation` takes the place of the reader's own for this frame.
    pub fn update(
        &mut self,
        time: f64,
        frame: &Frame,
        rotation: Option<Rotation>,
    ) -> Result<Vec<Vehicle>, Error> {
        check_time(time)?;
        if rotation != self.rotation {
            self.rotation = rotation;
            self.reader = turned(&self.original, rotation);
            self.tracker = std::mem::take(&mut self.tracker).with_fusion(&self.reader);
        }
        let mut report = Report::of_frame(&self.reader, frame);
        let readings = std::mem::take(&mut report.readings);
        let vehicles = self.tracker.update_with_pixels(time, frame, &readings, &report);
        Ok(self.wanted(vehicles))
    }

    /// Says that it is `time` and no frame has come, and returns the vehicles that have become due.
    pub fn wait(&mut self, time: f64) -> Result<Vec<Vehicle>, Error> {
        check_time(time)?;
        let vehicles = self.tracker.wait(time);
        Ok(self.wanted(vehicles))
    }

    /// Ends the video, and returns the vehicles still in view. Another video may follow.
    pub fn finish(&mut self) -> Vec<Vehicle> {
        let empty = empty_tracker(&self.reader, self.options);
        let vehicles = std::mem::replace(&mut self.tracker, empty).finish();
        self.wanted(vehicles)
    }

    fn wanted(&self, mut vehicles: Vec<plate_pipeline::Vehicle<Report>>) -> Vec<Vehicle> {
        vehicles.retain(|vehicle| self.options.refused || vehicle.plate.reason.is_none());
        vehicles.into_iter().map(Vehicle::new).collect()
    }
}

fn empty_tracker(reader: &Reader, options: TrackerOptions) -> plate_pipeline::Tracker<Report> {
    plate_pipeline::Tracker::default()
        .with_threshold(reader.threshold())
        .with_patience(options.patience)
        .with_eagerness(options.eager)
        .with_fusion(reader)
}

fn check_time(time: f64) -> Result<(), Error> {
    if time.is_finite() { Ok(()) } else { Err(invalid("time must be a number of seconds")) }
}
