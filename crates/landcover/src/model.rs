use bp_core::random::rand::seq::SliceRandom;
use bp_core::random::seeded;
use bp_core::{Confusion, ModelFile, Network, Pass, Samples};
use ndarray::Axis;

use crate::class::key;
use crate::classifier::Classifier;
use crate::{Class, Error, Labels, MAX_CLASSES, MAX_UNITS, NO_DATA, Scene, Settings};

/// A net that gives a pixel's class from its bands.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) net: bp_core::Model,
    pub(crate) classes: Vec<Class>,
    /// How many of the net's last inputs are alpha bands. Some programs mark any fourth band so.
    pub(crate) alphas: usize,
}

/// How a model's classes compare with labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// Rows and columns are in the order of [`Model::classes`].
    pub confusion: Confusion,
    /// Labelled pixels that have no data, and so are not in the table.
    pub no_data: usize,
}

impl Model {
    /// Learns from the labelled pixels that have data.
    pub fn train(scene: &Scene, labels: &Labels, settings: &Settings) -> Result<Self, Error> {
        if labels.names.len() < 2 {
            return Err(Error::Labels("the labels must name at least 2 classes".into()));
        }
        let classes = Class::all(&labels.names.iter().map(String::as_str).collect::<Vec<_>>());
        let truths = truths(labels, &classes)?;
        let pixels = scene.pixels(&labels.places)?;
        let mut rows: Vec<_> =
            (0..labels.len()).filter(|&row| !pixels.row(row).is_any_nan()).collect();
        // The order of the labels must not change the model.
        rows.sort_by_key(|&row| (labels.places[row], truths[row]));
        rows.shuffle(&mut seeded(settings.seed));
        let mut counts = vec![0; classes.len()];
        rows.retain(|&row| {
            counts[truths[row]] += 1;
            counts[truths[row]] <= settings.pixels_a_class()
        });
        if let Some((class, _)) = classes.iter().zip(counts).find(|(_, count)| *count == 0) {
            return Err(Error::Labels(format!("every pixel labelled {:?} is no-data", class.name)));
        }

        let pixels = pixels.select(Axis(0), &rows);
        let (mut used, masks) = scene.bands_and_masks();
        let varies =
            |&band: &usize| pixels.column(band).iter().any(|&value| value != pixels[[0, band]]);
        let alphas = masks.iter().rposition(varies).map_or(0, |last| last + 1);
        used.extend(&masks[..alphas]);
        let inputs = pixels.select(Axis(1), &used);
        let truths: Vec<_> = rows.iter().map(|&row| truths[row]).collect();
        let config = settings.config(rows.len(), used.len(), classes.len());
        if !is_small(&config.hidden) {
            return Err(Error::NetTooLarge);
        }
        let net = config.fit(Samples::classes(inputs.view(), &truths, classes.len()))?;
        Ok(Self { net, classes, alphas })
    }

    /// Compares the classes that a map of `scene` would have with `labels`.
    pub fn evaluate(&self, scene: &Scene, labels: &Labels) -> Result<Evaluation, Error> {
        let classifier = self.classifier(scene)?;
        let truths = truths(labels, &self.classes)?;
        let pixels = scene.pixels(&labels.places)?;
        let mut values = vec![NO_DATA; labels.len()];
        classifier.classify(
            pixels.as_slice().unwrap_or_default(),
            &mut Pass::default(),
            &mut values,
        )?;
        let class = |value| self.classes.iter().position(|class| class.value == value);
        let pairs = truths
            .into_iter()
            .zip(values)
            .filter_map(|(truth, value)| Some((truth, class(value)?)));
        let confusion = Confusion::from_pairs(self.classes.len(), pairs)?;
        if confusion.total() == 0 {
            return Err(Error::Labels("no labelled pixel has data".into()));
        }
        Ok(Evaluation { no_data: labels.len() - confusion.total() as usize, confusion })
    }

    /// The classes, in the order of their values.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The net, which takes scaled bands.
    pub fn network(&self) -> &Network {
        self.net.network()
    }

    pub(crate) fn check_units(&self, scene: &Scene) -> Result<(), Error> {
        crate::units::check(scene, self.net.scaler())
    }

    pub(crate) fn classifier(&self, scene: &Scene) -> Result<Classifier, Error> {
        let (mut used, masks) = scene.bands_and_masks();
        used.extend(masks.into_iter().take(self.alphas));
        if used.len() != self.net.inputs() {
            return Err(Error::Bands { expected: self.net.inputs(), found: used.len() });
        }
        let values = self.classes.iter().map(|class| class.value).collect();
        Classifier::new(&self.net, &used, scene.bands(), values)
    }
}

fn is_small(hidden: &[usize]) -> bool {
    hidden.iter().copied().fold(0, usize::saturating_add) <= MAX_UNITS
}

/// Each label's place among `classes`.
fn truths(labels: &Labels, classes: &[Class]) -> Result<Vec<usize>, Error> {
    let keys: Vec<_> = classes.iter().map(|class| key(&class.name)).collect();
    let place = |name: &String| {
        let wanted = key(name);
        keys.iter().position(|key| *key == wanted).ok_or_else(|| {
            let known: Vec<_> = classes.iter().map(|class| &class.name).collect();
            Error::Labels(format!("the model has no class {name:?}; its classes are {known:?}"))
        })
    };
    let places = labels.names.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    Ok(labels.classes.iter().map(|&class| places[class]).collect())
}

impl ModelFile for Model {
    const KIND: &'static str = "land-cover model";

    fn validate(&self) -> Result<(), String> {
        let units: Vec<_> = self.network().layers().map(|layer| layer.units).collect();
        if units.split_last().is_some_and(|(_, hidden)| !is_small(hidden)) {
            return Err(Error::NetTooLarge.to_string());
        }
        let values = self.classes.iter().map(|class| usize::from(class.value));
        let valid = self.network().output().size() == self.classes.len()
            && self.network().layers().all(|layer| layer.window.is_none())
            && values.clone().is_sorted_by(|one, next| one < next)
            && values.max() <= Some(MAX_CLASSES)
            && self.alphas <= self.net.inputs();
        if valid { Ok(()) } else { Err("its classes do not fit its net".into()) }
    }
}
