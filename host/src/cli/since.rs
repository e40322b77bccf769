//! The value of `--since`.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

/// For clap's `value_parser`.
pub fn parse(text: &str) -> Result<Timestamp, String> {
    seen_from(&ZonedDateTime::now(), text.trim()).ok_or_else(|| {
        "give an age such as 90m, 36h, 7d, 2w or 3mo, a day such as 2026-05-01, today or yesterday, \
         or a time such as 2026-05-01T09:30"
            .to_owned()
    })
}

/// A day or a time without an offset is in the zone of `now`.
fn seen_from(now: &ZonedDateTime, text: &str) -> Option<Timestamp> {
    let text = text.to_lowercase();
    let start = match (text.as_str(), text.parse::<Span>()) {
        ("today", _) => now.start_of_day(),
        ("yesterday", _) => now.yesterday().and_then(|day| day.start_of_day()),
        (_, Ok(age)) => now.checked_sub(age.abs()),
        _ => match text.parse::<Timestamp>() {
            Ok(time) => return Some(time),
            Err(_) => text.parse::<DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()),
        },
    };
    Some(start.ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_days_and_times() {
        let zone = jiff::tz::TimeZone::fixed(jiff::tz::offset(2));
        let now = "2026-05-10T10:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        for (text, expected) in [
            ("90m", "2026-05-10T08:30:00Z"),
            ("7D", "2026-05-03T10:00:00Z"),
            ("2 weeks ago", "2026-04-26T10:00:00Z"),
            ("3mo", "2026-02-10T10:00:00Z"),
            ("Today", "2026-05-09T22:00:00Z"),
            ("yesterday", "2026-05-08T22:00:00Z"),
            ("2026-05-01", "2026-04-30T22:00:00Z"),
            ("2026-05-01 09:30", "2026-05-01T07:30:00Z"),
            ("2026-05-01T09:30:00Z", "2026-05-01T09:30:00Z"),
            ("2026-05-01T09:30-04:00", "2026-05-01T13:30:00Z"),
        ] {
            assert_eq!(seen_from(&now, text), expected.parse().ok(), "{text}");
        }
        for text in ["", "7", "soon", "2026-13-01", "05/01/2026", "19000y"] {
            assert_eq!(seen_from(&now, text), None, "{text}");
        }
    }
}
