//! Every CronJob, worst first.

use askama::Template;
use parking_lot::Mutex;
use strum::{VariantArray, VariantNames};

use super::frame::{self, Frame};
use super::query::Query;
use super::search::{Distance, MOST_WORDS, Search};
use crate::core::fleet::Fleet;
use crate::core::risk::Risk;
use crate::core::verdict::{Cause, Story, Verdict};
use crate::views::reply::Reply;
use crate::views::words::ticks::{TickLabel, TickRow, ticks};
use crate::views::words::{self, problems, risks};

const ROWS: usize = 50;
const TICKS_IN_STRIP: usize = 20;
/// More would make the page large; the rest can still be typed.
const NAMESPACES_OFFERED: usize = 500;
/// What `?problem=` takes beside the problems and `any`.
const OTHER_STATES: [&str; 5] = [AT_RISK, "healthy", "suspended", "deleting", "ignored"];
const AT_RISK: &str = "risk";

#[derive(Template)]
#[template(path = "fleet.html")]
struct FleetPage<'a> {
    frame: Frame,
    query: Query,
    is_refused: bool,
    /// Whatever the filters are.
    all: Census,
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
    let all = fleet.lock().verdicts(frame.now);
    let search = Search::new(&query.text);
    let is_refused = search.is_none();
    let mut found = search.map_or(Vec::new(), |mut search| {
        let in_namespace = (all.iter())
            .filter(|it| query.namespace.is_empty() || it.cronjob.id.namespace == query.namespace);
        Vec::from_iter(in_namespace.filter_map(|it| Some((search.distance(it)?, it))))
    });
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
    words::states(verdict).chain(words::notable_risks(verdict).next().map(|_| AT_RISK))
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
