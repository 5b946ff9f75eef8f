//! What a later watermark would hold against a CronJob, so that it can be confirmed first.

use std::collections::BTreeSet;

use super::judge::Judge;
use crate::core::facts::Id;
use crate::core::record::Fate;
use crate::core::time::{SLACK, Timestamp, minute};
use crate::core::verdict::Problem;

/// The objects whose being unchanged is about to count.
#[derive(Debug, Default)]
pub struct Suspects {
    pub cronjobs: BTreeSet<Id>,
    /// Their unfinished Jobs.
    pub jobs: BTreeSet<Id>,
    /// Jobs that a CronJob's status tells of, and the Job view has not shown.
    pub unseen_jobs: BTreeSet<Id>,
}

impl Suspects {
    /// Takes one CronJob as it is judged now, and as it would be if nothing changed until `later`.
    pub(crate) fn examine(&mut self, current: &Judge, later: &Judge) {
        if current.ledger.specs.deleted.is_some() {
            return;
        }
        let id = &current.ledger.cronjob().id;
        let job = |name: &str| Id::new(&id.namespace, name);
        // The controller has had the time to act on it, as it had not before.
        let turns_overdue = |tick: Timestamp| {
            (current.moment.watermark + 1..=later.moment.watermark).contains(&(tick + SLACK))
        };
        let last_start = current.record().history.starts().next_back();
        if let Some(start) =
            last_start.filter(|it| it.time(it.job_created).is_none() && turns_overdue(it.at))
        {
            self.unseen_jobs
                .insert(job(&format!("{}-{}", id.name, minute(start.at))));
        }
        if later.would_charge_a_tick(turns_overdue) || later.has_a_problem_unlike(current) {
            self.cronjobs.insert(id.clone());
            self.jobs
                .extend(current.active_runs().map(|run| job(&run.job.name)));
        }
    }
}

impl Judge<'_> {
    /// Whether a tick would begin to count as lateness, or be settled as missed.
    fn would_charge_a_tick(&self, turns_overdue: impl Fn(Timestamp) -> bool) -> bool {
        let closed_by = || self.moment.watermark - SLACK - self.ledger.zone_margin(self.moment);
        let ticks = self.ledger.open_ticks(self.moment);
        let mut unmet = ticks.filter(|(_, fate)| matches!(fate, Fate::Missed(_)));
        unmet.any(|(due, _)| turns_overdue(due.at) || due.closes <= closed_by())
    }

    pub(super) fn current_problems(&self) -> Vec<Problem> {
        let held_back = self
            .oldest_unmet()
            .and_then(|tick| Some((tick, self.blocker()?)));
        self.problems(held_back, self.success_deadline())
    }

    fn has_a_problem_unlike(&self, other: &Judge) -> bool {
        let problems = self.current_problems();
        !problems.is_empty() && {
            let known = other.current_problems();
            (problems.iter()).any(|new| known.iter().all(|old| old.cause != new.cause))
        }
    }
}
