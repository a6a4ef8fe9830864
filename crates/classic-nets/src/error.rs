use ndarray::{Array2, ArrayView2};

/// The largest size of a value in the data. Sums of squares then stay within `f32`.
const MAX_VALUE: f32 = 1e15;

/// Why a net could not be fitted or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is too little to learn from.
    #[error("too few {what}: found {found}, and at least {needed} needed")]
    TooFew {
        /// What was counted.
        what: &'static str,
        /// The count given.
        found: usize,
        /// The least that will do.
        needed: usize,
    },
    /// The data holds a value that the net cannot take.
    #[error("row {}, column {} holds {value:?}, where {expected} is needed", row + 1, column + 1)]
    Value {
        /// The row, counted from 0.
        row: usize,
        /// The column, counted from 0.
        column: usize,
        /// The value there.
        value: f32,
        /// What the net takes.
        expected: &'static str,
    },
    /// A setting is out of its range.
    #[error("invalid setting: {0}")]
    Setting(&'static str),
    /// An ART net has used all the categories that it may have.
    #[error("the data needs more than {0} categories: lower the vigilance")]
    TooManyCategories(usize),
    /// Training gave no usable weights.
    #[error("training gave no finite weights: scale the data, or change the rate or the ridge")]
    Diverged,
    /// An array does not fit the net, or the net is too large.
    #[error(transparent)]
    Core(#[from] bp_core::Error),
}

pub(crate) fn setting(valid: bool, rule: &'static str) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Setting(rule)) }
}

pub(crate) fn is_positive(value: f32) -> bool {
    value > 0.0 && value.is_finite()
}

pub(crate) fn is_bit(value: f32) -> bool {
    value == 0.0 || value == 1.0
}

/// Whether these are finite weights between units, the same both ways and none from a unit to itself.
pub(crate) fn is_symmetric(weights: &Array2<f32>) -> bool {
    !weights.is_empty()
        && weights == weights.t()
        && all_finite(weights)
        && weights.diag().iter().all(|&weight| weight == 0.0)
}

pub(crate) fn all_finite<'a>(values: impl IntoIterator<Item = &'a f32>) -> bool {
    values.into_iter().all(|value| value.is_finite())
}

pub(crate) fn still_finite<'a>(weights: impl IntoIterator<Item = &'a f32>) -> Result<(), Error> {
    if all_finite(weights) { Ok(()) } else { Err(Error::Diverged) }
}

pub(crate) fn at_least(what: &'static str, needed: usize, found: usize) -> Result<(), Error> {
    if found >= needed { Ok(()) } else { Err(Error::TooFew { what, found, needed }) }
}

pub(crate) fn same_size(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(bp_core::Error::Size { what, expected, found })? }
}

pub(crate) fn check_values(
    data: ArrayView2<f32>,
    expected: &'static str,
    valid: impl Fn(f32) -> bool,
) -> Result<(), Error> {
    if data.fold(true, |all, &value| all & valid(value)) {
        return Ok(());
    }
    let fault = data.indexed_iter().find(|&(_, &value)| !valid(value));
    fault.map_or(Ok(()), |((row, column), &value)| {
        Err(Error::Value { row, column, value, expected })
    })
}

/// Checks the rows given to a net of `width` inputs.
pub(crate) fn check_inputs(inputs: ArrayView2<f32>, width: usize) -> Result<(), Error> {
    same_size("input columns", width, inputs.ncols())?;
    check_values(inputs, "a number from -1e15 to 1e15", |value| value.abs() <= MAX_VALUE)
}

/// Checks data to learn from.
pub(crate) fn check_samples(samples: ArrayView2<f32>) -> Result<(), Error> {
    at_least("rows", 1, samples.nrows())?;
    at_least("columns", 1, samples.ncols())?;
    check_inputs(samples, samples.ncols())
}

/// Checks inputs and targets to learn from.
pub(crate) fn check_pairs(inputs: ArrayView2<f32>, targets: ArrayView2<f32>) -> Result<(), Error> {
    check_samples(inputs)?;
    same_size("target rows", inputs.nrows(), targets.nrows())?;
    check_samples(targets)
}

/// The result of a [`ModelFile::validate`](bp_core::ModelFile::validate).
pub(crate) fn stored(valid: bool) -> Result<(), String> {
    if valid { Ok(()) } else { Err("its parts do not fit together, or are out of range".into()) }
}
