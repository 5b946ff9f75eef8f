//! Every CronJob, worst first.

use std::collections::HashSet;

use askama::Template;
use parking_lot::Mutex;
use strum::{VariantArray, VariantNames};

use super::frame::{self, Frame};
use super::query::Query;
use super::search::{Distance, MOST_WORDS, Search};
use crate::core::attention::LONG_SUSPENSION;
use crate::core::duration;
use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::core::risk::Risk;
use crate::core::verdict::{Cause, Story, Verdict};
use crate::views::reply::Reply;
use crate::views::words::shared::{self, SharedCause};
use crate::views::words::ticks::{TickLabel, TickRow, ticks};
use crate::views::words::{self, problems, risks};

const ROWS: usize = 50;
const TICKS_IN_STRIP: usize = 20;
/// More would make the page large; the rest can still be typed.
const NAMESPACES_OFFERED: usize = 500;
/// What `?problem=` takes beside the problems and `any`.
const OTHER_STATES: [&str; 6] = [
    AT_RISK,
    "healthy",
    "suspended",
    LONG_SUSPENDED,
    "deleting",
    "ignored",
];
const AT_RISK: &str = "risk";
const LONG_SUSPENDED: &str = "long-suspended";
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
    /// No CronJob is left of the incident that is asked for.
    has_passed: bool,
    long_suspended: Vec<&'a Verdict>,
    namespaces: Vec<&'a str>,
    /// Of the CronJobs that the text and the namespace select.
    found: usize,
    chips: Vec<Chip>,
    /// Of those that every filter selects.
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

/// A link that filters by one state.
struct Chip {
    state: &'static str,
    count: usize,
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
    let named = shared
        .iter()
        .filter(|it| it.incident.cause.reason() == query.incident);
    let members = HashSet::<&Id>::from_iter(named.flat_map(|it| &it.members));
    let is_in_scope = |verdict: &&Verdict| {
        let id = &verdict.cronjob.id;
        query.covers(id) && (query.incident.is_empty() || members.contains(id))
    };
    let search = Search::new(&query.text);
    let is_refused = search.is_none();
    let mut found = search.map_or(Vec::new(), |mut search| {
        let in_scope = all.iter().filter(is_in_scope);
        Vec::from_iter(in_scope.filter_map(|it| Some((search.distance(it)?, it))))
    });
    let mut long_suspended = Vec::from_iter(
        all.iter()
            .filter(|it| is_long_suspended(it) && is_in_scope(it)),
    );
    long_suspended.sort_by_key(|it| it.suspended_since);
    let (found_count, chips) = (found.len(), chips(&query, &found));
    found.retain(|(_, verdict)| match query.problem.as_str() {
        "" => true,
        "any" => !verdict.problems.is_empty(),
        wanted => filed_under(verdict).any(|state| state == wanted),
    });
    found.sort_by_cached_key(|&(distance, verdict)| (distance, words::rank(verdict)));

    let pages = found.len().div_ceil(ROWS).max(1);
    let page = query.page.parse().unwrap_or(1).clamp(1, pages);
    let shown = found.iter().skip((page - 1) * ROWS).take(ROWS);
    let stories: Vec<Story> = {
        let fleet = fleet.lock();
        let judged = shown.filter_map(|(_, it)| fleet.cronjob(&it.cronjob.id, frame.now));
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
        has_passed: !query.incident.is_empty() && members.is_empty() && frame.sees_all(),
        shared: &shared,
        long_suspended,
        frame,
        query,
        is_refused,
        all: Census::of(all.iter()),
        namespaces,
        found: found_count,
        chips,
        listed: Census::of(found.iter().map(|it| it.1)),
        legend: TickLabel::VARIANTS.iter().copied().filter(drawn).collect(),
        rows,
        page,
        pages,
    };
    frame::page(if is_refused { 400 } else { 200 }, &fleet_page)
}

/// The values of `?problem=` that list it.
fn filed_under(verdict: &Verdict) -> impl Iterator<Item = &'static str> {
    let at_risk = words::notable_risks(verdict).next().map(|_| AT_RISK);
    let long_suspended = is_long_suspended(verdict).then_some(LONG_SUSPENDED);
    words::states(verdict).chain(at_risk).chain(long_suspended)
}

fn is_long_suspended(verdict: &Verdict) -> bool {
    (verdict.suspended_since).is_some_and(|since| verdict.as_of - since >= LONG_SUSPENSION)
}

fn chips(query: &Query, found: &[(Distance, &Verdict)]) -> Vec<Chip> {
    let states = Cause::VARIANTS.iter().chain(&OTHER_STATES);
    let mut chips = Vec::from_iter(states.map(|&state| Chip { state, count: 0 }));
    for state in found.iter().flat_map(|it| filed_under(it.1)) {
        let own = chips.iter_mut().filter(|chip| chip.state == state);
        own.for_each(|chip| chip.count += 1);
    }
    chips.retain(|chip| chip.count > 0 || chip.state == query.problem);
    chips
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
