//! What advice rests on, beyond a problem's cause.

use super::judge::Judge;
use crate::core::ledger::Run;
use crate::core::reasons::FailReason;
use crate::core::verdict::{Cause, Clues, FailedPod, Problem};

impl Judge<'_> {
    pub(super) fn clues(&self, problems: &[Problem]) -> Clues {
        let mut clues = Clues::default();
        for problem in problems {
            let is_named = |run: &&Run| Some(&run.job.name) == problem.job.as_ref();
            let run =
                || (self.ledger.evidence.runs()).find(|run| is_named(run) && run.gone.is_none());
            match problem.cause {
                Cause::Stuck(_) => {
                    let pods = || run().into_iter().flat_map(|run| run.pods.live.values());
                    clues.stuck_jobs = self.stuck_runs().count() as u32;
                    clues.stuck_has_pod = pods().next().is_some();
                    clues.held_by = pods().find_map(|pod| pod.held_by.clone());
                }
                Cause::Failing(reason) => clues.failed_pod = self.failed_pod(run(), reason),
                Cause::Missed(_) | Cause::Late(_) => {
                    clues.create_error = self.ledger.evidence.create_error();
                }
                _ => {}
            }
        }
        clues
    }

    fn failed_pod(&self, run: Option<&Run>, reason: FailReason) -> FailedPod {
        match run.map(|run| &run.pods) {
            None => FailedPod::GoneWithJob,
            Some(pods) if pods.displaced => FailedPod::Displaced,
            Some(_) if !self.sees_pods || reason == FailReason::TooShort => FailedPod::Unknown,
            Some(pods) if pods.has_failed_pod() => FailedPod::Kept,
            Some(_) => FailedPod::Gone,
        }
    }
}
