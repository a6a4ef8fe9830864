//! A cell as a spreadsheet would take it: a number, an amount such as `12%` or `($5.00)`, or text.

use csv::StringRecord;

use crate::number::{Decimal, Marks, read_any};
use crate::{Fault, formula};

const UNITS: [char; 11] = ['%', '％', '$', '€', '£', '¥', '￥', '元', '₹', '₩', '₽'];

/// A cell's text, and the number that it stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell<'a> {
    /// The text without the spaces round it.
    pub text: &'a str,
    /// The finite number, if it is one: 0.12 for `12%`, and -5 for `($5.00)`.
    pub number: Option<f64>,
    /// Whether it is a number with no unit, brackets or trailing minus.
    pub is_bare: bool,
}

impl Cell<'_> {
    /// Whether the cell has neither text nor a number.
    pub fn is_empty(self) -> bool {
        self.number.is_none() && self.text.is_empty()
    }

    /// The number, or why there is none.
    #[inline]
    pub fn require_number(self) -> Result<f64, Fault> {
        self.number.ok_or_else(|| match Amount::of(self.text) {
            Amount { digits, unit: Some(_), .. } if read_any(digits).is_some() => {
                Fault::MixedUnits(self.text.chars().take(60).collect())
            }
            _ => self.no_number(),
        })
    }

    pub(crate) fn no_number(self) -> Fault {
        match self.text {
            "" => Fault::EmptyCell,
            text => Fault::NotANumber(text.chars().take(60).collect()),
        }
    }
}

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    decimal: Decimal,
    /// The unit that all of them have. If their units differ, the cells with a unit stay text.
    pub unit: Option<char>,
}

impl Format {
    /// For each of `width` columns, the format that `rows` show.
    pub fn all(rows: &[StringRecord], width: usize, separator: u8) -> Vec<Self> {
        let mut marks = vec![Marks::default(); width];
        let mut units = vec![None; width];
        for row in rows {
            for ((cell, marks), shared) in row.iter().zip(&mut marks).zip(&mut units) {
                let Amount { digits, unit, .. } = Amount::of(tidy(cell));
                marks.see(digits);
                let counts = || read_any(digits).is_some_and(|x| x != 0.0 || unit.is_some());
                if *shared != Some(unit) && counts() {
                    *shared = Some(unit.filter(|_| shared.is_none()));
                }
            }
        }
        let file = marks.iter().copied().fold(Marks::default(), Marks::and);
        let format = |(marks, unit): (Marks, Option<Option<char>>)| Self {
            decimal: marks.decimal(file, separator),
            unit: unit.flatten(),
        };
        marks.into_iter().zip(units).map(format).collect()
    }

    /// The format for a workbook, whose numbers were written with a point whatever its text cells show.
    pub fn with_decimal_point(self) -> Self {
        Self { decimal: Decimal::LikelyPoint, ..self }
    }

    #[inline]
    pub fn read(self, text: &str) -> Result<Cell<'_>, Fault> {
        match (self.decimal.parse(text)?, self.unit) {
            (Some(number), Some(unit)) if number != 0.0 => {
                Err(Fault::NoUnit { text: text.into(), unit })
            }
            (number @ Some(_), _) => Ok(Cell { text, number, is_bare: true }),
            (None, _) => Ok(Cell { text, number: self.amount(text)?, is_bare: false }),
        }
    }

    fn amount(self, text: &str) -> Result<Option<f64>, Fault> {
        let Amount { digits, sign, unit } = Amount::of(text);
        if digits.len() == text.len() || unit != self.unit {
            return Ok(None);
        }
        let divisor = if matches!(unit, Some('%' | '％')) { 100.0 } else { 1.0 };
        Ok(self.decimal.parse(digits)?.map(|number| sign * number / divisor))
    }
}

/// A cell, apart from the unit and the sign round it.
pub(crate) struct Amount<'a> {
    pub digits: &'a str,
    sign: f64,
    unit: Option<char>,
}

impl<'a> Amount<'a> {
    pub fn of(text: &'a str) -> Self {
        let plain = Self { digits: text, sign: 1.0, unit: None };
        let is_trim = |c: char| {
            !c.is_ascii_alphanumeric()
                && (UNITS.contains(&c) || "()+-−".contains(c) || c.is_whitespace())
        };
        let rest = text.trim_start_matches(is_trim);
        let digits = rest.trim_end_matches(is_trim);
        if digits.len() == text.len() {
            return plain;
        }
        let around = [&text[..text.len() - rest.len()], "0", &rest[digits.len()..]].concat();
        let mut units = around.chars().filter(|c| UNITS.contains(c));
        let sign = match &*around.replace(|c: char| UNITS.contains(&c) || c.is_whitespace(), "") {
            "0" | "+0" => 1.0,
            "-0" | "−0" | "(0)" | "0-" => -1.0,
            _ => return plain,
        };
        let unit = units.next();
        if units.next().is_some() { plain } else { Self { digits, sign, unit } }
    }
}

/// A field without the invisible characters, stray quotes or formula guard around it.
#[inline]
pub(crate) fn tidy(field: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    if is_plain(field.as_bytes().first()) && is_plain(field.as_bytes().last()) {
        return field;
    }
    let text = field
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'));
    // csv leaves the quotes on a field that has anything before them.
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    formula::unguarded(quoted.filter(|_| !field.starts_with('"')).unwrap_or(text))
}
