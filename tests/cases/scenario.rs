//! The words that a story is told in.

use std::ops::{Deref, DerefMut};

use chrono::{DateTime, Datelike, NaiveDateTime, NaiveTime, Timelike, Weekday};
pub use cronjob_exporter::core::facts::{CronJob, Id, Resource};
pub use cronjob_exporter::core::fleet::{Fleet, Update};
pub use cronjob_exporter::core::policy::Settings;
pub use cronjob_exporter::core::reasons::*;
pub use cronjob_exporter::core::record::{Counters, Fate};
pub use cronjob_exporter::core::risk::Risk;
pub use cronjob_exporter::core::time::{Seconds, Timestamp};
pub use cronjob_exporter::core::verdict::*;
pub use cronjob_exporter::simulator::{Cluster, Manifest, Simulator, Work};

pub const MINUTE: Seconds = 60;
pub const HOUR: Seconds = 60 * MINUTE;
pub const DAY: Seconds = 24 * HOUR;
pub const HOURLY: &str = "0 * * * *";
pub const NIGHTLY: &str = "0 2 * * *";

pub const HEALTHY: &str = "";
pub const FAILING: &str = "failing:backoff_limit_exceeded";
pub const STALE: &str = "stale:no_recent_success";
pub const BLOCKED: &str = "blocked:job_already_active";

/// The CronJob that a story is about.
pub fn it() -> Id {
    Id::new("default", "report")
}

pub fn cron(schedule: &str) -> Manifest {
    Manifest::new(it(), schedule)
}

/// A date and time, or the first `10:00`, `10:00:30` or `Tue 10:00` at or after `from`.
pub fn time(text: &str, from: Timestamp) -> Timestamp {
    if let Ok(full) = NaiveDateTime::parse_from_str(text, "%F %R") {
        return full.and_utc().timestamp();
    }
    let (day, clock) = text.split_once(' ').unwrap_or(("", text));
    let seconds = clock
        .parse::<NaiveTime>()
        .unwrap()
        .num_seconds_from_midnight();
    let first = from + (Seconds::from(seconds) - from).rem_euclid(DAY);
    let weekday = |at: Timestamp| DateTime::from_timestamp(at, 0).unwrap().weekday();
    let fits = |&at: &Timestamp| day.is_empty() || day.parse::<Weekday>().unwrap() == weekday(at);
    (0..7).map(|days| first + days * DAY).find(fits).unwrap()
}

/// As `problem:reason`, set apart by spaces.
pub fn problems(verdict: &Verdict) -> String {
    let word = |one: &Problem| format!("{}:{}", one.cause.problem(), one.cause.reason());
    Vec::from_iter(verdict.problems.iter().map(word)).join(" ")
}

/// A cluster and an exporter. It stands for the cluster where a story acts on that.
pub struct Scenario {
    pub simulator: Simulator,
    pub fleet: Fleet,
    pub settings: Settings,
}

impl Scenario {
    /// The CronJob is created at `start`, in a week of January, with the exporter running.
    pub fn new(start: &str, manifest: Manifest) -> Self {
        Self::prepared(start, manifest, |_| ())
    }

    pub fn prepared(start: &str, manifest: Manifest, prepare: impl FnOnce(&mut Self)) -> Self {
        let start = time(start, time("2027-01-04 00:00", 0));
        let mut scenario = Self {
            simulator: Simulator::new(start - MINUTE, 1),
            fleet: Fleet::new(Settings::default(), 1),
            settings: Settings::default(),
        };
        prepare(&mut scenario);
        scenario.fleet = Fleet::new(scenario.settings.clone(), 1);
        scenario.play(start, |_| ());
        scenario.create(manifest);
        scenario.play(start, |_| ());
        scenario
    }

    /// `check` sees the scenario after every update.
    pub fn play(&mut self, until: Timestamp, mut check: impl FnMut(&Self)) {
        while let Some(update) = self.simulator.next_update(until) {
            self.fleet.apply(0, update, self.simulator.cluster.now);
            check(self);
        }
    }

    pub fn until(&mut self, then: &str) -> &mut Self {
        self.play(self.time(then), |_| ());
        self
    }

    pub fn pass(&mut self, length: Seconds) -> &mut Self {
        self.play(self.now + length, |_| ());
        self
    }

    /// The problems are these at every instant until then.
    #[track_caller]
    pub fn stays(&mut self, expected: &str, until: &str) -> &mut Self {
        self.is(expected).becomes(expected, until)
    }

    /// The problems change to these by then, in one step.
    #[track_caller]
    pub fn becomes(&mut self, expected: &str, by: &str) -> &mut Self {
        let (mut allowed, mut wrong) = (problems(&self.verdict()), None);
        self.play(self.time(by), |scenario| {
            match scenario.verdict_of(&it()).as_ref().map(problems) {
                Some(found) if found == expected => allowed = found,
                Some(found) if found != allowed => {
                    _ = wrong.get_or_insert((scenario.clock(), found))
                }
                _ => {}
            }
        });
        assert_eq!(wrong, None, "on the way to {expected:?}");
        self.is(expected)
    }

    #[track_caller]
    pub fn is(&mut self, expected: &str) -> &mut Self {
        assert_eq!(problems(&self.verdict()), expected, "at {}", self.clock());
        self
    }

    pub fn work(&mut self, work: Work) -> &mut Self {
        self.set_work(&it(), work);
        self
    }

    pub fn apply(&mut self, change: impl FnOnce(&mut CronJob)) -> &mut Self {
        self.edit(&it(), change);
        self
    }

    pub fn restart(&mut self) -> &mut Self {
        self.fleet = Fleet::new(self.settings.clone(), 1);
        self.relist()
    }

    pub fn go_blind(&mut self) -> &mut Self {
        self.simulator
            .watches()
            .for_each(|watch| watch.stalled = true);
        self
    }

    pub fn relist(&mut self) -> &mut Self {
        for watch in self.simulator.watches() {
            watch.lose_place();
            watch.stalled = false;
        }
        self.play(self.now, |_| ());
        self
    }

    pub fn verdict_of(&self, id: &Id) -> Option<Verdict> {
        Some(self.fleet.cronjob(id, self.now)?.verdict())
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict_of(&it()).expect("the CronJob has a verdict")
    }

    pub fn allowance(&self) -> Seconds {
        self.fleet
            .cronjob(&it(), self.now)
            .unwrap()
            .story()
            .allowance
    }

    pub fn started(&self) -> u32 {
        self.verdict().counters.started
    }

    pub fn missed(&self) -> u32 {
        self.verdict().counters.missed.iter().sum()
    }

    pub fn missed_as(&self, reason: MissReason) -> u32 {
        self.verdict().counters.missed[reason as usize]
    }

    pub fn runs(&self, result: RunResult) -> u32 {
        self.verdict().counters.runs[result as usize]
    }

    pub fn risks(&self, risk: Risk) -> bool {
        self.verdict().risks.contains(&risk)
    }

    pub fn time(&self, text: &str) -> Timestamp {
        time(text, self.now)
    }

    fn clock(&self) -> String {
        let now = DateTime::from_timestamp(self.now, 0).unwrap();
        format!("{} {}", now.weekday(), now.naive_utc())
    }
}

impl Deref for Scenario {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.simulator.cluster
    }
}

impl DerefMut for Scenario {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.simulator.cluster
    }
}
