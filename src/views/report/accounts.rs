//! Sums the records, for each CronJob or for each value of a label.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::period::Period;
use crate::core::facts::{CronJob, Id};
use crate::core::fleet::Fleet;
use crate::core::record::Record;
use crate::core::record::archive::{Exception, Tally};
use crate::core::time::Timestamp;
use crate::views::json::{self, time};

/// The ticks by outcome, in the order of [`Tally::COUNTED`], and the longest run in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub counts: [u64; 6],
    pub longest_run: u32,
}

#[derive(Debug, PartialEq)]
pub struct Account {
    pub id: Id,
    /// The value of the label that the report sums by.
    pub group: Option<String>,
    pub is_deleted: bool,
    pub totals: Totals,
    pub exceptions: Vec<Exception>,
    /// Each only if it leaves a part of the period uncovered.
    pub record_begins: Option<Timestamp>,
    pub exceptions_cut: Option<Timestamp>,
}

pub struct Report {
    pub period: Period,
    pub by: Option<String>,
    pub accounts: Vec<Account>,
}

impl Totals {
    fn add(&mut self, counts: [u64; 6], longest_run: u32) {
        self.counts = std::array::from_fn(|nth| self.counts[nth] + counts[nth]);
        self.longest_run = self.longest_run.max(longest_run);
    }

    /// Misses count against it. Suspended ticks and those of unknown fate stand apart.
    pub fn success_rate(&self) -> Option<f64> {
        let [succeeded, failed, missed, ..] = self.counts;
        let owed = succeeded + failed + missed;
        (owed > 0).then(|| succeeded as f64 / owed as f64)
    }

    /// Rounded down, so that only a clean record reads 100.
    pub fn rate_text(&self) -> Option<String> {
        let tenths = (self.success_rate()? * 1000.0 + 1e-9).floor();
        Some(format!("{:.1}%", tenths / 10.0))
    }

    fn json(&self, mut item: Value) -> Value {
        for (name, count) in Tally::COUNTED.iter().zip(self.counts) {
            item[name] = count.into();
        }
        item["successRate"] = self.success_rate().into();
        item["longestRunSeconds"] = Some(self.longest_run).filter(|&it| it > 0).into();
        item
    }
}

impl Account {
    pub fn of(
        id: &Id,
        record: &Record,
        cronjob: Option<&CronJob>,
        period: &Period,
        by: Option<&str>,
    ) -> Self {
        let (mut archive, times) = (record.summary(), period.times());
        let (tallies, periods) = match period {
            Period::Days(days) => (&archive.days, days),
            Period::Months(months) => (&archive.months, months),
        };
        let mut totals = Totals::default();
        for tally in tallies.iter().filter(|it| periods.contains(&it.period)) {
            totals.add(tally.counts.map(u64::from), tally.longest_run);
        }
        archive.exceptions.retain(|it| {
            i64::from(it.last) >= *times.start() && i64::from(it.first) <= *times.end()
        });
        archive.exceptions.sort_by_key(|it| it.first);
        let label = |cronjob: &CronJob| {
            Some(
                cronjob
                    .labels
                    .iter()
                    .find(|it| Some(&*it.0) == by)?
                    .1
                    .to_string(),
            )
        };
        let has_it_all = cronjob.is_some_and(|it| archive.began <= it.created);
        Self {
            id: id.clone(),
            group: cronjob.and_then(label),
            is_deleted: cronjob.is_none(),
            totals,
            exceptions: archive.exceptions,
            record_begins: Some(archive.began).filter(|at| at > times.start() && !has_it_all),
            exceptions_cut: archive.cut.filter(|at| at >= times.start()),
        }
    }

    fn json(&self) -> Value {
        let exception = |it: &Exception| {
            let [first, last] = [it.first, it.last].map(|at| time(i64::from(at)));
            json!({"first": first, "last": last, "count": it.count, "outcome": it.outcome.word(), "reason": it.outcome.reason()})
        };
        self.totals.json(json!({
            "namespace": self.id.namespace,
            "name": self.id.name,
            "deleted": self.is_deleted,
            "recordBegins": time(self.record_begins),
            "exceptionsCutAt": time(self.exceptions_cut),
            "exceptions": Value::from_iter(self.exceptions.iter().map(exception)),
        }))
    }
}

impl Report {
    /// A deleted CronJob is in it only if it had a tick in the period.
    pub fn of(
        fleet: &Fleet,
        period: Period,
        by: Option<String>,
        is_chosen: impl Fn(&Id) -> bool,
    ) -> Self {
        let chosen = fleet.records().filter(|(id, ..)| is_chosen(id));
        let all = chosen
            .map(|(id, record, cronjob)| Account::of(id, record, cronjob, &period, by.as_deref()));
        let mut accounts =
            Vec::from_iter(all.filter(|it| !it.is_deleted || it.totals != Totals::default()));
        accounts.sort_by(|a, b| a.id.cmp(&b.id));
        Self {
            period,
            by,
            accounts,
        }
    }

    /// For each value of the label: how many CronJobs have it, and their totals.
    pub fn groups(&self) -> BTreeMap<Option<&str>, (usize, Totals)> {
        let mut groups = BTreeMap::<_, (usize, Totals)>::new();
        for account in &self.accounts {
            let (cronjobs, totals) = groups.entry(account.group.as_deref()).or_default();
            *cronjobs += 1;
            totals.add(account.totals.counts, account.totals.longest_run);
        }
        groups
    }

    /// One at a time, since the whole of a large fleet's would take a great deal of memory.
    pub fn items(&self) -> Box<dyn Iterator<Item = Value> + '_> {
        let group = |(value, (cronjobs, totals)): (Option<&str>, (usize, Totals))| {
            totals.json(json!({"label": self.by, "value": value, "cronjobs": cronjobs}))
        };
        match self.by {
            Some(_) => Box::new(self.groups().into_iter().map(group)),
            None => Box::new(self.accounts.iter().map(Account::json)),
        }
    }

    pub fn json(&self) -> String {
        let times = self.period.times();
        let head = json!({"from": time(*times.start()), "to": time(*times.end())});
        json::list(head, self.items())
    }
}
