//! The recipe for the classic reader: four textbook nets, and the calibration of their outputs.

mod lessons;

use bp_core::ndarray::{Array2, Axis};
use bp_core::random::rand::seq::{IndexedRandom, SliceRandom};
use bp_core::random::seeded;
use bp_core::{ClassWeights, Config, Model, Rule, Samples, Scaling, hidden};
use plate_pipeline::classic::{ClassicModel, Guess, Net, Role};
use rayon::prelude::*;

pub use self::lessons::{Lessons, load_plates};
use crate::TrainError;
use crate::data::characters::{Sample, inputs_and_classes};

/// Synthetic samples are added to a character until it has this many.
const ENOUGH_SAMPLES: usize = 150;
/// One calibration sample in this many is of the wrong script, such as 学 in the last place.
const STRANGERS: usize = 40;

/// How to train a classic reader.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The outputs of each [`Role`]'s net. `None` takes every character that has samples.
    pub alphabets: [Option<String>; 4],
    /// The `a` in the hidden size `sqrt(inputs + outputs) + a`.
    pub extra_units: usize,
    /// Full-batch epochs for each net.
    pub epochs: usize,
    /// An output this close to its target causes no update. With 0, a net spends its few hidden
    /// units on making common characters exact, and never learns the rare ones.
    pub tolerance: f32,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let alphabets = Default::default();
        Self { alphabets, extra_units: 10, epochs: 5000, tolerance: 0.3, seed: 0 }
    }
}

/// Trains the four nets side by side, and calibrates them on the held-out characters.
pub fn train(lessons: &Lessons, settings: &Settings) -> Result<ClassicModel, TrainError> {
    let alphabets = for_each_role(|role| alphabet(role, lessons, settings))?;
    let nets = for_each_role(|role| train_net(role, &alphabets[role as usize], lessons, settings))?;
    let calibrations = for_each_role(|role| calibrate(role, &nets, lessons, settings.seed))?;
    Ok(ClassicModel::new(nets, calibrations)?)
}

/// Of the held-out characters that went to `role`, how many are named right, and how many there are.
pub fn held_out_score(model: &ClassicModel, role: Role, lessons: &Lessons) -> (usize, usize) {
    let routed = || lessons.held_out.iter().filter(|(routed, _)| *routed == role);
    let right =
        routed().filter(|(_, sample)| model.name(role, &sample.character).char == sample.label);
    (right.count(), routed().count())
}

fn for_each_role<T: Send>(
    make: impl Fn(Role) -> Result<T, TrainError> + Send + Sync,
) -> Result<[T; 4], TrainError> {
    let [hanzi, letter, mixed, digit] = {
        let made: Vec<_> = Role::ALL.into_par_iter().map(make).collect();
        made.try_into().ok().expect("there are four roles")
    };
    Ok([hanzi?, letter?, mixed?, digit?])
}

/// The samples that look like `label`, under that label: plates draw O and 0 alike.
fn samples_of(label: char, samples: &[Sample]) -> impl Iterator<Item = Sample> {
    let shape = |label| if label == 'O' { '0' } else { label };
    let alike = samples.iter().filter(move |sample| shape(sample.label) == shape(label));
    alike.map(move |&sample| Sample { label, ..sample })
}

fn alphabet(role: Role, lessons: &Lessons, settings: &Settings) -> Result<String, TrainError> {
    let fault = |cause: String| TrainError::Alphabet { net: role.name(), cause };
    let is_taught = |label| {
        samples_of(label, &lessons.real)
            .chain(samples_of(label, &lessons.synthetic))
            .next()
            .is_some()
    };
    let wanted = settings.alphabets[role as usize].as_ref().map(|typed| typed.to_uppercase());
    for label in wanted.iter().flat_map(|wanted| wanted.chars()).filter(|c| c.is_alphanumeric()) {
        if !role.alphabet().contains(label) {
            return Err(fault(format!("cannot have {label}, only {}", role.alphabet())));
        } else if !is_taught(label) {
            return Err(fault(format!("has no samples of {label} to train on")));
        }
    }
    let is_wanted =
        |label| wanted.as_ref().map_or_else(|| is_taught(label), |all| all.contains(label));
    let alphabet: String = role.alphabet().chars().filter(|&label| is_wanted(label)).collect();
    if alphabet.chars().count() < 2 {
        return Err(fault("needs samples of at least two characters".into()));
    }
    Ok(alphabet)
}

/// The most samples of one character in training. Data from one city has mostly one province.
fn most_samples(role: Role) -> usize {
    if role == Role::Hanzi { 600 } else { 1500 }
}

/// The most samples of one character in the project's own typeface.
fn own_samples(role: Role) -> usize {
    if role == Role::Hanzi { 160 } else { 150 }
}

fn train_net(
    role: Role,
    alphabet: &str,
    lessons: &Lessons,
    settings: &Settings,
) -> Result<Net, TrainError> {
    let mut random = seeded(settings.seed);
    let mut samples = Vec::new();
    let mut weights = Vec::new();
    let mut means = Vec::new();
    for label in alphabet.chars() {
        let mut class: Vec<_> = samples_of(label, &lessons.real).collect();
        class.shuffle(&mut random);
        class.truncate(most_samples(role));
        let lacking = ENOUGH_SAMPLES.saturating_sub(class.len());
        class.extend(samples_of(label, &lessons.synthetic).take(lacking));
        class.extend(samples_of(label, &lessons.own_typeface).take(own_samples(role)));
        let totals = inputs_and_classes(&class, alphabet).0.sum_axis(Axis(0));
        means.push(std::array::from_fn(|feature| totals[feature] / class.len() as f32));
        // Half way between counting each sample and each character the same.
        weights.push((class.len() as f32).sqrt().recip());
        samples.extend(class);
    }
    let (inputs, classes) = inputs_and_classes(&samples, alphabet);
    let config = Config {
        class_weights: ClassWeights::Given(weights),
        tolerance: settings.tolerance,
        epochs: settings.epochs,
        seed: settings.seed,
        ..Config::textbook(hidden::by_root(features13::COUNT, means.len(), settings.extra_units))
    };
    let model = config.fit(Samples::classes(inputs.view(), &classes, means.len()))?;
    Ok(Net { alphabet: alphabet.into(), model, means })
}

/// A logistic regression from the evidence for a net's guess to whether the guess is right.
fn calibrate(
    role: Role,
    nets: &[Net; 4],
    lessons: &Lessons,
    seed: u64,
) -> Result<Model, TrainError> {
    let mut random = seeded(seed);
    // The letter-or-digit net is asked about the digit net's places too.
    let asked = |routed| routed == role || (role, routed) == (Role::Mixed, Role::Digit);
    let routed = lessons.held_out.iter().filter(|(routed, _)| asked(*routed));
    let mut samples: Vec<_> = routed.map(|(_, sample)| *sample).collect();
    if samples.is_empty() {
        let cause = "has too few real samples to hold some out for calibration".into();
        return Err(TrainError::Alphabet { net: role.name(), cause });
    }
    if role == Role::Hanzi {
        samples.shuffle(&mut random);
        samples.sort_by_key(|sample| sample.label);
        let classes = samples.chunk_by(|a, b| a.label == b.label);
        samples =
            classes.flat_map(|class| class.iter().take(most_samples(role) / 4)).copied().collect();
    }
    let own = lessons.own_typeface_held_out.iter().filter(|(routed, _)| asked(*routed));
    let known = own.filter(|(_, sample)| role.alphabet().contains(sample.label));
    samples.extend(known.map(|(_, sample)| *sample).take(samples.len() / 3));
    let is_stranger = |sample: &&Sample| sample.label.is_ascii() == (role == Role::Hanzi);
    let strangers: Vec<_> = lessons.real.iter().filter(is_stranger).copied().collect();
    samples.extend(strangers.choose_multiple(&mut random, samples.len().div_ceil(STRANGERS)));

    let outcome = |sample: &Sample| {
        let guess = Guess::new(nets, role, &sample.character)?;
        Some((guess.evidence, usize::from(guess.char == sample.label)))
    };
    let (evidence, right): (Vec<_>, Vec<_>) = samples.iter().filter_map(outcome).unzip();
    let config = Config {
        hidden: Vec::new(),
        scaling: Scaling::None,
        rule: Rule::ScaledConjugateGradient,
        // A prior that keeps a small set from giving certainty.
        l2: 0.1 / samples.len() as f32,
        epochs: 300,
        ..Config::default()
    };
    let shape = (evidence.len(), evidence.first().map_or(0, Vec::len));
    let evidence = Array2::from_shape_fn(shape, |(row, column)| evidence[row][column]);
    Ok(config.fit(Samples::classes(evidence.view(), &right, 2))?)
}
