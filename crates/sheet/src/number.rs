//! Numbers with a decimal point or comma, and with or without thousands marks.

use std::borrow::Cow;

use crate::Fault;

/// How to read a number that could have either mark, such as `1,234` or `1.234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
    /// `1.234` has a decimal point, but `1,234` is refused.
    LikelyPoint,
    Unknown,
}

/// The decimal marks of the cells that can be read in only one way.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    point: bool,
    comma: bool,
}

impl Marks {
    pub fn see(&mut self, cell: &str) {
        if cell.contains(',') || !self.point && cell.contains('.') {
            match (read(cell, '.'), read(cell, ',')) {
                (Some(_), None) => self.point = true,
                (None, Some(_)) => self.comma = true,
                _ => {}
            }
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self { point: self.point || other.point, comma: self.comma || other.comma }
    }

    /// The mark of a column. If it shows none, the whole `file` decides, or else the separator.
    pub fn decimal(self, file: Self, separator: u8) -> Decimal {
        let Self { point, comma } = if self.point || self.comma { self } else { file };
        match (point, comma, separator) {
            (true, false, _) | (false, false, b',') => Decimal::Point,
            (false, true, _) => Decimal::Comma,
            (true, true, b',') | (false, false, b'\t') => Decimal::LikelyPoint,
            _ => Decimal::Unknown,
        }
    }
}

impl Decimal {
    /// The number in a cell, if it holds one.
    #[inline]
    pub fn parse(self, cell: &str) -> Result<Option<f64>, Fault> {
        match finite(cell) {
            Some(plain) if matches!(self, Self::Point | Self::LikelyPoint) => Ok(Some(plain)),
            Some(plain) if !cell.contains('.') => Ok(Some(plain)),
            _ => self.parse_either(cell),
        }
    }

    fn parse_either(self, cell: &str) -> Result<Option<f64>, Fault> {
        let text = half_width(cell);
        match (read(&text, '.'), read(&text, ',')) {
            (Some(point), Some(comma)) if point != comma => match self {
                Self::Point => Ok(Some(point)),
                Self::Comma => Ok(Some(comma)),
                _ => Err(Fault::AmbiguousNumber(cell.into())),
            },
            (point, comma) => Ok(point.or(comma)),
        }
    }
}

/// The value of a cell under either decimal mark.
pub(crate) fn read_any(cell: &str) -> Option<f64> {
    read(cell, '.').or_else(|| read(cell, ','))
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Text with its full-width letters, digits and marks, which Chinese keyboards type, made ASCII.
pub fn half_width(cell: &str) -> Cow<'_, str> {
    let narrow = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    };
    if cell.contains(|c| narrow(c) != c) { cell.chars().map(narrow).collect() } else { cell.into() }
}

/// The value of a cell if `decimal` is its decimal mark.
fn read(cell: &str, decimal: char) -> Option<f64> {
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) => ("-", digits),
        None => ("", cell),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == decimal || c == '+') {
        return None;
    }
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let mut groups = whole.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let first = groups.next()?;
    let mut plain = [sign, first].concat();
    for group in groups {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !leads || group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain += group;
    }
    if !fraction.is_empty() {
        plain.extend([".", fraction]);
    }
    finite(&plain)
}
