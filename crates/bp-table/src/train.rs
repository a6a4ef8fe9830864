//! Trains a net for each head of a dataset.

use std::ops::{ControlFlow, Range};

use bp_core::ndarray::s;
use bp_core::{Checkpoint, Config, Epoch, ModelFile, Rule, Samples, Schedule, Stop, Trainer};
use classic_nets::{Cascade, CascadeSettings, Perceptron, PerceptronSettings, Rbf, RbfSettings};

use crate::answer::largest;
use crate::limits::check_nets;
use crate::model::Net;
use crate::schema::width;
use crate::training_state::{Holdout, TrainingState};
use crate::{Dataset, Error, Evaluation, TableModel};

/// The kind of net, and how it learns.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// A dense net. Each of the settings is tried, and the one with the least validation loss is kept.
    ///
    /// Their `scaling` and `holdout` are not used: the [`Dataset`] and the [`Plan`] handle those.
    Backprop(Vec<Config>),
    /// A single layer, for classes.
    Perceptron(PerceptronSettings),
    /// Radial basis functions.
    Rbf(RbfSettings),
    /// Cascade-correlation.
    Cascade(CascadeSettings),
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
    fn refit_config(&self) -> Config {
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
    /// For each back-propagation net, the run that was chosen, before any refit.
    pub runs: Vec<Run>,
    /// The score on the validation rows, before any refit.
    pub validation: Option<Evaluation>,
    /// Whether the model was trained again with those rows.
    pub refitted: bool,
}

type Observer<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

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
        if let Method::Backprop(configs) = &self.method {
            let outputs = Vec::from_iter(data.schema.heads().map(width));
            configs
                .iter()
                .try_for_each(|config| check_nets(config, data.inputs.ncols(), &outputs))?;
        }
        let share = if validation.is_some() { 0.0 } else { self.validation };
        let split = data.split(share, self.seed)?;
        let (training, held_out) = split
            .as_ref()
            .map_or((data, validation), |(training, held_out)| (training, Some(held_out)));
        let fit = |head: Head| head.fit(&self.method, training, held_out, observer);
        let fits = Head::all(data).map(fit).collect::<Result<_, _>>()?;
        let mut trained = Trained::new(data, fits, Holdout { share, seed: self.seed }, held_out)?;
        let was_interrupted = trained.runs.iter().any(|run| run.stop == Stop::Callback);
        if self.refit && split.is_some() && !was_interrupted {
            drop(split);
            trained.refit(self, data, observer)?;
        }
        Ok(trained)
    }
}

/// The trained net of one head. Only back-propagation has a run and a checkpoint.
struct Fit {
    net: Net,
    run: Option<Run>,
    checkpoint: Option<Checkpoint>,
}

impl Fit {
    fn was_interrupted(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.stop == Stop::Callback)
    }
}

impl Trained {
    fn new(
        data: &Dataset,
        fits: Vec<Fit>,
        holdout: Holdout,
        held_out: Option<&Dataset>,
    ) -> Result<Self, Error> {
        let mut nets = Vec::new();
        let mut runs = Vec::new();
        let mut state = TrainingState { holdout, checkpoints: Vec::new() };
        for fit in fits {
            nets.push(fit.net);
            runs.extend(fit.run);
            state.checkpoints.extend(fit.checkpoint);
        }
        let model =
            TableModel { schema: data.schema.clone(), nets, training_state: state.to_bytes()? };
        let validation = held_out.map(|held_out| model.score(held_out)).transpose()?;
        Ok(Self { model, runs, validation, refitted: false })
    }

    /// Trains again on all rows. If that is interrupted, the validated model is kept.
    fn refit(&mut self, plan: &Plan, data: &Dataset, observer: Observer) -> Result<(), Error> {
        let mut fits = Vec::new();
        for (index, head) in Head::all(data).enumerate() {
            let again = self.runs.get(index).map(|run| Method::Backprop(vec![run.refit_config()]));
            let fit = head.fit(again.as_ref().unwrap_or(&plan.method), data, None, observer)?;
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

impl TableModel {
    /// Trains for up to `epochs` more, on rows from [`Dataset::read_as`].
    ///
    /// With `None`, a run that was interrupted goes on to its end, and any other runs as long again.
    /// On the rows that it was trained on, this goes on exactly as if there had been no break. On other
    /// rows it starts from the model's weights, with the rule and its schedule reset.
    pub fn resume(
        &self,
        data: &Dataset,
        validation: Option<&Dataset>,
        epochs: Option<usize>,
        observer: Observer,
    ) -> Result<Trained, Error> {
        if data.schema != self.schema {
            return Err(Error::Unsupported("the rows were not read with the model's schema"));
        }
        let TrainingState { holdout, checkpoints } =
            TrainingState::from_bytes(&self.training_state)?;
        if checkpoints.len() != self.nets.len() {
            return Err(Error::Unsupported("only back-propagation can be resumed"));
        }
        let split =
            data.split(if validation.is_some() { 0.0 } else { holdout.share }, holdout.seed)?;
        let (training, held_out) = split
            .as_ref()
            .map_or((data, validation), |(training, held_out)| (training, Some(held_out)));
        let mut fits = Vec::new();
        for (head, checkpoint) in Head::all(data).zip(checkpoints) {
            let done = checkpoint.history().last().map_or(0, |last| last.number);
            let planned = checkpoint.config().epochs;
            let more = epochs.unwrap_or(if done < planned { planned - done } else { planned });
            let mut trainer = head.with_samples(training, held_out, |samples, validation| {
                let mut longer = checkpoint.clone();
                longer.set_epochs(done.saturating_add(more));
                // A run that met a stopping rule would stop again at once, so it restarts from its weights.
                let exact = Trainer::resume(longer, samples, validation)
                    .ok()
                    .filter(|run| run.stop().is_none());
                exact.map(Ok).unwrap_or_else(|| {
                    let epochs = epochs.unwrap_or(planned);
                    let config = Config { epochs, starts: 1, ..checkpoint.config().clone() };
                    let config = adapted(&config, validation.is_some());
                    Trainer::from_model(config, checkpoint.model(), samples, validation)
                })
            })?;
            fits.push(run(&mut trainer, observer)?);
        }
        Trained::new(data, fits, holdout, held_out)
    }
}

/// The target values that one net learns.
struct Head {
    columns: Range<usize>,
    is_class: bool,
}

impl Head {
    fn all(data: &Dataset) -> impl Iterator<Item = Self> {
        data.schema.heads().scan(0, |start, head| {
            let columns = *start..*start + width(head);
            *start = columns.end;
            Some(Self { columns, is_class: head[0].labels().is_some() })
        })
    }

    fn fit(
        &self,
        method: &Method,
        data: &Dataset,
        held_out: Option<&Dataset>,
        observer: Observer,
    ) -> Result<Fit, Error> {
        let inputs = data.inputs.view();
        let targets = data.targets.slice(s![.., self.columns.clone()]);
        let net = match method {
            Method::Backprop(candidates) => {
                return self.best_of(candidates, data, held_out, observer);
            }
            _ if data.weights.is_some() => {
                return Err(Error::Unsupported("only back-propagation can weight rows"));
            }
            Method::Perceptron(_) if !self.is_class => {
                return Err(Error::Unsupported("a perceptron learns classes, not numbers"));
            }
            Method::Perceptron(settings) => {
                Net::Perceptron(Perceptron::fit(inputs, targets, settings)?)
            }
            Method::Rbf(settings) => Net::Rbf(Rbf::fit(inputs, targets, settings)?),
            Method::Cascade(settings) => Net::Cascade(Cascade::fit(inputs, targets, settings)?),
        };
        Ok(Fit { net, run: None, checkpoint: None })
    }

    fn best_of(
        &self,
        candidates: &[Config],
        data: &Dataset,
        held_out: Option<&Dataset>,
        observer: Observer,
    ) -> Result<Fit, Error> {
        let mut best: Option<(f32, Fit)> = None;
        for config in candidates {
            let mut trainer = self.with_samples(data, held_out, |samples, validation| {
                Trainer::new(adapted(config, validation.is_some()), samples, validation)
            })?;
            let fit = run(&mut trainer, observer)?;
            let loss = if candidates.len() > 1 { trainer.score() } else { 0.0 };
            let was_interrupted = fit.was_interrupted();
            if best.as_ref().is_none_or(|best| loss < best.0) {
                best = Some((loss, fit));
            }
            if was_interrupted {
                break;
            }
        }
        best.map(|(_, fit)| fit).ok_or(Error::Unsupported("there are no settings to try"))
    }

    fn with_samples<T>(
        &self,
        data: &Dataset,
        held_out: Option<&Dataset>,
        make: impl FnOnce(Samples, Option<Samples>) -> T,
    ) -> T {
        let labels = |data: &Dataset| -> Vec<usize> {
            let rows = data.target_rows().filter(|_| self.is_class);
            rows.map(|row| largest(&row[self.columns.clone()])).collect()
        };
        let own = labels(data);
        let held = held_out.map(labels).unwrap_or_default();
        make(self.samples(data, &own), held_out.map(|held_out| self.samples(held_out, &held)))
    }

    fn samples<'a>(&self, data: &'a Dataset, labels: &'a [usize]) -> Samples<'a> {
        let samples = match self.is_class {
            true => Samples::classes(data.inputs.view(), labels, self.columns.len()),
            false => Samples::values(
                data.inputs.view(),
                data.targets.slice(s![.., self.columns.clone()]),
            ),
        };
        Samples { weights: data.weights.as_deref(), ..samples }
    }
}

/// `config` for rows that are already scaled and split.
fn adapted(config: &Config, has_validation: bool) -> Config {
    let patience = config.patience.filter(|_| has_validation);
    Config { scaling: bp_core::Scaling::None, holdout: 0.0, patience, ..config.clone() }
}

fn run(trainer: &mut Trainer, observer: Observer) -> Result<Fit, Error> {
    let config = trainer.checkpoint().config().clone();
    let stop = trainer.run_with(|epoch| observer(Progress { epoch, epochs: config.epochs }))?;
    Ok(Fit {
        net: Net::Backprop(trainer.model()),
        run: Some(Run { config, history: trainer.history().into(), stop }),
        checkpoint: Some(trainer.checkpoint().clone()),
    })
}
