//! The training loop that the three recipes share.

use std::path::Path;

use bp_core::{AdamW, ModelFile, Muon, Network, Quantised, QuantisedPass, clip_norm};
use plate_pipeline::view::INPUT_RANGE;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::step::{BATCH, Learner, SHARD, Workshop};
use crate::TrainError;
use crate::dice::Dice;

/// Steps between fresh pools of synthetic plates and false alarms, and between checkpoints.
const ROUND_STEPS: usize = 800;
/// Samples that set the range of each value in 8 bits.
const CALIBRATION_SAMPLES: usize = 512;
const WARM_UP: f32 = 0.03;
const WEIGHT_DECAY: f32 = 0.05;
const LONGEST_GRADIENT: f32 = 2.0;

/// How long and how fast one stage trains.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Samples in all.
    pub samples: usize,
    /// The learning rate at its peak, after which it falls evenly to 0.
    pub rate: f32,
    /// The seed of every random choice.
    pub seed: u64,
    /// A checksum of what is learnt from.
    pub data: u32,
}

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

/// What one stage learns from, and by which loss.
pub trait Recipe: Sync {
    /// The stage's name.
    const NAME: &'static str;
    /// What is made anew for each round.
    type Pool: Sync;
    /// What the nets should make of one sample.
    type Target;

    /// The pool for a round of this many samples. `round` seeds it.
    fn pool(
        &self,
        nets: &[Network],
        samples: usize,
        round: &[u64],
    ) -> Result<Self::Pool, TrainError>;

    /// The sample for one of a shard's [`SHARD`] slots. Each slot has its own source, so shards are alike.
    fn sample(&self, pool: &Self::Pool, slot: usize, dice: &mut Dice) -> (Vec<f32>, Self::Target);

    /// Adds each net's gradient of some samples' summed loss, and returns that sum.
    fn learn(
        inputs: &[f32],
        targets: &[Self::Target],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError>;

    /// Has the last word on the trained nets, before they are quantised.
    fn finish(&self, _nets: &mut [Network]) {}

    /// The inputs and targets of this many samples.
    fn draw(
        &self,
        pool: &Self::Pool,
        count: usize,
        dice: &mut Dice,
    ) -> (Vec<f32>, Vec<Self::Target>) {
        let (inputs, targets): (Vec<_>, _) =
            (0..count).map(|index| self.sample(pool, index % SHARD, dice)).unzip();
        (inputs.concat(), targets)
    }
}

/// Makes `count` things on all cores, each with dice of its own.
pub fn make<T: Send>(
    count: usize,
    round: &[u64],
    stream: u64,
    one: impl Fn(&mut Dice) -> T + Sync,
) -> Vec<T> {
    let dice = |index: usize| Dice::new(&[round, &[stream, index as u64]].concat());
    (0..count.max(1)).into_par_iter().map(|index| one(&mut dice(index))).collect()
}

/// Everything needed to go on from the end of a round.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    stage: String,
    plan: Plan,
    steps: usize,
    nets: Vec<Network>,
    optimizers: Vec<Muon>,
}

impl ModelFile for Checkpoint {
    const KIND: &'static str = "plate checkpoint";
}

impl Checkpoint {
    fn start(stage: &str, plan: Plan, nets: Vec<Network>) -> Self {
        let optimizer = |net: &Network| {
            let mut adam = AdamW::new(0.0).with_decay(WEIGHT_DECAY, net.weight_ranges());
            adam.betas = [0.9, 0.98];
            // The layers that face the pixels or the loss do better under Adam.
            let hidden = net.layers().enumerate().filter(|&(index, layer)| {
                layer.activation == bp_core::Activation::Relu
                    && (index > 0 || net.input().channels > 1)
            });
            Muon::new(adam, net, hidden.map(|(index, _)| index))
        };
        Self {
            stage: stage.into(),
            plan,
            steps: 0,
            optimizers: nets.iter().map(optimizer).collect(),
            nets,
        }
    }

    fn continues(&self, start: &Self) -> bool {
        let design = |net: &Network| (net.input(), Vec::from_iter(net.layers()));
        (&self.stage, self.plan, self.optimizers.len())
            == (&start.stage, start.plan, start.optimizers.len())
            && self.nets.iter().map(design).eq(start.nets.iter().map(design))
    }

    /// The checkpoint at `path` if there is one, which must be of the same run as this.
    fn resume(self, path: &Path) -> Result<Self, TrainError> {
        if !path.exists() {
            return Ok(self);
        }
        let saved = Self::load(path)?;
        if !saved.continues(&self) {
            return Err(TrainError::data(
                path,
                "this checkpoint is of a run with other settings or data: use those, or remove it",
            ));
        }
        Ok(saved)
    }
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
    let mut state = Checkpoint::start(R::NAME, plan, nets);
    if let Some(path) = &path {
        state = state.resume(path)?;
    }
    let steps = plan.samples.div_ceil(BATCH);
    let mut workshop = Workshop::new(&state.nets);
    let mut recent_loss = None;
    while state.steps < steps {
        let end = steps.min(state.steps + ROUND_STEPS);
        let pool = recipe.pool(
            &state.nets,
            (end - state.steps) * BATCH,
            &[plan.seed, u64::MAX, state.steps as u64],
        )?;
        for step in state.steps..end {
            let loss = workshop.measure(recipe, &pool, &state.nets, [plan.seed, step as u64])?;
            let done = (step + 1) * BATCH;
            if !clip_norm(workshop.gradients(), LONGEST_GRADIENT).is_finite() {
                return Err(TrainError::Diverged { stage: R::NAME, samples: done });
            }
            let share = (step as f32 + 0.5) / steps as f32;
            workshop.update(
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
    recipe.finish(&mut state.nets);
    let pool = recipe.pool(&state.nets, 8 * CALIBRATION_SAMPLES, &[plan.seed])?;
    quantise(&state.nets, &recipe.draw(&pool, CALIBRATION_SAMPLES, &mut Dice::new(&[plan.seed])).0)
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
            Ok(make(50, round, 0, |dice| dice.between(-1.0, 1.0)))
        }

        fn sample(&self, pool: &Vec<f32>, _: usize, dice: &mut Dice) -> (Vec<f32>, f32) {
            let [a, b] = [*dice.pick(pool), dice.between(-1.0, 1.0)];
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

    const PLAN: Plan = Plan { samples: (ROUND_STEPS + 20) * BATCH, rate: 0.01, seed: 3, data: 7 };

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

        for other in [Plan { seed: 4, ..PLAN }, Plan { data: 8, ..PLAN }] {
            let message = run(1, None, other, Some(folder.path())).unwrap_err().to_string();
            assert!(message.contains("sums.checkpoint: this checkpoint is of a run with other"));
        }
    }

    /// [`PLAN`] after its first round, in format version 1, which every release must open.
    const VERSION_1: &[u8] = include_bytes!("../../tests/fixtures/sums-v1.checkpoint");

    #[test]
    fn a_version_1_checkpoint_resumes() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("sums.checkpoint"), VERSION_1).unwrap();
        let net = run(1, Some(0), PLAN, Some(folder.path())).unwrap();
        let sum = net.forward(&[0.5, 0.25], &mut QuantisedPass::default()).unwrap()[0];
        assert!((sum - 0.75).abs() < 0.15, "{sum}");
    }

    #[test]
    fn mutations_of_a_checkpoint_are_refused_or_take_a_step() {
        let start = Checkpoint::from_bytes(VERSION_1).unwrap();
        let (recipe, pool) = (Sums { fail_at: None }, vec![0.5]);
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        mutants::check_models(&[VERSION_1], 500, |bytes| {
            let saved = Checkpoint::from_bytes(bytes).ok().filter(|saved| saved.continues(&start));
            let Some(Checkpoint { mut nets, mut optimizers, .. }) = saved else { return false };
            one_thread.install(|| {
                let mut workshop = Workshop::new(&nets);
                workshop.measure(&recipe, &pool, &nets, [0, 0]).unwrap();
                workshop.update(&mut nets, &mut optimizers, 0.01);
                let _ = quantise(&nets, &[0.5, 0.25]);
            });
            true
        });
    }
}
