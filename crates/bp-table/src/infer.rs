//! Decides what each column of a training table is: numbers, labels, or nothing to learn from.

use std::collections::{HashMap, HashSet};

use bp_core::Scaling;
use sheet::{Cell, Fault, name_key};

use crate::Error;
use crate::columns::{Columns, Task, Unused};
use crate::labels::Labels;
use crate::limits::{MAX_CATEGORIES, MAX_CLASSES};
use crate::scale::{Compression, Scale};
use crate::schema::{Coding, Field, Fill};
use crate::series::holds_times;
use crate::table::{Column, Table, is_missing, require_number};

/// With fewer rows, a column of distinct values is not taken for an identifier.
const ROWS_TO_JUDGE: usize = 10;
/// Up to this many dates or times, such as the half hours of a day, can serve as categories.
const MOST_TIMES: usize = 48;
/// Numbers this large are taken for card or identity numbers, as no measurement has so many digits.
const LEAST_CODE: f64 = 1e15;

/// What the caller said of a column.
#[derive(Clone, Copy)]
pub(crate) struct Hints {
    /// Whether it was named as an input, and so is never left out.
    pub used: bool,
    /// Whether it holds categories, even if they look like numbers.
    pub text: bool,
    /// Whether it is the only input, and so is used even if it just counts the rows.
    pub alone: bool,
}

pub(crate) fn input(
    table: &Table,
    column: &Column,
    hints: Hints,
    options: &Columns,
    task_is_classes: bool,
) -> Result<Result<Field, Unused>, Error> {
    let may_drop = !hints.used && !hints.text;
    let is_judged = may_drop && table.rows() >= ROWS_TO_JUDGE;
    if column.cells().all(Cell::is_empty) {
        return Ok(Err(Unused::Empty));
    }
    let coding = if !hints.text && holds_numbers(column) && !mixes_codes(column) {
        if is_judged && !hints.alone && is_numeric_id(column, task_is_classes) {
            return Ok(Err(Unused::Identifier));
        }
        let values = column.numbers();
        let first = values.clone().next();
        if may_drop && column.cells().all(|cell| cell.number == first) {
            return Ok(Err(Unused::Constant));
        }
        let compression = options.scaling == Scaling::Auto;
        Coding::Number {
            scale: Scale::fit(options.scaling, values.clone()),
            compression: compression.then(|| Compression::fit(values.clone())).flatten(),
            fill: options.fill_missing.then(|| Fill {
                is_flagged: column.summary.count < table.rows(),
                value: column.summary.mean(),
            }),
        }
    } else {
        let filled = column.cells().filter(|cell| !cell.is_empty()).count();
        let (labels, distinct) = Labels::commonest(column, MAX_CATEGORIES);
        if !hints.text && distinct > ROWS_TO_JUDGE {
            refuse_units(table, column)?;
        }
        if is_judged && distinct * 3 > filled * 2 {
            let is_sparse = filled * 2 <= table.rows();
            return Ok(Err(if is_sparse { Unused::Sparse } else { Unused::Identifier }));
        }
        if is_judged && distinct > MOST_TIMES && holds_times(column) {
            return Ok(Err(Unused::Times));
        }
        if may_drop && distinct == 1 && filled == table.rows() {
            return Ok(Err(Unused::Constant));
        }
        Coding::Labels { labels, may_be_empty: options.fill_missing }
    };
    Ok(Ok(Field::new(column, coding)))
}

/// Tells the cells of a target that hold no answer. Where classes were asked for, only empty ones do.
pub(crate) fn target_gap_test(column: &Column, task: Option<Task>) -> fn(Cell) -> bool {
    match task {
        Some(Task::Classification) => |cell| cell.is_empty(),
        None if !holds_numbers(column) => |cell| cell.is_empty() || is_unknown(cell.text),
        _ => is_missing,
    }
}

pub(crate) fn target(table: &Table, column: &Column, task: Option<Task>) -> Result<Field, Error> {
    let is_numbers = task.map_or_else(|| holds_numbers(column), |task| task == Task::Regression);
    for (row, cell) in column.cells().enumerate().filter(|_| is_numbers) {
        require_number(cell).map_err(|fault| table.error_at(row, column, fault))?;
    }
    let name = &column.name;
    if task.is_none() && is_numbers && table.rows() >= ROWS_TO_JUDGE && is_numeric_id(column, false)
    {
        let advice = "choose another target, or set the task";
        return Err(table.error(format!("the target {name:?} looks like an id; {advice}")));
    }
    if is_numbers && (task.is_some() || !numbers_are_classes(column)) {
        let scale = Scale::fit(Scaling::Standard, column.numbers());
        return Ok(Field::new(column, Coding::Number { scale, compression: None, fill: None }));
    }
    let (labels, classes) = Labels::commonest(column, MAX_CLASSES);
    if task.is_none() && classes > ROWS_TO_JUDGE {
        refuse_units(table, column)?;
    }
    let problem = if classes < 2 {
        "has only one class; choose another target".into()
    } else if classes > MAX_CLASSES {
        format!("is over the limit of {MAX_CLASSES} classes")
    } else if task.is_none() && classes > ROWS_TO_JUDGE && classes * 3 > table.rows() * 2 {
        "differs in nearly every row, like a name; choose another target".into()
    } else {
        return Ok(Field::new(column, Coding::Labels { labels, may_be_empty: false }));
    };
    Err(table.error(format!("the target {name:?} {problem}")))
}

/// Whether a class marks a missing value. `-` and `none` do not, since they are often real classes.
pub(crate) fn is_unknown(class: &str) -> bool {
    ["?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"].contains(&class)
}

/// Whether the column is one of numbers, so that any text in it is a fault.
pub(crate) fn holds_numbers(column: &Column) -> bool {
    let numbers = column.summary.count;
    if numbers == column.cells().len() {
        return true;
    }
    let texts = column.cells().filter(|&cell| cell.number.is_none() && !is_missing(cell));
    if numbers == 0 || texts.clone().next().is_none() {
        return numbers > 0;
    }
    let is_plain = |cell: Cell| cell.is_bare || cell.text.parse::<i128>().is_ok();
    let mostly_numbers = numbers >= texts.clone().count();
    match HashSet::<u64>::from_iter(column.numbers().map(f64::to_bits)).len() {
        // A few amounts beside a word are categories: `$5`, `$10`, `free`.
        ..=ROWS_TO_JUDGE => mostly_numbers && column.cells().any(is_plain),
        // A column of measurements may consist mostly of one text, such as `<0.5`.
        distinct => {
            mostly_numbers
                || distinct > 2 * HashSet::<&str>::from_iter(texts.map(|cell| cell.text)).len()
        }
    }
}

fn is_named(column: &Column, words: &[&str]) -> bool {
    name_key(&column.name).rsplit(' ').next().is_some_and(|last| words.contains(&last))
}

/// Whole numbers are class codes if there are few of them, or if all are common, or by their name.
fn numbers_are_classes(column: &Column) -> bool {
    let mut counts: HashMap<i64, usize> = HashMap::new();
    for number in column.numbers() {
        *counts.entry(number as i64).or_default() += 1;
        if number.fract() != 0.0 || counts.len() > MAX_CLASSES {
            return false;
        }
    }
    let usual = column.cells().len() / counts.len();
    counts.len() == 2
        || is_named(column, &["class", "label", "category", "digit", "type"])
        || (3..=12).contains(&counts.len()) && usual >= 3
        || (3..=100).contains(&counts.len())
            && usual >= 10
            && counts.values().all(|count| count * 3 >= usual)
}

/// Whether a column is an identifier: distinct whole numbers under a name like `id`.
///
/// In classification a row counter is one too, because it would leak the class of a table that is
/// sorted by class. In regression it may stand for time, so it is kept.
fn is_numeric_id(column: &Column, task_is_classes: bool) -> bool {
    let counts_from = |start: f64| {
        column.cells().enumerate().all(|(row, cell)| cell.number == Some(start + row as f64))
    };
    let is_distinct = || {
        let mut numbers: Vec<f64> = column.numbers().collect();
        // An identity number may end in X.
        let count = numbers.len().max(column.cells().len() * 3 / 4);
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        numbers.len() * 10 > count * 9 && numbers.iter().all(|x| x.fract() == 0.0)
    };
    // The suffix counts in `UserID`, but not in `AMOUNT PAID`.
    let stem = ["Id", "ID"].iter().find_map(|end| column.name.strip_suffix(end));
    let is_id = name_key(&column.name) == "index"
        || is_named(column, &["id", "no", "no.", "row", "#", "phone", "mobile", "tel"])
        || stem.is_some_and(|stem| !stem.ends_with(|c: char| c.is_ascii_uppercase()))
        || ["号", "码", "电话", "手机", "Unnamed: 0"].iter().any(|end| column.name.ends_with(end))
            && !column.name.ends_with("信号")
        || is_long_code(column);
    is_id && is_distinct() || task_is_classes && (counts_from(0.0) || counts_from(1.0))
}

fn is_long_code(column: &Column) -> bool {
    let digits = |number: f64| (number >= LEAST_CODE).then(|| number.log10() as u32);
    let first = column.numbers().next().and_then(digits);
    first.is_some() && column.numbers().all(|number| digits(number) == first)
}

/// Whether whole numbers stand among many codes such as `PC 17599`, and so are codes themselves.
fn mixes_codes(column: &Column) -> bool {
    let is_code = |cell: &Cell| {
        cell.text.starts_with(|c: char| c.is_ascii_alphabetic())
            && cell.text.contains(|c: char| c.is_ascii_digit())
    };
    column.summary.count < column.cells().len()
        && column.cells().filter(is_code).count() * 10 >= column.summary.count.max(20)
        && column.numbers().all(|number| number.fract() == 0.0)
}

/// Refuses amounts such as `12 kg` and `900 g`, or `$5` and `€5`, which would otherwise be taken for labels or names.
fn refuse_units(table: &Table, column: &Column) -> Result<(), Error> {
    fn unit(text: &str) -> Option<&str> {
        let is_numeral = |c: char| c.is_ascii_digit() || "+-., ()".contains(c);
        let after = text.trim_start_matches(is_numeral);
        let currency = text.matches(['$', '€', '£', '¥', '￥']).next();
        // A power may end a unit, as in `m2`.
        let is_unit = after.len() < text.len()
            && !after.trim_end_matches(['2', '3']).contains(|c: char| c.is_ascii_digit())
            && after.starts_with(|c: char| c != '/' && c != ':');
        currency.or(is_unit.then_some(after))
    }
    let mut units: HashMap<&str, (usize, usize)> = HashMap::new();
    for (row, cell) in column.cells().enumerate() {
        if let Some(unit) = unit(cell.text) {
            units.entry(unit).or_insert((row, 0)).1 += 1;
        }
    }
    let common = || units.values().filter(|(_, count)| count * 5 >= table.rows());
    match common().min() {
        Some(&(row, _)) if common().map(|(_, count)| count).sum::<usize>() * 2 >= table.rows() => {
            let text = column.cell(row).text;
            Err(table.error_at(row, column, Fault::NotANumber(text.chars().take(60).collect())))
        }
        _ => Ok(()),
    }
}
