use super::Init;
use crate::{Activation, AdaptiveRate, Code, Error, Scaling};

/// Everything that decides a model, given the data. Change what you need of a preset:
///
/// ```
/// use bp_core::{Config, Rule};
///
/// let config = Config { hidden: vec![20, 10], rule: Rule::Rprop, ..Config::default() };
/// assert!(config.validate().is_ok());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    /// The units in each hidden layer. See [`hidden`](crate::hidden).
    pub hidden: Vec<usize>,
    /// The hidden units' activation.
    pub activation: Activation,
    /// The output units' activation.
    pub output: Activation,
    /// How the first weights are drawn.
    pub init: Init,
    /// The scaling of the inputs.
    pub scaling: Scaling,
    /// The scaling of target values. For outputs that are not linear, any scaling fits their range to `levels`.
    pub target_scaling: Scaling,
    /// How classes are encoded in the outputs.
    pub code: Code,
    /// The targets for off and on. `[0.1, 0.9]` keeps logistic outputs from saturating.
    pub levels: [f32; 2],
    /// The loss.
    pub objective: Objective,
    /// How much each class counts in the loss.
    pub class_weights: ClassWeights,
    /// The update rule.
    pub rule: Rule,
    /// How many samples make one update.
    pub batch: Batch,
    /// Whether each epoch takes the samples in a new order.
    pub shuffle: bool,
    /// The standard deviation of normal noise on the scaled inputs, drawn anew each epoch.
    pub noise: f32,
    /// An output this close to its target causes no update and no training loss.
    /// Under cross-entropy, all of a sample's probabilities must be this close.
    pub tolerance: f32,
    /// Adds `l2 / 2` times the sum of the squared weights to the mean loss. Reported losses leave it out.
    pub l2: f32,
    /// The most epochs of one start.
    pub epochs: usize,
    /// Training stops at this training loss.
    pub goal: f32,
    /// Full-batch training stops when the gradient's norm is below this.
    pub min_gradient: f32,
    /// The share of the training samples that is set aside for validation, if no set is given.
    pub holdout: f32,
    /// Early stopping: stop after this many epochs with no new best validation loss, and keep the best weights.
    pub patience: Option<usize>,
    /// Random restarts: runs from new weights, of which the best is kept. Reaching the goal ends them all.
    pub starts: usize,
    /// What to do when training stalls. The best weights seen are kept.
    pub escape: Option<Escape>,
    /// What counts as a stall.
    pub stall: Stall,
    /// Threads for large batches; 0 is one a core. The result does not depend on it.
    pub threads: usize,
    /// The seed of every random choice.
    pub seed: u64,
}

/// An update rule. The last four need the whole set for each update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Gradient descent. See [`Momentum`](crate::Momentum).
    Descent {
        /// The first learning rate.
        rate: f32,
        /// From 0, for none, to below 1.
        momentum: f32,
        /// How the rate changes.
        schedule: Schedule,
    },
    /// See [`AdamW`](crate::AdamW).
    Adam {
        /// The first learning rate.
        rate: f32,
        /// Decoupled weight decay.
        decay: f32,
        /// How the rate changes.
        schedule: Schedule,
    },
    /// See [`Rprop`](crate::Rprop).
    Rprop,
    /// See [`ScaledConjugateGradient`](crate::rules::ScaledConjugateGradient).
    ScaledConjugateGradient,
    /// See [`LevenbergMarquardt`](crate::rules::LevenbergMarquardt). For squared errors and small nets.
    LevenbergMarquardt,
    /// See [`BayesianRegularisation`](crate::rules::BayesianRegularisation). It sets the L2 penalty itself.
    BayesianRegularisation,
}

impl Rule {
    /// Plain descent (`traingd`).
    pub fn descent(rate: f32) -> Self {
        Self::momentum(rate, 0.0)
    }

    /// Descent with momentum (`traingdm`).
    pub fn momentum(rate: f32, momentum: f32) -> Self {
        Self::Descent { rate, momentum, schedule: Schedule::Constant }
    }

    /// Descent with an adaptive rate (`traingda`), and with momentum unless that is 0 (`traingdx`).
    pub fn adaptive(rate: f32, momentum: f32) -> Self {
        Self::Descent { rate, momentum, schedule: Schedule::Adaptive(AdaptiveRate::default()) }
    }

    /// Adam at a constant rate, with no decay.
    pub fn adam(rate: f32) -> Self {
        Self::Adam { rate, decay: 0.0, schedule: Schedule::Constant }
    }

    /// Whether the rule solves for its steps with a matrix of the weights by the weights.
    pub fn needs_curvature(self) -> bool {
        matches!(self, Self::LevenbergMarquardt | Self::BayesianRegularisation)
    }

    /// The first rate and its schedule, for a rule that has them.
    pub(crate) fn rate_and_schedule(self) -> Option<(f32, Schedule)> {
        match self {
            Self::Descent { rate, schedule, .. } | Self::Adam { rate, schedule, .. } => {
                Some((rate, schedule))
            }
            _ => None,
        }
    }
}

/// How the learning rate changes from epoch to epoch. None depends on [`Config::epochs`], so a run can be made longer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// It does not.
    Constant,
    /// It is multiplied by this after each epoch.
    Exponential(f32),
    /// It falls along half a cosine to a hundredth in this many epochs, and stays there.
    Cosine(usize),
    /// It is halved after this many epochs with no new best loss: the validation loss, if there is one.
    Plateau(usize),
    /// It follows the training loss, and an epoch that raises the loss too much is undone.
    Adaptive(AdaptiveRate),
}

/// How many samples make one update, which follows their mean gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch {
    /// All for the rules that need it and for the adaptive rate; otherwise 64.
    Auto,
    /// One: standard back-propagation.
    Sample,
    /// This many.
    Mini(usize),
    /// All: accumulated back-propagation.
    Full,
}

/// One sample's loss. A set's loss is the weighted mean over its samples, on scaled targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// Cross-entropy for classes with linear outputs and levels of 0 and 1, if the rule allows; otherwise the mean squared error.
    Auto,
    /// Half the sum of the squared errors.
    SquaredError,
    /// The mean of the squared errors, as MATLAB's `mse`.
    MeanSquaredError,
    /// Cross-entropy after a softmax of linear outputs or, for a binary code, a logistic function of each.
    CrossEntropy,
}

/// How much each class counts in the loss.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeights {
    /// Each sample counts the same.
    Equal,
    /// Each class counts the same, however few its samples.
    Balanced,
    /// A weight for each class.
    Given(Vec<f32>),
}

/// A way out of a local minimum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Escape {
    /// Draw new weights.
    Reinitialise,
    /// Move each parameter at random by up to this share (textbooks say 0.1) of the range of all.
    Perturb(f32),
    /// Simulated annealing: a walk of random moves, in which one that raises the loss by `d` is
    /// taken with probability `exp(-d / temperature)`.
    Anneal {
        /// The first temperature, as a share of the loss at the stall. It falls to a hundredth.
        temperature: f32,
        /// The size of a move, as in [`Self::Perturb`].
        share: f32,
        /// The moves tried, each of which takes a pass over the samples.
        moves: usize,
    },
}

/// Training has stalled when `epochs` in a row do not lower the training loss by the share `gain`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stall {
    /// How long to wait.
    pub epochs: usize,
    /// What counts as progress.
    pub gain: f32,
}

/// 128 ReLU units on standardised inputs, and 100 epochs of Adam at a falling rate.
impl Default for Config {
    fn default() -> Self {
        Self {
            hidden: vec![128],
            activation: Activation::Relu,
            output: Activation::Linear,
            init: Init::Scaled,
            scaling: Scaling::Standard,
            target_scaling: Scaling::Standard,
            code: Code::OneHot,
            levels: [0.0, 1.0],
            objective: Objective::Auto,
            class_weights: ClassWeights::Equal,
            rule: Rule::Adam { rate: 0.01, decay: 0.01, schedule: Schedule::Exponential(0.97) },
            batch: Batch::Auto,
            shuffle: true,
            noise: 0.0,
            tolerance: 0.0,
            l2: 0.0,
            epochs: 100,
            goal: 0.0,
            min_gradient: 1e-7,
            holdout: 0.0,
            patience: None,
            starts: 1,
            escape: None,
            stall: Stall { epochs: 50, gain: 0.01 },
            threads: 1,
            seed: 0,
        }
    }
}

impl Config {
    /// The textbook recipe: one layer of tanh units on inputs from -1 to 1, linear outputs, and 5,000
    /// full-batch epochs on the mean squared error with momentum 0.95 and the adaptive rate.
    pub fn textbook(hidden: usize) -> Self {
        Self {
            hidden: vec![hidden],
            activation: Activation::Tanh,
            init: Init::Normal { hidden: 0.3, output: 0.1 },
            scaling: Scaling::Range,
            target_scaling: Scaling::Range,
            objective: Objective::MeanSquaredError,
            rule: Rule::adaptive(0.01, 0.95),
            batch: Batch::Full,
            epochs: 5000,
            ..Self::default()
        }
    }

    /// Says what is wrong with the settings, as far as can be told without the data.
    pub fn validate(&self) -> Result<(), Error> {
        match self.requirements().into_iter().find(|(met, _)| !met) {
            Some((_, requirement)) => Err(Error::Config(requirement.into())),
            None => Ok(()),
        }
    }

    fn requirements(&self) -> Vec<(bool, &'static str)> {
        let amount = |value: f32| (0.0..f32::INFINITY).contains(&value);
        let positive = |value: f32| amount(value) && value > 0.0;
        let share = |value: f32| (0.0..1.0).contains(&value);
        let [off, on] = self.levels;
        let [least, most] = self.output.range();
        let cross_entropy = self.objective == Objective::CrossEntropy;
        let mut requirements = vec![
            (!self.hidden.contains(&0), "a hidden layer needs at least 1 unit"),
            (self.init.is_valid(), "the size of the first weights must be above 0"),
            (positive(on - off), "the off level must be below the on level"),
            (least <= off && on <= most, "the levels must be within the range of the output units"),
            (
                !cross_entropy || self.output == Activation::Linear,
                "cross-entropy needs linear outputs",
            ),
            (!cross_entropy || (0.0 <= off && on <= 1.0), "cross-entropy needs levels from 0 to 1"),
            (
                !cross_entropy || !self.rule.needs_curvature(),
                "Levenberg-Marquardt needs a squared error",
            ),
            (
                self.rule != Rule::BayesianRegularisation || self.l2 == 0.0,
                "Bayesian regularisation sets the L2 penalty itself",
            ),
            (self.batch != Batch::Mini(0), "a batch needs at least 1 sample"),
            (amount(self.noise), "the noise must be 0 or more"),
            (amount(self.tolerance), "the tolerance must be 0 or more"),
            (amount(self.l2), "the L2 penalty must be 0 or more"),
            (amount(self.goal), "the goal must be 0 or more"),
            (amount(self.min_gradient), "the least gradient must be 0 or more"),
            (share(self.holdout), "the validation share must be from 0 to below 1"),
            (self.epochs > 0, "there must be at least 1 epoch"),
            (self.starts > 0, "there must be at least 1 start"),
            (self.patience != Some(0), "the patience must be at least 1 epoch"),
            (
                self.stall.epochs > 0 && share(self.stall.gain),
                "a stall needs at least 1 epoch and a gain from 0 to below 1",
            ),
            (self.threads <= 1024, "there can be at most 1024 threads"),
        ];
        requirements.push(match self.rule {
            Rule::Descent { momentum, .. } => {
                (share(momentum), "the momentum must be from 0 to below 1")
            }
            Rule::Adam { decay, .. } => (amount(decay), "the weight decay must be 0 or more"),
            _ => (
                matches!(self.batch, Batch::Auto | Batch::Full),
                "Rprop, scaled conjugate gradient and Levenberg-Marquardt need the full batch",
            ),
        });
        if let Some((rate, schedule)) = self.rule.rate_and_schedule() {
            requirements.push((positive(rate), "the rate must be above 0"));
            requirements.push(match schedule {
                Schedule::Constant => (true, ""),
                Schedule::Exponential(factor) => (factor > 0.0 && factor <= 1.0, "the rate's factor must be above 0 and at most 1"),
                Schedule::Cosine(epochs) | Schedule::Plateau(epochs) => (epochs > 0, "the schedule needs at least 1 epoch"),
                Schedule::Adaptive(AdaptiveRate { grow, shrink, max_rise }) => (
                    amount(grow - 1.0) && amount(max_rise - 1.0) && positive(shrink) && shrink < 1.0,
                    "the adaptive rate must shrink by a factor below 1, and grow and allow a rise by factors of 1 or more",
                ),
            });
        }
        if let Init::Genetic { population, generations } | Init::Swarm { population, generations } =
            self.init
        {
            requirements.push((
                (2..=1000).contains(&population) && generations <= 100_000,
                "a search for first weights needs a population from 2 to 1,000, and at most 100,000 generations",
            ));
        }
        if let ClassWeights::Given(weights) = &self.class_weights {
            requirements
                .push((weights.iter().copied().all(amount), "class weights must be 0 or more"));
        }
        match self.escape {
            Some(Escape::Perturb(share)) => {
                requirements.push((positive(share), "the perturbation must be above 0"))
            }
            Some(Escape::Anneal { temperature, share, moves }) => requirements.push((
                positive(temperature) && positive(share) && (1..=1_000_000).contains(&moves),
                "annealing needs a temperature and a share above 0, and from 1 to 1,000,000 moves",
            )),
            _ => {}
        }
        requirements
    }

    /// The batch size for a set of `all` samples.
    pub(crate) fn batch_size(&self, all: usize) -> usize {
        match (self.batch, self.rule.rate_and_schedule()) {
            (Batch::Sample, _) => 1,
            (Batch::Mini(size), _) => size.min(all),
            (Batch::Full, _) | (Batch::Auto, None | Some((_, Schedule::Adaptive(_)))) => all,
            (Batch::Auto, _) => all.min(64),
        }
    }

    /// Whether a classifier is trained on cross-entropy.
    pub(crate) fn gives_logits(&self) -> bool {
        let suits = self.output == Activation::Linear
            && self.levels == [0.0, 1.0]
            && !self.rule.needs_curvature();
        self.objective == Objective::CrossEntropy || (self.objective == Objective::Auto && suits)
    }

    /// Whether the result is the best net seen, and not the last.
    pub(crate) fn keeps_best(&self) -> bool {
        self.patience.is_some() || self.starts > 1 || self.escape.is_some()
    }
}
