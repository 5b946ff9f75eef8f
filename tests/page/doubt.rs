//! What the page says where it cannot know.

use crate::support::*;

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
