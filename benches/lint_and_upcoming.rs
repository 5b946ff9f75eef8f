//! What `lint` and `upcoming` cost. See docs/lint-and-upcoming.md.

use std::process::{Command, Stdio};
use std::time::Instant;

use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::Fleet;
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::time::HOUR;
use cronjob_exporter::simulator::{Manifest, Simulator, Work};
use cronjob_exporter::views::upcoming::{Load, Upcoming, Window};
use fastrand::Rng;

const ZONES: [&str; 5] = [
    "Etc/UTC",
    "Europe/Berlin",
    "America/New_York",
    "Asia/Kolkata",
    "Australia/Sydney",
];

fn mixed(random: &mut Rng) -> String {
    let (minute, hour) = (random.u8(..60), random.u8(..24));
    match random.u8(..10) {
        0 => "* * * * *".into(),
        1 | 2 => format!("{}/{} * * * *", minute % 5, random.u8(2..30)),
        3 | 4 => format!("{minute} * * * *"),
        5 => format!("*/{} {}-23 * * 1-5", random.u8(2..30), hour),
        6 => format!("@every {}m", random.u16(2..300)),
        _ => format!("{minute} {hour} * * *"),
    }
}

/// All minutes but one of all hours but one, so that few CronJobs share their ticks.
fn dense(random: &mut Rng) -> String {
    let (gap, hour) = (random.u8(1..58), random.u8(1..22));
    format!(
        "0-{},{}-59 0-{},{}-23 * * *",
        gap - 1,
        gap + 1,
        hour - 1,
        hour + 1
    )
}

fn median_ms(mut work: impl FnMut()) -> f64 {
    let mut times = [(); 3].map(|()| {
        let began = Instant::now();
        work();
        began.elapsed()
    });
    times.sort();
    times[1].as_secs_f64() * 1000.0
}

fn lint_ms(size: usize, random: &mut Rng) -> f64 {
    let manifest = |index| {
        let (schedule, zone) = (mixed(random), ZONES[index % ZONES.len()]);
        let variable = |nth| {
            format!("                - name: SETTING_{nth}\n                  value: \"{index}\"\n")
        };
        format!(
            "---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: task-{index}
  labels: {{app.kubernetes.io/name: task, team: shop}}
spec:
  schedule: \"{schedule}\"
  timeZone: {zone}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: example/task:{index}
              env:
{}",
            String::from_iter((0..10).map(variable))
        )
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, String::from_iter((0..size).map(manifest))).unwrap();
    let mut lint = Command::new(env!("CARGO_BIN_EXE_cronjob-exporter"));
    lint.arg("lint")
        .arg(file.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    median_ms(|| assert!(lint.status().unwrap().success()))
}

fn week_ms(size: usize, schedule: fn(&mut Rng) -> String, played: i64, random: &mut Rng) -> f64 {
    let now = jiff::Timestamp::now().as_second();
    let (mut simulator, mut fleet) = (
        Simulator::new(now - played, 1),
        Fleet::new(Settings::default(), 1),
    );
    for index in 0..size {
        let manifest = Manifest::new(Id::new("shop", &format!("task-{index}")), &schedule(random));
        let manifest = manifest
            .zone(ZONES[index % ZONES.len()])
            .work(Work::succeeds(random.i64(5..300)));
        simulator.cluster.create(if random.bool() {
            manifest.forbid()
        } else {
            manifest
        });
    }
    while let Some(update) = simulator.next_update(now) {
        fleet.apply(0, update, simulator.cluster.now);
    }
    median_ms(|| {
        let upcoming = Upcoming::of(
            &fleet,
            Window::parse(None, Some("7d"), None, now).unwrap(),
            |_| true,
        );
        std::hint::black_box(Load::of(&upcoming).worst());
    })
}

fn main() {
    let random = &mut Rng::new();
    println!(
        "| CronJobs | `lint`, ms | A week by minute, ms | The same, all of them every minute or so, ms |\n|---|---|---|---|"
    );
    for size in [100, 1_000, 10_000] {
        let (lint, week) = (lint_ms(size, random), week_ms(size, mixed, HOUR, random));
        println!(
            "| {size} | {lint:.0} | {week:.0} | {:.0} |",
            week_ms(size, dense, HOUR / 6, random)
        );
    }
}
