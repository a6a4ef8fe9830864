//! Scores as JSON.

use std::io::{self, Write};

use bp_table::{Basis, Evaluation, Field, Importance, Measure, Metric, Score};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Evidence;
use super::text::classes;

pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// Each score under the name of its basis.
pub fn of_training(targets: &[Field], evidence: &Evidence) -> Value {
    let mut all = Map::new();
    for (basis, evaluation) in &evidence.scores {
        let name = match basis {
            Basis::Test => "test",
            Basis::Folds(_) => "folds",
            Basis::Validation => "validation",
            Basis::Training => "training",
        };
        all.entry(name).or_insert_with(|| json!(of_scores(targets, evaluation, &[])));
    }
    if !evidence.importance.is_empty() {
        all.insert("importance".into(), evidence.importance.iter().map(ranked).collect());
    }
    all.into()
}

fn ranked(Importance { column, rise }: &Importance) -> Value {
    json!({ "column": column, "rise": rise })
}

/// Each metric under its name, and the same of the trivial answer under `baseline`.
fn metrics(measures: &[Measure]) -> Map<String, Value> {
    let name = |metric: Metric| {
        if metric == Metric::R2 { "r2".into() } else { metric.name().to_lowercase() }
    };
    let side = |value: fn(&Measure) -> Option<f64>| {
        Map::from_iter(measures.iter().map(|measure| (name(measure.metric), value(measure).into())))
    };
    let mut all = side(|measure| measure.model);
    all.insert("baseline".into(), side(|measure| measure.baseline).into());
    all
}

#[derive(Serialize)]
pub struct Json<'a> {
    rows: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    accuracy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mse: Option<f64>,
    targets: Vec<TargetJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    importance: Vec<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TargetJson<'a> {
    Numbers {
        name: &'a str,
        mse: f64,
        #[serde(flatten)]
        metrics: Map<String, Value>,
    },
    Classes {
        name: &'a str,
        #[serde(flatten)]
        metrics: Map<String, Value>,
        kappa: f64,
        classes: Vec<&'a str>,
        recall: Vec<Option<f64>>,
        precision: Vec<Option<f64>>,
        confusion: Vec<&'a [u64]>,
    },
}

pub fn of_scores<'a>(
    targets: &'a [Field],
    evaluation: &'a Evaluation,
    importance: &[Importance],
) -> Json<'a> {
    let details =
        targets.iter().enumerate().map(|(place, target)| match &evaluation.scores[place] {
            Score::Numbers(errors) => TargetJson::Numbers {
                name: target.name(),
                mse: errors.mse(),
                metrics: metrics(&evaluation.measures(place)),
            },
            Score::Classes(table) => {
                let classes = classes(target, table);
                let all = 0..classes.len();
                let counts = table.counts();
                let rows = counts
                    .to_slice()
                    .expect("the table is stored row by row")
                    .chunks(counts.ncols());
                TargetJson::Classes {
                    name: target.name(),
                    metrics: metrics(&evaluation.measures(place)),
                    kappa: table.kappa(),
                    recall: all.clone().map(|class| table.recall(class)).collect(),
                    precision: all.clone().map(|class| table.precision(class)).collect(),
                    confusion: rows.take(all.end).map(|row| &row[all.clone()]).collect(),
                    classes,
                }
            }
        });
    let accuracy = evaluation.accuracy();
    let mse = evaluation.mse();
    Json {
        rows: evaluation.rows,
        accuracy,
        mse,
        targets: details.collect(),
        importance: importance.iter().map(ranked).collect(),
    }
}
