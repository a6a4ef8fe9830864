//! What subcommands tell the user on the standard error, beside their results.

use std::path::Path;

use anyhow::{Result, anyhow};
use bp_table::{Columns, Dataset, Error, Evaluation, Series, Sheet, Unknown};
use cli_kit::note;
use sheet::Fault;

/// Reads a table to learn from, and says what was made of its columns.
pub fn read(sheet: Sheet, columns: &Columns) -> Result<Dataset> {
    let path = sheet.path().to_owned();
    let data = Dataset::read(sheet, columns).map_err(with_remedy)?;
    describe(&path, &data);
    Ok(data)
}

fn with_remedy(error: Error) -> anyhow::Error {
    let remedy = match &error {
        Error::Sheet(sheet::Error { fault: Fault::EmptyCell, .. }) => {
            "--fill-missing accepts empty inputs"
        }
        Error::Sheet(sheet::Error { fault: Fault::NotANumber(_), .. }) => {
            "--fill-missing accepts NA in inputs, and --text or --task classification takes a column for categories"
        }
        _ => return error.into(),
    };
    anyhow!("{error}. Mend the cell, or leave the column out with --ignore; {remedy}")
}

/// An error in a table that a model was to read, with the remedy.
pub fn for_model(error: Error) -> anyhow::Error {
    match &error {
        Error::Sheet(sheet::Error { fault: Fault::EmptyCell | Fault::NotANumber(_), .. }) => {
            anyhow!(
                "{error}. Mend the cell; a model trained with --fill-missing accepts inputs that are empty or NA"
            )
        }
        _ => error.into(),
    }
}

fn describe(path: &Path, data: &Dataset) {
    let inputs = &data.schema().inputs;
    note(format_args!("{}: {} rows, {} inputs", path.display(), data.rows(), inputs.len()));
    for (sort, has_labels) in [("Numbers", false), ("Categories", true)] {
        let own = inputs.iter().filter(|input| input.labels().is_some() == has_labels);
        let names = Vec::from_iter(own.map(|input| format!("{:?}", input.name())));
        match names.split_at(names.len().min(20)) {
            ([], _) => {}
            (all, []) => note(format_args!("{sort}: {}", all.join(", "))),
            (first, more) => {
                note(format_args!("{sort}: {} and {} more", first.join(", "), more.len()))
            }
        }
    }
    for (name, reason) in data.unused().iter().take(10) {
        note(format_args!("Left out {name:?}: {reason}"));
    }
    if data.unused().len() > 10 {
        note(format_args!("Left out {} more such columns", data.unused().len() - 10));
    }
}

/// Says which column will be forecast, and which way its rows were taken to run.
pub fn series(path: &Path, series: &Series) {
    let order = series.order();
    let end = if order.is_some_and(|order| order.runs_backwards) { "newest" } else { "oldest" };
    let by =
        order.map_or("as no column holds times".into(), |order| format!("by {:?}", order.column));
    let name = series.name();
    let count = series.values().len();
    note(format_args!(
        "{}: {count} values of {name:?}, taken to run {end} first, {by}",
        path.display()
    ));
    if let Some(line) = order.and_then(|order| order.gap_line) {
        note(format_args!("Rows count as evenly spaced, but the dates skip at line {line}"));
    }
}

pub fn tasks(data: &Dataset) {
    for target in &data.schema().targets {
        let task = target.labels().map_or("regression".into(), |labels| {
            format!("classification, {} classes", labels.len())
        });
        note(format_args!("Target {:?}: {task}", target.name()));
    }
}

pub fn unknown(categories: &[Unknown]) {
    for Unknown { column, cells, line, text } in categories {
        note(format_args!(
            "Column {column:?}: {cells} cells are in no category of the model (first {text:?}, line {line}), so the other columns decided those rows"
        ));
    }
}

/// The accuracy, the mean squared error, or both.
pub fn summary(evaluation: &Evaluation) -> String {
    let accuracy = evaluation.accuracy().map(|share| format!("accuracy {}", percent(share)));
    let mse = evaluation.mse().map(|mse| format!("MSE {}", short(mse)));
    Vec::from_iter(accuracy.into_iter().chain(mse)).join(", ")
}

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// A number to four significant digits.
pub fn short(number: f64) -> String {
    match number.abs().log10().floor() {
        power @ -4.0..7.0 => format!("{number:.0$}", (3.0 - power).max(0.0) as usize),
        _ if number == 0.0 => "0".into(),
        _ => format!("{number:.3e}"),
    }
}
