//! When a CronJob's trouble, or its suspension, began.

use super::judge::Judge;
use crate::core::attention::Onset;
use crate::core::reasons::RunResult;
use crate::core::record::{Fate, Occurrence, Outcome};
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

    pub(super) fn onset(&self, problems: &[Problem]) -> Onset {
        let (spec, record) = (&self.ledger.specs.current, self.record());
        let success = record.outcomes.last_success();
        let fine = success.unwrap_or(self.ledger.specs.born);
        // The cluster keeps only the newest of the failures that came before the record.
        let unrecorded = (fine < record.archive.began).then(|| spec.first_tick_after(fine));
        let open = self.oldest_unmet().filter(|&tick| tick > fine);
        let began = [
            self.troubled_since(problems),
            record.owed(),
            open,
            unrecorded.flatten(),
        ];
        let began = began
            .into_iter()
            .flatten()
            .fold(self.moment.watermark, Timestamp::min);
        // A run that ends well may have begun before the cause arose.
        let is_last_success = |row: &&Occurrence| {
            row.result == Some(RunResult::Succeeded) && row.time(row.ended) >= success
        };
        let started = record.history.rows().iter().rfind(is_last_success);
        let edited = spec.cronjob.template_written.filter(|&at| at <= began);
        let fine = started.map_or(fine, Occurrence::start_line);
        Onset {
            fine_until: fine.max(edited.unwrap_or(fine)).min(began),
            began,
        }
    }

    /// The first tick since the last success that a suspension has taken.
    pub(super) fn first_suspended_tick(&self) -> Option<Timestamp> {
        let (spec, record) = (&self.ledger.specs.current, self.record());
        let success = record.outcomes.last_success();
        let exceptions = record.archive.exceptions.iter();
        let archived = (exceptions.take_while(|_| record.history.forgotten > success))
            .filter(|it| it.outcome == Outcome::Suspended && Some(it.last.into()) > success)
            .filter_map(|it| match Timestamp::from(it.first) {
                first if Some(first) > success => Some(first),
                _ => spec.first_tick_after(success?),
            });
        let rows = record
            .history
            .after(success.unwrap_or(Timestamp::MIN))
            .iter();
        let recent = rows
            .filter(|row| row.fate == Fate::Suspended)
            .map(|row| row.at);
        let current = self
            .suspended_since()
            .map(|since| (since - 1).max(success.unwrap_or(0)));
        let current = current.and_then(|after| spec.first_tick_after(after));
        archived.chain(recent).chain(current).min()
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
