//! One CronJob: what is in the way, and what became of each tick.

use askama::Template;
use parking_lot::Mutex;

use super::frame::{self, Frame};
use super::query::Query;
use super::record::Weeks;
use crate::core::attention::AlertKind;
use crate::core::duration;
use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::core::time::Seconds;
use crate::core::verdict::Story;
use crate::views::reply::Reply;
use crate::views::words::advice::Findings;
use crate::views::words::ticks::{TickRow, ticks};
use crate::views::words::{self, problems, remedies, risks, shared};

const TICKS_SHOWN: usize = 50;
/// The earlier ones are folded away.
const EXCEPTIONS_SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "cronjob.html")]
struct CronJobPage<'a> {
    frame: Frame,
    id: &'a Id,
    namespace_link: String,
    story: Story,
    findings: Findings,
    weeks: Weeks,
    /// Newest first.
    timeline: Vec<TickRow>,
}

#[derive(Template)]
#[template(path = "absent.html")]
struct AbsentPage<'a> {
    frame: Frame,
    id: &'a Id,
    /// Its namespace is in plain view.
    is_certain: bool,
}

pub(super) fn render(fleet: &Mutex<Fleet>, frame: Frame, id: &Id) -> Reply {
    let found = {
        let fleet = fleet.lock();
        fleet.cronjob(id, frame.now).map(|cronjob| {
            let story = cronjob.story();
            (
                Weeks::of(&story, cronjob.record()),
                Findings::of(&fleet, &story.verdict),
                story,
            )
        })
    };
    let Some((weeks, findings, story)) = found else {
        let is_certain = frame.sees(&id.namespace);
        let status = if is_certain { 404 } else { 503 };
        return frame::page(
            status,
            &AbsentPage {
                frame,
                id,
                is_certain,
            },
        );
    };
    let namespace_link = Query {
        namespace: id.namespace.to_string(),
        ..Query::default()
    }
    .link();
    let page = CronJobPage {
        frame,
        id,
        namespace_link,
        timeline: ticks(&story).into_iter().rev().collect(),
        story,
        findings,
        weeks,
    };
    frame::page(200, &page)
}

impl CronJobPage<'_> {
    /// In percent of the longest run of the timeline.
    fn share(&self, ran: &Seconds) -> Seconds {
        let runs = self
            .timeline
            .iter()
            .take(TICKS_SHOWN)
            .filter_map(|it| it.ran);
        100 * ran / runs.fold(1, Seconds::max)
    }
}
