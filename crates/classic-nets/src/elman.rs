use std::ops::Range;

use bp_core::{Activation, AdamW, Layer, ModelFile, Network, Optimizer, Pass, clip_norm};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::Error;
use crate::error::{
    check_inputs, check_pairs, is_positive, same_size, setting, still_finite, stored,
};
use crate::linear::is_layer;

/// The batch size: positions in the sequence that each update learns from.
const LANES: usize = 16;
/// Updates between checks of the held-out steps.
const CHECK_EVERY: usize = 20;
/// The most steps that are held out.
const MAX_HELD: usize = 1000;
/// Steps that fill the context before the held-out ones.
const WARM_UP: usize = 100;

/// How an [`Elman`] net is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ElmanSettings {
    /// Hidden units, which are also the context.
    pub hidden: usize,
    /// The steps that errors go back through. With 1 the context is a plain input, as Elman had it.
    pub depth: usize,
    /// Changes of the weights, each from `depth` steps at 16 places in the sequence.
    pub updates: usize,
    /// Adam's first rate, which falls to 0.
    pub rate: f32,
    /// Weight decay.
    pub decay: f32,
    /// The share of the steps, up to 1,000, that is not learnt from and picks the weights to keep.
    pub hold_out: f32,
    /// Seeds the first weights.
    pub seed: u64,
}

impl Default for ElmanSettings {
    fn default() -> Self {
        Self {
            hidden: 16,
            depth: 12,
            updates: 1000,
            rate: 0.02,
            decay: 0.01,
            hold_out: 0.2,
            seed: 0,
        }
    }
}

/// Elman's recurrent net: tanh units see the input and their own last outputs, and feed linear ones.
///
/// Rows are the steps of one sequence, scaled to about -1 to 1. For one series of any scale, use
/// [`Forecaster`](crate::Forecaster).
#[derive(Clone, Debug, PartialEq)]
pub struct Elman {
    /// From the input followed by the context, to the next context.
    pub(crate) cell: Network,
    pub(crate) readout: Network,
}

impl Elman {
    /// Learns to give each row of `targets` from the rows of `inputs` up to the same step.
    pub fn fit(
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &ElmanSettings,
    ) -> Result<Self, Error> {
        Self::fit_holding_out(inputs, targets, settings, 1.0)
    }

    /// `place` sets where the held-out steps lie, from 0 for the start to 1 for the end.
    pub(crate) fn fit_holding_out(
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &ElmanSettings,
        place: f64,
    ) -> Result<Self, Error> {
        check_pairs(inputs, targets)?;
        setting((1..=1024).contains(&settings.hidden), "an Elman net has 1 to 1024 hidden units")?;
        setting((1..=1024).contains(&settings.depth), "the depth must be from 1 to 1024")?;
        setting(is_positive(settings.rate), "the rate must be above 0")?;
        setting(settings.decay >= 0.0, "the decay must be 0 or more")?;
        setting((0.0..=0.5).contains(&settings.hold_out), "the hold-out must be from 0 to 0.5")?;
        let steps = inputs.nrows();
        let count = ((settings.hold_out * steps as f32) as usize).min(MAX_HELD);
        let first = ((steps - count) as f64 * place) as usize;
        let sequence =
            Sequence { inputs: inputs.view(), targets: targets.view(), held: first..first + count };

        let mut net = Self::new(inputs.ncols(), targets.ncols(), settings)?;
        let mut rules = [&net.cell, &net.readout]
            .map(|part| AdamW::new(0.0).with_decay(settings.decay, part.weight_ranges()));
        let mut window = Window::new(&net, steps, settings.depth);
        let mut best = (sequence.held_error(&net)?, net.clone());
        for update in 1..=settings.updates {
            let mut gradients = window.advance(&net, &sequence)?.1;
            clip_norm(&mut gradients, 1.0);
            let parts = [&mut net.cell, &mut net.readout];
            for ((rule, part), gradient) in rules.iter_mut().zip(parts).zip(&gradients) {
                rule.rate = settings.rate * (1.0 - (update - 1) as f32 / settings.updates as f32);
                rule.step(part.parameters_mut(), gradient);
            }
            if update % CHECK_EVERY == 0 || update == settings.updates {
                still_finite(net.cell.parameters().iter().chain(net.readout.parameters()))?;
                let error = sequence.held_error(&net)?;
                if error <= best.0 {
                    best = (error, net.clone());
                }
            }
        }
        Ok(best.1)
    }

    fn new(inputs: usize, outputs: usize, settings: &ElmanSettings) -> Result<Self, Error> {
        let &ElmanSettings { hidden, seed, .. } = settings;
        let cell = Network::new(inputs + hidden, &[Layer::dense(hidden, Activation::Tanh)], seed)?;
        let mut readout = Network::new(hidden, &[Layer::dense(outputs, Activation::Linear)], seed)?;
        // If training never improves on these first weights, the net outputs zeros rather than noise.
        readout.parameters_mut().fill(0.0);
        Ok(Self { cell, readout })
    }

    /// The outputs at each step of a sequence, from an empty context.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        self.predict_from(&mut vec![0.0; self.hidden()], inputs)
    }

    /// [`Self::predict`] for a sequence that comes in pieces. `context` starts as [`Self::hidden`] zeros.
    pub fn predict_from(
        &self,
        context: &mut [f32],
        inputs: ArrayView2<f32>,
    ) -> Result<Array2<f32>, Error> {
        check_inputs(inputs, self.inputs())?;
        same_size("context values", self.hidden(), context.len())?;
        let mut pass = Pass::default();
        let mut joined = Vec::new();
        let mut contexts = Array2::zeros((inputs.nrows(), self.hidden()));
        for (input, mut kept) in inputs.rows().into_iter().zip(contexts.rows_mut()) {
            joined.clear();
            joined.extend(input.iter().chain(&*context));
            context.copy_from_slice(self.cell.forward(&joined, &mut pass)?);
            kept.assign(&ndarray::aview1(context));
        }
        Ok(self.readout.predict(contexts.view())?)
    }

    /// The number of input columns.
    pub fn inputs(&self) -> usize {
        self.cell.input().size() - self.hidden()
    }

    /// The number of hidden units.
    pub fn hidden(&self) -> usize {
        self.cell.output().size()
    }

    /// The number of output columns.
    pub fn outputs(&self) -> usize {
        self.readout.output().size()
    }
}

struct Sequence<'a> {
    inputs: ArrayView2<'a, f32>,
    targets: ArrayView2<'a, f32>,
    held: Range<usize>,
}

impl Sequence<'_> {
    /// The summed squared error on the held-out steps, which is 0 when there are none.
    fn held_error(&self, net: &Elman) -> Result<f32, Error> {
        let first = self.held.start.saturating_sub(WARM_UP);
        let outputs = net.predict(self.inputs.slice(s![first..self.held.end, ..]))?;
        let outputs = outputs.slice(s![self.held.start - first.., ..]);
        Ok((&outputs - &self.targets.slice_axis(Axis(0), self.held.clone().into())).pow2().sum())
    }
}

/// Truncated back-propagation through time, on [`LANES`] cursors that cycle through the sequence as one batch.
#[derive(Clone)]
struct Window {
    /// The step that each lane takes next.
    places: Vec<usize>,
    /// Each lane's context before that step.
    contexts: Vec<f32>,
    steps: Vec<Step>,
    readout: Pass,
}

/// What the backward pass needs of one step of all the lanes.
#[derive(Clone, Default)]
struct Step {
    places: Vec<usize>,
    joined: Vec<f32>,
    pass: Pass,
    /// The loss's gradient at the new contexts.
    context_gradient: Vec<f32>,
}

impl Window {
    fn new(net: &Elman, steps: usize, depth: usize) -> Self {
        Self {
            places: (0..LANES).map(|lane| lane * steps / LANES).collect(),
            contexts: vec![0.0; LANES * net.hidden()],
            steps: vec![Step::default(); depth],
            readout: Pass::default(),
        }
    }

    /// Moves each lane on, and returns the mean loss with its gradients for the cell and the readout.
    fn advance(&mut self, net: &Elman, sequence: &Sequence) -> Result<(f32, [Vec<f32>; 2]), Error> {
        let width = net.inputs();
        let hidden = net.hidden();
        let [mut to_cell, mut to_readout] =
            [&net.cell, &net.readout].map(|part| vec![0.0; part.parameters().len()]);
        let share = 1.0 / (LANES * self.steps.len()) as f32;
        let mut loss = 0.0;
        let mut errors = Vec::new();
        for step in &mut self.steps {
            step.places.clone_from(&self.places);
            step.joined.clear();
            for (place, context) in self.places.iter_mut().zip(self.contexts.chunks_mut(hidden)) {
                if *place == 0 {
                    context.fill(0.0);
                }
                step.joined.extend(sequence.inputs.row(*place));
                step.joined.extend_from_slice(context);
                *place = (*place + 1) % sequence.inputs.nrows();
            }
            self.contexts.copy_from_slice(net.cell.forward_training(&step.joined, &mut step.pass)?);
            let outputs = net.readout.forward_training(&self.contexts, &mut self.readout)?;
            errors.clear();
            for (place, outputs) in step.places.iter().zip(outputs.chunks(net.outputs())) {
                let weight = if sequence.held.contains(place) { 0.0 } else { share };
                for (output, target) in outputs.iter().zip(sequence.targets.row(*place)) {
                    loss += 0.5 * weight * (output - target).powi(2);
                    errors.push(weight * (output - target));
                }
            }
            net.readout
                .backward_to_inputs(&self.contexts, &errors, &mut self.readout, &mut to_readout)?
                .clone_into(&mut step.context_gradient);
        }
        for last in (0..self.steps.len()).rev() {
            let (earlier, later) = self.steps.split_at_mut(last);
            let Step { places, joined, pass, context_gradient } = &mut later[0];
            let at_joined =
                net.cell.backward_to_inputs(joined, context_gradient, pass, &mut to_cell)?;
            let Some(previous) = earlier.last_mut() else { break };
            let lanes =
                previous.context_gradient.chunks_mut(hidden).zip(at_joined.chunks(width + hidden));
            for ((context_gradient, at_joined), _) in
                lanes.zip(&*places).filter(|&(_, &place)| place > 0)
            {
                context_gradient
                    .iter_mut()
                    .zip(&at_joined[width..])
                    .for_each(|(sum, more)| *sum += more);
            }
        }
        Ok((loss, [to_cell, to_readout]))
    }
}

impl ModelFile for Elman {
    const KIND: &'static str = "Elman net";

    fn validate(&self) -> Result<(), String> {
        stored(
            is_layer(&self.cell, Activation::Tanh)
                && is_layer(&self.readout, Activation::Linear)
                && self.cell.input().size() > self.hidden()
                && self.readout.input().size() == self.hidden(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_through_time_matches_differences() {
        let inputs =
            Array2::from_shape_fn((9, 2), |(step, column)| ((step * 3 + column) as f32).sin());
        let targets =
            Array2::from_shape_fn((9, 2), |(step, column)| ((step + column) as f32).cos());
        let sequence = Sequence { inputs: inputs.view(), targets: targets.view(), held: 3..5 };
        let mut net = Elman::new(2, 2, &ElmanSettings { hidden: 3, ..Default::default() }).unwrap();
        net.readout.initialise(&mut bp_core::random::seeded(1));
        let advance = |net: &Elman| Window::new(net, 9, 5).advance(net, &sequence).unwrap();
        let gradients = advance(&net).1;
        for (part, network) in [&net.cell, &net.readout].into_iter().enumerate() {
            for place in network.parameter_places() {
                let loss = |change: f32| {
                    let mut net = net.clone();
                    [&mut net.cell, &mut net.readout][part].parameters_mut()[place] += change;
                    advance(&net).0
                };
                let difference = (loss(0.01) - loss(-0.01)) / 0.02;
                assert!((difference - gradients[part][place]).abs() < 2e-4, "part {part}, {place}");
            }
        }
    }
}
