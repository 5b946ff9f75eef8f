//! `--demo`: the real exporter over a simulated cluster, in which every problem is always present.

use std::ops::Range;

use super::{Cluster, Manifest, Simulator, Work, demo_past, label_selector};
use crate::core::annotations::Annotations;
use crate::core::facts::{Id, Markings, Object, Resource};
use crate::core::fleet::{Fleet, Update};
use crate::core::reasons::{FailReason, StuckReason};
use crate::core::time::{DAY, HOUR, MINUTE, Seconds, Timestamp};

/// A little over a day, so that each nightly run has ended once.
const PLAYED: Seconds = 26 * HOUR;

/// Hourly CronJobs whose namespace's quota is full for most of each hour, and their minutes. One
/// alone would not be late from its start until its next tick.
const HELD_UP: [(&str, Seconds); 2] = [("clickstream-rollup", 5), ("funnel-export", 35)];
/// When there is room, after each tick: for longer than the controller waits between two retries.
const ROOM: Range<Seconds> = 35 * MINUTE..57 * MINUTE;

/// The CronJobs of a namespace whose Secret is gone, so that they share one cause.
const INDEXERS: [&str; 5] = ["brands", "orders", "prices", "reviews", "stores"];
/// How long `legacy-import` has been suspended.
const SUSPENDED_FOR: Seconds = 16 * DAY;

const NAMESPACES: [&str; 5] = ["analytics", "billing", "platform", "search", "shop"];
/// The one label of each CronJob. Its value is the namespace.
const LABEL: &str = "team";

pub struct Demo {
    simulator: Simulator,
    /// Those whose CronJobs the exporter is told of.
    namespaces: Vec<&'static str>,
}

/// The namespaces whose CronJobs a label selector chooses. `None` if it cannot be read.
pub fn selected_namespaces(selector: Option<&str>) -> Option<Vec<&'static str>> {
    let mut chosen = Vec::new();
    for namespace in NAMESPACES {
        if selector.map_or(Some(true), |it| {
            label_selector::selects(it, (LABEL, namespace))
        })? {
            chosen.push(namespace);
        }
    }
    Some(chosen)
}

impl Demo {
    /// Plays the day before `now`. `labels` are the allow-listed label keys.
    pub fn new(fleet: &mut Fleet, now: Timestamp, labels: &[String], pods: bool) -> Self {
        Self::within(NAMESPACES.into(), fleet, now, labels, pods)
    }

    pub fn within(
        namespaces: Vec<&'static str>,
        fleet: &mut Fleet,
        now: Timestamp,
        labels: &[String],
        pods: bool,
    ) -> Self {
        let mut simulator = Simulator::new(now - PLAYED, 1);
        simulator.cluster.controller_delay = 1;
        simulator.watch(Resource::Pods).forbidden = !pods;
        let mut random = fastrand::Rng::with_seed(1);
        for mut manifest in cronjobs() {
            let ran_until = now
                - if manifest.spec.suspend {
                    SUSPENDED_FOR
                } else {
                    PLAYED
                };
            let mut past = demo_past::record(&manifest, ran_until, &mut random);
            // The status tells of this one, which must not be on record twice.
            let last_run = past.record.history.rows.pop_if(|_| manifest.spec.suspend);
            let id = past.id.clone();
            if namespaces.contains(&&*past.id.namespace) {
                fleet.recall(past, now - PLAYED);
            }
            if labels.iter().any(|key| key == LABEL) {
                let team = manifest.spec.id.namespace.clone();
                manifest.spec.labels.push((LABEL.into(), team));
            }
            simulator.cluster.create(manifest);
            if let Some(run) = last_run {
                simulator.cluster.patch(&id, |it| {
                    (it.created, it.last_schedule) = (run.at - DAY, Some(run.at));
                    it.last_success = run.time(run.ended);
                });
            }
        }
        let vital = Markings {
            annotations: Annotations::read([("cronjob-exporter/importance", "high")]),
            labels: Vec::new(),
        };
        simulator.cluster.mark_namespace("billing", vital);
        let mut demo = Self {
            simulator,
            namespaces,
        };
        let feed = Id::new("shop", "product-feed");
        let out_of_memory = Work::fails_as(FailReason::OomKilled, 3 * MINUTE);
        let bad_image = Work::never_starts(StuckReason::ImagePull);
        let newsletter = Id::new("shop", "newsletter");
        (demo.play(fleet, now - 14 * HOUR)).set_work(&feed, Work::fails(40));
        let cluster = demo.play(fleet, now - 11 * HOUR);
        cluster.set_work(&feed, about(4 * MINUTE));
        cluster.run_by_hand(&feed, about(4 * MINUTE));
        (demo.play(fleet, now - 9 * HOUR)).edit(&newsletter, |spec| spec.suspend = true);
        demo.play(fleet, now - 4 * HOUR).stop_controller();
        demo.play(fleet, now - 205 * MINUTE).start_controller();
        (demo.play(fleet, now - 150 * MINUTE))
            .set_work(&Id::new("billing", "invoice-export"), out_of_memory);
        (demo.play(fleet, now - 80 * MINUTE)).set_work(&Id::new("shop", "stock-sync"), bad_image);
        let cluster = demo.play(fleet, now - 25 * MINUTE);
        for index in INDEXERS {
            let id = Id::new("search", &format!("index-{index}"));
            cluster.set_work(&id, Work::never_starts(StuckReason::ConfigError));
        }
        demo.play(fleet, now);
        demo
    }

    /// Goes on to `until`, and gives the cluster as it is then.
    pub fn play(&mut self, fleet: &mut Fleet, until: Timestamp) -> &mut Cluster {
        let simulator = &mut self.simulator;
        let is_watched = |object: &Object| match object {
            Object::CronJob(cronjob) => self.namespaces.contains(&&*cronjob.id.namespace),
            _ => true,
        };
        while simulator.cluster.now < until {
            let now = simulator.cluster.now;
            for (name, minute) in HELD_UP {
                let room = ROOM.contains(&(now - minute * MINUTE).rem_euclid(HOUR));
                (simulator.cluster).refuse_jobs(&Id::new("analytics", name), !room);
            }
            while let Some(mut update) = simulator.next_update(until.min(now + MINUTE)) {
                match &mut update {
                    Update::Listed(_, objects, _) => objects.retain(is_watched),
                    Update::Changed(object) if !is_watched(object) => continue,
                    _ => {}
                }
                fleet.apply(0, update, simulator.cluster.now);
            }
        }
        &mut simulator.cluster
    }
}

fn about(takes: Seconds) -> Work {
    Work {
        spread: takes / 4,
        ..Work::succeeds(takes)
    }
}

fn cronjobs() -> Vec<Manifest> {
    let plain = |namespace: &str, name: &str, schedule: &str, takes: Seconds| {
        Manifest::new(Id::new(namespace, name), schedule).work(about(takes))
    };
    let careful = |namespace: &str, name: &str, schedule: &str, takes: Seconds| {
        (plain(namespace, name, schedule, takes).forbid()).active_deadline(HOUR.max(3 * takes))
    };
    let needs_a_retry = Work {
        retries: 1,
        ..about(MINUTE)
    };
    let needs_a_node = Work {
        waits: 3 * MINUTE,
        hindrance: Some(StuckReason::Unschedulable),
        ..about(40 * MINUTE)
    };
    let mut cronjobs = vec![
        careful("analytics", "model-training", "0 */6 * * *", HOUR).work(needs_a_node),
        careful("analytics", "session-report", "10 * * * *", 7 * MINUTE),
        careful("billing", "exchange-rates", "*/30 * * * *", MINUTE).work(needs_a_retry),
        careful("billing", "invoice-export", "20 * * * *", 5 * MINUTE),
        careful("billing", "payment-retry", "*/15 * * * *", 90),
        // April has 30 days.
        careful("billing", "year-end-close", "0 6 31 4 *", HOUR),
        careful("platform", "cert-renewal", "@daily", 20),
        plain("platform", "heartbeat", "* * * * *", 8).starting_deadline(5),
        careful("platform", "postgres-backup", "30 2 * * *", 25 * MINUTE).zone("Europe/Berlin"),
        plain("shop", "cart-cleanup", "*/5 * * * *", 40).replace(),
        careful("shop", "legacy-import", "0 4 * * *", 12 * MINUTE).with(|it| it.suspend = true),
        careful("shop", "newsletter", "0 */4 * * *", 6 * MINUTE).zone("America/New_York"),
        careful("shop", "product-feed", "45 */2 * * *", 4 * MINUTE),
        plain("shop", "stock-sync", "*/10 * * * *", 2 * MINUTE).forbid(),
    ];
    cronjobs.extend(HELD_UP.map(|(name, minute)| {
        careful("analytics", name, &format!("{minute} * * * *"), 3 * MINUTE)
    }));
    cronjobs.extend(
        INDEXERS.map(|index| {
            plain("search", &format!("index-{index}"), "*/15 * * * *", MINUTE).forbid()
        }),
    );
    cronjobs
}
