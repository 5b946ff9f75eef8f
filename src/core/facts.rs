//! The few facts that the core keeps of each Kubernetes object.

use std::hash::{DefaultHasher, Hasher};

use compact_str::CompactString;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::core::annotations::{Annotations, Importance};
use crate::core::reasons::{FailReason, StuckReason};
use crate::core::time::{Seconds, Timestamp};

/// A time in an object that lies further ahead is not believed: it would silence every problem until then.
pub const MOST_SKEW: Seconds = 3600;
/// A container in a crash loop has recovered once it stays up this long.
pub const CRASH_LOOP_RECOVERY: Seconds = 60;

/// A hash of an object's UID: only its identity matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid(pub u64);

impl Uid {
    pub fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(text.as_bytes());
        Self(hasher.finish())
    }
}

/// A CronJob's namespace and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub namespace: CompactString,
    pub name: CompactString,
}

impl Id {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    CronJobs,
    Jobs,
    Events,
    Pods,
    Namespaces,
}

impl Resource {
    /// Verdicts go on without it.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Events | Self::Pods | Self::Namespaces)
    }
}

#[derive(Clone, Debug)]
pub enum Object {
    CronJob(Box<CronJob>),
    /// A Job, and the CronJob that owns it if one does.
    Job(Option<Id>, Job),
    /// In a list: finished Jobs that are as the fleet holds them.
    SameJobs(Vec<Uid>),
    Pod(Pod),
    /// An Event on a CronJob, and when it last occurred.
    CronJobEvent(Id, EventReason, Timestamp),
    /// A FailedCreate Event on a CronJob whose request got no answer from a working API server.
    ApiUnreachable(Id, Timestamp),
    /// A FailedCreate Event on a Job, and when it last occurred.
    PodRefused(Uid, Timestamp),
    /// An Event that tells of the failure of a Job which is named after this CronJob.
    JobFailed(Id, FailedJob),
    Namespace(CompactString, Box<Markings>),
}

impl Object {
    /// Pods and their refusals are known only by their Job.
    pub fn namespace(&self) -> Option<&str> {
        match self {
            Self::CronJob(cronjob) => Some(&cronjob.id.namespace),
            Self::Job(Some(id), _)
            | Self::CronJobEvent(id, ..)
            | Self::ApiUnreachable(id, _)
            | Self::JobFailed(id, _) => Some(&id.namespace),
            Self::Namespace(name, _) => Some(name),
            Self::Job(None, _) | Self::SameJobs(_) | Self::Pod(_) | Self::PodRefused(..) => None,
        }
    }
}

/// The allow-listed labels: key and value.
pub type AllowedLabels = Vec<(CompactString, CompactString)>;

/// What a CronJob or a Namespace says to this exporter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markings {
    pub annotations: Annotations,
    pub labels: AllowedLabels,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailedJob {
    pub tick: Timestamp,
    pub at: Timestamp,
    pub reason: FailReason,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
pub enum Concurrency {
    #[default]
    Allow,
    Forbid,
    Replace,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CronJob {
    pub id: Id,
    pub uid: Uid,
    pub created: Timestamp,
    pub generation: i64,
    /// When it was deleted, if a finalizer holds it. The controller starts nothing more.
    pub terminating: Option<Timestamp>,
    pub schedule: CompactString,
    pub time_zone: Option<CompactString>,
    pub suspend: bool,
    /// By managedFields, the schedule, zone and suspend last changed no later than this.
    pub timing_written: Option<Timestamp>,
    pub concurrency: Concurrency,
    pub starting_deadline: Option<Seconds>,
    pub active_deadline: Option<Seconds>,
    /// `activeDeadlineSeconds` of the Pod template, which ends one attempt.
    pub pod_deadline: Option<Seconds>,
    /// `ttlSecondsAfterFinished` of the Job template.
    pub ttl: Option<Seconds>,
    pub successes_kept: u32,
    pub failures_kept: u32,
    pub last_schedule: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    /// The Jobs of `status.active`.
    pub active: Vec<(Uid, CompactString)>,
    /// By managedFields, the Job template last changed no later than this.
    pub template_written: Option<Timestamp>,
    /// These two include what it inherits from its Namespace.
    pub annotations: Annotations,
    pub labels: AllowedLabels,
    /// The same without that, if it inherits anything.
    pub own: Option<Box<Markings>>,
}

impl CronJob {
    /// Fills the gaps in its own annotations and labels, in place of what it inherited before.
    pub fn inherit(&mut self, namespace: Option<&Markings>) {
        if let Some(own) = self.own.take() {
            (self.annotations, self.labels) = (own.annotations, own.labels);
        }
        if let Some(namespace) = namespace {
            let own = Markings {
                annotations: self.annotations.clone(),
                labels: self.labels.clone(),
            };
            self.annotations = own.annotations.or(&namespace.annotations);
            let is_gap = |key: &str| own.labels.iter().all(|it| it.0 != key);
            (self.labels).extend(namespace.labels.iter().filter(|it| is_gap(&it.0)).cloned());
            self.own = Some(Box::new(own));
        }
        self.labels.sort_unstable();
    }

    /// Whether its deletion, or a suspension that lasts, is a problem.
    pub fn is_vital(&self) -> bool {
        self.annotations.importance == Some(Importance::High) && !self.annotations.ignore
    }

    /// The instant that the controller chains its ticks from.
    pub fn anchor(&self) -> Timestamp {
        self.last_schedule.unwrap_or(self.created)
    }

    /// The starting deadline as the controller sees it. It counts nanoseconds in 64 bits, so a
    /// huge value wraps, and a negative result lets nothing start.
    pub fn effective_deadline(&self) -> Option<Seconds> {
        const NANOS: i64 = 1_000_000_000;
        self.starting_deadline
            .map(|seconds| (seconds.wrapping_mul(NANOS) / NANOS).max(0))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub uid: Uid,
    /// The UID of the CronJob that owns it.
    pub owner: Uid,
    pub name: CompactString,
    pub created: Timestamp,
    /// The tick that it was created for. A manual run has none.
    pub tick: Option<Timestamp>,
    /// Its tick is written with an offset, so its CronJob had a `timeZone` then.
    pub zoned: bool,
    /// `startTime`, which each resume resets, or else the creation.
    pub started: Timestamp,
    /// By its spec, or by a Suspended condition that the Job controller has yet to clear.
    pub suspended: bool,
    /// Another controller runs it (`managedBy`), so its Pods may be in another cluster.
    pub managed_elsewhere: bool,
    pub active_pods: u32,
    pub ready_pods: u32,
    pub succeeded_pods: u32,
    pub failed_pods: u32,
    /// From its Complete or Failed condition.
    pub end: Option<End>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    pub at: Timestamp,
    /// Why it failed. `None` is a success.
    pub failure: Option<FailReason>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub uid: Uid,
    pub job: Uid,
    /// Its phase is Succeeded or Failed.
    pub finished: bool,
    /// When it was created or, later, given a node.
    pub placed: Timestamp,
    /// The earliest start of a container that the status still shows. Native sidecars count nowhere.
    pub first_running: Option<Timestamp>,
    /// When it would have begun, had its containers followed each other with no wait.
    pub work_began: Option<Timestamp>,
    /// The earliest start of a container that runs now, init containers included, unless a main
    /// container has yet to start beside it. While some are in a crash loop, only those count.
    pub running_since: Option<Timestamp>,
    /// The end of its grace period, once it is being deleted.
    pub killed_by: Option<Timestamp>,
    /// The newest end of a container.
    pub last_exit: Option<Timestamp>,
    /// When one of its main containers ended for good while another still runs.
    pub partly_done: Option<Timestamp>,
    /// What its status names as keeping it from its work.
    pub hindrance: Option<StuckReason>,
    /// The container that it waits for, where one stands out.
    pub held_by: Option<CompactString>,
    /// Since when a container has done nothing but crash and back off.
    pub crashing_since: Option<Timestamp>,
    /// When it or a container last failed, with `Unknown` for a plain error.
    pub failure: Option<(Timestamp, FailReason)>,
    /// It was evicted for no use of its own: by a drain, a preemption or the loss of its node.
    pub displaced: bool,
}

/// The Events on a CronJob that say something about its ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
pub enum EventReason {
    JobAlreadyActive,
    FailedCreate,
    MissSchedule,
    TooManyMissedTimes,
    #[strum(
        to_string = "UnparseableSchedule",
        serialize = "UnParseableCronJobSchedule"
    )]
    UnparseableSchedule,
    InvalidSchedule,
    UnknownTimeZone,
}
