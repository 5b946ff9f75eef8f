//! Finds the CronJobs whose trouble began together, for one cause.

use std::collections::{BTreeMap, BTreeSet};

use super::incident::{Incident, LEAST_MEMBERS, Origin, TOGETHER, sole_cause};
use super::trouble::Trouble;
use crate::core::facts::{AllowedLabels, CronJob};
use crate::core::verdict::Cause;

/// Of the CronJobs in its place, the least that a cause in the program must stop: one in this many.
const BEYOND_CHANCE: usize = 10;

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub trouble: &'a Trouble,
    /// It is about to raise an alert.
    pub has_news: bool,
}

pub struct Gathering<'a> {
    pub cause: Cause,
    pub namespace: Option<&'a str>,
    /// The earliest first.
    pub members: Vec<&'a Trouble>,
}

fn namespace<'a>(candidate: &Candidate<'a>) -> &'a str {
    &candidate.trouble.cronjob.id.namespace
}

/// Among the CronJobs that belong to no incident.
pub fn gather<'a>(
    candidates: impl Iterator<Item = Candidate<'a>>,
    fleet: &[&'a CronJob],
    incidents: &[Incident],
) -> Vec<Gathering<'a>> {
    let mut groups = BTreeMap::<(&str, &AllowedLabels), (Cause, Vec<Candidate>)>::new();
    for candidate in candidates {
        if let Some(cause) = sole_cause(candidate.trouble) {
            let key = (cause.reason(), &candidate.trouble.cronjob.labels);
            groups
                .entry(key)
                .or_insert((cause, Vec::new()))
                .1
                .push(candidate);
        }
    }
    let mut population = BTreeMap::<(&AllowedLabels, Option<&str>), usize>::new();
    for cronjob in fleet.iter().filter(|it| !it.suspend) {
        for place in [None, Some(&*cronjob.id.namespace)] {
            *population.entry((&cronjob.labels, place)).or_default() += 1;
        }
    }
    let mut found = Vec::new();
    for ((_, labels), (cause, mut group)) in groups {
        let origin = Origin::of(cause);
        let least = |place: Option<&str>| match population.get(&(labels, place)) {
            Some(all) if origin == Some(Origin::Program) => LEAST_MEMBERS.max(all / BEYOND_CHANCE),
            _ => LEAST_MEMBERS,
        };
        // One stranger must not take a namespace's quota out of its owner's hands.
        let spread = if origin == Some(Origin::Cluster) {
            2
        } else {
            3
        };
        let is_widespread = |members: &[Candidate]| {
            let began = members[0].trouble.onset.began;
            let alike = incidents
                .iter()
                .filter(|it| (it.cause, &it.labels) == (cause, labels) && began <= it.open_until);
            let known = alike.filter_map(|it| it.namespace.as_deref());
            BTreeSet::from_iter(members.iter().map(namespace).chain(known)).len() >= spread
        };
        let mut keep = |namespace, members: Vec<Candidate<'a>>| {
            let members = members.iter().map(|it| it.trouble).collect();
            found.push(Gathering {
                cause,
                namespace,
                members,
            });
        };
        for members in take_together(&mut group, least(None), is_widespread) {
            keep(None, members);
        }
        group.sort_by_key(namespace);
        for local in group.chunk_by(|one, next| namespace(one) == namespace(next)) {
            let place = Some(namespace(&local[0]));
            for members in take_together(&mut local.to_vec(), least(place), |_| true) {
                keep(place, members);
            }
        }
    }
    found
}

/// Takes out each set in which none was still fine well after the first had begun to fail.
fn take_together<'a>(
    group: &mut Vec<Candidate<'a>>,
    least: usize,
    is_wanted: impl Fn(&[Candidate]) -> bool,
) -> Vec<Vec<Candidate<'a>>> {
    let mut all = std::mem::take(group);
    all.sort_by_key(|it| it.trouble.onset.began);
    let onset = |nth: usize| all[nth].trouble.onset;
    let mut waiting = Vec::from_iter(0..all.len());
    waiting.sort_by_key(|&nth| std::cmp::Reverse(onset(nth).fine_until));
    let (mut open, mut news, mut sets) = (BTreeSet::new(), 0, Vec::new());
    // A set that was not wanted is no better for the loss of a member.
    let mut has_grown = false;
    for first in 0..all.len() {
        let latest = onset(first).began + TOGETHER;
        while let Some(nth) = waiting.pop_if(|&mut nth| onset(nth).fine_until <= latest) {
            open.insert(nth);
            news += usize::from(all[nth].has_news);
            has_grown = true;
        }
        if open.len() >= least && news > 0 && std::mem::take(&mut has_grown) {
            let members = Vec::from_iter(open.iter().map(|&nth| all[nth]));
            if is_wanted(&members) {
                sets.push(members);
                (open, news) = (BTreeSet::new(), 0);
            }
        }
        if open.remove(&first) {
            news -= usize::from(all[first].has_news);
            group.push(all[first]);
        }
    }
    sets
}
