//! Infers the controller's zone, which the API does not tell, from the ticks that it starts.
//!
//! A CronJob's own last start comes first. Where that leaves a choice, or there is none, the
//! offset that fits the most CronJobs wins, so one odd status cannot shift the others.

use std::cmp::Reverse;

use super::{Ledger, Moment};
use crate::facts::CronJob;
use crate::schedule::{Schedule, ScheduleError, Zone};
use crate::{Seconds, Timestamp};

/// The quarter hours from -10:00 to +13:45: a day's worth, so that a daily tick fits just one.
const OFFSETS: usize = 96;
const UTC: usize = 40;
const ANY: u128 = (1 << OFFSETS) - 1;
const HOUR: Seconds = 3600;

fn seconds(index: usize) -> i32 {
    (index as i32 - UTC as i32) * 900
}

fn members(set: u128) -> impl Iterator<Item = usize> {
    (0..OFFSETS).filter(move |index| set >> index & 1 == 1)
}

#[derive(Debug, Default)]
pub struct Inference {
    /// The last start that tells something, and the set of offsets under which it is a tick.
    evidence: Option<(Timestamp, u128)>,
    /// Seconds east of UTC.
    offset: i32,
    /// The last such start is no tick in the zone that the schedule was read in.
    contradicted: bool,
}

impl Inference {
    pub(super) fn schedule(
        &self,
        cronjob: &CronJob,
        moment: Moment,
    ) -> Result<Schedule, ScheduleError> {
        let inferred = if self.offset == 0 {
            Zone::utc()
        } else {
            Zone::fixed(self.offset)
        };
        let zone = moment.controller_zone.unwrap_or(&inferred);
        Schedule::parse(&cronjob.schedule, cronjob.time_zone.as_deref(), zone)
    }

    pub(super) fn learn(&mut self, cronjob: &CronJob, schedule: &Result<Schedule, ScheduleError>) {
        let (Ok(schedule), Some(tick)) = (schedule, cronjob.last_schedule) else {
            return;
        };
        let spec_held =
            cronjob.generation <= 1 || cronjob.timing_written.is_some_and(|at| at < tick);
        let is_new = self.evidence.is_none_or(|(known, _)| known != tick);
        if is_new && spec_held && tick > cronjob.created && schedule.follows_controller_zone() {
            let fitting =
                (0..OFFSETS).filter(|&index| schedule.names_at_offset(tick, seconds(index)));
            let set = fitting.fold(0, |set, index| set | 1 << index);
            self.evidence = (set != 0).then_some((tick, set));
            self.contradicted = set != 0 && !schedule.names(tick);
        }
    }
}

/// For each offset: how many CronJobs fit it, and the sum of their starts, so that the newer win a tie.
#[derive(Clone)]
pub struct Votes([(u32, i64); OFFSETS]);

impl Default for Votes {
    fn default() -> Self {
        Self([(0, 0); OFFSETS])
    }
}

impl Votes {
    pub fn add(&mut self, ledger: &Ledger) {
        if let Some((tick, set)) = ledger.zone.evidence.filter(|&(_, set)| set != ANY) {
            members(set).for_each(|index| self.tally(index, (1, tick)));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other
            .0
            .into_iter()
            .enumerate()
            .for_each(|(index, votes)| self.tally(index, votes));
    }

    fn tally(&mut self, index: usize, (count, starts): (u32, i64)) {
        self.0[index] = (self.0[index].0 + count, self.0[index].1 + starts);
    }

    pub fn ranking(&self) -> Ranking {
        let mut indices: [usize; OFFSETS] = std::array::from_fn(|index| index);
        indices.sort_by_key(|&index| (Reverse(self.0[index]), index.abs_diff(UTC)));
        Ranking(indices)
    }
}

/// The offsets, likeliest first.
pub struct Ranking([usize; OFFSETS]);

impl Ledger {
    fn follows_controller_zone(&self) -> bool {
        self.chain
            .schedule
            .as_ref()
            .is_ok_and(Schedule::follows_controller_zone)
    }

    fn ignores_whole_hours(&self) -> bool {
        self.chain
            .schedule
            .as_ref()
            .is_ok_and(Schedule::is_hourly_alike)
    }

    /// Reads the schedule under the likeliest offset that fits this CronJob.
    pub fn adopt_offset(&mut self, ranking: &Ranking, moment: Moment) {
        let fitting = self.zone.evidence.map_or(ANY, |(_, set)| set);
        let likeliest = ranking.0.iter().find(|&&index| fitting >> index & 1 == 1);
        let offset = likeliest.map_or(0, |&index| seconds(index));
        let shift = Seconds::from(offset - self.zone.offset);
        if shift == 0 || !self.follows_controller_zone() {
            return;
        }
        self.zone.offset = offset;
        self.zone.contradicted = false;
        self.chain.schedule = self.zone.schedule(&self.cronjob, moment);
        let same_ticks = self.ignores_whole_hours() && shift % HOUR == 0;
        if !same_ticks {
            self.rewalk(moment);
        }
    }

    /// The wait added to every judgement: an offset is not a zone, and a clock change may move it.
    pub fn zone_doubt(&self) -> Seconds {
        let doubt =
            self.zone.offset != 0 && self.follows_controller_zone() && !self.ignores_whole_hours();
        if doubt { HOUR } else { 0 }
    }

    pub fn zone_mismatch(&self) -> bool {
        (self.zone.offset != 0 || self.zone.contradicted) && self.follows_controller_zone()
    }
}
