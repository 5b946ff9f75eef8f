//! One CronJob's last weeks, day by day.

use crate::core::duration::brief;
use crate::core::record::Record;
use crate::core::record::archive::{DAYS_TALLIED, Tally, day_of};
use crate::core::schedule::Zone;
use crate::core::time::{DAY, Seconds, Timestamp};
use crate::core::verdict::Story;
use crate::views::report::{Account, Period};

pub struct Weeks {
    pub account: Account,
    /// Oldest first, up to today.
    pub days: Vec<Day>,
    /// What a run is held against, each with its name. The longest first.
    pub limits: Vec<(&'static str, Seconds)>,
}

pub struct Day {
    /// `Sat 2 Jan 2027`
    pub date: String,
    pub tally: Tally,
}

impl Weeks {
    pub fn of(story: &Story, record: &Record) -> Self {
        let (verdict, cronjob) = (&story.verdict, &story.verdict.cronjob);
        let today = day_of(verdict.now);
        let period = today.saturating_sub(DAYS_TALLIED - 1)..=today;
        let tallies = record.summary().days;
        let day = |period: u16| Day {
            date: (Zone::utc()
                .local(Timestamp::from(period) * DAY)
                .format("%a %-d %b %Y"))
            .to_string(),
            tally: (tallies.iter().copied().find(|it| it.period == period)).unwrap_or_default(),
        };
        let limits = [
            ("allowance", Some(story.allowance)),
            ("activeDeadlineSeconds", cronjob.active_deadline),
            ("the Pod's activeDeadlineSeconds", cronjob.pod_deadline),
        ];
        let mut limits = Vec::from_iter(
            limits
                .into_iter()
                .filter_map(|(name, it)| Some((name, it?))),
        );
        limits.sort_by_key(|&(_, limit)| -limit);
        Self {
            days: period.clone().map(day).collect(),
            account: Account::of(
                &cronjob.id,
                record,
                Some(cronjob),
                &Period::Days(period),
                None,
            ),
            limits,
        }
    }

    /// In percent of the chart of run times.
    pub fn height(&self, length: impl Into<Seconds>) -> String {
        let limits = self.limits.iter().map(|it| it.1);
        let top = limits.fold(self.account.totals.longest_run.into(), Seconds::max);
        format!("{:.1}", 100.0 * length.into() as f64 / top.max(1) as f64)
    }

    /// Whether a run of that day outlasted one of the limits as they are now.
    pub fn is_over(&self, day: &Day) -> bool {
        (self.limits.iter()).any(|&(_, limit)| Seconds::from(day.tally.longest_run) >= limit)
    }

    pub fn totals(&self) -> Vec<(&'static str, u64)> {
        counted(self.account.totals.counts)
    }
}

impl Day {
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        counted(self.tally.counts.map(u64::from))
    }

    pub fn outcomes(&self) -> String {
        let counts = self
            .counts()
            .into_iter()
            .map(|(word, count)| format!("{count} {word}"));
        match Vec::from_iter(counts).join(", ") {
            none if none.is_empty() => format!("{}: no tick on record", self.date),
            counts => format!("{}: {counts}", self.date),
        }
    }

    pub fn longest_run(&self) -> String {
        format!("{}: {}", self.date, brief(self.tally.longest_run.into()))
    }
}

fn counted(counts: [u64; 6]) -> Vec<(&'static str, u64)> {
    Vec::from_iter(Tally::COUNTED.into_iter().zip(counts).filter(|it| it.1 > 0))
}
