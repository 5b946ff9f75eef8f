//! What the exporter costs beside kube-state-metrics, on a real API server. See docs/performance.md.

mod contender;
mod fill;
#[path = "../../tests/full_records/mod.rs"]
mod full_records;
#[path = "../../tests/cluster/harness/mod.rs"]
mod harness;
mod past;
mod rules;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::json;

use contender::{Contender, Kind, Setup, cpu_seconds, poll};
use harness::{Exporter, Options, Plane, scratch_file};

const KINDS: [Kind; 3] = [Kind::Exporter, Kind::Peer, Kind::LeanPeer];
const RUNS_A_SECOND: u64 = 10;
const CHURN_SECONDS: u64 = 30;
/// Those past the filled ones are empty.
const NAMED: usize = 300;
const LOAD_SECONDS: u64 = 150;

#[derive(Parser)]
struct Flags {
    /// A kube-state-metrics binary
    #[arg(long, default_value = "kube-state-metrics")]
    peer: PathBuf,
    /// Measure only what these rule files cost Prometheus, for simulated fleets
    #[arg(long)]
    rules: Vec<PathBuf>,
    /// Cluster sizes, rising
    #[arg(long, value_delimiter = ',', default_value = "100,1000,10000")]
    cronjobs: Vec<usize>,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Also measure the load on the API server, and a start with finished Pods
    #[arg(long)]
    load: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// Rows of measurements, each with the samples of every contender.
#[derive(Default)]
struct Table(Vec<(&'static str, [Vec<f64>; KINDS.len()])>);

impl Table {
    fn add(&mut self, row: &'static str, kind: Kind, sample: f64) {
        if self.0.iter().all(|(name, _)| *name != row) {
            self.0.push((row, Default::default()));
        }
        let (_, samples) = self.0.iter_mut().find(|(name, _)| *name == row).unwrap();
        samples[kind as usize].push(sample);
    }

    fn print(self, title: &str) {
        println!(
            "\n| {title} | cronjob-exporter | kube-state-metrics | lean | Against lean |\n|---|---|---|---|---|"
        );
        for (row, samples) in self.0 {
            let [ours, peer, lean] = samples.map(median);
            let ratio = ours
                .zip(lean)
                .map(|(ours, lean)| format!("{:.3}", ours / lean));
            let cells = [ours, peer, lean]
                .map(|cell| cell.map(|value| format!("{value:.2}")).unwrap_or_default());
            println!(
                "| {row} | {} | {} |",
                cells.join(" | "),
                ratio.unwrap_or_default()
            );
        }
    }
}

fn median(mut samples: Vec<f64>) -> Option<f64> {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied()
}

fn main() {
    let flags = Flags::parse();
    if !flags.rules.is_empty() {
        return flags
            .cronjobs
            .iter()
            .for_each(|&size| rules::measure(&flags.rules, size, flags.rounds));
    }
    let audit_log = scratch_file("audit.log", "");
    let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
        {"level": "Metadata", "users": ["admin"], "verbs": ["list", "watch"]},
    ]});
    let policy = scratch_file("policy.json", policy.to_string());
    let mut plane = Plane::start(&Options {
        api_server_flags: &[
            &format!("--audit-log-path={}", audit_log.display()),
            &format!("--audit-policy-file={}", policy.display()),
        ],
        api_only: true,
        ..Options::default()
    });
    for index in 0..fill::NAMESPACES {
        plane.namespace(&fill::namespace(index));
    }
    let (mut filled, mut state) = (0, PathBuf::new());
    for &size in &flags.cronjobs {
        fill::in_parallel(filled..size, |index| fill::add_cronjob(&plane.api, index));
        (filled, state) = (size, past::save(&plane));
        let setup = Setup {
            peer: &flags.peer,
            kubeconfig: &plane.kubeconfig.clone(),
            state: &state,
            audit_log: &audit_log,
        };
        let mut table = Table::default();
        for round in 0..flags.rounds {
            for turn in 0..KINDS.len() {
                measure_start(
                    &mut table,
                    KINDS[(round + turn) % KINDS.len()],
                    &setup,
                    &plane,
                    size,
                );
            }
        }
        measure_views(&mut table, &setup, flags.rounds);
        let all = KINDS.map(|kind| Contender::start(kind, &setup).0);
        measure_churn(&mut table, &all, &plane, size);
        measure_renewal(&mut table, &all, &plane);
        measure_relist(&mut table, &all, &mut plane);
        let job = plane.api.list("/apis/batch/v1/jobs?limit=1")[0].to_string();
        table.print(&format!("{size} CronJobs, {} B a Job", job.len()));
    }
    if !flags.load {
        return;
    }
    let setup = Setup {
        peer: &flags.peer,
        kubeconfig: &plane.kubeconfig,
        state: &state,
        audit_log: &audit_log,
    };
    let names = Vec::from_iter((0..NAMED).map(|index| format!("team-{index}")));
    measure_load("Cluster-wide", "", &setup);
    measure_load(
        &format!("{NAMED} named namespaces"),
        &names.join(","),
        &setup,
    );
    let pods = fill::add_pods(&plane.api);
    let mut table = Table::default();
    for _ in 0..flags.rounds {
        measure_start(&mut table, Kind::Exporter, &setup, &plane, filled);
    }
    table.print(&format!("With {pods} finished Pods"));
}

fn measure_start(table: &mut Table, kind: Kind, setup: &Setup, plane: &Plane, size: usize) {
    let server_cpu = cpu_seconds(&plane.api_server);
    let (contender, seconds) = Contender::start(kind, setup);
    table.add("Time until ready, s", kind, seconds);
    table.add("CPU until ready, s", kind, contender.cpu_seconds());
    table.add(
        "The API server's CPU until then, s",
        kind,
        cpu_seconds(&plane.api_server) - server_cpu,
    );
    let series = contender.series();
    let infos = series
        .iter()
        .filter(|series| series.contains("cronjob_info{"))
        .count();
    assert_eq!(infos, size, "ready means that every CronJob is there");
    table.add(
        "Series for each CronJob",
        kind,
        series.len() as f64 / size as f64,
    );
    for _ in 0..5 {
        let (milliseconds, bytes) = contender.fetch("/metrics", "identity");
        table.add("Scrape, ms", kind, milliseconds);
        table.add("Scrape, MB", kind, bytes as f64 / 1e6);
    }
    for _ in 0..3 {
        let (milliseconds, bytes) = contender.fetch("/metrics", "gzip");
        table.add("Scrape with gzip, ms", kind, milliseconds);
        table.add("Scrape with gzip, MB", kind, bytes as f64 / 1e6);
    }
    if kind == Kind::Exporter {
        let saved = contender.scrape();
        assert_eq!(
            saved.value("cronjob_exporter_state_healthy", &[]),
            Some(1.0)
        );
        assert!(saved.value("cronjob_exporter_state_size_bytes", &[]) > Some(size as f64 * 50.0));
    }
    table.add("Peak memory, MiB", kind, contender.peak_mib());
}

/// The page and the commands, which kube-state-metrics does not have.
fn measure_views(table: &mut Table, setup: &Setup, rounds: usize) {
    let kind = Kind::Exporter;
    let (exporter, _) = Contender::start(kind, setup);
    for _ in 0..rounds {
        for (row, path) in [
            ("Fleet page, ms", "/"),
            ("A search of the page, ms", "/?q=task+7"),
            (
                "A CronJob's page, ms",
                "/?namespace=team-0&cronjob=scheduled-task-0",
            ),
            ("The next 24 hours, ms", "/?view=upcoming"),
            ("`/api/status`, ms", "/api/status"),
            (
                "`/api/explain`, ms",
                "/api/explain?namespace=team-0&cronjob=scheduled-task-0",
            ),
            ("`/api/report`, ms", "/api/report"),
        ] {
            table.add(row, kind, exporter.fetch(path, "gzip").0);
        }
        for (row, arguments) in [
            ("`status -A`, s", "status -A"),
            ("`explain`, s", "explain scheduled-task-0 -n team-0"),
            ("`report -A`, s", "report -A"),
            ("`upcoming -A`, s", "upcoming -A"),
        ] {
            let began = Instant::now();
            let output = Exporter::command(setup.kubeconfig)
                .args(arguments.split(' '))
                .arg("--state")
                .arg(setup.state)
                .output()
                .unwrap();
            assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
            table.add(row, kind, began.elapsed().as_secs_f64());
        }
    }
}

/// What the exporter asks of the API server, from its start through some minutes.
fn measure_load(title: &str, namespaces: &str, setup: &Setup) {
    let (kind, mut table) = (Kind::Exporter, Table::default());
    let own = ["--log.level=debug", "--namespaces", namespaces];
    let (exporter, seconds) = Contender::start_with(kind, setup, &own);
    let (at_start, cpu) = (exporter.request_times().len(), exporter.cpu_seconds());
    let audited = || std::fs::metadata(setup.audit_log).unwrap().len() as f64;
    let audited_before = audited();
    std::thread::sleep(Duration::from_secs(LOAD_SECONDS));
    let (times, cpu) = (exporter.request_times(), exporter.cpu_seconds() - cpu);
    let in_second =
        |(index, &from): (usize, &f64)| times[index..].partition_point(|&time| time < from + 1.0);
    let most = times.iter().enumerate().map(in_second).max().unwrap_or(0);
    let scrape = exporter.scrape();
    assert_eq!(scrape.view_fresh("jobs"), Some(true));
    for (row, sample) in [
        ("Time until ready, s", seconds),
        ("Requests until ready", at_start as f64),
        (
            "Requests a minute after that",
            (times.len() - at_start) as f64 * 60.0 / LOAD_SECONDS as f64,
        ),
        (
            "Audit log after that, MB a day",
            (audited() - audited_before) * 0.0864 / LOAD_SECONDS as f64,
        ),
        ("Most requests in a second", most as f64),
        (
            "CPU after that, millicores",
            cpu * 1000.0 / LOAD_SECONDS as f64,
        ),
        (
            "Descriptors",
            scrape.value("process_open_fds", &[]).unwrap(),
        ),
        ("Peak memory, MiB", exporter.peak_mib()),
    ] {
        table.add(row, kind, sample);
    }
    table.print(title);
}

fn measure_churn(table: &mut Table, all: &[Contender; 3], plane: &Plane, size: usize) {
    let before = all.each_ref().map(Contender::cpu_seconds);
    let began = Instant::now();
    fill::in_parallel(0..(RUNS_A_SECOND * CHURN_SECONDS) as usize, |run| {
        let due = Duration::from_millis(run as u64 * 1000 / RUNS_A_SECOND);
        std::thread::sleep(due.saturating_sub(began.elapsed()));
        plane.api.delete(&fill::play_run(&plane.api, run % size));
    });
    for (contender, (kind, before)) in all.iter().zip(KINDS.into_iter().zip(before)) {
        let share = (contender.cpu_seconds() - before) / began.elapsed().as_secs_f64();
        table.add("CPU at 10 runs a second, millicores", kind, share * 1000.0);
    }
}

fn measure_renewal(table: &mut Table, all: &[Contender; 3], plane: &Plane) {
    let before = all.each_ref().map(Contender::series);
    let job = fill::play_run(&plane.api, 0);
    std::thread::sleep(Duration::from_secs(2));
    for (contender, (kind, before)) in all.iter().zip(KINDS.into_iter().zip(before)) {
        let after = contender.series();
        let renewed = after
            .difference(&before)
            .filter(|series| series.contains("scheduled-task-0"));
        table.add("New series for each run", kind, renewed.count() as f64);
    }
    plane.api.delete(&job);
}

/// A restart of the API server makes every client list again.
fn measure_relist(table: &mut Table, all: &[Contender; 3], plane: &mut Plane) {
    let before = all.each_ref().map(Contender::cpu_seconds);
    // A client that has seen the very last write could just resume its watch.
    let unrelated = json!({"metadata": {"generateName": "write-"}});
    plane.api.create("/api/v1/namespaces", &unrelated);
    plane.restart_api_server();
    // Asking the exporter is a scrape, whose CPU counts against it, so ask seldom.
    poll(|| {
        std::thread::sleep(Duration::from_secs(20));
        all.iter().rev().all(|contender| contender.relists() >= 1.0)
    });
    // kube-state-metrics counts a list before it has stored it.
    std::thread::sleep(Duration::from_secs(10));
    for (contender, (kind, before)) in all.iter().zip(KINDS.into_iter().zip(before)) {
        table.add(
            "CPU for a relist, s",
            kind,
            contender.cpu_seconds() - before,
        );
        table.add(
            "Peak memory after a relist, MiB",
            kind,
            contender.peak_mib(),
        );
    }
}
