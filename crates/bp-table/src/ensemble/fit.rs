//! Trains the nets of an average, and finds their shares.

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use bp_core::holdout::Split;
use bp_core::ndarray::{Array2, Axis, concatenate, s};
use bp_core::{Config, Stop, Trainer};

use super::{Candidate, Embedding, Ensemble, Member, embedding, workers};
use crate::model::Net;
use crate::train::{Head, Holdout, Observer, TrainingState, adapted, run_trainer};
use crate::{Dataset, Error, HeldOut, Run, TableModel, Trained, recipe};

/// The shares are chosen on as many folds as hold this many rows.
const TRIAL_ROWS: usize = 1000;
/// A share is a multiple of one over this.
const BLEND_STEPS: usize = 8;

/// One net to train: the places of its head, its fold and its candidate.
#[derive(Clone, Copy)]
struct Job {
    head: usize,
    fold: usize,
    candidate: usize,
}

/// A trained net, and its outputs on the fold that it held out.
struct Done {
    job: Job,
    member: Member,
    run: Run,
    outputs: Array2<f32>,
}

/// What all jobs share.
struct Training<'a> {
    ensemble: &'a Ensemble,
    data: &'a Dataset,
    heads: Vec<Head>,
    folds: Vec<Split>,
    /// For each head and fold, the inputs' gains. The first job that needs them finds them.
    gains: Vec<Vec<OnceLock<Option<Vec<f32>>>>>,
}

impl Ensemble {
    pub(crate) fn train(
        &self,
        data: &Dataset,
        seed: u64,
        observer: Observer,
    ) -> Result<Trained, Error> {
        if self.candidates.is_empty() {
            return Err(Error::Unsupported("there are no settings to try"));
        }
        let heads = Vec::from_iter(Head::all(data));
        let folds = data.folds(self.folds, seed)?;
        let gains = vec![vec![OnceLock::new(); self.folds]; heads.len()];
        let training = Training { ensemble: self, data, heads, folds, gains };
        let train = |job: &Job, observer: Observer| training.train(*job, observer);

        let trial_folds = (TRIAL_ROWS * self.folds).div_ceil(data.rows()).min(self.folds);
        let trials = training.jobs(0..trial_folds);
        let (mut done, mut was_interrupted) = workers::run(&trials, self.threads, observer, train)?;
        let shares =
            Vec::from_iter((0..training.heads.len()).map(|head| training.blend(head, &done)));
        let share = |job: &Job| shares[job.head][job.candidate];
        done.retain(|done| share(&done.job) > 0.0);

        let fold_work = self.work_of(done.iter().map(|done| &done.job)) / trial_folds as f64;
        let affordable = ((self.work - self.work_of(trials.iter())) / fold_work) as usize;
        let mut folds = trial_folds;
        if !was_interrupted {
            folds = trial_folds.saturating_add(affordable).min(self.folds);
            let mut jobs = training.jobs(trial_folds..folds);
            jobs.retain(|job| share(job) > 0.0);
            let more;
            (more, was_interrupted) = workers::run(&jobs, self.threads, observer, train)?;
            // Nets that were cut short would only spoil those that finished.
            if was_interrupted { folds = trial_folds } else { done.extend(more) }
        }
        done.iter_mut().for_each(|done| done.member.share = share(&done.job));
        done.sort_by_key(|done| done.job.head);
        training.finish(&done, folds, seed, was_interrupted)
    }

    fn work_of<'a>(&self, jobs: impl Iterator<Item = &'a Job>) -> f64 {
        jobs.map(|job| self.candidates[job.candidate].work).sum()
    }
}

impl Training<'_> {
    /// Every job on these folds. Neighbours differ in their fold, so that none waits for another's gains.
    fn jobs(&self, folds: Range<usize>) -> Vec<Job> {
        let mut jobs = Vec::new();
        for head in 0..self.heads.len() {
            for candidate in 0..self.ensemble.candidates.len() {
                jobs.extend(folds.clone().map(|fold| Job { head, fold, candidate }));
            }
        }
        jobs
    }

    fn train(&self, job: Job, observer: Observer) -> Result<Done, Error> {
        let Candidate { config, bins, weighs_inputs, .. } =
            &self.ensemble.candidates[job.candidate];
        let head = &self.heads[job.head];
        let mut training = self.data.select(&self.folds[job.fold].training);
        let mut held_out = self.data.select(&self.folds[job.fold].validation);
        // Should the pilot fail, the net itself meets the same fault and reports it.
        let find_gains = || pilot_gains(head, &training, &held_out, config.seed).ok();
        let gains =
            weighs_inputs.then(|| self.gains[job.head][job.fold].get_or_init(find_gains).clone());
        let gains = gains.flatten().unwrap_or_else(|| vec![1.0; training.inputs.ncols()]);
        let embedding = Embedding::fit(training.inputs.view(), gains, *bins);
        training.inputs = embedding.apply(training.inputs.view());
        held_out.inputs = embedding.apply(held_out.inputs.view());

        let net_number = (job.candidate * self.folds.len() + job.fold) as u64;
        let seed = config.seed.wrapping_mul(1000).wrapping_add(net_number);
        let mut trainer =
            head.trainer(&Config { seed, ..config.clone() }, &training, None, Some(&held_out))?;
        drop(training);
        let run = run_trainer(&mut trainer, observer)?;
        let model = trainer.model();
        let outputs = crate::model::dense_outputs(&model, held_out.inputs.view())?;
        Ok(Done { job, member: Member { embedding, model, share: 1.0 }, run, outputs })
    }

    /// Each candidate's share, by Caruana's greedy selection: the one that most lowers the squared
    /// error of the mean is added to it, again and again.
    fn blend(&self, head: usize, done: &[Done]) -> Vec<f32> {
        let of_candidate = |candidate| {
            done.iter().filter(move |done| (done.job.head, done.job.candidate) == (head, candidate))
        };
        let rows = of_candidate(0).flat_map(|done| &self.folds[done.job.fold].validation);
        let held_out = self.data.select(&Vec::from_iter(rows.copied()));
        let truths = held_out.targets.slice(s![.., self.heads[head].columns.clone()]);
        let errors = Vec::from_iter((0..self.ensemble.candidates.len()).map(|candidate| {
            let outputs = Vec::from_iter(of_candidate(candidate).map(|done| done.outputs.view()));
            concatenate(Axis(0), &outputs).expect("the folds are alike") - truths
        }));
        let weight = |row: usize| held_out.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let mut shares = vec![0.0; errors.len()];
        let mut sum = Array2::zeros(truths.dim());
        for _ in 0..BLEND_STEPS {
            let loss = |candidate: &usize| -> f32 {
                let squares = (&sum + &errors[*candidate]).pow2().sum_axis(Axis(1));
                squares.iter().enumerate().map(|(row, square)| weight(row) * square).sum()
            };
            let best = (0..errors.len()).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(0);
            sum += &errors[best];
            shares[best] += 1.0 / BLEND_STEPS as f32;
        }
        shares
    }

    /// The model of all nets, which are sorted by head, and its score by those of each fold.
    fn finish(
        &self,
        done: &[Done],
        folds: usize,
        seed: u64,
        was_interrupted: bool,
    ) -> Result<Trained, Error> {
        let by_head = || done.chunk_by(|a, b| a.job.head == b.job.head);
        let model_of = |folds: Range<usize>| {
            let member = |done: &Done| Member {
                share: done.member.share / folds.len() as f32,
                ..done.member.clone()
            };
            let is_in_folds = |done: &&Done| folds.contains(&done.job.fold);
            let average =
                |all: &[Done]| Net::Average(all.iter().filter(is_in_folds).map(member).collect());
            let nets = by_head().map(average).collect();
            TableModel { schema: self.data.schema.clone(), nets, training_state: Vec::new() }
        };
        let part = |fold: usize| {
            (model_of(fold..fold + 1), self.data.select(&self.folds[fold].validation))
        };
        let held_out =
            HeldOut { parts: (0..folds).map(part).collect(), folds: Some(self.folds.len()) };
        let leading_run = |all: &[Done]| {
            let leader = all.iter().min_by(|a, b| b.member.share.total_cmp(&a.member.share));
            let run = leader.expect("each head has a net").run.clone();
            Run { stop: if was_interrupted { Stop::Callback } else { run.stop }, ..run }
        };
        let state = TrainingState {
            holdout: Holdout { share: 0.0, seed },
            checkpoints: Vec::new(),
            members: done.iter().map(|done| done.run.refit_config()).collect(),
        };
        let model = model_of(0..folds).with_training_state(&state)?;
        Trained::scored(model, by_head().map(leading_run).collect(), Some(held_out))
    }
}

fn pilot_gains(
    head: &Head,
    training: &Dataset,
    held_out: &Dataset,
    seed: u64,
) -> Result<Vec<f32>, Error> {
    let config = Config { seed, ..recipe::pilot(training) };
    let mut trainer = head.trainer(&config, training, None, Some(held_out))?;
    run_trainer(&mut trainer, &mut |_| ControlFlow::Continue(()))?;
    embedding::gains(trainer.model().network(), training.inputs.view())
}

impl Member {
    /// Goes on training from this net's weights.
    pub(crate) fn resume(
        &self,
        config: &Config,
        head: &Head,
        data: &Dataset,
        validation: Option<&Dataset>,
        observer: Observer,
    ) -> Result<(Self, Run), Error> {
        let embedded = |rows: &Dataset| {
            let mut rows = rows.clone();
            rows.inputs = self.embedding.apply(rows.inputs.view());
            rows
        };
        let validation = validation.map(embedded);
        let mut trainer =
            head.with_samples(&embedded(data), None, validation.as_ref(), |samples, held| {
                Trainer::from_model(
                    adapted(config, held.is_some()),
                    self.model.clone(),
                    samples,
                    held,
                )
            })?;
        let run = run_trainer(&mut trainer, observer)?;
        Ok((Self { model: trainer.model(), ..self.clone() }, run))
    }
}
