//! The search for the next tick.
//!
//! It goes from the coarsest field to the finest and starts over when one wraps. Months and days
//! advance on the wall clock, the rest in elapsed time. Around a clock change this visits other
//! instants than a plain reading of the fields would, and the controller really runs those.

use std::ops::Range;

use chrono::{Datelike, NaiveDate};

use super::calendar::{EARLIEST, LATEST, calendar};
use super::fields::{Fields, has};
use super::zone::Zone;
use crate::core::time::{DAY, HOUR, MINUTE, Seconds, Timestamp};

/// The controller gives up when the search leaves the fifth year after the one it began in.
const YEARS_AHEAD: i32 = 5;

/// The first tick that is later than `after`.
pub(super) fn next(fields: &Fields, zone: &Zone, after: Timestamp) -> Option<Timestamp> {
    let has_room = after < LATEST - Seconds::from(YEARS_AHEAD + 2) * 366 * DAY;
    if !has_room || fields.minutes == 0 || fields.hours == 0 {
        return None;
    }
    let after = after.max(EARLIEST + 366 * DAY);
    // From inside a repeated hour the search can fall back to a tick that is already past.
    for start in (after..after + 2 * DAY).step_by(MINUTE as usize) {
        let tick = Cursor::new(zone, start + 1).search(fields)?;
        if tick > after {
            return Some(tick);
        }
    }
    None
}

/// Appends the ticks that follow `tick` on its day, up to a clock change and before `until`. The
/// search would find the same, at many times the cost.
pub(super) fn rest_of_day(
    fields: &Fields,
    zone: &Zone,
    tick: Timestamp,
    until: Timestamp,
    ticks: &mut Vec<Timestamp>,
) {
    let wall = tick + zone.offset(tick);
    if !fields.names(wall) {
        return;
    }
    let midnight = tick - wall.rem_euclid(DAY);
    let until = until.min(zone.changes(tick).next().unwrap_or(LATEST));
    let minutes = Vec::from_iter((0..60).filter(|&minute| has(fields.minutes, minute)));
    for hour in (0..24).filter(|&hour| has(fields.hours, hour)) {
        let times = minutes
            .iter()
            .map(|&minute| midnight + Seconds::from(hour * 60 + minute) * MINUTE);
        ticks.extend(times.filter(|&at| tick < at && at < until));
    }
}

/// Where the search stands. After its first step it only moves forward, so it always ends.
struct Cursor<'a> {
    zone: &'a Zone,
    at: Timestamp,
    /// The time that the zone's clocks show at `at`, in seconds since 1970.
    wall: Seconds,
    /// Until the first step, the finer units still hold the time that the search began at.
    has_stepped: bool,
    /// The offset that was looked up last, and the instants for which it is known to hold.
    offset: Seconds,
    steady: Range<Timestamp>,
}

impl<'a> Cursor<'a> {
    fn new(zone: &'a Zone, at: Timestamp) -> Self {
        let mut cursor = Self {
            zone,
            at,
            wall: at,
            has_stepped: false,
            offset: 0,
            steady: 0..0,
        };
        cursor.go_to(at);
        cursor
    }

    fn search(mut self, fields: &Fields) -> Option<Timestamp> {
        let last_year = self.date().year() + YEARS_AHEAD;
        while self.date().year() <= last_year {
            if self.seek_month(fields)
                && self.seek_day(fields)
                && self.seek_time(fields.hours, HOUR, 24)
                && self.seek_time(fields.minutes, MINUTE, 60)
                && self.seek_time(1, 1, 60)
            {
                return Some(self.at);
            }
        }
        None
    }

    /// Like the other `seek` steps, moves to a value that is named, or returns false on a wrap.
    fn seek_month(&mut self, fields: &Fields) -> bool {
        while !has(fields.months, self.date().month()) {
            if self.take_first_step() {
                let days = Seconds::from(self.date().day0());
                self.go_to_wall(floor(self.wall, DAY) - days * DAY);
            }
            // A day that the following month lacks spills into the month after it.
            let days = self.date().num_days_in_month();
            self.go_to_wall(self.wall + Seconds::from(days) * DAY);
            if self.date().month() == 1 {
                return false;
            }
        }
        true
    }

    fn seek_day(&mut self, fields: &Fields) -> bool {
        let mut date = self.date();
        while !fields.names_day(date) {
            if self.take_first_step() {
                self.go_to_wall(floor(self.wall, DAY));
            }
            let from = self.at;
            // From a midnight to well before the next clock change, one leap ends where single steps would.
            let is_midnight = self.wall.rem_euclid(DAY) == 0;
            let safe = if is_midnight {
                (self.steady.end - from) / DAY - 2
            } else {
                1
            };
            let days = Seconds::from(fields.days_to_next(date)).min(safe).max(1);
            self.go_to_wall(self.wall + days * DAY);
            // Where midnight does not exist the step lands beside it; whole hours bring it back.
            match self.wall.rem_euclid(DAY) / HOUR {
                0 => {}
                hour @ 1..=12 => self.go_to(self.at - hour * HOUR),
                hour => self.go_to(self.at + (24 - hour) * HOUR),
            }
            // Where a whole day does not exist, the controller would stay here for ever.
            if self.at <= from {
                self.go_to(from + DAY);
            }
            date = self.date();
            if date.day() == 1 {
                return false;
            }
        }
        true
    }

    /// Seeks an hour, a minute or a second: a unit of `length`, of which `count` make a round.
    #[inline(always)] // Turns the divisions into multiplications.
    fn seek_time(&mut self, named: u64, length: Seconds, count: Seconds) -> bool {
        let value = |wall: Seconds| wall.div_euclid(length).rem_euclid(count) as u32;
        while !has(named, value(self.wall)) {
            if self.take_first_step() {
                match length {
                    HOUR => self.go_to_wall(floor(self.wall, HOUR)),
                    _ => self.go_to(floor(self.at, length)),
                }
            }
            // Up to the next clock change, one leap ends where single steps would.
            let stops = (named | 1 << count) >> (value(self.wall) + 1);
            let wanted = Seconds::from(stops.trailing_zeros()) + 1;
            let safe = (self.steady.end - 1 - self.at) / length;
            self.go_to(self.at + wanted.min(safe).max(1) * length);
            if value(self.wall) == 0 {
                return false;
            }
        }
        true
    }

    fn take_first_step(&mut self) -> bool {
        !std::mem::replace(&mut self.has_stepped, true)
    }

    fn date(&self) -> NaiveDate {
        calendar(self.wall).date()
    }

    fn go_to(&mut self, at: Timestamp) {
        if !self.steady.contains(&at) {
            self.offset = self.zone.offset(at);
            self.steady = at..self.zone.changes(at).next().unwrap_or(LATEST);
        }
        self.at = at;
        self.wall = at + self.offset;
    }

    /// Resolves a skipped or repeated time as Go does: it reads the wall time as UTC for a first
    /// guess at the offset, and takes the offset at the instant which that guess gives.
    fn go_to_wall(&mut self, wall: Seconds) {
        let guess = wall - self.offset_at(wall);
        self.go_to(wall - self.offset_at(guess));
    }

    fn offset_at(&self, at: Timestamp) -> Seconds {
        if self.steady.contains(&at) {
            self.offset
        } else {
            self.zone.offset(at)
        }
    }
}

fn floor(time: Seconds, unit: Seconds) -> Seconds {
    time - time.rem_euclid(unit)
}
