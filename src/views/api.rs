//! The JSON of the commands, over HTTP. It has no Event or Pod message.

use parking_lot::Mutex;
use serde_json::json;

use super::reply::Reply;
use super::report::{Period, Report};
use super::words::advice::Findings;
use super::words::shared::SharedCause;
use super::{json, words};
use crate::core::facts::{Id, Resource};
use crate::core::fleet::Fleet;
use crate::core::time::{FRESH_FOR, Timestamp};

type Refusal = (u16, String);

/// `None` for a path that is not one of these.
pub fn answer(
    fleet: &Mutex<Fleet>,
    ready: bool,
    now: Timestamp,
    path: &str,
    query: &str,
) -> Option<Reply> {
    let request = ApiRequest { fleet, now, query };
    let view = match path {
        "/api/status" => ApiRequest::status,
        "/api/explain" => ApiRequest::explain,
        "/api/report" => ApiRequest::report,
        _ => return None,
    };
    let answer = match ready {
        true => view(&request),
        false => Err((
            503,
            "the first lists from the API server are not done".into(),
        )),
    };
    let (status, text) = answer.map_or_else(
        |(status, error)| (status, json::text(&json!({"error": error}))),
        |text| (200, text),
    );
    Some(Reply {
        status,
        content_type: "application/json",
        text,
    })
}

struct ApiRequest<'a> {
    fleet: &'a Mutex<Fleet>,
    now: Timestamp,
    query: &'a str,
}

impl ApiRequest<'_> {
    fn field(&self, name: &str) -> Option<String> {
        let (_, value) = form_urlencoded::parse(self.query.as_bytes()).find(|it| it.0 == name)?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn choice(&self) -> impl Fn(&Id) -> bool {
        let [namespace, name] = ["namespace", "cronjob"].map(|it| self.field(it));
        let is = |wanted: &Option<String>, own: &str| {
            wanted
                .as_ref()
                .is_none_or(|it| it.eq_ignore_ascii_case(own))
        };
        move |id| is(&namespace, &id.namespace) && is(&name, &id.name)
    }

    fn status(&self) -> Result<String, Refusal> {
        let (fleet, is_chosen) = (self.fleet.lock(), self.choice());
        let shared = match self.field("namespace").or(self.field("cronjob")) {
            Some(_) => SharedCause::among(&fleet, &is_chosen),
            None => SharedCause::all(&fleet),
        };
        let all = fleet.verdicts(self.now);
        drop(fleet);
        let mut verdicts = Vec::from_iter(all.iter().filter(|it| is_chosen(&it.cronjob.id)));
        words::sort_worst_first(&mut verdicts);
        Ok(json::status(&verdicts, &shared))
    }

    fn explain(&self) -> Result<String, Refusal> {
        let id = self.field("namespace").zip(self.field("cronjob"));
        let (namespace, name) = id.ok_or((400, "give namespace and cronjob".into()))?;
        let id = Id::new(&namespace.to_lowercase(), &name.to_lowercase());
        let fleet = self.fleet.lock();
        let is_current = fleet.proven(Resource::CronJobs) >= Some(self.now - FRESH_FOR);
        match fleet.cronjob(&id, self.now).map(|it| it.story()) {
            Some(story) => Ok(json::text(&json::story(
                &story,
                &Findings::of(&fleet, &story.verdict),
            ))),
            None if is_current => Err((404, "no such CronJob is watched".into())),
            None => Err((
                503,
                "no such CronJob is known, but the view is out of date".into(),
            )),
        }
    }

    fn report(&self) -> Result<String, Refusal> {
        let [since, month, by] = ["since", "month", "by"].map(|it| self.field(it));
        let period = Period::parse(since.as_deref(), month.as_deref(), self.now);
        let period = period.map_err(|error| (400, error.to_string()))?;
        let report = Report::of(&self.fleet.lock(), period, by, self.choice());
        match &report.by {
            Some(label) if report.accounts.iter().all(|it| it.group.is_none()) => Err((
                400,
                format!("no CronJob has the label {label}, or --labels-allowlist lacks it"),
            )),
            _ => Ok(report.json()),
        }
    }
}
