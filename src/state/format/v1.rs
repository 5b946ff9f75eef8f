//! Format 1. Users have these bytes, so no field here may change, move or go: a change is a new
//! format, with a file of its own.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// An index into the part's words. Reasons, outcomes and zones are stored by name.
pub type Word = u32;
/// A length of time times four, plus its unit: 0 for seconds, then minutes, hours and days.
pub type Span = i64;
/// A [`Span`] from the CronJob's `as_of`.
pub type When = i64;

#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub stamp: Stamp,
    pub words: Vec<CompactString>,
    /// So many [`SavedCronJob`]s follow.
    pub cronjobs: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub cluster: String,
    /// Drawn by the process that wrote it.
    pub writer: u64,
    /// Drawn for each write of the shards. Without it, the head holds every record.
    pub shards: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedCronJob {
    pub namespace: Word,
    pub name: CompactString,
    /// In Unix seconds, as are the next three, which many CronJobs share.
    pub as_of: i64,
    pub began: i64,
    pub created: i64,
    pub born: Span,
    pub deleted: Option<When>,
    pub generation: i64,
    pub timing_written: Option<Span>,
    pub last_schedule: Option<When>,
    pub last_success: Option<When>,
    pub specs: Vec<SavedSpec>,
    pub zones: Vec<Word>,
    pub events: Vec<(Word, When)>,
    pub refused_since: Option<When>,
    /// The newest success that was seen, manual, reported, and too short.
    pub successes: [Option<When>; 4],
    /// Its tick, end, reason and Job.
    pub failure: Option<(When, When, Word, Option<CompactString>)>,
    pub failures: u32,
    pub unknown: u32,
    /// Their count, oldest, newest and reason.
    pub missed: Option<(u32, When, When, Word)>,
    /// Its end and duration.
    pub last_finished: Option<(When, i64)>,
    pub owed: Option<When>,
    /// In seconds, newest first.
    pub works: Vec<u32>,
    pub waits: Vec<u32>,
    /// Days before `as_of`, and seconds.
    pub peaks: Vec<(i32, u32)>,
    pub jumped: Option<i32>,
    pub rows: Vec<SavedRow>,
    pub archived_until: Option<When>,
    pub days: SavedTallies,
    pub months: SavedTallies,
    pub exceptions: SavedExceptions,
}

#[derive(Serialize, Deserialize)]
pub struct SavedSpec {
    pub schedule: CompactString,
    pub time_zone: Option<Word>,
    pub suspend: bool,
    pub starting_deadline: Option<i64>,
    pub since: Option<When>,
    pub cursor: When,
    /// Its earliest and latest time, and its kind.
    pub end: Option<(When, When, Word)>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedRow {
    /// From the row before, or from 1970.
    pub after: Span,
    /// `FATE RESULT REASON`, with `-` for none.
    pub kind: Word,
    pub overran: bool,
    /// When it could start, and its Job, first container and end: seconds after the tick plus one, or 0.
    pub stages: [u32; 4],
}

/// In columns, which pack better.
#[derive(Serialize, Deserialize)]
pub struct SavedTallies {
    /// Each from the one before, or from 0.
    pub periods: Vec<u16>,
    /// Succeeded, failed, missed, suspended, unknown and manual. A column of zeros is empty.
    pub counts: [Vec<u16>; 6],
    pub longest_runs: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedExceptions {
    /// Each from the last tick of the one before, or from 1970.
    pub afters: Vec<Span>,
    /// `OUTCOME REASON`.
    pub kinds: Vec<Word>,
    pub counts: Vec<u32>,
    /// From the first tick to the last, only for those of several ticks.
    pub lengths: Vec<Span>,
    pub is_unbroken: bool,
    pub cut: Option<When>,
}
