//! The native part of the Python package `plate`.

mod array;
mod options;
mod tracker;

use std::io;
use std::path::{Path, PathBuf};

use bp_core::file::{self, FormatError};
use plate_bindings::NAMELESS;
use plate_pipeline::{DEFAULT_THRESHOLD, Record, Report, path_text};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyString};

use self::array::{Array, Order};

pyo3::create_exception!(
    plate,
    PictureError,
    PyValueError,
    "The input is not a picture, or is damaged or too large."
);

/// What `pickle` calls to make a reader again, and the arguments: the model and the threshold.
type Reduction<'py> = (Bound<'py, PyAny>, (Py<PyAny>, f64));

/// Reads the plates in pictures. One reader serves any number of threads, and it pickles.
///
/// `model` is "default", "classic", or the path or bytes of a file made by `plate train`.
/// A plate whose confidence is below `threshold` is refused. `home`, `region`, `min_width` and
/// `rotate` are the options of `plate read` that have those names.
#[pyclass(frozen, module = "plate")]
struct Reader {
    reader: plate_pipeline::Reader,
    /// The name or the bytes, and never a path, which another machine may lack.
    model: Py<PyAny>,
    /// The confidence below which a plate is refused.
    #[pyo3(get)]
    threshold: f64,
    /// The options as they were given.
    options: Py<PyDict>,
}

#[pymethods]
impl Reader {
    #[new]
    #[pyo3(signature = (model = None, threshold = default_threshold(), **options))]
    fn new<'py>(
        py: Python<'py>,
        model: Option<Bound<'py, PyAny>>,
        threshold: f64,
        options: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        if !(0.0..=1.0).contains(&threshold) {
            return Err(PyValueError::new_err("the threshold must be from 0 to 1, such as 0.9"));
        }
        let model = model.unwrap_or_else(|| PyString::new(py, "default").into_any());
        let builtin = model.extract().ok().and_then(plate_pipeline::Reader::builtin);
        let (reader, model) = if let Some(reader) = builtin {
            (reader, model)
        } else if let Ok(bytes) = model.cast::<PyBytes>() {
            let reader = plate_pipeline::Reader::from_bytes(bytes.as_bytes());
            (reader.map_err(|error| PyValueError::new_err(error.to_string()))?, model)
        } else {
            let loaded = file::load_with(&model.extract::<PathBuf>()?, |bytes| {
                Ok((plate_pipeline::Reader::from_bytes(bytes)?, PyBytes::new(py, bytes).into_any()))
            });
            loaded.map_err(|error| match &error.cause {
                FormatError::Io(cause) => os_error(cause, &error.path),
                _ => PyValueError::new_err(error.to_string()),
            })?
        };
        let options = options.unwrap_or_else(|| PyDict::new(py));
        let reader = reader.with_options(options::parse(&options)?).map_err(options::invalid)?;
        Ok(Self {
            options: options.unbind(),
            reader: reader.with_threshold(threshold as f32),
            model: model.unbind(),
            threshold,
        })
    }

    /// Reads a path, the bytes of a picture file, or an array of uint8, and returns its record.
    ///
    /// A colour array needs its `order`: "bgr" from OpenCV, "rgb" from most other libraries.
    /// Other threads run meanwhile, and must not write to the array.
    #[pyo3(signature = (picture, order = None))]
    fn read<'py>(
        &self,
        picture: &Bound<'py, PyAny>,
        order: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = picture.py();
        let order = order.map(Order::named).transpose()?;
        let json = if picture.is_instance_of::<PyString>() || picture.hasattr("__fspath__")? {
            let path: PathBuf = picture.extract()?;
            py.detach(|| to_json(Record::of_file(&self.reader, path)))
        } else if let Ok(buffer) = PyUntypedBuffer::get(picture) {
            let array = Array::new(py, &buffer, order)?;
            py.detach(|| to_json(self.record(&array)))
        } else {
            let found = picture.get_type().name()?;
            Err(PyTypeError::new_err(format!(
                "expected a path, bytes or a NumPy array, not {found}"
            )))
        };
        LOADS.import(py, "json", "loads")?.call1((json?,))
    }

    /// `__getnewargs_ex__` would do, but only from pickle's protocol 2.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduction<'py>> {
        let partial = py.import("functools")?.getattr("partial")?;
        let with_options = partial.call((py.get_type::<Self>(),), Some(self.options.bind(py)))?;
        Ok((with_options, (self.model.clone_ref(py), self.threshold)))
    }
}

impl Reader {
    fn record(&self, array: &Array) -> Record {
        let Some(frame) = array.frame() else {
            return Record::of_bytes(&self.reader, NAMELESS, &array.bytes);
        };
        let report = frame.map(|frame| Report::of_frame(&self.reader, &frame));
        Record { file: NAMELESS.into(), result: report.map_err(Into::into) }
    }
}

/// By way of its digits, since widening would turn 0.85 into 0.8500000238.
fn default_threshold() -> f64 {
    DEFAULT_THRESHOLD.to_string().parse().expect("a number's digits are a number")
}

/// Going through JSON keeps the record the same as the command's, and is done without the GIL.
fn to_json(record: Record) -> PyResult<String> {
    match &record.result {
        Ok(_) => Ok(serde_json::to_string(&record).expect("a record is plain data")),
        Err(plate_pipeline::PictureError::Io(error)) => Err(os_error(error, &record.file)),
        Err(error) if record.file == Path::new(NAMELESS) => {
            Err(PictureError::new_err(error.to_string()))
        }
        Err(error) => Err(PictureError::new_err(format!("{}: {error}", path_text(&record.file)))),
    }
}

/// Python picks the subclass, such as `FileNotFoundError`, from the number. Windows has
/// numbers of its own, which go last and which Python translates.
fn os_error(error: &io::Error, path: &Path) -> PyErr {
    let message = error.to_string().split(" (os error").next().map(String::from);
    let number = error.raw_os_error();
    PyOSError::new_err((number, message, path.as_os_str().to_owned(), number))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("PictureError", module.py().get_type::<PictureError>())?;
    module.add_class::<tracker::Tracker>()?;
    module.add_class::<Reader>()
}
