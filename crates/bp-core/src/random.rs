//! The seeded random number generator (RNG) behind every random choice.

pub use ndarray_rand::{rand, rand_distr};
use rand::SeedableRng;

/// An RNG whose stream is fixed across releases and whose state can be saved.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// The RNG for a seed.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}
