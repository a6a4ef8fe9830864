//! Goes on training a saved model.

use bp_core::{Checkpoint, Config, ModelFile, Rule, Schedule, Trainer};

use super::{Fit, Head, Observer, Trained, TrainingState, adapted};
use crate::model::Net;
use crate::{Dataset, Error, HeldOut, TableModel};

const NOT_BACKPROP: Error = Error::Unsupported("only back-propagation can be resumed");

impl TableModel {
    /// Trains for up to `epochs` more, on rows from [`Dataset::read_as`].
    ///
    /// With `None`, a run that was interrupted goes on to its end, and any other runs as long again.
    /// On the rows that it was trained on, a single net goes on exactly as if there had been no break.
    /// On other rows, and in an average, a net starts from its weights, with the rule and its schedule reset.
    pub fn resume(
        &self,
        data: &Dataset,
        validation: Option<&Dataset>,
        epochs: Option<usize>,
        observer: Observer,
    ) -> Result<Trained, Error> {
        self.check_schema(data)?;
        let state = TrainingState::from_bytes(&self.training_state)?;
        if !state.members.is_empty() {
            return self.resume_averages(&state, data, validation, epochs, observer);
        }
        let TrainingState { holdout, checkpoints, .. } = state;
        if checkpoints.len() != self.nets.len() {
            return Err(NOT_BACKPROP);
        }
        let share = if validation.is_some() { 0.0 } else { holdout.share };
        let (training, held_out) = data.split(share, holdout.seed)?.unzip();
        let held_out = held_out.or_else(|| validation.cloned());
        let training = training.map(|rows| data.select(&rows));
        let training = training.as_ref().unwrap_or(data);
        let mut fits = Vec::new();
        for (head, checkpoint) in Head::all(data).zip(checkpoints) {
            let mut trainer = resumed(&checkpoint, &head, training, held_out.as_ref(), epochs)?;
            fits.push(Fit::run(&mut trainer, observer)?);
        }
        Trained::new(data, fits, holdout, held_out)
    }

    fn resume_averages(
        &self,
        state: &TrainingState,
        data: &Dataset,
        validation: Option<&Dataset>,
        epochs: Option<usize>,
        observer: Observer,
    ) -> Result<Trained, Error> {
        let mut model = self.clone();
        let mut configs = state.members.iter();
        let mut runs = Vec::new();
        for (head, net) in Head::all(data).zip(&mut model.nets) {
            let Net::Average(members) = net else { return Err(NOT_BACKPROP) };
            for (place, member) in members.iter_mut().enumerate() {
                let mut config = configs.next().ok_or(NOT_BACKPROP)?.clone();
                config.epochs = epochs.unwrap_or(config.epochs);
                if let Rule::Adam { schedule: Schedule::Cosine(length), .. } = &mut config.rule {
                    *length = config.epochs;
                }
                let run;
                (*member, run) = member.resume(&config, &head, data, validation, observer)?;
                runs.extend((place == 0).then_some(run));
            }
        }
        let held_out = validation.map(|rows| HeldOut::new(&model, rows.clone())).transpose()?;
        Trained::scored(model, runs, held_out)
    }
}

fn resumed(
    checkpoint: &Checkpoint,
    head: &Head,
    training: &Dataset,
    held_out: Option<&Dataset>,
    epochs: Option<usize>,
) -> Result<Trainer, Error> {
    let done = checkpoint.history().last().map_or(0, |last| last.number);
    let planned = checkpoint.config().epochs;
    let more = epochs.unwrap_or(if done < planned { planned - done } else { planned });
    Ok(head.with_samples(training, None, held_out, |samples, validation| {
        let mut longer = checkpoint.clone();
        longer.set_epochs(done.saturating_add(more));
        // A run that met a stopping rule would stop again at once, so it restarts from its weights.
        let exact =
            Trainer::resume(longer, samples, validation).ok().filter(|run| run.stop().is_none());
        exact.map(Ok).unwrap_or_else(|| {
            let epochs = epochs.unwrap_or(planned);
            let config = Config { epochs, starts: 1, ..checkpoint.config().clone() };
            let config = adapted(&config, validation.is_some());
            Trainer::from_model(config, checkpoint.model(), samples, validation)
        })
    })?)
}
