use std::path::PathBuf;

use image::RgbImage;
use serde::Serialize;

use super::evidence::Evidence;
use super::motion::Direction;
use crate::{Plate, Readings, Record, Report};

/// One plate's passage through a video.
#[derive(Clone, Debug, PartialEq)]
pub struct Vehicle<T = ()> {
    /// What all its frames say together, with the corners of the best. It has a `reason` if it is refused.
    pub plate: Plate,
    /// The time of the first frame that shows it, in seconds.
    pub first_time: f64,
    /// The time of the last.
    pub last_time: f64,
    /// The time of the frame that shows it best.
    pub best_time: f64,
    /// What was given to [`Tracker::update`](super::Tracker::update) with that frame.
    pub best_frame: T,
    /// In how many frames it was read.
    pub frames: usize,
    /// Its number in this tracker. A vehicle that is given as refused keeps it if it is read later.
    pub id: u64,
    /// Which way it has gone, once that shows.
    pub direction: Option<Direction>,
    /// Whether its track is over, so that it will not be given again.
    pub has_left: bool,
    /// The mean of its rectified views, with a margin, if the tracker was given pixels.
    pub picture: Option<RgbImage>,
    /// What the plate's confidence was calibrated from.
    pub evidence: Evidence,
}

/// The vehicle's plate alone, as read or as refused.
impl<T> From<&Vehicle<T>> for Readings {
    fn from(vehicle: &Vehicle<T>) -> Self {
        let (plates, refused) =
            [vehicle.plate.clone()].into_iter().partition(|plate| plate.reason.is_none());
        Self { plates, refused }
    }
}

/// A vehicle's record, which serialises as a line of `plate video --format jsonl`.
#[derive(Debug, Serialize)]
pub struct Passage {
    /// The record of its best frame, with the vehicle's plate as its only one.
    #[serde(flatten)]
    pub record: Record,
    /// When the plate was first seen, in seconds.
    pub first_s: f64,
    /// When it was last seen.
    pub last_s: f64,
    /// The time of the best frame.
    pub best_s: f64,
    /// In how many frames it was read.
    pub frames: usize,
}

impl Passage {
    /// The record of a vehicle in the video called `name`, given the report on its best frame.
    pub fn new<T>(name: impl Into<PathBuf>, vehicle: &Vehicle<T>, best: &Report) -> Self {
        let report = Report { readings: vehicle.into(), ..*best };
        Self {
            record: Record { file: name.into(), result: Ok(report) },
            first_s: vehicle.first_time,
            last_s: vehicle.last_time,
            best_s: vehicle.best_time,
            frames: vehicle.frames,
        }
    }
}
