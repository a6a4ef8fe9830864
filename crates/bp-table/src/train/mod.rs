//! Trains a net for each head of a dataset.

mod head;
mod resume;
mod state;

use std::ops::ControlFlow;

use bp_core::{Config, Epoch, Rule, Schedule, Stop};
use classic_nets::{CascadeSettings, PerceptronSettings, RbfSettings};

use self::head::Fit;
pub(crate) use self::head::{Head, adapted, run_trainer};
pub(crate) use self::state::{Holdout, TrainingState};
use crate::limits::check_nets;
use crate::recipe::{ROWS_TO_CROSS_VALIDATE, ROWS_TO_VALIDATE, USUAL_FOLDS};
use crate::schema::width;
use crate::{Dataset, Ensemble, Error, Evaluation, HeldOut, TableModel};

/// The kind of net, and how it learns.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// A dense net. Each of the settings is tried, and the one with the least validation loss is kept.
    /// From 10 to 39 rows with none to validate on, cross-validation chooses.
    ///
    /// Their `scaling` and `holdout` are not used: the [`Dataset`] and the [`Plan`] handle those.
    Backprop(Vec<Config>),
    /// A single layer, for classes.
    Perceptron(PerceptronSettings),
    /// Radial basis functions.
    Rbf(RbfSettings),
    /// Cascade-correlation.
    Cascade(CascadeSettings),
    /// An average of dense nets. It holds out its own folds, so the plan's `validation` and `refit` are not used.
    Ensemble(Ensemble),
}

/// How to train. [`Plan::for_data`] suits most tables.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The kind of net, and how it learns.
    pub method: Method,
    /// The share of the rows that is held out to stop, choose and score by, if no others are given.
    pub validation: f32,
    /// Chooses those rows.
    pub seed: u64,
    /// Whether the net is then trained again on all rows, for as long as proved best.
    pub refit: bool,
}

/// An epoch that has just ended.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// Its losses.
    pub epoch: &'a Epoch,
    /// The most epochs in this run.
    pub epochs: usize,
}

/// One run of back-propagation.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Its settings.
    pub config: Config,
    /// Its epochs.
    pub history: Vec<Epoch>,
    /// Why it stopped.
    pub stop: Stop,
}

impl Run {
    /// The epoch with the least validation loss, if early stopping kept it.
    pub fn best_epoch(&self) -> Option<&Epoch> {
        self.config.patience?;
        let losses = self.history.iter().filter_map(|epoch| Some((epoch.validation_loss?, epoch)));
        losses.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, epoch)| epoch)
    }

    /// The settings that repeat this run on all rows, where no validation loss says when to stop.
    pub(crate) fn refit_config(&self) -> Config {
        let epochs = self.best_epoch().map_or(self.config.epochs, |best| best.number);
        let mut config = Config { epochs, patience: None, ..self.config.clone() };
        // A cosine schedule must run to its end. Its mean rate is half the first, so it gets twice the epochs.
        if let Rule::Adam { schedule: Schedule::Cosine(length), .. } = &mut config.rule {
            config.epochs = (epochs * 2).min(*length).max(epochs);
            *length = config.epochs;
        }
        config
    }
}

/// A model, and how its training went.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model.
    pub model: TableModel,
    /// For each back-propagation net, the run that was chosen, before any refit. For an average,
    /// one run of the kind of net with the largest share.
    pub runs: Vec<Run>,
    /// The score on the validation rows, before any refit.
    pub validation: Option<Evaluation>,
    /// Those rows, with the models that gave that score.
    pub held_out: Option<HeldOut>,
    /// Whether the model was trained again with those rows.
    pub refitted: bool,
}

pub(crate) type Observer<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

impl Plan {
    /// Trains a model.
    pub fn train(&self, data: &Dataset) -> Result<Trained, Error> {
        self.train_with(data, None, &mut |_| ControlFlow::Continue(()))
    }

    /// [`Self::train`] with a call after each epoch, which may interrupt it, and perhaps with validation
    /// rows of their own, from [`Dataset::read_as`]. Those are never learnt from.
    pub fn train_with(
        &self,
        data: &Dataset,
        validation: Option<&Dataset>,
        observer: Observer,
    ) -> Result<Trained, Error> {
        let configs = match &self.method {
            Method::Backprop(configs) => &configs[..],
            Method::Ensemble(ensemble) => {
                let trained = ensemble.train(data, self.seed, observer)?;
                let Some(rows) = validation else { return Ok(trained) };
                let held_out = HeldOut::new(&trained.model, rows.clone())?;
                return Trained::scored(trained.model, trained.runs, Some(held_out));
            }
            _ => &[],
        };
        let outputs = Vec::from_iter(data.schema.heads().map(width));
        configs.iter().try_for_each(|config| check_nets(config, data.inputs.ncols(), &outputs))?;
        let is_small = (ROWS_TO_CROSS_VALIDATE..ROWS_TO_VALIDATE).contains(&data.rows());
        if configs.len() > 1 && is_small && validation.is_none() && self.validation == 0.0 {
            return self.train_best_in_folds(configs, data, observer);
        }
        let share = if validation.is_some() { 0.0 } else { self.validation };
        let (training, held_out) = data.split(share, self.seed)?.unzip();
        let was_split = training.is_some();
        let held_out = held_out.or_else(|| validation.cloned());
        let fit = |head: Head| {
            head.fit(&self.method, data, training.as_deref(), held_out.as_ref(), observer)
        };
        let fits = Head::all(data).map(fit).collect::<Result<_, _>>()?;
        let mut trained = Trained::new(data, fits, Holdout { share, seed: self.seed }, held_out)?;
        if self.refit && was_split && !trained.was_interrupted() {
            trained.refit(self, data, observer)?;
        }
        Ok(trained)
    }

    /// Trains on all rows with the settings that cross-validate best.
    fn train_best_in_folds(
        &self,
        configs: &[Config],
        data: &Dataset,
        observer: Observer,
    ) -> Result<Trained, Error> {
        let alone =
            |config: &Config| Self { method: Method::Backprop(vec![config.clone()]), ..*self };
        let mut best: Option<(&Config, HeldOut, Evaluation)> = None;
        for config in configs {
            let Some(held_out) = alone(config).cross_validate(data, USUAL_FOLDS, observer)? else {
                break;
            };
            let score = held_out.score()?;
            // Where nothing carries over to other rows, the table is a pattern to learn by heart,
            // and the first settings are the least regularised.
            if best
                .as_ref()
                .is_none_or(|best| score.beats_guessing() && score.loss() < best.2.loss())
            {
                best = Some((config, held_out, score));
            }
        }
        let (config, held_out) = best.map(|(config, held_out, _)| (config, held_out)).unzip();
        let Trained { model, runs, .. } =
            alone(config.unwrap_or(&configs[0])).train_with(data, None, observer)?;
        Ok(Trained { refitted: held_out.is_some(), ..Trained::scored(model, runs, held_out)? })
    }
}

impl Trained {
    fn new(
        data: &Dataset,
        fits: Vec<Fit>,
        holdout: Holdout,
        held_out: Option<Dataset>,
    ) -> Result<Self, Error> {
        let mut nets = Vec::new();
        let mut runs = Vec::new();
        let mut state = TrainingState { holdout, checkpoints: Vec::new(), members: Vec::new() };
        for fit in fits {
            nets.push(fit.net);
            runs.extend(fit.run);
            state.checkpoints.extend(fit.checkpoint);
        }
        let model = TableModel { schema: data.schema.clone(), nets, training_state: Vec::new() };
        let held_out = held_out.map(|rows| HeldOut::new(&model, rows)).transpose()?;
        Self::scored(model.with_training_state(&state)?, runs, held_out)
    }

    pub(crate) fn scored(
        model: TableModel,
        runs: Vec<Run>,
        held_out: Option<HeldOut>,
    ) -> Result<Self, Error> {
        let validation = held_out.as_ref().map(HeldOut::score).transpose()?;
        Ok(Self { model, runs, validation, held_out, refitted: false })
    }

    fn was_interrupted(&self) -> bool {
        self.runs.iter().any(|run| run.stop == Stop::Callback)
    }

    /// Trains again on all rows. If that is interrupted, the validated model is kept.
    fn refit(&mut self, plan: &Plan, data: &Dataset, observer: Observer) -> Result<(), Error> {
        let mut fits = Vec::new();
        for (index, head) in Head::all(data).enumerate() {
            let again = self.runs.get(index).map(|run| Method::Backprop(vec![run.refit_config()]));
            let fit =
                head.fit(again.as_ref().unwrap_or(&plan.method), data, None, None, observer)?;
            if fit.was_interrupted() {
                return Ok(());
            }
            fits.push(fit);
        }
        self.model = Self::new(data, fits, Holdout { share: 0.0, seed: plan.seed }, None)?.model;
        self.refitted = true;
        Ok(())
    }
}
