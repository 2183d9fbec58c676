//! Numbers and times as people write them. What one value leaves open, another in the file settles.

use std::{str::FromStr, time::UNIX_EPOCH};

use chrono::{FixedOffset, NaiveDate, NaiveTime};

use super::currency::{Currency, is_sign};

pub(super) const MICROS: i64 = 1_000_000;

/// The years 2009 to 2099, in seconds. Another number is no time, and its unit needs no guessing.
const PLAUSIBLE: std::ops::Range<i64> = 1_230_768_000..4_102_444_800;

/// Above any price or volume, and so low that no sum of their products overflows.
const LARGEST_NUMBER: f64 = 1e30;

const PLAIN_DATES: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%Y%m%d",
];
// With a year of two digits.
const SHORT_PLAIN: &[&str] = &["%d.%m.%y", "%d %B %y", "%d-%B-%y", "%B %d, %y"];
const SHORT_DAY_FIRST: &[&str] = &["%d/%m/%y", "%d-%m-%y"];
const SHORT_MONTH_FIRST: &[&str] = &["%m/%d/%y", "%m-%d-%y"];
const SHORT_YEAR_FIRST: &[&str] = &["%y/%m/%d", "%y-%m-%d"];

const DATE_ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// What separates the whole part of a number from its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// How to read a date such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

impl FromStr for DecimalMark {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("the decimal marks are point and comma"),
        }
    }
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err("the date orders are dmy and mdy"),
        }
    }
}

/// Why a value was not read, as the rest of a sentence that starts with the value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unread {
    /// It has two readings, and the file has not yet shown which.
    Ambiguous(&'static str),
    Invalid(&'static str),
    /// It has a sign that this currency, which it should be in, does not have.
    OtherSign(Currency),
}

/// The conventions of one file, as far as they are known.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Notation {
    pub decimal_mark: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
}

/// The words for a value that has no reading, the reading that the file does not use, or both.
struct Complaints {
    unreadable: &'static str,
    inconsistent: &'static str,
    ambiguous: &'static str,
}

const NUMBER: Complaints = Complaints {
    unreadable: "is not a number from 0 to 1e30",
    inconsistent: "does not have the decimal mark of the numbers above it, or of the decimal option",
    ambiguous: "can have a decimal mark or a thousands separator; \
                set the decimal option (--decimal) to point or comma",
};

const TIME: Complaints = Complaints {
    unreadable: "is not a time from 2009 on: write a Unix time in full, or a date such as \
                 2024-01-31 or 2024-01-31 23:59:00, not a spreadsheet's serial number",
    inconsistent: "does not have day and month in the order of the dates above it, \
                   or of the date_order option",
    ambiguous: "can have the day or the month first; \
                set the date_order option (--date-order) to dmy or mdy",
};

const SHORT_YEAR: Complaints = Complaints {
    unreadable: "has a two-digit year, and with the year last is no time from 2009 until today: \
                 write the year in full, as in 2024-01-31",
    inconsistent: TIME.inconsistent,
    ambiguous: "has a two-digit year, and its order is open; write the year in full or, if it is \
                last, set the date_order option (--date-order) to dmy or mdy",
};

impl Notation {
    pub fn number(&mut self, text: &str) -> Result<f64, Unread> {
        if self.decimal_mark == Some(DecimalMark::Point)
            && let Some(number) = plain_number(text)
        {
            return Ok(number);
        }
        let marks = [DecimalMark::Point, DecimalMark::Comma];
        settle(&mut self.decimal_mark, marks, |mark| number(text, mark), &NUMBER)
    }

    /// Microseconds since 1970. A time without an offset is in UTC.
    pub fn time(&mut self, text: &str) -> Result<i64, Unread> {
        let whole = text.parse().ok().and_then(unix_time);
        if let Some(time) = whole.or_else(|| date_time(text, &PLAIN_DATES)) {
            return Ok(time);
        }
        // A spreadsheet that shows 1.42E+09 has dropped the digits that matter.
        if !text.contains(['e', 'E'])
            && let Ok(number) = self.number(text)
            && let Some(time) = unix_time(number as i64)
        {
            let fraction = if PLAUSIBLE.contains(&(number as i64)) { number.fract() } else { 0.0 };
            return Ok(time + (fraction * MICROS as f64) as i64);
        }
        let read = |order| match order {
            DateOrder::DayFirst => date_time(text, &["%d/%m/%Y", "%d-%m-%Y"]),
            DateOrder::MonthFirst => date_time(text, &["%m/%d/%Y", "%m-%d-%Y"]),
        };
        match settle(&mut self.date_order, DATE_ORDERS, read, &TIME) {
            Err(Unread::Invalid(_)) if has_short_year(text) => self.time_with_short_year(text),
            time => time,
        }
    }

    /// No price is from the future, which rules out most readings with the year first.
    fn time_with_short_year(&mut self, text: &str) -> Result<i64, Unread> {
        let tomorrow = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64 + 86_400;
        let past = |dates| date_time(text, dates).filter(|time| time / MICROS <= tomorrow);
        if let Some(time) = past(SHORT_PLAIN) {
            return Ok(time);
        }
        let read = |order| match order {
            DateOrder::DayFirst => past(SHORT_DAY_FIRST),
            DateOrder::MonthFirst => past(SHORT_MONTH_FIRST),
        };
        if self.date_order.is_none()
            && past(SHORT_YEAR_FIRST).is_some()
            && DATE_ORDERS.into_iter().any(|order| read(order).is_some())
        {
            return Err(Unread::Ambiguous(SHORT_YEAR.ambiguous));
        }
        settle(&mut self.date_order, DATE_ORDERS, read, &SHORT_YEAR)
    }
}

fn has_short_year(text: &str) -> bool {
    let formats = [SHORT_PLAIN, SHORT_DAY_FIRST, SHORT_MONTH_FIRST, SHORT_YEAR_FIRST];
    formats.into_iter().flatten().any(|format| {
        NaiveDate::parse_and_remainder(text, format)
            .is_ok_and(|(_, rest)| !rest.starts_with(|c: char| c.is_ascii_digit()))
    })
}

/// Reads a value by the `known` convention, which becomes known if only one of the two fits.
fn settle<C: Copy, T: PartialEq>(
    known: &mut Option<C>,
    conventions: [C; 2],
    read: impl Fn(C) -> Option<T>,
    complaints: &Complaints,
) -> Result<T, Unread> {
    if let Some(value) = known.and_then(&read) {
        return Ok(value);
    }
    let (convention, value) = match conventions.map(read) {
        [None, None] => return Err(Unread::Invalid(complaints.unreadable)),
        _ if known.is_some() => return Err(Unread::Invalid(complaints.inconsistent)),
        [Some(one), Some(other)] if one == other => return Ok(one),
        [Some(_), Some(_)] => return Err(Unread::Ambiguous(complaints.ambiguous)),
        [Some(value), None] => (conventions[0], value),
        [None, Some(value)] => (conventions[1], value),
    };
    *known = Some(convention);
    Ok(value)
}

fn plain_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number| (0.0..=LARGEST_NUMBER).contains(number))
}

fn number(text: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let text = text.trim_matches(|c: char| c.is_whitespace() || is_sign(c));
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let is_separator = |c: char| c == thousands || c.is_whitespace() || c == '\'' || c == '’';
    let mut plain = String::with_capacity(text.len());
    let is_grouped = whole.contains(is_separator);
    for (index, group) in whole.split(is_separator).enumerate() {
        let fits = match index {
            0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3,
        };
        if is_grouped && !(fits && group.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        plain += group;
    }
    if !fraction.is_empty() {
        plain.extend([".", fraction]);
    }
    plain_number(&plain)
}

/// From seconds, milliseconds, microseconds or nanoseconds.
fn unix_time(count: i64) -> Option<i64> {
    let per_second = [1, 1_000, MICROS, 1_000 * MICROS];
    let unit = per_second.into_iter().find(|unit| PLAUSIBLE.contains(&(count / unit)))?;
    Some(if unit <= MICROS { count * (MICROS / unit) } else { count / 1_000 })
}

fn date_time(text: &str, dates: &[&str]) -> Option<i64> {
    dates.iter().find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        let (clock, offset) = match rest.strip_prefix([' ', 'T']) {
            Some(rest) => clock(rest)?,
            None => rest.is_empty().then_some((NaiveTime::MIN, 0))?,
        };
        let time = date.and_time(clock).and_utc().timestamp_micros() - i64::from(offset) * MICROS;
        PLAUSIBLE.contains(&(time / MICROS)).then_some(time)
    })
}

/// A time of day, and its offset from UTC in seconds.
pub(super) fn clock(text: &str) -> Option<(NaiveTime, i32)> {
    CLOCKS.iter().find_map(|format| {
        let (clock, zone) = NaiveTime::parse_and_remainder(text, format).ok()?;
        let offset = match zone.trim() {
            "" | "Z" | "UTC" | "GMT" => 0,
            // As databases write a whole hour.
            hours if hours.len() == 3 => {
                format!("{hours}:00").parse::<FixedOffset>().ok()?.local_minus_utc()
            }
            offset => offset.parse::<FixedOffset>().ok()?.local_minus_utc(),
        };
        Some((clock, offset))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_any_notation_that_has_one_meaning() {
        for text in
            ["1234.5", "1,234.5", "1.234,5", "1\u{a0}234,5", "1'234.50", "$1,234.5", "1.2345e3"]
        {
            assert_eq!(Notation::default().number(text), Ok(1234.5), "{text}");
        }
        assert_eq!(Notation::default().number("0.125"), Ok(0.125));
        for text in ["1.234", "1,234"] {
            assert_eq!(Notation::default().number(text), Err(Unread::Ambiguous(NUMBER.ambiguous)));
        }
        for text in
            ["", "NaN", "inf", "-1", "1e999", "1e308", "12,34.5", "1.2.3", "about 5", "#N/A"]
        {
            let read = Notation::default().number(text);
            assert_eq!(read, Err(Unread::Invalid(NUMBER.unreadable)), "{text}");
        }
    }

    #[test]
    fn one_value_settles_the_notation_for_the_rest() {
        let mut notation = Notation::default();
        assert_eq!(notation.number("0,5"), Ok(0.5));
        assert_eq!(notation.number("1.234"), Ok(1234.0));
        assert_eq!(notation.number("1.5"), Err(Unread::Invalid(NUMBER.inconsistent)));
        assert_eq!(notation.time("01/02/2024"), Err(Unread::Ambiguous(TIME.ambiguous)));
        assert!(notation.time("1/31/2024").is_ok());
        assert_eq!(notation.time("01/02/2024"), notation.time("2024-01-02"));
        assert_eq!(notation.time("31/1/2024"), Err(Unread::Invalid(TIME.inconsistent)));
    }

    #[test]
    fn times_are_read_in_any_unit_and_spelling() {
        for text in [
            "1706709600",
            "1706709600000",
            "1706709600000000000",
            "1706709600.0",
            "1,706,709,600",
            "2024-01-31T14:00:00Z",
            "2024-01-31 15:00:00.000+01:00",
            "2024-01-31 09:00:00-05",
            "2024/01/31 14:00 UTC",
            "31.01.2024 14:00",
            "1/31/2024 2:00 PM",
            "Jan 31, 2024 14:00",
            "31 January 2024 14:00",
            "1/31/24 14:00",
            "31.01.24 14:00",
            "31-Jan-24 14:00",
        ] {
            assert_eq!(Notation::default().time(text), Ok(1_706_709_600 * MICROS), "{text}");
        }
        for text in ["45322", "1.70671E+09", "2024-02-30", "2024-01-31 14:00 CET", "Total"] {
            let read = Notation::default().time(text);
            assert_eq!(read, Err(Unread::Invalid(TIME.unreadable)), "{text}");
        }
    }
}
