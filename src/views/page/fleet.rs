//! Every CronJob, worst first.

use askama::Template;
use parking_lot::Mutex;
use strum::VariantArray;

use super::frame::{self, Frame};
use super::listing::{LONG_SUSPENDED, Listing};
use super::query::Query;
use super::search::{MOST_WORDS, Search};
use crate::core::duration;
use crate::core::fleet::Fleet;
use crate::core::risk::Risk;
use crate::core::verdict::{Story, Verdict};
use crate::views::reply::Reply;
use crate::views::words::shared::{self, SharedCause};
use crate::views::words::ticks::{TickLabel, TickRow, ticks};
use crate::views::words::{self, problems, risks};

const ROWS: usize = 50;
const TICKS_IN_STRIP: usize = 20;
/// More would make the page large; the rest can still be typed.
const NAMESPACES_OFFERED: usize = 500;
/// Of the shared causes, and of the long suspensions, above the list.
const NOTES_SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "fleet.html")]
struct FleetPage<'a> {
    frame: Frame,
    query: Query,
    is_refused: bool,
    /// Whatever the filters are.
    all: Census,
    shared: &'a [SharedCause],
    namespaces: Vec<&'a str>,
    listing: Listing<'a>,
    listed: Census,
    rows: Vec<Row>,
    page: usize,
    pages: usize,
    legend: Vec<TickLabel>,
}

#[derive(Default)]
struct Census {
    total: usize,
    troubled: usize,
    out_of_date: usize,
    without_events: usize,
    without_pods: usize,
    without_deadline: usize,
}

struct Row {
    story: Story,
    link: String,
    ticks: Vec<TickRow>,
}

pub(super) fn render(fleet: &Mutex<Fleet>, frame: Frame, query: Query) -> Reply {
    let (all, shared) = {
        let fleet = fleet.lock();
        let shared = match query.namespace.is_empty() {
            true => SharedCause::all(&fleet),
            false => SharedCause::among(&fleet, |id| query.covers(id)),
        };
        (fleet.verdicts(frame.now), shared)
    };
    let search = Search::new(&query.text);
    let is_refused = search.is_none();
    let listing = (search.map(|it| Listing::of(&all, &shared, &query, it))).unwrap_or_default();
    let pages = listing.verdicts.len().div_ceil(ROWS).max(1);
    let page = query.page.parse().unwrap_or(1).clamp(1, pages);
    let shown = listing.verdicts.iter().skip((page - 1) * ROWS).take(ROWS);
    let stories: Vec<Story> = {
        let fleet = fleet.lock();
        let judged = shown.filter_map(|it| fleet.cronjob(&it.cronjob.id, frame.now));
        judged.map(|cronjob| cronjob.story()).collect()
    };
    let rows: Vec<Row> = stories.into_iter().map(Row::of).collect();
    let drawn = |outcome: &TickLabel| {
        rows.iter()
            .flat_map(|row| &row.ticks)
            .any(|tick| tick.outcome == *outcome)
    };
    // The verdicts come namespace by namespace.
    let mut namespaces = Vec::from_iter(all.iter().map(|it| it.cronjob.id.namespace.as_str()));
    namespaces.dedup();
    namespaces.truncate(NAMESPACES_OFFERED);
    let fleet_page = FleetPage {
        frame,
        query,
        is_refused,
        all: Census::of(all.iter()),
        shared: &shared,
        namespaces,
        listed: Census::of(listing.verdicts.iter().copied()),
        listing,
        legend: TickLabel::VARIANTS.iter().copied().filter(drawn).collect(),
        rows,
        page,
        pages,
    };
    frame::page(if is_refused { 400 } else { 200 }, &fleet_page)
}

impl Census {
    fn of<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> Self {
        let mut census = Self::default();
        for verdict in verdicts {
            census.total += 1;
            census.troubled += usize::from(!verdict.problems.is_empty());
            census.out_of_date += usize::from(verdict.is_out_of_date());
            census.without_events += usize::from(!verdict.sees_events);
            census.without_pods += usize::from(!verdict.sees_pods);
            census.without_deadline += usize::from(verdict.risks.contains(&Risk::NoActiveDeadline));
        }
        census
    }
}

impl Row {
    fn of(story: Story) -> Self {
        let mut ticks = ticks(&story);
        ticks.drain(..ticks.len().saturating_sub(TICKS_IN_STRIP));
        let link = Query::of_cronjob(&story.verdict.cronjob.id).link();
        Self { story, link, ticks }
    }
}
