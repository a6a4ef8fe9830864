use bp_core::random::rand::Rng;
use bp_core::random::{Random, seeded};
use bp_core::{AdamW, ModelFile, Optimizer};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, s};

use crate::Error;
use crate::error::{
    all_finite, check_inputs, check_samples, check_values, is_bit, is_positive, is_symmetric,
    same_size, setting, still_finite, stored,
};

const MAX_UNITS: usize = 4000;
/// Samples clamped, and chains running free, in each update.
const BATCH: usize = 32;
/// Sweeps of the hidden units that follow the clamping of a sample.
const CLAMPED_SWEEPS: usize = 3;
/// Sweeps over which the temperature falls to the one asked for.
const COOLING_SWEEPS: usize = 50;
/// Sweeps over which [`Boltzmann::predict`] averages.
const MEASURED_SWEEPS: usize = 200;

/// How a [`Boltzmann`] machine is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoltzmannSettings {
    /// Units beyond those that the data clamps.
    pub hidden: usize,
    /// Changes of the weights, each from 32 samples.
    pub updates: usize,
    /// Adam's first rate, which falls to 0.
    pub rate: f32,
    /// Seeds the weights, and the units' choices in training and after it.
    pub seed: u64,
}

impl Default for BoltzmannSettings {
    fn default() -> Self {
        Self { hidden: 16, updates: 4000, rate: 0.03, seed: 0 }
    }
}

/// Stochastic units of 0 or 1, all joined, whose states occur in proportion to exp(-energy / T).
#[derive(Clone, Debug, PartialEq)]
pub struct Boltzmann {
    pub(crate) weights: Array2<f32>,
    pub(crate) biases: Array1<f32>,
    pub(crate) visible: usize,
    pub(crate) seed: u64,
}

impl Boltzmann {
    /// A machine with no hidden units, and these symmetric weights with a zero diagonal.
    pub fn new(weights: Array2<f32>, biases: Array1<f32>, seed: u64) -> Result<Self, Error> {
        let weights = weights.as_standard_layout().into_owned();
        let machine = Self { visible: biases.len(), weights, biases, seed };
        let rule =
            "the weights must be finite and symmetric, with a zero diagonal and a bias a row";
        setting(machine.validate().is_ok(), rule)?;
        Ok(machine)
    }

    /// Learns the distribution of rows of 0 and 1, at a temperature of 1.
    pub fn fit(patterns: ArrayView2<f32>, settings: &BoltzmannSettings) -> Result<Self, Error> {
        check_samples(patterns)?;
        check_values(patterns, "0 or 1", is_bit)?;
        let visible = patterns.ncols();
        let units = visible.saturating_add(settings.hidden);
        setting(units <= MAX_UNITS, "a Boltzmann machine has at most 4000 units")?;
        setting(is_positive(settings.rate), "the rate must be above 0")?;
        let mut rng = seeded(settings.seed);

        // The centring trick of Montavon and Müller: subtracting these means from the states keeps the
        // weights from acting as biases, which makes learning far more stable.
        let mut means = Array1::from_elem(units, 0.5);
        for (mean, column) in means.iter_mut().zip(patterns.columns()) {
            *mean = (column.sum() + 0.5) / (column.len() + 1) as f32;
        }
        let mut centred_biases = means.mapv(|mean: f32| (mean / (1.0 - mean)).ln());
        let noise = Array2::from_shape_simple_fn((units, units), || rng.random_range(-1.0..1.0))
            / (units as f32).sqrt();
        let mut weights = (&noise + &noise.t()).as_standard_layout().into_owned();
        weights.diag_mut().fill(0.0);
        let biases = &centred_biases - weights.dot(&means);
        let mut machine = Self { weights, biases, visible, seed: settings.seed };

        let all: Vec<_> = (0..units).collect();
        let mut free = Array2::from_shape_fn((BATCH, units), |(_, unit)| {
            f32::from(rng.random::<f32>() < means[unit])
        });
        let mut clamped = free.clone();
        let mut weight_rule = AdamW::new(0.0);
        let mut bias_rule = AdamW::new(0.0);
        for update in 0..settings.updates {
            for mut state in clamped.rows_mut() {
                let pattern = patterns.row(rng.random_range(0..patterns.nrows()));
                state.slice_mut(s![..visible]).assign(&pattern);
                for _ in 0..CLAMPED_SWEEPS {
                    machine.sweep(state.view_mut(), &all[visible..], 1.0, &mut rng);
                }
            }
            for state in free.rows_mut() {
                machine.sweep(state, &all, 1.0, &mut rng);
            }
            let clamped = &clamped - &means;
            let free = &free - &means;
            let excess = free.t().dot(&free) - clamped.t().dot(&clamped);
            let gradient: Vec<_> = (excess.indexed_iter())
                .map(|((one, other), both)| f32::from(one != other) * (both + excess[[other, one]]))
                .collect();
            let rate = settings.rate * (1.0 - update as f32 / settings.updates as f32);
            // A unit's input sums many weights, so each must move less in a large machine.
            weight_rule.rate = rate * (64.0 / units as f32).min(1.0);
            bias_rule.rate = rate;
            weight_rule.step(machine.weights.as_slice_mut().unwrap_or_default(), &gradient);
            let gradient = (free - clamped).sum_axis(Axis(0)).to_vec();
            bias_rule.step(centred_biases.as_slice_mut().unwrap_or_default(), &gradient);
            machine.biases = &centred_biases - machine.weights.dot(&means);
        }
        still_finite(machine.weights.iter().chain(&machine.biases))?;
        Ok(machine)
    }

    /// Completes rows of 0, 1 and NaN: each NaN becomes the probability that its unit is on.
    pub fn predict(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        same_size("input columns", self.visible, rows.ncols())?;
        check_values(rows, "0, 1 or NaN", |value| is_bit(value) || value.is_nan())?;
        let mut completed = rows.to_owned();
        for mut row in completed.rows_mut() {
            let mut rng = seeded(self.seed);
            let unknown = |&unit: &usize| row.get(unit).is_none_or(|value| value.is_nan());
            let free: Vec<_> = (0..self.biases.len()).filter(unknown).collect();
            let mut state = Array1::zeros(self.biases.len());
            state.slice_mut(s![..self.visible]).assign(&row.mapv(|value| f32::from(value == 1.0)));
            self.cool(state.view_mut(), &free, 1.0, &mut rng);
            row.mapv_inplace(|value| f32::from(value == 1.0));
            for _ in 0..MEASURED_SWEEPS {
                self.sweep(state.view_mut(), &free, 1.0, &mut rng);
                for &unit in free.iter().take_while(|&&unit| unit < self.visible) {
                    row[unit] += self.chance(state.view(), unit, 1.0) / MEASURED_SWEEPS as f32;
                }
            }
        }
        Ok(completed.mapv_into(|chance| chance.min(1.0)))
    }

    /// The visible units of `count` independent runs, each annealed down to `temperature`.
    ///
    /// A temperature of 1 gives the learnt distribution, and a low one the states of least energy.
    pub fn sample(&self, count: usize, temperature: f32, seed: u64) -> Result<Array2<f32>, Error> {
        setting(is_positive(temperature), "the temperature must be above 0")?;
        let all = Vec::from_iter(0..self.biases.len());
        let mut rng = seeded(seed);
        let mut samples = Array2::zeros((count, self.visible));
        for mut sample in samples.rows_mut() {
            let mut state = Array1::from_shape_fn(all.len(), |_| f32::from(rng.random_bool(0.5)));
            self.cool(state.view_mut(), &all, temperature, &mut rng);
            sample.assign(&state.slice(s![..self.visible]));
        }
        Ok(samples)
    }

    /// The energy of a state of all the units, the visible ones first.
    pub fn energy(&self, state: ArrayView1<f32>) -> Result<f32, Error> {
        check_inputs(state.insert_axis(Axis(0)), self.biases.len())?;
        Ok(-state.dot(&(0.5 * self.weights.dot(&state) + &self.biases)))
    }

    fn chance(&self, state: ArrayView1<f32>, unit: usize, temperature: f32) -> f32 {
        let input = self.weights.row(unit).dot(&state) + self.biases[unit];
        1.0 / (1.0 + (-input / temperature).exp())
    }

    fn sweep(
        &self,
        mut state: ArrayViewMut1<f32>,
        free: &[usize],
        temperature: f32,
        rng: &mut Random,
    ) {
        for &unit in free {
            let chance = self.chance(state.view(), unit, temperature);
            state[unit] = f32::from(rng.random::<f32>() < chance);
        }
    }

    /// Falls from a high temperature to `last`, and stays there for a fifth of the sweeps.
    fn cool(&self, mut state: ArrayViewMut1<f32>, free: &[usize], last: f32, rng: &mut Random) {
        let first = last.max(4.0);
        for sweep in 0..COOLING_SWEEPS {
            let done = (1.25 * sweep as f32 / COOLING_SWEEPS as f32).min(1.0);
            self.sweep(state.view_mut(), free, first * (last / first).powf(done), rng);
        }
    }
}

impl ModelFile for Boltzmann {
    const KIND: &'static str = "Boltzmann machine";

    fn validate(&self) -> Result<(), String> {
        stored(
            is_symmetric(&self.weights)
                && self.weights.nrows() == self.biases.len()
                && all_finite(&self.biases)
                && (1..=self.biases.len()).contains(&self.visible),
        )
    }
}
