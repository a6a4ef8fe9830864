//! Real plates, most of which come from a few provinces, made fit to learn provinces from.
//!
//! A net that is shown mostly 皖 answers 皖 whenever it cannot see, and more so in photos that look
//! like those of Anhui's data. Two things prevent that. Rare provinces are repeated, and what
//! imbalance is left goes to the loss as a prior, separately for each group of photos that the net
//! could tell apart without reading the province.

use std::collections::HashMap;
use std::sync::Arc;

use plate_pipeline::Colour;
use plate_pipeline::layout::{Layouts, Route};

use crate::data::example::{Example, Truth};

/// The prior is each province's count to this power. At 1, the commonest province would be learnt
/// from synthetic plates alone, since its real ones would cost nearly no loss.
const PRIOR_STRENGTH: f32 = 0.75;

/// Whether the office is A, the number of characters, and the labelled colour.
type Group = (bool, usize, Option<Colour>);

pub struct RealPlates {
    pub examples: Vec<Example>,
    priors: HashMap<Group, Arc<[f32]>>,
}

fn group(truth: &Truth) -> Group {
    (truth.text.chars().nth(1) == Some('A'), truth.layout.places.len(), truth.colour)
}

impl RealPlates {
    pub fn new(examples: Vec<Example>, layouts: &Layouts) -> Self {
        let examples = balance(examples);
        let alphabet = layouts.alphabet(Route::Province);
        let mut counts = HashMap::new();
        for truth in examples.iter().filter_map(|example| example.truth.as_ref()) {
            let province =
                truth.layout.province_place().and_then(|place| truth.text.chars().nth(place));
            let counts =
                counts.entry(group(truth)).or_insert_with(|| vec![0.0; alphabet.chars().count()]);
            if let Some(class) = alphabet.chars().position(|known| Some(known) == province) {
                counts[class] += 1.0;
            }
        }
        let prior = |counts: Vec<f32>| {
            // A province that a group lacks is rare there, but not impossible.
            let floor = 0.004 * counts.iter().sum::<f32>() + 10.0;
            counts.iter().map(|count| (count + floor).powf(PRIOR_STRENGTH)).collect()
        };
        Self {
            examples,
            priors: counts.into_iter().map(|(group, counts)| (group, prior(counts))).collect(),
        }
    }

    /// The relative frequency of each province among plates like this one.
    pub fn prior(&self, example: &Example) -> Option<Arc<[f32]>> {
        self.priors.get(&group(example.truth.as_ref()?)).cloned()
    }
}

/// Repeats each example by how rare its province and group are, five times at most.
fn balance(examples: Vec<Example>) -> Vec<Example> {
    let key = |example: &Example| {
        example.truth.as_ref().map(|truth| (truth.text.chars().next(), group(truth)))
    };
    let mut counts = HashMap::new();
    for example in &examples {
        *counts.entry(key(example)).or_insert(0.0f32) += 1.0;
    }
    let most = counts.values().copied().fold(1.0, f32::max);
    let repeats =
        |example: &Example| (most / counts[&key(example)]).powf(0.4).round().min(5.0) as usize;
    examples
        .iter()
        .flat_map(|example| std::iter::repeat_n(example.clone(), repeats(example)))
        .collect()
}
