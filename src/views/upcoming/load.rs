//! How many runs start, and how many are active, in each minute.

use std::cmp::Reverse;

use super::runs::Upcoming;
use crate::core::facts::Id;
use crate::core::health::Prospect;
use crate::core::time::{MINUTE, Timestamp, minute};

const NAMES_KEPT: usize = 3;
const WORST_SHOWN: usize = 5;

pub struct Load<'a> {
    pub minutes: Vec<MinuteLoad<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct MinuteLoad<'a> {
    pub at: Timestamp,
    pub starts: usize,
    /// The runs that start in it or are still active at its end.
    pub active: usize,
    first_starters: [Option<&'a Id>; NAMES_KEPT],
}

impl<'a> Load<'a> {
    pub fn of(upcoming: &'a Upcoming) -> Self {
        let times = &upcoming.window.times;
        let (first, last) = (minute(times.start), minute(times.end - 1));
        let empty = |nth| MinuteLoad {
            at: nth * MINUTE,
            ..MinuteLoad::default()
        };
        let mut minutes = Vec::from_iter((first..=last).map(empty));
        let length = (last + 1 - first) * MINUTE;
        let index =
            |at: Timestamp| (at - first * MINUTE).clamp(0, length) as usize / MINUTE as usize;
        // For each minute, the runs that were last active in the one before.
        let mut ended = vec![0; minutes.len() + 1];
        let mut active = 0;
        upcoming.for_each_run(|plan, run, job| {
            if run.prospect == Prospect::Dropped || run.start >= times.end {
                return;
            }
            let mut earliest_end = 0;
            if job.is_some() || run.start < times.start {
                active += 1;
            } else {
                let minute = &mut minutes[index(run.start)];
                if let Some(name) = minute.first_starters.get_mut(minute.starts) {
                    *name = Some(&plan.cronjob.id);
                }
                minute.starts += 1;
                earliest_end = index(run.start) + 1;
            }
            ended[index(run.until).max(earliest_end).max(1)] += 1;
        });
        for (minute, ended) in minutes.iter_mut().zip(ended) {
            active = active + minute.starts - ended;
            minute.active = active;
        }
        Self { minutes }
    }

    /// The worst minutes by each count, under a heading, earliest first among equals. Only one in
    /// which a run starts is a peak, so that a long run does not fill the list.
    pub fn worst(&self) -> [(&'static str, Vec<&MinuteLoad<'a>>); 2] {
        let by = |count: fn(&MinuteLoad) -> usize| {
            let mut peaks = Vec::from_iter(self.minutes.iter().filter(|it| it.starts > 0));
            peaks.sort_by_key(|it| Reverse(count(it)));
            peaks.truncate(WORST_SHOWN);
            peaks
        };
        [
            ("Most starts", by(|it| it.starts)),
            ("Most active runs", by(|it| it.active)),
        ]
    }
}

impl MinuteLoad<'_> {
    /// `shop/a, shop/b, shop/c and 9 more`.
    pub fn starters(&self) -> String {
        let names = self.first_starters.iter().flatten();
        let names =
            Vec::from_iter(names.map(|id| format!("{}/{}", id.namespace, id.name))).join(", ");
        match self.starts.saturating_sub(NAMES_KEPT) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }
}
