//! Random histories, held against the simulator's truth.
//!
//! `HISTORIES=20000` plays that many for each property, and `SEED=17` only that one, with its script.
//! With both, the seeds begin at `SEED`.

mod attention;
mod generate;
mod history;
mod surroundings;
mod truth;

use cronjob_exporter::core::reasons::{MissReason, RunResult};
use cronjob_exporter::core::record::Fate;
use cronjob_exporter::core::risk::Risk;
use cronjob_exporter::core::verdict::{Cause, Verdict};
use cronjob_exporter::simulator::{Happening, Manifest, Work};
use cronjob_exporter::views::report::{Period, Report};
use history::{HOUR, History, MINUTE, it};
use strum::VariantArray;
use surroundings::ControllerZone::{Given, Inferred};
use truth::Truth;

/// Runs `property` for each seed, and names every seed that fails.
fn for_each_seed(property: fn(u64)) {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse().unwrap());
    let (first, count) = number("SEED").map_or((0, 100), |seed| (seed, 1));
    let seeds = first..first + number("HISTORIES").unwrap_or(count);
    let fails = |&seed: &u64| std::panic::catch_unwind(|| property(seed)).is_err();
    let failed = Vec::from_iter(seeds.filter(fails).take(10));
    assert!(failed.is_empty(), "fails with SEED in {failed:?}");
}

#[test]
fn with_unbroken_watches_every_tick_settles_once_and_the_counters_are_true() {
    for_each_seed(|seed| {
        let mut history = History::among_others(seed, generate::any_cronjob, Given, 3);
        for _ in 0..12 {
            history.pass_time(|_| ());
            history.disturb_cluster();
            history.disturb_watches();
        }
        history.catch_up();
        let (truth, verdict) = (Truth::of(&history), history.verdict().unwrap());
        let ticks = truth.ticks();
        for (tick, possible) in &ticks {
            let fate = history.entries.get(tick).map(|entry| entry.fate);
            assert!(
                possible.contains(&fate),
                "{tick}: {fate:?}, not {possible:?}"
            );
        }
        let invented = history
            .entries
            .iter()
            .find(|(tick, _)| !ticks.contains_key(tick));
        assert_eq!(invented, None);

        let counters = &verdict.counters;
        let missed = MissReason::VARIANTS
            .iter()
            .map(|&reason| Fate::Missed(reason));
        let others = [
            (Fate::Started, counters.started),
            (Fate::Suspended, counters.suspended),
        ];
        let (mut total, revived) = (0, truth.revived().len() as u32);
        for (fate, counted) in missed.zip(counters.missed).chain(others) {
            // A tick that an edit starts after it has settled stays counted as it was.
            let shown = history.entries.values().filter(|entry| entry.fate == fate);
            let shown = shown.count() as u32;
            assert!(
                counted.abs_diff(shown) <= revived,
                "{fate:?}: {counted} for {shown}"
            );
            total += counted;
        }
        // A new schedule's catch-up can fall on a minute that the ledger has forgotten.
        let settled = history.entries.len() as u32;
        assert!((settled..=settled + truth.long_after_edit()).contains(&total));
        truth.check_runs(&verdict);
    });
}

#[test]
fn through_relists_and_restarts_nothing_false_is_counted() {
    for_each_seed(|seed| {
        let cronjob = [generate::any_cronjob, generate::frequent_cronjob][seed as usize % 2];
        let mut history = History::among_others(seed, cronjob, Inferred, 3);
        for _ in 0..12 {
            history.pass_time(|_| ());
            // Before a restart wipes what the exporter has shown.
            if let Some(verdict) = history.verdict() {
                Truth::of(&history).check_nothing_false(&verdict);
            }
            history.disturb_cluster();
            history.disturb_watches();
            history.break_watches();
        }
    });
}

/// A catch-up run can be in the way of the next tick, and a deploy can cut one short. That is an
/// excuse until the exporter has seen a later scheduled run succeed.
fn is_recovering(history: &History, as_of: i64) -> bool {
    let (mut spoilt, mut started) = (None, Vec::new());
    for (at, happening) in history.journal() {
        match *happening {
            Happening::Started(Some(tick)) => started.push(tick),
            Happening::Ended(Some(tick), RunResult::Succeeded) if at + MINUTE < as_of => {
                spoilt.take_if(|_| started.contains(&tick));
            }
            Happening::Ended(_, RunResult::Succeeded) => {}
            Happening::Ended(..) | Happening::Blocked(_) => {
                (spoilt, started) = (Some(at), Vec::new())
            }
            _ => {}
        }
    }
    spoilt.is_some()
}

#[test]
fn a_cronjob_whose_runs_start_and_succeed_on_time_never_has_a_problem() {
    for_each_seed(|seed| {
        let (cronjob, pace): (fn(&mut _) -> _, _) = match seed % 8 {
            0 => (generate::slow_cronjob, 8),
            _ => (generate::annotated_cronjob, 1),
        };
        let mut history = History::among_others(seed, cronjob, Inferred, 40);
        history.pace = pace;
        for _ in 0..12 {
            history.pass_time(|history| {
                if let Some(verdict) = history.verdict().filter(|it| !it.problems.is_empty()) {
                    assert!(
                        is_recovering(history, verdict.as_of),
                        "{:?}",
                        verdict.problems
                    );
                }
            });
            history.maintain();
            if history.random.u8(..12) == 0 {
                history.remove_zone();
            }
            history.disturb_watches();
            history.break_watches();
        }
    });
}

#[test]
fn a_cronjob_that_stops_succeeding_always_gets_a_problem() {
    for_each_seed(|seed| {
        let mut history = History::among_others(seed, generate::frequent_cronjob, Inferred, 40);
        history.play(20 * MINUTE, |_| ());
        history.sabotage();
        // Two gaps, the grace and the allowance, and the allowance again for a run that seems to work.
        let overdue = history.now() + 80 * MINUTE;
        // After an unseen edit the objects cannot tell that the schedule is an old one.
        let deploys = history.random.bool();
        while history.now() < overdue + HOUR {
            history.pass_time(|history| {
                let verdict = history.verdict().filter(|verdict| verdict.as_of > overdue);
                assert_eq!(verdict.filter(|verdict| verdict.problems.is_empty()), None);
            });
            history.disturb_watches();
            if deploys {
                history.edit("deploy", |_| ());
            } else {
                history.break_watches();
            }
        }
        history.catch_up();
        assert!(!history.verdict().unwrap().problems.is_empty());
    });
}

#[test]
fn a_restart_at_any_moment_gives_the_same_problems() {
    for_each_seed(|seed| {
        let mut history =
            History::among_others(seed, generate::cronjob_that_keeps_its_jobs, Given, 3);
        for _ in 0..12 {
            history.pass_time(|_| ());
            history.catch_up();
            // Of runs that end in one second, either may be among the last five or ten.
            let succeeded = |(_, it): &(i64, &Happening)| {
                matches!(it, Happening::Ended(_, RunResult::Succeeded))
            };
            let ends = Vec::from_iter(
                history
                    .journal()
                    .rev()
                    .filter(succeeded)
                    .map(|it| it.0)
                    .take(11),
            );
            if [5, 10]
                .iter()
                .any(|&nth| nth < ends.len() && ends[nth] == ends[nth - 1])
            {
                return;
            }
            let kinds = |verdict: &Verdict| {
                Vec::from_iter(verdict.problems.iter().map(|one| one.cause.problem()))
            };
            let (fresh, watched) = (history.first_sight(), history.verdict().unwrap());
            assert_eq!(kinds(&fresh), kinds(&watched), "{fresh:?}\n{watched:?}");
            history.cause_trouble();
        }
    });
}

#[test]
fn lengths_that_jitter_grow_and_peak_weekly_are_in_order_and_a_hang_is_not() {
    const DAY: i64 = 24 * HOUR;
    for_each_seed(|seed| {
        let mut history = History::new(seed, |_| Manifest::new(it(), "").zone("UTC"));
        let random = &mut history.random;
        let (schedule, gap) =
            generate::pick(random, &[("7 */6 * * *", 6 * HOUR), ("7 1 * * *", DAY)]);
        let (first, peak) = (
            random.i64(MINUTE..2 * HOUR) as f64,
            random.f64() * 4.0 + 1.0,
        );
        let (growth, jitter) = (1.0 + random.f64() / 100.0, random.f64() / 5.0);
        history.manifest.spec.schedule = schedule.into();
        (history.simulator.watches()).for_each(|watch| watch.proof_every = HOUR / 2);
        history.begin();
        let mut longest = 0;
        for run in 0..16 * DAY / gap {
            let day = run * gap / DAY;
            let weekly = if run * gap % (7 * DAY) == DAY {
                peak
            } else {
                1.0
            };
            let noise = 1.0 + jitter * (2.0 * history.random.f64() - 1.0);
            let length = (first * growth.powi(day as i32) * weekly * noise) as i64;
            longest = longest.max(length);
            history.cluster().set_work(&it(), Work::succeeds(length));
            history.play(gap, |history| {
                // Nothing foretells the first long run.
                let verdict = history.verdict().filter(|_| day > 2);
                assert_eq!(
                    verdict
                        .filter(|it| !it.problems.is_empty()
                            || it.risks.contains(&Risk::UnusuallyShort)),
                    None
                );
            });
        }
        history.cluster().set_work(&it(), Work::hangs());
        history.play(gap + 7 * HOUR + 2 * longest, |_| ());
        let problems = history.verdict().unwrap().problems;
        assert!(matches!(problems[0].cause, Cause::Stuck(_)));
    });
}

#[test]
fn restarts_from_the_saved_state_change_no_verdict_and_no_record() {
    for_each_seed(|seed| {
        let cronjob = [generate::any_cronjob, generate::frequent_cronjob][seed as usize % 2];
        let [mut steady, mut rolling] =
            [(); 2].map(|()| History::among_others(seed, cronjob, Given, 0));
        let mut random = fastrand::Rng::with_seed(seed);
        let account = |history: &History| {
            let period = Period::parse(None, None, history.now()).unwrap();
            let mut report = Report::of(&history.fleet, period, None, |id| *id == it());
            // Where a run that outlasted the history divides a stretch depends on the second.
            report.accounts[0].exceptions.dedup_by(|next, first| {
                let is_alike = next.outcome == first.outcome;
                if is_alike {
                    (first.last, first.count) =
                        (first.last.max(next.last), first.count + next.count);
                }
                is_alike
            });
            let verdict = history.verdict().unwrap();
            let problems = Vec::from_iter(verdict.problems.iter().map(|it| it.cause));
            (
                problems,
                verdict.consecutive_failures,
                verdict.missed_schedules,
                report.accounts.remove(0),
            )
        };
        for _ in 0..12 {
            for history in [&mut steady, &mut rolling] {
                history.pass_time(|_| ());
                history.prove();
            }
            if random.bool() {
                rolling.roll();
            }
            for history in [&mut steady, &mut rolling] {
                history.catch_up();
            }
            assert_eq!(account(&rolling), account(&steady));
            for history in [&mut steady, &mut rolling] {
                history.disturb_cluster();
            }
        }
    });
}
