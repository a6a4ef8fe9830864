//! Fits one net to the targets that it is to learn.

use std::ops::Range;

use bp_core::ndarray::{Array2, CowArray, Ix2, s};
use bp_core::{Checkpoint, Config, Samples, Stop, Trainer};
use classic_nets::{Cascade, Perceptron, Rbf};

use super::{Method, Observer, Progress, Run};
use crate::answer::{largest, row_of, select_rows};
use crate::model::Net;
use crate::schema::width;
use crate::{Dataset, Error};

/// The trained net of one head. Only back-propagation has a run and a checkpoint.
pub(super) struct Fit {
    pub net: Net,
    pub run: Option<Run>,
    pub checkpoint: Option<Checkpoint>,
}

impl Fit {
    pub fn run(trainer: &mut Trainer, observer: Observer) -> Result<Self, Error> {
        let run = Some(run_trainer(trainer, observer)?);
        let checkpoint = Some(trainer.checkpoint().clone());
        Ok(Self { net: Net::Backprop(trainer.model()), run, checkpoint })
    }

    pub fn was_interrupted(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.stop == Stop::Callback)
    }
}

/// The target values that one net learns.
pub(crate) struct Head {
    pub columns: Range<usize>,
    is_class: bool,
}

impl Head {
    pub fn all(data: &Dataset) -> impl Iterator<Item = Self> {
        data.schema.heads().scan(0, |start, head| {
            let columns = *start..*start + width(head);
            *start = columns.end;
            Some(Self { columns, is_class: head[0].labels().is_some() })
        })
    }

    /// Learns from the `rows` of `data`, or from all.
    pub(super) fn fit(
        &self,
        method: &Method,
        data: &Dataset,
        rows: Option<&[usize]>,
        held_out: Option<&Dataset>,
        observer: Observer,
    ) -> Result<Fit, Error> {
        if let Method::Backprop(candidates) = method {
            return self.best_of(candidates, data, rows, held_out, observer);
        }
        let chosen = rows.map(|rows| data.select(rows));
        let data = chosen.as_ref().unwrap_or(data);
        let inputs = data.inputs.view();
        let targets = data.targets.slice(s![.., self.columns.clone()]);
        let net = match method {
            Method::Backprop(_) | Method::Ensemble(_) => {
                unreachable!("dense nets are trained elsewhere")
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
        rows: Option<&[usize]>,
        held_out: Option<&Dataset>,
        observer: Observer,
    ) -> Result<Fit, Error> {
        let mut best: Option<(f32, Fit)> = None;
        for config in candidates {
            let mut trainer = self.trainer(config, data, rows, held_out)?;
            let fit = Fit::run(&mut trainer, observer)?;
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

    pub fn trainer(
        &self,
        config: &Config,
        data: &Dataset,
        rows: Option<&[usize]>,
        held_out: Option<&Dataset>,
    ) -> Result<Trainer, bp_core::Error> {
        self.with_samples(data, rows, held_out, |samples, validation| {
            Trainer::new(adapted(config, validation.is_some()), samples, validation)
        })
    }

    pub fn with_samples<T>(
        &self,
        data: &Dataset,
        rows: Option<&[usize]>,
        held_out: Option<&Dataset>,
        make: impl FnOnce(Samples, Option<Samples>) -> T,
    ) -> T {
        let own = self.columns_of(data, rows);
        let held = held_out.map(|held_out| self.columns_of(held_out, None));
        make(self.samples(&own), held.as_ref().map(|held| self.samples(held)))
    }

    fn columns_of<'a>(&self, data: &'a Dataset, chosen: Option<&[usize]>) -> HeadColumns<'a> {
        let all = Vec::from_iter(0..data.rows());
        let rows = chosen.unwrap_or(&all);
        let label = |&row: &usize| largest(&row_of(&data.targets, row)[self.columns.clone()]);
        let (labels, values) = match self.is_class {
            true => (rows.iter().map(label).collect(), Array2::zeros((0, 0))),
            false => (
                Vec::new(),
                select_rows(&data.targets, rows).slice_move(s![.., self.columns.clone()]),
            ),
        };
        let inputs =
            chosen.map_or(data.inputs.view().into(), |rows| select_rows(&data.inputs, rows).into());
        HeadColumns { inputs, labels, values, weights: data.select_weights(rows) }
    }

    fn samples<'a>(&self, columns: &'a HeadColumns) -> Samples<'a> {
        let HeadColumns { inputs, labels, values, weights } = columns;
        let samples = match self.is_class {
            true => Samples::classes(inputs.view(), labels, self.columns.len()),
            false => Samples::values(inputs.view(), values.view()),
        };
        Samples { weights: weights.as_deref(), ..samples }
    }
}

/// What one net needs of some rows. Classes are kept as labels, which take far less room than their one-hot form.
struct HeadColumns<'a> {
    inputs: CowArray<'a, f32, Ix2>,
    labels: Vec<usize>,
    values: Array2<f32>,
    weights: Option<Vec<f32>>,
}

/// `config` for rows that are already scaled and split.
pub(crate) fn adapted(config: &Config, has_validation: bool) -> Config {
    let patience = config.patience.filter(|_| has_validation);
    Config { scaling: bp_core::Scaling::None, holdout: 0.0, patience, ..config.clone() }
}

pub(crate) fn run_trainer(trainer: &mut Trainer, observer: Observer) -> Result<Run, Error> {
    let config = trainer.checkpoint().config().clone();
    let stop = trainer.run_with(|epoch| observer(Progress { epoch, epochs: config.epochs }))?;
    Ok(Run { config, history: trainer.history().into(), stop })
}
