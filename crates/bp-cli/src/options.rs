//! Arguments that several subcommands share, and parsers for their values.

use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use bp_table::{Columns, Dataset, Hidden, Scaling, Sheet, Targets, Task};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cli_kit::output::Output;

use crate::report;

/// Whether a path stands for the standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Refuses outputs that would replace an input, even one that comes through the standard input.
pub fn check_files(outputs: &[Output], inputs: &[Option<&Path>]) -> Result<()> {
    let stdin = Path::new("/dev/stdin");
    let inputs = inputs.iter().flatten().map(|&path| if is_standard(path) { stdin } else { path });
    cli_kit::output::check(outputs, &Vec::from_iter(inputs))
}

/// Splits lists of column names at their commas, except in a name such as `Price, net` that the table has.
pub fn names(lists: &[String], sheet: &Sheet) -> Vec<String> {
    let names = lists.iter().flat_map(|list| match sheet.find(list) {
        Ok(None) => list.split(',').collect(),
        _ => vec![list.as_str()],
    });
    names.map(String::from).collect()
}

/// Changes a setting if its flag was given.
pub fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

/// Parses one of some names to the value beside it.
pub fn one_of<T, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T>
where
    T: Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(choices.each_ref().map(|choice| choice.0)).map(move |name| {
        let chosen = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(&name));
        chosen.expect("clap has checked the name").1.clone()
    })
}

pub fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("{text:?} is not a number that fits here"))
}

/// Parses two numbers with a comma or an `x` between them.
pub fn pair<T: FromStr>(text: &str) -> Result<[T; 2], String> {
    let (first, second) = text.split_once([',', 'x', 'X']).ok_or("two numbers are needed")?;
    Ok([number(first)?, number(second)?])
}

/// Splits `NAME[:VALUE]`.
pub fn with_value(text: &str) -> (&str, Option<&str>) {
    text.split_once(':').map_or((text, None), |(name, value)| (name, Some(value)))
}

pub fn hidden(text: &str) -> Result<Hidden, String> {
    Ok(match with_value(text) {
        ("none" | "0", None) => Hidden::Layers(Vec::new()),
        ("root", None) => Hidden::TEXTBOOK,
        ("root", Some(extra)) => Hidden::Root(number::<u16>(extra)?.into()),
        ("classes", None) => Hidden::Classes,
        _ => Hidden::Layers(text.split(',').map(number).collect::<Result<_, _>>()?),
    })
}

pub fn seconds(text: &str) -> Result<std::time::Duration, String> {
    std::time::Duration::try_from_secs_f64(number(text)?).map_err(|error| error.to_string())
}

/// The columns that a net reads.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Columns")]
pub struct InputArgs {
    /// Use these inputs and no others
    #[arg(long, value_name = "NAMES")]
    inputs: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "NAMES")]
    ignore: Vec<String>,
    /// Take these inputs for categories, even if they hold numbers
    #[arg(long, value_name = "NAMES")]
    text: Vec<String>,
    /// Has no effect, since gaps are always filled
    #[arg(long, hide = true)]
    fill_missing: bool,
    /// How number inputs are scaled [default: auto]
    #[arg(long, value_parser = one_of([
        ("auto", Scaling::Auto), ("standard", Scaling::Standard), ("range", Scaling::Range), ("none", Scaling::None),
    ]))]
    scaling: Option<Scaling>,
}

impl InputArgs {
    pub fn columns(
        &self,
        sheet: &Sheet,
        targets: Targets,
        task: Option<Task>,
        scaling: Scaling,
    ) -> Columns {
        Columns {
            targets,
            task,
            inputs: names(&self.inputs, sheet),
            ignore: names(&self.ignore, sheet),
            text: names(&self.text, sheet),
            weight: None,
            scaling: self.scaling.unwrap_or(scaling),
            fill_missing: true,
        }
    }
}

/// The columns that a net reads and predicts.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArgs {
    /// The columns to predict [default: the last]
    #[arg(short, long, visible_alias = "targets", value_name = "NAMES")]
    target: Vec<String>,
    /// Predict the last N columns
    #[arg(long, value_name = "N", conflicts_with = "target", value_parser = clap::value_parser!(u16).range(1..))]
    last: Option<u16>,
    /// What the targets are [default: inferred for each]
    #[arg(long, value_parser = one_of([("classification", Task::Classification), ("regression", Task::Regression)]))]
    task: Option<Task>,
    /// A column that says how much each row counts
    #[arg(long, value_name = "NAME")]
    weight: Option<String>,
    #[command(flatten)]
    inputs: InputArgs,
}

impl ColumnArgs {
    /// Reads a table to learn from, and says what was made of its columns.
    pub fn read(&self, sheet: Sheet, scaling: Scaling) -> Result<Dataset> {
        let targets = if self.target.is_empty() {
            Targets::Last(self.last.unwrap_or(1).into())
        } else {
            Targets::Named(names(&self.target, &sheet))
        };
        let columns = self.inputs.columns(&sheet, targets, self.task, scaling);
        report::read(sheet, &Columns { weight: self.weight.clone(), ..columns })
    }
}
