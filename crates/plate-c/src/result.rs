//! What was read, in a form that C can walk through.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::OnceLock;

use plate_bindings::Vehicle;
use plate_pipeline::{Plate, Report};

use crate::error::{c_string, free};

/// One plate of a picture, or one vehicle of a video. It and its pointers last as long as its result.
/// Later versions may add fields at its end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PlateReading {
    /// The characters, such as "京A12345". A refused plate has "?" where none shows.
    pub text: *const c_char,
    /// What the plate is issued for, such as "ordinary" or "new-energy".
    pub kind: *const c_char,
    /// The colour of its ground, such as "blue", or "unknown".
    pub colour: *const c_char,
    /// Why it was refused, as a word that will not change, such as "covered". NULL if it was read.
    pub code: *const c_char,
    /// Why it was refused, as a sentence. NULL if it was read.
    pub reason: *const c_char,
    /// The chance that the whole text is right.
    pub confidence: f32,
    /// The chance that the colour is right.
    pub colour_confidence: f32,
    /// The x and y of each corner in the upright picture, clockwise from the top left.
    pub corners: [[f32; 2]; 4],
    /// From a tracker: when the vehicle was first seen, in seconds.
    pub first_s: f64,
    /// From a tracker: when it was last seen.
    pub last_s: f64,
    /// From a tracker: the time of the frame that the corners are from.
    pub best_s: f64,
    /// From a tracker: a JPEG file of the mean of the plate's views. NULL from a reader.
    pub crop: *const u8,
    /// The bytes in `crop`.
    pub crop_size: usize,
}

/// The plates of one picture, or the vehicles that a tracker gives at one time.
pub struct PlateResult {
    source: Source,
    plates: Vec<PlateReading>,
    refused: Vec<PlateReading>,
    /// What the readings' strings point into.
    _strings: Vec<CString>,
    /// Made when it is asked for, since most callers never do.
    json: OnceLock<CString>,
}

enum Source {
    Picture(Report),
    Video(Vec<Vehicle>),
}

impl From<Report> for PlateResult {
    fn from(report: Report) -> Self {
        Self::new(Source::Picture(report))
    }
}

impl From<Vec<Vehicle>> for PlateResult {
    fn from(vehicles: Vec<Vehicle>) -> Self {
        Self::new(Source::Video(vehicles))
    }
}

impl PlateResult {
    fn new(source: Source) -> Self {
        let mut strings = Vec::new();
        let readings: Vec<PlateReading> = match &source {
            Source::Picture(Report { readings, .. }) => {
                let plates = readings.plates.iter().chain(&readings.refused);
                plates.map(|plate| PlateReading::of_plate(plate, &mut strings)).collect()
            }
            Source::Video(vehicles) => vehicles
                .iter()
                .map(|vehicle| PlateReading::of_vehicle(vehicle, &mut strings))
                .collect(),
        };
        let (plates, refused) = readings.into_iter().partition(|reading| reading.code.is_null());
        Self { source, plates, refused, _strings: strings, json: OnceLock::new() }
    }

    fn json(&self) -> CString {
        c_string(&match &self.source {
            Source::Picture(report) => plate_bindings::json(report.clone()),
            Source::Video(vehicles) => {
                format!("[{}]", Vec::from_iter(vehicles.iter().map(Vehicle::json)).join(","))
            }
        })
    }
}

impl PlateReading {
    fn of_plate(plate: &Plate, strings: &mut Vec<CString>) -> Self {
        let mut keep = |text: &str| strings.push_mut(c_string(text)).as_ptr();
        Self {
            text: keep(&plate.text),
            kind: keep(plate.kind.name()),
            colour: keep(plate.colour.name()),
            code: plate.reason.map_or(ptr::null(), |reason| keep(reason.code())),
            reason: plate.reason.map_or(ptr::null(), |reason| keep(&reason.to_string())),
            confidence: plate.confidence,
            colour_confidence: plate.colour_confidence,
            corners: plate.corners.0,
            first_s: 0.0,
            last_s: 0.0,
            best_s: 0.0,
            crop: ptr::null(),
            crop_size: 0,
        }
    }

    fn of_vehicle(Vehicle { plate, passage, crop }: &Vehicle, strings: &mut Vec<CString>) -> Self {
        Self {
            first_s: passage.first_s,
            last_s: passage.last_s,
            best_s: passage.best_s,
            crop: crop.as_ptr(),
            crop_size: crop.len(),
            ..Self::of_plate(plate, strings)
        }
    }
}

/// A plate that was read, counting from 0, or NULL after the last. A picture's best plate is first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_result_plate(
    result: *const PlateResult,
    index: usize,
) -> *const PlateReading {
    // SAFETY: the header's rule on pointers.
    let result = unsafe { result.as_ref() };
    result.and_then(|result| result.plates.get(index)).map_or(ptr::null(), ptr::from_ref)
}

/// As plate_result_plate, for what looks like a plate and was refused. Its text is only a guess.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_result_refused(
    result: *const PlateResult,
    index: usize,
) -> *const PlateReading {
    // SAFETY: the header's rule on pointers.
    let result = unsafe { result.as_ref() };
    result.and_then(|result| result.refused.get(index)).map_or(ptr::null(), ptr::from_ref)
}

/// All of a result, with each character's confidence: from a reader a record of `plate read --format
/// jsonl`, and from a tracker an array of those of `plate video`. It lasts as long as the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_result_json(result: *const PlateResult) -> *const c_char {
    // SAFETY: the header's rule on pointers.
    let result = unsafe { result.as_ref() };
    result.map_or(ptr::null(), |result| result.json.get_or_init(|| result.json()).as_ptr())
}

/// Frees a result with its readings and their strings. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_result_free(result: *mut PlateResult) {
    // SAFETY: the header's rule on memory.
    unsafe { free(result) }
}
