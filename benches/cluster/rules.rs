//! What the rules cost Prometheus, beside the scrape of the same fleet.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;

use cronjob_exporter::cluster::Clock;
use cronjob_exporter::commands::exporter::Exporter;
use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::Fleet;
use cronjob_exporter::core::reasons::StuckReason;
use cronjob_exporter::core::time::HOUR;
use cronjob_exporter::server::Site;
use cronjob_exporter::simulator::{Manifest, Simulator, Work};
use cronjob_exporter::views::metrics::Format;
use serde_json::{Value, json};

use crate::contender::{peak_mib, poll};
use crate::harness::{Prometheus, scratch_file};
use crate::median;

/// Each with how many CronJobs a team has, and whether their images cannot be pulled.
const FLEETS: [(&str, usize, bool); 3] = [
    ("All is well", 200, false),
    ("All are stuck and stale, for one cause", 200, true),
    ("The same, and no team has five", 4, true),
];

fn scrape_of(size: usize, in_team: usize, is_broken: bool) -> String {
    let clock = Arc::new(Clock::default());
    let end = clock.now();
    let mut simulator = Simulator::new(end - 4 * HOUR, 1);
    simulator.watches().for_each(|it| it.proof_every = 600);
    for nth in 0..size {
        let id = Id::new(
            &format!("team-{}", nth % 50),
            &format!("scheduled-task-{nth}"),
        );
        let mut manifest = Manifest::new(id, "0 * * * *").forbid();
        manifest.spec.labels = vec![("team".into(), format!("team-{}", nth / in_team).into())];
        if is_broken {
            manifest.work = Work::never_starts(StuckReason::ImagePull);
        }
        simulator.cluster.create(manifest);
    }
    let mut fleet = Fleet::new(Default::default(), 1);
    while let Some(update) = simulator.next_update(end) {
        fleet.apply(0, update, simulator.cluster.now);
    }
    let mut text = String::new();
    (Exporter::new(fleet, clock, true).write_metrics(Format::Prometheus, &mut text)).unwrap();
    text
}

/// The text is ready, so the time of a scrape is all Prometheus's own.
fn serve(text: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let head = "HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n";
            _ = stream
                .write_all(head.as_bytes())
                .and_then(|()| stream.write_all(text.as_bytes()));
        }
    });
    address
}

pub fn measure(files: &[PathBuf], size: usize, rounds: usize) {
    println!(
        "\n| {size} CronJobs | Rules | Alerts | Scrape, ms | Evaluation, ms | Against the scrape | Peak memory, MiB |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (title, in_team, is_broken) in FLEETS {
        let address = serve(scrape_of(size, in_team, is_broken));
        for file in files {
            let mut rules: Value =
                serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
            rules["groups"][0]["interval"] = json!("10s");
            let target =
                json!({"job_name": "cronjob-exporter", "static_configs": [{"targets": [address]}]});
            let config = json!({
                "global": {"scrape_interval": "10s"},
                "rule_files": [scratch_file("rules.yaml", rules.to_string())],
                "scrape_configs": [target],
            });
            let prometheus = Prometheus::start(&config.to_string());
            let number = |query: &str| prometheus.query(query).0.first().map_or(0.0, |it| it.value);
            let group = || prometheus.api("rules", &[("type", "record")])["groups"][0].take();
            poll(|| number("count_over_time(up[1m])") >= 2.0);
            let (mut scrapes, mut evaluations) = (Vec::new(), Vec::new());
            for _ in 0..rounds {
                let before = group()["lastEvaluation"].take();
                poll(|| {
                    std::thread::sleep(std::time::Duration::from_secs(1));
                    group()["lastEvaluation"] != before
                });
                evaluations.push(group()["evaluationTime"].as_f64().unwrap() * 1000.0);
                scrapes.push(number("scrape_duration_seconds") * 1000.0);
            }
            let [scrape, evaluation] = [scrapes, evaluations].map(|it| median(it).unwrap());
            println!(
                "| {title} | {} | {} | {scrape:.0} | {evaluation:.0} | {:.2} | {:.0} |",
                file.display(),
                number("count(ALERTS)"),
                evaluation / scrape,
                peak_mib(&prometheus.process)
            );
        }
    }
}
