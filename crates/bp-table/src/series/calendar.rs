//! Regular dates: where each row falls among them, and which dates come next.

use jiff::Span;
use jiff::civil::{Date, DateTime, Weekday};

const DAY: i64 = 86_400;
/// A Monday, from which days and seconds are counted.
const EPOCH: DateTime = DateTime::constant(2001, 1, 1, 0, 0, 0, 0);

/// What a table's dates count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Years,
    Quarters,
    Months,
    /// Months, each written with this day, or with its last if it is shorter.
    MonthsOn(i8),
    Weekdays,
    Days,
    Seconds,
}

/// Value `i` of a series falls `first + i * step` units after the epoch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Calendar {
    unit: Unit,
    first: i64,
    step: i64,
}

impl Calendar {
    /// The calendar of rising timestamps and the place of each on it, if they fill at least half of it.
    ///
    /// `period` is what the second field counts in timestamps that have no day.
    pub fn of(stamps: &[[u32; 6]], period: Unit) -> Option<(Self, Vec<usize>)> {
        let (unit, counts) = counted(stamps, period)?;
        let step = counts.windows(2).map(|two| two[1] - two[0]).min().filter(|&step| step > 0)?;
        let first = counts[0];
        let place =
            |count: &i64| ((count - first) % step == 0).then(|| ((count - first) / step) as usize);
        let places = counts.iter().map(place).collect::<Option<Vec<_>>>()?;
        (places[places.len() - 1] < 2 * places.len())
            .then_some((Self { unit, first, step }, places))
    }

    /// The calendar of the values from that place on.
    pub fn starting_at(self, place: usize) -> Self {
        Self { first: self.first + place as i64 * self.step, ..self }
    }

    /// The time of the value in that place, in ISO 8601's order, unless it is past the year 9999.
    pub fn label(&self, place: usize) -> Option<String> {
        let count = self.first + place as i64 * self.step;
        let after = |span: Result<Span, jiff::Error>| EPOCH.checked_add(span.ok()?).ok();
        let day = |days: i64| Some(after(Span::new().try_days(days))?.date().to_string());
        match self.unit {
            Unit::Years => Some(count.to_string()),
            Unit::Quarters => Some(format!("{}Q{}", count / 4, count % 4 + 1)),
            Unit::Months => Some(format!("{}-{:02}", count / 12, count % 12 + 1)),
            Unit::MonthsOn(day) => {
                let first =
                    Date::new((count / 12).try_into().ok()?, (count % 12 + 1) as i8, 1).ok()?;
                Some(first.with().day(day.min(first.days_in_month())).build().ok()?.to_string())
            }
            Unit::Weekdays => day(count.div_euclid(5) * 7 + count.rem_euclid(5)),
            Unit::Days => day(count),
            Unit::Seconds => {
                Some(after(Span::new().try_seconds(count))?.strftime("%F %T").to_string())
            }
        }
    }

    /// The lengths, in values, of the day, the week and the year, where they are several values long.
    pub fn seasons(&self) -> Vec<usize> {
        let lengths: &[i64] = match self.unit {
            Unit::Years => &[],
            Unit::Quarters => &[4],
            Unit::Months | Unit::MonthsOn(_) => &[12],
            Unit::Weekdays => &[5, 261],
            Unit::Days => &[7, 365],
            Unit::Seconds => &[DAY, 7 * DAY, 365 * DAY],
        };
        let seasons = lengths.iter().map(|length| (length / self.step) as usize);
        seasons.filter(|&season| season > 1).collect()
    }
}

/// The coarsest unit that tells the timestamps apart, and each of them as a count of it.
fn counted(stamps: &[[u32; 6]], period: Unit) -> Option<(Unit, Vec<i64>)> {
    let periods = |in_year: u32| {
        let count =
            |at: &[u32; 6]| (at[1] <= in_year).then(|| i64::from(at[0] * in_year + at[1]) - 1);
        stamps.iter().map(count).collect::<Option<Vec<_>>>()
    };
    if stamps.iter().all(|at| at[1] == 0) {
        return Some((Unit::Years, stamps.iter().map(|at| at[0].into()).collect()));
    }
    if stamps.iter().all(|at| at[2] == 0) {
        return Some((period, periods(if period == Unit::Quarters { 4 } else { 12 })?));
    }
    let times = stamps.iter().map(date_time).collect::<Option<Vec<_>>>()?;
    let seconds = times.iter().map(|time| time.duration_since(EPOCH).as_secs());
    if times.iter().any(|time| time.time() != times[0].time()) {
        return Some((Unit::Seconds, seconds.collect()));
    }
    let latest_day = times.iter().map(|time| time.day()).max()?;
    let is_month_end = |time: &DateTime| time.day() == time.days_in_month();
    if times.iter().all(is_month_end) {
        return Some((Unit::MonthsOn(31), periods(12)?));
    }
    if times.iter().all(|time| time.day() == latest_day.min(time.days_in_month())) {
        return Some((Unit::MonthsOn(latest_day), periods(12)?));
    }
    let days = Vec::from_iter(seconds.map(|seconds| seconds.div_euclid(DAY)));
    let is_weekend =
        |time: &DateTime| matches!(time.weekday(), Weekday::Saturday | Weekday::Sunday);
    let is_daily = days.windows(2).any(|two| two[1] == two[0] + 1);
    if is_daily && days.len() > 5 && !times.iter().any(is_weekend) {
        let weekdays = days.iter().map(|day| day.div_euclid(7) * 5 + day.rem_euclid(7));
        return Some((Unit::Weekdays, weekdays.collect()));
    }
    Some((Unit::Days, days))
}

fn date_time(&[year, rest @ ..]: &[u32; 6]) -> Option<DateTime> {
    let [month, day, hour, minute, second] =
        rest.map(|field| i8::try_from(field).unwrap_or(i8::MAX));
    DateTime::new(year.try_into().ok()?, month, day, hour, minute, second, 0).ok()
}
