//! One alert for one cause.

use crate::pager::*;
use crate::scenario::*;

fn bad_image() -> Work {
    Work::never_starts(StuckReason::ImagePull)
}

fn out_of_memory() -> Work {
    Work::fails_as(FailReason::OomKilled, 20)
}

fn many(p: &mut Pager, count: usize, id: impl Fn(usize) -> String, schedule: &str) -> Vec<Id> {
    Vec::from_iter((0..count).map(|nth| p.add(&id(nth), schedule, Manifest::forbid)))
}

#[test]
fn a_bad_image_under_forbid_warns_once_and_pages_once_also_when_the_run_fails() {
    let mut p = Pager::new();
    let id = p.add("shop/sync", TEN_MINUTES, |it| {
        it.forbid().active_deadline(45 * MINUTE)
    });
    p.hears("08:55", &[]).set_work(&id, bad_image());
    p.hears("09:06:50", &[])
        .hears("09:07:30", &["warning Stuck shop/sync"]);
    p.hears("09:50", &["critical StaleSuccess shop/sync"])
        .hears("12:00", &[]);
    p.roll();
    p.hears("13:01", &[]).mend_all(&[id]);
    p.hears(
        "13:30",
        &[
            "resolved warning Stuck shop/sync",
            "resolved critical StaleSuccess shop/sync",
        ],
    );
}

#[test]
fn a_cronjob_that_is_merely_slower_than_its_schedule_is_never_heard() {
    let mut p = Pager::new();
    p.add("shop/slow", "*/5 * * * *", |it| {
        it.forbid().work(Work::succeeds(7 * MINUTE))
    });
    p.hears("14:00", &[]);
}

#[test]
fn a_problem_that_comes_and_goes_is_told_once() {
    let mut p = Pager::new();
    let id = p.add("shop/flaky", "*/6 * * * *", |it| {
        it.work(Work::fails(10))
            .annotated("cronjob-exporter/max-success-age", "1d")
    });
    p.hears("08:55", &["warning Failing shop/flaky"]);
    for nth in 0..9 {
        p.set_work(&id, [Work::succeeds(10), Work::fails(10)][nth % 2]);
        p.hears(&format!("09:{:02}", 1 + 6 * nth), &[]);
    }
}

#[test]
fn a_quota_on_a_namespace_warns_once_and_pages_once() {
    for refuse in [Cluster::refuse_jobs, Cluster::refuse_pods] {
        let mut p = Pager::new();
        let spread = |nth: usize| format!("{}-59/10 * * * *", nth % 10);
        let ids = Vec::from_iter(
            (0..30).map(|nth| p.add(&format!("shop/c{nth}"), &spread(nth), Manifest::forbid)),
        );
        let stranger = p.add("other/one", TEN_MINUTES, Manifest::forbid);
        p.hears("08:59:50", &[]);
        for id in ids.iter().chain([&stranger]) {
            refuse(&mut p, id, true);
        }
        let heard = std::mem::take(p.listen("12:00"));
        let (shared, own): (Vec<_>, Vec<_>) =
            heard.iter().partition(|it| it.contains("SharedCause shop"));
        assert!(
            shared.len() == 2
                && shared[0].starts_with("warning")
                && shared[1].starts_with("critical"),
            "{heard:?}"
        );
        assert!(
            own.len() == 2 && own.iter().all(|it| it.ends_with("other/one")),
            "{heard:?}"
        );
        assert_eq!(p.members(), [30]);
        for id in ids.iter().chain([&stranger]) {
            refuse(&mut p, id, false);
        }
        let heard = p.listen("13:00");
        assert!(
            heard.len() == 4 && heard.iter().all(|it| it.starts_with("resolved")),
            "{heard:?}"
        );
    }
}

#[test]
fn a_registry_outage_is_one_incident_for_each_team_however_long_it_lasts() {
    let mut p = Pager::new();
    for nth in 0..20 {
        p.mark_namespace(
            &format!("n{nth}"),
            marked(&[], Some(["pay", "web"][nth % 2])),
        );
    }
    let schedule = |nth: usize| [TEN_MINUTES, TEN_MINUTES, "25 * * * *", "0 14 * * *"][nth / 20];
    let ids = Vec::from_iter((0..80).map(|nth| {
        p.add(
            &format!("n{}/c{nth}", nth % 20),
            schedule(nth),
            Manifest::forbid,
        )
    }));
    let killed = p.add("n0/killed", TEN_MINUTES, Manifest::forbid);
    p.hears("09:55", &[]).break_all(&ids, bad_image());
    let both = |severity: &str| {
        ["pay", "web"].map(|team| format!("{severity} SharedCause * image_pull team={team}"))
    };
    let [warnings, pages] = [both("warning"), both("critical")];
    p.hears("10:08", &warnings.each_ref().map(|it| &**it));
    p.hears("10:20", &pages.each_ref().map(|it| &**it));
    p.break_all(&[killed], out_of_memory());
    p.hears(
        "11:00",
        &[
            "warning Failing n0/killed team=pay",
            "critical StaleSuccess n0/killed team=pay",
        ],
    );
    p.roll();
    p.hears("15:00", &[]);
    assert_eq!(p.members(), [40, 40]);

    p.mend_all(&ids[1..]);
    ids[60..]
        .iter()
        .for_each(|id| p.run_by_hand(id, Work::succeeds(30)));
    let mut expected = Vec::from_iter(
        warnings
            .iter()
            .chain(&pages)
            .map(|it| format!("resolved {it}")),
    );
    expected.extend(
        [
            "warning Stuck n0/c0 team=pay",
            "critical StaleSuccess n0/c0 team=pay",
        ]
        .map(String::from),
    );
    p.hears("15:40", &Vec::from_iter(expected.iter().map(|it| &**it)));
}

#[test]
fn a_member_with_a_new_problem_gets_its_own_alert() {
    let mut p = Pager::new();
    let ids = many(&mut p, 8, |nth| format!("shop/c{nth}"), TEN_MINUTES);
    p.hears("08:55", &[]).break_all(&ids, bad_image());
    p.listen("10:05").clear();
    p.set_work(&ids[0], out_of_memory());
    p.delete_active_jobs(&ids[0]);
    p.hears(
        "10:30",
        &["warning Failing shop/c0", "critical StaleSuccess shop/c0"],
    );
}

#[test]
fn neglected_cronjobs_do_not_hide_a_new_one_with_the_same_fault() {
    // The sixth has succeeded since, or runs too seldom for that and has been edited.
    for (schedule, restarts) in [(HOURLY, false), (HOURLY, true), ("0 13 * * 3", false)] {
        let mut p = Pager::new();
        p.simulator.watches().for_each(|it| it.proof_every = 50);
        let old = many(&mut p, 5, |nth| format!("shop/old{nth}"), HOURLY);
        let sixth = p.add("shop/sixth", schedule, Manifest::forbid);
        p.break_all(&old, bad_image());
        p.listen("Wed 12:30").clear();
        p.edit(&sixth, |_| ());
        p.break_all(&[sixth], bad_image());
        if restarts {
            p.hears("13:01", &[]).restart();
        }
        p.hears("13:10", &["warning Stuck shop/sixth"]);
    }
}

#[test]
fn five_that_broke_at_different_times_are_no_incident_also_at_first_sight() {
    let mut p = Pager::new();
    let ids =
        Vec::from_iter((0..6).map(|nth| p.add(&format!("shop/c{nth}"), TEN_MINUTES, |it| it)));
    for (id, hour) in ids.iter().zip(9..) {
        p.listen(&format!("{hour}:05"));
        p.set_work(id, Work::fails(10));
    }
    assert_eq!(std::mem::take(p.listen("15:05")).len(), 12);
    p.restart();
    p.hears("16:00", &[]);
}

#[test]
fn four_together_have_their_own_alerts() {
    let mut p = Pager::new();
    let ids = many(&mut p, 4, |nth| format!("shop/c{nth}"), HOURLY);
    p.break_all(&ids, bad_image());
    assert_eq!(
        p.listen("09:10")
            .iter()
            .filter(|it| it.starts_with("warning Stuck"))
            .count(),
        4
    );
}

#[test]
fn errors_of_programs_are_shared_only_beyond_chance() {
    for (failing, shared) in [(6, false), (12, true)] {
        let mut p = Pager::new();
        let ids = many(&mut p, 100, |nth| format!("shop/c{nth}"), HOURLY);
        p.break_all(&ids[..failing], Work::fails(10));
        assert_eq!(p.listen("09:10").len(), if shared { 1 } else { failing });
    }
}

#[test]
fn an_outage_that_spreads_slowly_stays_one_incident() {
    let mut p = Pager::new();
    let ids = many(
        &mut p,
        12,
        |nth| format!("n{}/c{nth}", nth % 3),
        "*/5 * * * *",
    );
    p.hears("08:59", &[]).break_all(&ids[..6], bad_image());
    for (id, time) in ids[6..]
        .iter()
        .zip(["09:09", "09:19", "09:29", "09:39", "09:49", "09:59"])
    {
        p.listen(time);
        p.set_work(id, bad_image());
    }
    p.hears(
        "11:00",
        &[
            "warning SharedCause * image_pull",
            "critical SharedCause * image_pull",
        ],
    );
    assert_eq!(p.members(), [12]);
}

#[test]
fn a_stalled_controller_is_one_page_and_what_stays_broken_is_heard_afterwards() {
    let mut p = Pager::new();
    many(&mut p, 9, |nth| format!("n{nth}/c"), "*/5 * * * *");
    p.add("shop/strict", "0 10 * * *", |it| it.starting_deadline(60));
    p.hears("09:01", &[]).stop_controller();
    p.hears("09:09", &["critical ControllerStalled * not_attempted"])
        .hears("11:00", &[]);
    p.roll();
    p.hears("12:01", &[]).start_controller();
    p.hears("12:20", &[]).hears(
        "12:23",
        &[
            "resolved critical ControllerStalled * not_attempted",
            "warning MissedSchedule shop/strict",
        ],
    );
}

#[test]
fn a_stall_does_not_swallow_a_cronjob_that_was_failing_before() {
    let mut p = Pager::new();
    many(&mut p, 3, |nth| format!("n{nth}/c"), "*/5 * * * *");
    p.add("shop/failing", HOURLY, |it| it.work(out_of_memory()));
    p.hears("09:11", &["warning Failing shop/failing"])
        .stop_controller();
    p.hears(
        "10:30",
        &[
            "critical ControllerStalled * not_attempted",
            "critical StaleSuccess shop/failing",
        ],
    );
}

#[test]
fn old_misses_do_not_make_a_stall_of_a_quiet_spell() {
    let mut p = Pager::of(Scenario::new("08:30", cron("30 * * * *")));
    for nth in 0..3 {
        p.add(&format!("shop/c{nth}"), "0 9 * * *", |it| {
            it.starting_deadline(60)
        });
    }
    p.hears("08:59", &[]).stop_controller();
    p.listen("09:02");
    p.start_controller();
    p.listen("10:00").clear();
    p.hears("14:00", &[]);
}

#[test]
fn nothing_is_raised_or_resolved_while_the_exporter_is_blind() {
    let mut p = Pager::new();
    let id = p.add("shop/sync", HOURLY, |it| it.work(Work::fails(10)));
    p.hears("09:06", &["warning Failing shop/sync"]).go_blind();
    p.mend_all(&[id]);
    p.hears("11:30", &[]).relist();
    p.hears("11:45", &["resolved warning Failing shop/sync"]);
}

#[test]
fn an_old_state_raises_no_incident_that_has_passed() {
    let mut p = Pager::new();
    let ids = many(&mut p, 5, |nth| format!("shop/c{nth}"), TEN_MINUTES);
    p.break_all(&ids, bad_image());
    p.listen("09:30");
    let saved = p.save();
    p.mend_all(&ids);
    p.listen("11:00").clear();
    p.restart_from(&saved);
    p.hears("11:30", &[]);
}

#[test]
fn a_younger_replica_takes_over_the_decisions_of_an_older_one() {
    let mut p = Pager::new();
    p.add("shop/sync", HOURLY, |it| {
        it.active_deadline(10 * MINUTE).work(bad_image())
    });
    p.hears("09:30", &["warning Stuck shop/sync"]);
    let older = p.save();
    p.restart().pass(MINUTE).recall(&older);
    p.hears("09:50", &[]);
}

#[test]
fn without_events_a_quota_is_not_blamed_on_the_controller() {
    let without_events = |s: &mut Scenario| s.simulator.watch(Resource::Events).forbidden = true;
    let mut p = Pager::of(Scenario::prepared("08:30", cron(NIGHTLY), without_events));
    let ids = many(&mut p, 5, |nth| format!("shop/c{nth}"), HOURLY);
    ids.iter().for_each(|id| p.refuse_jobs(id, true));
    p.hears("09:30", &["warning SharedCause shop unobserved"]);
}
