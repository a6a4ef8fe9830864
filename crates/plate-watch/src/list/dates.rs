//! End dates as people type them.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

const NO_END: [&str; 9] = ["", "-", "/", "长期", "永久", "无", "never", "none", "permanent"];

/// The last moment of a local date or time, or the end of time if the cell sets none.
///
/// The year must come first, since nothing tells which of 01/02/2027 is the month.
pub fn end_of(typed: &str) -> Option<Timestamp> {
    let typed = sheet::half_width(typed).to_lowercase();
    if NO_END.contains(&typed.trim_end_matches("有效")) {
        return Some(Timestamp::MAX);
    }
    if let Ok(instant) = typed.parse() {
        return Some(instant);
    }
    let mut parts = Vec::from_iter(
        typed.split(|c| "-/.: t年月日时分秒".contains(c)).filter(|part| !part.is_empty()),
    );
    if let [compact] = parts[..] {
        parts = vec![
            compact.get(..4)?,
            compact.get(4..6)?,
            compact.get(6..).filter(|day| day.len() == 2)?,
        ];
    }
    let (year, rest) = parts.split_first().filter(|(year, _)| year.len() == 4)?;
    let numbers: Vec<i8> = rest.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let time = match numbers[..] {
        // Spreadsheets write a bare date with the time 0:00.
        [_, _] | [_, _, 0, 0] | [_, _, 0, 0, 0] => Time::MAX,
        [_, _, hour, minute] => Time::new(hour, minute, 0, 0).ok()?,
        [_, _, hour, minute, second] => Time::new(hour, minute, second, 0).ok()?,
        _ => return None,
    };
    let end = Date::new(year.parse().ok()?, numbers[0], numbers[1]).ok()?.to_datetime(time);
    // Databases say "never" with 9999-12-31, which is past the last timestamp.
    Some(TimeZone::system().to_timestamp(end).unwrap_or(Timestamp::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_people_type_them_and_never_guessed() {
        let plain = end_of("2027-01-31");
        assert!(plain > end_of("2027-01-31 23:59") && plain < end_of("2027-02-01 00:01"));
        for typed in
            ["2027/1/31", "2027.01.31", "２０２７年1月31日", "20270131", "2027-01-31T00:00:00"]
        {
            assert_eq!(end_of(typed), plain, "{typed}");
        }
        for typed in ["", "长期有效", "Never", "9999-12-31"] {
            assert_eq!(end_of(typed), Some(Timestamp::MAX), "{typed}");
        }
        for typed in [
            "01/02/2027",
            "27-01-31",
            "2027-02-30",
            "2027-01",
            "46418",
            "已到期",
            "2027/1/31 3:00 PM",
        ] {
            assert_eq!(end_of(typed), None, "{typed}");
        }
    }
}
