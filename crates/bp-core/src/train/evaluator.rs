//! The loss and the gradient over many samples.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::Config;
use super::measure::{Criterion, measure};
use super::set::Rows;
use crate::kernels::buffer::Buffer;
use crate::pass::single::{self, Sink};
use crate::{Error, Model, Network, Pass, simd};

/// Samples that go through the net together, few enough to stay in cache.
const BLOCK_ROWS: usize = 192;
/// A batch is cut into shards by its size alone, so that threads cannot change the order of sums.
const SHARD_ROWS: usize = 512;
const MAX_SHARDS: usize = 16;
const FITS: &str = "the set was encoded for this net";

#[derive(Debug, Default)]
struct Shard {
    loss: f64,
    gradient: Buffer,
}

/// Computes a net's loss and gradient over rows, on one or more threads.
#[derive(Debug)]
pub(super) struct Evaluator {
    pub criterion: Criterion,
    pub l2: f32,
    shards: Vec<Shard>,
    /// One for each thread.
    passes: Vec<Pass>,
    /// The threads beyond the caller's own.
    pool: Option<rayon::ThreadPool>,
}

impl Evaluator {
    pub fn new(config: &Config, model: &Model, samples: usize) -> Result<Self, Error> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if config.threads == 0 { cores() } else { config.threads };
        let threads = threads.min(shard_count(config.batch_size(samples)));
        let pool =
            (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build());
        Ok(Self {
            criterion: Criterion::new(config, model),
            l2: config.l2,
            shards: Vec::new(),
            passes: vec![Pass::default(); threads],
            pool: pool.transpose().map_err(|cause| Error::Config(cause.to_string()))?,
        })
    }

    /// The mean loss, with no tolerance or penalty.
    pub fn loss(&mut self, network: &Network, rows: Rows) -> f32 {
        let pass = &mut self.passes[0];
        let strict = Criterion { tolerance: 0.0, ..self.criterion };
        let losses = rows.chunks(BLOCK_ROWS).map(|rows| forward(network, rows, strict, 1.0, pass));
        (losses.sum::<f64>() / rows.len() as f64) as f32
    }

    pub fn penalty(&self, network: &Network) -> f32 {
        if self.l2 == 0.0 {
            return 0.0;
        }
        let weights =
            network.weight_ranges().map(|range| ndarray::aview1(&network.parameters[range]));
        0.5 * self.l2 * weights.map(|weights| weights.dot(&weights)).sum::<f32>()
    }

    /// The mean loss, and the gradient of that plus the penalty.
    pub fn gradient(&mut self, network: &Network, rows: Rows) -> (f32, &[f32]) {
        let count = shard_count(rows.len());
        self.shards.resize_with(self.shards.len().max(count), Shard::default);
        let size = rows.len().div_ceil(count);
        let criterion = self.criterion;
        let share = 1.0 / rows.len() as f32;
        let work = |first: usize, shards: &mut [Shard], pass: &mut Pass| {
            for (index, shard) in (first..).zip(shards) {
                shard.gradient.resize(network.parameters.len());
                shard.gradient.fill(0.0);
                shard.loss = 0.0;
                for rows in rows.slice(index * size, size).chunks(BLOCK_ROWS) {
                    shard.loss += forward(network, rows, criterion, share, pass);
                    network.propagate(rows.inputs, false, pass, &mut shard.gradient);
                }
            }
        };
        let shards = &mut self.shards[..count];
        match &self.pool {
            Some(pool) if count > 1 => pool.in_place_scope(|scope| {
                let each = count.div_ceil(self.passes.len());
                for (thread, (shards, pass)) in
                    shards.chunks_mut(each).zip(&mut self.passes).enumerate().rev()
                {
                    match thread {
                        0 => work(0, shards, pass),
                        _ => scope.spawn(move |_| work(thread * each, shards, pass)),
                    }
                }
            }),
            _ => work(0, shards, &mut self.passes[0]),
        }
        let (Shard { loss, gradient }, others) =
            shards.split_first_mut().expect("there is a shard");
        dispatch!(simd::level(), _ => {
            for other in others {
                *loss += other.loss;
                for (sum, grad) in gradient.iter_mut().zip(&*other.gradient) {
                    *sum += grad;
                }
            }
            for range in network.weight_ranges().filter(|_| self.l2 > 0.0) {
                for (grad, weight) in gradient[range.clone()].iter_mut().zip(&network.parameters[range]) {
                    *grad += self.l2 * weight;
                }
            }
        });
        ((*loss / rows.len() as f64) as f32, gradient)
    }

    /// Online SGD on a dense net, which updates the weights in place and stores no gradient. Returns the sum of the losses.
    pub fn descend(&mut self, network: &mut Network, rows: Rows, rate: f32) -> f64 {
        dispatch!(simd::level(), simd => descend(simd, network, rows, self.criterion, rate, &mut self.passes[0]))
    }
}

fn shard_count(rows: usize) -> usize {
    (rows / SHARD_ROWS).clamp(1, MAX_SHARDS)
}

/// Returns the sum of the losses, and leaves `gain` times its gradient in the pass's deltas.
fn forward(network: &Network, rows: Rows, criterion: Criterion, gain: f32, pass: &mut Pass) -> f64 {
    network.forward(rows.inputs, pass).expect(FITS);
    dispatch!(simd::level(), simd => measure(simd, criterion, rows, gain, pass)).into()
}

#[simd]
fn descend<S: Simd>(
    simd: S,
    network: &mut Network,
    rows: Rows,
    criterion: Criterion,
    rate: f32,
    pass: &mut Pass,
) -> f64 {
    let mut total = 0.0;
    for sample in rows.chunks(1) {
        single::forward(simd, network, sample.inputs, pass);
        total += f64::from(measure(simd, criterion, sample, -rate, pass));
        let sink = Sink::Parameters(&mut network.parameters);
        single::backward(simd, &network.stages, sample.inputs, false, pass, sink);
    }
    total
}
