//! What attention is told of each CronJob.

use std::sync::Arc;

use super::judge::Judge;
use crate::core::attention::{Survey, Trouble};
use crate::core::ledger::Run;
use crate::core::reasons::{MissReason, StuckReason};
use crate::core::risk::Risk;
use crate::core::verdict::Cause;

impl<'a> Judge<'a> {
    pub(crate) fn add_to(&self, survey: &mut Survey<'a>) {
        let cronjob = self.ledger.cronjob();
        survey.cronjobs.push(cronjob);
        if let Some(start) = self.record().history.starts().next_back() {
            let created = start.time(start.job_created).unwrap_or(start.at);
            survey.last_tick = survey.last_tick.max(Some(start.at));
            survey.last_start = survey.last_start.max(Some(created));
        }
        let (problems, sign, risk) = (self.current_problems(), self.sign(), self.warning_risk());
        let suspended_since = self.suspended_since();
        if !problems.is_empty() || sign.is_some() || risk.is_some() || suspended_since.is_some() {
            survey.troubles.push(Trouble {
                cronjob: Arc::clone(cronjob),
                as_of: self.moment.watermark,
                onset: self.onset(&problems),
                problems,
                sees_events: self.moment.sees_events,
                sign,
                risk,
                suspended_since,
                last_success: self.record().outcomes.last_success(),
            });
        }
    }

    /// Only an error counts: many Pods wait for a node at the top of each hour.
    fn sign(&self) -> Option<Cause> {
        use StuckReason::{ConfigError, ImagePull, PodCreateFailed};
        let of_run = |run: &Run| {
            let mut hindrances = run.pods.live.values().filter_map(|pod| pod.hindrance);
            let has_had_a_pod = run.had_pod.is_some() || run.job.active_pods > 0;
            let refused = run.pods.refused.filter(|_| !has_had_a_pod);
            (hindrances.find(|it| matches!(it, ImagePull | ConfigError)))
                .or(refused.map(|_| PodCreateFailed))
        };
        let refused = || {
            let (_, reason) = self.unmet().next().filter(|_| !self.is_paused())?;
            (reason == MissReason::CreateFailed).then_some(Cause::Late(reason))
        };
        let held_up = self.active_runs().find_map(of_run).map(Cause::Stuck);
        held_up.or_else(refused).filter(|_| !self.policy.ignore)
    }

    fn warning_risk(&self) -> Option<Risk> {
        let is_in_use = !self.is_paused() && self.ledger.specs.deleted.is_none();
        let risks = (self.ledger.cronjob().is_vital() && is_in_use).then(|| self.risks())?;
        (risks.into_iter()).find(|it| matches!(it, Risk::NearDeadline | Risk::UnusuallyShort))
    }
}
