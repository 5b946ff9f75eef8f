//! What attention needs to know of one CronJob.

use std::sync::Arc;

use crate::core::annotations::Importance;
use crate::core::facts::CronJob;
use crate::core::reasons::{FailReason, MissReason};
use crate::core::risk::Risk;
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Problem};

#[derive(Clone, Debug)]
pub struct Trouble {
    pub cronjob: Arc<CronJob>,
    pub as_of: Timestamp,
    pub problems: Vec<Problem>,
    /// An error that is still within its grace. It raises nothing, but is evidence of a shared cause.
    pub sign: Option<Cause>,
    /// One that warns, for a CronJob of high importance.
    pub risk: Option<Risk>,
    pub suspended_since: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    pub onset: Onset,
    pub sees_events: bool,
}

/// The cause arose between these two.
#[derive(Clone, Copy, Debug)]
pub struct Onset {
    /// The start of the last success or, if later, a change of the template that may be to blame.
    pub fine_until: Timestamp,
    /// The first tick that came to nothing.
    pub began: Timestamp,
}

impl Trouble {
    pub(super) fn importance(&self) -> Importance {
        self.cronjob.annotations.importance.unwrap_or_default()
    }

    pub(super) fn is_ailing(&self) -> bool {
        !self.problems.is_empty() || self.sign.is_some()
    }

    /// Without their effects, root first.
    pub(super) fn causes(&self) -> impl Iterator<Item = Cause> {
        let problems = self.problems.iter().map(|problem| problem.cause);
        problems.chain(self.sign).filter_map(shared_form)
    }
}

/// The same whichever problem it has led to so far. `None` for a mere effect of another.
pub fn shared_form(cause: Cause) -> Option<Cause> {
    match cause {
        Cause::Late(reason) => shared_form(Cause::Missed(reason)),
        Cause::Failing(FailReason::Stuck(reason)) => Some(Cause::Stuck(reason)),
        Cause::Blocked | Cause::Missed(MissReason::JobAlreadyActive) | Cause::Stale(_) => None,
        _ => Some(cause),
    }
}
