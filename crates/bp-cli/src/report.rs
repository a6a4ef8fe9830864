//! What subcommands tell the user on the standard error, beside their results.

use std::path::Path;

use anyhow::{Result, anyhow};
pub use bp_table::short;
use bp_table::{
    Columns, Dataset, Error, Evaluation, Gaps, Outside, Remarks, Series, Sheet, Unknown,
};
use cli_kit::note;
use sheet::Fault;

use crate::files::with_flag;

/// The most columns that get a remark of one kind.
const LISTED_COLUMNS: usize = 10;

/// Reads a table to learn from, and says what was made of its columns.
pub fn read(sheet: Sheet, columns: &Columns) -> Result<Dataset> {
    let path = sheet.path().to_owned();
    let data = Dataset::read(sheet, columns).map_err(with_remedy)?;
    describe(&path, &data);
    remarks(&path, data.remarks());
    Ok(data)
}

fn with_remedy(error: Error) -> anyhow::Error {
    match &error {
        Error::Sheet(sheet::Error { fault: Fault::NotANumber(_), .. }) => anyhow!(
            "{error}. Mend the cell, or leave the column out with --ignore; --text or --task classification takes a column for categories"
        ),
        _ => for_model(error),
    }
}

/// An error in a table that a model was to read, with the remedy.
pub fn for_model(error: Error) -> anyhow::Error {
    match error {
        Error::Sheet(error) => with_flag(error),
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
    note_columns(data.unused(), "were left out", |(name, reason)| {
        format!("Left out {name:?}: {reason}")
    });
}

/// Makes a remark on each of the first columns, and counts the others, which share the same `fate`.
fn note_columns<T>(columns: &[T], fate: &str, remark: impl Fn(&T) -> String) {
    columns.iter().take(LISTED_COLUMNS).map(remark).for_each(note);
    if columns.len() > LISTED_COLUMNS {
        note(format_args!("{} more columns {fate}", columns.len() - LISTED_COLUMNS));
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
    for (column, count) in series.bridged() {
        note(format_args!(
            "Column {column:?}: filled {count} missing values by a straight line between their neighbours"
        ));
    }
    if let Some(line) = order.and_then(|order| order.gap_line).filter(|_| !series.has_calendar()) {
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

/// Says which rows of a table were skipped, and which cells were filled, unknown or far from those of training.
pub fn remarks(path: &Path, remarks: &Remarks) {
    let path = path.display();
    for Gaps { column, cells, line } in &remarks.skipped {
        note(format_args!(
            "{path}: skipped {cells} rows with no {column:?} (first on line {line})"
        ));
    }
    note_columns(&remarks.filled, "had cells filled", |Gaps { column, cells, line }| {
        format!(
            "{path}: filled {cells} missing cells of {column:?} (first on line {line}) with the training mean, or with no category"
        )
    });
    for Unknown { column, cells, line, text } in &remarks.unknown {
        note(format_args!(
            "Column {column:?}: {cells} cells are in no category of the model (first {text:?}, line {line}), so the other columns decided those rows"
        ));
    }
    note_columns(&remarks.outside, "go far outside their range", |outside| {
        let Outside { column, cells, lines, range } = outside;
        let [low, high] = range.map(short);
        let more = if *cells > lines.len() as u64 {
            format!(" and on, {cells} in all")
        } else {
            String::new()
        };
        let lines = Vec::from_iter(lines.iter().map(u64::to_string)).join(", ");
        format!(
            "{path}, line {lines}{more}: {column:?} is far outside the training range of {low} to {high}, so the answer is unreliable"
        )
    });
}

/// A name that cannot steer the terminal.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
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
