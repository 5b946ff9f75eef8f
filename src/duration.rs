//! Lengths of time as people type and read them.

use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::Seconds;

const DAY: Seconds = 86_400;
const LONGEST: Seconds = 3_653 * DAY;

/// Why a text is not a duration. No message repeats the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DurationError {
    #[error("not a duration; write it like 90s, 15m, 1h30m or 2d")]
    Unreadable,
    #[error("a duration cannot be negative; write it like 90s, 15m, 1h30m or 2d")]
    Negative,
    #[error("months and years have no fixed length; write days, like 31d, or minutes, like 5m")]
    Calendar,
    #[error("longer than the limit of 10 years (3653d)")]
    TooLong,
}

/// Reads `90s`, `1h30m`, `2 Days`, `1.5h`, `PT15M`, or a bare number of seconds.
/// Part of a second counts as a whole one.
pub fn parse(text: &str) -> Result<Seconds, DurationError> {
    let mut text = text.trim().to_ascii_lowercase();
    if text.parse::<f64>().is_ok() {
        text.push('s');
    }
    let span: Span = text.parse().map_err(|_| DurationError::Unreadable)?;
    if span.is_negative() {
        return Err(DurationError::Negative);
    }
    if span.get_years() != 0 || span.get_months() != 0 {
        return Err(DurationError::Calendar);
    }
    let length = span.to_duration(SpanRelativeTo::days_are_24_hours());
    match length {
        Ok(length) if length <= SignedDuration::from_secs(LONGEST) => {
            Ok(length.as_secs() + Seconds::from(length.subsec_nanos() > 0))
        }
        _ => Err(DurationError::TooLong),
    }
}

/// The two largest units, as kubectl shows an age: `45s`, `7m`, `3h20m`, `2d4h`.
/// The second unit is left out once it adds little, and a negative length is `0s`.
pub fn brief(length: Seconds) -> String {
    const YEAR: Seconds = 365 * DAY;
    let pair = |large: Seconds, large_unit: char, small: Seconds, small_unit: char| match (
        length / large,
        length % large / small,
    ) {
        (count, 0) => format!("{count}{large_unit}"),
        (count, rest) => format!("{count}{large_unit}{rest}{small_unit}"),
    };
    match length {
        ..60 => format!("{}s", length.max(0)),
        60..600 => pair(60, 'm', 1, 's'),
        600..3_600 => format!("{}m", length / 60),
        3_600..DAY => pair(3_600, 'h', 60, 'm'),
        _ if length < 8 * DAY => pair(DAY, 'd', 3_600, 'h'),
        _ if length < 2 * YEAR => format!("{}d", length / DAY),
        _ => pair(YEAR, 'y', DAY, 'd'),
    }
}
