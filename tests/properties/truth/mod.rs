//! What really became of each tick and run, worked out afterwards from the simulator's journal.
//!
//! Where an edit falls between a tick and its settling, the answer under either spec is true.

mod counters;

use std::collections::BTreeMap;

use cronjob_exporter::core::facts::{Concurrency, CronJob};
use cronjob_exporter::core::reasons::{MissReason, RunResult};
use cronjob_exporter::core::record::Fate;
use cronjob_exporter::core::schedule::Schedule;
use cronjob_exporter::core::time::{Seconds, Timestamp};
use cronjob_exporter::simulator::Happening;

use crate::history::{History, minute};

/// A miss is settled this long after its last chance.
const SLACK: Seconds = 5;

/// The fates that a tick may have. `None` is no fate: still open, or withdrawn.
pub type Possible = Vec<Option<Fate>>;

struct Run {
    tick: Timestamp,
    created: Timestamp,
    end: Option<(Timestamp, RunResult)>,
}

pub struct Truth<'a> {
    history: &'a History,
    /// Each version of the CronJob, from when and until when.
    specs: Vec<(Timestamp, Timestamp, &'a CronJob)>,
    runs: Vec<Run>,
}

impl<'a> Truth<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut specs: Vec<(Timestamp, Timestamp, &CronJob)> = Vec::new();
        let mut runs: Vec<Run> = Vec::new();
        for (at, happening) in history.journal() {
            match *happening {
                Happening::Written(ref spec) => {
                    specs.last_mut().into_iter().for_each(|last| last.1 = at);
                    specs.push((at, Timestamp::MAX, spec));
                }
                Happening::Started(Some(tick)) => runs.push(Run {
                    tick,
                    created: at,
                    end: None,
                }),
                Happening::Ended(Some(tick), result) => {
                    runs.iter_mut().rfind(|run| run.tick == tick).unwrap().end = Some((at, result));
                }
                _ => {}
            }
        }
        Self {
            history,
            specs,
            runs,
        }
    }

    fn specs_in(&self, from: Timestamp, to: Timestamp) -> impl Iterator<Item = &CronJob> {
        let held = self
            .specs
            .iter()
            .filter(move |spec| spec.0 <= to && spec.1 >= from);
        held.map(|spec| spec.2)
    }

    /// How far the controllers' clock is ahead.
    fn skew(&self) -> Seconds {
        self.history.simulator.cluster.controller_skew
    }

    /// When the exporter's watermark passed `at`.
    fn known_by(&self, at: Timestamp) -> Timestamp {
        let passed = self.history.watermarks.range(at + 1..).next();
        passed.map_or(Timestamp::MAX, |(_, &now)| now)
    }

    pub fn ticks(&self) -> BTreeMap<Timestamp, Possible> {
        let mut ticks: BTreeMap<Timestamp, Possible> = BTreeMap::new();
        let timing = |spec: &'a CronJob| (spec.uid, &spec.schedule, &spec.time_zone);
        for era in self.specs.chunk_by(|a, b| timing(a.2) == timing(b.2)) {
            let (begins, ends, spec) = (era[0].0, era[era.len() - 1].1, era[0].2);
            let schedule = Schedule::parse(
                &spec.schedule,
                spec.time_zone.as_deref(),
                self.history.controller_zone(),
            );
            let schedule = schedule.unwrap();
            let mut tick = spec.last_schedule.unwrap_or(spec.created);
            loop {
                let next = schedule.next(tick).unwrap();
                // A start moves the whole series of an `@every`.
                let moves = |run: &&Run| {
                    (begins..=ends).contains(&run.created)
                        && run.tick > tick
                        && minute(run.tick) <= next
                };
                let moved = self.runs.iter().find(moves);
                if (begins..=ends.min(self.history.now())).contains(&next) {
                    let mut possible = self.without_a_job(next, schedule.next(next).unwrap(), ends);
                    possible.extend((next == begins || moved.is_some()).then_some(None));
                    ticks.entry(minute(next)).or_default().extend(possible);
                }
                tick = moved.map_or(next, |run| run.tick);
                if tick > ends.min(self.history.now()) {
                    break;
                }
            }
        }
        for run in &self.runs {
            ticks.insert(minute(run.tick), vec![Some(Fate::Started)]);
        }
        ticks
    }

    fn without_a_job(
        &self,
        tick: Timestamp,
        following: Timestamp,
        era_ends: Timestamp,
    ) -> Possible {
        let closes =
            |spec: &CronJob| following.min(tick + spec.starting_deadline.unwrap_or(1 << 40));
        let latest = self.specs_in(tick, following).map(closes).max().unwrap();
        let settled = self.known_by(latest + SLACK);
        let mut possible = Vec::new();
        for closes in self.specs_in(tick, settled).map(closes) {
            // A deletion carries no time, so the ledger may place it as late as it hears of it.
            let withdrawn = era_ends <= self.known_by(closes);
            if withdrawn || closes + SLACK > self.history.now() {
                possible.push(None);
            }
            if self
                .specs_in(tick, closes.min(era_ends))
                .any(|spec| spec.suspend)
            {
                possible.push(Some(Fate::Suspended));
            }
            if closes <= era_ends && !self.specs_in(tick + 1, closes - 1).any(|spec| spec.suspend) {
                let reasons = self.reasons(tick, closes, settled).into_iter();
                possible.extend(reasons.map(|reason| Some(Fate::Missed(reason))));
            }
        }
        possible
    }

    fn reasons(&self, tick: Timestamp, closes: Timestamp, settled: Timestamp) -> Vec<MissReason> {
        let forbids = |spec: &CronJob| spec.concurrency == Concurrency::Forbid;
        let holds_it =
            |happening: &Happening| matches!(*happening, Happening::Blocked(it) if it == tick);
        let held_back = self.history.journal().any(|(_, it)| holds_it(it));
        // A controller that is down would have been held back by any Job that was still there, and
        // the deletion of a Job is dated when the exporter hears of it.
        let lingers = |run: &Run| match run.end {
            Some((at, RunResult::Lost | RunResult::Replaced)) => self.known_by(at) > tick,
            Some((at, _)) => at + self.skew() >= tick,
            None => true,
        };
        let in_the_way = self.runs.iter().any(|run| run.tick < tick && lingers(run));
        let may_be_blocked = held_back || in_the_way && self.specs_in(tick, settled).any(forbids);
        // A hold that ends within the tick's own second leaves no trace in the objects.
        let is_brief = |run: &Run| run.end.is_some_and(|(at, _)| at + self.skew() == tick);
        let blocked = held_back
            && !self.runs.iter().any(is_brief)
            && self.specs_in(tick, settled).all(forbids);
        let attempts = self
            .history
            .journal()
            .rev()
            .filter(|&(at, _)| at + self.skew() < closes);
        // A refusal and a deletion at about the same time may come in either order.
        let is_refusal_near = |at: Timestamp| {
            let near = |(then, it): (Timestamp, &Happening)| {
                matches!(it, Happening::Refused(_)) && (then - at).abs() <= self.skew().abs()
            };
            self.history.journal().any(near)
        };
        let in_doubt = self.history.journal().any(|(at, it)| {
            matches!(it, Happening::Deleted)
                && (is_refusal_near(at) || (at - closes).abs() <= self.skew().abs())
        });
        let refused = attempts
            .filter_map(|(_, happening)| match happening {
                Happening::Refused(_) => Some(true),
                Happening::Started(Some(started)) if *started < tick => Some(false),
                Happening::Deleted => Some(false),
                _ => None,
            })
            .next()
            == Some(true);
        let may_be_refused = self.history.journal().any(|(at, happening)| {
            matches!(happening, Happening::Refused(_)) && (tick..=closes).contains(&at)
        });
        let unexplained = !blocked && (!refused || self.history.events_unreliable);
        [
            (MissReason::JobAlreadyActive, may_be_blocked),
            (
                MissReason::CreateFailed,
                may_be_refused || refused || in_doubt,
            ),
            (MissReason::NotAttempted, unexplained),
            (
                MissReason::Unobserved,
                !blocked && self.history.events_unreliable,
            ),
        ]
        .into_iter()
        .filter_map(|(reason, possible)| possible.then_some(reason))
        .collect()
    }
}
