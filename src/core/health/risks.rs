//! Settings and trends that work today and will lose a run some day.

use strum::VariantArray;

use super::judge::Judge;
use crate::core::facts::Concurrency;
use crate::core::risk::Risk;
use crate::core::time::Seconds;

/// Under load the controller needs some seconds to reach a tick.
const SAFE_STARTING_DEADLINE: Seconds = 10;
const RECENT_RUNS: usize = 10;

impl Judge<'_> {
    pub(super) fn risks(&self) -> Vec<Risk> {
        let risks = Risk::VARIANTS.iter().copied();
        let ignored = self
            .ledger
            .cronjob()
            .annotations
            .ignored_risks
            .unwrap_or_default();
        risks
            .filter(|&risk| self.runs_risk(risk) && !ignored.has(risk))
            .collect()
    }

    fn runs_risk(&self, risk: Risk) -> bool {
        let (spec, record) = (&self.ledger.specs.current, self.record());
        let cronjob = &spec.cronjob;
        let deadline = cronjob
            .active_deadline
            .into_iter()
            .chain(cronjob.pod_deadline)
            .min();
        let slips = || Some(spec.schedule()?.slips()).filter(|_| !self.never_fires());
        match risk {
            Risk::NoActiveDeadline => {
                cronjob.concurrency != Concurrency::Replace && deadline.is_none()
            }
            Risk::StartingDeadlineTooShort => {
                cronjob.effective_deadline().is_some_and(|deadline| {
                    deadline < SAFE_STARTING_DEADLINE.max(spec.period().unwrap_or(0))
                })
            }
            Risk::SlowerThanSchedule => {
                let starts = record.history.starts().rev();
                let ended = starts.filter(|run| run.time(run.ended).is_some());
                let (runs, slow) = ended.take(RECENT_RUNS).fold((0, 0), |(runs, slow), run| {
                    (runs + 1, slow + u32::from(run.overran))
                });
                slow >= 2 && 2 * slow > runs
            }
            Risk::DstSkip => self.forecast.clock_changes.skip.is_some(),
            Risk::DstRepeat => self.forecast.clock_changes.repeat.is_some(),
            Risk::ZoneMismatch => self.forecast.zone_mismatch,
            Risk::BadAnnotation => cronjob.annotations.bad,
            Risk::NeverFires => self.never_fires() && self.is_paused(),
            Risk::NearDeadline => deadline.is_some_and(|deadline| record.lengths.near(deadline)),
            // With a `min-duration`, the user has said what is too short.
            Risk::UnusuallyShort => {
                cronjob.annotations.min_duration.is_none() && record.lengths.collapsed()
            }
            Risk::EveryMinute => slips().is_some_and(|it| it.every_minute),
            Risk::EitherDay => slips().is_some_and(|it| it.either_day),
            Risk::StepTooLarge => slips().is_some_and(|it| it.step_too_large),
        }
    }
}
