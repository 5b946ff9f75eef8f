//! Picks the messages that tell of trouble out of Events and Pods.

use std::cmp::Reverse;

use serde_json::Value;

use crate::core::time::Timestamp;
use crate::views::words::advice::Message;

const EVENTS_QUOTED: usize = 3;

pub fn subject(event: &Value) -> &str {
    text(&event["involvedObject"]["name"])
}

/// The newest Events that tell of trouble.
pub fn troubles<'a>(events: impl Iterator<Item = &'a Value>) -> Vec<Message> {
    let tells = |event: &&Value| match text(&event["reason"]) {
        "JobAlreadyActive" | "Suspended" => true,
        // These are of the type Normal, and all that is left of a Pod that was driven away.
        "Killing" | "Preempted" | "TaintManagerEviction" | "Evicted" => true,
        // Every manual run raises it.
        "UnexpectedJob" => false,
        _ => event["type"] == "Warning",
    };
    let message = |event: &Value| {
        let field = if event["lastTimestamp"].is_null() {
            "eventTime"
        } else {
            "lastTimestamp"
        };
        Message::of(
            &text(&event["involvedObject"]["kind"]).to_lowercase(),
            subject(event),
            event,
            field,
        )
    };
    let mut messages: Vec<Message> = events.filter(tells).map(message).collect();
    messages.sort_by_key(|message| Reverse(message.at));
    messages.truncate(EVENTS_QUOTED);
    messages
}

pub fn of_pod(pod: &Value) -> Vec<Message> {
    let (name, status) = (text(&pod["metadata"]["name"]), &pod["status"]);
    let mut messages = Vec::new();
    if status["reason"].is_string() {
        messages.push(Message::of("pod", name, status, "lastTransitionTime"));
    }
    let hindrances = items(&status["conditions"]).filter(|told| {
        matches!(text(&told["reason"]), "Unschedulable" | "SchedulingGated")
            || told["type"] == "DisruptionTarget"
    });
    messages.extend(hindrances.map(|told| Message::of("pod", name, told, "lastTransitionTime")));
    for container in
        items(&status["initContainerStatuses"]).chain(items(&status["containerStatuses"]))
    {
        let (state, before) = (&container["state"], &container["lastState"]);
        for spell in [
            &state["waiting"],
            &state["terminated"],
            &before["terminated"],
        ] {
            let what = match spell["exitCode"].as_i64() {
                Some(0) => continue,
                Some(code) => format!("exited with code {code}"),
                None if spell.is_null() || spell["reason"] == "PodInitializing" => continue,
                None => "is waiting".into(),
            };
            let told = Message::of("pod", name, spell, "finishedAt");
            let colon = if told.text.is_empty() { "" } else { ": " };
            let text = format!(
                "container {} {what}{colon}{}",
                text(&container["name"]),
                told.text
            );
            messages.push(Message { text, ..told });
        }
    }
    messages
}

impl Message {
    pub(super) fn of(kind: &str, name: &str, told: &Value, time_field: &str) -> Self {
        Self {
            at: time(&told[time_field]),
            object: format!("{kind}/{name}"),
            reason: text(&told["reason"]).into(),
            text: text(&told["message"]).trim().into(),
        }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn time(value: &Value) -> Option<Timestamp> {
    Some(text(value).parse::<jiff::Timestamp>().ok()?.as_second())
}
