//! `plate.Tracker`: frames from any source in, a record for each vehicle out.

use plate_bindings::{TrackerOptions, Vehicle};
use plate_pipeline::DEFAULT_PATIENCE;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::array::{Array, Order};
use crate::{PictureError, Reader};

/// Follows the plates in the frames of one video, and gives one record for each vehicle.
///
/// A vehicle needs the threshold of `reader`, and is given once its plate has been out of sight for
/// `patience` seconds. With `eager` it is given as soon as it is sure, and with `refused` even if it is not read.
#[pyclass(module = "plate")]
pub struct Tracker {
    tracker: plate_bindings::Tracker,
}

#[pymethods]
impl Tracker {
    #[new]
    #[pyo3(signature = (reader = None, *, patience = DEFAULT_PATIENCE, eager = false, refused = false))]
    fn new(reader: Option<&Reader>, patience: f64, eager: bool, refused: bool) -> PyResult<Self> {
        let reader = reader.map_or_else(Default::default, |reader| reader.reader.clone());
        let options = TrackerOptions { patience, eager, refused };
        Ok(Self { tracker: plate_bindings::Tracker::new(&reader, options).map_err(invalid)? })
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
        let not_pixels =
            || PyTypeError::new_err("expected a frame as an array of 2 or 3 dimensions");
        let buffer = PyUntypedBuffer::get(frame).map_err(|_| not_pixels())?;
        let array = Array::new(py, &buffer, order.map(Order::named).transpose()?)?;
        let frame = array.frame().ok_or_else(not_pixels)?;
        let frame = frame.map_err(|error| PictureError::new_err(error.to_string()))?;
        let vehicles = py.detach(|| self.tracker.update(time, &frame, None)).map_err(invalid)?;
        records(py, &vehicles)
    }

    /// Says that it is `time` and no frame has come, and returns the records that have become due.
    ///
    /// A vehicle that is still there when frames come again is not given twice.
    fn wait<'py>(&mut self, py: Python<'py>, time: f64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let vehicles = self.tracker.wait(time).map_err(invalid)?;
        records(py, &vehicles)
    }

    /// Ends the video, and returns the records of the vehicles still in view. Another video may follow.
    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let vehicles = self.tracker.finish();
        records(py, &vehicles)
    }
}

fn records<'py>(py: Python<'py>, vehicles: &[Vehicle]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    vehicles.iter().map(|vehicle| record(py, vehicle)).collect()
}

/// Going through JSON keeps the record the same as the command's.
fn record<'py>(py: Python<'py>, vehicle: &Vehicle) -> PyResult<Bound<'py, PyAny>> {
    let record = py.import("json")?.call_method1("loads", (vehicle.json(),))?;
    record.set_item("crop", PyBytes::new(py, &vehicle.crop))?;
    Ok(record)
}

fn invalid(error: plate_bindings::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}
