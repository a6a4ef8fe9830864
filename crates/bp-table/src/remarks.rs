//! What was unusual in the rows that a model read.

use crate::Field;
use crate::schema::Reading;

/// The most lines that an [`Outside`] lists.
const LISTED_LINES: usize = 10;

/// The cells that a model could not take as they were.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remarks {
    /// Categories that the model does not know.
    pub unknown: Vec<Unknown>,
    /// Missing inputs.
    pub filled: Vec<Gaps>,
    /// Numbers far from those of training.
    pub outside: Vec<Outside>,
    /// Missing targets, whose rows were skipped.
    pub skipped: Vec<Gaps>,
}

/// A text input that held categories which the model has no input for. Those cells are encoded as all zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// The column's name.
    pub column: String,
    /// The number of such cells.
    pub cells: u64,
    /// The line of the first.
    pub line: u64,
    /// The text of the first.
    pub text: String,
}

/// The missing cells of a column. A number input takes its mean there, and a text input no category.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gaps {
    /// The column's name.
    pub column: String,
    /// The number of such cells.
    pub cells: u64,
    /// The line of the first.
    pub line: u64,
}

/// A number input that lay outside its training range by more than half that range.
#[derive(Clone, Debug, PartialEq)]
pub struct Outside {
    /// The column's name.
    pub column: String,
    /// The number of such cells.
    pub cells: u64,
    /// The lines of the first ten.
    pub lines: Vec<u64>,
    /// The least and the greatest value in training.
    pub range: [f64; 2],
}

/// Counts the unusual cells of one column.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    unknown: Option<Unknown>,
    gaps: Option<Gaps>,
    outside: Option<Outside>,
}

impl Tally {
    #[cold]
    pub fn see(&mut self, field: &Field, reading: Reading, line: u64, text: &str) {
        let column = || field.name.clone();
        match reading {
            Reading::Usual => {}
            Reading::Unknown => {
                let first = || Unknown { column: column(), cells: 0, line, text: text.into() };
                self.unknown.get_or_insert_with(first).cells += 1;
            }
            Reading::Missing => {
                self.gaps.get_or_insert_with(|| Gaps { column: column(), cells: 0, line }).cells +=
                    1;
            }
            Reading::Outside => {
                let range = field.range.unwrap_or_default();
                let first = || Outside { column: column(), cells: 0, lines: Vec::new(), range };
                let outside = self.outside.get_or_insert_with(first);
                outside.cells += 1;
                outside.lines.extend((outside.lines.len() < LISTED_LINES).then_some(line));
            }
        }
    }

    pub fn gaps(self) -> Option<Gaps> {
        self.gaps
    }
}

impl Remarks {
    pub(crate) fn of_inputs(tallies: Vec<Tally>) -> Self {
        let mut remarks = Self::default();
        for Tally { unknown, gaps, outside } in tallies {
            remarks.unknown.extend(unknown);
            remarks.filled.extend(gaps);
            remarks.outside.extend(outside);
        }
        remarks
    }
}
