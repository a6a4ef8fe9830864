//! Searches for first weights that need no gradient: a genetic algorithm and a particle swarm.

use ndarray::Array1;

use super::Init;
use super::evaluator::Evaluator;
use super::set::Set;
use crate::Network;
use crate::random::Random;
use crate::random::rand::Rng;
use crate::random::rand_distr::StandardNormal;

/// Weights are judged on at most this many samples, spread evenly over the set.
const JUDGED_ROWS: usize = 2048;

/// The share of a child's weights that mutate, and by what standard deviation.
const MUTATION_RATE: f32 = 0.1;
const MUTATION_SIZE: f32 = 0.2;
/// How far beyond either parent a child's weight may lie, as a share of their distance.
const BLEND_REACH: f32 = 0.25;

/// Clerc and Kennedy's constants: the velocity that a particle keeps, and the pull of each best place.
const INERTIA: f32 = 0.7298;
const PULL: f32 = 1.4962;

#[derive(Clone)]
struct Individual {
    weights: Array1<f32>,
    loss: f32,
}

/// Gives `network` its first weights, and searches for them on `set` if `init` asks for that.
pub(super) fn first_weights(
    init: Init,
    network: &mut Network,
    set: &Set,
    evaluator: &mut Evaluator,
    rng: &mut Random,
) {
    let (Init::Genetic { population, generations } | Init::Swarm { population, generations }) =
        init
    else {
        return init.apply(network, rng);
    };
    let draw = |_| {
        init.apply(network, rng);
        network.packed_parameters()
    };
    let drawn = Vec::from_iter((0..population).map(draw));
    let mut judged = Set::default();
    let rows = (0..set.len()).step_by(set.len().div_ceil(JUDGED_ROWS));
    judged.gather(set.rows(), &Vec::from_iter(rows));
    let mut judge = |weights: Array1<f32>| {
        set_weights(network, &weights);
        // `min` turns NaN into the worst loss.
        Individual { weights, loss: evaluator.loss(network, judged.rows()).min(f32::INFINITY) }
    };
    let first = Vec::from_iter(drawn.into_iter().map(&mut judge));
    let last = match init {
        Init::Genetic { .. } => breed(first, generations, judge, rng),
        _ => swarm(first, generations, judge, rng),
    };
    set_weights(network, &fittest(&last).weights);
}

fn set_weights(network: &mut Network, weights: &Array1<f32>) {
    let weights = weights.as_slice().expect("the weights are contiguous");
    network.set_packed_parameters(weights).expect("the search keeps the number of weights");
}

fn fittest<'a>(individuals: impl IntoIterator<Item = &'a Individual>) -> &'a Individual {
    let best = individuals.into_iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
    best.expect("the population is not empty")
}

/// Tournaments of two choose the parents, whose weights are blended and mutated. The fittest lives on unchanged.
fn breed(
    mut parents: Vec<Individual>,
    generations: usize,
    mut judge: impl FnMut(Array1<f32>) -> Individual,
    rng: &mut Random,
) -> Vec<Individual> {
    for _ in 0..generations {
        let mut children = vec![fittest(&parents).clone()];
        while children.len() < parents.len() {
            let mut pick = || &parents[rng.random_range(0..parents.len())];
            let mother = fittest([pick(), pick()]);
            let father = fittest([pick(), pick()]);
            let mut weights = mother.weights.clone();
            for (weight, other) in weights.iter_mut().zip(&father.weights) {
                *weight += rng.random_range(-BLEND_REACH..1.0 + BLEND_REACH) * (other - *weight);
                if rng.random::<f32>() < MUTATION_RATE {
                    *weight += MUTATION_SIZE * rng.sample::<f32, _>(StandardNormal);
                }
            }
            children.push(judge(weights));
        }
        parents = children;
    }
    parents
}

/// Each particle is pulled towards its own best place and the swarm's. Returns those best places.
fn swarm(
    mut particles: Vec<Individual>,
    generations: usize,
    mut judge: impl FnMut(Array1<f32>) -> Individual,
    rng: &mut Random,
) -> Vec<Individual> {
    let mut bests = particles.clone();
    let mut velocities = vec![Array1::<f32>::zeros(bests[0].weights.len()); bests.len()];
    for _ in 0..generations {
        let leader = fittest(&bests).weights.clone();
        for ((particle, best), velocity) in
            particles.iter_mut().zip(&mut bests).zip(&mut velocities)
        {
            *velocity *= INERTIA;
            for goal in [&best.weights, &leader] {
                *velocity +=
                    &(goal - &particle.weights).mapv(|gap| PULL * rng.random::<f32>() * gap);
            }
            *particle = judge(&particle.weights + &*velocity);
            if particle.loss < best.loss {
                best.clone_from(particle);
            }
        }
    }
    bests
}
