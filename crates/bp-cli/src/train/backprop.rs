//! The flags that change a [`Config`].

use anyhow::{Context, Result, bail, ensure};
use bp_core::{
    Activation, AdaptiveRate, Batch, ClassWeights, Code, Config, Escape, Init, Objective, Rule,
    Schedule,
};
use bp_table::{Dataset, Variant};

use crate::options::{number, one_of, pair, set, with_value};

const INITS: &str = "scaled, nguyen-widrow, uniform[:SIZE], normal[:DEVIATION], or a search by a genetic algorithm or a particle swarm: ga[:POPULATION,GENERATIONS] or pso[:POPULATION,GENERATIONS]";

const ACTIVATIONS: [(&str, Activation); 6] = [
    ("relu", Activation::Relu),
    ("tanh", Activation::Tanh),
    ("logistic", Activation::Logistic),
    ("bipolar", Activation::Bipolar),
    ("threshold", Activation::Threshold),
    ("linear", Activation::Linear),
];

#[derive(clap::Args, Default, PartialEq)]
#[command(
    next_help_heading = "Back-propagation (defaults follow from the rule and the table's size)"
)]
pub struct BackpropArgs {
    /// The update rule [default: adam]
    #[arg(long, value_parser = one_of(Variant::ALL.map(|variant| (variant.name(), variant))))]
    pub rule: Option<Variant>,
    /// Start from the textbook recipe: tanh units on inputs from -1 to 1, and 5,000 epochs of gdx
    #[arg(long, conflicts_with = "rule")]
    pub textbook: bool,
    /// Try each of these sizes for the hidden layers, and keep the best
    #[arg(long, value_name = "UNITS", value_delimiter = ',')]
    pub search: Vec<usize>,
    /// The hidden units' activation
    #[arg(long, value_parser = one_of(ACTIVATIONS))]
    activation: Option<Activation>,
    /// The output units' activation
    #[arg(long, value_name = "ACTIVATION", value_parser = one_of(ACTIVATIONS))]
    output_activation: Option<Activation>,
    #[arg(long, value_parser = init)]
    #[arg(help = format!("The first weights: {INITS}"))]
    init: Option<Init>,
    /// The loss
    #[arg(long, value_parser = one_of([
        ("cross-entropy", Objective::CrossEntropy), ("mse", Objective::MeanSquaredError), ("sse", Objective::SquaredError),
    ]))]
    loss: Option<Objective>,
    /// How classes are spelt in outputs
    #[arg(long, value_parser = one_of([("one-hot", Code::OneHot), ("binary", Code::Binary)]))]
    code: Option<Code>,
    /// The targets for off and on, such as 0.1,0.9
    #[arg(long, value_name = "OFF,ON", value_parser = pair::<f32>, allow_hyphen_values = true)]
    levels: Option<[f32; 2]>,
    /// How much classes count: balanced, or CLASS=WEIGHT,... with 1 for the others
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',')]
    class_weights: Vec<String>,
    /// The learning rate
    #[arg(long)]
    rate: Option<f32>,
    /// The momentum of descent
    #[arg(long)]
    momentum: Option<f32>,
    /// Adam's decoupled weight decay
    #[arg(long)]
    decay: Option<f32>,
    #[arg(long, value_parser = schedule)]
    #[arg(
        help = "How the rate changes: constant, adaptive, cosine:EPOCHS, exponential[:FACTOR] or plateau[:EPOCHS]"
    )]
    schedule: Option<Schedule>,
    /// The rows in one update: a number, or full
    #[arg(long, value_name = "ROWS", value_parser = batch)]
    batch: Option<Batch>,
    /// Take the rows in the file's order
    #[arg(long)]
    no_shuffle: bool,
    /// The standard deviation of noise on the scaled inputs
    #[arg(long, value_name = "DEVIATION")]
    noise: Option<f32>,
    /// The penalty on squared weights
    #[arg(long, value_name = "PENALTY")]
    l2: Option<f32>,
    /// Make no update for an output this close to its target
    #[arg(long, value_name = "ERROR")]
    tolerance: Option<f32>,
    /// Stop at this training loss
    #[arg(long, value_name = "LOSS")]
    goal: Option<f32>,
    /// Stop after this many epochs with no new best validation loss; 0 keeps the last weights
    #[arg(long, value_name = "EPOCHS")]
    pub patience: Option<usize>,
    /// Train from this many sets of first weights, and keep the best
    #[arg(long, value_name = "N")]
    starts: Option<usize>,
    /// The way out when training stalls
    #[arg(long, value_parser = one_of([
        ("reinitialise", Escape::Reinitialise),
        ("perturb", Escape::Perturb(0.1)),
        ("anneal", Escape::Anneal { temperature: 0.1, share: 0.02, moves: 100 }),
    ]))]
    escape: Option<Escape>,
    /// Threads; 0 is one a core. The model does not depend on it [default: 0 for an average of nets, else 1]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl BackpropArgs {
    /// Changes each setting whose flag was given.
    pub fn apply(&self, config: &mut Config, data: &Dataset) -> Result<()> {
        set(&mut config.activation, self.activation);
        set(&mut config.output, self.output_activation);
        set(&mut config.init, self.init);
        set(&mut config.objective, self.loss);
        set(&mut config.code, self.code);
        set(&mut config.levels, self.levels);
        set(&mut config.batch, self.batch);
        set(&mut config.noise, self.noise);
        set(&mut config.l2, self.l2);
        set(&mut config.tolerance, self.tolerance);
        set(&mut config.goal, self.goal);
        set(&mut config.starts, self.starts);
        config.shuffle = !self.no_shuffle;
        config.escape = self.escape;
        config.class_weights = self.class_weights(data)?;
        match &mut config.rule {
            Rule::Descent { rate, momentum, schedule } if self.decay.is_none() => {
                set(rate, self.rate);
                set(momentum, self.momentum);
                set(schedule, self.schedule);
            }
            Rule::Adam { rate, decay, schedule } if self.momentum.is_none() => {
                set(rate, self.rate);
                set(decay, self.decay);
                set(schedule, self.schedule);
            }
            _ if self.decay.is_some() => {
                bail!("--decay is for --rule adam; the other rules take --l2")
            }
            _ if self.momentum.is_some() => {
                bail!("--momentum is for descent, such as --rule gdm or sgd")
            }
            _ => ensure!(
                self.rate.is_none() && self.schedule.is_none(),
                "this rule has no rate or schedule"
            ),
        }
        Ok(config.validate()?)
    }

    fn class_weights(&self, data: &Dataset) -> Result<ClassWeights> {
        match &self.class_weights[..] {
            [] => return Ok(ClassWeights::Equal),
            [word] if word == "balanced" => return Ok(ClassWeights::Balanced),
            _ => {}
        }
        let targets = &data.schema().targets;
        let labels = targets[0].labels().filter(|_| targets.len() == 1);
        let labels = labels.context("weights for named classes need a single target of classes")?;
        let mut weights = vec![1.0; labels.len()];
        for entry in &self.class_weights {
            let (label, weight) =
                entry.rsplit_once('=').context("--class-weights takes balanced or CLASS=WEIGHT")?;
            let class = labels.iter().position(|known| known == label.trim());
            let class = class.with_context(|| {
                format!("there is no class {label:?}; the classes are {labels:?}")
            })?;
            weights[class] = number(weight).map_err(anyhow::Error::msg)?;
        }
        Ok(ClassWeights::Given(weights))
    }
}

fn init(text: &str) -> Result<Init, String> {
    let search = |sizes: Option<&str>| sizes.map_or(Ok([30, 50]), pair);
    match with_value(text) {
        ("ga", sizes) => {
            search(sizes).map(|[population, generations]| Init::Genetic { population, generations })
        }
        ("pso", sizes) => {
            search(sizes).map(|[population, generations]| Init::Swarm { population, generations })
        }
        ("scaled", None) => Ok(Init::Scaled),
        ("nguyen-widrow", None) => Ok(Init::NguyenWidrow),
        ("uniform", size) => size.map_or(Ok(0.5), number).map(Init::Uniform),
        ("normal", size) => {
            size.map_or(Ok(0.1), number).map(|size| Init::Normal { hidden: size, output: size })
        }
        _ => Err(format!("give {INITS}")),
    }
}

fn schedule(text: &str) -> Result<Schedule, String> {
    match with_value(text) {
        ("constant", None) => Ok(Schedule::Constant),
        ("adaptive", None) => Ok(Schedule::Adaptive(AdaptiveRate::default())),
        ("cosine", Some(epochs)) => number(epochs).map(Schedule::Cosine),
        ("exponential", factor) => factor.map_or(Ok(0.97), number).map(Schedule::Exponential),
        ("plateau", epochs) => epochs.map_or(Ok(5), number).map(Schedule::Plateau),
        _ => {
            Err("give constant, adaptive, cosine:EPOCHS, exponential[:FACTOR] or plateau[:EPOCHS]"
                .into())
        }
    }
}

fn batch(text: &str) -> Result<Batch, String> {
    match text {
        "full" => Ok(Batch::Full),
        "1" => Ok(Batch::Sample),
        rows => number(rows).map(Batch::Mini),
    }
}
