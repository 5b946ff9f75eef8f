//! How long the successful runs have waited and worked.

use super::entry::Length;
use crate::core::time::{DAY, MINUTE, Seconds, Timestamp};

const RECENT: usize = 10;
const WAITS: usize = 5;
/// Long enough for a monthly long run to come round again.
const DAYS_KEPT: i32 = 35;
/// Twice a shorter run is within the least allowance.
const LEAST_PEAK: Seconds = 15 * MINUTE / 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lengths {
    /// Newest first, and zero where there were fewer runs.
    pub works: [u32; RECENT],
    pub waits: [u32; WAITS],
    /// For each day, the longest run that ended on it.
    pub peaks: Vec<(i32, u32)>,
    /// The last day on which a run took over four times as long as the one before.
    pub jumped: Option<i32>,
}

fn stored(seconds: Seconds) -> u32 {
    seconds.clamp(1, u32::MAX.into()) as u32
}

fn jumps(before: Seconds, after: Seconds) -> bool {
    after > 4 * before && after > MINUTE
}

impl Lengths {
    pub(super) fn add(&mut self, ended: Timestamp, Length { wait, work }: Length) {
        let day = (ended / DAY) as i32;
        let is_kept = |then: i32| day - then <= DAYS_KEPT;
        let jumped = self.recent().next().is_some_and(|last| jumps(last, work));
        self.jumped = (jumped.then_some(day)).or(self.jumped.filter(|&then| is_kept(then)));
        self.works.rotate_right(1);
        self.waits.rotate_right(1);
        (self.works[0], self.waits[0]) = (stored(work), stored(wait));
        self.peaks.retain(|&(then, _)| is_kept(then));
        match self.peaks.iter_mut().find(|(then, _)| *then == day) {
            Some((_, peak)) => *peak = stored(work).max(*peak),
            None if work > LEAST_PEAK => self.peaks.push((day, stored(work))),
            None => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.works[0] == 0
    }

    fn recent(&self) -> impl Iterator<Item = Seconds> {
        let known = self.works.iter().take_while(|&&work| work > 0);
        known.map(|&work| work.into())
    }

    /// The longest run; and a length reached on two days, or by all of several recent runs.
    pub fn longest(&self) -> (Seconds, Seconds) {
        let peaks = self.peaks.iter().map(|&(_, peak)| Seconds::from(peak));
        let (first, second) = peaks.fold((0, 0), |(first, second), peak| {
            (peak.max(first), peak.min(first).max(second))
        });
        let by_all = self.recent().min().filter(|_| self.works[1] > 0);
        let longest = self.recent().fold(first, Seconds::max);
        (longest, second.max(by_all.unwrap_or(0)))
    }

    /// The median wait, and how many runs it rests on.
    pub fn usual_wait(&self) -> (Seconds, usize) {
        let mut waits = self.waits;
        waits.sort_unstable_by(|a, b| b.cmp(a));
        let runs = waits.iter().filter(|&&wait| wait > 0).count();
        (waits[runs / 2].into(), runs)
    }

    /// The median time from a Job's start to its success.
    pub fn usual(&self) -> Option<Seconds> {
        let mut works = Vec::from_iter(self.recent());
        works.sort_unstable();
        // No wait at all is stored as a second.
        let wait = Some(self.usual_wait().0).filter(|&wait| wait > 1);
        Some(works.get(works.len() / 2)? + wait.unwrap_or(0))
    }

    /// Whether runs take four fifths of `limit`, and not merely one of many widely varying ones.
    pub fn near(&self, limit: Seconds) -> bool {
        let whole = |nth: usize| Seconds::from(self.works[nth]) + Seconds::from(self.waits[nth]);
        let is_near = |nth: usize| self.works[nth] > 0 && 5 * whole(nth) >= 4 * limit;
        let erratic = |(after, before)| jumps(before, after) || 2 * before > 3 * after + MINUTE;
        let steady = || !self.recent().zip(self.recent().skip(1)).any(erratic);
        self.works[1] > 0 && is_near(0) && (steady() || (0..WAITS).all(is_near))
    }

    /// Whether the newest runs took under a tenth of the steady ones before them.
    pub fn collapsed(&self) -> bool {
        let longest = self.recent().max().unwrap_or(0);
        let short = self.recent().take_while(|work| 10 * work < longest).count();
        let before = || self.recent().skip(short);
        let least = before().min().unwrap_or(0);
        let steady = before().count() >= 2 && least >= MINUTE && longest <= 3 * least;
        short > 0 && steady && self.jumped.is_none() && 10 * Seconds::from(self.works[0]) < least
    }
}
