//! The CronJobs that a query chooses, in order.

use std::collections::HashSet;

use strum::VariantNames;

use super::query::Query;
use super::search::Search;
use crate::core::attention::LONG_SUSPENSION;
use crate::core::facts::Id;
use crate::core::verdict::{Cause, Verdict};
use crate::views::words;
use crate::views::words::shared::SharedCause;

const AT_RISK: &str = "risk";
pub const LONG_SUSPENDED: &str = "long-suspended";
/// What `?problem=` takes beside the problems and `any`.
const OTHER_STATES: [&str; 6] = [
    AT_RISK,
    "healthy",
    "suspended",
    LONG_SUSPENDED,
    "deleting",
    "ignored",
];

#[derive(Default)]
pub struct Listing<'a> {
    pub verdicts: Vec<&'a Verdict>,
    /// These three leave `?problem=` aside.
    pub found: usize,
    pub chips: Vec<Chip>,
    pub long_suspended: Vec<&'a Verdict>,
    /// No CronJob is left of the incident that is asked for.
    pub has_passed: bool,
}

/// A link that filters by one state.
pub struct Chip {
    pub state: &'static str,
    pub count: usize,
}

impl<'a> Listing<'a> {
    pub fn of(
        all: &'a [Verdict],
        shared: &[SharedCause],
        query: &Query,
        mut search: Search,
    ) -> Self {
        let named = shared
            .iter()
            .filter(|it| it.incident.cause.reason() == query.incident);
        let members = HashSet::<&Id>::from_iter(named.flat_map(|it| &it.members));
        let in_scope = all.iter().filter(|verdict| {
            let id = &verdict.cronjob.id;
            query.covers(id) && (query.incident.is_empty() || members.contains(id))
        });
        let mut found = Vec::from_iter(in_scope.filter_map(|it| Some((search.distance(it)?, it))));
        found.sort_by_cached_key(|&(distance, verdict)| (distance, words::rank(verdict)));
        let found = found.into_iter().map(|it| it.1);
        let mut long_suspended = Vec::from_iter(found.clone().filter(|it| is_long_suspended(it)));
        long_suspended.sort_by_key(|it| it.suspended_since);
        let is_wanted = |verdict: &&Verdict| match query.problem.as_str() {
            "" => true,
            "any" => !verdict.problems.is_empty(),
            wanted => filed_under(verdict).any(|state| state == wanted),
        };
        Self {
            found: found.len(),
            chips: chips(found.clone(), &query.problem),
            verdicts: found.filter(is_wanted).collect(),
            long_suspended,
            has_passed: !query.incident.is_empty() && members.is_empty(),
        }
    }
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

fn chips<'a>(found: impl Iterator<Item = &'a Verdict>, chosen: &str) -> Vec<Chip> {
    let states = Cause::VARIANTS.iter().chain(&OTHER_STATES);
    let mut chips = Vec::from_iter(states.map(|&state| Chip { state, count: 0 }));
    for state in found.flat_map(filed_under) {
        let own = chips.iter_mut().filter(|chip| chip.state == state);
        own.for_each(|chip| chip.count += 1);
    }
    chips.retain(|chip| chip.count > 0 || chip.state == chosen);
    chips
}
