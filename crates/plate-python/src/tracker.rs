//! `plate.Tracker`: frames from any source in, a record for each vehicle out.

use plate_pipeline::image::codecs::jpeg::JpegEncoder;
use plate_pipeline::{DEFAULT_PATIENCE, Frame, Passage, Readings, Report, Vehicle};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::array::{Array, Order};
use crate::{NAMELESS, PictureError, Reader};

/// Follows the plates in the frames of one video, and gives one record for each vehicle.
///
/// A vehicle needs the threshold of `reader`, and is given once its plate has been out of sight for
/// `patience` seconds. With `eager` it is given as soon as it is sure, and with `refused` even if it is not read.
#[pyclass(module = "plate")]
pub struct Tracker {
    reader: plate_pipeline::Reader,
    tracker: plate_pipeline::Tracker<Report>,
    /// The tracker as it was before the first frame.
    fresh: plate_pipeline::Tracker<Report>,
    refused: bool,
}

#[pymethods]
impl Tracker {
    #[new]
    #[pyo3(signature = (reader = None, *, patience = DEFAULT_PATIENCE, eager = false, refused = false))]
    fn new(reader: Option<&Reader>, patience: f64, eager: bool, refused: bool) -> PyResult<Self> {
        if !(patience > 0.0 && patience.is_finite()) {
            return Err(PyValueError::new_err("patience must be a number of seconds above 0"));
        }
        let mut fresh =
            plate_pipeline::Tracker::default().with_patience(patience).with_eagerness(eager);
        if let Some(reader) = reader {
            fresh = fresh.with_threshold(reader.threshold as f32);
        }
        let reader = reader.map_or_else(Default::default, |reader| reader.reader.clone());
        let reader = reader.with_sideways_search(false);
        let fresh = fresh.with_fusion(&reader);
        Ok(Self { reader, tracker: fresh.clone(), fresh, refused })
    }

    /// Reads the frame at `time` seconds, and returns the records of the vehicles that are due.
    ///
    /// The frame is an array of uint8, and a colour one needs its `order`, as for `Reader.read`.
    #[pyo3(signature = (frame, time, order = None))]
    fn update<'py>(
        &mut self,
        frame: &Bound<'py, PyAny>,
        time: f64,
        order: Option<&str>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = frame.py();
        let time = finite(time)?;
        let not_pixels =
            || PyTypeError::new_err("expected a frame as an array of 2 or 3 dimensions");
        let buffer = PyUntypedBuffer::get(frame).map_err(|_| not_pixels())?;
        let array = Array::new(py, &buffer, order.map(Order::named).transpose()?)?;
        let frame = array.frame().ok_or_else(not_pixels)?;
        let frame = frame.map_err(|error| PictureError::new_err(error.to_string()))?;
        let vehicles = py.detach(|| self.read(time, &frame));
        self.records(py, vehicles)
    }

    /// Says that it is `time` and no frame has come, and returns the records that have become due.
    ///
    /// A vehicle that is still there when frames come again is not given twice.
    fn wait<'py>(&mut self, py: Python<'py>, time: f64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let vehicles = self.tracker.wait(finite(time)?);
        self.records(py, vehicles)
    }

    /// Ends the video, and returns the records of the vehicles still in view. Another video may follow.
    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let vehicles = std::mem::replace(&mut self.tracker, self.fresh.clone()).finish();
        self.records(py, vehicles)
    }
}

impl Tracker {
    fn read(&mut self, time: f64, frame: &Frame) -> Vec<Vehicle<Report>> {
        let mut report = Report::of_frame(&self.reader, frame);
        let readings: Readings = std::mem::take(&mut report.readings);
        self.tracker.update_with_pixels(time, frame, &readings, &report)
    }

    fn records<'py>(
        &self,
        py: Python<'py>,
        vehicles: Vec<Vehicle<Report>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let wanted =
            vehicles.iter().filter(|vehicle| self.refused || vehicle.plate.reason.is_none());
        wanted.map(|vehicle| record(py, vehicle)).collect()
    }
}

/// Going through JSON keeps the record the same as the command's.
fn record<'py>(py: Python<'py>, vehicle: &Vehicle<Report>) -> PyResult<Bound<'py, PyAny>> {
    let passage = Passage::new(NAMELESS, vehicle, &vehicle.best_frame);
    let json = serde_json::to_string(&passage).expect("a record is plain data");
    let record = py.import("json")?.call_method1("loads", (json,))?;
    let mut jpeg = Vec::new();
    if let Some(picture) = &vehicle.picture {
        JpegEncoder::new_with_quality(&mut jpeg, 90)
            .encode_image(picture)
            .expect("memory takes any write");
    }
    record.set_item("crop", PyBytes::new(py, &jpeg))?;
    Ok(record)
}

fn finite(time: f64) -> PyResult<f64> {
    if time.is_finite() {
        Ok(time)
    } else {
        Err(PyValueError::new_err("time must be a number of seconds"))
    }
}
