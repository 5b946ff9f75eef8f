//! The runbooks, as pages at the paths that the alerts name.

use askama::Template;
use pulldown_cmark::{Options, Parser, html};

use super::reply::Reply;

macro_rules! runbooks {
    ($($name:ident)*) => {
        [$((
            concat!("CronJob", stringify!($name)),
            include_str!(concat!("../../alerts/runbooks/CronJob", stringify!($name), ".md")),
        )),*]
    };
}

const RUNBOOKS: &[(&str, &str)] = &runbooks!(
    AtRisk Blocked ControllerStalled Deleted ExporterBlind ExporterDown Failing Invalid Late
    MissedSchedule SharedCause StaleSuccess Stuck Suspended
);

#[derive(Template)]
#[template(path = "runbook.html")]
struct RunbookPage {
    name: &'static str,
    body: String,
}

/// `None` for a path that is no runbook's.
pub fn render(path: &str) -> Option<Reply> {
    let wanted = path
        .strip_prefix("/alerts/runbooks/")?
        .trim_end_matches(".md");
    let &(name, text) = RUNBOOKS
        .iter()
        .find(|it| it.0.eq_ignore_ascii_case(wanted))?;
    let mut body = String::new();
    html::push_html(&mut body, Parser::new_ext(text, Options::ENABLE_TABLES));
    Some(Reply {
        status: 200,
        content_type: "text/html; charset=utf-8",
        text: RunbookPage { name, body }.render().ok()?,
    })
}
