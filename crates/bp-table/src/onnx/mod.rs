//! A table model as an ONNX graph, from raw cells to answers.

mod graph;
mod proto;

use bp_core::{Activation, Code, Model, Network, Readout};
use prost::Message;

use self::proto::{Attribute, DOUBLE, Entry, FLOAT, Graph, OperatorSet, STRING, ValueInfo};
use crate::ensemble::Member;
use crate::model::Net;
use crate::outline::output_scales;
use crate::schema::Coding;
use crate::{Error, Field, TableModel};

/// A column needs doubles if its centre is this many times its spread. Rounding it to a float then
/// moves its scaled value by over 0.0002.
const FLOAT_REACH: f64 = 4096.0;

/// The type of the tensors `numbers` and `values`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Doubles for a tensor with a column that floats would blur, such as Unix times, and otherwise floats.
    #[default]
    Auto,
    /// Floats.
    Float,
    /// Doubles.
    Double,
}

impl Precision {
    fn of(self, fields: &[Field]) -> i32 {
        let is_blurred =
            |field: &Field| field.scale().centre.abs() > FLOAT_REACH * field.scale().spread;
        let is_double = self == Self::Double || self == Self::Auto && fields.iter().any(is_blurred);
        if is_double { DOUBLE } else { FLOAT }
    }
}

impl TableModel {
    /// The bytes of an ONNX file (operator set 13) that scales, encodes and answers as the model does.
    ///
    /// | Tensor | Type | Holds |
    /// |---|---|---|
    /// | `numbers` | float or double, rows x columns | The number inputs, with NaN for a missing one |
    /// | `texts` | string, rows x columns | The text inputs, spelt as in [`Field::labels`] |
    /// | `label` | string, rows | The class |
    /// | `probabilities` | float, rows x classes | Each class's; named `scores`, and raw, unless cross-entropy was the loss |
    /// | `values` | float or double, rows x columns | The number targets |
    ///
    /// Only those in use are there. The outputs of a second net end in `_2`, and so on. The
    /// metadata has, under each matrix's name, a JSON list of the names of its columns.
    pub fn to_onnx(&self) -> Result<Vec<u8>, Error> {
        self.to_onnx_with(Precision::Auto)
    }

    /// [`Self::to_onnx`] with a choice of floats or doubles.
    pub fn to_onnx_with(&self, precision: Precision) -> Result<Vec<u8>, Error> {
        let mut export = Export { precision, ..Export::default() };
        let features = export.features(&self.schema.inputs);
        for (index, (net, head)) in self.nets.iter().zip(self.schema.heads()).enumerate() {
            let (outputs, model) = match net {
                Net::Backprop(model) => (export.outputs(model, &features)?, model),
                Net::Average(members) => (export.average(members, &features)?, &members[0].model),
                _ => {
                    return Err(Error::Unsupported(
                        "only back-propagation nets can be exported to ONNX",
                    ));
                }
            };
            let suffix = if index == 0 { String::new() } else { format!("_{}", index + 1) };
            match model.readout() {
                Readout::Classes(code) => export.classes(&head[0], code.logits, &outputs, &suffix),
                Readout::Values(_) => export.values(head, &outputs, &suffix),
            }
        }
        let Export { graph, metadata, .. } = export;
        let uses_ml = graph.node.iter().any(|node| node.domain == graph::ML_DOMAIN);
        let sets = [("", 13)].into_iter().chain(uses_ml.then_some((graph::ML_DOMAIN, 1)));
        let model = proto::Model {
            ir_version: 7,
            producer_name: env!("CARGO_PKG_NAME").into(),
            graph: Graph { name: "table".into(), ..graph },
            opset_import: sets
                .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
                .collect(),
            metadata_props: metadata,
        };
        Ok(model.encode_to_vec())
    }
}

#[derive(Default)]
struct Export {
    graph: Graph,
    metadata: Vec<Entry>,
    precision: Precision,
}

impl Export {
    fn matrix(&mut self, name: &str, elem_type: i32, columns: &[impl AsRef<str>]) -> ValueInfo {
        let names = serde_json::Value::from_iter(columns.iter().map(AsRef::as_ref));
        self.metadata.push(Entry { key: name.into(), value: names.to_string() });
        ValueInfo::rows(name, elem_type, Some(columns.len()))
    }

    /// The encoded inputs. They are made kind by kind to keep the graph small, and then put in the nets' order.
    fn features(&mut self, fields: &[Field]) -> String {
        let kind = self.precision.of(fields);
        let mut numbers = vec![];
        let mut texts = vec![];
        let mut compressed = vec![];
        let mut flags = vec![];
        let mut place = 0;
        for field in fields {
            match &field.coding {
                Coding::Labels { labels, .. } => texts.push((place, field.name(), labels.names())),
                Coding::Number { scale, compression, fill } => {
                    compressed.extend(compression.map(|both| (place + 1, numbers.len(), both)));
                    let flag = fill.filter(|fill| fill.is_flagged);
                    flags.extend(flag.map(|_| (place + field.width() - 1, numbers.len())));
                    let fill = fill.map_or(f64::NAN, |fill| fill.value);
                    numbers.push((place, field.name(), *scale, fill));
                }
            }
            place += field.width();
        }
        let names = [
            ("numbers", kind, Vec::from_iter(numbers.iter().map(|number| number.1))),
            ("texts", STRING, texts.iter().map(|text| text.1).collect()),
        ];
        for (name, elem_type, columns) in names.iter().filter(|input| !input.2.is_empty()) {
            let input = self.matrix(name, *elem_type, columns);
            self.graph.input.push(input);
        }

        let graph = &mut self.graph;
        let mut raw = "numbers".to_owned();
        let mut blocks = Vec::new();
        let mut places = Vec::new();
        if !flags.is_empty() {
            let missing = graph.missing(&raw);
            let ones = graph.cast(&missing, FLOAT);
            blocks.push(graph.columns(&ones, &Vec::from_iter(flags.iter().map(|flag| flag.1))));
            places.extend(flags.iter().map(|flag| flag.0));
        }
        if numbers.iter().any(|number| !number.3.is_nan()) {
            let missing = graph.missing(&raw);
            let fills = graph.numbers(kind, numbers.iter().map(|number| number.3));
            raw = graph.op("Where", &[&missing, &fills, &raw]);
        }
        if !numbers.is_empty() {
            blocks.push(graph.scaled(
                &raw,
                kind,
                &Vec::from_iter(numbers.iter().map(|number| number.2)),
            ));
            places.extend(numbers.iter().map(|number| number.0));
        }
        if !compressed.is_empty() {
            let columns =
                graph.columns(&raw, &Vec::from_iter(compressed.iter().map(|copy| copy.1)));
            let (inner, outer): (Vec<_>, Vec<_>) =
                compressed.iter().map(|copy| (copy.2.inner, copy.2.outer)).unzip();
            let scaled = graph.scaled(&columns, kind, &inner);
            let bent = graph.op("Asinh", &[&scaled]);
            blocks.push(graph.scaled(&bent, FLOAT, &outer));
            places.extend(compressed.iter().map(|copy| copy.0));
        }
        for (column, (place, _, labels)) in texts.into_iter().enumerate() {
            let cells = graph.columns("texts", &[column]);
            let known =
                vec![Attribute::strings("cats_strings", labels), Attribute::int("zeros", 1)];
            let coded = graph.op_with("OneHotEncoder", &[&cells], known);
            blocks.push(graph.op("Flatten", &[&coded]));
            places.extend(place..place + labels.len());
        }
        let blocks = Vec::from_iter(blocks.iter().map(String::as_str));
        let grouped = graph.op_with("Concat", &blocks, vec![Attribute::int("axis", 1)]);
        let mut order = Vec::from_iter(0..places.len());
        order.sort_by_key(|&column| places[column]);
        graph.columns(&grouped, &order)
    }

    fn layers(&mut self, network: &Network, features: &str) -> String {
        let graph = &mut self.graph;
        let mut values = features.to_owned();
        for (index, layer) in network.layers().enumerate() {
            let weights = graph.matrix(network.weights(index));
            let biases = graph.floats(network.biases(index).iter().map(|&bias| bias.into()));
            let sums = graph.op("Gemm", &[&values, &weights, &biases]);
            values = match layer.activation {
                Activation::Linear => sums,
                Activation::Relu => graph.op("Relu", &[&sums]),
                Activation::Tanh => graph.op("Tanh", &[&sums]),
                Activation::Logistic => graph.op("Sigmoid", &[&sums]),
                Activation::Bipolar => {
                    let half = graph.floats([0.5]);
                    let halved = graph.op("Mul", &[&sums, &half]);
                    graph.op("Tanh", &[&halved])
                }
                Activation::Threshold => {
                    let zero = graph.floats([0.0]);
                    let on = graph.op("GreaterOrEqual", &[&sums, &zero]);
                    graph.cast(&on, FLOAT)
                }
            };
        }
        values
    }

    /// A net's scaled numbers, or its probabilities, or its raw scores if it has none.
    fn outputs(&mut self, model: &Model, inputs: &str) -> Result<String, Error> {
        let outputs = self.layers(model.network(), inputs);
        match model.readout() {
            Readout::Classes(code) if code.code != Code::OneHot => {
                Err(Error::Unsupported("a binary output code cannot be exported to ONNX"))
            }
            Readout::Classes(code) if code.logits => Ok(self.graph.op("Softmax", &[&outputs])),
            Readout::Classes(_) => Ok(outputs),
            Readout::Values(_) => {
                let scales = output_scales(model);
                let [offsets, spreads] = [0, 1]
                    .map(|part| self.graph.floats(scales.iter().map(|scale| scale[part].into())));
                let stretched = self.graph.op("Mul", &[&outputs, &spreads]);
                Ok(self.graph.op("Add", &[&stretched, &offsets]))
            }
        }
    }

    fn average(&mut self, members: &[Member], features: &str) -> Result<String, Error> {
        let mut terms = Vec::new();
        for Member { embedding, model, share } in members {
            let inputs = self.graph.embedded(features, embedding);
            let outputs = self.outputs(model, &inputs)?;
            let share = self.graph.floats([f64::from(*share)]);
            terms.push(self.graph.op("Mul", &[&outputs, &share]));
        }
        Ok(self.graph.op("Sum", &Vec::from_iter(terms.iter().map(String::as_str))))
    }

    fn classes(&mut self, target: &Field, are_probabilities: bool, scores: &str, suffix: &str) {
        let labels = target.labels().unwrap_or_default();
        let along_rows = vec![Attribute::int("axis", 1), Attribute::int("keepdims", 0)];
        let best = self.graph.op_with("ArgMax", &[scores], along_rows);
        let names = self.graph.strings(labels);
        self.graph.op("Gather", &[&names, &best]);
        self.graph.finish(ValueInfo::rows(&format!("label{suffix}"), STRING, None));
        self.graph.op("Identity", &[scores]);
        let name = if are_probabilities { "probabilities" } else { "scores" };
        let output = self.matrix(&format!("{name}{suffix}"), FLOAT, labels);
        self.graph.finish(output);
    }

    fn values(&mut self, targets: &[Field], scaled: &str, suffix: &str) {
        let kind = self.precision.of(targets);
        let scaled = self.graph.cast(scaled, kind);
        let spreads = self.graph.numbers(kind, targets.iter().map(|target| target.scale().spread));
        let stretched = self.graph.op("Mul", &[&scaled, &spreads]);
        let centres = self.graph.numbers(kind, targets.iter().map(|target| target.scale().centre));
        self.graph.op("Add", &[&stretched, &centres]);
        let names = Vec::from_iter(targets.iter().map(Field::name));
        let output = self.matrix(&format!("values{suffix}"), kind, &names);
        self.graph.finish(output);
    }
}
