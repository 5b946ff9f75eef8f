//! An instant as people type it: `02:00`, `sun 2am`, `10 Jan 02:00 CET`, `2027-01-10T02:00Z`, `2h`.

use chrono::{Datelike, FixedOffset, Month, NaiveDate, NaiveTime, TimeDelta, Weekday};

use crate::core::duration;
use crate::core::schedule::Zone;
use crate::core::time::Timestamp;

/// Far enough for any date without a year, 29 February too.
const DAYS_SEARCHED: usize = 8 * 366;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TimeError {
    #[error("not a time; write it like 02:00, 'sun 02:00', '2027-01-31 02:00' or 2h")]
    Unreadable,
    #[error("{0:?} is no day, time or zone; write it like 'sun 02:00 Europe/Berlin'")]
    UnknownWord(String),
    #[error("a bare number is ambiguous; write a time like 02:00, or a length like 2h")]
    BareNumber,
    #[error("the order of day and month is ambiguous; write it like 2027-01-31 or '31 Jan'")]
    DayOrder,
    #[error("there is no such day")]
    NoSuchDay,
    #[error("a clock change skips that time in {0}; give another, or an offset such as +01:00")]
    Skipped(String),
    #[error("a clock change repeats that time in {0}; add its offset, such as +01:00")]
    Repeated(String),
}

/// The parts that were given, in any order.
#[derive(Default)]
struct TimeParts {
    date: Option<NaiveDate>,
    days_ahead: Option<usize>,
    weekday: Option<Weekday>,
    day: Option<u32>,
    month: Option<Month>,
    year: Option<i32>,
    /// Since midnight, by the wall clock.
    clock: Option<TimeDelta>,
    zone: Option<Zone>,
}

/// The instant, and the zone that it was read in: its own, or else `zone`. A length counts from
/// `base`, and a time that recurs is its first occurrence after `base`.
pub fn parse(
    text: &str,
    now: Timestamp,
    base: Timestamp,
    zone: &Zone,
) -> Result<(Timestamp, Zone), TimeError> {
    let text = text.trim().to_lowercase();
    if text.parse::<f64>().is_ok() {
        return Err(TimeError::BareNumber);
    }
    let (origin, length) = match text.strip_prefix("in ").or(text.strip_prefix("now")) {
        Some("") => (now, "0"),
        Some(length) => (now, length),
        None => (base, text.as_str()),
    };
    match duration::parse(length) {
        Ok(length) if !text.contains(':') => return Ok((origin + length, zone.clone())),
        _ => {}
    }
    let mut parts = TimeParts::default();
    words(&text).iter().try_for_each(|word| parts.take(word))?;
    let zone = parts.zone.take().unwrap_or_else(|| zone.clone());
    Ok((parts.instant(now, base, &zone)?, zone))
}

/// Takes `2027-01-10t02:00+01:00` apart, and joins `2 pm`.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in text.replace(',', " ").split_whitespace() {
        let is_stamp = word.starts_with(|it: char| it.is_ascii_digit()) && word.contains(':');
        match (word, words.last_mut()) {
            ("am" | "pm", Some(last)) => last.push_str(word),
            ("at" | "on" | "this", _) => {}
            _ if is_stamp => {
                let (date, time) = word.split_once('t').unwrap_or(("", word));
                let (clock, offset) =
                    time.split_at(time.find(['+', '-', 'z']).unwrap_or(time.len()));
                words.extend(
                    [date, clock, offset]
                        .into_iter()
                        .filter(|it| !it.is_empty())
                        .map(String::from),
                );
            }
            _ => words.push(word.into()),
        }
    }
    words
}

fn clock(word: &str) -> Option<TimeDelta> {
    let word = match word {
        "24:00" => return Some(TimeDelta::days(1)),
        "midnight" => "0:00".into(),
        "noon" => "12:00".into(),
        _ if word.contains(':') => word.into(),
        _ => word.replace("am", ":00am").replace("pm", ":00pm"),
    };
    let formats = ["%H:%M", "%H:%M:%S%.f", "%I:%M%P", "%I:%M:%S%P"];
    formats
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(&word, format).ok())
        .map(|time| time - NaiveTime::MIN)
}

fn zone(word: &str) -> Option<Zone> {
    let offset = word.strip_prefix("utc").unwrap_or(word);
    let whole_hours = || Some(3600 * i32::from(offset.parse::<i8>().ok()?));
    let seconds = offset
        .parse::<FixedOffset>()
        .ok()
        .map(|it| it.local_minus_utc());
    match word {
        "z" => Some(Zone::utc()),
        _ if offset.starts_with(['+', '-']) => seconds.or_else(whole_hours).map(Zone::fixed),
        _ => Zone::typed(word).ok(),
    }
}

impl TimeParts {
    fn take(&mut self, word: &str) -> Result<(), TimeError> {
        let numbers = Vec::from_iter(word.split(['-', '/', '.']).map(str::parse::<u16>));
        let ordinal = word
            .trim_end_matches(['s', 't', 'n', 'd', 'r', 'h'])
            .parse();
        let is_repeated = match numbers[..] {
            _ if let Some(zone) = zone(word) => self.zone.replace(zone).is_some(),
            [Ok(year @ 1000..)] => self.year.replace(year.into()).is_some(),
            [Ok(year @ 1000..), Ok(month), Ok(day)] => {
                let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
                self.date
                    .replace(date.ok_or(TimeError::NoSuchDay)?)
                    .is_some()
            }
            [Ok(_), Ok(_), Ok(_)] => return Err(TimeError::DayOrder),
            _ if let Ok(day) = ordinal => self.day.replace(day).is_some(),
            _ if let Some(ahead) = ["today", "tomorrow"].iter().position(|&it| it == word) => {
                self.days_ahead.replace(ahead).is_some()
            }
            _ if let Ok(weekday) = word.parse() => self.weekday.replace(weekday).is_some(),
            _ if let Ok(month) = word.parse() => self.month.replace(month).is_some(),
            _ if let Some(clock) = clock(word) => self.clock.replace(clock).is_some(),
            _ => return Err(TimeError::UnknownWord(word.into())),
        };
        if is_repeated {
            Err(TimeError::Unreadable)
        } else {
            Ok(())
        }
    }

    fn instant(
        &self,
        now: Timestamp,
        base: Timestamp,
        zone: &Zone,
    ) -> Result<Timestamp, TimeError> {
        let wall = |at: Timestamp| zone.local(at).naive_local();
        let on = |date: NaiveDate| date.and_time(NaiveTime::MIN) + self.clock.unwrap_or_default();
        let today = wall(now).date();
        let month = self.month.map(|it| it.number_from_month());
        let named = match (self.year, month.zip(self.day)) {
            (Some(year), Some((month, day))) => {
                Some(NaiveDate::from_ymd_opt(year, month, day).ok_or(TimeError::NoSuchDay)?)
            }
            (None, Some(_)) => None,
            _ if self.day.is_some() => return Err(TimeError::BareNumber),
            _ if self.year.is_some() || month.is_some() => return Err(TimeError::Unreadable),
            _ => self
                .date
                .or(self.days_ahead.and_then(|it| today.iter_days().nth(it))),
        };
        if named.is_none() && month.is_none() && self.weekday.is_none() && self.clock.is_none() {
            return Err(TimeError::Unreadable);
        }
        let is_on_weekday = |date: &NaiveDate| self.weekday.is_none_or(|it| it == date.weekday());
        let fits = |date: &NaiveDate| match month.zip(self.day) {
            // On the 4th at noon, `4 Jan 02:00` is not next year's.
            Some(named) => named == (date.month(), date.day()),
            None => is_on_weekday(date) && on(*date) > wall(base),
        };
        let date = named.or_else(|| wall(base).date().iter_days().take(DAYS_SEARCHED).find(fits));
        let date = date.filter(is_on_weekday).ok_or(TimeError::NoSuchDay)?;
        match zone.instants(on(date))[..] {
            [at] => Ok(at),
            [] => Err(TimeError::Skipped(zone.to_string())),
            _ => Err(TimeError::Repeated(zone.to_string())),
        }
    }
}
