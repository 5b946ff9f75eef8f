//! The queries of the dashboards and the docs, over made-up histories in which Pods come and go.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::dashboards::{CRONJOB, FLEET, interpolate, queries};
use crate::harness::{
    Process, Prometheus, Scrape, eventually, free_port, http_get, scratch_dir, scratch_file,
};
use crate::rules::succeeds;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const WEEK: i64 = 7 * DAY;
/// All other times are seconds since this one, a multiple of every step.
const EPOCH: i64 = 2880 * WEEK;

/// One process of the exporter: the number of its Pod, its start and its end.
type Life = (i64, i64, i64);

/// A Pod that is scraped but never gets its first lists.
const NEVER_READY: i64 = 999;
/// A Pod whose scrapes fail for a while, across the end of a step.
const FLAKY: i64 = 998;

/// A counter's name, its own label, and the times at which it grows.
type Counter = (&'static str, &'static str, Vec<i64>);

const RUNS: &str = "cronjob_runs_total";
const MISSED: &str = "cronjob_schedules_missed_total";
const STARTED: &str = "cronjob_schedules_started_total";
const SUSPENDED: &str = "cronjob_schedules_suspended_total";

/// Every installation watches one CronJob, `shop/backup`, and all have the same past.
struct History {
    end: i64,
    scrape_interval: i64,
    /// The processes of each cluster. The cluster with an empty name has no label.
    clusters: Vec<(&'static str, Vec<Life>)>,
    counters: Vec<Counter>,
    /// Further series of every process, as a name, labels and a value.
    gauges: Vec<(String, String, f64)>,
}

/// One replica, whose Pod is replaced at each of `times` and outlasts that by `overlap`.
fn replica(first_pod: i64, times: impl Iterator<Item = i64>, overlap: i64) -> Vec<Life> {
    let times: Vec<i64> = times.collect();
    let lives = times.windows(2).zip(first_pod..);
    lives
        .map(|(at, pod)| (pod, at[0], at[1] + overlap))
        .collect()
}

fn every(period: i64, first: i64, last: i64) -> impl Iterator<Item = i64> {
    (first..=last).step_by(period as usize)
}

impl History {
    fn openmetrics(&self) -> String {
        let mut text = String::new();
        for (cluster, lives) in &self.clusters {
            for &(pod, start, end) in lives {
                let target = format!(r#"cluster="{cluster}",instance="{pod}",pod="{pod}""#);
                let target = target.trim_start_matches(r#"cluster="","#);
                // Each Pod is scraped at an offset of its own.
                let first = start + 1 + (pod * 97 - start).rem_euclid(self.scrape_interval);
                let mut series = |name: &str, labels: &str, value: &dyn Fn(i64) -> f64| {
                    let series = format!("{name}{{{labels}{target}}}");
                    for at in every(self.scrape_interval, first, end.min(self.end)) {
                        if pod == FLAKY && (2950..3050).contains(&at) {
                            continue;
                        }
                        writeln!(text, "{series} {} {}", value(at), EPOCH + at).unwrap();
                    }
                };
                let cronjob = r#"namespace="shop",cronjob="backup","#;
                let team = format!(r#"{cronjob}label_team="data","#);
                series("process_start_time_seconds", "", &|_| {
                    (EPOCH + start) as f64
                });
                series(
                    "cronjob_exporter_view_fresh",
                    r#"resource="jobs","#,
                    &|_| f64::from(pod != NEVER_READY),
                );
                if pod == NEVER_READY {
                    continue;
                }
                series("cronjob_info", &team, &|_| 1.0);
                for (name, label, times) in &self.counters {
                    let until = |at| times.partition_point(|&time| time <= at);
                    let labels = format!("{cronjob}{label},").replace(",,", ",");
                    series(name, &labels, &|at| (until(at) - until(start)) as f64);
                }
                for (name, labels, value) in &self.gauges {
                    series(name, labels, &|_| *value);
                }
            }
        }
        text + "# EOF\n"
    }

    fn serve(&self) -> Prometheus {
        let data = scratch_dir();
        let mut promtool = Command::new("promtool");
        promtool.args(["tsdb", "create-blocks-from", "openmetrics"]);
        promtool.arg("--max-block-duration=10000h");
        succeeds(
            promtool
                .arg(scratch_file("history", self.openmetrics()))
                .arg(&data),
        );

        let address = format!("127.0.0.1:{}", free_port());
        let mut command = Command::new("prometheus");
        command.args(["--web.listen-address", &address, "--config.file=/dev/null"]);
        // A backfill has no staleness markers. This ends a series when one would.
        command.arg(format!("--query.lookback-delta={}s", self.scrape_interval));
        command.args(["--storage.tsdb.retention.time=100y", "--storage.tsdb.path"]);
        let process = Process::spawn(command.arg(data));
        let url = format!("http://{address}/-/ready");
        eventually(&url, 90, || matches!(http_get(&url), Some((200, _))));
        Prometheus {
            process,
            address,
            command,
        }
    }

    /// How often the counters that `pick` takes grew after `from`, by their own label.
    fn truth(&self, from: i64, pick: impl Fn(&str, &str) -> bool) -> Totals {
        let picked = self.counters.iter().filter(|it| pick(it.0, it.1));
        let count = |times: &[i64]| times.iter().filter(|&&at| at > from).count() as f64;
        picked.map(|it| (it.1.to_owned(), count(&it.2))).collect()
    }

    fn feeds(&self, query: &str) -> bool {
        self.counters.iter().any(|it| query.contains(it.0))
    }

    /// Holds every query of a counter to the truth, give or take `slack` events.
    fn assert_counted(&self, steps: &[i64], slack: f64) {
        let prometheus = self.serve();
        let mut wrong = Vec::new();
        let mut compare = |what: String, shown: Totals, truth: Totals| {
            let value = |totals: &Totals, key| totals.get(key).copied().unwrap_or(0.0);
            let close = |key| (value(&shown, key) - value(&truth, key)).abs() <= slack;
            if !shown.keys().chain(truth.keys()).all(close) {
                wrong.push(format!("{what}: {shown:?}, not {truth:?}"));
            }
        };
        let mut all: Vec<_> = [FLEET, CRONJOB].into_iter().flat_map(queries).collect();
        all.retain(|(_, query)| query.contains("_total"));
        let (columns, bars): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.0["type"] == "table");

        for (cluster, _) in &self.clusters {
            let place = [cluster, "shop", "backup"];
            for (panel, query) in bars.iter().filter(|it| self.feeds(&it.1)) {
                for &step in steps {
                    let sent = interpolate(query, place, step);
                    compare(
                        format!("{cluster}: {} by {step} s", panel["title"]),
                        totals(&range(&prometheus, &sent, step, self.end, step)),
                        self.truth(0, |name, _| query.contains(name)),
                    );
                }
            }
            let (by, owner) = match *cluster {
                "" => ("namespace", "shop"),
                _ => ("label_team", "data"),
            };
            for ((_, query), counted) in columns.iter().zip(COLUMNS) {
                if !self.feeds(query) {
                    continue;
                }
                let sent = interpolate(&query.replace("$by", by), place, self.end);
                let truth = self.truth(0, |name, label| {
                    counted.contains(&name) || counted.contains(&label)
                });
                compare(
                    format!("{cluster}: the column of {counted:?}"),
                    totals(&range(&prometheus, &sent, self.end, self.end, 1)),
                    [(format!(r#"owner="{owner}""#), truth.values().sum())].into(),
                );
            }
        }

        if self.end >= WEEK {
            let example = examples().into_iter().find(|it| it.contains(MISSED));
            let mut shown = totals(&range(
                &prometheus,
                &example.unwrap(),
                self.end,
                self.end,
                1,
            ));
            // It sums over the clusters.
            shown
                .values_mut()
                .for_each(|it| *it /= self.clusters.len() as f64);
            let truth = self.truth(self.end - WEEK, |name, _| name == MISSED);
            compare("the docs' misses".into(), shown, truth);
        }

        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        assert_eq!(columns.len(), COLUMNS.len());
        assert!(!bars.is_empty());
    }
}

/// The counters or labels that each query of the success table must sum.
const COLUMNS: [&[&str]; 5] = [
    &[r#"result="succeeded""#],
    &[r#"result="failed""#, r#"result="replaced""#],
    &[MISSED],
    &[r#"result="lost""#],
    &[SUSPENDED],
];

fn examples() -> Vec<String> {
    let page = fs::read_to_string("docs/metrics.md").unwrap();
    let block = page.split("```promql").nth(1).unwrap().split("```").next();
    block.unwrap().split("\n\n").map(String::from).collect()
}

fn range(prometheus: &Prometheus, query: &str, start: i64, end: i64, step: i64) -> Vec<Value> {
    let [start, end, step] = [EPOCH + start, EPOCH + end, step].map(|it| it.to_string());
    let parameters = [
        ("query", query),
        ("start", &start),
        ("end", &end),
        ("step", &step),
    ];
    serde_json::from_value(prometheus.api("query_range", &parameters)["result"].take()).unwrap()
}

/// Sums by labels, which are written as in a selector.
type Totals = BTreeMap<String, f64>;

/// What a legend shows. It leaves `cluster` out, so that clusters can be compared.
fn totals(answer: &[Value]) -> Totals {
    let mut totals = Totals::new();
    for series in answer {
        let labels = series["metric"].as_object().unwrap().iter();
        let labels = labels.filter(|(name, _)| *name != "cluster");
        let labels: Vec<_> = labels.map(|(name, it)| format!("{name}={it}")).collect();
        let points = series["values"].as_array().unwrap().iter();
        let values = points.map(|point| point[1].as_str().unwrap().parse::<f64>().unwrap());
        *totals.entry(labels.join(",")).or_default() += values.sum::<f64>();
    }
    totals
}

#[test]
fn a_quarter_of_nightly_runs_is_counted_exactly_with_a_new_pod_daily() {
    let end = 90 * DAY;
    let daily = |pod, hour: i64, from: i64, to: i64| {
        replica(
            pod,
            every(DAY, (from - 1) * DAY + hour * HOUR, (to + 1) * DAY),
            400,
        )
    };
    let nights = every(DAY, 2 * HOUR, end);
    let (failed, succeeded) = nights.partition(|at| at / DAY % 15 == 7);
    let history = History {
        end,
        scrape_interval: 300,
        clusters: vec![
            ("", daily(0, 12, 0, 90)),
            ("two", [daily(0, 12, 0, 90), daily(100, 18, 0, 90)].concat()),
            (
                "scaled",
                [daily(0, 12, 0, 90), daily(100, 12, 20, 40)].concat(),
            ),
        ],
        counters: vec![
            (RUNS, r#"result="succeeded""#, succeeded),
            (RUNS, r#"result="failed""#, failed),
            (
                MISSED,
                r#"reason="not_attempted""#,
                every(8 * HOUR, HOUR, end).collect(),
            ),
        ],
        gauges: Vec::new(),
    };
    history.assert_counted(&[DAY], 0.0);
}

/// Three hours at the chart's scrape interval, in which Pods change every 47 minutes.
fn afternoon(counters: Vec<Counter>) -> History {
    let end = 3 * HOUR;
    let rolled = |pod, delay: i64| replica(pod, every(2820, delay - 2820, 2 * end), 10);
    let one = rolled(0, 0);
    let restarted = one.iter().map(|&(_, start, end)| (0, start, end - 10));
    History {
        end,
        scrape_interval: 30,
        clusters: vec![
            ("steady", vec![(0, -HOUR, end)]),
            ("scaled", vec![(0, -HOUR, end), (1, 1000, 7000)]),
            ("restarted", restarted.collect()),
            ("flaky", vec![(FLAKY, -HOUR, end)]),
            ("twins", vec![(0, -HOUR, end), (1, -HOUR, end)]),
            ("two", [one.clone(), rolled(100, 15)].concat()),
            (
                "stalled",
                [one.clone(), vec![(NEVER_READY, 1000, end)]].concat(),
            ),
            ("", one),
        ],
        counters,
        gauges: Vec::new(),
    }
}

#[test]
fn every_outcome_is_counted_exactly_through_rollouts_restarts_and_scaling() {
    let at = |first| every(1200, first, 3 * HOUR - 60).collect();
    let history = afternoon(vec![
        // Just before a step ends, so that two replicas show it in different steps.
        (
            RUNS,
            r#"result="succeeded""#,
            vec![1775, 1785, 4175, 4185, 6590],
        ),
        (RUNS, r#"result="failed""#, at(100)),
        (RUNS, r#"result="replaced""#, vec![200, 4000]),
        // The first is after the old Pod's last scrape and before the new one's first.
        (RUNS, r#"result="lost""#, vec![2832, 9000]),
        (MISSED, r#"reason="create_failed""#, at(310)),
        // Many at once, which `increase` would inflate.
        (MISSED, r#"reason="unobserved""#, vec![4000; 90]),
        // Just after a step begins, where `increase` does not look.
        (STARTED, "", at(1201)),
        (SUSPENDED, "", vec![700, 800, 7300]),
    ]);
    history.assert_counted(&[300, 600, HOUR], 0.0);
}

#[test]
fn a_tick_each_minute_is_off_by_at_most_one_for_each_rollout() {
    let minutes = every(60, 5, 3 * HOUR).collect();
    let history = afternoon(vec![(MISSED, r#"reason="not_attempted""#, minutes)]);
    history.assert_counted(&[300, 600, HOUR], 3.0);
}

#[test]
fn no_gauge_shows_a_rollout_or_a_second_replica() {
    let mut history = afternoon(Vec::new());
    let scrape = Scrape::parse(&fs::read_to_string("tests/data/scrape.prom").unwrap());
    for sample in scrape.0 {
        let own = sample.name.starts_with("process_") || sample.name.ends_with("_view_fresh");
        if own || sample.name.ends_with("_total") {
            continue;
        }
        let labels = sample.labels.iter();
        let labels = labels.map(|(name, it)| format!("{name}={it:?},")).collect();
        let value = match &*sample.name {
            "cronjob_success_deadline_timestamp_seconds" => (EPOCH + HOUR) as f64,
            "cronjob_suspended_since_timestamp_seconds" => (EPOCH - 2 * WEEK) as f64,
            _ => sample.value,
        };
        history.gauges.push((sample.name, labels, value));
    }
    // The table of problems needs a CronJob that has both a problem and a success.
    let sync = r#"namespace="shop",cronjob="sync","#.into();
    history
        .gauges
        .push(("cronjob_last_success_timestamp_seconds".into(), sync, 1.0));
    history.end = HOUR;
    let pods = |first| vec![(first, -60, 1900), (first + 1, 1800, HOUR)];
    let rolled = [("one", pods(0)), ("two", [pods(0), pods(2)].concat())];
    history.clusters = [&[("steady", vec![(0, -60, HOUR)])], &rolled[..]].concat();
    let prometheus = history.serve();

    let cronjobs = prometheus.api(
        "series",
        &[("match[]", r#"cronjob_healthy{cluster="steady"}"#)],
    );
    let panels = [FLEET, CRONJOB].into_iter().flat_map(queries);
    let examples = examples().into_iter().map(|it| {
        // An example has no variable for the cluster.
        format!(r#"({it}) and on (cluster) cronjob_info{{cluster="$cluster"}}"#)
    });
    let all = panels.map(|(_, query)| query).chain(examples);
    let mut wrong = Vec::new();
    for query in all.filter(|query| !query.contains("_total")) {
        let answers = |cluster| -> Vec<Totals> {
            let answer = |it: &Value| {
                let [namespace, cronjob] =
                    ["namespace", "cronjob"].map(|key| it[key].as_str().unwrap());
                let sent = interpolate(&query, [cluster, namespace, cronjob], 60);
                totals(&range(&prometheus, &sent, 1500, 2400, 60))
            };
            cronjobs.as_array().unwrap().iter().map(answer).collect()
        };
        let steady = answers("steady");
        if steady.iter().all(Totals::is_empty) {
            wrong.push(format!("no data: {query}"));
        } else if rolled.iter().any(|it| answers(it.0) != steady) {
            wrong.push(format!("differs: {query}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
