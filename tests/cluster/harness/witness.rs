//! What the metrics of an every-minute CronJob must be, worked out from the Jobs that were really
//! created and with none of the exporter's code.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Exporter, Namespace, Scrape, has_condition, now, seconds, wait_for};

/// Verdicts may trail the clock by this many seconds.
const WATERMARK_LAG: i64 = 15;

/// The first tick of an every-minute schedule after an instant.
pub fn minute_after(instant: i64) -> i64 {
    (instant / 60 + 1) * 60
}

pub fn tick_of(job: &Value) -> i64 {
    seconds(&job["metadata"]["annotations"]["batch.kubernetes.io/cronjob-scheduled-timestamp"])
}

pub fn created(object: &Value) -> i64 {
    seconds(&object["metadata"]["creationTimestamp"])
}

#[derive(Debug, PartialEq)]
pub struct Account {
    pub started: i64,
    pub missed: i64,
    pub missed_since_last_start: i64,
    pub lateness: i64,
    pub last_tick: Option<i64>,
    pub start_delay: Option<i64>,
    pub already_active: bool,
    pub blocking_job: Option<String>,
    pub active: i64,
    pub succeeded: i64,
    pub failed: i64,
    /// Deleted before their end.
    pub cut_short: i64,
}

impl Account {
    fn scraped(scrape: &Scrape, name: &str) -> Option<Self> {
        let value = |metric| scrape.of(name, metric);
        let runs = |result| scrape.labelled(name, "cronjob_runs_total", ("result", result));
        let blocking = scrape.select("cronjob_blocking_job", &[("cronjob", name)]);
        Some(Self {
            started: value("cronjob_schedules_started_total")?,
            missed: value("cronjob_schedules_missed_total")?,
            missed_since_last_start: value("cronjob_missed_schedules")?,
            lateness: value("cronjob_lateness_seconds")?,
            last_tick: value("cronjob_last_schedule_timestamp_seconds"),
            start_delay: scrape.labelled(name, "cronjob_start_delay_seconds", ("stage", "job")),
            already_active: value("cronjob_job_already_active")? == 1,
            blocking_job: blocking
                .first()
                .map(|sample| sample.label("job_name").to_owned()),
            active: value("cronjob_active_jobs")?,
            succeeded: runs("succeeded")?,
            failed: runs("failed")?,
            cut_short: runs("replaced")? + runs("lost")?,
        })
    }

    fn matches(&self, mut scraped: Self) -> bool {
        let trails_by = self.lateness - scraped.lateness;
        if scraped.lateness > 0 && (0..=WATERMARK_LAG).contains(&trails_by) {
            scraped.lateness = self.lateness;
        }
        *self == scraped
    }
}

pub struct Witness<'a> {
    namespace: &'a Namespace,
    cronjob: Value,
    /// Every Job seen, by tick, so that deleted ones still count.
    jobs: BTreeMap<i64, Value>,
}

impl<'a> Witness<'a> {
    /// Creates the CronJob. Its exporter must be ready, since counters start with the process.
    pub fn create(namespace: &'a Namespace, cronjob: &Value) -> Self {
        let cronjob = namespace.create(cronjob);
        Self {
            namespace,
            cronjob,
            jobs: BTreeMap::new(),
        }
    }

    fn name(&self) -> &str {
        self.cronjob["metadata"]["name"].as_str().unwrap()
    }

    /// The first scrape that agrees with the Jobs, at a moment when they have `reached` some state.
    #[track_caller]
    pub fn agreement(
        &mut self,
        exporter: &Exporter,
        limit: i64,
        reached: impl Fn(&Account) -> bool,
    ) -> Scrape {
        let deadline = now() + limit;
        wait_for("the metrics agree with the Jobs", limit, || {
            let scrape = exporter.scrape();
            let (real, scraped) = (self.account(), Account::scraped(&scrape, self.name()));
            if now() >= deadline {
                eprintln!("real:    {real:?}\nscraped: {scraped:?}");
            }
            (reached(&real) && real.matches(scraped?)).then_some(scrape)
        })
    }

    pub fn account(&mut self) -> Account {
        let present = self.namespace.jobs_of(self.name());
        self.jobs
            .extend(present.iter().map(|job| (tick_of(job), job.clone())));
        let count = |end| {
            self.jobs
                .values()
                .filter(|job| has_condition(job, end))
                .count() as i64
        };
        let (succeeded, failed) = (count("Complete"), count("Failed"));
        let is_active =
            |job: &&Value| !has_condition(job, "Complete") && !has_condition(job, "Failed");
        let active: Vec<&Value> = present.iter().filter(is_active).collect();

        let (now, spec) = (now(), &self.cronjob["spec"]);
        let patience = spec["startingDeadlineSeconds"]
            .as_i64()
            .unwrap_or(60)
            .min(60);
        let missed_after = |instant: i64| {
            let expired = (minute_after(instant)..=now - patience).step_by(60);
            expired.filter(|tick| !self.jobs.contains_key(tick)).count() as i64
        };
        let last = self.jobs.last_key_value();
        let anchor = last.map_or(created(&self.cronjob), |(tick, _)| *tick);
        let lateness = (now - minute_after(anchor)).max(0);
        let forbids = spec["concurrencyPolicy"] == "Forbid";
        let blocking = active.first().filter(|_| forbids && lateness > 0);
        let (started, active) = (self.jobs.len() as i64, active.len() as i64);
        Account {
            started,
            missed: missed_after(created(&self.cronjob)),
            missed_since_last_start: missed_after(anchor),
            lateness,
            last_tick: last.map(|(tick, _)| *tick),
            start_delay: last.map(|(tick, job)| created(job) - tick),
            already_active: blocking.is_some(),
            blocking_job: blocking.map(|job| job["metadata"]["name"].as_str().unwrap().to_owned()),
            active,
            succeeded,
            failed,
            cut_short: started - active - succeeded - failed,
        }
    }
}
