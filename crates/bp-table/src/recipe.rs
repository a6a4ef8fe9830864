//! Settings that suit a table, from its size alone.

use bp_core::{Activation, Batch, Config, Init, Objective, Rule, Schedule};

use crate::{Candidate, Dataset, Ensemble, Method, Plan};

/// With fewer rows, a table is taken for a pattern to learn by heart, and gets no score.
pub(crate) const ROWS_TO_CROSS_VALIDATE: usize = 10;
/// With fewer rows, none is held out to stop by.
pub(crate) const ROWS_TO_VALIDATE: usize = 40;
pub(crate) const USUAL_FOLDS: usize = 5;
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

/// The budget of an average of nets, whose training is shared among the cores.
const ENSEMBLE_WORK: f64 = 6e10;
/// From this many rows, the budget covers only a few nets, so each holds out just a tenth of the rows.
const ROWS_FOR_FEW_NETS: usize = 8192;
/// The most values that the embeddings of all numbers add to a net's inputs.
const MAX_RAMPS: usize = 512;
/// With up to this many inputs, the tanh net of an average is a wide one that can follow a wave.
const WAVE_INPUTS: usize = 3;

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
    /// Levenberg-Marquardt with Bayesian regularisation (`trainbr`).
    Br,
}

impl Variant {
    /// Every variant.
    pub const ALL: [Self; 11] = {
        use Variant::*;
        [Adam, Sgd, Online, Gd, Gdm, Gda, Gdx, Rprop, Scg, Lm, Br]
    };

    /// A short name in lower case.
    pub fn name(self) -> &'static str {
        ["adam", "sgd", "online", "gd", "gdm", "gda", "gdx", "rprop", "scg", "lm", "br"]
            [self as usize]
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
            // The penalty does the job of early stopping.
            Self::Br => Config {
                rule: Rule::BayesianRegularisation,
                patience: None,
                ..Self::Lm.config(data)
            },
        }
    }

    /// [`Self::config`], followed by regularised forms of it if the table has too few rows to stop early.
    pub(crate) fn candidates(self, data: &Dataset) -> Vec<Config> {
        let plain = self.config(data);
        let is_small = (ROWS_TO_CROSS_VALIDATE..ROWS_TO_VALIDATE).contains(&data.rows());
        if !is_small || self == Self::Br {
            return vec![plain];
        }
        // Under a penalty Levenberg-Marquardt never stops by itself, and its later epochs gain little.
        let epochs = if self == Self::Lm { 20 } else { plain.epochs };
        let penalised = |l2: f32, activation| Config {
            l2: l2 / data.rows() as f32,
            activation,
            epochs,
            ..plain.clone()
        };
        // Strongly penalised ReLU units stay nearly linear, which suits a table with more columns than rows.
        vec![plain.clone(), penalised(0.03, plain.activation), penalised(1.0, Activation::Relu)]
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
    annealed(HIDDEN.into(), inputs, batch, epochs, 0.1)
}

/// Adam on ReLU units, at a rate that falls to its end.
fn annealed(hidden: Vec<usize>, inputs: usize, batch: usize, epochs: usize, decay: f32) -> Config {
    // Adam moves every weight about as far, so a unit with many inputs needs smaller steps.
    let rate = 0.012 * (32.0 / inputs as f32).sqrt().min(1.0);
    Config {
        hidden,
        rule: Rule::Adam { rate, decay, schedule: Schedule::Cosine(epochs) },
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

fn epoch_work(data: &Dataset) -> f64 {
    let weights = (data.inputs.ncols() + HIDDEN[1] + data.targets.ncols()) * HIDDEN[0];
    work(weights, data.rows(), batch_rows(data))
}

/// The cost of one epoch: weights times rows, where each of the optimiser's steps costs as much as 24 rows.
fn work(weights: usize, rows: usize, batch: usize) -> f64 {
    weights as f64 * rows as f64 * (1.0 + 24.0 / batch as f64)
}

/// A small net under a strong penalty, which soon shows the inputs that matter.
pub(crate) fn pilot(data: &Dataset) -> Config {
    let batch = batch_rows(data);
    let epochs = (600 / data.rows().div_ceil(batch)).clamp(4, 100);
    let plain = annealed(vec![32, 32], data.inputs.ncols(), batch, epochs, 0.1);
    Config { l2: 8.0 / data.rows() as f32, ..plain }
}

/// A kind of net in the default average, before it is sized to a table.
#[derive(Clone, Copy)]
struct Kind {
    units: usize,
    activation: Activation,
    bins: usize,
    updates: usize,
    least_batch: usize,
    decay: f32,
    /// Times the rows.
    l2: f32,
    noise: f32,
    /// The most of [`ENSEMBLE_WORK`] that it may take.
    budget: f64,
}

impl Kind {
    const PLAIN: Self = Self {
        units: 64,
        activation: Activation::Relu,
        bins: 0,
        updates: 2500,
        least_batch: 0,
        decay: 0.1,
        l2: 0.0,
        noise: 0.0,
        budget: 0.2,
    };
    const EMBEDDED: Self =
        Self { bins: 16, updates: 4000, least_batch: 64, decay: 0.02, budget: 0.45, ..Self::PLAIN };
    const SMOOTH: Self =
        Self { activation: Activation::Tanh, updates: 1500, budget: 0.1, ..Self::PLAIN };
    const WAVY: Self = Self { units: 128, updates: 5000, budget: 0.3, ..Self::SMOOTH };
    const PENALISED: Self = Self { bins: 8, updates: 1500, l2: 8.0, budget: 0.15, ..Self::PLAIN };
    const NOISY: Self = Self { units: 128, noise: 0.2, budget: 0.25, ..Self::PLAIN };

    /// The kinds for a table. The first is trained whatever it costs.
    fn all(data: &Dataset) -> Vec<Self> {
        if data.rows() >= ROWS_FOR_FEW_NETS {
            let plain = Self { units: 128, updates: 8000, budget: 0.45, ..Self::PLAIN };
            return vec![plain, Self { updates: 8000, ..Self::EMBEDDED }];
        }
        let smooth = if data.inputs.ncols() <= WAVE_INPUTS { Self::WAVY } else { Self::SMOOTH };
        vec![Self::PLAIN, Self::EMBEDDED, Self::NOISY, Self::PENALISED, smooth]
    }

    /// The candidate, and whether it is near enough its budget, which is meant for `planned` of the `folds`.
    fn sized(self, data: &Dataset, folds: usize, planned: usize) -> (Candidate, bool) {
        const LEAST_EPOCHS: usize = 12;
        let numbers = data.schema.inputs.iter().filter(|input| input.labels().is_none()).count();
        let bins = self.bins.min(MAX_RAMPS / numbers.max(1));
        let inputs = data.inputs.ncols() + bins * numbers;
        let rows = data.rows() - data.rows() / folds;
        let batch = batch_rows(data).max(self.least_batch).min(rows.div_ceil(4));
        let epoch_work =
            work((inputs + self.units + data.targets.ncols()) * self.units, rows, batch);
        let allowance =
            self.budget * ENSEMBLE_WORK / (planned * data.schema.heads().count()) as f64;
        let affordable = (allowance / epoch_work) as usize;
        let epochs =
            (self.updates / rows.div_ceil(batch)).min(affordable).clamp(LEAST_EPOCHS, 1000);
        let is_wavy = self.activation == Activation::Tanh && inputs <= WAVE_INPUTS;
        let config = Config {
            activation: self.activation,
            init: if is_wavy { Init::NguyenWidrow } else { Init::Scaled },
            l2: self.l2 / data.rows() as f32,
            noise: self.noise,
            ..annealed(vec![self.units; 2], inputs, batch, epochs, self.decay)
        };
        // Noise stands for errors of measurement, which a gain would scale away.
        let weighs_inputs = self.noise == 0.0;
        let candidate = Candidate { config, bins, weighs_inputs, work: epoch_work * epochs as f64 };
        (candidate, 2 * affordable >= LEAST_EPOCHS)
    }
}

fn ensemble(data: &Dataset) -> Ensemble {
    let (folds, planned) =
        if data.rows() < ROWS_FOR_FEW_NETS { (USUAL_FOLDS, USUAL_FOLDS) } else { (10, 2) };
    let sized = Kind::all(data).into_iter().map(|kind| kind.sized(data, folds, planned));
    let affordable = sized.enumerate().filter(|(place, (_, fits))| *place == 0 || *fits);
    let candidates = affordable.map(|(_, (candidate, _))| candidate).collect();
    Ensemble { candidates, folds, work: ENSEMBLE_WORK, threads: 0 }
}

impl Plan {
    /// The default: from 40 to 50,000 rows an average of small nets, and otherwise [`Self::single_net`].
    pub fn for_data(data: &Dataset) -> Self {
        let single = Self::single_net(data);
        let outputs = Vec::from_iter(data.schema.heads().map(crate::schema::width));
        // A net that is over its limits is left to the plan that says so.
        let is_allowed =
            crate::limits::check_nets(&adam(data), data.inputs.ncols(), &outputs).is_ok();
        if (ROWS_TO_VALIDATE..MANY_ROWS).contains(&data.rows()) && is_allowed {
            Self { method: Method::Ensemble(ensemble(data)), ..single }
        } else {
            single
        }
    }

    /// Two layers of 128 ReLU units, trained by Adam with early stopping.
    ///
    /// A small table is tried with several kinds of regularisation, and with tanh units if it has
    /// few inputs. The best is trained again on all rows.
    pub fn single_net(data: &Dataset) -> Self {
        let rows = data.rows();
        let base = adam(data);
        let validation =
            if rows < ROWS_TO_VALIDATE { 0.0 } else { (1000.0 / rows as f32).clamp(0.1, 0.2) };
        let runs = (WORK / (epoch_work(data) * base.epochs as f64)) as usize;
        let tries = match rows {
            ..ROWS_TO_CROSS_VALIDATE => 1,
            ROWS_TO_CROSS_VALIDATE..ROWS_TO_VALIDATE => (runs / USUAL_FOLDS).max(1),
            _ => runs.saturating_sub(1).max(1),
        };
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
            Method::Ensemble(Ensemble { candidates, .. }) => {
                candidates.iter_mut().for_each(|candidate| candidate.config.seed = seed)
            }
            Method::Perceptron(settings) => settings.seed = seed,
            Method::Rbf(settings) => settings.seed = seed,
            Method::Cascade(settings) => settings.seed = seed,
        }
        self
    }
}
