//! The reader's options, from keyword arguments.

use plate_pipeline::{OptionError, Options, Region, Rotation};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Each option takes the text that the command takes, or the Python value for it.
pub fn parse(keywords: &Bound<'_, PyDict>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in keywords {
        match (name.extract()?, value.extract::<&str>()) {
            ("home" | "region" | "min_width" | "rotate", _) if value.is_none() => {}
            (name @ ("home" | "region"), Ok(text)) => options.set(name, text).map_err(invalid)?,
            ("home", _) => {
                for home in value.extract::<Vec<String>>()? {
                    options.set("home", &home).map_err(invalid)?;
                }
            }
            ("region", _) => {
                let corners =
                    value.extract::<Vec<[f32; 2]>>().ok().filter(|corners| corners.len() > 2);
                let numbers = corners
                    .map_or_else(|| value.extract(), |corners| Ok(corners.into_flattened()))?;
                options.region = Some(Region::new(&numbers).map_err(invalid)?);
            }
            ("min_width", _) => options.min_width = Some(value.extract()?),
            ("rotate", _) => {
                let degrees = value.extract::<i64>()?.try_into().ok();
                options.rotate = Some(
                    degrees
                        .and_then(Rotation::from_degrees)
                        .ok_or_else(|| invalid(OptionError::Rotate))?,
                );
            }
            (name, _) => {
                return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
            }
        }
    }
    Ok(options)
}

pub fn invalid(error: OptionError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
