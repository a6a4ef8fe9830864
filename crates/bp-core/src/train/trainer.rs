use std::ops::ControlFlow;

use super::evaluator::Evaluator;
use super::evolve::first_weights;
use super::init::perturb;
use super::progress::BestLoss;
use super::set::Set;
use super::stepper::{EpochRunner, Learner, Stepper};
use super::{Checkpoint, Config, Epoch, Escape, Samples, Schedule, Stop};
use crate::holdout::Split;
use crate::kernels::all_finite;
use crate::random::rand::Rng;
use crate::random::seeded;
use crate::rules::LevenbergMarquardt;
use crate::{Error, Model, ModelFile};

/// A loss this many times the targets' mean square has diverged, although it is still finite.
const RUNAWAY: f32 = 1e8;

/// Trains a model epoch by epoch. It keeps its own scaled copy of the samples.
///
/// ```
/// use std::ops::ControlFlow;
/// use bp_core::{Config, Samples, Stop, Trainer, ndarray::array};
///
/// let inputs = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
/// let samples = Samples::classes(inputs.view(), &[0, 1, 1, 0], 2);
/// let mut trainer = Trainer::new(Config { goal: 0.001, ..Config::textbook(4) }, samples, None)?;
/// let stop = trainer.run_with(|epoch| {
///     println!("{}: {}", epoch.number, epoch.loss);
///     ControlFlow::Continue(())
/// })?;
/// assert_eq!(stop, Stop::Goal);
/// assert_eq!(trainer.model().classify(inputs.view())?, [0, 1, 1, 0]);
/// # Ok::<(), bp_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Trainer {
    state: Checkpoint,
    runner: EpochRunner,
    validation: Option<Set>,
    runaway: f32,
}

impl Config {
    /// Trains a model to the end. A [`Trainer`] gives more control.
    pub fn fit(&self, samples: Samples) -> Result<Model, Error> {
        let mut trainer = Trainer::new(self.clone(), samples, None)?;
        trainer.run()?;
        Ok(trainer.model())
    }
}

impl Trainer {
    /// Checks the settings and the samples, fits the scaling and draws the first weights.
    pub fn new(
        config: Config,
        training: Samples,
        validation: Option<Samples>,
    ) -> Result<Self, Error> {
        let mut trainer = Self::prepare(config, None, training, validation)?;
        let Checkpoint { config, model, rng, .. } = &mut trainer.state;
        let EpochRunner { evaluator, set, .. } = &mut trainer.runner;
        first_weights(config.init, &mut model.network, set, evaluator, rng);
        Ok(trainer)
    }

    /// Trains `model` further, on any data. Its layers, scaling and output code replace those of `config`.
    pub fn from_model(
        config: Config,
        model: Model,
        training: Samples,
        validation: Option<Samples>,
    ) -> Result<Self, Error> {
        Self::prepare(config, Some(model), training, validation)
    }

    /// Goes on from a checkpoint, on the same samples, exactly as if training had not been interrupted.
    pub fn resume(
        checkpoint: Checkpoint,
        training: Samples,
        validation: Option<Samples>,
    ) -> Result<Self, Error> {
        checkpoint.validate().map_err(Error::Config)?;
        let fresh = Self::from_model(
            checkpoint.config.clone(),
            checkpoint.model.clone(),
            training,
            validation,
        )?;
        if fresh.state.fingerprints != checkpoint.fingerprints {
            return Err(Error::Data(
                "these are not the samples that the checkpoint was trained on".into(),
            ));
        }
        Ok(Self { state: checkpoint, ..fresh })
    }

    fn prepare(
        config: Config,
        model: Option<Model>,
        training: Samples,
        validation: Option<Samples>,
    ) -> Result<Self, Error> {
        config.validate()?;
        training.check()?;
        let Split { training: training_rows, validation: validation_rows } =
            training.split(if validation.is_some() { 0.0 } else { config.holdout }, config.seed);
        let mut model = model.map_or_else(|| training.model(&config, &training_rows), Ok)?;
        if model.network.layers().any(|layer| layer.batch_norm) {
            model.network = model.network.folded();
        }
        let count = model.network.parameter_count();
        let limit = LevenbergMarquardt::MAX_PARAMETERS;
        if config.rule.needs_curvature() && count > limit {
            return Err(Error::Config(format!(
                "Levenberg-Marquardt would need {:.1} GiB for {count} weights, and takes at most {limit}: use a smaller net or scaled conjugate gradient",
                16.0 * (count as f64).powi(2) / f64::from(1 << 30)
            )));
        }
        let class_weights = training.class_weights(&config, &training_rows)?;
        let set = training.encode(&training_rows, &model, &class_weights)?;
        let validation = match validation {
            Some(samples) => {
                samples.check()?;
                Some(samples.encode(
                    &Vec::from_iter(0..samples.inputs.nrows()),
                    &model,
                    &class_weights,
                )?)
            }
            None if !validation_rows.is_empty() => {
                Some(training.encode(&validation_rows, &model, &class_weights)?)
            }
            None if config.patience.is_some() && config.holdout == 0.0 => {
                return Err(Error::Config(
                    "early stopping needs a validation set or a validation share".into(),
                ));
            }
            None => None,
        };
        let squares: f64 = set.targets.iter().map(|&target| f64::from(target).powi(2)).sum();
        let runaway = RUNAWAY * (1.0 + (squares / set.len() as f64) as f32);
        let evaluator = Evaluator::new(&config, &model, set.len())?;
        let state = Checkpoint {
            stepper: Stepper::new(config.rule, &model.network),
            rng: seeded(config.seed),
            history: Vec::new(),
            best: None,
            watched: BestLoss::NONE,
            progress: BestLoss::NONE,
            rule_age: 0,
            stop: None,
            fingerprints: [set.fingerprint(), validation.as_ref().map_or(0, Set::fingerprint)],
            config,
            model,
        };
        Ok(Self { state, runner: EpochRunner::new(set, evaluator), validation, runaway })
    }

    /// Trains until there is a reason to stop.
    pub fn run(&mut self) -> Result<Stop, Error> {
        self.run_with(|_| ControlFlow::Continue(()))
    }

    /// [`Self::run`] with a call after each epoch, which may interrupt it. Training can go on after that.
    pub fn run_with(
        &mut self,
        mut callback: impl FnMut(&Epoch) -> ControlFlow<()>,
    ) -> Result<Stop, Error> {
        loop {
            if let Some(stop) = self.stop() {
                return Ok(stop);
            }
            if callback(&self.epoch()?).is_break() {
                return Ok(self.stop().unwrap_or(Stop::Callback));
            }
        }
    }

    /// Why training is over, if it is.
    pub fn stop(&self) -> Option<Stop> {
        let last_start = self.state.history.last()?.start >= self.state.config.starts;
        self.end_of_start()
            .filter(|stop| last_start || matches!(stop, Stop::Goal | Stop::Tolerance))
    }

    fn end_of_start(&self) -> Option<Stop> {
        let spent = self.state.history.last()?.number >= self.state.config.epochs;
        self.state.stop.or(spent.then_some(Stop::Epochs))
    }

    /// Runs one epoch, even if training is over.
    pub fn epoch(&mut self) -> Result<Epoch, Error> {
        let (start, number) = match self.state.history.last().copied() {
            None => (1, 1),
            Some(last) if self.end_of_start().is_some() && self.stop().is_none() => {
                self.escape(Escape::Reinitialise);
                (last.start + 1, 1)
            }
            Some(last) => {
                let Checkpoint { config, progress, .. } = &self.state;
                if let Some(escape) = config.escape.filter(|_| progress.age >= config.stall.epochs)
                {
                    self.escape(escape);
                }
                (last.start, last.number.saturating_add(1))
            }
        };
        let rate = self.follow_schedule();
        let Checkpoint { config, model, stepper, rng, .. } = &mut self.state;
        let network = &mut model.network;
        let (loss, rule_stop) = self.runner.epoch(config, Learner { network, stepper, rng })?;
        let steady =
            matches!(config.rule.rate_and_schedule(), None | Some((_, Schedule::Adaptive(_))));
        if !loss.is_finite() || (!steady && loss > self.runaway) || !all_finite(&network.parameters)
        {
            return Err(Error::Diverged { epoch: number, cause: self.likely_cause(rate) });
        }
        let validation_loss =
            self.validation.as_ref().map(|set| self.runner.evaluator.loss(network, set.rows()));
        let epoch = Epoch { start, number, loss, validation_loss, rate };
        self.record(epoch, rule_stop);
        Ok(epoch)
    }

    /// The best model seen under early stopping, several starts or an escape; otherwise the latest.
    pub fn model(&self) -> Model {
        self.state.model()
    }

    /// The loss of [`Self::model`] on the validation set, or without one on the training set.
    pub fn score(&mut self) -> f32 {
        let rows = self.validation.as_ref().unwrap_or(&self.runner.set).rows();
        self.runner.evaluator.loss(&self.state.model().network, rows)
    }

    /// Every epoch so far.
    pub fn history(&self) -> &[Epoch] {
        &self.state.history
    }

    /// The state to save for [`Self::resume`].
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.state
    }

    /// Sets the rate for the next epoch, and returns it.
    fn follow_schedule(&mut self) -> Option<f32> {
        let Checkpoint { config, stepper, watched, rule_age, .. } = &mut self.state;
        let (first, schedule) = config.rule.rate_and_schedule()?;
        let rate = stepper.rate()?;
        match schedule {
            Schedule::Exponential(factor) if *rule_age > 0 => *rate *= factor,
            Schedule::Cosine(epochs) => {
                let angle = std::f32::consts::PI * (*rule_age as f32 / epochs as f32).min(1.0);
                *rate = first * (0.01 + 0.99 * (1.0 + angle.cos()) / 2.0);
            }
            Schedule::Plateau(epochs) if watched.age > 0 && watched.age.is_multiple_of(epochs) => {
                *rate *= 0.5
            }
            _ => {}
        }
        Some(*rate)
    }

    fn record(&mut self, epoch: Epoch, rule_stop: Option<Stop>) {
        let state = &mut self.state;
        let config = &state.config;
        let network = &state.model.network;
        state.history.push(epoch);
        state.rule_age = state.rule_age.saturating_add(1);
        state.watched.see(epoch.validation_loss.unwrap_or(epoch.loss), 0.0);
        state.progress.see(epoch.loss, config.stall.gain);
        if config.keeps_best() {
            let loss = epoch
                .validation_loss
                .unwrap_or_else(|| self.runner.evaluator.loss(network, self.runner.set.rows()));
            if loss < state.best.as_ref().map_or(f32::INFINITY, |best| best.0) {
                state.best = Some((loss, network.clone()));
            }
        }
        state.stop = if epoch.loss == 0.0 && config.tolerance > 0.0 {
            Some(Stop::Tolerance)
        } else if epoch.loss <= config.goal {
            Some(Stop::Goal)
        } else if config.patience.is_some_and(|patience| state.watched.age >= patience) {
            Some(Stop::Validation)
        } else if rule_stop.is_some() && config.escape.is_some() {
            state.progress.age = config.stall.epochs;
            None
        } else {
            rule_stop
        };
    }

    /// Moves the weights away from a local minimum, and resets the rule's state.
    fn escape(&mut self, escape: Escape) {
        let state = &mut self.state;
        let network = &mut state.model.network;
        let rng = &mut state.rng;
        match escape {
            Escape::Reinitialise => {
                let EpochRunner { evaluator, set, .. } = &mut self.runner;
                first_weights(state.config.init, network, set, evaluator, rng);
                state.watched = BestLoss::NONE;
            }
            Escape::Perturb(share) => perturb(network, share, rng),
            Escape::Anneal { temperature, share, moves } => {
                let EpochRunner { evaluator, set, .. } = &mut self.runner;
                let mut loss = evaluator.loss(network, set.rows());
                let hottest = temperature * loss;
                for tried in 0..moves {
                    let mut trial = network.clone();
                    perturb(&mut trial, share, rng);
                    let trial_loss = evaluator.loss(&trial, set.rows());
                    let temperature = hottest * 0.01f32.powf(tried as f32 / moves as f32);
                    if rng.random::<f32>() < ((loss - trial_loss) / temperature).exp() {
                        *network = trial;
                        loss = trial_loss;
                    }
                }
            }
        }
        state.stepper = Stepper::new(state.config.rule, network);
        state.progress = BestLoss::NONE;
        state.rule_age = 0;
        self.runner.point = None;
    }

    fn likely_cause(&self, rate: Option<f32>) -> String {
        let largest =
            |values: &[f32]| values.iter().fold(0.0f32, |most, value| most.max(value.abs()));
        match (largest(&self.runner.set.inputs), largest(&self.runner.set.targets), rate) {
            (inputs @ 100.0.., ..) => format!("the inputs reach {inputs:e}; scale them"),
            (_, targets @ 100.0.., _) => format!("the targets reach {targets:e}; scale them"),
            (.., Some(rate)) => {
                format!("the rate of {rate} is probably too high; try a tenth of it")
            }
            _ => "the weights grew without bound; try an L2 penalty".into(),
        }
    }
}
