//! `-o json`. Scripts rely on these fields, which `docs/page-and-commands.md` lists.

use serde_json::{Value, json};

use super::words::advice::{FieldChange, Findings};
use super::words::shared::SharedCause;
use crate::core::facts::Id;
use crate::core::record::{Fate, Occurrence};
use crate::core::text::is_unsafe;
use crate::core::time::{Timestamp, minute};
use crate::core::verdict::{Problem, Story, Verdict};
use crate::views::words::{incidents, problems};

pub fn time(at: impl Into<Option<Timestamp>>) -> Option<String> {
    Some(jiff::Timestamp::from_second(at.into()?).ok()?.to_string())
}

pub fn verdict(verdict: &Verdict) -> Value {
    let cronjob = &verdict.cronjob;
    let problem = |problem: &Problem| {
        json!({
            "problem": problem.cause.problem(),
            "reason": problem.cause.reason(),
            "since": time(problem.since),
            "job": problem.job,
            "message": problems::message(problem, verdict),
        })
    };
    json!({
        "namespace": cronjob.id.namespace,
        "name": cronjob.id.name,
        "schedule": cronjob.schedule,
        "timeZone": cronjob.time_zone,
        "suspended": cronjob.suspend,
        "beingDeleted": cronjob.terminating.is_some(),
        "asOf": time(verdict.as_of),
        "healthy": verdict.problems.is_empty(),
        "problems": Value::from_iter(verdict.problems.iter().map(problem)),
        "risks": Value::from_iter(verdict.risks.iter().map(<&str>::from)),
        "lastSchedule": time(verdict.last_schedule),
        "nextSchedule": time(verdict.next_schedule),
        "lastSuccess": time(verdict.last_success),
        "successDeadline": time(verdict.success_deadline),
        "latenessSeconds": verdict.lateness,
        "missedSchedules": verdict.missed_schedules,
        "consecutiveFailures": verdict.consecutive_failures,
        "activeJobs": verdict.active_jobs,
    })
}

/// The verdicts as `items`, beside any `incidents`.
pub fn status(verdicts: &[&Verdict], shared: &[SharedCause]) -> String {
    let head = match shared {
        [] => json!({}),
        _ => json!({"incidents": Value::from_iter(shared.iter().map(incident))}),
    };
    list(head, verdicts.iter().copied().map(verdict))
}

fn incident(shared: &SharedCause) -> Value {
    let (incident, members) = (&shared.incident, shared.members.iter());
    json!({
        "alert": incidents::alert_name(incident.kind),
        "reason": incident.cause.reason(),
        "namespace": incident.namespace,
        "since": time(incident.since),
        "message": shared.headline,
        "cronjobs": Value::from_iter(members.map(|id| format!("{}/{}", id.namespace, id.name))),
    })
}

pub fn story(story: &Story, findings: &Findings) -> Value {
    let mut value = verdict(&story.verdict);
    let rows = story.history.iter();
    value["history"] = Value::from_iter(rows.map(|(row, job)| occurrence(row, job.as_deref())));
    value["evidence"] = Value::from_iter(findings.evidence.iter().map(|message| {
        json!({"time": time(message.at), "object": message.object, "reason": message.reason, "message": message.text})
    }));
    let field = |change: &FieldChange| {
        let [from, to] = change.values.clone().unwrap_or_default();
        json!({"field": change.field, "from": from, "to": to})
    };
    let compared = story
        .success_and_trouble
        .as_ref()
        .zip(findings.changes.as_ref());
    value["changes"] = Value::from(compared.map(|([success, trouble], fields)| {
        json!({"fromJob": success, "toJob": trouble, "fields": Value::from_iter(fields.iter().map(field))})
    }));
    value["incident"] = findings.shared.as_ref().map(incident).into();
    let settings = findings.settings.iter();
    value["settings"] = Value::from_iter(
        settings.map(|it| json!({"name": it.name, "value": it.value, "source": it.source})),
    );
    value["commands"] = Value::from_iter(findings.steps.iter().map(|step| step.command.as_str()));
    value
}

fn occurrence(row: &Occurrence, job: Option<&str>) -> Value {
    let reason = match row.fate {
        Fate::Missed(reason) => Some(<&str>::from(reason)),
        _ => row.fail_reason.map(<&str>::from),
    };
    json!({
        "tick": time(row.at),
        "fate": <&str>::from(row.fate),
        "result": row.result.map(<&str>::from),
        "reason": reason,
        "job": job,
        "jobCreated": time(row.time(row.job_created)),
        "podRunning": time(row.time(row.pod_running)),
        "ended": time(row.time(row.ended)),
        "durationSeconds": row.duration(),
    })
}

/// A line of `--log.runs`. Its key rests on the cluster's objects alone, so replicas agree on it.
pub fn run_line(Id { namespace, name }: &Id, row: &Occurrence, job: Option<&str>) -> String {
    let mut line = occurrence(row, job);
    line["key"] = match row.fate {
        Fate::Manual => format!("{namespace}/{name}/manual-{}", row.at).into(),
        _ => format!("{namespace}/{name}/{}", minute(row.at)).into(),
    };
    (line["namespace"], line["name"]) = (json!(namespace), json!(name));
    line["outcome"] = row.outcome().map(|it| it.word()).into();
    escaped(format!("{line}\n"))
}

/// For people and programs alike.
pub fn text(value: &Value) -> String {
    escaped(format!("{value:#}\n"))
}

/// `head` with `items`, one to a line, so that no large fleet is ever one value in memory.
pub fn list(mut head: Value, items: impl Iterator<Item = Value>) -> String {
    head["items"] = json!([]);
    let head = text(&head);
    let (before, after) = head.split_once(r#""items": []"#).unwrap_or_default();
    let mut list = format!(r#"{before}"items": ["#);
    for (nth, item) in items.enumerate() {
        list += if nth == 0 { "\n    " } else { ",\n    " };
        list += &escaped(item.to_string());
    }
    list + "\n  ]" + after
}

/// JSON's own escapes cover only the first 32 control characters.
fn escaped(json: String) -> String {
    let is_raw = |c: char| c != '\n' && is_unsafe(c);
    if !json.contains(is_raw) {
        return json;
    }
    let escape = |c: char| match is_raw(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.into(),
    };
    json.chars().map(escape).collect()
}
