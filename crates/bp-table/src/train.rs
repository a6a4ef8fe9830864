//! Trains a net for each head of a dataset.

use std::ops::{ControlFlow, Range};

use bp_core::ndarray::s;
use bp_core::{Config, Epoch, Samples, Stop, Trainer};
use classic_nets::{Cascade, CascadeSettings, Perceptron, PerceptronSettings, Rbf, RbfSettings};

use crate::limits::check_nets;
use crate::model::{Backprop, Net, largest};
use crate::schema::width;
use crate::{Dataset, Error, Evaluation, TableModel};

/// The kind of net, and how it learns.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// A dense net. Each of the settings is tried, and the one with the least validation loss is kept.
    ///
    /// Their `scaling` and `holdout` are not used: the [`Dataset`] and the [`Plan`] see to those.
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

    /// [`Self::train`] with a call after each epoch, which may break off, and perhaps with validation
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
        let held_out = (if validation.is_some() { 0.0 } else { self.validation }, self.seed);
        let split = data.split(held_out.0, held_out.1)?;
        let (kept, aside) =
            split.as_ref().map_or((data, validation), |(kept, aside)| (kept, Some(aside)));
        let (mut nets, mut runs) = (Vec::new(), Vec::new());
        for head in Head::all(data) {
            let (net, run) = head.fit(&self.method, kept, aside, observer)?;
            nets.push(net);
            runs.extend(run);
        }
        let mut trained = Trained::new(data, nets, runs, held_out, aside)?;
        let was_broken_off = trained.runs.iter().any(|run| run.stop == Stop::Callback);
        if self.refit && split.is_some() && !was_broken_off {
            drop(split);
            trained.refit(&self.method, data, observer)?;
        }
        Ok(trained)
    }
}

impl Trained {
    fn new(
        data: &Dataset,
        nets: Vec<Net>,
        runs: Vec<Run>,
        held_out: (f32, u64),
        aside: Option<&Dataset>,
    ) -> Result<Self, Error> {
        let model = TableModel { schema: data.schema.clone(), nets, held_out };
        let validation = aside.map(|aside| model.score(aside)).transpose()?;
        Ok(Self { model, runs, validation, refitted: false })
    }

    fn refit(&mut self, method: &Method, data: &Dataset, observer: Observer) -> Result<(), Error> {
        let mut nets = Vec::new();
        for (index, head) in Head::all(data).enumerate() {
            let again =
                self.runs.get(index).map(|run| Method::Backprop(vec![crate::recipe::refit(run)]));
            let (net, run) = head.fit(again.as_ref().unwrap_or(method), data, None, observer)?;
            if run.is_some_and(|run| run.stop == Stop::Callback) {
                return Ok(());
            }
            nets.push(net);
        }
        (self.model.nets, self.model.held_out.0, self.refitted) = (nets, 0.0, true);
        Ok(())
    }
}

impl TableModel {
    /// Trains for up to `epochs` more, on rows from [`Dataset::read_as`].
    ///
    /// With `None`, a run that was broken off goes on to its end, and any other runs as long again.
    /// On the rows that it was trained on, this goes on exactly as if there had been no break. On other
    /// rows it starts from the model's weights, with the rule and its schedule set going afresh.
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
        let split =
            data.split(if validation.is_some() { 0.0 } else { self.held_out.0 }, self.held_out.1)?;
        let (kept, aside) =
            split.as_ref().map_or((data, validation), |(kept, aside)| (kept, Some(aside)));
        let (mut nets, mut runs) = (Vec::new(), Vec::new());
        for (head, net) in Head::all(data).zip(&self.nets) {
            let Net::Backprop(net) = net else {
                return Err(Error::Unsupported("only back-propagation can be resumed"));
            };
            let Backprop { checkpoint, model } = &**net;
            let done = checkpoint.history().last().map_or(0, |last| last.number);
            let planned = checkpoint.config().epochs;
            let more = epochs.unwrap_or(if done < planned { planned - done } else { planned });
            let mut trainer = head.with_samples(kept, aside, |samples, validation| {
                let mut longer = checkpoint.clone();
                longer.set_epochs(done.saturating_add(more));
                // A run that has come to its own end has nothing to go on with.
                let exact = Trainer::resume(longer, samples, validation)
                    .ok()
                    .filter(|run| run.stop().is_none());
                exact.map(Ok).unwrap_or_else(|| {
                    let epochs = epochs.unwrap_or(planned);
                    let config = Config { epochs, starts: 1, ..checkpoint.config().clone() };
                    let config = adapted(&config, validation.is_some());
                    Trainer::from_model(config, model.clone(), samples, validation)
                })
            })?;
            let (net, run) = run(&mut trainer, observer)?;
            nets.push(net);
            runs.push(run);
        }
        Trained::new(data, nets, runs, self.held_out, aside)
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
        aside: Option<&Dataset>,
        observer: Observer,
    ) -> Result<(Net, Option<Run>), Error> {
        let (inputs, targets) =
            (data.inputs.view(), data.targets.slice(s![.., self.columns.clone()]));
        let net = match method {
            Method::Backprop(candidates) => return self.best_of(candidates, data, aside, observer),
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
        Ok((net, None))
    }

    fn best_of(
        &self,
        candidates: &[Config],
        data: &Dataset,
        aside: Option<&Dataset>,
        observer: Observer,
    ) -> Result<(Net, Option<Run>), Error> {
        let mut best: Option<(f32, Net, Run)> = None;
        for config in candidates {
            let mut trainer = self.with_samples(data, aside, |samples, validation| {
                Trainer::new(adapted(config, validation.is_some()), samples, validation)
            })?;
            let (net, run) = run(&mut trainer, observer)?;
            let (loss, stop) = (if candidates.len() > 1 { trainer.score() } else { 0.0 }, run.stop);
            if best.as_ref().is_none_or(|best| loss < best.0) {
                best = Some((loss, net, run));
            }
            if stop == Stop::Callback {
                break;
            }
        }
        let (_, net, run) = best.ok_or(Error::Unsupported("there are no settings to try"))?;
        Ok((net, Some(run)))
    }

    fn with_samples<T>(
        &self,
        data: &Dataset,
        aside: Option<&Dataset>,
        make: impl FnOnce(Samples, Option<Samples>) -> T,
    ) -> T {
        let labels = |data: &Dataset| -> Vec<usize> {
            let rows = data.target_rows().filter(|_| self.is_class);
            rows.map(|row| largest(&row[self.columns.clone()])).collect()
        };
        let (own, held) = (labels(data), aside.map(labels).unwrap_or_default());
        make(self.samples(data, &own), aside.map(|aside| self.samples(aside, &held)))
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

fn run(trainer: &mut Trainer, observer: Observer) -> Result<(Net, Run), Error> {
    let config = trainer.checkpoint().config().clone();
    let stop = trainer.run_with(|epoch| observer(Progress { epoch, epochs: config.epochs }))?;
    let net = Net::Backprop(Box::new(trainer.checkpoint().clone().into()));
    Ok((net, Run { config, history: trainer.history().into(), stop }))
}
