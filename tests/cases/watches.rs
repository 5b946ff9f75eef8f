//! An exporter that sees less than everything.

use crate::scenario::*;

fn without(resources: &[Resource], manifest: Manifest) -> Scenario {
    Scenario::prepared("09:30", manifest, |s| {
        for &resource in resources {
            s.simulator.watch(resource).forbidden = true;
        }
    })
}

#[test]
fn without_pods_the_reasons_are_coarser() {
    let killed = cron(HOURLY).work(Work::fails_as(FailReason::OomKilled, 30));
    without(&[Resource::Pods], killed).becomes(FAILING, "10:01");
    let bad_image = cron(HOURLY).work(Work::never_starts(StuckReason::ImagePull));
    let mut s = without(&[Resource::Pods], bad_image);
    s.stays(HEALTHY, "11:00")
        .becomes("stuck:overrunning", "11:00:20");
}

#[test]
fn without_events_the_reasons_are_coarser() {
    let mut s = without(&[Resource::Events], cron(HOURLY));
    s.refuse_jobs(&it(), true);
    s.becomes("late:unobserved", "10:01:10");
    let mut s = Scenario::new("09:30", cron(HOURLY));
    s.simulator.watch(Resource::Events).forbidden = true;
    s.refuse_jobs(&it(), true);
    s.becomes("late:unobserved", "10:01:10");
    let mut s = without(&[Resource::Events, Resource::Pods], cron(HOURLY));
    s.refuse_pods(&it(), true);
    s.stays(HEALTHY, "10:14:59")
        .becomes("stuck:pending", "10:15:10");
}

#[test]
fn a_blind_exporter_begins_and_ends_no_problem() {
    let mut s = Scenario::new("09:30", cron(HOURLY).work(Work::fails(30)));
    s.until("10:10").go_blind().work(Work::succeeds(30));
    s.stays(FAILING, "18:30").relist().stays(HEALTHY, "19:30");
    assert_eq!(s.missed(), 0);
}

#[test]
fn ticks_lost_in_a_blind_spell_are_counted_afterwards_as_unobserved() {
    let mut s = Scenario::new("08:30", cron(HOURLY));
    s.until("09:30").go_blind().stop_controller();
    s.stays(HEALTHY, "12:30")
        .relist()
        .is(&format!("missed:unobserved {STALE}"));
    assert_eq!((s.missed_as(MissReason::Unobserved), s.missed()), (2, 2));
}

#[test]
fn a_tick_whose_job_may_have_been_cleaned_away_unseen_is_no_miss() {
    let mut s = Scenario::new("08:30", cron(HOURLY).ttl(0));
    s.until("09:30")
        .go_blind()
        .until("12:30")
        .relist()
        .stays(HEALTHY, "12:40");
    let history = s.fleet.cronjob(&it(), s.now).unwrap().history();
    let fates = Vec::from_iter(history.iter().map(|entry| entry.fate));
    assert_eq!(
        fates,
        [Fate::Started, Fate::Unknown, Fate::Unknown, Fate::Started]
    );
}

#[test]
fn jobs_that_went_with_their_cronjob_in_a_blind_spell_are_no_misses() {
    let mut s = Scenario::new("08:30", cron(HOURLY));
    s.until("09:30").go_blind().until("12:30");
    s.simulator.watch(Resource::CronJobs).stalled = false;
    s.simulator.watch(Resource::CronJobs).lose_place();
    s.until("12:31").simulator.watch(Resource::CronJobs).lag = 30;
    s.create(cron(HOURLY));
    s.simulator.watch(Resource::Jobs).stalled = false;
    s.simulator.watch(Resource::Jobs).lose_place();
    assert_eq!(s.until("12:40").missed(), 0);
}

#[test]
fn a_restart_makes_no_spike() {
    let mut s = Scenario::new("09:30", cron("*/10 * * * *").work(Work::fails(30)));
    s.until("10:05").stop_controller();
    s.until("11:05").restart().until("11:06");
    assert_eq!(s.verdict().counters, Counters::default());
    assert_eq!(s.verdict().missed_schedules, 5);
}

#[test]
fn each_scope_has_its_own_watermark() {
    let start = time("2027-01-04 09:30", 0);
    let mut fleet = Fleet::new(Settings::default(), 2);
    for (scope, namespace) in ["seen", "blind"].into_iter().enumerate() {
        let mut simulator = Simulator::new(start, 1);
        simulator.cluster.stop_controller();
        simulator
            .cluster
            .create(Manifest::new(Id::new(namespace, "report"), HOURLY));
        assert!(!fleet.ready());
        let watched = if namespace == "seen" { 40 } else { 20 };
        while let Some(update) = simulator.next_update(start + watched * MINUTE) {
            fleet.apply(scope, update, simulator.cluster.now);
        }
    }
    let verdicts = fleet
        .cronjobs(start + 40 * MINUTE)
        .map(|judge| judge.verdict());
    let found = Vec::from_iter(verdicts.map(|verdict| problems(&verdict)));
    assert_eq!(found, ["late:not_attempted", HEALTHY]);
    assert_eq!(fleet.proven(Resource::Jobs), Some(start + 20 * MINUTE));
}

#[test]
fn a_start_that_only_a_late_list_of_cronjobs_shows_is_no_miss() {
    let mut s = Scenario::new("08:30", cron(HOURLY).ttl(0));
    s.until("09:30").go_blind().until("12:59:59");
    s.simulator.watch(Resource::CronJobs).lag = 4;
    assert_eq!(s.relist().stays(HEALTHY, "13:10").missed(), 0);
}

#[test]
fn a_lagging_job_view_neither_sticks_a_first_run_nor_loses_it_to_a_deploy() {
    let manifest = cron(NIGHTLY).work(Work::succeeds(8 * HOUR));
    let mut s = Scenario::new("01:00", manifest.clone());
    s.simulator.watch(Resource::Jobs).lag = 30;
    s.stays(HEALTHY, "12:00").until("02:00:10").create(manifest);
    assert_eq!(s.until("02:05").verdict().counters.runs, [1, 0, 0, 1]);
}

#[test]
fn a_cronjob_that_is_created_again_unseen_owes_nothing_for_the_old_one() {
    let mut s = Scenario::new("09:30", cron(HOURLY));
    s.until("10:00:10")
        .go_blind()
        .until("13:30")
        .create(cron(HOURLY));
    s.relist().stays(HEALTHY, "15:30");
}

#[test]
fn the_grace_does_not_run_out_while_the_exporter_is_blind() {
    let mut s = Scenario::new("09:30", cron(HOURLY));
    s.stop_controller();
    s.until("10:00:20").go_blind().start_controller();
    s.until("10:30").is(HEALTHY).relist().is(HEALTHY);
}
