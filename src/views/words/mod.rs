//! Verdicts in plain words, for the page and the commands alike.

pub mod advice;
pub mod incidents;
pub mod problems;
pub mod remedies;
pub mod risks;
pub mod settings;
pub mod shared;
pub mod ticks;
mod times;

use crate::core::duration::brief;
use crate::core::risk::Risk;
use crate::core::text::printable;
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Story, Verdict};
pub use times::{clock_time, local_time, relative, utc_time, zone_name};

/// A CronJob's problems, root cause first, and then why it starts no run or has no problem.
pub fn states(verdict: &Verdict) -> impl Iterator<Item = &'static str> + Clone {
    let causes = verdict.problems.iter().map(|problem| problem.cause);
    let standing = match &verdict.cronjob {
        _ if verdict.is_deleted() => None,
        cronjob if cronjob.terminating.is_some() => Some("deleting"),
        cronjob if cronjob.suspend => Some("suspended"),
        _ if causes.len() > 0 => None,
        cronjob if cronjob.annotations.ignore => Some("ignored"),
        _ => Some("healthy"),
    };
    causes.map(Cause::problem).chain(standing)
}

/// Those that set a CronJob apart in a list. Nearly every one lacks an active deadline.
pub fn notable_risks(verdict: &Verdict) -> impl Iterator<Item = Risk> {
    (verdict.risks.iter().copied()).filter(|&risk| risk != Risk::NoActiveDeadline)
}

/// CronJobs that are stale, or in trouble and of high importance; then the others in trouble; then
/// the rest. Trouble is in the order of its beginning. A tie keeps the fleet's order, which is by name.
pub fn rank(verdict: &Verdict) -> (bool, Timestamp) {
    let stale = (verdict.problems.iter()).any(|problem| matches!(problem.cause, Cause::Stale(_)));
    let since = verdict.troubled_since.unwrap_or(Timestamp::MAX);
    let is_urgent = stale || verdict.cronjob.is_vital() && !verdict.problems.is_empty();
    (!is_urgent, since)
}

pub fn sort_worst_first(verdicts: &mut [&Verdict]) {
    verdicts.sort_by_cached_key(|&verdict| rank(verdict));
}

/// For a verdict that is out of date.
pub fn as_of(verdict: &Verdict) -> Option<String> {
    let (at, now) = (verdict.as_of, verdict.now);
    verdict.is_out_of_date().then(|| {
        let (time, age) = (utc_time(at, now), relative(at, now));
        format!("As of {time}, {age}. Nothing later is known.")
    })
}

pub fn last_success(verdict: &Verdict) -> String {
    let success = verdict.last_success;
    success.map_or("never".into(), |at| relative(at, verdict.now))
}

/// A suspended CronJob has ticks, but none of them will run.
pub fn next_run(verdict: &Verdict) -> String {
    let next = verdict.next_schedule.filter(|_| !verdict.cronjob.suspend);
    next.map_or("none".into(), |at| relative(at, verdict.now))
}

/// The settings and times that head a CronJob's story, each with its label.
pub fn facts(story: &Story) -> Vec<(&'static str, String)> {
    let verdict = &story.verdict;
    let cronjob = &verdict.cronjob;
    let when = |at: Option<Timestamp>| {
        let (age, time) = (relative(at?, verdict.now), local_time(story, at?));
        Some(format!("{age} ({time} {})", zone_name(story)))
    };
    let zone = match &cronjob.time_zone {
        Some(name) if story.zone.is_none() => printable(name),
        None if !cronjob.schedule.contains("TZ=") => {
            format!("not set; read as {}", zone_name(story))
        }
        _ => zone_name(story),
    };
    let next = verdict.next_schedule.filter(|_| !cronjob.suspend);
    let allowance = verdict.success_deadline.map(|_| brief(story.allowance));
    // The saved state keeps only the timing of one that is gone.
    let concurrency = (!verdict.is_deleted()).then_some(<&str>::from(cronjob.concurrency));
    let facts = [
        ("Schedule", Some(printable(&cronjob.schedule))),
        ("Time zone", Some(zone)),
        ("Concurrency", concurrency.map(String::from)),
        ("Starting deadline", cronjob.starting_deadline.map(brief)),
        ("Active deadline", cronjob.active_deadline.map(brief)),
        ("Run allowance", allowance),
        ("Suspended", when(verdict.suspended_since)),
        (
            "Last success",
            when(verdict.last_success).or(Some("never".into())),
        ),
        ("Success due", when(verdict.success_deadline)),
        ("Next tick", when(next)),
    ];
    let known = facts.into_iter();
    known
        .filter_map(|(label, value)| Some((label, value?)))
        .collect()
}
