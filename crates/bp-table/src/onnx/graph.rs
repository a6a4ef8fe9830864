//! Builds a graph. Each method adds a constant or a node, and returns the name of its value.

use bp_core::ndarray::ArrayView2;

use super::proto::{Attribute, DOUBLE, FLOAT, Graph, INT64, Node, STRING, Tensor, ValueInfo};
use crate::ensemble::{Embedding, Ramp};
use crate::scale::Scale;

/// The operator set of `OneHotEncoder`.
pub const ML_DOMAIN: &str = "ai.onnx.ml";

impl Graph {
    fn constant(&mut self, data_type: i32, dims: &[usize], data: Tensor) -> String {
        let name = format!("constant_{}", self.initializer.len());
        let dims = dims.iter().map(|&size| size as i64).collect();
        self.initializer.push(Tensor { name: name.clone(), data_type, dims, ..data });
        name
    }

    pub fn floats(&mut self, values: impl IntoIterator<Item = f64>) -> String {
        let float_data: Vec<_> = values.into_iter().map(|value| value as f32).collect();
        self.constant(FLOAT, &[float_data.len()], Tensor { float_data, ..Tensor::default() })
    }

    /// [`Self::floats`], or doubles if that is the `kind`.
    pub fn numbers(&mut self, kind: i32, values: impl IntoIterator<Item = f64>) -> String {
        if kind != DOUBLE {
            return self.floats(values);
        }
        let double_data = Vec::from_iter(values);
        self.constant(DOUBLE, &[double_data.len()], Tensor { double_data, ..Tensor::default() })
    }

    pub fn cast(&mut self, values: &str, kind: i32) -> String {
        self.op_with("Cast", &[values], vec![Attribute::int("to", kind.into())])
    }

    /// Where values are NaN. Older runtimes can tell that only of floats.
    pub fn missing(&mut self, values: &str) -> String {
        let floats = self.cast(values, FLOAT);
        self.op("IsNaN", &[&floats])
    }

    pub fn matrix(&mut self, values: ArrayView2<f32>) -> String {
        let float_data = values.iter().copied().collect();
        self.constant(FLOAT, values.shape(), Tensor { float_data, ..Tensor::default() })
    }

    pub fn strings(&mut self, values: &[String]) -> String {
        self.constant(
            STRING,
            &[values.len()],
            Tensor { string_data: values.into(), ..Tensor::default() },
        )
    }

    pub fn op(&mut self, op: &str, inputs: &[&str]) -> String {
        self.op_with(op, inputs, Vec::new())
    }

    pub fn op_with(&mut self, op: &str, inputs: &[&str], attribute: Vec<Attribute>) -> String {
        let output = format!("{}_{}", op.to_lowercase(), self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: output.clone(),
            op_type: op.into(),
            attribute,
            domain: if op == "OneHotEncoder" { ML_DOMAIN.into() } else { String::new() },
        });
        output
    }

    /// Some columns of a matrix.
    pub fn columns(&mut self, matrix: &str, columns: &[usize]) -> String {
        let int64_data = columns.iter().map(|&column| column as i64).collect();
        let columns =
            self.constant(INT64, &[columns.len()], Tensor { int64_data, ..Tensor::default() });
        self.op_with("Gather", &[matrix, &columns], vec![Attribute::int("axis", 1)])
    }

    /// [`Scale::apply`] on each column of a matrix of this `kind`. The result is of floats.
    pub fn scaled(&mut self, matrix: &str, kind: i32, scales: &[Scale]) -> String {
        let centres = self.numbers(kind, scales.iter().map(|scale| scale.centre));
        let spreads = self.numbers(kind, scales.iter().map(|scale| scale.spread));
        let centred = self.op("Sub", &[matrix, &centres]);
        let scaled = self.op("Div", &[&centred, &spreads]);
        self.cast(&scaled, FLOAT)
    }

    /// [`Embedding::apply`].
    pub fn embedded(&mut self, inputs: &str, Embedding { gains, ramps }: &Embedding) -> String {
        let gains = self.floats(gains.iter().map(|&gain| gain.into()));
        let weighed = self.op("Mul", &[inputs, &gains]);
        if ramps.is_empty() {
            return weighed;
        }
        let mut values = self.columns(inputs, &Vec::from_iter(ramps.iter().map(|ramp| ramp.input)));
        let mut apply = |op, operand: fn(&Ramp) -> f32| {
            let operands = self.floats(ramps.iter().map(|ramp| operand(ramp).into()));
            values = self.op(op, &[&values, &operands]);
        };
        apply("Sub", |ramp| ramp.centre);
        apply("Mul", |ramp| ramp.slope);
        apply("Min", |ramp| ramp.limit);
        apply("Max", |ramp| -ramp.limit);
        self.op_with("Concat", &[&weighed, &values], vec![Attribute::int("axis", 1)])
    }

    /// Makes the last node's value an output.
    pub fn finish(&mut self, output: ValueInfo) {
        self.node.last_mut().expect("an output has a node").output.clone_from(&output.name);
        self.output.push(output);
    }
}
