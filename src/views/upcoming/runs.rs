//! The runs of a window.

use std::ops::Range;

use super::window::Window;
use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::core::health::{ExpectedRun, Plan};
use crate::core::time::Timestamp;

pub struct Upcoming {
    pub window: Window,
    /// Those with the same ticks stand together. Schedules that begin with `*` come last, so that a
    /// busy minute is named by the CronJobs that set it apart.
    pub plans: Vec<Plan>,
    /// Of the CronJobs that were chosen, those whose schedules start nothing.
    left_out: usize,
}

/// Equal for plans of which one's ticks are the other's from some tick on.
fn series(plan: &Plan) -> impl Ord {
    let phase = plan
        .first
        .zip(plan.schedule.period())
        .map(|(first, period)| first.rem_euclid(period));
    (&plan.cronjob.schedule, &plan.cronjob.time_zone, phase)
}

impl Upcoming {
    pub fn of(fleet: &Fleet, window: Window, is_chosen: impl Fn(&Id) -> bool) -> Self {
        let chosen = fleet.cronjobs(window.now).filter(|it| is_chosen(it.id()));
        let plans = Vec::from_iter(chosen.map(|it| it.plan(window.times.start)));
        let all = plans.len();
        let mut plans = Vec::from_iter(plans.into_iter().flatten());
        plans.sort_by(|a, b| series(b).cmp(&series(a)));
        Self {
            window,
            left_out: all - plans.len(),
            plans,
        }
    }

    /// Each run whose tick lies in the window or that is active in it, with its name if it has a Job.
    pub fn for_each_run<'a>(
        &'a self,
        mut take: impl FnMut(&'a Plan, ExpectedRun, Option<&'a str>),
    ) {
        let Range { start, end } = self.window.times;
        let is_within = |run: &ExpectedRun| run.until > start;
        // A fleet has far fewer schedules than CronJobs, so each is searched once.
        for alike in self
            .plans
            .chunk_by(|a, b| series(a) == series(b) && a.schedule == b.schedule)
        {
            let (schedule, first) = (
                &alike[0].schedule,
                alike.iter().filter_map(|it| it.first).min(),
            );
            let mut ticks = schedule.ticks(first, end);
            let beyond = ticks.last().and_then(|&last| schedule.tick_after(last));
            ticks.push(beyond.unwrap_or(Timestamp::MAX));
            for plan in alike {
                for (job, run) in plan.jobs.iter().filter(|(_, run)| is_within(run)) {
                    take(plan, *run, Some(job));
                }
                plan.runs(&ticks)
                    .filter(is_within)
                    .for_each(|run| take(plan, run, None));
            }
        }
    }

    /// What the answer leaves out.
    pub fn caveat(&self) -> Option<String> {
        let unmeasured = self
            .plans
            .iter()
            .filter(|it| it.usual_length.is_none())
            .count();
        let all = self.plans.len();
        let jobs = self.plans.iter().flat_map(|it| &it.jobs);
        let is_unlisted =
            |run: &ExpectedRun| run.end.is_none() && run.until <= self.window.times.start;
        let open_ended = jobs.filter(|(_, run)| is_unlisted(run)).count();
        let caveats = [
            (
                unmeasured,
                format!(
                    "The run time of {unmeasured} of {all} CronJobs is unknown, so only their starts count."
                ),
            ),
            (
                open_ended,
                format!(
                    "Jobs that are active now with no expected end, and may still be then: {open_ended}."
                ),
            ),
            (
                self.left_out,
                format!(
                    "Left out, as suspended or unable to start: {}.",
                    self.left_out
                ),
            ),
        ];
        let caveats = Vec::from_iter(caveats.into_iter().filter(|it| it.0 > 0).map(|it| it.1));
        (!caveats.is_empty()).then(|| caveats.join(" "))
    }
}
