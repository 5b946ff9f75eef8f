//! When a CronJob's trouble, or its suspension, began.

use super::judge::Judge;
use crate::core::record::{Fate, Outcome};
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Problem};

impl Judge<'_> {
    pub(super) fn troubled_since(&self, problems: &[Problem]) -> Option<Timestamp> {
        let began = |problem: &Problem| match problem.cause {
            // The first run or miss that no success has followed.
            Cause::Failing(_) | Cause::Stale(_) => {
                (self.record().owed()).map_or(problem.since, |owed| owed.min(problem.since))
            }
            _ => problem.since,
        };
        problems.iter().map(began).min()
    }

    /// Any write by the same manager moves the time in managedFields, so the first tick that
    /// nothing else kept from starting may be the better witness.
    pub(super) fn suspended_since(&self) -> Option<Timestamp> {
        let (spec, record) = (&self.ledger.specs.current, self.record());
        let is_of_interest =
            spec.cronjob.suspend && !self.policy.ignore && self.ledger.specs.deleted.is_none();
        let started = spec.cronjob.last_schedule.filter(|_| is_of_interest)?;
        let rows = record.history.rows().iter();
        let missed = rows.filter(|row| matches!(row.fate, Fate::Missed(_)));
        let exceptions = record.archive.exceptions.iter();
        let archived = exceptions.filter(|it| matches!(it.outcome, Outcome::Missed(_)));
        let owed = (missed.map(|row| row.at))
            .chain(archived.map(|it| it.last.into()))
            .fold(started, Timestamp::max);
        let skipped = spec.first_tick_after(owed);
        let skipped = skipped.filter(|_| self.active_runs().next().is_none());
        Some(
            skipped
                .map_or(spec.since, |tick| tick.min(spec.since))
                .max(started),
        )
    }
}
