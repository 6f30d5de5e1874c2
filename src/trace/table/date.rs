//! Dates as people write them, in Unix seconds. One without a time zone is in UTC.

use std::time::{Duration, UNIX_EPOCH};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// The end of the year 9999.
const LAST_SECOND: f64 = 253_402_300_799.0;
/// A time beyond ten years counts from 1970, not from the start of a trace.
const LATEST_RELATIVE_START: f64 = 10.0 * 365.0 * 86_400.0;

/// The time zero of records whose earliest time is `first`.
pub fn origin(first: f64) -> f64 {
    if first > LATEST_RELATIVE_START { first } else { 0.0 }
}

/// How to read a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

/// A date that can be read in only one way.
pub fn parse_date(text: &str) -> Option<f64> {
    match readings(text) {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.or(other),
    }
}

/// As in `2020-03-04 10:00:00 UTC`.
pub fn format_date(seconds: f64) -> String {
    let moment = UNIX_EPOCH + Duration::from_secs(seconds.min(LAST_SECOND) as u64);
    humantime::format_rfc3339_seconds(moment).to_string().replace('T', " ").replace('Z', " UTC")
}

/// The order of a date such as `13/04/2020`, but not `03/04/2020`.
pub(super) fn evident_order(text: &str) -> Option<Order> {
    match readings(text) {
        [Some(_), None] => Some(Order::DayFirst),
        [None, Some(_)] => Some(Order::MonthFirst),
        _ => None,
    }
}

/// What the text means with the day first, and with the month first.
pub(super) fn readings(text: &str) -> [Option<f64>; 2] {
    let mut rest = text;
    let [Some(first), Some(second), Some(third)] = [(); 3].map(|()| word(&mut rest)) else {
        return [None; 2];
    };
    let Some(time) = time_of_day(rest.trim_start_matches([' ', 'T', ','])) else { return [None; 2] };
    let on = |year, month, day| Some(midnight(year, month, day)? + time);
    let is_dotted = text[first.len()..].starts_with('.');
    match () {
        () if first.len() == 4 && first.parse::<u16>().is_ok() => [on(first, second, third); 2],
        () if first.parse::<u8>().is_err() => [on(third, first, second); 2],
        // Nobody writes the month first with dots.
        () if second.parse::<u8>().is_err() || is_dotted => [on(third, second, first); 2],
        () => [on(third, second, first), on(third, first, second)],
    }
}

/// Takes the next run of digits or of letters.
fn word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let text = rest.trim_start_matches(['-', '/', '.', ' ', ',']);
    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
    let belongs = |byte: &u8| if is_number { byte.is_ascii_digit() } else { byte.is_ascii_alphabetic() };
    let (word, tail) = text.split_at(text.bytes().take_while(belongs).count());
    *rest = tail;
    Some(word).filter(|word| !word.is_empty())
}

fn midnight(year: &str, month: &str, day: &str) -> Option<f64> {
    let named = || {
        let is_it =
            |name: &&str| name.get(..month.len()).is_some_and(|name| name.eq_ignore_ascii_case(month));
        MONTHS.iter().position(is_it).filter(|_| month.len() >= 3).map(|at| at as u8 + 1)
    };
    let (month, day): (u8, u8) = (month.parse().ok().or_else(named)?, day.parse().ok()?);
    if year.len() != 4 || month > 12 || day > 31 {
        return None;
    }
    let mut stamp = *b"0000-00-00T00:00:00Z";
    stamp[..4].copy_from_slice(year.as_bytes());
    [stamp[5], stamp[6], stamp[8], stamp[9]] = [month / 10, month % 10, day / 10, day % 10].map(|n| b'0' + n);
    let moment = humantime::parse_rfc3339(str::from_utf8(&stamp).ok()?).ok()?;
    Some(moment.duration_since(UNIX_EPOCH).ok()?.as_secs_f64())
}

/// Seconds from midnight in UTC.
fn time_of_day(text: &str) -> Option<f64> {
    let is_clock = |byte: &u8| byte.is_ascii_digit() || b":.,".contains(byte);
    let (digits, rest) = text.split_at(text.bytes().take_while(is_clock).count());
    let mut seconds = if digits.is_empty() { 0.0 } else { clock(digits).filter(|&it| it <= 86_400.0)? };
    let mut rest = rest.trim();
    for (half, start) in [("am", 0.0), ("pm", 43_200.0)] {
        if rest.get(..2).is_some_and(|word| word.eq_ignore_ascii_case(half)) {
            seconds = Some(seconds).filter(|&it| it < 46_800.0)? % 43_200.0 + start;
            rest = rest[2..].trim();
        }
    }
    let zone = ["Z", "UTC", "GMT"].iter().find_map(|name| rest.strip_prefix(name)).unwrap_or(rest);
    if zone.is_empty() {
        return Some(seconds);
    }
    let offset = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let (hours, minutes) =
        offset.split_at_checked(if offset.len() > 2 { offset.len() - 2 } else { offset.len() })?;
    let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok().filter(|&it| it < 60)? };
    let offset =
        f64::from(hours.parse::<u8>().ok().filter(|&it| it <= 14)?) * 3600.0 + f64::from(minutes) * 60.0;
    Some(if zone.starts_with('+') { seconds - offset } else { seconds + offset })
}

/// The seconds in `26:30` or `26:30:15.5`.
pub(super) fn clock(text: &str) -> Option<f64> {
    let (hours, rest) = text.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
    let seconds: f64 = seconds.parse().or_else(|_| seconds.replace(',', ".").parse()).ok()?;
    let (hours, minutes): (u32, u8) = (hours.parse().ok()?, minutes.parse().ok()?);
    (minutes < 60 && (0.0..61.0).contains(&seconds))
        .then(|| f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_moment() {
        for text in [
            "2020-03-14 15:04:00",
            "2020-03-14T15:04Z",
            "2020/3/14 3:04 PM",
            "2020-03-14T17:04:00.000+02:00",
            "2020-03-14 09:34:00 -0530",
            "2020-03-14 16:04:00+01",
            "14.03.2020 15:04",
            "14/03/2020 15:04:00 UTC",
            "3/14/2020 3:04:00 pm",
            "14-Mar-2020 15:04",
            "March 14, 2020, 15:04",
        ] {
            assert_eq!(parse_date(text), Some(1_584_198_240.0), "{text}");
        }
        assert_eq!(parse_date("2020-03-14 12:30 AM"), Some(1_584_145_800.0));
        assert_eq!(format_date(1_584_198_240.0), "2020-03-14 15:04:00 UTC");
    }

    #[test]
    fn ambiguous_and_impossible_dates_are_not_read() {
        for text in
            ["03/04/2020", "2021-02-29", "14/03/20", "2020-03-14 25:00", "2020-03-14 10:00 CET", "1.2.3", "é"]
        {
            assert_eq!(parse_date(text), None, "{text}");
        }
    }
}
