//! Whether cost stays linear in the number of CronJobs, on the simulator. See docs/performance.md.

#[path = "../tests/heap/mod.rs"]
mod heap;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cronjob_exporter::cluster::Clock;
use cronjob_exporter::commands::exporter::Exporter;
use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::server::Site;
use cronjob_exporter::simulator::{Manifest, Simulator};
use cronjob_exporter::views::metrics::Format;
use heap::HELD;

/// Enough for every CronJob to fill its history.
const PLAYED: i64 = 2 * 3600;

const PATHS: [&str; 5] = [
    "/",
    "/?q=task+7",
    "/?view=upcoming",
    "/api/status",
    "/api/report",
];

struct Discard;

impl fmt::Write for Discard {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        std::hint::black_box(text);
        Ok(())
    }
}

fn median_ms(work: impl Fn()) -> f64 {
    let mut times = [(); 7].map(|()| {
        let began = Instant::now();
        work();
        began.elapsed()
    });
    times.sort();
    times[3].as_secs_f64() * 1000.0
}

fn main() {
    println!(
        "| CronJobs | Heap for each, B | Change of an object, µs | Settling, ms every 10 s | Scrape, ms | {} |",
        PATHS.join(", ms | ") + ", ms"
    );
    println!("{}|", "|---".repeat(5 + PATHS.len()));
    for size in [1_000, 10_000, 100_000] {
        let clock = Arc::new(Clock::default());
        let end = clock.now();
        let mut simulator = Simulator::new(end - PLAYED, 1);
        for index in 0..size {
            let id = Id::new(
                &format!("team-{}", index % 50),
                &format!("scheduled-task-{index}"),
            );
            let manifest = Manifest::new(id, &format!("{}/5 * * * *", index % 5));
            simulator.cluster.create(if index % 2 == 0 {
                manifest.zone("Europe/Berlin")
            } else {
                manifest.forbid()
            });
        }
        let mut fleet = Fleet::new(Settings::default(), 1);
        let (mut changes, mut changing, mut settling) = (0, Duration::ZERO, Duration::ZERO);
        while let Some(update) = simulator.next_update(end) {
            let is_change = matches!(update, Update::Changed(_) | Update::Deleted(_));
            let began = Instant::now();
            fleet.apply(0, update, simulator.cluster.now);
            *(if is_change {
                &mut changing
            } else {
                &mut settling
            }) += began.elapsed();
            changes += u32::from(is_change);
        }
        let exporter = Exporter::new(fleet, clock, true);
        let scrape = median_ms(|| {
            exporter
                .write_metrics(Format::OpenMetrics, &mut Discard)
                .unwrap()
        });
        let pages = PATHS.map(|target| {
            let (path, query) = target.split_once('?').unwrap_or((target, ""));
            format!(
                "{:.1}",
                median_ms(|| assert_eq!(exporter.page(path, query).unwrap().status, 200))
            )
        });
        let with_fleet = HELD.get();
        drop(exporter);
        println!(
            "| {size} | {} | {:.2} | {:.2} | {scrape:.1} | {} |",
            (with_fleet - HELD.get()) / size,
            changing.as_secs_f64() * 1e6 / f64::from(changes),
            settling.as_secs_f64() * 1000.0 / (PLAYED / 10) as f64,
            pages.join(" | "),
        );
    }
}
