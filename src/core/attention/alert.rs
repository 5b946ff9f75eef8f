//! The alerts, and how long each waits and lasts.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::core::reasons::MissReason;
use crate::core::time::{DAY, MINUTE, Seconds};
use crate::core::verdict::Cause;

pub const LONG_SUSPENSION: Seconds = 7 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

impl Severity {
    /// How long an alert outlasts its problem, so that one which comes and goes is told once.
    pub(super) fn hold(self) -> Seconds {
        match self {
            Self::Critical => 5 * MINUTE,
            _ => 10 * MINUTE,
        }
    }
}

/// An alert's name, after `CronJob`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumString, VariantArray)]
pub enum AlertKind {
    Deleted,
    Invalid,
    Stuck,
    Blocked,
    MissedSchedule,
    Late,
    Failing,
    StaleSuccess,
    AtRisk,
    Suspended,
    SharedCause,
    ControllerStalled,
}

impl AlertKind {
    pub fn of(cause: Cause) -> Self {
        match cause {
            Cause::Deleted => Self::Deleted,
            Cause::Invalid(_) => Self::Invalid,
            Cause::Stuck(_) => Self::Stuck,
            Cause::Blocked => Self::Blocked,
            Cause::Missed(_) => Self::MissedSchedule,
            Cause::Late(_) => Self::Late,
            Cause::Failing(_) => Self::Failing,
            Cause::Stale(_) => Self::StaleSuccess,
        }
    }

    /// The `problem` label.
    pub fn problem(self) -> Option<&'static str> {
        Some(match self {
            Self::Deleted => "deleted",
            Self::Invalid => "invalid",
            Self::Stuck => "stuck",
            Self::Blocked => "blocked",
            Self::MissedSchedule => "missed",
            Self::Late => "late",
            Self::Failing => "failing",
            Self::StaleSuccess => "stale",
            Self::AtRisk | Self::Suspended | Self::SharedCause | Self::ControllerStalled => {
                return None;
            }
        })
    }

    /// How long a problem holds before anybody hears of it.
    pub fn wait(cause: Cause) -> Seconds {
        match cause {
            _ if is_behind_a_run(cause) => 30 * MINUTE,
            // A deploy may create it again.
            Cause::Deleted => 10 * MINUTE,
            // These two have had a grace already.
            Cause::Stuck(_) | Cause::Stale(_) => 2 * MINUTE,
            _ => 5 * MINUTE,
        }
    }
}

/// That is the daily life of a CronJob which is slower than its schedule.
pub(super) fn is_behind_a_run(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::Blocked | Cause::Missed(MissReason::JobAlreadyActive)
    )
}
