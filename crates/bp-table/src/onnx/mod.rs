//! A table model as an ONNX graph, from raw cells to answers.

mod graph;
mod proto;

use bp_core::ndarray::Axis;
use bp_core::{Activation, Code, Model, Network, Readout};
use prost::Message;

use self::proto::{Attribute, Entry, FLOAT, Graph, OperatorSet, STRING, ValueInfo};
use crate::model::Net;
use crate::schema::Coding;
use crate::{Error, Field, TableModel};

impl TableModel {
    /// The bytes of an ONNX file (operator set 13) that scales, encodes and answers as the model does.
    ///
    /// | Tensor | Type | Holds |
    /// |---|---|---|
    /// | `numbers` | float, rows x columns | The number inputs, with NaN for a missing one |
    /// | `texts` | string, rows x columns | The text inputs, spelt as in [`Field::labels`] |
    /// | `label` | string, rows | The class |
    /// | `probabilities` | float, rows x classes | Each class's; named `scores`, and raw, unless cross-entropy was the loss |
    /// | `values` | float, rows x columns | The number targets |
    ///
    /// Only those in use are there. The outputs of a second net end in `_2`, and so on. The
    /// metadata has, under each matrix's name, a JSON list of the names of its columns.
    pub fn to_onnx(&self) -> Result<Vec<u8>, Error> {
        let mut export = Export::default();
        let (features, places) = export.features(&self.schema.inputs);
        for (index, (net, head)) in self.nets.iter().zip(self.schema.heads()).enumerate() {
            let Net::Backprop(net) = net else {
                return Err(Error::Unsupported(
                    "only back-propagation nets can be exported to ONNX",
                ));
            };
            let outputs = export.layers(net.network(), &features, &places);
            let suffix = if index == 0 { String::new() } else { format!("_{}", index + 1) };
            export.answers(net, head, &outputs, &suffix)?;
        }
        let Export { graph, metadata } = export;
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
}

impl Export {
    fn matrix(&mut self, name: &str, elem_type: i32, columns: &[impl AsRef<str>]) -> ValueInfo {
        let names = serde_json::Value::from_iter(columns.iter().map(AsRef::as_ref));
        self.metadata.push(Entry { key: name.into(), value: names.to_string() });
        ValueInfo::rows(name, elem_type, Some(columns.len()))
    }

    /// The encoded inputs, grouped by kind to keep the graph small, and the place that each has among the net's inputs.
    fn features(&mut self, fields: &[Field]) -> (String, Vec<usize>) {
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
            ("numbers", FLOAT, Vec::from_iter(numbers.iter().map(|number| number.1))),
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
            let missing = graph.op("IsNaN", &[&raw]);
            let ones = graph.op_with("Cast", &[&missing], vec![Attribute::int("to", FLOAT.into())]);
            blocks.push(graph.columns(&ones, &Vec::from_iter(flags.iter().map(|flag| flag.1))));
            places.extend(flags.iter().map(|flag| flag.0));
        }
        if numbers.iter().any(|number| !number.3.is_nan()) {
            let missing = graph.op("IsNaN", &[&raw]);
            let fills = graph.floats(numbers.iter().map(|number| number.3));
            raw = graph.op("Where", &[&missing, &fills, &raw]);
        }
        if !numbers.is_empty() {
            blocks.push(graph.scaled(&raw, &Vec::from_iter(numbers.iter().map(|number| number.2))));
            places.extend(numbers.iter().map(|number| number.0));
        }
        if !compressed.is_empty() {
            let columns =
                graph.columns(&raw, &Vec::from_iter(compressed.iter().map(|copy| copy.1)));
            let (inner, outer): (Vec<_>, Vec<_>) =
                compressed.iter().map(|copy| (copy.2.inner, copy.2.outer)).unzip();
            let scaled = graph.scaled(&columns, &inner);
            let bent = graph.op("Asinh", &[&scaled]);
            blocks.push(graph.scaled(&bent, &outer));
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
        (graph.op_with("Concat", &blocks, vec![Attribute::int("axis", 1)]), places)
    }

    fn layers(&mut self, network: &Network, features: &str, places: &[usize]) -> String {
        let graph = &mut self.graph;
        let mut values = features.to_owned();
        for (index, layer) in network.layers().enumerate() {
            let weights = match index {
                0 => graph.matrix(network.weights(0).select(Axis(0), places).view()),
                _ => graph.matrix(network.weights(index)),
            };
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
                    graph.op_with("Cast", &[&on], vec![Attribute::int("to", FLOAT.into())])
                }
            };
        }
        values
    }

    fn answers(
        &mut self,
        model: &Model,
        head: &[Field],
        outputs: &str,
        suffix: &str,
    ) -> Result<(), Error> {
        match model.readout() {
            Readout::Classes(code) if code.code == Code::OneHot => {
                let labels = head[0].labels().unwrap_or_default();
                let along_rows = vec![Attribute::int("axis", 1), Attribute::int("keepdims", 0)];
                let best = self.graph.op_with("ArgMax", &[outputs], along_rows);
                let names = self.graph.strings(labels);
                self.graph.op("Gather", &[&names, &best]);
                self.graph.finish(ValueInfo::rows(&format!("label{suffix}"), STRING, None));
                let (op, name) =
                    if code.logits { ("Softmax", "probabilities") } else { ("Identity", "scores") };
                self.graph.op(op, &[outputs]);
                let output = self.matrix(&format!("{name}{suffix}"), FLOAT, labels);
                self.graph.finish(output);
            }
            Readout::Classes(_) => {
                return Err(Error::Unsupported("a binary output code cannot be exported to ONNX"));
            }
            Readout::Values(scaler) => {
                // Undoing both scalings is one affine map, which is found from its values at 0 and 1.
                let [at_zero, at_one] = [0.0, 1.0].map(|output| {
                    let mut row = vec![output; head.len()];
                    scaler.undo(&mut row);
                    let undo = |(target, value): (&Field, f32)| target.scale().undo(value.into());
                    Vec::from_iter(head.iter().zip(row).map(undo))
                });
                let gains =
                    self.graph.floats(at_one.iter().zip(&at_zero).map(|(one, zero)| one - zero));
                let stretched = self.graph.op("Mul", &[outputs, &gains]);
                let shifts = self.graph.floats(at_zero);
                self.graph.op("Add", &[&stretched, &shifts]);
                let names = Vec::from_iter(head.iter().map(Field::name));
                let output = self.matrix(&format!("values{suffix}"), FLOAT, &names);
                self.graph.finish(output);
            }
        }
        Ok(())
    }
}
