//! Finds a spreadsheet's rows of sums, which would otherwise be learnt as outliers.

use sheet::{Fault, Row};

pub(crate) const REMEDY: &str = "this is a row of totals, not a sample; remove it";

const TOTALS: [&str; 11] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "average",
    "mean",
    "合计",
    "总计",
    "总和",
    "平均",
    "平均值",
];
const SUBTOTALS: [&str; 4] = ["subtotal", "sub-total", "小计", "汇总"];

/// Watches the first filled cell of each row. A word such as `Total` names a row of totals at the
/// top or the bottom of a table, unless it also stands in between, as a category would.
#[derive(Default)]
pub(crate) struct Totals {
    rows: usize,
    first: Option<sheet::Error>,
    /// The error for the first row of the current run of such rows.
    last: Option<sheet::Error>,
    /// The latest such word.
    word: String,
    is_category: bool,
    /// The cell of the row above.
    above: String,
}

impl Totals {
    pub fn see(&mut self, row: Row) -> Result<(), sheet::Error> {
        let (column, text) =
            row.texts().enumerate().find(|cell| !cell.1.is_empty()).unwrap_or_default();
        let word = text.trim_end_matches([':', '：']);
        let error = || row.fault(column, Fault::Invalid(REMEDY.into()));
        self.rows += 1;
        // Excel ends a group `East` with a row `East Total`.
        let after_group = word.strip_prefix(&self.above).filter(|_| !self.above.is_empty());
        let ends_in = |end: &&str| {
            let last = word.get(word.len().saturating_sub(end.len())..);
            last.is_some_and(|last| last.eq_ignore_ascii_case(end))
        };
        if after_group.is_some_and(|rest| is_among(&TOTALS, rest.trim_start()))
            || SUBTOTALS.iter().any(ends_in)
        {
            return Err(error());
        }
        word.clone_into(&mut self.above);
        if !is_among(&TOTALS, word) {
            self.is_category |= self.last.take().is_some();
            return Ok(());
        }
        self.is_category |= self.word == word;
        word.clone_into(&mut self.word);
        if self.rows == 1 { &mut self.first } else { &mut self.last }.get_or_insert_with(error);
        Ok(())
    }

    pub fn finish(self) -> Result<(), sheet::Error> {
        self.last.or(self.first).filter(|_| !self.is_category && self.rows > 2).map_or(Ok(()), Err)
    }
}

fn is_among(words: &[&str], word: &str) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether the last of some numbers is the sum of the others, and not by chance.
pub(crate) fn ends_in_sum(numbers: &[f64]) -> bool {
    let is_sum = |numbers: &[f64]| {
        let Some((last, others)) = numbers.split_last() else { return false };
        (others.iter().sum::<f64>() - last).abs() <= 1e-4 * last.abs()
            && others.iter().all(|other| other.abs() < last.abs())
            && others.iter().filter(|&&other| other != 0.0).count() >= 8
    };
    // In a series that doubles, every value is about the sum of those before it, so that does not count.
    is_sum(numbers) && !is_sum(&numbers[..numbers.len() - 1])
}
