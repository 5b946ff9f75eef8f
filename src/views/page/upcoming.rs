//! The starts and the active runs of the next 24 hours, minute by minute.

use askama::Template;
use parking_lot::Mutex;

use super::frame::{self, Frame};
use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::core::schedule::Zone;
use crate::core::time::{DAY, HOUR};
use crate::views::reply::Reply;
use crate::views::upcoming::{Load, MinuteLoad, Upcoming, Window};

/// As many as a phone has room for.
const HOURS_BETWEEN_MARKS: i64 = 4;

#[derive(Template)]
#[template(path = "upcoming.html")]
struct UpcomingPage<'a> {
    frame: Frame,
    namespace: &'a str,
    upcoming: &'a Upcoming,
    load: &'a Load<'a>,
    /// In the order of [`Load::worst`].
    charts: [LoadChart; 2],
    /// The minute of each mark on the time axis, and its label.
    marks: Vec<(usize, String)>,
}

struct LoadChart {
    title: &'static str,
    top: usize,
    /// An SVG path, with one unit for each minute and each run.
    outline: String,
}

impl LoadChart {
    fn of(title: &'static str, load: &Load, count: fn(&MinuteLoad) -> usize) -> Self {
        let steps = load.minutes.chunk_by(|a, b| count(a) == count(b));
        let steps = steps.map(|it| format!("V-{}h{}", count(&it[0]), it.len()));
        Self {
            title,
            top: load.minutes.iter().map(count).max().unwrap_or(0),
            outline: format!("M0 0{}V0", String::from_iter(steps)),
        }
    }
}

/// An empty `namespace` is every one.
pub(super) fn render(fleet: &Mutex<Fleet>, frame: Frame, namespace: &str) -> Reply {
    let window = Window {
        times: frame.now..frame.now + DAY,
        zone: Zone::utc(),
        now: frame.now,
    };
    let is_chosen = |id: &Id| namespace.is_empty() || id.namespace == namespace;
    let upcoming = &Upcoming::of(&fleet.lock(), window, is_chosen);
    let load = &Load::of(upcoming);
    let minutes = load.minutes.iter().enumerate();
    let marked = minutes.filter(|(_, it)| it.at % (HOURS_BETWEEN_MARKS * HOUR) == 0);
    let label = |it: &MinuteLoad| Zone::utc().local(it.at).format("%R").to_string();
    let page = UpcomingPage {
        frame,
        namespace,
        upcoming,
        load,
        charts: [
            LoadChart::of("Starts in each minute", load, |it| it.starts),
            LoadChart::of("Runs expected to be active", load, |it| it.active),
        ],
        marks: marked.map(|(nth, it)| (nth, label(it))).collect(),
    };
    frame::page(200, &page)
}
