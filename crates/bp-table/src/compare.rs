//! The ways to train, side by side on one table.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use bp_core::Config;
use bp_core::chart::Chart;
use classic_nets::{CascadeSettings, PerceptronSettings, RbfSettings};

use crate::{Dataset, Error, Evaluation, Method, Plan, Run, Variant};

/// How the training variants are compared: all on one small net of tanh units, from the same weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The hidden layers. `None` takes a net that is small enough for Levenberg-Marquardt.
    pub hidden: Option<Vec<usize>>,
    /// The most epochs of each variant.
    pub epochs: usize,
    /// The time after which a variant starts no further epoch.
    pub time: Duration,
    /// Whether the default plan, the perceptron, the RBF net and cascade-correlation follow. They run to their own end.
    pub other_nets: bool,
    /// The seed of the weights, and of the rows that are held out.
    pub seed: u64,
}

impl Default for Comparison {
    fn default() -> Self {
        Self {
            hidden: None,
            epochs: 1000,
            time: Duration::from_secs(1),
            other_nets: false,
            seed: 0,
        }
    }
}

/// One line of a comparison.
#[derive(Debug)]
pub struct Entry {
    /// The variant or the net.
    pub name: &'static str,
    /// What came of it. One that fails does not stop the others.
    pub outcome: Result<Outcome, Error>,
}

/// What came of one way to train.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The time that training took.
    pub time: Duration,
    /// The run of the first net, if it learnt by back-propagation.
    pub run: Option<Run>,
    /// The score on the rows that it learnt from.
    pub training: Evaluation,
    /// The score on rows that played no part in training.
    pub test: Evaluation,
}

impl Comparison {
    /// The hidden layers of the net that the variants train.
    pub fn layers(&self, data: &Dataset) -> Vec<usize> {
        self.hidden.clone().unwrap_or_else(|| Variant::Lm.config(data).hidden)
    }

    /// Trains in every way, and shows each entry to `show` as it comes.
    ///
    /// Without `test` rows from [`Dataset::read_as`], a fifth of `data` is held out.
    pub fn run(
        &self,
        data: &Dataset,
        test: Option<&Dataset>,
        mut show: impl FnMut(&Entry) -> std::io::Result<()>,
    ) -> Result<Vec<Entry>, Error> {
        let split = data.split(if test.is_some() { 0.0 } else { 0.2 }, self.seed)?;
        let split = split.map(|(rows, held_out)| (data.select(&rows), held_out));
        let (data, test) =
            split.as_ref().map_or((data, test), |(training, held_out)| (training, Some(held_out)));
        let test = test.ok_or(Error::Unsupported("there are too few rows to hold any out"))?;
        let mut entries = Vec::new();
        for (name, plan, limit) in self.plans(data) {
            let entry = Entry { name, outcome: outcome(&plan, data, test, limit) };
            show(&entry)?;
            entries.push(entry);
        }
        Ok(entries)
    }

    /// The training loss of each variant, epoch by epoch.
    pub fn chart(entries: &[Entry]) -> Chart {
        let chart = Chart::new("Training variants", "epoch", "training loss").log_x().log_y();
        entries.iter().take(Variant::ALL.len()).fold(chart, |chart, entry| {
            let epochs =
                entry.outcome.iter().flat_map(|outcome| &outcome.run).flat_map(|run| &run.history);
            chart.line(entry.name, epochs.map(|epoch| (epoch.number as f64, epoch.loss.into())))
        })
    }

    fn plans(&self, data: &Dataset) -> Vec<(&'static str, Plan, Duration)> {
        let seed = self.seed;
        let plain = |method| Plan { method, validation: 0.0, seed, refit: false };
        let small = Variant::Lm.config(data);
        let hidden = self.layers(data);
        let mut plans = Vec::from_iter(Variant::ALL.map(|variant| {
            let Config { rule, batch, .. } = variant.config(data);
            let config = Config {
                hidden: hidden.clone(),
                rule,
                batch,
                epochs: self.epochs,
                seed,
                ..small.clone()
            };
            (variant.name(), plain(Method::Backprop(vec![config])), self.time)
        }));
        if self.other_nets {
            let others = [
                ("default", Plan::for_data(data).seeded(seed)),
                (
                    "perceptron",
                    plain(Method::Perceptron(PerceptronSettings::default())).seeded(seed),
                ),
                ("rbf", plain(Method::Rbf(RbfSettings::default())).seeded(seed)),
                ("cascade", plain(Method::Cascade(CascadeSettings::default())).seeded(seed)),
            ];
            plans.extend(others.map(|(name, plan)| (name, plan, Duration::MAX)));
        }
        plans
    }
}

fn outcome(plan: &Plan, data: &Dataset, test: &Dataset, limit: Duration) -> Result<Outcome, Error> {
    let start = Instant::now();
    let trained = plan.train_with(data, None, &mut |_| {
        if start.elapsed() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    let time = start.elapsed();
    let model = trained.model;
    Ok(Outcome {
        time,
        run: trained.runs.into_iter().next(),
        training: model.score(data)?,
        test: model.score(test)?,
    })
}
