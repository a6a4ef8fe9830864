use super::progress::BestLoss;
use super::stepper::Stepper;
use super::{Config, Epoch, Stop};
use crate::random::Random;
use crate::{Model, ModelFile, Network};

/// The whole state of a [`Trainer`](super::Trainer) except its data.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub(super) config: Config,
    pub(super) model: Model,
    pub(super) stepper: Stepper,
    pub(super) rng: Random,
    pub(super) history: Vec<Epoch>,
    /// The best net so far, with its loss.
    pub(super) best: Option<(f32, Network)>,
    /// The best validation loss, or training loss if there is none. Early stopping and the plateau schedule watch it.
    pub(super) watched: BestLoss,
    /// The best training loss, by which a stall is detected.
    pub(super) progress: BestLoss,
    /// Epochs since the rule was last reset.
    pub(super) rule_age: usize,
    /// Why the last start ended, unless by its number of epochs.
    pub(super) stop: Option<Stop>,
    /// Hashes of the training set and the validation set.
    pub(super) fingerprints: [u64; 2],
}

impl Checkpoint {
    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Every epoch so far.
    pub fn history(&self) -> &[Epoch] {
        &self.history
    }

    /// The best model seen under early stopping, several starts or an escape; otherwise the latest.
    pub fn model(&self) -> Model {
        let mut model = self.model.clone();
        if let Some((_, best)) = &self.best {
            model.network.clone_from(best);
        }
        model
    }

    /// Sets the limit of epochs, which counts those that have run.
    pub fn set_epochs(&mut self, epochs: usize) {
        self.config.epochs = epochs;
    }

    /// Sets [`Config::threads`].
    pub fn set_threads(&mut self, threads: usize) {
        self.config.threads = threads;
    }
}

impl ModelFile for Checkpoint {
    const KIND: &'static str = "checkpoint";

    fn validate(&self) -> Result<(), String> {
        self.config.validate().map_err(|error| error.to_string())?;
        let network = &self.model.network;
        let rule = std::mem::discriminant(&Stepper::new(self.config.rule, network));
        let fits = rule == std::mem::discriminant(&self.stepper)
            && self.best.as_ref().is_none_or(|(_, best)| best.stages == network.stages);
        if fits { Ok(()) } else { Err("its parts do not belong together".into()) }
    }
}
