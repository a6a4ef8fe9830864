//! Short forms of the random draws that synthesis and augmentation make by the hundred.

use std::sync::LazyLock;

use bp_core::random::rand::Rng as _;
use bp_core::random::rand_distr::StandardNormal;
use bp_core::random::{Random, seeded};

/// A seeded random number generator.
#[derive(Clone, Debug)]
pub struct Rng(Random);

impl Rng {
    /// The generator for a path of numbers, such as a seed, a step and a shard. Each path has its own stream.
    pub fn new(path: &[u64]) -> Self {
        Self(path.iter().fold(seeded(0), |mut random, part| seeded(random.random::<u64>() ^ part)))
    }

    /// A uniform draw.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.random::<f32>()
    }

    /// A draw that is uniform in its logarithm.
    pub fn scale_between(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    /// A draw from 0 to `high` that is the more often small the larger `power` is.
    pub fn mostly_small(&mut self, high: f32, power: i32) -> f32 {
        self.between(0.0, 1.0).powi(power) * high
    }

    /// A normal draw about 0.
    pub fn normal(&mut self, deviation: f32) -> f32 {
        self.0.sample::<f32, _>(StandardNormal) * deviation
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.between(0.0, 1.0) < probability
    }

    /// A whole number below `count`, which must not be 0.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count as u32) as usize
    }

    /// One of `items`, which must not be empty.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// One of `characters`, which must not be empty.
    pub fn character(&mut self, characters: &str) -> char {
        characters.chars().nth(self.below(characters.chars().count())).unwrap_or_default()
    }

    /// One of `choices`, in proportion to its weight.
    pub fn weighted<'a, T>(&mut self, choices: &'a [(f32, T)]) -> &'a T {
        let mut left = self.between(0.0, choices.iter().map(|(weight, _)| weight).sum());
        let chosen = choices.iter().find(|(weight, _)| {
            left -= weight;
            left < 0.0
        });
        &chosen.unwrap_or(&choices[0]).1
    }

    /// Calls `draw` on each item with the same random numbers, so that the channels of a colour
    /// picture can be drawn one by one. How many numbers `draw` takes must not depend on the item.
    pub fn replay<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut draw: impl FnMut(T, &mut Self),
    ) {
        let start = self.clone();
        for item in items {
            *self = start.clone();
            draw(item, self);
        }
    }

    /// Up to 4,096 standard normal values: a stretch of a fixed table, far cheaper than drawing each.
    pub fn noise(&mut self, count: usize) -> &'static [f32] {
        static TABLE: LazyLock<Vec<f32>> =
            LazyLock::new(|| seeded(0).sample_iter(StandardNormal).take(1 << 15).collect());
        let count = count.min(4096);
        &TABLE[self.below(TABLE.len() - count)..][..count]
    }
}
