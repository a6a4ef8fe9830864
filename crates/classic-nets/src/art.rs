use bp_core::ModelFile;
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::Error;
use crate::error::{
    all_finite, check_inputs, check_samples, check_values, is_bit, is_positive, setting, stored,
};

/// Which [`Art`] net, and how it reads its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArtKind {
    /// ART-1, for inputs of 0 and 1.
    Binary,
    /// Fuzzy ART, for inputs from 0 to 1.
    Fuzzy,
    /// Fuzzy ART for any numbers. Each column's range in `fit` becomes 0 to 1, and later values
    /// beyond it count as its ends.
    #[default]
    FuzzyScaled,
}

/// How an [`Art`] net learns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArtSettings {
    /// ART-1 or fuzzy ART.
    pub kind: ArtKind,
    /// From 0 to 1: how well a sample must match a category to join it. Higher makes more of them.
    pub vigilance: f32,
    /// Fuzzy ART's beta: the share of the way that a category moves to take a sample in.
    pub rate: f32,
    /// Fuzzy ART's alpha, above 0: more favours the tighter categories.
    pub choice: f32,
    /// The most passes over the samples, up to 1,000. Learning stops after one that changes nothing.
    pub passes: usize,
    /// The most categories. Data that needs more is refused.
    pub max_categories: usize,
}

impl Default for ArtSettings {
    fn default() -> Self {
        Self {
            kind: ArtKind::default(),
            vigilance: 0.6,
            rate: 1.0,
            choice: 0.001,
            passes: 10,
            max_categories: 2000,
        }
    }
}

impl ArtSettings {
    fn check(&self) -> Result<(), Error> {
        setting((0.0..=1.0).contains(&self.vigilance), "the vigilance must be from 0 to 1")?;
        setting(self.rate > 0.0 && self.rate <= 1.0, "the rate must be above 0 and at most 1")?;
        setting(is_positive(self.choice), "the choice must be above 0")?;
        setting((1..=1000).contains(&self.passes), "the passes must be from 1 to 1000")
    }
}

/// Adaptive resonance: clusters that grow as samples arrive, without forgetting the earlier ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Art {
    pub(crate) settings: ArtSettings,
    /// The values of each column that are coded as 0 and 1.
    pub(crate) ranges: Vec<[f32; 2]>,
    pub(crate) templates: Vec<Template>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Template {
    pub weights: Vec<f32>,
    pub size: f32,
}

impl Art {
    /// Learns the rows in their order.
    pub fn fit(inputs: ArrayView2<f32>, settings: &ArtSettings) -> Result<Self, Error> {
        check_samples(inputs)?;
        settings.check()?;
        let range = |column: ArrayView1<f32>| {
            if settings.kind != ArtKind::FuzzyScaled {
                return [0.0, 1.0];
            }
            column
                .fold([f32::MAX, f32::MIN], |[low, high], &value| [low.min(value), high.max(value)])
        };
        let ranges = inputs.columns().into_iter().map(range).collect();
        let mut net = Self { settings: *settings, ranges, templates: Vec::new() };
        net.learn(inputs)?;
        Ok(net)
    }

    /// Learns more rows. Categories keep their numbers, and new ones follow them.
    pub fn learn(&mut self, inputs: ArrayView2<f32>) -> Result<(), Error> {
        self.check(inputs)?;
        let rate = if self.settings.kind == ArtKind::Binary { 1.0 } else { self.settings.rate };
        let mut coded = Vec::new();
        for _ in 0..self.settings.passes {
            let mut changed = false;
            for row in inputs.rows() {
                self.code(row, &mut coded);
                if let Some(category) = self.resonating(&coded) {
                    let Template { weights, size } = &mut self.templates[category];
                    for (weight, &value) in weights.iter_mut().zip(&coded) {
                        if value < *weight {
                            *weight = rate * value + (1.0 - rate) * *weight;
                            changed = true;
                        }
                    }
                    *size = overlap(weights, weights);
                } else if self.templates.len() < self.settings.max_categories {
                    let size = overlap(&coded, &coded);
                    self.templates.push(Template { weights: coded.clone(), size });
                    changed = true;
                } else {
                    return Err(Error::TooManyCategories(self.settings.max_categories));
                }
            }
            if !changed {
                break;
            }
        }
        Ok(())
    }

    /// Each row's category, or `None` for a row unlike all of them.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Vec<Option<usize>>, Error> {
        self.check(inputs)?;
        let mut coded = Vec::new();
        let category = |row| {
            self.code(row, &mut coded);
            self.resonating(&coded)
        };
        Ok(inputs.rows().into_iter().map(category).collect())
    }

    /// The number of categories.
    pub fn categories(&self) -> usize {
        self.templates.len()
    }

    /// A row for each category. In fuzzy ART it is the lower corner of a box, then 1 less the upper corner.
    pub fn templates(&self) -> Array2<f32> {
        let shape = (self.templates.len(), self.coded_width());
        Array2::from_shape_fn(shape, |(category, place)| self.templates[category].weights[place])
    }

    fn coded_width(&self) -> usize {
        self.ranges.len() * if self.settings.kind == ArtKind::Binary { 1 } else { 2 }
    }

    fn check(&self, inputs: ArrayView2<f32>) -> Result<(), Error> {
        check_inputs(inputs, self.ranges.len())?;
        match self.settings.kind {
            ArtKind::Binary => check_values(inputs, "0 or 1", is_bit),
            ArtKind::Fuzzy => {
                check_values(inputs, "a number from 0 to 1", |value| (0.0..=1.0).contains(&value))
            }
            ArtKind::FuzzyScaled => Ok(()),
        }
    }

    fn code(&self, row: ArrayView1<f32>, coded: &mut Vec<f32>) {
        let shares = row.iter().zip(&self.ranges).map(|(value, [low, high])| {
            ((value - low) / (high - low).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
        });
        coded.clear();
        coded.extend(shares.clone());
        if self.settings.kind != ArtKind::Binary {
            coded.extend(shares.map(|share| 1.0 - share));
        }
    }

    /// The best choice among the categories that pass the vigilance test.
    fn resonating(&self, coded: &[f32]) -> Option<usize> {
        let binary = self.settings.kind == ArtKind::Binary;
        // ART-1's choice, 2 |x AND t| / (1 + |t|), ranks as fuzzy ART's does with an alpha of 1.
        let alpha = if binary { 1.0 } else { self.settings.choice };
        let size = overlap(coded, coded);
        // Without the margin, rounding could reject a sample that the category has just learnt.
        let needed = self.settings.vigilance * size * (1.0 - 1e-5);
        let mut best = (None, -1.0);
        for (category, template) in self.templates.iter().enumerate() {
            let shared = overlap(coded, &template.weights);
            // A row of zeros would match any binary template and erase it, so it gets a category of its own.
            let wipes = binary && shared == 0.0 && size + template.size > 0.0;
            let choice = shared / (alpha + template.size);
            if shared >= needed && !wipes && choice > best.1 {
                best = (Some(category), choice);
            }
        }
        best.0
    }
}

/// The sum of the lesser of each pair, in eight lanes so that it compiles to vector code.
fn overlap(one: &[f32], other: &[f32]) -> f32 {
    let lesser = |one: f32, other: f32| if one < other { one } else { other };
    let (one, one_rest) = one.as_chunks::<8>();
    let (other, other_rest) = other.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for (one, other) in one.iter().zip(other) {
        lanes = std::array::from_fn(|lane| lanes[lane] + lesser(one[lane], other[lane]));
    }
    let rest = one_rest.iter().zip(other_rest).map(|(&one, &other)| lesser(one, other));
    lanes.into_iter().chain(rest).sum()
}

impl ModelFile for Art {
    const KIND: &'static str = "ART net";

    fn validate(&self) -> Result<(), String> {
        let valid = |Template { weights, size }: &Template| {
            weights.len() == self.coded_width()
                && weights.iter().all(|weight| (0.0..=1.0).contains(weight))
                && *size == overlap(weights, weights)
        };
        stored(
            self.settings.check().is_ok()
                && !self.ranges.is_empty()
                && all_finite(self.ranges.as_flattened())
                && self.templates.iter().all(valid),
        )
    }
}
