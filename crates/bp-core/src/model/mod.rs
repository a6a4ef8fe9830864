//! A trained net with what it needs to take raw inputs and give classes or values.

mod code;
mod scaler;
mod scaling;
mod stored;

use fearless_simd::dispatch;
use ndarray::{Array2, ArrayView2};

pub use self::code::{ClassCode, Code};
pub use self::scaler::Scaler;
pub use self::scaling::Scaling;
use crate::error::expect_size;
use crate::kernels::all_finite;
use crate::kernels::buffer::Buffer;
use crate::pass::map_blocks;
use crate::simd::level;
use crate::{Confusion, Error, ModelFile, Network, Pass};

/// What a model's outputs stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum Readout {
    /// Numbers, which the net outputs in this scaling.
    Values(Scaler),
    /// A class.
    Classes(ClassCode),
}

/// A net with the scaling of its inputs and the meaning of its outputs. It takes raw inputs.
///
/// The methods that end in `_with` take samples laid end to end, and do not allocate once their
/// [`Scratch`] has grown.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    scaler: Scaler,
    pub(crate) network: Network,
    readout: Readout,
}

/// Reusable buffers for running a [`Model`]. Keep one per thread; it serves any model.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pass: Pass,
    scaled: Buffer,
    results: Buffer,
}

impl ModelFile for Model {
    const KIND: &'static str = "dense model";
}

impl TryFrom<(Scaler, Network, Readout)> for Model {
    type Error = Error;

    fn try_from((scaler, network, readout): (Scaler, Network, Readout)) -> Result<Self, Error> {
        Self::new(scaler, network, readout)
    }
}

/// A model of values with no scaling.
impl From<Network> for Model {
    fn from(network: Network) -> Self {
        let readout = Readout::Values(Scaler::identity(network.output().size()));
        Self { scaler: Scaler::identity(network.input().size()), network, readout }
    }
}

impl Model {
    /// Joins parts, which must fit one another.
    pub fn new(scaler: Scaler, network: Network, readout: Readout) -> Result<Self, Error> {
        let outputs = network.output().size();
        let readable = match &readout {
            Readout::Values(scaler) => scaler.fits(outputs),
            Readout::Classes(code) => code.is_valid() && code.outputs() == outputs,
        };
        if !readable || !scaler.fits(network.input().size()) {
            return Err(Error::Architecture("its scaling or output code does not fit it".into()));
        }
        Ok(Self { scaler, network, readout })
    }

    /// The scaling of the inputs.
    pub fn scaler(&self) -> &Scaler {
        &self.scaler
    }

    /// The net, which takes scaled inputs.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// What the outputs stand for.
    pub fn readout(&self) -> &Readout {
        &self.readout
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.network.input().size()
    }

    /// The number of classes, if this is a classifier.
    pub fn classes(&self) -> Option<usize> {
        self.code().ok().map(|code| code.classes)
    }

    /// For each row, the values in the targets' own units, or a classifier's raw outputs.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        self.map_rows(inputs, self.network.output().size(), Self::predict_with)
    }

    /// For each row, each class's probability.
    ///
    /// They are estimates only after training on cross-entropy. Other outputs are just made positive and to sum to 1.
    pub fn probabilities(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        self.map_rows(inputs, self.code()?.classes, Self::probabilities_with)
    }

    /// Each row's likeliest class.
    pub fn classify(&self, inputs: ArrayView2<f32>) -> Result<Vec<usize>, Error> {
        let classes = self.code()?.classes;
        let mut scratch = Scratch::default();
        map_blocks(inputs, self.inputs(), 1, |block, found| {
            found.extend(self.scores(block, &mut scratch)?.chunks(classes).map(likeliest));
            Ok(())
        })
    }

    /// How the classes found for `inputs` compare with their true `labels`.
    pub fn confusion(&self, inputs: ArrayView2<f32>, labels: &[usize]) -> Result<Confusion, Error> {
        expect_size("labels", inputs.nrows(), labels.len())?;
        Confusion::from_pairs(
            self.code()?.classes,
            labels.iter().copied().zip(self.classify(inputs)?),
        )
    }

    /// [`Self::predict`] for one or more samples.
    pub fn predict_with<'s>(
        &self,
        inputs: &[f32],
        scratch: &'s mut Scratch,
    ) -> Result<&'s [f32], Error> {
        self.run(inputs, scratch)?;
        let Scratch { pass, results, .. } = scratch;
        let Readout::Values(scaler) = &self.readout else { return Ok(pass.outputs()) };
        results.resize(pass.outputs().len());
        let finite = dispatch!(level(), _ => scaler.restore(pass.outputs(), results));
        if finite { Ok(results) } else { Err(not_finite()) }
    }

    /// [`Self::probabilities`] for one or more samples.
    pub fn probabilities_with<'s>(
        &self,
        inputs: &[f32],
        scratch: &'s mut Scratch,
    ) -> Result<&'s [f32], Error> {
        let code = self.code()?;
        self.run(inputs, scratch)?;
        let Scratch { pass, results, .. } = scratch;
        let width = code.outputs();
        let classes = code.classes;
        let samples = pass.outputs().len() / width;
        results.resize(samples * classes);
        let outputs = pass.outputs_and_deltas().0;
        let shares = results.with_slack_mut();
        dispatch!(level(), simd => for sample in 0..samples {
            code.probabilities(simd, &outputs[sample * width..], &mut shares[sample * classes..]);
        });
        Ok(results)
    }

    /// One sample's likeliest class.
    pub fn classify_with(&self, inputs: &[f32], scratch: &mut Scratch) -> Result<usize, Error> {
        expect_size("input values", self.inputs(), inputs.len())?;
        self.scores(inputs, scratch).map(likeliest)
    }

    /// For each sample, numbers that rank the classes.
    fn scores<'s>(&self, inputs: &[f32], scratch: &'s mut Scratch) -> Result<&'s [f32], Error> {
        match self.code()?.code {
            Code::OneHot => self.predict_with(inputs, scratch),
            Code::Binary => self.probabilities_with(inputs, scratch),
        }
    }

    fn code(&self) -> Result<&ClassCode, Error> {
        match &self.readout {
            Readout::Classes(code) => Ok(code),
            Readout::Values(_) => Err(Error::Data("the model predicts values, not classes".into())),
        }
    }

    /// Leaves the net's outputs in the scratch's pass.
    fn run(&self, inputs: &[f32], scratch: &mut Scratch) -> Result<(), Error> {
        let Scratch { pass, scaled, .. } = scratch;
        scaled.resize(inputs.len());
        dispatch!(level(), _ => {
            let finite = self.scaler.scale(inputs, scaled);
            let outputs = self.network.forward(scaled, pass)?;
            if finite && all_finite(outputs) { Ok(()) } else { Err(not_finite()) }
        })
    }

    fn map_rows(
        &self,
        inputs: ArrayView2<f32>,
        columns: usize,
        map: impl for<'s> Fn(&Self, &[f32], &'s mut Scratch) -> Result<&'s [f32], Error>,
    ) -> Result<Array2<f32>, Error> {
        let mut scratch = Scratch::default();
        let values = map_blocks(inputs, self.inputs(), columns, |block, values| {
            values.extend_from_slice(map(self, block, &mut scratch)?);
            Ok(())
        })?;
        Ok(Array2::from_shape_vec((inputs.nrows(), columns), values).expect("a row for each row"))
    }
}

#[cold]
fn not_finite() -> Error {
    Error::Data("an input is not a finite number, or is too large for the net".into())
}

/// The first of the highest scores.
fn likeliest(scores: &[f32]) -> usize {
    let higher =
        |best: (usize, f32), (class, &score)| if score > best.1 { (class, score) } else { best };
    scores.iter().enumerate().fold((0, f32::NEG_INFINITY), higher).0
}
