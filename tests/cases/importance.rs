//! Importance, and what a CronJob inherits from its Namespace.

use cronjob_exporter::views::words::settings::settings;

use crate::pager::*;
use crate::scenario::*;

fn in_namespace_of(importance: &str) -> Pager {
    let mut p = Pager::new();
    p.mark_namespace("pay", marked(&[("importance", importance)], Some("pay")));
    p
}

#[test]
fn a_toy_never_pages() {
    let mut p = in_namespace_of("low");
    p.add("pay/toy", TEN_MINUTES, |it| it.work(Work::fails(10)));
    p.add("pay/replaced", TEN_MINUTES, |it| {
        it.replace().work(Work::succeeds(11 * MINUTE))
    });
    p.hears(
        "12:00",
        &[
            "warning Failing pay/toy team=pay",
            "warning StaleSuccess pay/replaced team=pay",
        ],
    );
}

#[test]
fn the_first_problem_of_a_vital_one_pages_once_and_is_never_folded() {
    let mut p = in_namespace_of("normal");
    let fails = |it: Manifest| it.work(Work::never_starts(StuckReason::ImagePull));
    for nth in 0..5 {
        p.add(&format!("pay/c{nth}"), "0 9 * * *", fails);
    }
    p.add("pay/backup", "0 9 * * *", |it| {
        fails(it).annotated("cronjob-exporter/importance", "high")
    });
    p.hears(
        "09:10",
        &[
            "warning SharedCause pay image_pull team=pay",
            "critical Stuck pay/backup team=pay",
        ],
    );
    p.hears("16:00", &["critical SharedCause pay image_pull team=pay"]);
}

#[test]
fn a_change_of_the_namespace_reaches_its_cronjobs_and_their_own_settings_win() {
    let mut p = in_namespace_of("low");
    let own = marked(&[("grace", "2m"), ("ignore", "false")], Some("db"));
    let id = p.add("pay/own", HOURLY, |it| {
        it.with(|it| (it.annotations, it.labels) = (own.annotations.clone(), own.labels.clone()))
    });
    let plain = p.add("pay/plain", HOURLY, |it| it);
    p.mark_namespace(
        "pay",
        marked(
            &[("grace", "9m"), ("ignore", "true"), ("max-duration", "1h")],
            Some("pay"),
        ),
    );
    p.pass(1);
    let told = |p: &Pager, id| {
        let all = settings(&p.verdict_of(id).unwrap().cronjob, &p.settings).into_iter();
        let set = all.filter(|it| it.source != "default");
        Vec::from_iter(set.map(|it| format!("{}={} {}", it.name, it.value, it.source))).join(", ")
    };
    assert_eq!(
        told(&p, &id),
        "grace=2m CronJob, max-duration=1h Namespace, ignore=false CronJob, label team=db CronJob"
    );
    assert_eq!(
        told(&p, &plain),
        "grace=9m Namespace, max-duration=1h Namespace, ignore=true Namespace, label team=pay Namespace"
    );
    p.mark_namespace("pay", Markings::default());
    p.relist();
    assert_eq!(told(&p, &plain), "");
}

#[test]
fn a_deletion_pages_for_a_day_through_restarts_and_a_deploy_sends_nothing() {
    let mut p = in_namespace_of("high");
    p.simulator.watches().for_each(|it| it.proof_every = 30);
    let id = p.add("pay/backup", HOURLY, |it| it);
    p.hears("09:20", &[]).delete(&id);
    p.hears("09:28", &[]).add("pay/backup", HOURLY, |it| it);
    p.hears("10:20", &[]).delete(&id);
    p.hears("10:29", &[])
        .hears("10:31", &["critical Deleted pay/backup team=pay"]);
    // The Namespace goes as well.
    p.mark_namespace("pay", Markings::default());
    for time in ["11:00", "15:00"] {
        p.hears(time, &[]).roll();
    }
    assert_eq!(problems(&p.verdict_of(&id).unwrap()), "deleted:deleted");
    p.hears("Tue 10:19", &[])
        .hears("10:30", &["resolved critical Deleted pay/backup team=pay"]);
    assert_eq!(p.verdict_of(&id), None);
}

#[test]
fn a_deletion_that_nobody_watched_pages_until_it_is_back() {
    for has_restarted in [false, true] {
        let mut p = in_namespace_of("high");
        let id = p.add("pay/backup", HOURLY, |it| it);
        let ordinary = p.add("shop/backup", HOURLY, |it| it);
        p.hears("09:20", &[]).go_blind();
        p.delete(&id);
        p.delete(&ordinary);
        p.pass(MINUTE);
        _ = if has_restarted { p.roll() } else { p.relist() };
        p.hears("12:10", &["critical Deleted pay/backup team=pay"]);
        p.add("pay/backup", HOURLY, |it| it);
        p.hears("15:00", &["resolved critical Deleted pay/backup team=pay"]);
    }
}

#[test]
fn what_a_new_filter_leaves_out_is_not_deleted() {
    let mut p = in_namespace_of("high");
    let id = p.add("pay/backup", HOURLY, |it| it);
    p.hears("09:20", &[]).go_blind().delete(&id);
    p.settings.filter = "team=web".into();
    p.roll();
    p.hears("11:00", &[]);
}

#[test]
fn a_vital_one_that_fails_and_is_then_deleted_is_never_silent() {
    let mut p = in_namespace_of("high");
    let id = p.add("pay/backup", HOURLY, |it| it.work(Work::fails(10)));
    p.hears("09:20", &["critical Failing pay/backup team=pay"])
        .delete(&id);
    p.hears("09:29", &[]).hears(
        "09:31",
        &[
            "resolved critical Failing pay/backup team=pay",
            "critical Deleted pay/backup team=pay",
        ],
    );
}

#[test]
fn a_suspension_past_the_deadline_pages_only_for_a_vital_one() {
    let mut p = in_namespace_of("high");
    let ids = ["pay/backup", "shop/backup"].map(|id| p.add(id, HOURLY, |it| it));
    p.hears("09:20", &[]);
    ids.iter().for_each(|id| p.edit(id, |it| it.suspend = true));
    // A deploy moves the time in managedFields.
    p.hears("10:50", &[]).edit(&ids[0], |_| ());
    p.restart();
    p.hears("11:02", &[])
        .hears("11:04", &["critical StaleSuccess pay/backup team=pay"]);
    p.hears("13:10", &[]).edit(&ids[0], |it| it.suspend = false);
    p.hears(
        "13:20",
        &["resolved critical StaleSuccess pay/backup team=pay"],
    );
}

#[test]
fn a_downscaler_that_takes_every_tick_of_a_vital_one_is_noticed() {
    let mut p = in_namespace_of("high");
    let id = p.add("pay/backup", "0 10 * * *", |it| it.starting_deadline(600));
    p.hears("09:00", &[]).edit(&id, |it| it.suspend = true);
    p.hears("11:00", &[]).edit(&id, |it| it.suspend = false);
    p.hears("16:10", &["critical StaleSuccess pay/backup team=pay"]);
}

#[test]
fn runs_near_their_deadline_warn_only_for_a_vital_one() {
    let mut p = in_namespace_of("high");
    for id in ["pay/backup", "shop/backup"] {
        p.add(id, TEN_MINUTES, |it| {
            it.active_deadline(100).work(Work::succeeds(90))
        });
    }
    p.hears("11:00", &["warning AtRisk pay/backup team=pay"]);
}

#[test]
fn the_week_of_a_suspension_counts_from_the_suspension() {
    let mut p = Pager::of(Scenario::new("08:30", cron(NIGHTLY)));
    p.simulator.watches().for_each(|it| it.proof_every = HOUR);
    let ignored = |it: Manifest| it.annotated("cronjob-exporter/ignore", "true");
    let ids = [
        p.add("shop/old", HOURLY, |it| it),
        p.add("shop/ignored", HOURLY, ignored),
    ];
    let recent = p.add("shop/recent", NIGHTLY, |it| it);
    p.add("shop/template", HOURLY, |it| {
        it.with(|it| it.suspend = true)
    });
    p.hears("09:20", &[]);
    ids.iter().for_each(|id| p.edit(id, |it| it.suspend = true));
    p.go_blind().pass(44 * DAY);
    p.edit(&ids[0], |_| ());
    p.edit(&recent, |it| it.suspend = true);
    p.pass(DAY).restart();
    p.hears("12:00", &["info Suspended shop/old"]);
}
