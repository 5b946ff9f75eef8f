//! Fleets in which things break together and apart, held to what a person must hear.

use std::collections::{BTreeMap, BTreeSet};

use cronjob_exporter::core::annotations::Importance;
use cronjob_exporter::core::attention::{Alert, Severity, Subject};
use cronjob_exporter::core::facts::{Id, Markings, Resource};
use cronjob_exporter::core::reasons::{FailReason, StuckReason};
use cronjob_exporter::core::risk::Risk;
use cronjob_exporter::core::time::{Seconds, Timestamp};
use cronjob_exporter::core::verdict::{Problem, Verdict};
use cronjob_exporter::simulator::{Manifest, Work};

use crate::for_each_seed;
use crate::generate::pick;
use crate::history::{History, MINUTE, it};

/// The reviews are a round of proofs apart, and so are the looks of this test.
const LEEWAY: Seconds = MINUTE;

/// As docs/alerts.md gives them.
fn wait(problem: &Problem) -> Seconds {
    MINUTE
        * match (problem.cause.problem(), problem.cause.reason()) {
            ("blocked" | "missed", "job_already_active") => 30,
            ("deleted", _) => 10,
            ("stuck" | "stale", _) => 2,
            _ => 5,
        }
}

fn importance(verdict: &Verdict) -> Importance {
    verdict.cronjob.annotations.importance.unwrap_or_default()
}

#[derive(Default)]
struct Listener {
    /// Since when each problem has held with one reason and no start in between.
    held: BTreeMap<(Id, &'static str, &'static str, Option<Timestamp>), Timestamp>,
    last_troubled: BTreeMap<Id, Timestamp>,
    proven: Option<Timestamp>,
}

impl Listener {
    /// At each proof, since a problem that lasts only seconds is grounds too.
    fn watch(&mut self, history: &History) {
        let proven = history.fleet.proven(Resource::Jobs);
        if std::mem::replace(&mut self.proven, proven) != proven {
            for verdict in history.fleet.verdicts(history.now()) {
                if !verdict.problems.is_empty() || verdict.risks.contains(&Risk::NearDeadline) {
                    self.last_troubled
                        .insert(verdict.cronjob.id.clone(), verdict.as_of);
                }
            }
        }
    }

    fn check(&mut self, history: &History) {
        let (attention, now) = (history.fleet.attention(), history.now());
        let alerts = attention.alerts();
        let before = std::mem::take(&mut self.held);
        for verdict in history.fleet.verdicts(now) {
            let id = &verdict.cronjob.id;
            let is_own =
                |it: &&Alert| matches!(&it.subject, Subject::CronJob(of) if of.cronjob.id == *id);
            let own = Vec::from_iter(alerts.iter().filter(is_own).map(|it| it.severity));
            assert!(
                own.is_sorted_by(|one, next| one < next),
                "{id:?} has {own:?}"
            );
            let has_grounds =
                self.last_troubled.get(id) > Some(&(verdict.as_of - 10 * MINUTE - LEEWAY));
            assert!(
                own.is_empty() || has_grounds,
                "{id:?} is well, and has {own:?}"
            );
            assert!(importance(&verdict) != Importance::Low || !own.contains(&Severity::Critical));

            for problem in &verdict.problems {
                let (name, reason) = (problem.cause.problem(), problem.cause.reason());
                let start = (!["failing", "stuck"].contains(&name)).then_some(problem.since);
                let key = (id.clone(), name, reason, start);
                let from = before.get(&key).copied().unwrap_or(verdict.as_of);
                self.held.insert(key, from);
                if verdict.as_of - from <= wait(problem) + LEEWAY {
                    continue;
                }
                let level = match (importance(&verdict), name) {
                    (Importance::High, _) | (Importance::Normal, "stale") => Severity::Critical,
                    _ => Severity::Warning,
                };
                let is_in_incident = attention.incident_of(id).is_some_and(|incident| {
                    let is_effect = [
                        "job_already_active",
                        "not_attempted",
                        "unobserved",
                        "unknown",
                    ]
                    .contains(&reason)
                        || name == "stale";
                    let is_its_owners = incident.labels == verdict.cronjob.labels
                        && (incident.namespace.iter()).all(|it| *it == id.namespace);
                    let fits = match incident.is_stall() {
                        true => is_effect || ["pending", "overrunning"].contains(&reason),
                        false => {
                            is_its_owners
                                && (is_effect
                                    || [incident.cause.reason(), "deadline_exceeded"]
                                        .contains(&reason))
                        }
                    };
                    fits && importance(&verdict) != Importance::High
                        && incident.severities().any(|it| it >= level)
                });
                assert!(
                    own.contains(&level) || is_in_incident,
                    "at {now}, nobody hears of {problem:?} in {id:?}"
                );
            }
        }
        let names = (attention.incidents().iter()).map(|it| {
            (
                it.is_stall(),
                it.cause.reason(),
                &it.namespace,
                &it.labels,
                it.since / MINUTE,
            )
        });
        assert_eq!(
            BTreeSet::from_iter(names).len(),
            attention.incidents().len(),
            "two would be one alert"
        );
    }
}

#[test]
fn no_problem_that_outlasts_its_wait_goes_unheard_alone_or_in_an_incident() {
    for_each_seed(|seed| {
        let mut history = History::new(seed, |_| Manifest::new(it(), "*/10 * * * *"));
        history
            .simulator
            .watches()
            .for_each(|it| it.proof_every = 25);
        history.begin();
        let mut random = history.random.fork();
        let namespaces = &["a", "b", "c"][..random.usize(1..=3)];
        for name in namespaces {
            let labels = vec![(
                "team".into(),
                pick(&mut random, &["pay", "pay", "web"]).into(),
            )];
            history.cluster().mark_namespace(
                name,
                Markings {
                    labels,
                    ..Markings::default()
                },
            );
        }
        let ids = Vec::from_iter(
            (0..random.u8(7..16))
                .map(|nth| Id::new(pick(&mut random, namespaces), &format!("c{nth}"))),
        );
        for id in &ids {
            let schedule = pick(
                &mut random,
                &[
                    "*/5 * * * *",
                    "3-59/10 * * * *",
                    "*/20 * * * *",
                    "7 * * * *",
                ],
            );
            let importance = pick(
                &mut random,
                &["normal", "normal", "normal", "normal", "low", "high"],
            );
            let manifest = Manifest::new(id.clone(), schedule)
                .zone("UTC")
                .annotated("cronjob-exporter/importance", importance);
            history.cluster().create(match random.u8(..4) {
                0 => manifest.active_deadline(8 * MINUTE),
                1 => manifest.replace(),
                _ => manifest.forbid(),
            });
        }
        let mut listener = Listener::default();
        for _ in 0..8 {
            let share = pick(&mut random, &[0.1, 0.5, 0.9]);
            let chosen = Vec::from_iter(ids.iter().filter(|_| random.f64() < share));
            let (event, cluster) = (random.u8(..11), history.cluster());
            for id in chosen {
                match event {
                    0 | 1 => cluster.set_work(id, Work::never_starts(StuckReason::ImagePull)),
                    2 => cluster.set_work(id, Work::fails_as(FailReason::OomKilled, 20)),
                    3 => cluster.refuse_jobs(id, true),
                    4 => cluster.refuse_pods(id, true),
                    5 => cluster.stop_controller(),
                    6 => cluster.delete_active_jobs(id),
                    _ => {
                        cluster.start_controller();
                        cluster.refuse_jobs(id, false);
                        cluster.refuse_pods(id, false);
                        cluster.set_work(id, Work::succeeds(30));
                    }
                }
            }
            for _ in 0..random.u8(1..50) {
                history.play(50, |history| listener.watch(history));
                listener.check(&history);
            }
            if random.u8(..4) == 0 {
                history.roll();
            }
        }
    });
}
