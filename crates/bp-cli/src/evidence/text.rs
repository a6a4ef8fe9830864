//! Scores as text.

use std::io::{self, Write};

use bp_core::Confusion;
use bp_table::{Evaluation, Field, Importance, Measure, Score};

use crate::report::{self, percent, printable};

/// The row of the confusion table for classes that the model does not have.
const UNSEEN: &str = "(unseen)";

/// With more classes, the confusion table is too wide to read, and only the JSON has it.
const MAX_CONFUSION_COLUMNS: usize = 100;

/// The metrics of one target, and those of the trivial answer.
pub fn metrics(evaluation: &Evaluation, target: usize) -> [String; 2] {
    let measures = evaluation.measures(target);
    let listed = |value: fn(&Measure) -> Option<f64>| {
        let named = |measure: &Measure| {
            format!("{} {}", measure.metric.name(), measure.metric.format(value(measure)))
        };
        Vec::from_iter(measures.iter().map(named)).join(", ")
    };
    let trivial = if matches!(evaluation.scores[target], Score::Numbers(_)) {
        "mean"
    } else {
        "commonest class"
    };
    [
        listed(|measure| measure.model),
        format!("baseline, always the {trivial}: {}", listed(|measure| measure.baseline)),
    ]
}

pub fn write_scores(
    out: &mut impl Write,
    heading: &str,
    targets: &[Field],
    evaluation: &Evaluation,
) -> io::Result<()> {
    writeln!(out, "{heading}: {}", report::summary(evaluation))?;
    for (place, target) in targets.iter().enumerate() {
        let name = printable(target.name());
        let [own, baseline] = metrics(evaluation, place);
        match &evaluation.scores[place] {
            Score::Numbers(_) => writeln!(out, "{name}: {own}\n  {baseline}")?,
            Score::Classes(table) => {
                writeln!(out, "\n{name}: {own}, kappa {:.4}\n  {baseline}", table.kappa())?;
                write_confusion(out, &classes(target, table), table)?;
            }
        }
    }
    Ok(())
}

pub fn write_importance(out: &mut impl Write, importance: &[Importance]) -> io::Result<()> {
    if !importance.is_empty() {
        writeln!(
            out,
            "\nPermutation importance: the rise in squared error when a column is shuffled"
        )?;
    }
    importance.iter().try_for_each(|Importance { column, rise }| {
        writeln!(out, "{rise:9.4}  {}", printable(column))
    })
}

pub fn classes<'a>(target: &'a Field, table: &Confusion) -> Vec<&'a str> {
    let labels = target.labels().unwrap_or_default();
    labels.iter().map(String::as_str).chain(table.recall(labels.len()).map(|_| UNSEEN)).collect()
}

/// A row for each true class, and a column for each class found.
pub fn write_confusion(
    out: &mut impl Write,
    classes: &[&str],
    table: &Confusion,
) -> io::Result<()> {
    let share = |share: Option<f64>| share.map_or("-".into(), percent);
    let names = classes.iter().map(|class| printable(class));
    let (corner, columns) = match classes.len() {
        count @ ..=MAX_CONFUSION_COLUMNS => ("true \\ found", count),
        _ => ("class", 0),
    };
    let header = [corner.into()].into_iter().chain(names.clone().take(columns));
    let mut rows = vec![Vec::from_iter(header.chain(["recall".into(), "precision".into()]))];
    for (class, name) in names.enumerate() {
        let counts = (0..columns).map(|found| table.counts()[(class, found)].to_string());
        let shares = [share(table.recall(class)), share(table.precision(class))];
        rows.push([name].into_iter().chain(counts).chain(shares).collect());
    }
    let width =
        |column: usize| rows.iter().map(|row| console::measure_text_width(&row[column])).max();
    let widths = Vec::from_iter((0..rows[0].len()).filter_map(width));
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| console::pad_str(cell, width, console::Alignment::Right, None));
        writeln!(out, "{}", Vec::from_iter(cells).join(" "))?;
    }
    Ok(())
}
