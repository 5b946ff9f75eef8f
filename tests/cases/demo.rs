use std::collections::BTreeSet;

use cronjob_exporter::simulator::demo::{Demo, selected_namespaces};

use crate::scenario::*;

#[test]
fn the_demo_shows_every_problem_and_mostly_health_at_any_time() {
    for (start, runs_for) in [("2027-03-28 00:07", 26 * HOUR), ("2027-07-01 13:36", HOUR)] {
        let start = time(start, 0);
        let mut fleet = Fleet::new(Settings::default(), 1);
        let mut demo = Demo::new(&mut fleet, start, &["team".into()], true);
        for now in (start..start + runs_for).step_by(20) {
            demo.play(&mut fleet, now);
            let verdicts = Vec::from_iter(fleet.cronjobs(now).map(|judge| judge.verdict()));
            let all = verdicts.iter().flat_map(|verdict| &verdict.problems);
            let kinds = BTreeSet::from_iter(all.map(|problem| problem.cause.problem()));
            assert_eq!(kinds.len(), 7, "{kinds:?} after {} s", now - start);
            let shared = fleet
                .attention()
                .incidents()
                .iter()
                .map(|it| (it.cause.reason(), it.members));
            assert_eq!(Vec::from_iter(shared), [("config_error", 5)]);
            let healthy = verdicts
                .iter()
                .filter(|verdict| verdict.problems.is_empty());
            assert!(2 * healthy.count() > verdicts.len());
            assert!(
                verdicts
                    .iter()
                    .all(|verdict| verdict.cronjob.labels.len() == 1)
            );
        }
    }
}

#[test]
fn the_demo_shows_only_what_a_selector_chooses() {
    let (mut fleet, now) = (
        Fleet::new(Settings::default(), 1),
        time("2027-07-01 13:36", 0),
    );
    let chosen = selected_namespaces(Some("team notin (shop, search, analytics), team!=platform"));
    Demo::within(chosen.unwrap(), &mut fleet, now, &[], true);
    let namespaces = BTreeSet::from_iter(fleet.records().map(|(id, ..)| id.namespace.as_str()));
    assert_eq!(namespaces, ["billing"].into());
    assert_eq!(selected_namespaces(Some("team is shop")), None);
}
