//! One CronJob: what is in the way, and what became of each tick.

use askama::Template;

use super::{Frame, Query};
use crate::exporter::Exporter;
use crate::facts::Id;
use crate::sentences::ticks::{Outcome, Tick, ticks};
use crate::sentences::{self, problems, risks};
use crate::server::Page;
use crate::verdict::Story;
use crate::{Seconds, Timestamp};

const TICKS_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "cronjob.html")]
struct CronJobPage<'a> {
    frame: Frame,
    id: &'a Id,
    namespace_link: String,
    story: &'a Story,
    /// Newest first, each with its wait and its run in percent of the longest.
    timeline: Vec<(Tick, [Seconds; 2])>,
}

#[derive(Template)]
#[template(path = "absent.html")]
struct AbsentPage<'a> {
    frame: Frame,
    id: &'a Id,
}

pub(super) fn render(exporter: &Exporter, frame: Frame, id: &Id) -> Page {
    let story = exporter
        .fleet
        .lock()
        .cronjob(id, frame.now)
        .map(|cronjob| cronjob.story());
    let Some(story) = &story else {
        let status = if frame.ready { 404 } else { 503 };
        return super::page(status, &AbsentPage { frame, id });
    };
    let ticks: Vec<Tick> = ticks(story).into_iter().rev().take(TICKS_SHOWN).collect();
    let spans = |tick: &Tick| spans(tick, story.verdict.as_of);
    let longest = ticks
        .iter()
        .map(|tick| spans(tick).iter().sum())
        .fold(1, Seconds::max);
    let bar = |tick: Tick| {
        let shares = spans(&tick).map(|span| 100 * span / longest);
        (tick, shares)
    };
    let timeline = ticks.into_iter().map(bar).collect();
    let namespace_link = Query {
        namespace: id.namespace.to_string(),
        ..Query::default()
    }
    .link();
    super::page(
        200,
        &CronJobPage {
            frame,
            id,
            namespace_link,
            story,
            timeline,
        },
    )
}

/// How long a run waited for its first container, and how long it ran from then.
fn spans(Tick { entry, outcome, .. }: &Tick, as_of: Timestamp) -> [Seconds; 2] {
    let goes_on = matches!(outcome, Outcome::Active | Outcome::Stuck);
    let so_far = goes_on.then(|| (as_of - entry.start_line()).max(0));
    let whole = entry.delay(entry.ended).or(so_far).unwrap_or(0);
    let running = entry
        .delay(entry.pod_running)
        .or(entry.delay(entry.job_created));
    let waited = running.unwrap_or(0).min(whole);
    [waited, whole - waited]
}
