//! What a model is made of, for people and programs that look inside it.

use bp_core::{Model, Network, Readout};

use crate::model::Net;
use crate::schema::Coding;
use crate::{Field, TableModel};

/// The net that predicts some targets.
#[derive(Clone, Debug)]
pub enum NetOutline<'a> {
    /// One dense net, or several that are averaged.
    Dense(Vec<DenseNet<'a>>),
    /// Another net.
    Classic {
        /// `perceptron`, `rbf` or `cascade`.
        kind: &'static str,
        /// Its parts, as the model file holds them.
        parts: serde_json::Value,
    },
}

/// A dense net of a model.
#[derive(Clone, Debug)]
pub struct DenseNet<'a> {
    /// Its weight in the average, which is 1 for a single net.
    pub share: f32,
    /// What each of its inputs is.
    pub inputs: Vec<NetInput>,
    /// Its layers and weights.
    pub network: &'a Network,
    /// For numbers, the centre and the spread that make each output its scaled target, as `output * spread + centre`.
    pub outputs: Vec<[f32; 2]>,
}

/// An input of a dense net: `(value - centre) * slope`, held within `limit` of 0.
#[derive(Clone, Debug, serde::Serialize)]
pub struct NetInput {
    /// The value: a scaled column, its compressed copy, its flag for gaps, or one of its categories.
    pub name: String,
    /// What is subtracted from it.
    pub centre: f32,
    /// What it is then multiplied by.
    pub slope: f32,
    /// The bound of a ramp of a piecewise-linear embedding.
    pub limit: Option<f32>,
}

impl Field {
    /// The centre and the spread by which a number is scaled, as `(number - centre) / spread`.
    pub fn scaling(&self) -> Option<[f64; 2]> {
        self.labels().is_none().then(|| [self.scale().centre, self.scale().spread])
    }

    fn value_names(&self) -> Vec<String> {
        let name = &self.name;
        match &self.coding {
            Coding::Labels { labels, .. } => {
                labels.names().iter().map(|label| format!("{name}={label}")).collect()
            }
            Coding::Number { compression, fill, .. } => {
                let copy = compression.map(|_| format!("{name}, compressed"));
                let flag = fill.filter(|fill| fill.is_flagged).map(|_| format!("{name}, missing"));
                [Some(name.clone()), copy, flag].into_iter().flatten().collect()
            }
        }
    }
}

impl TableModel {
    /// Each net, with the targets that it predicts.
    pub fn outline(&self) -> Vec<(&[Field], NetOutline<'_>)> {
        let names = Vec::from_iter(self.schema.inputs.iter().flat_map(Field::value_names));
        self.schema.heads().zip(self.nets.iter().map(|net| outline(net, &names))).collect()
    }
}

fn outline<'a>(net: &'a Net, names: &[String]) -> NetOutline<'a> {
    let scaled = |(name, &slope): (&String, &f32)| NetInput {
        name: name.clone(),
        centre: 0.0,
        slope,
        limit: None,
    };
    let classic = |kind, parts: serde_json::Result<_>| NetOutline::Classic {
        kind,
        parts: parts.unwrap_or_default(),
    };
    match net {
        Net::Backprop(model) => {
            let inputs = names.iter().zip(std::iter::repeat(&1.0)).map(scaled).collect();
            NetOutline::Dense(vec![DenseNet::new(model, 1.0, inputs)])
        }
        Net::Average(members) => NetOutline::Dense(Vec::from_iter(members.iter().map(|member| {
            let ramps = member.embedding.ramps.iter().map(|ramp| NetInput {
                name: names[ramp.input].clone(),
                centre: ramp.centre,
                slope: ramp.slope,
                limit: Some(ramp.limit),
            });
            let inputs =
                names.iter().zip(&member.embedding.gains).map(scaled).chain(ramps).collect();
            DenseNet::new(&member.model, member.share, inputs)
        }))),
        Net::Perceptron(net) => classic("perceptron", serde_json::to_value(net)),
        Net::Rbf(net) => classic("rbf", serde_json::to_value(net)),
        Net::Cascade(net) => classic("cascade", serde_json::to_value(net)),
    }
}

impl<'a> DenseNet<'a> {
    fn new(model: &'a Model, share: f32, inputs: Vec<NetInput>) -> Self {
        Self { share, inputs, network: model.network(), outputs: output_scales(model) }
    }

    /// The numbers of inputs and of each layer's units, as in `4-64-3`.
    pub fn sizes(&self) -> String {
        let units = self.network.layers().map(|layer| layer.units);
        Vec::from_iter([self.inputs.len()].into_iter().chain(units).map(|size| size.to_string()))
            .join("-")
    }
}

/// The centre and the spread of each of a net's number outputs. A net of classes has none.
pub(crate) fn output_scales(model: &Model) -> Vec<[f32; 2]> {
    let Readout::Values(scaler) = model.readout() else { return Vec::new() };
    let scale =
        |(&offset, &gain): (&f32, &f32)| [offset, if gain == 0.0 { 0.0 } else { gain.recip() }];
    scaler.offsets().iter().zip(scaler.gains()).map(scale).collect()
}
