//! One version of a CronJob's timing, and how far its ticks are settled.

use std::sync::Arc;

use crate::core::facts::CronJob;
use crate::core::record::ROWS_KEPT;
use crate::core::schedule::{Schedule, ScheduleError, Zone};
use crate::core::time::{Seconds, Timestamp};

/// Earlier than any instant, with room for sums.
pub const ALWAYS: Timestamp = Timestamp::MIN / 2;

/// At first sight: since when the schedule, zone and `suspend` are known to have held.
pub(super) fn held_since(cronjob: &CronJob, now: Timestamp) -> Timestamp {
    match cronjob.generation {
        ..=1 => ALWAYS,
        _ => cronjob.timing_written.unwrap_or(now).min(now),
    }
}

#[derive(Debug)]
pub struct Spec {
    /// The newest object with this schedule, zone and `suspend`.
    pub cronjob: Arc<CronJob>,
    pub schedule: Result<Schedule, ScheduleError>,
    /// It has held since then, and perhaps for longer.
    pub since: Timestamp,
    pub(super) end: Option<Edit>,
    /// Every tick until then is settled.
    pub(super) cursor: Timestamp,
    /// The first tick after the cursor.
    pub next: Option<Timestamp>,
}

/// What ended a spec, at some time from `earliest` to `latest`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub earliest: Timestamp,
    pub latest: Timestamp,
    pub kind: EditKind,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EditKind {
    /// Another schedule, or a deletion: no open tick can start any more.
    Withdraws,
    Suspends,
    /// A resume, or changes that were not seen.
    Other,
}

/// A tick that has come and has no fate yet.
#[derive(Clone, Copy, Debug)]
pub struct Due {
    pub at: Timestamp,
    /// The last instant at which the controller would start it.
    pub closes: Timestamp,
    pub(super) standing: Standing,
}

/// What the specs alone say of a tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    Owed,
    /// Another spec may have held while it was open.
    Doubtful,
    Suspended,
    Withdrawn,
}

impl Spec {
    /// With every tick until `settled` behind it.
    pub(super) fn new(
        cronjob: Arc<CronJob>,
        zone: &Zone,
        since: Timestamp,
        settled: Timestamp,
    ) -> Self {
        let mut spec = Self {
            schedule: Schedule::parse(&cronjob.schedule, cronjob.time_zone.as_deref(), zone),
            cursor: cronjob.anchor(),
            cronjob,
            since,
            end: None,
            next: None,
        };
        spec.seek(settled.max(spec.cursor));
        spec
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        self.schedule.as_ref().ok()
    }

    /// Its schedule, if that has no zone of its own.
    pub fn zoneless(&self) -> Option<&Schedule> {
        self.schedule().filter(|it| it.follows_controller_zone())
    }

    pub fn period(&self) -> Option<Seconds> {
        self.schedule()?.period()
    }

    pub fn tick_after(&self, at: Timestamp) -> Option<Timestamp> {
        self.schedule()?.tick_after(at)
    }

    pub fn gap_after(&self, tick: Timestamp) -> Option<Seconds> {
        Some(self.tick_after(tick)? - tick)
    }

    /// The first tick after an instant that need not be a tick.
    pub fn first_tick_after(&self, at: Timestamp) -> Option<Timestamp> {
        self.tick_after(self.in_step(at))
    }

    /// The newest tick in `(after, until]`.
    pub fn last_tick(&self, after: Timestamp, until: Timestamp) -> Option<Timestamp> {
        self.schedule()?.last(self.in_step(after), until)
    }

    /// Moves an instant back into the series of an `@every`, whose ticks count from one another.
    fn in_step(&self, at: Timestamp) -> Timestamp {
        let past_tick = |period| (at - self.cursor).rem_euclid(period);
        at - self.period().map_or(0, past_tick)
    }

    /// Whether it could have made this tick.
    pub fn fits(&self, tick: Timestamp) -> bool {
        self.period().is_some() || self.schedule().is_some_and(|it| it.names(tick))
    }

    pub(super) fn end_at(&mut self, earliest: Timestamp, latest: Timestamp, kind: EditKind) {
        self.end.get_or_insert(Edit {
            earliest,
            latest,
            kind,
        });
    }

    pub(super) fn move_to(&mut self, tick: Timestamp) {
        (self.cursor, self.next) = (tick, self.tick_after(tick));
    }

    pub(super) fn seek(&mut self, at: Timestamp) {
        self.move_to(self.in_step(at));
    }

    /// About as long before `at` as the history reaches.
    pub(super) fn history_before(&self, at: Timestamp) -> Timestamp {
        let gap = self.first_tick_after(at).and_then(|it| self.gap_after(it));
        at - gap.unwrap_or(0) * ROWS_KEPT as Seconds
    }

    /// Passes over all but the last few ticks until then.
    pub(super) fn skip_towards(&mut self, until: Timestamp) {
        if let Some(newest) = self.last_tick(self.cursor, until) {
            self.seek(self.history_before(newest - 1).max(self.cursor));
        }
    }

    /// The oldest of its ticks that has yet to settle, which may be yet to come.
    pub(super) fn pending(&self) -> Option<Timestamp> {
        self.next.filter(|&tick| self.covers(tick))
    }

    fn covers(&self, tick: Timestamp) -> bool {
        self.end.is_none_or(|end| tick <= end.latest)
    }

    /// Its ticks from `first` to `until`.
    pub(super) fn due(
        &self,
        first: Option<Timestamp>,
        until: Timestamp,
    ) -> impl Iterator<Item = Due> {
        let mut next = first;
        std::iter::from_fn(move || {
            let at = next.filter(|&tick| tick <= until && self.covers(tick))?;
            next = self.tick_after(at);
            let deadline = self.cronjob.effective_deadline().map(|it| at + it);
            let closes = next.into_iter().chain(deadline).min().unwrap_or(-ALWAYS);
            Some(Due {
                at,
                closes,
                standing: self.standing(at, closes),
            })
        })
    }

    fn standing(&self, tick: Timestamp, closes: Timestamp) -> Standing {
        let open_at = self.end.filter(|end| closes > end.earliest);
        let kind = open_at.map(|end| end.kind);
        let doubtful = tick <= self.since || open_at.is_some_and(|end| end.earliest < end.latest);
        let suspended = self.cronjob.suspend || kind == Some(EditKind::Suspends);
        match (suspended, doubtful) {
            _ if kind == Some(EditKind::Withdraws) => Standing::Withdrawn,
            (true, true) => Standing::Withdrawn,
            (true, false) => Standing::Suspended,
            (false, true) => Standing::Doubtful,
            (false, false) => Standing::Owed,
        }
    }
}
