use bp_core::{Activation, Batch, Config, Objective, Rule, Scaling, Schedule, hidden};

/// The most hidden units, all layers counted.
pub const MAX_UNITS: usize = 4096;

/// The updates that training makes however few the pixels.
const UPDATES: usize = 6000;
const BATCH: usize = 64;

/// The net and the way that it learns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recipe {
    /// 32 ReLU units and a softmax, trained by Adam on all the labelled pixels.
    #[default]
    Modern,
    /// Logistic units sized by [`hidden::by_classes`], targets of 0.9 and 0.1, and an update with
    /// momentum after each of 64 pixels a class. For 3 bands and 3 classes the net is 3-5-3.
    Textbook,
}

/// How a [`Model`](crate::Model) is trained.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The net and the way that it learns.
    pub recipe: Recipe,
    /// The units in each hidden layer, in place of the recipe's.
    pub hidden: Option<Vec<usize>>,
    /// Passes over the pixels, in place of the recipe's.
    pub epochs: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Settings {
    pub(crate) fn pixels_a_class(&self) -> usize {
        if self.recipe == Recipe::Textbook { 64 } else { usize::MAX }
    }

    pub(crate) fn config(&self, pixels: usize, bands: usize, classes: usize) -> Config {
        let recipe = match self.recipe {
            Recipe::Modern => {
                let epochs =
                    self.epochs.unwrap_or(UPDATES.div_ceil(pixels.div_ceil(BATCH)).max(30));
                Config {
                    hidden: vec![32],
                    rule: Rule::Adam {
                        rate: 0.01,
                        decay: 0.01,
                        schedule: Schedule::Cosine(epochs.max(1)),
                    },
                    batch: Batch::Mini(BATCH),
                    noise: 0.05,
                    min_gradient: 0.0,
                    epochs,
                    ..Config::default()
                }
            }
            Recipe::Textbook => Config {
                hidden: vec![hidden::by_classes(classes, bands)],
                activation: Activation::Logistic,
                output: Activation::Logistic,
                scaling: Scaling::Range,
                levels: [0.1, 0.9],
                objective: Objective::SquaredError,
                rule: Rule::momentum(1.0, 0.9),
                batch: Batch::Sample,
                epochs: self.epochs.unwrap_or(1000),
                ..Config::default()
            },
        };
        Config { hidden: self.hidden.clone().unwrap_or(recipe.hidden), seed: self.seed, ..recipe }
    }
}
