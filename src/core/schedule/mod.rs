//! The ticks of a CronJob's schedule, exactly as the controller (robfig/cron 3.0.1) finds them.

mod calendar;
mod every;
mod fields;
mod search;
mod zone;

use std::iter::successors;

use chrono::NaiveDateTime;

use self::calendar::{EARLIEST, LATEST, calendar};
use self::fields::Fields;
pub use self::fields::{Slips, explain_refusal};
pub use self::zone::{Zone, install_zone_database};
use crate::core::time::{DAY, HOUR, Seconds, Timestamp, minute};

/// In bytes. Every value of every field, listed by name or number, takes under 400.
pub const LONGEST_SCHEDULE: usize = 1024;

/// Which part of a CronJob's spec the controller refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("the schedule cannot be read")]
    Schedule,
    #[error("the time zone is unknown")]
    TimeZone,
    /// The controller has no such limit.
    #[error("the schedule is too long")]
    TooLong,
}

/// What the clock changes of the coming year do to runs that are set for particular hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockChangeRisks {
    /// The first run that is dropped, by the zone's clocks.
    pub skip: Option<NaiveDateTime>,
    /// The first run that is one too many.
    pub repeat: Option<NaiveDateTime>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    rule: Rule,
    zone: Zone,
    has_own_zone: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Rule {
    Fields(Fields),
    Every(Seconds),
}

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        if let Some(period) = text.strip_prefix("@every ") {
            return every::period(period).map(Self::Every);
        }
        let fields = match text {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            fields => fields,
        };
        Fields::parse(fields).map(Self::Fields)
    }
}

impl Schedule {
    /// Reads `spec.schedule` and `spec.timeZone`. A `TZ=` or `CRON_TZ=` prefix wins over
    /// `time_zone`, which must be valid all the same.
    pub fn parse(
        text: &str,
        time_zone: Option<&str>,
        controller_zone: &Zone,
    ) -> Result<Self, ScheduleError> {
        if text.len() > LONGEST_SCHEDULE {
            return Err(ScheduleError::TooLong);
        }
        let spec_zone = time_zone.map_or(Ok(None), own_zone)?;
        // Only a zone makes the controller trim the text, which matters to descriptors.
        let (zone, text) = match text.strip_prefix("TZ=").or(text.strip_prefix("CRON_TZ=")) {
            Some(prefixed) => {
                let (name, rest) = prefixed.split_once(' ').ok_or(ScheduleError::Schedule)?;
                (own_zone(name)?, rest.trim())
            }
            None if time_zone.is_some() && !text.contains("TZ") => (spec_zone, text.trim()),
            None => (None, text),
        };
        Ok(Self {
            rule: Rule::parse(text).ok_or(ScheduleError::Schedule)?,
            has_own_zone: zone.is_some(),
            zone: zone.unwrap_or_else(|| controller_zone.clone()),
        })
    }

    /// The first tick that is strictly later than `after`, or `None` if the schedule never fires.
    pub fn next(&self, after: Timestamp) -> Option<Timestamp> {
        match &self.rule {
            Rule::Fields(fields) => search::next(fields, &self.zone, after),
            Rule::Every(period) => after.checked_add(*period),
        }
    }

    /// The tick that follows `at`. Of an `@every` under a minute, only one a minute can have a Job.
    pub fn tick_after(&self, at: Timestamp) -> Option<Timestamp> {
        successors(self.next(at), |&tick| self.next(tick)).find(|&tick| minute(tick) > minute(at))
    }

    /// The tick `first` and those that follow it before `until`.
    pub fn ticks(&self, first: Option<Timestamp>, until: Timestamp) -> Vec<Timestamp> {
        let (mut ticks, mut next) = (Vec::new(), first);
        while let Some(tick) = next.filter(|&tick| tick < until) {
            ticks.push(tick);
            if let Some(fields) = self.fields() {
                search::rest_of_day(fields, &self.zone, tick, until, &mut ticks);
            }
            next = ticks.last().and_then(|&last| self.tick_after(last));
        }
        ticks
    }

    /// The newest tick in `(after, until]`: where a chain of [`Self::next`] from `after` would end.
    ///
    /// On Lord Howe and the Chatham Islands it can be a tick that the chain drops days after a
    /// clock change.
    pub fn last(&self, after: Timestamp, until: Timestamp) -> Option<Timestamp> {
        let next = |from: Timestamp| self.next(from).filter(|&tick| tick <= until);
        let mut newest = next(after)?;
        if let Rule::Every(period) = self.rule {
            return Some(until - (until.abs_diff(after) % period.unsigned_abs()) as Seconds);
        }
        // Each round also halves the span that can hold a newer tick, from a point at which a
        // fresh search agrees with the chain.
        let mut horizon = until.min(LATEST);
        while let Some(tick) = next(newest) {
            newest = tick;
            let middle = newest.midpoint(horizon);
            let unsettled = self.zone.unsettled_spans(middle, middle).next();
            let probe = unsettled.map_or(middle, |(start, _)| start);
            if probe > newest {
                match next(probe) {
                    Some(tick) => newest = tick,
                    None => horizon = probe,
                }
            }
        }
        Some(newest)
    }

    /// The period of an `@every` schedule.
    pub fn period(&self) -> Option<Seconds> {
        match self.rule {
            Rule::Every(period) => Some(period),
            Rule::Fields(_) => None,
        }
    }

    /// Whether a starting deadline hides every tick. The controller looks for one from that long
    /// ago, and an `@every` counts its period from there.
    pub fn is_stopped_by(&self, deadline: Option<Seconds>) -> bool {
        deadline.is_some_and(|deadline| deadline < self.period().unwrap_or(1))
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// Whether the ticks depend on the zone that the controller runs in.
    pub fn follows_controller_zone(&self) -> bool {
        !self.has_own_zone && self.fields().is_some()
    }

    /// The same rule on another zone's clocks.
    pub fn in_zone(&self, zone: &Zone) -> Self {
        Self {
            zone: zone.clone(),
            ..self.clone()
        }
    }

    /// Whether the fields match this instant in the schedule's zone. `@every` names no instant.
    pub fn names(&self, at: Timestamp) -> bool {
        let wall = at.saturating_add(self.zone.offset(at));
        (EARLIEST..=LATEST).contains(&wall)
            && self.fields().is_some_and(|fields| fields.names(wall))
    }

    pub fn slips(&self) -> Slips {
        self.fields().map(|it| it.slips).unwrap_or_default()
    }

    pub fn names_one_hour(&self) -> bool {
        self.fields().is_some_and(|it| it.hours.count_ones() == 1)
    }

    pub fn names_only_february(&self) -> bool {
        self.fields().is_some_and(|it| it.months == 1 << 2)
    }

    /// Whether every hour of every day has the same ticks.
    pub fn is_hourly_alike(&self) -> bool {
        match &self.rule {
            Rule::Fields(fields) => fields.names_every_hour() && fields.names_every_day(),
            Rule::Every(period) => HOUR % period == 0,
        }
    }

    /// Compares the real ticks around each clock change with those of a clock that never changes.
    pub fn clock_change_risks(&self, now: Timestamp) -> ClockChangeRisks {
        let mut risks = ClockChangeRisks::default();
        let Some(fields) = self.fields().filter(|fields| !fields.names_every_hour()) else {
            return risks;
        };
        let ticks = |zone: &Zone, after: Timestamp, until: Timestamp| -> Vec<Timestamp> {
            let chain = successors(Some(after), |&tick| search::next(fields, zone, tick));
            chain.skip(1).take_while(|&tick| tick <= until).collect()
        };
        let wall = |at: Timestamp| at + self.zone.offset(at);
        for (start, end) in self
            .zone
            .unsettled_spans(now, now.saturating_add(365 * DAY))
        {
            let meant = ticks(&Zone::utc(), wall(start), wall(end));
            let mut real = Vec::from_iter(ticks(&self.zone, start, end).into_iter().map(wall));
            real.sort_unstable();
            let agreed = meant.iter().zip(&real).take_while(|(a, b)| a == b).count();
            if real.len() < meant.len() {
                risks.skip.get_or_insert(calendar(meant[agreed]));
            } else if real.len() > meant.len() {
                risks.repeat.get_or_insert(calendar(real[agreed]));
            }
        }
        risks
    }

    fn fields(&self) -> Option<&Fields> {
        match &self.rule {
            Rule::Fields(fields) => Some(fields),
            Rule::Every(_) => None,
        }
    }
}

/// The zone that a CronJob asks for by name, or `None` if that is the controller's.
fn own_zone(name: &str) -> Result<Option<Zone>, ScheduleError> {
    match name {
        "Local" => Ok(None),
        "" => Ok(Some(Zone::utc())),
        name => Zone::named(name).map(Some).ok_or(ScheduleError::TimeZone),
    }
}
