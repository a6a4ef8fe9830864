//! The largest tables and nets, which are refused before any work is spent on them.

use bp_core::Config;

use crate::Error;

/// The most cells that are held in memory, and the most values that they are encoded into.
pub const MAX_CELLS: usize = 1 << 29;

/// The most classes of a target.
pub const MAX_CLASSES: usize = 4096;

/// The most categories of a text input that get an input of their own. Rarer ones share none.
pub const MAX_CATEGORIES: usize = 256;

/// The most units in a hidden layer.
pub const MAX_UNITS: usize = 8192;

/// The most weights of a model. With the optimiser's state, that many still fit a model file.
pub const MAX_WEIGHTS: usize = 10_000_000;

/// Training keeps the gradient, the rule's state and the best net, and copies them into the model.
const BYTES_A_WEIGHT: usize = 80;

/// The kernels keep a layer's units in groups of this many.
const LANES: usize = 16;

/// Checks that `bytes` can be allocated now, because a failed allocation later would abort the process.
pub(crate) fn check_memory(what: &'static str, bytes: usize) -> Result<(), Error> {
    let mut probe = Vec::<u8>::new();
    let asked = probe.try_reserve_exact(bytes);
    std::hint::black_box(&probe);
    asked.map_err(|_| Error::Memory { what, bytes })
}

pub(crate) fn check_weights(weights: usize) -> Result<(), Error> {
    if weights > MAX_WEIGHTS {
        return Err(Error::TooLarge { what: "weights", limit: MAX_WEIGHTS });
    }
    check_memory("net", weights * BYTES_A_WEIGHT)
}

/// Checks dense nets from `inputs` values to each number of `outputs`.
pub(crate) fn check_nets(config: &Config, inputs: usize, outputs: &[usize]) -> Result<(), Error> {
    if config.hidden.iter().any(|&units| units > MAX_UNITS) {
        return Err(Error::TooLarge { what: "units in a layer", limit: MAX_UNITS });
    }
    let weights = |outputs: usize, lanes: usize| {
        let sizes = [&[inputs], &config.hidden[..], &[outputs]].concat();
        sizes.windows(2).map(|two| (two[0] + 1) * two[1].next_multiple_of(lanes)).sum::<usize>()
    };
    check_weights(outputs.iter().map(|&outputs| weights(outputs, LANES)).sum())?;
    match outputs.iter().map(|&outputs| weights(outputs, 1)).max() {
        // Above its own limit, the trainer has the better message.
        Some(most @ ..=bp_core::rules::LevenbergMarquardt::MAX_PARAMETERS)
            if config.rule.needs_curvature() =>
        {
            check_memory("net", 20 * most * most)
        }
        _ => Ok(()),
    }
}
