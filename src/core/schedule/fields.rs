//! The five fields of a schedule. The controller's dialect is rewritten into plain ranges, which
//! the `cron` crate expands.

use std::fmt::Write;

use chrono::{Datelike, NaiveDate, Timelike};
use cron::TimeUnitSpec;

use super::calendar::calendar;
use crate::core::time::Seconds;

/// One bit for each value that a field names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fields {
    pub minutes: u64,
    pub hours: u64,
    pub months: u64,
    days_of_month: u64,
    /// Bit 1 is Sunday.
    days_of_week: u64,
    /// Both day fields are restricted, so a day needs to match only one of them.
    either_day: bool,
    pub slips: Slips,
}

/// Ways of writing a schedule that the controller accepts, and that seldom mean what they do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slips {
    /// `* 3 * * 0`, meant as once.
    pub every_minute: bool,
    /// `0 4 1-7 * 1`, meant as the first Monday.
    pub either_day: bool,
    /// `*/90 * * * *`, meant as every 90 minutes.
    pub step_too_large: bool,
}

impl Fields {
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let mut expression = String::with_capacity(64);
        expression.push('0');
        let mut slips = Slips::default();
        let mut rewrite = |unit: &Unit| unit.rewrite(words.next()?, &mut expression, &mut slips);
        let minute = rewrite(&MINUTE)?;
        let hour = rewrite(&HOUR)?;
        let day_of_month = rewrite(&DAY_OF_MONTH)?;
        let month = rewrite(&MONTH)?;
        let day_of_week = rewrite(&DAY_OF_WEEK)?;
        if words.next().is_some() {
            return None;
        }
        let expanded = cron::Schedule::try_from(expression).ok()?;
        let mut fields = Self {
            minutes: minute.bits(expanded.minutes()),
            hours: hour.bits(expanded.hours()),
            months: month.bits(expanded.months()),
            days_of_month: day_of_month.bits(expanded.days_of_month()),
            days_of_week: day_of_week.bits(expanded.days_of_week()),
            either_day: day_of_month != Extent::Any && day_of_week != Extent::Any,
            slips,
        };
        fields.slips.every_minute = fields.forgets_the_minute(text);
        fields.slips.either_day = fields.either_day
            && (fields.days_of_month.count_ones() < 31 || fields.days_of_week.count_ones() < 7);
        Some(fields)
    }

    /// A bare `*` for the minute, with single hours or days. Over a stretch such as `9-17` or
    /// `1-5`, or written as `*/1`, every minute is taken to be meant.
    fn forgets_the_minute(&self, text: &str) -> bool {
        let words = Vec::from_iter(text.split_whitespace());
        let is_bare = |word: &str| matches!(word, "*" | "?");
        // Hours and weekdays go round, so the value after the last is the first again.
        let stand_alone = |bits: u64, round: u32| bits & (bits >> 1 | bits >> (round - 1)) == 0;
        let has_single_days =
            stand_alone(self.days_of_month, 64) || stand_alone(self.days_of_week, 7);
        is_bare(words[0])
            && (stand_alone(self.hours, 24)
                || words[1] == "*/1"
                || is_bare(words[1]) && has_single_days)
    }

    pub fn names_day(&self, date: NaiveDate) -> bool {
        self.combine_days(
            has(self.days_of_month, date.day()),
            has(self.days_of_week, date.weekday().number_from_sunday()),
        )
    }

    /// The days from `date` to the next one that is named, or else to the first of the next month.
    pub fn days_to_next(&self, date: NaiveDate) -> u32 {
        let (day, weekday) = (date.day(), date.weekday().num_days_from_sunday());
        let left = u32::from(date.num_days_in_month()) - day;
        let is_named = |ahead: &u32| {
            self.combine_days(
                has(self.days_of_month, day + ahead),
                has(self.days_of_week, (weekday + ahead) % 7 + 1),
            )
        };
        (1..=left).find(is_named).unwrap_or(left + 1)
    }

    /// Whether the fields name a wall-clock time, given in seconds since 1970.
    pub fn names(&self, wall: Seconds) -> bool {
        let time = calendar(wall);
        time.second() == 0
            && has(self.minutes, time.minute())
            && has(self.hours, time.hour())
            && has(self.months, time.month())
            && self.names_day(time.date())
    }

    pub fn names_every_hour(&self) -> bool {
        self.hours.count_ones() == 24
    }

    pub fn names_every_day(&self) -> bool {
        self.months.count_ones() == 12
            && self.combine_days(
                self.days_of_month.count_ones() == 31,
                self.days_of_week.count_ones() == 7,
            )
    }

    fn combine_days(&self, by_month: bool, by_week: bool) -> bool {
        if self.either_day {
            by_month || by_week
        } else {
            by_month && by_week
        }
    }
}

/// How to mend a schedule that cannot be read.
pub fn explain_refusal(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace());
    let units = [MINUTE, HOUR, DAY_OF_MONTH, MONTH, DAY_OF_WEEK];
    let is_refused = |(unit, word): &(&Unit, &&str)| {
        (unit.rewrite(word, &mut String::new(), &mut Slips::default())).is_none()
    };
    match (&words[..], units.iter().zip(&words).find(is_refused)) {
        (["@every", ..], _) => "Write a period in h, m and s, as in @every 1h30m.".into(),
        ([first, ..], _) if first.starts_with('@') => {
            "Write @hourly, @daily, @weekly, @monthly or @yearly, in lower case and with no space."
                .into()
        }
        ([_, _, _, _, _], Some((Unit { name, min, max, .. }, _))) => format!(
            "Correct the {name}: it takes *, or values from {min} to {max} in lists, rising ranges and steps."
        ),
        _ => format!(
            "Write five fields, not {}: minute, hour, day of the month, month and day of the week.",
            words.len()
        ),
    }
}

pub(super) fn has(bits: u64, value: u32) -> bool {
    bits >> value & 1 == 1
}

/// How much of its unit a field covers.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// It holds a wildcard without a step. `1-31` is not one, though it names the same days.
    Any,
    Listed,
    /// Nothing but commas, which the controller accepts and `cron` cannot express.
    Empty,
}

impl Extent {
    fn bits(self, values: &impl TimeUnitSpec) -> u64 {
        match self {
            Self::Empty => 0,
            _ => values.iter().fold(0, |bits, value| bits | 1 << value),
        }
    }
}

struct Unit {
    name: &'static str,
    min: i64,
    max: i64,
    /// The names of the values from `min` on.
    names: &'static [&'static str],
    /// What `cron` adds to the controller's numbers.
    shift: i64,
}

const MINUTE: Unit = Unit::numbered("minute", 0, 59);
const HOUR: Unit = Unit::numbered("hour", 0, 23);
const DAY_OF_MONTH: Unit = Unit::numbered("day of the month", 1, 31);
const MONTH: Unit = Unit {
    names: &[
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ],
    ..Unit::numbered("month", 1, 12)
};
const DAY_OF_WEEK: Unit = Unit {
    names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
    shift: 1,
    ..Unit::numbered("day of the week", 0, 6)
};

/// One item of a comma-separated list.
struct Term {
    first: i64,
    last: i64,
    step: i64,
    is_wildcard: bool,
}

impl Term {
    fn bits(&self) -> u64 {
        let values = (self.first..=self.last).step_by(self.step.min(64) as usize);
        values.fold(0, |bits, value| bits | 1 << value)
    }
}

impl Unit {
    const fn numbered(name: &'static str, min: i64, max: i64) -> Self {
        Self {
            name,
            min,
            max,
            names: &[],
            shift: 0,
        }
    }

    /// Appends the field to `expression`, in the syntax of `cron`.
    fn rewrite(&self, field: &str, expression: &mut String, slips: &mut Slips) -> Option<Extent> {
        let start = expression.len();
        let (mut extent, mut named) = (Extent::Empty, 0_u64);
        for text in field.split(',').filter(|text| !text.is_empty()) {
            let term = self.term(text)?;
            // A step of exactly one round, as in `*/60`, does what it says.
            slips.step_too_large |= term.step > self.max - self.min + 1;
            if term.is_wildcard && term.step == 1 {
                extent = Extent::Any;
            }
            // `cron` is slow to expand a term, so it gets none that adds nothing: at most sixty.
            let before = named;
            named |= term.bits();
            if extent == Extent::Any || named == before {
                continue;
            }
            expression.push(if extent == Extent::Empty { ' ' } else { ',' });
            extent = Extent::Listed;
            let (first, last) = (term.first + self.shift, term.last + self.shift);
            // `cron` refuses a step beyond the unit, which names the first value alone.
            if term.step > last - first {
                write!(expression, "{first}").ok()?;
            } else {
                write!(expression, "{first}-{last}/{}", term.step).ok()?;
            }
        }
        if extent != Extent::Listed {
            expression.replace_range(start.., " *");
        }
        Some(extent)
    }

    fn term(&self, text: &str) -> Option<Term> {
        let (range, step) = split(text, '/');
        let (low, high) = split(range, '-');
        let is_wildcard = matches!(low, "*" | "?");
        let (first, last) = match (high, step) {
            // Whatever follows a wildcard's hyphen is ignored.
            _ if is_wildcard => (self.min, self.max),
            (Some(high), _) if high.contains('-') => return None,
            (Some(high), _) => (self.value(low)?, self.value(high)?),
            (None, Some(_)) => (self.value(low)?, self.max),
            (None, None) => (self.value(low)?, self.value(low)?),
        };
        let step = step.map_or(Ok(1), str::parse).ok()?;
        (self.min <= first && first <= last && last <= self.max && step > 0).then_some(Term {
            first,
            last,
            step,
            is_wildcard,
        })
    }

    fn value(&self, text: &str) -> Option<i64> {
        // Go lowers each letter to one letter, so `FRİ` is Friday too.
        let lowered = || {
            text.chars()
                .filter_map(|letter| letter.to_lowercase().next())
        };
        text.parse().ok().or_else(|| {
            let index = self
                .names
                .iter()
                .position(|name| name.chars().eq(lowered()))?;
            Some(self.min + index as i64)
        })
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator)
        .map_or((text, None), |(head, tail)| (head, Some(tail)))
}
