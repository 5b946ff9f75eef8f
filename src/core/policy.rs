//! What is asked of one CronJob: its annotation, else its Namespace's, else the flag, else the default.

use crate::core::annotations::Annotations;
use crate::core::schedule::Zone;
use crate::core::time::Seconds;

/// What the flags ask of every CronJob.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How long a tick may be due before it is late.
    pub grace: Seconds,
    /// How long a Job may have no working Pod.
    pub pod_start_grace: Seconds,
    /// The zone of CronJobs without `timeZone`. Without it, the zone is inferred.
    pub controller_zone: Option<Zone>,
    /// Stands for `--selector` and `--namespaces-denylist`. Empty if nothing is left out.
    pub filter: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            grace: 60,
            pod_start_grace: 300,
            controller_zone: None,
            filter: String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub grace: Seconds,
    pub start_grace: StartGrace,
    /// A success with less work than this is a failure.
    pub min_duration: Seconds,
    pub max_duration: Option<Seconds>,
    pub max_success_age: Option<Seconds>,
    /// Failures in a row that make a CronJob failing.
    pub failure_threshold: u32,
    pub ignore: bool,
}

/// How long a Job may have no working Pod.
#[derive(Clone, Copy, Debug)]
pub enum StartGrace {
    /// The flag's, which a wait for a node or a volume may outlast.
    AtLeast(Seconds),
    /// The CronJob's own.
    Exactly(Seconds),
}

impl Policy {
    pub fn resolve(own: &Annotations, settings: &Settings) -> Self {
        let common = StartGrace::AtLeast(settings.pod_start_grace);
        Self {
            grace: own.grace.unwrap_or(settings.grace),
            start_grace: own.pod_start_grace.map_or(common, StartGrace::Exactly),
            min_duration: own.min_duration.unwrap_or(0),
            max_duration: own.max_duration,
            max_success_age: own.max_success_age,
            failure_threshold: own.failure_threshold.unwrap_or(1),
            ignore: own.ignore,
        }
    }
}
