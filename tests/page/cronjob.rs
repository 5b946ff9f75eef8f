//! One CronJob's page.

use crate::support::*;

#[test]
fn a_cronjob_has_its_causes_risks_and_timeline() {
    let page = html(&*DEMO, "namespace=shop&cronjob=stock-sync");
    assert_eq!(
        between(&page, "class=\"state ", "\""),
        ["stuck", "blocked", "missed", "stale"]
    );
    assert!(page.contains("The image cannot be pulled."));
    assert!(page.contains("Set activeDeadlineSeconds"));
    let mut outcomes = timeline(&page);
    outcomes.retain(|&outcome| outcome != "due");
    outcomes.dedup();
    assert_eq!(outcomes[..3], ["missed", "stuck", "succeeded"]);

    let page = html(&*DEMO, "namespace=platform&cronjob=postgres-backup");
    let next = between(&page, "Next ticks", "</section>")[0];
    assert!(next.contains("in Europe/Berlin"));
    assert_eq!(next.matches(" 02:30</dd>").count(), 5, "{next}");
    assert_eq!(
        DEMO.page("/", "namespace=shop&cronjob=gone")
            .unwrap()
            .status,
        404
    );
    assert!(DEMO.page("/elsewhere", "").is_none());
}

#[test]
fn the_ticks_that_a_timeline_lacks_are_marked_and_counted() {
    let mut staged = Staged::new(2 * HOUR, [sync("* * * * *")]);
    staged.until(62 * MINUTE).cluster.stop_controller();
    let page = html(&staged.finish(), OWN_PAGE);
    let mut outcomes = timeline(&page);
    let listed = outcomes.iter().filter(|&&it| it == "missed").count();
    let [omitted, all] = [
        ("more ticks, ", " of them"),
        ("did not try.</b> ", " runs never"),
    ]
    .map(|(before, after)| between(&page, before, after)[0].parse::<usize>().unwrap());
    assert_eq!(listed + omitted, all);
    outcomes.dedup();
    assert_eq!(outcomes, ["due", "missed", "omitted", "succeeded"]);

    let whole = Staged::new(2 * HOUR, [sync("*/7 * * * *")]).finish();
    assert!(!timeline(&html(&whole, OWN_PAGE)).contains(&"omitted"));
}

#[test]
fn a_suspended_cronjob_with_stuck_jobs_shows_all_of_that() {
    let waits = Work::never_starts(StuckReason::ImagePull);
    let mut staged = Staged::new(HOUR, [sync("* * * * *").work(waits)]);
    let id = Id::new("shop", "sync");
    (staged.until(20 * MINUTE).cluster).edit(&id, |spec| spec.suspend = true);
    let exporter = staged.finish();
    for query in ["problem=suspended", OWN_PAGE] {
        let page = html(&exporter, query);
        assert_eq!(
            between(&page, "class=\"state ", "\""),
            ["stuck", "suspended"]
        );
        assert!(!timeline(&page).contains(&"active"));
        assert_has(&page, &["40 Jobs are stuck."]);
    }
}

#[test]
fn a_late_start_is_no_part_of_a_runs_duration() {
    let mut staged = Staged::new(
        5 * HOUR,
        [sync("@every 2h").work(Work::succeeds(40 * MINUTE))],
    );
    let cluster = &mut staged.until(90 * MINUTE).cluster;
    cluster.stop_controller();
    cluster.set_work(&Id::new("shop", "sync"), Work::succeeds(10 * MINUTE));
    staged.until(15 * MINUTE).cluster.start_controller();
    let page = html(&staged.finish(), OWN_PAGE);
    assert_eq!(between(&page, "\"Job created\">", "<")[0], "+45m");
    assert_eq!(between(&page, "class=\"ran\">", "<"), ["10m", "40m"]);
    assert_eq!(between(&page, "style=\"width:", "%"), ["25", "100"]);
}

#[test]
fn the_record_is_drawn_day_by_day_against_the_limits() {
    let daily = sync("@every 24h").active_deadline(8 * HOUR);
    let mut staged = Staged::new(4 * DAY + 5 * HOUR, [daily.work(Work::succeeds(2 * HOUR))]);
    staged
        .simulator
        .watches()
        .for_each(|watch| watch.proof_every = 50);
    (staged.until(6 * HOUR).cluster).set_work(&Id::new("shop", "sync"), Work::fails(4 * HOUR));
    let page = html(&staged.finish(), OWN_PAGE);
    let days = between(
        between(&page, "class=\"chart\"", "</div>")[0],
        "title=\"",
        "\"",
    );
    let mut told = Vec::from_iter(days.iter().map(|it| it.split_once(": ").unwrap().1));
    assert_eq!(told.len(), 35);
    told.retain(|&it| it != "no tick on record");
    assert_eq!(
        told,
        ["1 succeeded", "1 succeeded", "1 succeeded", "1 failed"]
    );
    assert_eq!(
        between(&page, "style=\"height:", "%"),
        ["25.0", "25.0", "25.0", "50.0"]
    );
    assert_has(
        &page,
        &["75.0%", "activeDeadlineSeconds 8h", "allowance 8h"],
    );
    let exceptions = between(&page, "class=\"exceptions\"", "</ul>").concat();
    assert!(exceptions.contains("1 failed") && exceptions.contains("ended in an error"));
}

#[test]
fn a_setting_says_where_it_came_from() {
    for (query, expected) in [
        (
            "namespace=billing&cronjob=payment-retry",
            ["high", "Namespace"],
        ),
        ("namespace=shop&cronjob=stock-sync", ["normal", "default"]),
    ] {
        let page = html(&*DEMO, query);
        let told = between(&page, "<dt>importance</dt>", "</dd>")[0];
        assert!(expected.iter().all(|it| told.contains(it)), "{told}");
        let data: Value =
            serde_json::from_str(&DEMO.page("/api/explain", query).unwrap().text).unwrap();
        assert_eq!(
            data["settings"][0],
            json!({"name": "importance", "value": expected[0], "source": expected[1]})
        );
    }
}

#[test]
fn a_deleted_cronjob_has_no_settings_or_risks() {
    let vital = sync("* * * * *").annotated("cronjob-exporter/importance", "high");
    let mut staged = Staged::new(HOUR, [vital]);
    staged
        .until(20 * MINUTE)
        .cluster
        .delete(&Id::new("shop", "sync"));
    let page = html(&staged.finish(), OWN_PAGE);
    assert_eq!(between(&page, "class=\"state ", "\""), ["deleted"]);
    assert!(!page.contains("Settings") && !page.contains("Configuration risks"));
}

#[test]
fn a_run_whose_pod_never_started_has_no_run_time() {
    let waits = sync("@every 30m").work(Work::never_starts(StuckReason::ImagePull));
    let page = html(
        &Staged::new(50 * MINUTE, [waits.active_deadline(10 * MINUTE)]).finish(),
        OWN_PAGE,
    );
    assert_eq!(timeline(&page), ["failed"]);
    assert!(!page.contains("class=\"ran\""));
}
