//! The native part of the Python package `bp_table`.

use std::fmt::Display;
use std::ops::ControlFlow;
use std::path::PathBuf;

use bp_table::{Dataset, Error, Field, Hidden, ModelFile, Request, TableModel, Values, Variant};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyType;

/// A column as Python hands it over.
#[derive(FromPyObject)]
enum Column {
    /// Doubles in the machine's byte order.
    Numbers(PyBackedBytes),
    Texts(Vec<String>),
}

fn values(columns: Vec<(String, Column)>) -> Vec<(String, Values)> {
    let convert = |column| match column {
        Column::Numbers(bytes) => {
            Values::Numbers(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect())
        }
        Column::Texts(texts) => Values::Texts(texts),
    };
    columns.into_iter().map(|(name, column)| (name, convert(column))).collect()
}

fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// A column's name, and its labels unless it holds numbers.
type Described = (String, Option<Vec<String>>);

fn described(fields: &[Field]) -> Vec<Described> {
    fields.iter().map(|field| (field.name().into(), field.labels().map(Vec::from))).collect()
}

/// A table model, made from the bytes of its file.
#[pyclass(frozen, module = "bp_table._native")]
struct Model(TableModel);

#[pymethods]
impl Model {
    #[new]
    fn new(file: &[u8]) -> PyResult<Self> {
        TableModel::from_bytes(file).map(Self).map_err(invalid)
    }

    /// Trains as `bp train` does, on columns of which the last is the target.
    #[staticmethod]
    fn train(
        py: Python,
        columns: Vec<(String, Column)>,
        hidden: Option<Vec<usize>>,
        rule: Option<&str>,
        epochs: Option<usize>,
        threads: Option<usize>,
        seed: u64,
    ) -> PyResult<Self> {
        let variant = |name| {
            let known = Variant::ALL.into_iter().find(|variant| variant.name() == name);
            known.ok_or_else(|| {
                invalid(format!("the rule must be one of {:?}", Variant::ALL.map(Variant::name)))
            })
        };
        let rule = rule.map(variant).transpose()?;
        let request = Request {
            hidden: hidden.map(Hidden::Layers),
            rule,
            epochs,
            threads,
            seed,
            ..Request::default()
        };
        let columns = values(columns);
        let mut interrupt = None;
        let trained = py.detach(|| {
            let data = Dataset::from_columns(&columns)?;
            drop(columns);
            request.plan(&data, |_| Ok::<_, Error>(()))?.train_with(&data, None, &mut |_| {
                interrupt =
                    interrupt.take().or_else(|| Python::attach(|py| py.check_signals().err()));
                if interrupt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        interrupt.map_or(Ok(()), Err)?;
        Ok(Self(trained.map_err(invalid)?.model))
    }

    /// Doubles, row by row: each number target, and the score of each class of the others.
    fn predict(&self, py: Python, columns: Vec<(String, Column)>) -> PyResult<Vec<u8>> {
        let columns = values(columns);
        let answers = py.detach(|| self.0.predict_columns(&columns)).map_err(invalid)?;
        Ok(answers.into_iter().flat_map(f64::to_ne_bytes).collect())
    }

    /// The place of a class among the first target's labels.
    fn find_class(&self, class: &str) -> Option<usize> {
        self.0.schema().targets[0].find_label(class)
    }

    fn inputs(&self) -> Vec<Described> {
        described(&self.0.schema().inputs)
    }

    fn targets(&self) -> Vec<Described> {
        described(&self.0.schema().targets)
    }

    fn has_probabilities(&self) -> bool {
        self.0.has_probabilities()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(|error| PyOSError::new_err(error.to_string()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (self.0.to_bytes().map_err(invalid)?,)))
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::Model;
}
