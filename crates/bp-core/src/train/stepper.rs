//! One epoch of each rule.

use super::evaluator::Evaluator;
use super::jacobian::curvature;
use super::set::{Rows, Set};
use super::{Config, Rule, Schedule, Stop};
use crate::random::Random;
use crate::random::rand::Rng;
use crate::random::rand::seq::SliceRandom;
use crate::random::rand_distr::StandardNormal;
use crate::rules::{BayesianRegularisation, LevenbergMarquardt, Point, ScaledConjugateGradient};
use crate::{AdamW, Error, Momentum, Network, Optimizer, Rprop};

/// Samples that are gathered at a time from a shuffled set, at the least.
const GATHER_ROWS: usize = 64;

/// An update rule with its state.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stepper {
    Descent(Momentum),
    Adam(AdamW),
    Rprop(Rprop),
    Conjugate(ScaledConjugateGradient),
    Marquardt(LevenbergMarquardt),
    Bayesian(BayesianRegularisation),
}

impl Stepper {
    pub fn new(rule: Rule, network: &Network) -> Self {
        match rule {
            Rule::Descent { rate, momentum, .. } => Self::Descent(Momentum::new(rate, momentum)),
            Rule::Adam { rate, decay, .. } => {
                let decayed = network.weight_ranges().filter(|_| decay > 0.0);
                Self::Adam(AdamW::new(rate).with_decay(decay, decayed))
            }
            Rule::Rprop => Self::Rprop(Rprop::default()),
            Rule::ScaledConjugateGradient => Self::Conjugate(ScaledConjugateGradient::default()),
            Rule::LevenbergMarquardt => Self::Marquardt(LevenbergMarquardt::default()),
            Rule::BayesianRegularisation => Self::Bayesian(BayesianRegularisation::default()),
        }
    }

    pub fn rate(&mut self) -> Option<&mut f32> {
        match self {
            Self::Descent(Momentum { rate, .. }) | Self::Adam(AdamW { rate, .. }) => Some(rate),
            _ => None,
        }
    }

    fn optimizer(&mut self) -> Option<&mut dyn Optimizer> {
        match self {
            Self::Descent(rule) => Some(rule),
            Self::Adam(rule) => Some(rule),
            Self::Rprop(rule) => Some(rule),
            Self::Conjugate(_) | Self::Marquardt(_) | Self::Bayesian(_) => None,
        }
    }
}

/// The training set, and the buffers for running epochs on it. It holds nothing that a checkpoint needs.
#[derive(Debug)]
pub(super) struct EpochRunner {
    pub set: Set,
    pub evaluator: Evaluator,
    order: Vec<usize>,
    gathered: Set,
    /// The loss and gradient at the current weights, cached for the next epoch. Clear it when the net is changed.
    pub point: Option<Point>,
}

/// What an epoch changes.
pub(super) struct Learner<'a> {
    pub network: &'a mut Network,
    pub stepper: &'a mut Stepper,
    pub rng: &'a mut Random,
}

impl EpochRunner {
    pub fn new(set: Set, evaluator: Evaluator) -> Self {
        Self { set, evaluator, order: Vec::new(), gathered: Set::default(), point: None }
    }

    /// Returns the training loss, and why the rule can go no further, if so.
    pub fn epoch(
        &mut self,
        config: &Config,
        mut learner: Learner,
    ) -> Result<(f32, Option<Stop>), Error> {
        let full = config.batch_size(self.set.len()) == self.set.len();
        let adaptive = match config.rule.rate_and_schedule() {
            Some((_, Schedule::Adaptive(adaptive))) => Some(adaptive),
            _ => None,
        };
        match (&*learner.stepper, adaptive) {
            (Stepper::Conjugate(_) | Stepper::Marquardt(_) | Stepper::Bayesian(_), _) => {
                self.try_steps(config, learner)
            }
            (Stepper::Descent(_), Some(_)) if full => self.try_steps(config, learner),
            (_, None) => Ok(self.sweep(config, &mut learner)),
            (_, Some(adaptive)) => {
                let old = learner.network.clone();
                let before = self.evaluator.loss(learner.network, self.set.rows());
                let (swept, stop) = self.sweep(config, &mut learner);
                let after = self.evaluator.loss(learner.network, self.set.rows());
                let mut rate = learner.stepper.rate().map_or(0.0, |rate| *rate);
                let penalties =
                    [&old, &*learner.network].map(|network| self.evaluator.penalty(network));
                let keep = adaptive.judge(&mut rate, before + penalties[0], after + penalties[1]);
                if !keep {
                    *learner.stepper = Stepper::new(config.rule, &old);
                    *learner.network = old;
                }
                if let Some(slot) = learner.stepper.rate() {
                    *slot = rate;
                }
                Ok((
                    if swept == 0.0 {
                        0.0
                    } else if keep {
                        after
                    } else {
                        before
                    },
                    stop,
                ))
            }
        }
    }

    /// An update for each batch. The loss is the mean of those that the batches had before their updates.
    fn sweep(&mut self, config: &Config, learner: &mut Learner) -> (f32, Option<Stop>) {
        let Learner { network, stepper, rng } = learner;
        let all = self.set.len();
        let size = config.batch_size(self.set.len());
        let mut total = 0.0;
        let mut stop = None;
        let online_rate = match stepper {
            Stepper::Descent(rule) if rule.momentum == 0.0 && size == 1 && all > 1 => {
                Some(rule.rate).filter(|_| config.l2 == 0.0 && network.is_dense())
            }
            _ => None,
        };
        let mut learn = |rows: Rows| {
            if let Some(rate) = online_rate {
                total += self.evaluator.descend(network, rows, rate);
                return;
            }
            for batch in rows.chunks(size) {
                let (loss, gradient) = self.evaluator.gradient(network, batch);
                total += f64::from(loss) * batch.len() as f64;
                if size == all {
                    stop = vanished(config, gradient);
                }
                if let Some(optimizer) = stepper.optimizer() {
                    optimizer.step(&mut network.parameters, gradient);
                }
            }
        };
        let shuffle = config.shuffle && size < all;
        if shuffle || config.noise > 0.0 {
            self.order.clear();
            self.order.extend(0..all);
            if shuffle {
                self.order.shuffle(rng);
            }
            for rows in self.order.chunks(GATHER_ROWS.next_multiple_of(size)) {
                self.gathered.gather(self.set.rows(), rows);
                add_noise(&mut self.gathered.inputs, config.noise, rng);
                learn(self.gathered.rows());
            }
        } else {
            learn(self.set.rows());
        }
        ((total / all as f64) as f32, stop)
    }

    /// One step of a rule that tries its steps on the whole set. The loss is that after the step.
    fn try_steps(
        &mut self,
        config: &Config,
        learner: Learner,
    ) -> Result<(f32, Option<Stop>), Error> {
        let Learner { network, stepper, rng } = learner;
        let mut rows = self.set.rows();
        if config.noise > 0.0 {
            self.gathered.inputs.clone_from(&self.set.inputs);
            add_noise(&mut self.gathered.inputs, config.noise, rng);
            rows.inputs = &self.gathered.inputs;
            self.point = None;
        }
        if let Stepper::Bayesian(rule) = stepper {
            self.evaluator.l2 = rule.l2;
            self.point = None;
        }
        let needs_curvature = config.rule.needs_curvature();
        let curvature =
            needs_curvature.then(|| curvature(&self.evaluator, network, rows)).transpose()?;
        let start = network.pack(&network.parameters);
        let mut surface = |parameters: &[f32], packed: &mut [f32]| {
            network
                .set_packed_parameters(parameters)
                .expect("a rule keeps the number of parameters");
            let (loss, gradient) = self.evaluator.gradient(network, rows);
            packed.copy_from_slice(&network.pack(gradient));
            loss + self.evaluator.penalty(network)
        };
        let point = self.point.get_or_insert_with(|| Point::on(&mut surface, start));
        let mut stop = None;
        match (&mut *stepper, config.rule.rate_and_schedule(), &curvature) {
            (Stepper::Descent(descent), Some((_, Schedule::Adaptive(adaptive))), _) => {
                adaptive.step(descent, point, &mut surface)
            }
            (Stepper::Conjugate(rule), ..) => rule.step(point, &mut surface),
            (
                Stepper::Marquardt(rule)
                | Stepper::Bayesian(BayesianRegularisation { marquardt: rule, .. }),
                _,
                Some(curvature),
            ) => {
                stop = (!rule.step(point, curvature.view(), &mut surface)).then_some(Stop::Damping);
            }
            _ => {}
        }
        network.set_packed_parameters(&point.parameters)?;
        let loss = point.loss - self.evaluator.penalty(network);
        if let (Stepper::Bayesian(rule), Some(curvature)) = (stepper, curvature) {
            rule.estimate(curvature.view(), &penalised(network), loss, rows.len() * rows.widths[1]);
        }
        Ok((loss, vanished(config, &point.gradient).or(stop)))
    }
}

/// The packed parameters, with `None` for those that an L2 penalty leaves alone.
fn penalised(network: &Network) -> Vec<Option<f32>> {
    let is_weight = |place: usize| network.weight_ranges().any(|range| range.contains(&place));
    let weight = |place| is_weight(place).then(|| network.parameters[place]);
    network.parameter_places().map(weight).collect()
}

fn vanished(config: &Config, gradient: &[f32]) -> Option<Stop> {
    // This cheap test usually fails at the first component, which saves computing the norm.
    let shallow = gradient.iter().all(|grad| grad.abs() < config.min_gradient);
    let gradient = ndarray::aview1(gradient);
    (shallow && gradient.dot(&gradient).sqrt() < config.min_gradient).then_some(Stop::Gradient)
}

fn add_noise(values: &mut [f32], deviation: f32, rng: &mut Random) {
    if deviation > 0.0 {
        values
            .iter_mut()
            .for_each(|value| *value += deviation * rng.sample::<f32, _>(StandardNormal));
    }
}
