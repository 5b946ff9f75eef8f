//! Statuses that somebody patched, and values at the ends of their ranges.

use cronjob_exporter::core::facts::{End, Job, Object, Uid};

use crate::scenario::*;

#[test]
fn last_schedule_time_patched_into_the_past_looks_like_an_outage() {
    let mut s = Scenario::new("09:30", cron("*/10 * * * *"));
    s.stop_controller();
    let past = s.now - 2 * HOUR;
    s.patch(&it(), |cronjob| cronjob.last_schedule = Some(past));
    let verdict = s.until("09:31").verdict();
    assert_eq!(
        (verdict.missed_schedules, verdict.lateness),
        (11, 111 * MINUTE)
    );
    s.start_controller();
    s.until("09:32").stays(HEALTHY, "10:35");
    assert_eq!((s.started(), s.missed()), (7, 0));
}

#[test]
fn last_schedule_time_patched_into_the_future_stops_the_runs_and_hides_nothing() {
    let mut s = Scenario::new("08:30", cron(HOURLY));
    let future = s.until("09:30").time("09:00") + 30 * DAY;
    s.patch(&it(), |cronjob| cronjob.last_schedule = Some(future));
    s.stays(HEALTHY, "10:00:59")
        .becomes("late:not_attempted", "10:01:10");
    s.until("11:02")
        .is(&format!("missed:not_attempted {STALE}"));
    s.restart().is(&format!("missed:unobserved {STALE}"));
    s.patch(&it(), |cronjob| cronjob.last_schedule = None);
    s.until("11:03").stays(HEALTHY, "13:30").stop_controller();
    s.becomes("late:not_attempted", "14:01:10");
}

#[test]
fn a_success_dated_in_the_future_does_not_silence_stale() {
    let mut s = Scenario::new("08:30", cron(HOURLY));
    let future = s.until("09:30").now + 30 * DAY;
    s.work(Work::fails(30))
        .patch(&it(), |cronjob| cronjob.last_success = Some(future));
    s.until("11:02").is(&format!("{FAILING} {STALE}"));
}

#[test]
fn starting_deadlines_that_let_nothing_start_are_missed() {
    for deadline in [0, 9_999_999_999, i64::MAX] {
        let mut s = Scenario::new("09:30", cron(HOURLY).starting_deadline(deadline));
        assert!(s.risks(Risk::StartingDeadlineTooShort));
        s.becomes("missed:not_attempted", "10:00:20");
    }
}

#[test]
fn a_bad_annotation_keeps_the_default() {
    let mut s = Scenario::new(
        "09:30",
        cron(HOURLY).annotated("cronjob-exporter/grace", "soon"),
    );
    assert!(s.risks(Risk::BadAnnotation));
    s.stop_controller();
    s.becomes("late:not_attempted", "10:01:10");
}

/// Tests are built with overflow checks, so any sum that wraps fails here.
#[test]
fn extreme_values_break_nothing_and_spoil_no_other_cronjob() {
    const TIMES: [Timestamp; 5] = [-62_167_219_200, -1, 0, 1_700_000_000, 253_402_300_799];
    const SCHEDULES: [&str; 7] = [
        "* * * * *",
        "0 0 29 2 *",
        "0 0 30 2 *",
        "@every 1s",
        "@every 2562047h",
        "@yearly",
        "",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut s = Scenario::new("09:30", cron("* * * * *"));
    for round in 0..300 {
        let mut time = || random.choice(TIMES).filter(|_| random.bool());
        let odd = CronJob {
            id: Id::new("default", &format!("odd-{}", round % 7)),
            created: time().unwrap_or(s.now),
            timing_written: time(),
            last_schedule: time(),
            last_success: time(),
            uid: Uid(random.u64(..2)),
            generation: random.choice([i64::MIN, 1, 2, i64::MAX]).unwrap(),
            schedule: random.choice(SCHEDULES).unwrap().into(),
            suspend: random.u8(..4) == 0,
            starting_deadline: random
                .choice([None, Some(i64::MIN), Some(9_223_372_036)])
                .unwrap(),
            successes_kept: u32::MAX,
            ..CronJob::default()
        };
        let started = random.choice(TIMES).unwrap();
        let job = Job {
            uid: Uid(round),
            owner: odd.uid,
            created: s.now,
            tick: random
                .choice([None, Some(s.now - 1800 * DAY), Some(s.now + HOUR)])
                .unwrap(),
            started,
            failed_pods: u32::MAX,
            end: random.choice(TIMES).filter(|_| random.bool()).map(|at| {
                let failure = random.bool().then_some(FailReason::Unknown);
                End { at, failure }
            }),
            ..Default::default()
        };
        let now = s.now;
        for object in [
            Object::Job(Some(odd.id.clone()), job),
            Object::CronJob(Box::new(odd)),
        ] {
            s.fleet.apply(0, Update::Changed(object), now);
        }
        s.play(now + 10, |_| ());
        for judge in s.fleet.cronjobs(s.now) {
            assert!(judge.story().verdict.missed_schedules <= 1000);
        }
        s.is(HEALTHY);
        assert!(
            !s.save().records.is_empty(),
            "one record would spoil them all"
        );
    }
    assert_eq!((s.started(), s.missed()), (50, 0));
}
