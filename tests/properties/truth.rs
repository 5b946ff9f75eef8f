//! What really became of each tick and run, worked out afterwards from the simulator's journal.
//!
//! Where an edit falls between a tick and its settling, the answer under either spec is true.

use std::collections::BTreeMap;

use cronjob_exporter::facts::{Concurrency, CronJob};
use cronjob_exporter::schedule::{Schedule, Zone};
use cronjob_exporter::simulator::Happening;
use cronjob_exporter::verdict::{Fate, MissReason, RunResult, Verdict};
use cronjob_exporter::{Seconds, Timestamp};

use crate::history::{History, MINUTE, minute};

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
            let schedule = Schedule::parse(&spec.schedule, spec.time_zone.as_deref(), &Zone::utc());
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
                tick = moved.map_or(next, |run| run.tick);
                if tick > ends.min(self.history.now()) {
                    break;
                }
                if tick >= begins {
                    let following = schedule.next(tick).unwrap();
                    let mut possible = self.without_a_job(tick, following, ends);
                    possible.extend((tick == begins).then_some(None));
                    ticks.entry(minute(tick)).or_default().extend(possible);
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
        let older = self
            .runs
            .iter()
            .filter(|run| run.tick < tick && run.created <= tick + SLACK);
        let busy_until = older
            .map(|run| run.end.map_or(Timestamp::MAX, |end| end.0))
            .max();
        // The deletion of a Job is dated when the exporter hears of it.
        let heard_late = self.runs.iter().filter(|run| run.tick < tick).any(|run| {
    matches!(run.end, Some((at, RunResult::Lost | RunResult::Replaced)) if self.known_by(at) > tick)
});
        let may_be_blocked =
            (busy_until >= Some(tick) || heard_late) && self.specs_in(tick, settled).any(forbids);
        let blocked = |until: Timestamp| {
            busy_until > Some(until) && self.specs_in(tick, settled).all(forbids)
        };
        let attempts = self.history.journal().rev().filter(|&(at, _)| at < closes);
        let refused = attempts
            .filter_map(|(_, happening)| match happening {
                Happening::Refused(_) => Some(true),
                Happening::Started(Some(_)) | Happening::Deleted => Some(false),
                _ => None,
            })
            .next()
            == Some(true);
        let may_be_refused = self.history.journal().any(|(at, happening)| {
            matches!(happening, Happening::Refused(_)) && (tick..=closes).contains(&at)
        });
        let unexplained = !blocked(tick) && (!refused || self.history.events_unreliable);
        [
            (MissReason::JobAlreadyActive, may_be_blocked),
            (
                MissReason::CreateFailed,
                (refused || may_be_refused) && !blocked(closes),
            ),
            (MissReason::NotAttempted, unexplained),
        ]
        .into_iter()
        .filter_map(|(reason, possible)| possible.then_some(reason))
        .collect()
    }

    /// The ticks that an edit may have started after they had settled.
    pub fn revived(&self) -> Vec<Timestamp> {
        let edited = |run: &&Run| {
            let mut specs = self.specs_in(run.tick, run.created);
            let terms = |spec: &CronJob| {
                (
                    spec.starting_deadline,
                    spec.schedule.clone(),
                    spec.time_zone.clone(),
                )
            };
            let first = specs.next().map(terms);
            specs.any(|spec| Some(terms(spec)) != first)
        };
        self.runs
            .iter()
            .filter(edited)
            .map(|run| minute(run.tick))
            .collect()
    }

    /// How many revived ticks were started after more ticks than the ledger keeps could have passed.
    pub fn long_after_edit(&self) -> u32 {
        let revived = self.revived();
        let long_after = |run: &&Run| {
            revived.contains(&minute(run.tick)) && run.created - run.tick >= 20 * MINUTE
        };
        self.runs.iter().filter(long_after).count() as u32
    }

    fn count(&self, counts: impl Fn(&Happening) -> bool) -> u32 {
        let since_start = self
            .history
            .journal()
            .filter(|&(at, _)| at >= self.history.started);
        since_start
            .filter(|(_, happening)| counts(happening))
            .count() as u32
    }

    fn ended(&self, result: RunResult) -> u32 {
        self.count(|happening| matches!(happening, Happening::Ended(_, it) if *it == result))
    }

    pub fn check_runs(&self, verdict: &Verdict) {
        let [succeeded, failed, replaced, lost] = verdict.counters.runs;
        assert_eq!(succeeded, self.ended(RunResult::Succeeded));
        assert_eq!(failed, self.ended(RunResult::Failed));
        let pod_failures = self.count(|happening| matches!(happening, Happening::PodFailed));
        assert_eq!(verdict.counters.pod_failures, pod_failures);

        // A deleted Job is booked once the watermark has passed it.
        let cut_short =
            |run: &&Run| matches!(run.end, Some((_, RunResult::Replaced | RunResult::Lost)));
        let is_recent = |run: &&Run| run.end.is_some_and(|(at, _)| at + SLACK > verdict.as_of);
        let recent = self.runs.iter().filter(cut_short).filter(is_recent).count() as u32;
        let deleted = self.ended(RunResult::Replaced) + self.ended(RunResult::Lost);
        assert_eq!(replaced + lost + recent, deleted);
        assert!(
            self.ended(RunResult::Replaced).abs_diff(replaced)
                <= recent + self.ambiguous_deletions()
        );

        let ends = self
            .history
            .journal()
            .filter_map(|(at, happening)| match *happening {
                Happening::Ended(tick, result) => Some((at, tick, result)),
                _ => None,
            });
        let ends = Vec::from_iter(ends);
        let success = ends
            .iter()
            .rfind(|end| end.2 == RunResult::Succeeded)
            .map(|end| end.0);
        let failed_since = ends
            .iter()
            .filter(|end| end.2 == RunResult::Failed && end.1.is_some());
        let streak = failed_since.filter(|end| Some(end.0) > success).count() as u32;
        assert_eq!(
            (verdict.last_success, verdict.consecutive_failures),
            (success, streak)
        );
    }

    /// A deletion names no cause. Only a new Job right after it tells Replace from a person.
    fn ambiguous_deletions(&self) -> u32 {
        let ambiguous = |run: &&Run| {
            let Some((at, result @ (RunResult::Replaced | RunResult::Lost))) = run.end else {
                return false;
            };
            let followed = self.runs.iter().any(|next| {
                next.tick > run.tick && (at..=self.known_by(at + SLACK)).contains(&next.created)
            });
            let overtaken = self
                .runs
                .iter()
                .any(|next| (run.created + 1..at).contains(&next.created));
            let replaces = |spec: &CronJob| spec.concurrency == Concurrency::Replace;
            let specs = || {
                self.specs_in(
                    at,
                    self.known_by(self.known_by(at).saturating_add(SLACK).min(1 << 40)),
                )
            };
            let refused = self.count(|happening| matches!(happening, Happening::Refused(_))) > 0;
            match result {
                RunResult::Replaced => !followed || !specs().all(replaces),
                _ => (followed || overtaken || refused) && specs().any(replaces),
            }
        };
        self.runs.iter().filter(ambiguous).count() as u32
    }

    pub fn check_nothing_false(&self, verdict: &Verdict) {
        let (ticks, revived) = (self.ticks(), self.revived());
        let may_be_missed = |tick: &Timestamp| {
            let mut possible = ticks.get(tick).into_iter().flatten();
            possible.any(|fate| matches!(fate, Some(Fate::Missed(_)))) || revived.contains(tick)
        };
        for (tick, entry) in &self.history.entries {
            let edited_since = self.specs.iter().any(|spec| spec.0 >= *tick);
            let is_true = match entry.fate {
                Fate::Started => ticks.get(tick) == Some(&vec![Some(Fate::Started)]),
                // With such evidence, ticks from before an unseen edit are shown, though not counted.
                Fate::Missed(MissReason::JobAlreadyActive | MissReason::CreateFailed)
                    if edited_since =>
                {
                    true
                }
                Fate::Missed(_) => may_be_missed(tick),
                Fate::Suspended => self
                    .specs_in(*tick, Timestamp::MAX)
                    .any(|spec| spec.suspend),
                _ => true,
            };
            assert!(
                is_true,
                "{tick}: {:?}, not {:?}",
                entry.fate,
                ticks.get(tick)
            );
            if let Some(result @ (RunResult::Succeeded | RunResult::Failed)) = entry.result {
                let mut runs = self.runs.iter().filter(|run| minute(run.tick) == *tick);
                assert!(
                    runs.any(|run| run.end.is_some_and(|end| end.1 == result)),
                    "{entry:?}"
                );
            }
        }
        let counters = &verdict.counters;
        let really_started =
            self.count(|happening| matches!(happening, Happening::Started(Some(_))));
        assert!(counters.started <= really_started);
        // Of the ticks before the exporter's start, only the last can still have been open.
        let open = ticks
            .range(..minute(self.history.started - SLACK))
            .next_back();
        let since_start = ticks.range(open.map_or(0, |(&tick, _)| tick)..);
        let missed = since_start.filter(|(tick, _)| may_be_missed(tick)).count() as u32;
        assert!(counters.missed.iter().sum::<u32>() <= missed);
        for result in [RunResult::Succeeded, RunResult::Failed] {
            assert!(counters.runs[result as usize] <= self.ended(result));
        }
        assert!(
            counters.runs.iter().sum::<u32>()
                <= self.count(|it| matches!(it, Happening::Ended(..)))
        );
        assert!(counters.pod_failures <= self.count(|it| matches!(it, Happening::PodFailed)));
    }
}
