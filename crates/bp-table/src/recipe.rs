//! Settings that suit a table, from its size alone.

use bp_core::{Activation, Batch, Config, Init, Objective, Rule, Schedule};

use crate::{Dataset, Method, Plan};

/// With fewer rows, none is held out for validation.
const ROWS_TO_VALIDATE: usize = 40;
/// With this many, the validation rows would add too little to be worth a second training.
const MANY_ROWS: usize = 50_000;
const HIDDEN: [usize; 2] = [128, 128];
const UPDATES: usize = 5000;
/// The regularisation to try, as `(input noise, L2 penalty times the rows)`. They are tried in this
/// order for as long as [`WORK`] allows.
const REGULARISATION: [(f32, f32); 4] = [(0.0, 0.0), (0.2, 0.0), (0.0, 8.0), (0.1, 30.0)];
/// With up to this many inputs, tanh units are tried after the regularisation.
const FEW_INPUTS: usize = 8;
const MIN_EPOCHS: usize = 20;
/// The budget of the default plan in multiply-adds, unless [`MIN_EPOCHS`] take more: about a second of one core.
const WORK: f64 = 3.6e10;

/// A rule for updating the weights, with its customary batch size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Adam with weight decay, on mini-batches.
    Adam,
    /// Descent with momentum, on mini-batches.
    Sgd,
    /// Descent after each sample: standard back-propagation.
    Online,
    /// Descent on the full batch (`traingd`).
    Gd,
    /// With momentum (`traingdm`).
    Gdm,
    /// With an adaptive rate (`traingda`).
    Gda,
    /// With both (`traingdx`).
    Gdx,
    /// Resilient back-propagation (`trainrp`).
    Rprop,
    /// Scaled conjugate gradient (`trainscg`).
    Scg,
    /// Levenberg-Marquardt (`trainlm`).
    Lm,
}

impl Variant {
    /// Every variant.
    pub const ALL: [Self; 10] = {
        use Variant::*;
        [Adam, Sgd, Online, Gd, Gdm, Gda, Gdx, Rprop, Scg, Lm]
    };

    /// A short name in lower case.
    pub fn name(self) -> &'static str {
        ["adam", "sgd", "online", "gd", "gdm", "gda", "gdx", "rprop", "scg", "lm"][self as usize]
    }

    /// A net, a rate and a length of training that suit this variant and `data`.
    pub fn config(self, data: &Dataset) -> Config {
        let inputs = data.inputs.ncols();
        let outputs = data.targets.ncols();
        let full_batch = |rule| Config {
            hidden: vec![(2 * outputs).clamp(32, 128)],
            activation: Activation::Tanh,
            rule,
            batch: Batch::Full,
            epochs: 1000,
            patience: Some(100),
            ..Config::default()
        };
        let falling =
            |rate, momentum| Rule::Descent { rate, momentum, schedule: Schedule::Plateau(10) };
        match self {
            Self::Adam => adam(data),
            Self::Sgd => Config { rule: falling(0.1, 0.9), patience: Some(40), ..adam(data) },
            Self::Online => Config {
                batch: Batch::Sample,
                epochs: 200,
                patience: Some(40),
                ..full_batch(falling(0.01, 0.0))
            },
            Self::Gd => full_batch(Rule::descent(0.1)),
            Self::Gdm => full_batch(Rule::momentum(0.1, 0.9)),
            Self::Gda => full_batch(Rule::adaptive(0.01, 0.0)),
            Self::Gdx => full_batch(Rule::adaptive(0.01, 0.9)),
            Self::Rprop => full_batch(Rule::Rprop),
            Self::Scg => full_batch(Rule::ScaledConjugateGradient),
            Self::Lm => Config {
                hidden: vec![(500 / (inputs + outputs + 1)).clamp(2, 20)],
                objective: Objective::MeanSquaredError,
                epochs: 100,
                patience: Some(6),
                ..full_batch(Rule::LevenbergMarquardt)
            },
        }
    }
}

fn adam(data: &Dataset) -> Config {
    let rows = data.rows();
    let inputs = data.inputs.ncols();
    let batch = batch_rows(data);
    // A table with few rows for each input will overfit, so the budget must cover every regularisation.
    let runs = if rows < 100 * inputs { REGULARISATION.len() + 1 } else { 2 };
    let affordable = (WORK / runs as f64 / epoch_work(data)) as usize;
    let epochs = (UPDATES / rows.div_ceil(batch)).min(affordable).clamp(MIN_EPOCHS, 1000);
    // Adam moves every weight about as far, so a unit with many inputs needs smaller steps.
    let rate = 0.012 * (32.0 / inputs as f32).sqrt().min(1.0);
    Config {
        hidden: HIDDEN.into(),
        rule: Rule::Adam { rate, decay: 0.1, schedule: Schedule::Cosine(epochs) },
        batch: Batch::Mini(batch),
        epochs,
        patience: Some(epochs / 2),
        ..Config::default()
    }
}

fn batch_rows(data: &Dataset) -> usize {
    match data.rows() {
        0..2048 => 32,
        2048..8192 => 64,
        8192..MANY_ROWS => 128,
        _ => 256,
    }
}

/// The cost of one epoch: weights times rows, where each of the optimiser's steps costs as much as 24 rows.
fn epoch_work(data: &Dataset) -> f64 {
    let weights = (data.inputs.ncols() + HIDDEN[1] + data.targets.ncols()) * HIDDEN[0];
    weights as f64 * data.rows() as f64 * (1.0 + 24.0 / batch_rows(data) as f64)
}

impl Plan {
    /// The default: two layers of 128 ReLU units, trained by Adam with early stopping.
    ///
    /// A small table is tried with several kinds of regularisation, and with tanh units if it has
    /// few inputs. The best is trained again on all rows.
    pub fn for_data(data: &Dataset) -> Self {
        let rows = data.rows();
        let base = adam(data);
        let validation =
            if rows < ROWS_TO_VALIDATE { 0.0 } else { (1000.0 / rows as f32).clamp(0.1, 0.2) };
        let runs = (WORK / (epoch_work(data) * base.epochs as f64)) as usize;
        let tries = if validation > 0.0 { runs.saturating_sub(1).max(1) } else { 1 };
        let regularised =
            |&(noise, l2): &(f32, f32)| Config { noise, l2: l2 / rows as f32, ..base.clone() };
        // ReLU units all start with their kink at the mean, so they are slow to fit an oscillating function of few inputs.
        let smooth = (data.inputs.ncols() <= FEW_INPUTS).then(|| Config {
            activation: Activation::Tanh,
            init: Init::NguyenWidrow,
            ..base.clone()
        });
        let method = Method::Backprop(
            REGULARISATION.iter().map(regularised).chain(smooth).take(tries).collect(),
        );
        Self { method, validation, seed: 0, refit: rows < MANY_ROWS }
    }

    /// Sets the seed of every random choice.
    #[must_use]
    pub fn seeded(mut self, seed: u64) -> Self {
        self.seed = seed;
        match &mut self.method {
            Method::Backprop(configs) => configs.iter_mut().for_each(|config| config.seed = seed),
            Method::Perceptron(settings) => settings.seed = seed,
            Method::Rbf(settings) => settings.seed = seed,
            Method::Cascade(settings) => settings.seed = seed,
        }
        self
    }
}
