//! The training loop that the three recipes share.

use std::path::Path;

use bp_core::{ModelFile, Network, Quantised, QuantisedPass, clip_norm};
use plate_pipeline::internals::shapes::INPUT_RANGE;

use super::checkpoint::{Checkpoint, Plan};
use super::learner::Recipe;
use super::step::{BATCH, Buffers};
use crate::TrainError;
use crate::rng::Rng;

/// Steps between fresh pools of synthetic plates and false alarms, and between checkpoints.
const ROUND_STEPS: usize = 800;
/// Samples that set the range of each value in 8 bits.
const CALIBRATION_SAMPLES: usize = 512;
const WARM_UP: f32 = 0.03;
const MAX_GRADIENT_NORM: f32 = 2.0;

/// How far a stage has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The stage in training.
    pub stage: &'static str,
    /// Samples seen.
    pub done: usize,
    /// Samples in all.
    pub total: usize,
    /// The recent mean loss.
    pub loss: f32,
}

/// Trains `nets` by a recipe, and returns them in 8 bits. Any after the first take its outputs.
///
/// With a folder for `checkpoints`, each round is saved there, and a later call goes on from it to
/// the very weights that an unbroken run gives.
pub fn train<R: Recipe>(
    recipe: &R,
    nets: Vec<Network>,
    plan: Plan,
    checkpoints: Option<&Path>,
    report: &mut dyn FnMut(Progress),
) -> Result<Vec<Quantised>, TrainError> {
    if let Some(folder) = checkpoints {
        std::fs::create_dir_all(folder).map_err(|cause| TrainError::data(folder, cause))?;
    }
    let path = checkpoints.map(|folder| folder.join(R::NAME).with_extension("checkpoint"));
    let base = if plan.kept_change < 1.0 { nets.clone() } else { Vec::new() };
    let mut state = Checkpoint::start(R::NAME, plan, nets);
    if let Some(path) = &path {
        state = state.resume(path, |nets| recipe.upgrade(nets))?;
    }
    let steps = plan.samples.div_ceil(BATCH);
    let mut buffers = Buffers::new(&state.nets);
    let mut recent_loss = None;
    while state.steps < steps {
        let end = steps.min(state.steps + ROUND_STEPS);
        let pool = recipe.pool(
            &state.nets,
            (end - state.steps) * BATCH,
            &[plan.seed, u64::MAX, state.steps as u64],
        )?;
        for step in state.steps..end {
            let loss =
                buffers.backpropagate(recipe, &pool, &state.nets, [plan.seed, step as u64])?;
            let done = (step + 1) * BATCH;
            if !clip_norm(buffers.gradients(), MAX_GRADIENT_NORM).is_finite() {
                return Err(TrainError::Diverged { stage: R::NAME, samples: done });
            }
            let share = (step as f32 + 0.5) / steps as f32;
            buffers.update(
                &mut state.nets,
                &mut state.optimizers,
                plan.rate * (share / WARM_UP).min((1.0 - share) / (1.0 - WARM_UP)),
            );
            let loss = *recent_loss
                .insert(recent_loss.map_or(loss, |recent: f32| recent + (loss - recent) * 0.01));
            report(Progress { stage: R::NAME, done, total: steps * BATCH, loss });
        }
        state.steps = end;
        if let Some(path) = &path {
            state.save(path)?;
        }
    }
    for (net, base) in state.nets.iter_mut().zip(&base) {
        for (weight, base) in net.parameters_mut().iter_mut().zip(base.parameters()) {
            *weight = base + (*weight - base) * plan.kept_change;
        }
    }
    let pool = recipe.pool(&state.nets, 8 * CALIBRATION_SAMPLES, &[plan.seed])?;
    quantise(&state.nets, &recipe.draw(&pool, CALIBRATION_SAMPLES, &mut Rng::new(&[plan.seed])).0)
}

/// The first net in 8 bits for inputs like `samples`, and the others for its outputs.
pub fn quantise(nets: &[Network], samples: &[f32]) -> Result<Vec<Quantised>, TrainError> {
    let first = Quantised::new(&nets[0], samples, Some(INPUT_RANGE))?;
    let features = first.forward(samples, &mut QuantisedPass::default())?.to_vec();
    let later = |net: &Network| {
        Quantised::new(net, &features[..features.len() - features.len() % net.input().size()], None)
    };
    Ok([Ok(first)].into_iter().chain(nets[1..].iter().map(later)).collect::<Result<_, _>>()?)
}

#[cfg(test)]
mod tests {
    use bp_core::Activation::{Linear, Relu};
    use bp_core::{Layer, Shape};

    use super::*;
    use crate::recipe::fingerprint::Fingerprint;
    use crate::recipe::learner::{Learner, make};

    /// Learns the sum of two numbers, and fails at the pool of a given step.
    struct Sums {
        fail_at: Option<u64>,
    }

    impl Recipe for Sums {
        const NAME: &'static str = "sums";
        type Pool = Vec<f32>;
        type Target = f32;

        fn pool(&self, _: &[Network], _: usize, round: &[u64]) -> Result<Vec<f32>, TrainError> {
            if self.fail_at.is_some() && self.fail_at.as_ref() == round.get(2) {
                return Err(TrainError::NoPlates);
            }
            Ok(make(50, round, 0, |rng| rng.between(-1.0, 1.0)))
        }

        fn sample(&self, pool: &Vec<f32>, _: usize, rng: &mut Rng) -> (Vec<f32>, f32) {
            let [a, b] = [*rng.pick(pool), rng.between(-1.0, 1.0)];
            (vec![a, b], a + b)
        }

        fn learn(
            inputs: &[f32],
            sums: &[f32],
            learners: &mut [Learner],
        ) -> Result<f32, TrainError> {
            learners[0].learn_alone(inputs, sums, |output, sum| {
                output[0] -= sum;
                output[0] * output[0] / 2.0
            })
        }
    }

    const PLAN: Plan = Plan {
        samples: (ROUND_STEPS + 20) * BATCH,
        rate: 0.01,
        kept_change: 1.0,
        seed: 3,
        data: Fingerprint { pictures: 7, labels: Some(1) },
    };

    fn run(
        threads: usize,
        fail_at: Option<u64>,
        plan: Plan,
        checkpoints: Option<&Path>,
    ) -> Result<Quantised, TrainError> {
        let layers = [Layer::dense(16, Relu).with_batch_norm(), Layer::dense(1, Linear)];
        let nets = vec![Network::new(Shape::from(2), &layers, 0)?];
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Ok(train(&Sums { fail_at }, nets, plan, checkpoints, &mut |_| {})?.remove(0))
        })
    }

    #[test]
    fn a_resumed_run_on_other_threads_gives_the_same_model() {
        let whole = run(1, None, PLAN, None).unwrap();
        let sum = whole.forward(&[0.5, 0.25], &mut QuantisedPass::default()).unwrap()[0];
        assert!((sum - 0.75).abs() < 0.15, "{sum}");

        let folder = tempfile::tempdir().unwrap();
        assert!(run(3, Some(ROUND_STEPS as u64), PLAN, Some(folder.path())).is_err());
        // The first round is not run again, so failing in it changes nothing.
        let resumed = run(2, Some(0), PLAN, Some(folder.path())).unwrap();
        assert_eq!(resumed.to_bytes().unwrap(), whole.to_bytes().unwrap());

        let other_pictures = Fingerprint { pictures: 8, ..PLAN.data };
        let other_corners = Fingerprint { labels: Some(2), ..PLAN.data };
        for other in [
            Plan { seed: 4, ..PLAN },
            Plan { data: other_pictures, ..PLAN },
            Plan { data: other_corners, ..PLAN },
        ] {
            let message = run(1, None, other, Some(folder.path())).unwrap_err().to_string();
            assert!(message.contains("sums.checkpoint: this checkpoint is of a run with other"));
        }
    }

    /// [`PLAN`] after its first round, in format version 1, which every release must open.
    const VERSION_1: &[u8] = include_bytes!("../../tests/fixtures/sums-v1.checkpoint");
    /// The same in version 2.
    const VERSION_2: &[u8] = include_bytes!("../../tests/fixtures/sums-v2.checkpoint");

    #[test]
    fn a_checkpoint_of_each_version_resumes() {
        // The same photos no longer give the checksum that version 1 stored.
        let reloaded = Plan { data: Fingerprint { pictures: 8, ..PLAN.data }, ..PLAN };
        for (checkpoint, plan) in [(VERSION_1, reloaded), (VERSION_2, PLAN)] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("sums.checkpoint"), checkpoint).unwrap();
            let net = run(1, Some(0), plan, Some(folder.path())).unwrap();
            let sum = net.forward(&[0.5, 0.25], &mut QuantisedPass::default()).unwrap()[0];
            assert!((sum - 0.75).abs() < 0.15, "{sum}");
        }
    }

    #[test]
    fn mutations_of_a_checkpoint_are_refused_or_take_a_step() {
        let start = Checkpoint::from_bytes(VERSION_1).unwrap();
        let recipe = Sums { fail_at: None };
        let pool = vec![0.5];
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        mutants::check_models(&[VERSION_1, VERSION_2], 500, |bytes| {
            let saved = Checkpoint::from_bytes(bytes).ok().filter(|saved| saved.continues(&start));
            let Some(Checkpoint { mut nets, mut optimizers, .. }) = saved else { return false };
            one_thread.install(|| {
                let mut buffers = Buffers::new(&nets);
                buffers.backpropagate(&recipe, &pool, &nets, [0, 0]).unwrap();
                buffers.update(&mut nets, &mut optimizers, 0.01);
                let _ = quantise(&nets, &[0.5, 0.25]);
            });
            true
        });
    }
}
