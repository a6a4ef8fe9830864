use std::ops::Range;

use fearless_simd::dispatch;

/// A rule that moves parameters against their gradient. It sees only slices, of one length.
pub trait Optimizer {
    /// Takes one step.
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32]);
}

/// Plain gradient descent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sgd {
    /// The learning rate.
    pub rate: f32,
}

impl Optimizer for Sgd {
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        let rate = self.rate;
        dispatch!(crate::simd::level(), _ => {
            for (parameter, grad) in parameters.iter_mut().zip(gradient) {
                *parameter -= rate * grad;
            }
        });
    }
}

/// Descent with momentum, as MATLAB's `traingdm`: each step is `momentum` times the last one, less
/// `(1 - momentum) * rate` times the gradient. The first is a plain step.
#[derive(Clone, Debug, PartialEq)]
pub struct Momentum {
    /// The learning rate, which may change between steps.
    pub rate: f32,
    /// The share of the last step that is kept, from 0 to below 1.
    pub momentum: f32,
    pub(super) last_step: Vec<f32>,
}

impl Momentum {
    /// The rule, with no previous step.
    pub fn new(rate: f32, momentum: f32) -> Self {
        Self { rate, momentum, last_step: Vec::new() }
    }

    /// Forgets the last step.
    pub fn halt(&mut self) {
        self.last_step.clear();
    }
}

impl Optimizer for Momentum {
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        if self.momentum == 0.0 {
            return Sgd { rate: self.rate }.step(parameters, gradient);
        }
        let keep = if self.last_step.is_empty() { 0.0 } else { self.momentum };
        let rate = self.rate * (1.0 - keep);
        self.last_step.resize(parameters.len(), 0.0);
        dispatch!(crate::simd::level(), _ => {
            for ((parameter, grad), step) in parameters.iter_mut().zip(gradient).zip(&mut self.last_step) {
                *step = flushed(keep * *step - rate * grad);
                *parameter += *step;
            }
        });
    }
}

/// Resilient propagation (Rprop-), as MATLAB's `trainrp`. It needs the whole set's gradient.
///
/// Each parameter has its own step, which grows while its gradient keeps its sign.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rprop {
    /// Each parameter's step size, and the sign of its last gradient.
    pub(super) steps: Vec<(f32, f32)>,
}

impl Optimizer for Rprop {
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        self.steps.resize(parameters.len(), (0.07, 0.0));
        for ((parameter, &grad), (size, last_sign)) in
            parameters.iter_mut().zip(gradient).zip(&mut self.steps)
        {
            let sign = if grad == 0.0 { 0.0 } else { grad.signum() };
            let factor = match sign * *last_sign {
                1.0 => 1.2,
                -1.0 => 0.5,
                _ => 1.0,
            };
            // The floor keeps a step from underflowing to a zero that could never grow again.
            *size = (*size * factor).clamp(1e-12, 50.0);
            *last_sign = sign;
            *parameter -= *size * sign;
        }
    }
}

/// Adam with decoupled weight decay (Loshchilov and Hutter).
#[derive(Clone, Debug, PartialEq)]
pub struct AdamW {
    /// The learning rate, which may change between steps.
    pub rate: f32,
    /// How much of the gradient's running mean, and of its running square, each step keeps.
    pub betas: [f32; 2],
    pub(super) decay: f32,
    pub(super) decayed: Vec<Range<usize>>,
    pub(super) steps: u32,
    pub(super) means: Vec<f32>,
    pub(super) squares: Vec<f32>,
}

impl AdamW {
    /// Adam with betas of 0.9 and 0.999, and no decay.
    pub fn new(rate: f32) -> Self {
        Self {
            rate,
            betas: [0.9, 0.999],
            decay: 0.0,
            decayed: Vec::new(),
            steps: 0,
            means: Vec::new(),
            squares: Vec::new(),
        }
    }

    /// Shrinks the parameters in `ranges`, usually [`Network::weight_ranges`](crate::Network::weight_ranges), by `rate * decay` a step.
    pub fn with_decay(self, decay: f32, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self { decay, decayed: ranges.into_iter().collect(), ..self }
    }
}

impl Optimizer for AdamW {
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        self.means.resize(parameters.len(), 0.0);
        self.squares.resize(parameters.len(), 0.0);
        self.steps = self.steps.saturating_add(1);
        let [keep_mean, keep_square] = self.betas;
        let unbias = |keep: f32| 1.0 / (1.0 - keep.powf(self.steps as f32));
        let rate = self.rate * unbias(keep_mean);
        let square_gain = unbias(keep_square);
        let shrink = 1.0 - self.rate * self.decay;
        dispatch!(crate::simd::level(), _ => {
            for range in &self.decayed {
                for weight in parameters.get_mut(range.clone()).unwrap_or_default() {
                    *weight *= shrink;
                }
            }
            let moments = self.means.iter_mut().zip(&mut self.squares);
            for ((parameter, grad), (mean, square)) in parameters.iter_mut().zip(gradient).zip(moments) {
                *mean = flushed(keep_mean * *mean + (1.0 - keep_mean) * grad);
                *square = flushed(keep_square * *square + (1.0 - keep_square) * grad * grad);
                *parameter -= rate * *mean / ((*square * square_gain).sqrt() + 1e-8);
            }
        });
    }
}

/// Flushes tiny values to zero. With zero gradients a running mean would decay into subnormal
/// numbers, on which CPUs are slow.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

/// Scales the gradients of one or more nets so that their joint L2 norm is at most `limit`.
/// Returns the norm before clipping.
pub fn clip_norm(gradients: &mut [impl AsMut<[f32]>], limit: f32) -> f32 {
    let square = |gradient: &[f32]| ndarray::aview1(gradient).dot(&ndarray::aview1(gradient));
    let norm = gradients.iter_mut().map(|gradient| square(gradient.as_mut())).sum::<f32>().sqrt();
    if norm > limit {
        for gradient in gradients {
            gradient.as_mut().iter_mut().for_each(|grad| *grad *= limit / norm);
        }
    }
    norm
}
