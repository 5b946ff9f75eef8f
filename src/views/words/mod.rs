//! Verdicts in plain words, for the page and the commands alike.

pub mod advice;
pub mod incidents;
pub mod problems;
pub mod risks;
pub mod settings;
pub mod ticks;

use chrono::Timelike;

use crate::core::duration::brief;
use crate::core::schedule::Zone;
use crate::core::text::printable;
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Story, Verdict};

/// A CronJob's problems, root cause first, or else the one word for why it has none.
pub fn states(verdict: &Verdict) -> Vec<&'static str> {
    let problems = verdict.problems.iter();
    match &verdict.cronjob {
        _ if problems.len() > 0 => problems.map(|problem| problem.cause.problem()).collect(),
        cronjob if cronjob.terminating.is_some() => vec!["deleting"],
        cronjob if cronjob.suspend => vec!["suspended"],
        cronjob if cronjob.annotations.ignore => vec!["ignored"],
        _ => vec!["healthy"],
    }
}

/// Stale CronJobs, whose alert is critical; then the others with problems, the oldest problem
/// first; then the rest by name.
pub fn sort_worst_first(verdicts: &mut [&Verdict]) {
    verdicts.sort_by_cached_key(|&verdict| {
        let problems = || verdict.problems.iter();
        let stale = problems().any(|problem| matches!(problem.cause, Cause::Stale(_)));
        let since = problems().map(|problem| problem.since).min();
        (!stale, since.unwrap_or(Timestamp::MAX), &verdict.cronjob.id)
    });
}

/// `3h20m ago` or `in 7m`.
pub fn relative(at: Timestamp, now: Timestamp) -> String {
    if at > now {
        format!("in {}", brief(at - now))
    } else {
        format!("{} ago", brief(now - at))
    }
}

pub fn last_success(verdict: &Verdict, now: Timestamp) -> String {
    let success = verdict.last_success;
    success.map_or("never".into(), |at| relative(at, now))
}

/// A suspended CronJob has ticks, but none of them will run.
pub fn next_run(verdict: &Verdict, now: Timestamp) -> String {
    let next = verdict.next_schedule.filter(|_| !verdict.cronjob.suspend);
    next.map_or("none".into(), |at| relative(at, now))
}

/// `Sat 2 Jan 13:40` in the CronJob's zone, with the seconds if it has any.
pub fn local_time(story: &Story, at: Timestamp) -> String {
    let time = story.zone.as_ref().unwrap_or(&Zone::utc()).local(at);
    let format = match time.second() {
        0 => "%a %-d %b %H:%M",
        _ => "%a %-d %b %H:%M:%S",
    };
    time.format(format).to_string()
}

/// The zone of [`local_time`].
pub fn zone_name(story: &Story) -> String {
    let cronjob = &story.verdict.cronjob;
    let Some(zone) = &story.zone else {
        return "UTC".into();
    };
    let offset = *zone.local(story.verdict.as_of).offset();
    match &cronjob.time_zone {
        // A zone in the schedule itself wins over `timeZone`.
        Some(name) if !cronjob.schedule.contains("TZ=") => printable(name),
        _ if offset.local_minus_utc() == 0 => "UTC".into(),
        _ => format!("UTC{offset}"),
    }
}

/// The settings and times that head a CronJob's story, each with its label.
pub fn facts(story: &Story, now: Timestamp) -> Vec<(&'static str, String)> {
    let verdict = &story.verdict;
    let cronjob = &verdict.cronjob;
    let when = |at: Option<Timestamp>| {
        at.map(|at| format!("{} ({})", relative(at, now), local_time(story, at)))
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
    let facts = [
        ("Schedule", Some(printable(&cronjob.schedule))),
        ("Time zone", Some(zone)),
        (
            "Concurrency",
            Some(<&str>::from(cronjob.concurrency).into()),
        ),
        ("Starting deadline", cronjob.starting_deadline.map(brief)),
        ("Run allowance", allowance),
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
