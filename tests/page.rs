//! The page, rendered in this process from the demo and from fleets made here.

use std::sync::{Arc, LazyLock};

use cronjob_exporter::cluster::{Clock, Subscriber};
use cronjob_exporter::commands::exporter::Exporter;
use cronjob_exporter::core::facts::{CronJob, Id, Object, Resource, Uid};
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::time::Timestamp;
use cronjob_exporter::server::Site;
use cronjob_exporter::simulator::demo::Demo;

fn unready() -> Exporter {
    Exporter::new(Fleet::new(Settings::default(), 1), Arc::default(), true)
}

static DEMO: LazyLock<Exporter> = LazyLock::new(|| {
    let mut exporter = unready();
    Demo::new(
        &mut exporter.fleet.lock(),
        exporter.clock.now(),
        &["team".into()],
        true,
    );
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

#[track_caller]
fn html(exporter: &Exporter, query: &str) -> String {
    let page = exporter.page("/", query).unwrap();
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

fn names(exporter: &Exporter, query: &str) -> Vec<String> {
    let html = html(exporter, query);
    let links = between(&html, "<a class=\"name\"", "</a>").into_iter();
    links
        .map(|link| link.split_once('>').unwrap().1.into())
        .collect()
}

#[test]
fn the_fleet_shows_the_verdicts_of_the_metrics_worst_first() {
    let verdicts = DEMO.fleet.lock().verdicts(DEMO.clock.now());
    let page = html(&DEMO, "");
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
        ranks.push((!problems.contains(&"stale"), problems.is_empty()));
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
        ("problem=Blocked", &["stock-sync"]),
        ("problem=suspended", &["newsletter"]),
        (
            "namespace=billing&problem=any",
            &["invoice-export", "year-end-close"],
        ),
        (
            "namespace=+BILLING&q=r&problem=healthy",
            &["exchange-rates", "payment-retry"],
        ),
        ("namespace=bill", &[]),
        ("problem=nonsense&page=-1&q=%ff", &[]),
    ] {
        assert_eq!(names(&DEMO, query), expected, "{query}");
    }
}

#[test]
fn a_cronjob_has_its_causes_risks_and_timeline() {
    let page = html(&DEMO, "namespace=shop&cronjob=stock-sync");
    assert_eq!(
        between(&page, "class=\"state ", "\""),
        ["stuck", "blocked", "missed", "stale"]
    );
    assert!(page.contains("The image cannot be pulled."));
    assert!(page.contains("Set activeDeadlineSeconds"));
    let mut outcomes = between(&page, "class=\"mark ", "\"");
    outcomes.retain(|&outcome| outcome != "due");
    outcomes.dedup();
    assert_eq!(outcomes[..3], ["missed", "stuck", "succeeded"]);

    let page = html(&DEMO, "namespace=platform&cronjob=postgres-backup");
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
    let pages = html(&DEMO, "") + &html(&DEMO, "namespace=shop&cronjob=stock-sync");
    assert!(!pages.contains("<script") && !pages.contains("src=") && !pages.contains("url("));
    for link in between(&pages, "href=\"", "\"") {
        match link.strip_prefix('?') {
            Some(query) => _ = html(&DEMO, &query.replace("&#38;", "&")),
            None => assert!(["metrics", "data:,"].contains(&link), "{link}"),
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
        ["?q=report&#38;page=2"]
    );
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
    assert_eq!(
        unready()
            .page("/", "namespace=shop&cronjob=report")
            .unwrap()
            .status,
        503
    );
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
        assert!(page.len() < 20_000, "{query}");
    }
}
