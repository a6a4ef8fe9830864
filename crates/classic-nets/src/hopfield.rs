use bp_core::ModelFile;
use bp_core::random::seeded;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, s};

use crate::Error;
use crate::error::{check_inputs, check_samples, is_symmetric, setting, stored};
use crate::linear::{bipolar, shuffled};

/// The weights of this many units just fit a model file.
const MAX_UNITS: usize = 8000;

/// Recall converges long before this, unless rounding makes a unit oscillate.
const MAX_SWEEPS: usize = 200;

/// How patterns become the weights of a [`Hopfield`] net of N units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HopfieldRule {
    /// The sum of the patterns' outer products. It holds up to 0.138 N unrelated patterns.
    #[default]
    Hebb,
    /// The projection onto the patterns. It holds more, and those that resemble each other, as pictures do.
    Projection,
}

/// How a [`Hopfield`] net is fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HopfieldSettings {
    /// The storage rule.
    pub rule: HopfieldRule,
    /// Seeds the order in which units update.
    pub seed: u64,
}

/// A memory that settles from a damaged pattern into the stored one.
///
/// Units are 1 or -1. Any value above 0 is read as 1, and any other as -1.
#[derive(Clone, Debug, PartialEq)]
pub struct Hopfield {
    /// N times the weights, so that Hebb's are whole numbers and ties are exact.
    pub(crate) couplings: Array2<f32>,
    pub(crate) seed: u64,
}

impl Hopfield {
    /// Stores each row of `patterns`.
    pub fn fit(patterns: ArrayView2<f32>, settings: &HopfieldSettings) -> Result<Self, Error> {
        check_samples(patterns)?;
        setting(patterns.ncols() <= MAX_UNITS, "a Hopfield net has at most 8000 units")?;
        let patterns = match settings.rule {
            HopfieldRule::Hebb => patterns.mapv(bipolar),
            HopfieldRule::Projection => orthogonal(patterns),
        };
        let mut couplings = patterns.t().dot(&patterns).as_standard_layout().into_owned();
        for unit in 0..couplings.nrows() {
            couplings[[unit, unit]] = 0.0;
            // Rounding must not break the symmetry that makes the energy fall.
            (0..unit).for_each(|other| couplings[[other, unit]] = couplings[[unit, other]]);
        }
        Ok(Self { couplings, seed: settings.seed })
    }

    /// The state that each row settles into.
    pub fn predict(&self, probes: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        check_inputs(probes, self.couplings.nrows())?;
        let mut states = probes.mapv(bipolar);
        states.rows_mut().into_iter().for_each(|state| self.settle(state, |_| {}));
        Ok(states)
    }

    /// The state that `probe` settles into. `watch` sees it after each change of a unit.
    pub fn recall(
        &self,
        probe: ArrayView1<f32>,
        watch: impl FnMut(ArrayView1<f32>),
    ) -> Result<Array1<f32>, Error> {
        check_inputs(probe.insert_axis(Axis(0)), self.couplings.nrows())?;
        let mut state = probe.mapv(bipolar);
        self.settle(state.view_mut(), watch);
        Ok(state)
    }

    /// The energy -s'Ws / 2 of a state, which recall never raises.
    pub fn energy(&self, state: ArrayView1<f32>) -> Result<f32, Error> {
        check_inputs(state.insert_axis(Axis(0)), self.couplings.nrows())?;
        let state = state.mapv(bipolar);
        Ok(-0.5 * state.dot(&self.couplings.dot(&state)) / state.len() as f32)
    }

    /// The weights between the units.
    pub fn weights(&self) -> Array2<f32> {
        &self.couplings / self.couplings.nrows() as f32
    }

    fn settle(&self, mut state: ArrayViewMut1<f32>, mut watch: impl FnMut(ArrayView1<f32>)) {
        let mut fields = self.couplings.dot(&state);
        let mut rng = seeded(self.seed);
        for _ in 0..MAX_SWEEPS {
            let mut settled = true;
            for unit in shuffled(state.len(), &mut rng) {
                if fields[unit] * state[unit] < 0.0 {
                    state[unit] = -state[unit];
                    fields.scaled_add(2.0 * state[unit], &self.couplings.row(unit));
                    settled = false;
                    watch(state.view());
                }
            }
            if settled {
                break;
            }
        }
    }
}

/// Orthogonal rows, each as long as a pattern, that span the patterns (Gram-Schmidt).
fn orthogonal(patterns: ArrayView2<f32>) -> Array2<f32> {
    let units = patterns.ncols();
    let mut basis = Array2::<f64>::zeros((patterns.nrows().min(units), units));
    let mut rank = 0;
    for pattern in patterns.rows() {
        let mut rest = pattern.mapv(|value| f64::from(bipolar(value)));
        for axis in basis.slice(s![..rank, ..]).rows() {
            let along = axis.dot(&rest);
            rest.scaled_add(-along, &axis);
        }
        let length = rest.dot(&rest).sqrt();
        if length > 1e-6 && rank < basis.nrows() {
            basis.row_mut(rank).assign(&(rest / length));
            rank += 1;
        }
    }
    basis.mapv(|value| (value * (units as f64).sqrt()) as f32)
}

impl ModelFile for Hopfield {
    const KIND: &'static str = "Hopfield net";

    fn validate(&self) -> Result<(), String> {
        stored(is_symmetric(&self.couplings))
    }
}
