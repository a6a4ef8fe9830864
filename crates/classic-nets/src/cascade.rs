use bp_core::random::rand::Rng;
use bp_core::random::seeded;
use bp_core::{
    Activation, Layer, Loss, ModelFile, Network, Optimizer, Pass, Rprop, SoftmaxCrossEntropy,
    SquaredError, softmax,
};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use crate::Error;
use crate::codebook::BLOCK_ROWS;
use crate::error::{all_finite, check_inputs, check_pairs, is_bit, setting, stored};
use crate::linear::{is_layer, largest, layer, shuffled};

/// With fewer held-out rows than this, a score on classes is too noisy, so none are held out.
const MIN_HELD_FOR_CLASSES: usize = 50;
/// Growth stops after this many units that do not improve the held-out error.
const PATIENT_UNITS: usize = 12;
/// A phase ends after this many epochs that together improve its score by less than [`STALL`].
const PATIENT_EPOCHS: usize = 12;
const STALL: f32 = 0.01;

/// What the outputs of a [`Cascade`] net stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CascadeOutputs {
    /// The probabilities of classes, learnt from one-hot targets of two or more columns.
    Classes,
    /// Numbers, best scaled to about -1 to 1.
    Values,
}

/// How a [`Cascade`] net is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CascadeSettings {
    /// What the outputs stand for. `None` takes one-hot targets for classes, and any others for values.
    pub outputs: Option<CascadeOutputs>,
    /// The most hidden units, up to 1,000.
    pub max_hidden: usize,
    /// The candidates trained for each hidden unit.
    pub candidates: usize,
    /// The most epochs in each phase, of candidates or of outputs.
    pub epochs: usize,
    /// A penalty on the candidates' squared weights, which keeps units smooth.
    /// `None` takes 0.03 for classes and 2 for values.
    pub decay: Option<f32>,
    /// The share of the rows that is not learnt from, and picks the number of units to keep.
    /// For classes it applies only if it makes 50 rows.
    pub hold_out: f32,
    /// Seeds the candidates and the choice of rows.
    pub seed: u64,
}

impl Default for CascadeSettings {
    fn default() -> Self {
        Self {
            outputs: None,
            max_hidden: 60,
            candidates: 16,
            epochs: 200,
            decay: None,
            hold_out: 0.15,
            seed: 0,
        }
    }
}

/// Cascade-correlation: a net that grows one frozen tanh unit at a time, each fed by the inputs and
/// all the earlier units. Both phases train by Rprop. Scale the columns first.
#[derive(Clone, Debug, PartialEq)]
pub struct Cascade {
    pub(crate) units: Vec<Unit>,
    /// Fed by the inputs and then the units.
    pub(crate) output: Network,
    pub(crate) outputs: CascadeOutputs,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unit {
    pub weights: Array1<f32>,
    pub bias: f32,
}

impl Cascade {
    /// Adds units until every class is right, the held-out error stops falling, or the limit is reached.
    pub fn fit(
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &CascadeSettings,
    ) -> Result<Self, Error> {
        check_pairs(inputs, targets)?;
        setting(
            (1..=1024).contains(&settings.candidates),
            "the candidates must be from 1 to 1024",
        )?;
        setting(settings.max_hidden <= 1000, "a cascade net has at most 1000 hidden units")?;
        setting(settings.epochs > 0, "the epochs must be 1 or more")?;
        setting((0.0..=0.5).contains(&settings.hold_out), "the hold-out must be from 0 to 0.5")?;
        let outputs = output_kind(targets, settings.outputs)?;
        let decay =
            settings.decay.unwrap_or(if outputs == CascadeOutputs::Classes { 0.03 } else { 2.0 });
        setting(decay >= 0.0, "the decay must be 0 or more")?;
        let mut rng = seeded(settings.seed);
        let rows = shuffled(inputs.nrows(), &mut rng);
        let count = (settings.hold_out * rows.len() as f32) as usize;
        let too_few = outputs == CascadeOutputs::Classes && count < MIN_HELD_FOR_CLASSES;
        let (held, fitted) = rows.split_at(if too_few { 0 } else { count });
        let [mut held, mut fitted] = [held, fitted].map(|rows| Rows::new(inputs, targets, rows));

        let zeros = Array2::zeros((inputs.ncols(), targets.ncols()));
        let output = layer(zeros.view(), zeros.row(0), Activation::Linear)?;
        let mut net = Self { units: Vec::new(), output, outputs };
        let mut best = (f32::INFINITY, net.clone());
        loop {
            net.train_outputs(&fitted, settings.epochs)?;
            let error = (net.answer(held.features.view())? - &held.targets).pow2().sum();
            if error <= best.0 {
                best = (error, net.clone());
            }
            let answers = net.answer(fitted.features.view())?;
            let stale = net.units.len() >= best.1.units.len() + PATIENT_UNITS;
            if stale
                || net.units.len() >= settings.max_hidden
                || net.solves(&answers, &fitted.targets)
            {
                return if best.0.is_finite() { Ok(best.1) } else { Err(Error::Diverged) };
            }
            let unit = recruit(&fitted, answers - &fitted.targets, settings, decay, rng.random())?;
            held.extend(&unit);
            fitted.extend(&unit);
            net.install(unit)?;
        }
    }

    /// The probabilities of the classes, or the values, for each row.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let width = self.output.input().size();
        check_inputs(inputs, width - self.units.len())?;
        let mut outputs = Array2::zeros((inputs.nrows(), self.output.output().size()));
        let blocks = inputs.axis_chunks_iter(Axis(0), BLOCK_ROWS);
        for (block, mut outputs) in blocks.zip(outputs.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS)) {
            let mut features = Array2::zeros((block.nrows(), width));
            features.slice_mut(s![.., ..block.ncols()]).assign(&block);
            for unit in &self.units {
                let column = unit.outputs(features.view());
                features.column_mut(unit.weights.len()).assign(&column);
            }
            outputs.assign(&self.answer(features.view())?);
        }
        Ok(outputs)
    }

    /// The number of hidden units.
    pub fn hidden(&self) -> usize {
        self.units.len()
    }

    fn answer(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let mut answers = self.output.predict(features)?;
        if self.outputs == CascadeOutputs::Classes {
            answers.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(softmax);
        }
        Ok(answers)
    }

    /// Whether every row has the right class, or a value that rounding could explain.
    fn solves(&self, answers: &Array2<f32>, targets: &Array2<f32>) -> bool {
        let mut rows = answers.rows().into_iter().zip(targets.rows());
        match self.outputs {
            CascadeOutputs::Classes => rows.all(|(answer, target)| answer[largest(target)] > 0.6),
            CascadeOutputs::Values => {
                (answers - targets).pow2().sum() <= 1e-9 * targets.pow2().sum()
            }
        }
    }

    /// Joins a unit to the outputs with weights of 0.
    fn install(&mut self, unit: Unit) -> Result<(), Error> {
        let mut weights = Array2::zeros((unit.weights.len() + 1, self.output.output().size()));
        weights.slice_mut(s![..-1, ..]).assign(&self.output.weights(0));
        self.output = layer(weights.view(), self.output.biases(0), Activation::Linear)?;
        self.units.push(unit);
        Ok(())
    }

    fn train_outputs(&mut self, rows: &Rows, epochs: usize) -> Result<(), Error> {
        let loss: &dyn Loss = match self.outputs {
            CascadeOutputs::Classes => &SoftmaxCrossEntropy,
            CascadeOutputs::Values => &SquaredError,
        };
        let targets = flat(&rows.targets);
        let count = rows.targets.ncols();
        let score = |outputs: &[f32], output_gradient: &mut [f32]| {
            let samples = outputs
                .chunks(count)
                .zip(targets.chunks(count))
                .zip(output_gradient.chunks_mut(count));
            samples
                .map(|((outputs, targets), output_gradient)| {
                    loss.evaluate(outputs, targets, output_gradient)
                })
                .sum()
        };
        self.output = descend(self.output.clone(), &rows.features, epochs, 0.0, score)?;
        Ok(())
    }
}

fn output_kind(
    targets: ArrayView2<f32>,
    asked: Option<CascadeOutputs>,
) -> Result<CascadeOutputs, Error> {
    let bits = targets.iter().copied().all(is_bit);
    let one_hot =
        bits && targets.ncols() > 1 && targets.sum_axis(Axis(1)).iter().all(|&sum| sum == 1.0);
    let rule = "classes need one-hot targets of two or more columns";
    setting(one_hot || asked != Some(CascadeOutputs::Classes), rule)?;
    Ok(asked.unwrap_or(if one_hot { CascadeOutputs::Classes } else { CascadeOutputs::Values }))
}

impl Unit {
    /// Reads as many of the first columns as it has weights.
    fn outputs(&self, features: ArrayView2<f32>) -> Array1<f32> {
        let sums = features.slice(s![.., ..self.weights.len()]).dot(&self.weights);
        sums.mapv_into(|sum| (sum + self.bias).tanh())
    }
}

/// Samples, with the outputs of the frozen units after their inputs.
struct Rows {
    features: Array2<f32>,
    targets: Array2<f32>,
}

impl Rows {
    fn new(inputs: ArrayView2<f32>, targets: ArrayView2<f32>, rows: &[usize]) -> Self {
        let select = |all: ArrayView2<f32>| {
            Array2::from_shape_fn((rows.len(), all.ncols()), |(row, column)| {
                all[[rows[row], column]]
            })
        };
        Self { features: select(inputs), targets: select(targets) }
    }

    fn extend(&mut self, unit: &Unit) {
        let mut features = Array2::zeros((self.features.nrows(), self.features.ncols() + 1));
        features.slice_mut(s![.., ..-1]).assign(&self.features);
        features.column_mut(self.features.ncols()).assign(&unit.outputs(self.features.view()));
        self.features = features;
    }
}

/// Trains a pool of candidates, and returns the one that covaries most with the residuals.
fn recruit(
    rows: &Rows,
    residuals: Array2<f32>,
    settings: &CascadeSettings,
    decay: f32,
    seed: u64,
) -> Result<Unit, Error> {
    let residuals = &residuals - residuals.sum_axis(Axis(0)) / residuals.nrows() as f32;
    // Normalising the residuals keeps the weight decay equally strong as the errors shrink.
    let residuals =
        &residuals / (residuals.pow2().sum() / residuals.nrows() as f32).sqrt().max(1e-20);
    let shape = (residuals.nrows(), settings.candidates);
    // With centred residuals, these sums of products are the covariances.
    let covariances = |outputs: ArrayView2<f32>| residuals.t().dot(&outputs);
    let score = |outputs: &[f32], output_gradient: &mut [f32]| {
        let covariances =
            covariances(aview1(outputs).into_shape_with_order(shape).expect("a row a sample"));
        output_gradient
            .copy_from_slice(flat(&residuals.dot(&covariances.mapv(|value| -value.signum()))));
        -covariances.abs().sum()
    };
    let pool = Network::new(
        rows.features.ncols(),
        &[Layer::dense(settings.candidates, Activation::Tanh)],
        seed,
    )?;
    let pool = descend(pool, &rows.features, settings.epochs, decay, score)?;
    let winner =
        largest(&covariances(pool.predict(rows.features.view())?.view()).abs().sum_axis(Axis(0)));
    Ok(Unit { weights: pool.weights(0).column(winner).to_owned(), bias: pool.biases(0)[winner] })
}

/// Lowers `score`, which also writes its gradient at the outputs, and returns the best layer seen.
fn descend(
    mut layer: Network,
    features: &Array2<f32>,
    epochs: usize,
    decay: f32,
    score: impl Fn(&[f32], &mut [f32]) -> f32,
) -> Result<Network, Error> {
    let mut rule = Rprop::default();
    let mut pass = Pass::default();
    let mut output_gradient = vec![0.0; features.nrows() * layer.output().size()];
    let mut gradient = vec![0.0; layer.parameters().len()];
    let mut best = (f32::INFINITY, layer.clone());
    let mut history = Vec::new();
    for epoch in 0..epochs {
        let penalty = 0.5 * decay * layer.weights(0).pow2().sum();
        let value = penalty
            + score(layer.forward_training(flat(features), &mut pass)?, &mut output_gradient);
        if value < best.0 {
            best = (value, layer.clone());
        }
        history.push(best.0);
        // Rprop spends its first epochs adapting its step sizes, so they do not count as a stall.
        if epoch >= 2 * PATIENT_EPOCHS
            && history[epoch - PATIENT_EPOCHS] - best.0 <= STALL * best.0.abs()
        {
            break;
        }
        gradient.fill(0.0);
        for place in layer.weight_ranges().flatten() {
            gradient[place] = decay * layer.parameters()[place];
        }
        layer.backward(flat(features), &output_gradient, &mut pass, &mut gradient)?;
        rule.step(layer.parameters_mut(), &gradient);
    }
    Ok(best.1)
}

fn flat(rows: &Array2<f32>) -> &[f32] {
    rows.as_slice().expect("the array was made row by row")
}

impl ModelFile for Cascade {
    const KIND: &'static str = "cascade-correlation net";

    fn validate(&self) -> Result<(), String> {
        let inputs = self.output.input().size().saturating_sub(self.units.len());
        let valid = |(unit, width): (&Unit, usize)| {
            unit.weights.len() == width && all_finite(&unit.weights) && unit.bias.is_finite()
        };
        stored(
            is_layer(&self.output, Activation::Linear)
                && inputs > 0
                && self.units.iter().zip(inputs..).all(valid),
        )
    }
}
