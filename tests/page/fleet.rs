//! The list, and what holds for every page.

use crate::support::*;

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
fn every_link_is_relative_and_leads_to_a_page() {
    let pages = html(&*DEMO, "") + &html(&*DEMO, "namespace=shop&cronjob=stock-sync");
    assert!(!pages.contains("src=") && !pages.contains("url("));
    for link in between(&pages, "href=\"", "\"") {
        match link.strip_prefix('?') {
            Some(query) => _ = html(&*DEMO, &query.replace("&#38;", "&")),
            None if link.starts_with("alerts/") => assert_eq!(
                DEMO.page(&format!("/{link}"), "").map(|it| it.status),
                Some(200),
                "{link}"
            ),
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
