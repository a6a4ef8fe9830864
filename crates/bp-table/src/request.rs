//! Turns what a user asks for into a [`Plan`], and decides which defaults each choice switches off.

use bp_core::{Config, Rule, Scaling, Schedule, hidden};
use classic_nets::{CascadeSettings, PerceptronSettings, RbfSettings};

use crate::recipe::{ROWS_TO_CROSS_VALIDATE, USUAL_FOLDS};
use crate::{Dataset, Ensemble, Error, HeldOut, Method, Plan, Trained, Variant};

/// With fewer rows, the score on one held-out share says too little.
const ROWS_TO_TRUST_A_SPLIT: usize = 200;

/// A kind of net that learns targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetKind {
    /// Dense layers, trained by back-propagation.
    #[default]
    Mlp,
    /// One layer of threshold units, for classes.
    Perceptron,
    /// Radial basis functions, whose hidden units are the centres.
    Rbf,
    /// Cascade-correlation, whose hidden units are the most that it adds.
    Cascade,
}

/// The hidden layers, or a textbook rule for the size of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// The units in each layer.
    Layers(Vec<usize>),
    /// [`hidden::by_root`], with this many extra units.
    Root(usize),
    /// [`hidden::by_classes`].
    Classes,
}

impl Hidden {
    /// The textbook recipe's layer.
    pub const TEXTBOOK: Self = Self::Root(5);

    /// The units in each hidden layer of a net for `data`.
    pub fn layers(&self, data: &Dataset) -> Vec<usize> {
        let inputs = data.inputs().ncols();
        let outputs = data.targets().ncols();
        match self {
            Self::Layers(layers) => layers.clone(),
            Self::Root(extra) => vec![hidden::by_root(inputs, outputs, *extra)],
            Self::Classes => vec![hidden::by_classes(outputs, inputs)],
        }
    }
}

/// The choices that shape a whole [`Plan`]. With none made, the plan is [`Plan::for_data`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The kind of net.
    pub net: NetKind,
    /// The update rule, which brings a net and a rate that suit it.
    pub rule: Option<Variant>,
    /// Whether to start from [`Config::textbook`]. It trains on every row, unless there is a `patience`.
    pub textbook: bool,
    /// The hidden layers. Choosing them skips the search for regularisation.
    pub hidden: Option<Hidden>,
    /// Sizes to try for the hidden layers, of which the best is kept.
    pub search: Vec<usize>,
    /// The most epochs. Choosing them makes one run with no refit, which can be resumed exactly.
    pub epochs: Option<usize>,
    /// Epochs with no new best validation loss before training stops; 0 never stops early.
    pub patience: Option<usize>,
    /// The share of the rows to validate on.
    pub validation: Option<f32>,
    /// Whether the validation rows are never trained on afterwards.
    pub no_refit: bool,
    /// The threads that train the nets of an average, or share a large batch; 0 is one a core.
    pub threads: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Request {
    /// The scaling of the inputs that suits this request.
    pub fn scaling(&self) -> Scaling {
        if self.textbook { Scaling::Range } else { Scaling::Auto }
    }

    /// The plan for `data`. `adjust` makes any further changes to each back-propagation candidate.
    ///
    /// Any choice but the seed and the threads asks for one net in place of the default average.
    pub fn plan<E: From<Error>>(
        &self,
        data: &Dataset,
        adjust: impl Fn(&mut Config) -> Result<(), E>,
    ) -> Result<Plan, E> {
        let untouched = Plan::single_net(data);
        let mut plan = untouched.clone();
        plan.method = match plan.method {
            Method::Backprop(defaults) if self.net == NetKind::Mlp => {
                Method::Backprop(self.candidates(defaults, data, adjust)?)
            }
            _ => self.classic_method(data)?,
        };
        let uses_every_row = self.textbook && self.patience.is_none();
        let usual_share = if uses_every_row { 0.0 } else { plan.validation };
        plan.validation = self.validation.unwrap_or(usual_share);
        plan.refit &= !self.no_refit && self.epochs.is_none();
        // A classic net is checked on the held-out rows, and then learns them too.
        plan.refit |= self.net != NetKind::Mlp && !self.no_refit && self.validation.is_none();

        let has_no_choice =
            *self == Self { seed: self.seed, threads: self.threads, ..Self::default() };
        let is_unadjusted = || match &untouched.method {
            Method::Backprop(defaults) => {
                let plain = self.candidates(defaults.clone(), data, |_| Ok::<_, Error>(()));
                plain.is_ok_and(|plain| plan.method == Method::Backprop(plain))
            }
            _ => false,
        };
        if has_no_choice
            && is_unadjusted()
            && let Method::Ensemble(ensemble) = Plan::for_data(data).method
        {
            let threads = self.threads.unwrap_or(ensemble.threads);
            plan.method = Method::Ensemble(Ensemble { threads, ..ensemble });
        }
        Ok(plan.seeded(self.seed))
    }

    /// The number of folds to cross-validate `trained` by, if it has no score yet that its table's size can bear.
    pub fn usual_folds(&self, data: &Dataset, trained: &Trained) -> Option<usize> {
        let is_small = (ROWS_TO_CROSS_VALIDATE..ROWS_TO_TRUST_A_SPLIT).contains(&data.rows());
        let has_own_split = self.textbook || self.validation.is_some() || self.no_refit;
        let has_folds = trained.held_out.as_ref().and_then(HeldOut::folds).is_some();
        (is_small && !has_own_split && !has_folds).then_some(USUAL_FOLDS)
    }

    fn candidates<E>(
        &self,
        defaults: Vec<Config>,
        data: &Dataset,
        adjust: impl Fn(&mut Config) -> Result<(), E>,
    ) -> Result<Vec<Config>, E> {
        let rule = self.rule.unwrap_or(Variant::Adam);
        let mut configs = if self.textbook {
            vec![Config::textbook(Hidden::TEXTBOOK.layers(data)[0])]
        } else if self.validation == Some(0.0) || self.epochs.is_some() {
            vec![rule.config(data)]
        } else if rule != Variant::Adam {
            rule.candidates(data)
        } else if self.hidden.is_none() {
            defaults
        } else {
            vec![rule.config(data)]
        };
        for config in &mut configs {
            self.apply(config, data);
            config.threads = self.threads.unwrap_or(config.threads);
            adjust(config)?;
        }
        configs.dedup();
        if self.search.is_empty() {
            return Ok(configs);
        }
        let base = &configs[0];
        let sized =
            |&units| Config { hidden: vec![units; base.hidden.len().max(1)], ..base.clone() };
        Ok(self.search.iter().map(sized).collect())
    }

    fn apply(&self, config: &mut Config, data: &Dataset) {
        if let Some(hidden) = &self.hidden {
            config.hidden = hidden.layers(data);
        }
        if let Some(epochs) = self.epochs {
            config.epochs = epochs;
            // The default schedule depends on the run's length, so a resumed run would differ from a longer one.
            if let Rule::Adam { schedule, .. } = &mut config.rule {
                *schedule = Schedule::Plateau(5);
            }
        }
        if let Some(patience) = self.patience {
            config.patience = (patience > 0).then_some(patience);
        }
    }

    fn classic_method(&self, data: &Dataset) -> Result<Method, Error> {
        let layers = self.hidden.as_ref().map(|hidden| hidden.layers(data));
        let units = layers.as_ref().and_then(|layers| layers.first().copied());
        match (self.net, layers.as_deref()) {
            (NetKind::Perceptron, None | Some([])) => {
                let usual = PerceptronSettings::default();
                let epochs = self.epochs.unwrap_or(usual.epochs);
                Ok(Method::Perceptron(PerceptronSettings { epochs, ..usual }))
            }
            (NetKind::Rbf, _) if self.epochs.is_some() => {
                Err(Error::Unsupported("an RBF net has no epochs"))
            }
            (NetKind::Rbf, None | Some([_])) => {
                Ok(Method::Rbf(RbfSettings { centres: units, ..RbfSettings::default() }))
            }
            (NetKind::Cascade, None | Some([_])) => {
                let usual = CascadeSettings::default();
                Ok(Method::Cascade(CascadeSettings {
                    max_hidden: units.unwrap_or(usual.max_hidden),
                    epochs: self.epochs.unwrap_or(usual.epochs),
                    ..usual
                }))
            }
            _ => Err(Error::Unsupported("this net does not have such hidden layers")),
        }
    }
}
