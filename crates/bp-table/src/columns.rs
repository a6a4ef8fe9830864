//! Which columns of a table to use, and why some are left out.

use std::fmt;

use crate::Scaling;

/// What a net learns of its targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Which of several classes a row is in.
    Classification,
    /// A number.
    Regression,
}

/// The columns to predict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Targets {
    /// This many at the end of the table. None, for clustering.
    Last(usize),
    /// Those with these names.
    Named(Vec<String>),
}

impl Default for Targets {
    fn default() -> Self {
        Self::Last(1)
    }
}

/// Which columns to use, and how. By default the last is the target and the types are inferred.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns {
    /// The columns to predict.
    pub targets: Targets,
    /// Their task. `None` infers it for each.
    pub task: Option<Task>,
    /// The inputs. Left empty, they are all other columns that have something to learn from.
    pub inputs: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Inputs that are categories, whatever they look like.
    pub text: Vec<String>,
    /// A column that says how much each row counts in training.
    pub weight: Option<String>,
    /// How number inputs are scaled. Under [`Scaling::Auto`], a long-tailed column also gets a compressed copy.
    pub scaling: Scaling,
    /// Whether an input may be missing, as it may by default. The net then sees the column's mean, and that it was missing.
    pub fill_missing: bool,
}

impl Default for Columns {
    fn default() -> Self {
        Self {
            targets: Targets::default(),
            task: None,
            inputs: Vec::new(),
            ignore: Vec::new(),
            text: Vec::new(),
            weight: None,
            scaling: Scaling::default(),
            fill_missing: true,
        }
    }
}

/// Why a column was left out without being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    /// It has no name to find it by in another file.
    Unnamed,
    /// It has no values.
    Empty,
    /// It has one value throughout.
    Constant,
    /// It tells rows apart, as a name or a serial number does.
    Identifier,
    /// It holds dates, times or durations, too many to be categories.
    Times,
    /// Most of its cells are empty, and the others differ. Merged cells look so.
    Sparse,
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unnamed => "it has no name",
            Self::Empty => "it is empty",
            Self::Constant => "it never changes",
            Self::Identifier => "it only tells rows apart, like an id, a name or a date",
            Self::Times => "it holds dates or times; to learn from them, write them as numbers",
            Self::Sparse => {
                "most of it is empty and the rest all differs; if cells were merged, fill them in"
            }
        })
    }
}
