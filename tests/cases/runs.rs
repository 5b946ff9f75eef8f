//! Runs that fail, and successes that stay away.

use cronjob_exporter::views::words::problems::all_well;

use crate::scenario::*;

#[test]
fn a_kept_failed_job_is_forgiven_by_the_next_success() {
    let mut s = Scenario::new("09:30", cron(HOURLY).work(Work::fails(30)));
    s.stays(HEALTHY, "10:00:30").becomes(FAILING, "10:00:40");
    s.work(Work::succeeds(30)).stays(FAILING, "11:00:30");
    s.becomes(HEALTHY, "11:00:40").stays(HEALTHY, "14:00");
    assert_eq!(s.runs(RunResult::Failed), 1);
    s.restart().stays(HEALTHY, "15:00");
}

#[test]
fn five_failures_are_one_steady_problem_though_three_jobs_are_kept() {
    let manifest = cron(NIGHTLY).with(|spec| spec.failures_kept = 3);
    let mut s = Scenario::new("Mon 01:00", manifest);
    s.until("Mon 12:00").work(Work::fails(30));
    s.becomes(FAILING, "Tue 02:01");
    let both = format!("{FAILING} {STALE}");
    s.becomes(&both, "Tue 08:02").stays(&both, "Sat 12:00");
    assert_eq!(s.verdict().consecutive_failures, 5);
    assert_eq!(s.restart().is(&both).verdict().consecutive_failures, 3);
}

#[test]
fn a_retry_that_succeeds_is_a_success() {
    let work = Work {
        retries: 1,
        ..Work::succeeds(30)
    };
    let mut s = Scenario::new("09:30", cron(HOURLY).work(work));
    s.stays(HEALTHY, "10:59");
    assert_eq!(s.verdict().counters.runs, [1, 0, 0, 0]);
    assert_eq!(s.verdict().counters.pod_failures, 1);
}

#[test]
fn a_new_run_does_not_interrupt_failing() {
    let mut s = Scenario::new("09:54", cron("*/5 * * * *"));
    s.until("09:59").work(Work::fails(4 * MINUTE));
    s.becomes(FAILING, "10:04:10").stays(FAILING, "10:16");
    let both = format!("{FAILING} {STALE}");
    s.becomes(&both, "10:19:10").stays(&both, "12:00");
}

#[test]
fn failures_that_are_cleaned_away_at_once_are_counted_and_outlast_a_restart() {
    let none_kept = cron(HOURLY).with(|spec| spec.failures_kept = 0);
    for manifest in [cron(HOURLY).ttl(0), none_kept] {
        let mut s = Scenario::new("09:30", manifest.work(Work::fails(30)));
        s.until("12:30")
            .is(&format!("{FAILING} stale:never_succeeded"));
        assert_eq!(s.verdict().counters.runs, [0, 3, 0, 0]);
        s.restart().is("failing:unknown stale:never_succeeded");
        s.events_lost = 1.0;
        s.until("13:30")
            .restart()
            .is("failing:unknown stale:never_succeeded");
    }
}

#[test]
fn a_deadline_an_eviction_and_an_oom_kill_have_their_own_reasons() {
    for (work, expected) in [
        (Work::hangs(), "deadline_exceeded"),
        (Work::fails_as(FailReason::Evicted, 30), "evicted"),
        (Work::fails_as(FailReason::OomKilled, 30), "oom_killed"),
        (
            Work::fails_as(FailReason::PodFailurePolicy, 30),
            "pod_failure_policy",
        ),
        (
            Work::fails_as(FailReason::FailedIndexes, 30),
            "failed_indexes",
        ),
    ] {
        let expected = format!("failing:{expected}");
        let mut s = Scenario::new("09:30", cron(HOURLY).active_deadline(600).work(work));
        s.until("10:11").is(&expected).restart().is(&expected);
    }
}

#[test]
fn a_cronjob_that_never_succeeds_is_quiet_then_failing_then_stale() {
    let mut s = Scenario::new("Mon 12:00", cron(NIGHTLY).work(Work::fails(30)));
    s.stays(HEALTHY, "Tue 02:00:30").becomes(FAILING, "02:01");
    s.stays(FAILING, "08:00:59");
    s.becomes(&format!("{FAILING} stale:never_succeeded"), "08:01:10");
}

#[test]
fn successes_count_when_none_is_kept() {
    let mut s = Scenario::new("09:30", cron(HOURLY).with(|spec| spec.successes_kept = 0));
    s.stays(HEALTHY, "12:30");
    assert_eq!(s.verdict().counters.runs, [3, 0, 0, 0]);
    s.restart().stays(HEALTHY, "14:30");
    assert_eq!(s.verdict().counters.runs, [2, 0, 0, 0]);
}

#[test]
fn a_manual_success_is_a_repair_and_has_no_delay() {
    let mut s = Scenario::new("05:00", cron("0 6 * * *").work(Work::fails(30)));
    s.becomes(FAILING, "06:01").stays(FAILING, "09:00");
    s.run_by_hand(&it(), Work::succeeds(30));
    s.becomes(HEALTHY, "09:01").stays(HEALTHY, "23:00");
    assert_eq!((s.verdict().job_delay, s.started()), (Some(0), 1));
    s.restart().is(HEALTHY);
}

#[test]
fn a_manual_failure_is_counted_and_raises_nothing() {
    let mut s = Scenario::new("09:30", cron(HOURLY));
    s.until("10:10").run_by_hand(&it(), Work::fails(30));
    assert_eq!(s.stays(HEALTHY, "10:30").runs(RunResult::Failed), 1);
    s.restart().stays(HEALTHY, "11:30");
}

#[test]
fn a_manual_failure_that_takes_the_history_slot_does_not_hide_the_scheduled_one() {
    let mut s = Scenario::new("05:00", cron("0 6 * * *").work(Work::fails(30)));
    s.until("07:00").run_by_hand(&it(), Work::fails(30));
    s.stays(FAILING, "08:00").restart().is("failing:unknown");
}

#[test]
fn a_weekday_cronjob_is_healthy_all_weekend_and_stale_on_monday_afternoon() {
    let mut s = Scenario::new("Fri 08:00", cron("0 9 * * 1-5"));
    s.until("Fri 12:00").work(Work::fails(30));
    s.stays(HEALTHY, "Mon 09:00:30").becomes(FAILING, "09:01");
    s.stays(FAILING, "15:00:59");
    s.becomes(&format!("{FAILING} {STALE}"), "15:01:10");
}

#[test]
fn runs_that_are_always_replaced_turn_stale_without_a_miss() {
    let manifest = cron("*/10 * * * *").replace();
    let mut s = Scenario::new("09:55", manifest.work(Work::succeeds(15 * MINUTE)));
    s.stays(HEALTHY, "10:15")
        .becomes("stale:never_succeeded", "10:20:10");
    s.stays("stale:never_succeeded", "11:05");
    assert_eq!((s.verdict().counters.runs, s.missed()), ([0, 0, 6, 0], 0));
    assert!(s.risks(Risk::SlowerThanSchedule));
    s.restart().stays("stale:never_succeeded", "12:00");
}

#[test]
fn a_job_that_is_deleted_by_hand_is_lost_even_under_replace() {
    let mut s = Scenario::new("09:30", cron(HOURLY).replace().work(Work::hangs()));
    s.until("10:10").delete_active_jobs(&it());
    s.work(Work::succeeds(30)).stays(HEALTHY, "11:30");
    assert_eq!(s.verdict().counters.runs, [1, 0, 0, 1]);
}

#[test]
fn an_indexed_job_has_not_succeeded_until_its_last_index_has() {
    let work = Work {
        earlier_indexes: 3,
        ..Work::fails_as(FailReason::FailedIndexes, 5 * MINUTE)
    };
    let mut s = Scenario::new("09:30", cron(HOURLY).work(work));
    s.stays(HEALTHY, "10:20")
        .becomes("failing:failed_indexes", "10:21");
    assert_eq!(s.verdict().last_success, None);
}

#[test]
fn a_failure_threshold_holds_back_failing_and_stale() {
    let manifest = cron(HOURLY).annotated("cronjob-exporter/failure-threshold", "3");
    let mut s = Scenario::new("08:30", manifest);
    s.until("09:30").work(Work::fails(30));
    s.stays(HEALTHY, "12:00:30").becomes(FAILING, "12:01");
    s.stays(FAILING, "13:00:59");
    s.becomes(&format!("{FAILING} {STALE}"), "13:01:10");
}

#[test]
fn max_success_age_replaces_the_deadline() {
    let manifest = cron("0 9 * * 1").annotated("cronjob-exporter/max-success-age", "2h");
    let mut s = Scenario::new("Mon 08:00", manifest);
    s.stays(HEALTHY, "11:00:30").becomes(STALE, "11:00:50");
}

#[test]
fn an_ignored_cronjob_keeps_its_figures_and_raises_nothing() {
    let manifest = cron(HOURLY).annotated("cronjob-exporter/ignore", "true");
    let mut s = Scenario::new("09:30", manifest.work(Work::fails(30)));
    assert_eq!(s.stays(HEALTHY, "12:30").verdict().consecutive_failures, 3);
}

#[test]
fn a_deadline_that_is_estimated_far_ahead_is_exact_when_it_comes() {
    let manifest = cron("0 9-11 * * 1-5")
        .zone("UTC")
        .annotated("cronjob-exporter/failure-threshold", "50");
    let mut s = Scenario::new("Mon 08:00", manifest.work(Work::fails(30)));
    s.simulator
        .watches()
        .for_each(|watch| watch.proof_every = 600);
    s.pass(22 * DAY)
        .stays(HEALTHY, "Tue 10:00:30")
        .until("10:50")
        .is(FAILING);
    assert_eq!(s.verdict().success_deadline, Some(s.time("11:01")));
}

#[test]
fn a_run_that_failed_without_raising_a_problem_is_not_called_well() {
    let words = |s: &mut Scenario| all_well(&s.is(HEALTHY).verdict());
    let mut s = Scenario::new("09:30", cron(HOURLY));
    s.until("10:10").run_by_hand(&it(), Work::fails(30));
    assert!(words(s.until("10:20")).contains("started by hand and failed"));
    assert_eq!(words(s.until("11:10")), "No run is overdue or failing.");
    s.until("12:00:10").delete_active_jobs(&it());
    assert!(words(s.until("12:10")).contains("deleted before it ended"));
}
