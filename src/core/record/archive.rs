//! What is kept of the ticks that have left the history: tallies, and the exceptions.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike};
use strum::VariantArray;

use super::occurrence::{Fate, Occurrence, Outcome};
use super::packed::{Packable, Packed};
use crate::core::reasons::{FailReason, MissReason};
use crate::core::time::{DAY, Timestamp};

/// Whole ones, before the one that is under way.
pub const DAYS_TALLIED: u16 = 35;
pub const MONTHS_TALLIED: u16 = 13;
const EXCEPTIONS_KEPT: usize = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Archive<Tallies = Vec<Tally>, Exceptions = Vec<Exception>> {
    /// Of earlier ticks it has only those whose Jobs were left.
    pub began: Timestamp,
    /// By days since 1970, and by months since the year 0, in UTC. Oldest first.
    pub days: Tallies,
    pub months: Tallies,
    pub exceptions: Exceptions,
    /// No other tick has followed the last exception, so it can grow.
    pub is_unbroken: bool,
    /// The end of the newest exception that was dropped.
    pub cut: Option<Timestamp>,
}

/// As it is held between its uses.
pub type PackedArchive = Archive<Packed<Tally>, Packed<Exception>>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub period: u16,
    /// In the order of [`Tally::COUNTED`]. A month has fewer minutes than these can count.
    pub counts: [u16; 6],
    /// In seconds.
    pub longest_run: u32,
}

/// A stretch of ticks that did not succeed, all for one reason. Its times are Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exception {
    pub first: u32,
    pub last: u32,
    pub count: u32,
    pub outcome: Outcome,
}

pub fn day_of(at: Timestamp) -> u16 {
    (at / DAY).clamp(0, u16::MAX.into()) as u16
}

pub fn month_of(at: Timestamp) -> u16 {
    let date = DateTime::from_timestamp(Timestamp::from(day_of(at)) * DAY, 0).unwrap_or_default();
    (date.year() as u32 * 12 + date.month0()) as u16
}

impl Tally {
    /// The outcomes of ticks, and then the manual runs that succeeded.
    pub const COUNTED: [&str; 6] = [
        "succeeded",
        "failed",
        "missed",
        "suspended",
        "unknown",
        "manual",
    ];

    fn add(tallies: &mut Vec<Self>, period: u16, kept: u16, row: &Occurrence, word: &str) {
        let index = tallies.partition_point(|tally| tally.period < period);
        if tallies
            .get(index)
            .is_none_or(|tally| tally.period != period)
        {
            tallies.insert(
                index,
                Self {
                    period,
                    ..Self::default()
                },
            );
        }
        let tally = &mut tallies[index];
        for (count, _) in (tally.counts.iter_mut().zip(Self::COUNTED)).filter(|it| it.1 == word) {
            *count = count.saturating_add(1);
        }
        tally.longest_run = tally.longest_run.max(row.duration().unwrap_or(0) as u32);
        tallies.retain(|tally| tally.period >= period.saturating_sub(kept));
    }
}

impl Packable for Tally {
    fn to_cells(self) -> [u32; 8] {
        let [a, b, c, d, e, f] = self.counts.map(u32::from);
        [self.period.into(), self.longest_run, a, b, c, d, e, f]
    }

    fn from_cells([period, longest_run, counts @ ..]: [u32; 8]) -> Self {
        let (period, counts) = (period as u16, counts.map(|count| count as u16));
        Self {
            period,
            counts,
            longest_run,
        }
    }
}

static OUTCOMES: LazyLock<Vec<Outcome>> = LazyLock::new(|| {
    use Outcome::*;
    let missed = MissReason::VARIANTS.iter().copied().map(Missed);
    let plain = [Succeeded, Replaced, Deleted, Suspended, Unknown];
    Vec::from_iter(FailReason::all().map(Failed).chain(missed).chain(plain))
});

impl Packable for Exception {
    fn to_cells(self) -> [u32; 8] {
        let outcome = OUTCOMES
            .iter()
            .take_while(|&&it| it != self.outcome)
            .count();
        [
            self.first,
            self.last - self.first,
            self.count,
            outcome as u32,
            0,
            0,
            0,
            0,
        ]
    }

    fn from_cells([first, length, count, outcome, ..]: [u32; 8]) -> Self {
        let (last, outcome) = (first + length, OUTCOMES[outcome as usize]);
        Self {
            first,
            last,
            count,
            outcome,
        }
    }
}

impl PackedArchive {
    pub fn unpack(&self) -> Archive {
        Archive {
            began: self.began,
            days: self.days.iter().collect(),
            months: self.months.iter().collect(),
            exceptions: self.exceptions.iter().collect(),
            is_unbroken: self.is_unbroken,
            cut: self.cut,
        }
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Archive)) {
        let mut archive = self.unpack();
        change(&mut archive);
        *self = archive.pack();
    }
}

impl Archive {
    pub fn pack(&self) -> PackedArchive {
        Archive {
            began: self.began,
            days: Packed::new(&self.days),
            months: Packed::new(&self.months),
            exceptions: Packed::new(&self.exceptions),
            is_unbroken: self.is_unbroken,
            cut: self.cut,
        }
    }

    /// Takes a row in its turn. A run that is still active comes again once it has ended.
    pub(super) fn take(&mut self, row: &Occurrence) {
        match row.outcome() {
            Some(outcome) => self.add(row, outcome),
            // Runs that outlast the history end in order, so their failures can form a stretch.
            None => self.is_unbroken &= row.fate == Fate::Manual || self.last_was_a_run(),
        }
    }

    /// Takes a run that has ended after its turn.
    pub(super) fn take_late(&mut self, row: &Occurrence, outcome: Outcome) {
        // A stretch of ticks without runs began after this one, and goes on.
        let later = (self.is_unbroken && !self.last_was_a_run()).then(|| self.exceptions.pop());
        self.is_unbroken &= later.is_none();
        self.add(row, outcome);
        if let Some(later) = later {
            self.exceptions.extend(later);
            self.is_unbroken = true;
        }
    }

    fn last_was_a_run(&self) -> bool {
        (self.exceptions.last()).is_some_and(|last| last.outcome.word() == "failed")
    }

    pub(super) fn add(&mut self, row: &Occurrence, outcome: Outcome) {
        let word = match (row.fate, outcome) {
            (Fate::Manual, Outcome::Succeeded) => "manual",
            (Fate::Manual, _) => return,
            _ => outcome.word(),
        };
        Tally::add(&mut self.days, day_of(row.at), DAYS_TALLIED, row, word);
        Tally::add(
            &mut self.months,
            month_of(row.at),
            MONTHS_TALLIED,
            row,
            word,
        );
        if row.fate == Fate::Manual {
            return;
        }
        let at = row.at.clamp(0, u32::MAX.into()) as u32;
        let was_unbroken = std::mem::replace(&mut self.is_unbroken, outcome != Outcome::Succeeded);
        match self.exceptions.last_mut() {
            _ if outcome == Outcome::Succeeded => {}
            Some(last) if was_unbroken && last.outcome == outcome => {
                (last.first, last.last) = (last.first.min(at), last.last.max(at));
                last.count = last.count.saturating_add(1);
            }
            _ => {
                while self.exceptions.len() >= EXCEPTIONS_KEPT {
                    self.cut = self.cut.max(Some(self.exceptions.remove(0).last.into()));
                }
                self.exceptions.push(Exception {
                    first: at,
                    last: at,
                    count: 1,
                    outcome,
                });
            }
        }
    }
}
