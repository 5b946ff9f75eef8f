//! The page, rendered in this process from the demo and from fleets made here.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use cronjob_exporter::cluster::{Clock, Subscriber};
use cronjob_exporter::commands::exporter::Exporter;
use cronjob_exporter::core::facts::{CronJob, Id, Object, Resource, Uid};
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::reasons::StuckReason;
use cronjob_exporter::core::time::{DAY, HOUR, MINUTE, Seconds, Timestamp};
use cronjob_exporter::server::Site;
use cronjob_exporter::simulator::demo::Demo;
use cronjob_exporter::simulator::{Manifest, Simulator, Work};
use cronjob_exporter::views::page::{self, Frame};
use cronjob_exporter::views::reply::Reply;
use parking_lot::Mutex;
use serde_json::{Value, json};

fn unready() -> Exporter {
    Exporter::new(Fleet::new(Settings::default(), 1), Arc::default(), true)
}

static DEMO: LazyLock<Exporter> = LazyLock::new(|| {
    let (mut fleet, clock) = (Fleet::new(Settings::default(), 1), Arc::<Clock>::default());
    Demo::new(&mut fleet, clock.now(), &["team".into()], true);
    let mut exporter = Exporter::new(fleet, clock, true);
    exporter.demo = true;
    exporter
});

/// Has listed `cronjobs`, and nothing else, `age` seconds ago.
fn listing(cronjobs: impl IntoIterator<Item = CronJob>, age: Timestamp) -> Exporter {
    let exporter = unready();
    let as_of = exporter.clock.now() - age;
    let objects = cronjobs
        .into_iter()
        .map(|cronjob| Object::CronJob(cronjob.into()));
    exporter.apply(
        0,
        Update::Listed(Resource::CronJobs, objects.collect(), as_of),
    );
    for resource in [
        Resource::Jobs,
        Resource::Events,
        Resource::Pods,
        Resource::Namespaces,
    ] {
        exporter.apply(0, Update::Listed(resource, Vec::new(), as_of));
    }
    exporter
}

fn cronjob(name: &str, schedule: &str) -> CronJob {
    CronJob {
        id: Id::new("shop", name),
        uid: Uid::of(name),
        created: Clock::default().now(),
        generation: 1,
        schedule: schedule.into(),
        ..CronJob::default()
    }
}

/// A simulated cluster and its fleet, whose clock runs up to `END`.
struct Staged {
    fleet: Mutex<Fleet>,
    simulator: Simulator,
}

/// Monday 2027-01-04T10:00:30Z
const END: Timestamp = 1_799_056_830;

impl Staged {
    fn new(length: Seconds, manifests: impl IntoIterator<Item = Manifest>) -> Self {
        let mut simulator = Simulator::new(END - length, 1);
        manifests
            .into_iter()
            .for_each(|it| simulator.cluster.create(it));
        let fleet = Mutex::new(Fleet::new(Settings::default(), 1));
        Self { fleet, simulator }
    }

    /// Plays until this long before the end.
    fn until(&mut self, before: Seconds) -> &mut Simulator {
        while let Some(update) = self.simulator.next_update(END - before) {
            (self.fleet.lock()).apply(0, update, self.simulator.cluster.now);
        }
        &mut self.simulator
    }

    fn finish(mut self) -> Self {
        self.until(0);
        self
    }
}

trait Pages {
    fn reply(&self, query: &str) -> Reply;
}

impl Pages for Exporter {
    fn reply(&self, query: &str) -> Reply {
        self.page("/", query).unwrap()
    }
}

impl Pages for Staged {
    fn reply(&self, query: &str) -> Reply {
        let frame = Frame {
            now: self.simulator.cluster.now,
            as_of: self.fleet.lock().proven(Resource::Jobs),
            demo: false,
            ready: true,
            blind_namespaces: Vec::new(),
        };
        page::render(&self.fleet, frame, query)
    }
}

const OWN_PAGE: &str = "namespace=shop&cronjob=sync";

fn sync(schedule: &str) -> Manifest {
    Manifest::new(Id::new("shop", "sync"), schedule)
}

#[track_caller]
fn assert_has(page: &str, texts: &[&str]) {
    let body = page.split_once("<body>").unwrap().1;
    for text in texts {
        assert!(body.contains(text), "no {text:?} in {body}");
    }
}

/// Its outcomes, newest first.
fn timeline(page: &str) -> Vec<&str> {
    between(
        between(page, "<tbody>", "</tbody>")[0],
        "class=\"mark ",
        "\"",
    )
}

#[track_caller]
fn html(exporter: &impl Pages, query: &str) -> String {
    let page = exporter.reply(query);
    assert_eq!(page.status, 200, "{query}");
    page.text
}

/// What stands between each `before` and the next `after`.
fn between<'a>(html: &'a str, before: &str, after: &str) -> Vec<&'a str> {
    let rests = html.split(before).skip(1);
    rests
        .map(|rest| rest.split(after).next().unwrap())
        .collect()
}

fn names(exporter: &impl Pages, query: &str) -> Vec<String> {
    let html = html(exporter, query);
    let links = between(&html, "<a class=\"name\"", "</a>").into_iter();
    links
        .map(|link| link.split_once('>').unwrap().1.into())
        .collect()
}

#[test]
fn the_fleet_shows_the_verdicts_of_the_metrics_worst_first() {
    let verdicts = DEMO.fleet.lock().verdicts(DEMO.clock.now());
    let page = html(&*DEMO, "");
    let rows = between(page.split_once("<tbody>").unwrap().1, "<tr", "</tr>");
    assert_eq!(rows.len(), verdicts.len());
    let mut ranks = Vec::new();
    for row in rows {
        let name = between(row, "cronjob=", "\"")[0];
        let verdict = verdicts
            .iter()
            .find(|verdict| verdict.cronjob.id.name == name)
            .unwrap();
        let problems: Vec<&str> = verdict
            .problems
            .iter()
            .map(|problem| problem.cause.problem())
            .collect();
        let mut states = between(row, "class=\"state ", "\"");
        states.retain(|state| !["healthy", "suspended"].contains(state));
        assert_eq!(states, problems, "{name}");
        let is_vital = verdict.cronjob.is_vital() && !problems.is_empty();
        ranks.push((
            !(problems.contains(&"stale") || is_vital),
            problems.is_empty(),
        ));
    }
    assert!(ranks.is_sorted(), "{ranks:?}");
    let troubled = ranks.iter().filter(|(_, healthy)| !healthy).count();
    assert!(page.contains(&format!(
        "{troubled} of {} CronJobs have a problem",
        ranks.len()
    )));
    assert!(page.contains("A container ran out of memory."));
    assert!(page.contains("<b>Demo.</b>"));
}

#[test]
fn filters_combine_and_read_as_people_type_them() {
    for (query, expected) in [
        ("q=+Stock+", &["stock-sync"][..]),
        ("q=shop%2Fcart", &["cart-cleanup"]),
        ("q=oom+billing", &["invoice-export"]),
        ("q=Out+of+Memory", &["invoice-export"]),
        ("q=%22cannot+be+pulled%22", &["stock-sync"]),
        ("q=clock+change", &["postgres-backup"]),
        ("q=no_active_deadline+shop%2F", &["stock-sync"]),
        ("problem=risk", &["heartbeat", "postgres-backup"]),
        ("problem=Blocked&namespace=shop", &["stock-sync"]),
        ("problem=suspended", &["legacy-import", "newsletter"]),
        ("problem=long-suspended", &["legacy-import"]),
        (
            "namespace=billing&problem=any",
            &["year-end-close", "invoice-export"],
        ),
        (
            "namespace=+BILLING&q=r&problem=healthy",
            &["exchange-rates", "payment-retry"],
        ),
        ("namespace=bill", &[]),
        ("problem=nonsense&page=-1&q=%ff", &[]),
    ] {
        assert_eq!(names(&*DEMO, query), expected, "{query}");
    }
}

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
fn every_link_is_relative_and_leads_to_a_page() {
    let pages = html(&*DEMO, "") + &html(&*DEMO, "namespace=shop&cronjob=stock-sync");
    assert!(!pages.contains("src=") && !pages.contains("url("));
    for link in between(&pages, "href=\"", "\"") {
        match link.strip_prefix('?') {
            Some(query) => _ = html(&*DEMO, &query.replace("&#38;", "&")),
            None if link.starts_with("alerts/") => assert!(Path::new(link).exists(), "{link}"),
            None => assert!(["metrics", "data:,", "#list"].contains(&link), "{link}"),
        }
    }
}

#[test]
fn pages_hold_each_cronjob_once() {
    let all: Vec<String> = (0..120).map(|index| format!("report-{index:03}")).collect();
    let exporter = listing(all.iter().map(|name| cronjob(name, "@yearly")), 0);
    let pages = ["", "page=2", "page=3"].map(|query| names(&exporter, query));
    assert_eq!(pages.concat(), all);
    assert_eq!(names(&exporter, "page=999"), pages[2]);
    let first = html(&exporter, "q=report");
    assert_eq!(
        between(&first, "rel=\"next\" href=\"", "\""),
        ["?q=report&#38;page=2"; 2]
    );
    assert!(first.find("rel=\"next\"") < first.find("<table"));
}

#[test]
fn it_says_when_it_cannot_be_trusted() {
    let notices =
        |exporter: &Exporter| between(&html(exporter, ""), "role=\"alert\"><b>", "</b>").concat();
    assert_eq!(notices(&listing([cronjob("report", "@yearly")], 0)), "");
    assert_eq!(
        notices(&listing([cronjob("report", "@yearly")], 600)),
        "Out of date."
    );
    assert_eq!(notices(&unready()), "Not ready.");
    assert!(!html(&unready(), "").contains("<b>Demo.</b>"));
}

#[test]
fn hostile_text_stays_text() {
    let hostile = format!("\"><xmp>\u{202e}\u{1b}{}", "W".repeat(100_000));
    let odd = CronJob {
        time_zone: Some(hostile.as_str().into()),
        ..cronjob("odd", &hostile)
    };
    let exporter = listing([odd], 0);
    let typed = "%22%3E%3Cxmp%3E%E2%80%AE";
    for query in [
        String::new(),
        "namespace=shop&cronjob=odd".into(),
        format!("q={typed}&namespace={typed}&problem={typed}&page={typed}"),
        format!("namespace={typed}&cronjob={typed}"),
    ] {
        let page = exporter.page("/", &query).unwrap().text;
        assert!(page.contains("&#34;&#62;&#60;xmp&#62;"), "{query}");
        assert!(
            !page.contains("<xmp") && !page.contains(['\u{202e}', '\u{1b}']),
            "{query}"
        );
        assert!(page.len() < 30_000, "{query}");
    }
}

#[test]
fn a_cronjob_is_said_not_to_exist_only_in_a_current_view() {
    for (exporter, status, heading) in [
        (unready(), 503, "Not known yet"),
        (listing([], 600), 503, "Not known yet"),
        (listing([], 0), 404, "No such CronJob in view"),
    ] {
        let page = exporter.page("/", OWN_PAGE).unwrap();
        assert_eq!(
            (page.status, between(&page.text, "<h1>", "</h1>")),
            (status, vec![heading])
        );
        assert_eq!(
            exporter.page("/api/explain", OWN_PAGE).unwrap().status,
            status
        );
    }
    assert_has(&html(&unready(), ""), &["No CronJob is known yet"]);
}

#[test]
fn in_an_outage_a_state_is_dated_and_the_ticks_since_are_unseen() {
    let blind = |work: Work| {
        let mut staged = Staged::new(HOUR, [sync("* * * * *").work(work)]);
        (staged.until(10 * MINUTE + 5).watches()).for_each(|watch| watch.stalled = true);
        staged.finish()
    };
    let exporter = blind(Work::succeeds(1));
    for query in ["", OWN_PAGE] {
        let page = html(&exporter, query);
        assert_has(
            &page,
            &["was healthy", "UTC, 10m ago. Nothing later is known."],
        );
        assert!(!page.contains("No run is overdue"));
        let unseen = timeline(&page).into_iter().filter(|&it| it == "unseen");
        assert_eq!(unseen.count(), 10);
    }
    let failing = html(&blind(Work::fails(1)), "");
    let age = between(&failing, "in a row failed, the last ", " ago")[0];
    assert_eq!(age, "10m");
    assert_has(&failing, &["had a problem", "was failing"]);

    let page = html(&Staged::new(HOUR, [sync("* * * * *")]).finish(), OWN_PAGE);
    assert!(!page.contains("Nothing later") && !timeline(&page).contains(&"unseen"));
}

#[test]
fn a_further_failure_moves_no_cronjob_to_another_page() {
    let manifest = |nth: i64| {
        let id = Id::new("shop", &format!("task-{nth:02}"));
        Manifest::new(id, &format!("{}/5 * * * *", nth % 5)).work(Work::fails(5 + nth % 40))
    };
    let mut staged = Staged::new(2 * HOUR, (0..56).map(manifest));
    let mut orders = Vec::from_iter([3, 2, 1].map(|minutes| {
        staged.until(minutes * MINUTE);
        [names(&staged, ""), names(&staged, "page=2")].concat()
    }));
    orders.dedup();
    assert_eq!((orders.len(), orders[0].len()), (1, 56));
}

#[test]
fn without_events_no_cause_is_made_up() {
    let mut staged = Staged::new(10 * MINUTE, [sync("* * * * *")]);
    staged.simulator.watch(Resource::Events).forbidden = true;
    (staged.simulator.cluster).refuse_jobs(&Id::new("shop", "sync"), true);
    let exporter = staged.finish();
    for query in ["", OWN_PAGE] {
        let page = html(&exporter, query);
        assert_has(&page, &["Events are not visible.", "No cause was seen."]);
        assert!(!page.contains("did not try"));
    }
    assert!(!html(&*DEMO, "").contains("not visible"));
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
fn a_search_puts_names_first_and_has_a_limit() {
    let manifest = |namespace, name| Manifest::new(Id::new(namespace, name), "* * * * *");
    let all = [
        manifest("shop", "sync").work(Work::fails(1)),
        manifest("backend", "report"),
        manifest("shop", "backup"),
    ];
    let exporter = Staged::new(5 * MINUTE, all).finish();
    assert_eq!(names(&exporter, "q=back"), ["backup", "report", "sync"]);
    assert_eq!(names(&exporter, "q=deadline"), [""; 0]);
    assert_eq!(
        names(&exporter, &format!("q={}", "sync+".repeat(12))),
        ["sync"]
    );
    let refused = exporter.reply(&format!("q={}", "a+".repeat(13)));
    assert_eq!(refused.status, 400);
    assert_has(&refused.text, &["12 words at most"]);
}

#[test]
fn no_filter_changes_the_heading() {
    let heading = |page: &str| between(page, "<h1>", "</h1>").concat();
    let filtered = html(&*DEMO, "q=backup&problem=failing");
    assert_eq!(heading(&filtered), heading(&html(&*DEMO, "")));
    assert_has(&filtered, &["0 of them match these filters"]);
}

#[test]
fn the_fleet_leads_with_a_shared_cause_whose_link_lists_its_members() {
    let page = html(&*DEMO, "");
    let lead = page.split_once("<form").unwrap().0;
    assert_has(
        lead,
        &[
            "A container cannot be set up: 5 CronJobs in namespace search.",
            "shop/legacy-import</a>",
        ],
    );
    assert!(!lead.contains("shop/newsletter"));
    let link = between(lead, "shared\"><a href=\"?", "\"")[0].replace("&#38;", "&");
    assert_eq!(link, "namespace=search&incident=config_error");
    for query in [&link, "incident=config_error"] {
        let members = names(&*DEMO, query);
        assert!(members.len() == 5 && members.iter().all(|it| it.starts_with("index-")));
    }
    for query in [
        "incident=not_attempted",
        "incident=config_error&namespace=shop",
    ] {
        assert_has(&html(&*DEMO, query), &["That incident has passed."]);
    }
    assert!(!html(&unready(), "incident=not_attempted").contains("has passed"));
    assert_has(
        &html(&*DEMO, "namespace=search&cronjob=index-orders"),
        &["has stopped other CronJobs too"],
    );

    let data = |query| {
        serde_json::from_str::<Value>(&DEMO.page("/api/status", query).unwrap().text).unwrap()
    };
    assert_eq!(
        data("cronjob=index-orders")["incidents"][0]["cronjobs"],
        json!(["search/index-orders"])
    );
    assert_eq!(data("")["incidents"][0]["reason"], "config_error");
    assert!(data("namespace=shop")["incidents"].is_null());
}

#[test]
fn a_stalled_controller_is_one_line_above_its_cronjobs() {
    let manifest = |nth| Manifest::new(Id::new("shop", &format!("task-{nth}")), "* * * * *");
    let mut staged = Staged::new(HOUR, (0..6).map(manifest));
    staged.until(20 * MINUTE).cluster.stop_controller();
    let staged = staged.finish();
    assert_has(
        &html(&staged, ""),
        &[
            "The CronJob controller is not starting Jobs: 6 CronJobs",
            "CronJobControllerStalled.md",
        ],
    );
    assert_eq!(names(&staged, "incident=not_attempted").len(), 6);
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
