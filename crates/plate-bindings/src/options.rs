//! Options from their names, and their values as the command line takes them.

use std::str::FromStr;

use plate_pipeline::{DEFAULT_PATIENCE, DEFAULT_THRESHOLD, OptionError, Options, Reader, Rotation};

use crate::Error;

/// A reader with the bytes of a model file, or else a built-in model.
///
/// The options are `model` (`default` or `classic`), `threshold`, and those of [`Options::set`].
pub fn reader<'a>(
    model: Option<&[u8]>,
    named: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<Reader, Error> {
    let mut builtin = None;
    let mut threshold = DEFAULT_THRESHOLD;
    let mut options = Options::default();
    for (name, value) in named {
        match name {
            "model" => builtin = Some(value),
            "threshold" => threshold = parse(value, BAD_THRESHOLD)?,
            _ => options.set(name, value).map_err(|error| match error {
                OptionError::Unknown(name) => {
                    unknown(&name, "model, threshold, home, region, min-width and rotate")
                }
                error => error.into(),
            })?,
        }
    }
    if !(0.0..=1.0).contains(&threshold) {
        return Err(invalid(BAD_THRESHOLD));
    }
    let reader = match (model, builtin) {
        (Some(_), Some(_)) => return Err(invalid("give a model's bytes or its name, not both")),
        (Some(bytes), None) => Reader::from_bytes(bytes)?,
        (None, name) => Reader::builtin(name.unwrap_or("default"))
            .ok_or_else(|| invalid("model must be default or classic; pass any other as bytes"))?,
    };
    Ok(reader.with_threshold(threshold).with_options(options)?)
}

/// A frame's own turn, in degrees.
pub fn rotation(degrees: f64) -> Result<Rotation, Error> {
    let whole = Some(degrees as u32).filter(|&whole| f64::from(whole) == degrees);
    Ok(whole.and_then(Rotation::from_degrees).ok_or(OptionError::Rotate)?)
}

/// The options of a [`Tracker`](crate::Tracker), named as in `plate video`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackerOptions {
    /// The seconds for which a plate must be out of sight before its vehicle has left.
    pub patience: f64,
    /// Whether a vehicle is given as soon as it is sure, and not when it leaves.
    pub eager: bool,
    /// Whether vehicles are given whose plates were not read.
    pub refused: bool,
}

impl Default for TrackerOptions {
    fn default() -> Self {
        Self { patience: DEFAULT_PATIENCE, eager: false, refused: false }
    }
}

impl TrackerOptions {
    /// The defaults, with the named options changed.
    pub fn parse<'a>(named: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, Error> {
        let mut options = Self::default();
        for (name, value) in named {
            match name {
                "patience" => options.patience = parse(value, BAD_PATIENCE)?,
                "eager" => options.eager = parse(value, "eager must be true or false")?,
                "refused" => options.refused = parse(value, "refused must be true or false")?,
                _ => return Err(unknown(name, "patience, eager and refused")),
            }
        }
        Ok(options)
    }

    pub(crate) fn check(self) -> Result<(), Error> {
        let is_sound = self.patience > 0.0 && self.patience.is_finite();
        if is_sound { Ok(()) } else { Err(invalid(BAD_PATIENCE)) }
    }
}

const BAD_THRESHOLD: &str = "threshold must be from 0 to 1, such as 0.9";
const BAD_PATIENCE: &str = "patience must be a number of seconds above 0";

fn parse<T: FromStr>(value: &str, complaint: &str) -> Result<T, Error> {
    value.parse().map_err(|_| invalid(complaint))
}

fn unknown(name: &str, known: &str) -> Error {
    Error::Argument(format!("there is no option {name:?}; there are {known}"))
}

pub(crate) fn invalid(complaint: &str) -> Error {
    Error::Argument(complaint.into())
}
