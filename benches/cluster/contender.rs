//! Starts the exporter or kube-state-metrics, and reads what it costs.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::harness::{Exporter, Process, Scrape, free_port, http, http_get, scratch_file};

const LEAN_METRICS: &str = "kube_cronjob_info,kube_cronjob_status_.*,kube_cronjob_spec_suspend,\
    kube_cronjob_next_schedule_time,kube_job_owner,kube_job_failed,kube_job_complete,kube_job_status_start_time";
/// The unit of /proc/PID/stat on every Linux.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Exporter,
    Peer,
    LeanPeer,
}

pub struct Setup<'a> {
    pub peer: &'a Path,
    pub kubeconfig: &'a Path,
    /// Each exporter gets a copy.
    pub state: &'a Path,
    pub audit_log: &'a Path,
}

pub struct Contender {
    kind: Kind,
    process: Process,
    pub address: String,
    /// Where kube-state-metrics tells about itself.
    telemetry: String,
}

impl Contender {
    /// Returns it once ready, with the seconds that took.
    pub fn start(kind: Kind, setup: &Setup) -> (Self, f64) {
        Self::start_with(kind, setup, &[])
    }

    pub fn start_with(kind: Kind, setup: &Setup, flags: &[&str]) -> (Self, f64) {
        let Setup {
            peer,
            kubeconfig,
            state,
            ..
        } = setup;
        let (port, telemetry_port) = (free_port(), free_port());
        let address = format!("127.0.0.1:{port}");
        let mut command = Command::new(peer);
        if kind == Kind::Exporter {
            command = Exporter::command(kubeconfig);
            command.arg(format!("--web.listen-address={address}"));
            command
                .arg("--state")
                .arg(scratch_file("state", fs::read(state).unwrap()));
        } else {
            command.arg("--kubeconfig").arg(kubeconfig);
            command.args(["--resources=cronjobs,jobs", "--enable-gzip-encoding"]);
            command.args(["--host=127.0.0.1", "--telemetry-host=127.0.0.1"]);
            command.args([
                format!("--port={port}"),
                format!("--telemetry-port={telemetry_port}"),
            ]);
            command.args(
                (kind == Kind::LeanPeer).then(|| format!("--metric-allowlist={LEAN_METRICS}")),
            );
        }
        let began = Instant::now();
        let process = Process::spawn(command.args(flags));
        let contender = Self {
            kind,
            process,
            address,
            telemetry: format!("127.0.0.1:{telemetry_port}"),
        };
        poll(|| contender.is_ready());
        (contender, began.elapsed().as_secs_f64())
    }

    fn is_ready(&self) -> bool {
        if self.kind == Kind::Exporter {
            return matches!(
                http_get(&format!("http://{}/readyz", self.address)),
                Some((200, _))
            );
        }
        // Its own probe passes before it has listed. A watch begins once a list is stored.
        self.own_series("kube_state_metrics_watch_total").len() == 2
    }

    /// The counts of successes that kube-state-metrics keeps for each resource.
    fn own_series(&self, name: &str) -> Vec<f64> {
        let text = http_get(&format!("http://{}/metrics", self.telemetry))
            .unwrap_or_default()
            .1;
        Scrape::parse(&text)
            .select(name, &[("result", "success")])
            .iter()
            .map(|sample| sample.value)
            .collect()
    }

    /// How often it has listed the Jobs and CronJobs again, whichever is less.
    pub fn relists(&self) -> f64 {
        let counts = if self.kind == Kind::Exporter {
            let scrape = self.scrape();
            let relists = |resource| {
                scrape.value("cronjob_exporter_relists_total", &[("resource", resource)])
            };
            ["cronjobs", "jobs"]
                .into_iter()
                .filter_map(relists)
                .collect()
        } else {
            self.own_series("kube_state_metrics_list_total")
                .iter()
                .map(|lists| lists - 1.0)
                .collect::<Vec<_>>()
        };
        counts.into_iter().fold(f64::INFINITY, f64::min)
    }

    pub fn cpu_seconds(&self) -> f64 {
        cpu_seconds(&self.process)
    }

    pub fn peak_mib(&self) -> f64 {
        peak_mib(&self.process)
    }

    /// When the exporter sent each request, in seconds, by its debug log.
    pub fn request_times(&self) -> Vec<f64> {
        let log = self.process.log();
        let requests = log
            .lines()
            .filter_map(|line| line.split_once(" DEBUG GET "));
        let seconds = |time: &str| {
            time.parse::<jiff::Timestamp>()
                .unwrap()
                .as_duration()
                .as_secs_f64()
        };
        requests.map(|(time, _)| seconds(time)).collect()
    }

    /// Milliseconds to read a whole answer, and its bytes.
    pub fn fetch(&self, path: &str, encoding: &str) -> (f64, u64) {
        let request = http()
            .get(format!("http://{}{path}", self.address))
            .header("Accept-Encoding", encoding);
        let began = Instant::now();
        let response = request.call().unwrap();
        assert_eq!(response.status(), 200, "{path}");
        let mut reader =
            std::io::BufReader::with_capacity(1 << 17, response.into_body().into_reader());
        let bytes = std::io::copy(&mut reader, &mut std::io::sink()).unwrap();
        (began.elapsed().as_secs_f64() * 1000.0, bytes)
    }

    fn text(&self) -> String {
        http_get(&format!("http://{}/metrics", self.address))
            .unwrap()
            .1
    }

    pub fn scrape(&self) -> Scrape {
        Scrape::parse(&self.text())
    }

    /// The series about CronJobs and Jobs, by name and labels.
    pub fn series(&self) -> HashSet<String> {
        let text = self.text();
        let samples = text.lines().filter(|line| line.contains("namespace=\""));
        samples
            .map(|line| line.rsplit_once(' ').unwrap().0.to_owned())
            .collect()
    }
}

/// Often enough to time a start, seldom enough not to load it.
pub fn poll(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(300),
            "gave up waiting"
        );
        std::thread::sleep(Duration::from_millis(5).max(began.elapsed() / 50));
    }
}

pub fn cpu_seconds(process: &Process) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.id())).unwrap();
    let user_and_system = stat
        .rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .skip(11)
        .take(2);
    user_and_system
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum::<f64>()
        / TICKS_A_SECOND
}

pub fn peak_mib(process: &Process) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let kib = status
        .split_once("VmHWM:")
        .unwrap()
        .1
        .split_whitespace()
        .next();
    kib.unwrap().parse::<f64>().unwrap() / 1024.0
}
