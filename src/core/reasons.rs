//! The values of the `reason` and `result` labels.

use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum InvalidReason {
    Schedule,
    TimeZone,
    NeverFires,
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumString, VariantArray, EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum MissReason {
    JobAlreadyActive,
    CreateFailed,
    NotAttempted,
    Unobserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum StuckReason {
    ImagePull,
    ConfigError,
    HookFailed,
    Unschedulable,
    SchedulingGated,
    CrashLoop,
    PodCreateFailed,
    JobSuspended,
    Pending,
    SidecarRunning,
    Overrunning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum FailReason {
    OomKilled,
    Evicted,
    DeadlineExceeded,
    BackoffLimitExceeded,
    PodFailurePolicy,
    FailedIndexes,
    /// Its Job is Complete, in less than `min-duration`.
    TooShort,
    /// A deadline ended a run that was held up by this.
    #[strum(transparent)]
    Stuck(StuckReason),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum StaleReason {
    NeverSucceeded,
    NoRecentSuccess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumString, VariantArray, EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum RunResult {
    Succeeded,
    Failed,
    Replaced,
    Lost,
}

impl FailReason {
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|&reason| <&str>::from(reason) == name)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        use FailReason::*;
        let own = [
            OomKilled,
            Evicted,
            DeadlineExceeded,
            BackoffLimitExceeded,
            PodFailurePolicy,
            FailedIndexes,
            TooShort,
            Unknown,
        ];
        own.into_iter()
            .chain(StuckReason::VARIANTS.iter().copied().map(Stuck))
    }
}

/// What is behind `create_failed`. It is no label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CreateError {
    Unreachable,
    Refused,
}
