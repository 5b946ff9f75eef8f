//! What `upcoming` expects, against what the simulated controller then does.

use std::process::Command;
use std::sync::Arc;

use cronjob_exporter::cluster::Clock;
use cronjob_exporter::commands::exporter::Exporter;
use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::Fleet;
use cronjob_exporter::core::health::{ExpectedRun, Prospect};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::reasons::StuckReason;
use cronjob_exporter::core::record::Fate;
use cronjob_exporter::core::schedule::Zone;
use cronjob_exporter::core::time::{DAY, HOUR, MINUTE, Seconds, Timestamp};
use cronjob_exporter::server::Site;
use cronjob_exporter::simulator::demo::Demo;
use cronjob_exporter::simulator::{Manifest, Simulator, Work};
use cronjob_exporter::views::upcoming::{Load, Upcoming, Window};
use serde_json::Value;

/// Monday 4 January 2027.
const MIDNIGHT: Timestamp = 1_799_020_800;

struct Played(Simulator, Fleet);

fn id(name: &str) -> Id {
    Id::new("shop", name)
}

fn cronjob(name: &str, schedule: &str, takes: Seconds) -> Manifest {
    Manifest::new(id(name), schedule).work(Work::succeeds(takes))
}

impl Played {
    /// From a minute before midnight until `now`. All times here count from that midnight.
    fn new(manifests: impl IntoIterator<Item = Manifest>, now: Seconds) -> Self {
        let mut played = Self(
            Simulator::new(MIDNIGHT - MINUTE, 1),
            Fleet::new(Settings::default(), 1),
        );
        for manifest in manifests {
            played.0.cluster.create(manifest);
        }
        played.play(now);
        played
    }

    fn play(&mut self, until: Seconds) {
        while let Some(update) = self.0.next_update(MIDNIGHT + until) {
            self.1.apply(0, update, self.0.cluster.now);
        }
    }

    fn upcoming(&self, from: Seconds, to: Seconds) -> Upcoming {
        let (times, zone) = (MIDNIGHT + from..MIDNIGHT + to, Zone::utc());
        Upcoming::of(
            &self.1,
            Window {
                times,
                zone,
                now: self.0.cluster.now,
            },
            |_| true,
        )
    }

    fn runs(&self, from: Seconds, to: Seconds) -> Vec<(String, ExpectedRun)> {
        let mut runs = Vec::new();
        (self.upcoming(from, to))
            .for_each_run(|plan, run, _| runs.push((plan.cronjob.id.name.to_string(), run)));
        runs.sort_by_key(|(name, run)| (run.tick, name.clone()));
        runs
    }

    /// As `name tick prospect`.
    fn listed(&self, from: Seconds, to: Seconds) -> Vec<String> {
        let line = |(name, run): (String, ExpectedRun)| {
            let tick = Zone::utc().local(run.tick.unwrap()).format("%R");
            format!("{name} {tick} {}", <&str>::from(run.prospect))
        };
        self.runs(from, to).into_iter().map(line).collect()
    }
}

#[test]
fn a_window_has_its_ticks_and_the_runs_that_reach_into_it() {
    let mut played = Played::new(
        [
            cronjob("backup", "0 1 * * *", 90 * MINUTE),
            cronjob("brief", "0 1 * * *", 10 * MINUTE),
            cronjob("edges", "0 2,4 * * *", MINUTE),
            cronjob("tokyo", "30 12 * * *", MINUTE).zone("Asia/Tokyo"),
            cronjob("unmeasured", "0 1,3 * * 0", 5 * HOUR),
            cronjob("paused", "0 3 * * *", MINUTE),
            cronjob("mourned", "0 3 * * *", MINUTE)
                .annotated("cronjob-exporter/importance", "high"),
            cronjob("hopeless", "0 3 * * *", MINUTE).starting_deadline(0),
            cronjob("parked", "0 3 31 2 *", MINUTE),
        ],
        4 * HOUR,
    );
    played
        .0
        .cluster
        .edit(&id("paused"), |spec| spec.suspend = true);
    played.0.cluster.delete(&id("mourned"));
    played.play(5 * HOUR);
    let (from, to) = (6 * DAY + 2 * HOUR, 6 * DAY + 4 * HOUR);
    assert_eq!(
        played.listed(from, to),
        [
            "backup 01:00 starts",
            "edges 02:00 starts",
            "unmeasured 03:00 starts",
            "tokyo 03:30 starts"
        ]
    );
    assert_eq!(played.runs(from, to)[2].1.end, None);
    let caveat = played.upcoming(from, to).caveat().unwrap();
    assert!(
        caveat.contains("1 of 5") && caveat.ends_with("start: 4."),
        "{caveat}"
    );
}

#[test]
fn the_controller_then_starts_and_drops_the_ticks_that_were_expected() {
    let (now, to) = (3 * HOUR + 7 * MINUTE, 5 * HOUR);
    let slow = |name, minutes| cronjob(name, "*/10 * * * *", minutes * MINUTE + 20);
    let mut played = Played::new(
        [
            slow("delayed", 13).forbid(),
            slow("doubled", 23).forbid(),
            slow("deadline", 13).forbid().starting_deadline(60),
            slow("overlapping", 23),
            cronjob("period", "@every 17m", MINUTE),
        ],
        now,
    );
    let expected = played.runs(now, to);
    played.play(to + 30 * MINUTE);
    for (name, run) in &expected {
        let history = played
            .1
            .cronjob(&id(name), MIDNIGHT + to)
            .unwrap()
            .history();
        let real = history.iter().find(|row| Some(row.at) == run.tick);
        let real = real.unwrap_or_else(|| panic!("{name} had no {run:?}"));
        assert_eq!(
            real.fate == Fate::Started,
            run.prospect != Prospect::Dropped,
            "{name} {run:?}"
        );
        if let Some(ended) = real.time(real.ended) {
            assert!(
                ended.abs_diff(run.end.unwrap()) < 60,
                "{name} {run:?} ended at {ended}"
            );
        }
    }
    for prospect in [
        Prospect::Starts,
        Prospect::Delayed,
        Prospect::Dropped,
        Prospect::Running,
    ] {
        assert!(
            expected.iter().any(|(_, run)| run.prospect == prospect),
            "{prospect:?}"
        );
    }
}

#[test]
fn a_stuck_job_stays_until_something_ends_it() {
    let hourly =
        |name| cronjob(name, "0 * * * *", MINUTE).work(Work::never_starts(StuckReason::ImagePull));
    let played = Played::new(
        [
            hourly("blocked").forbid(),
            hourly("limited").forbid().active_deadline(50 * MINUTE),
            hourly("replaced").replace(),
        ],
        20 * MINUTE,
    );
    assert_eq!(
        played.listed(DAY, DAY + HOUR),
        [
            "blocked 00:00 stuck",
            "blocked 00:00 dropped",
            "limited 00:00 starts",
            "replaced 00:00 starts"
        ]
    );
}

#[test]
fn a_run_with_no_expected_end_is_listed_for_now_and_mentioned_for_later() {
    let played = Played::new([cronjob("first", "@daily", 3 * HOUR)], HOUR);
    assert_eq!(played.listed(HOUR, 2 * HOUR), ["first 00:00 running"]);
    let caveat = |from| played.upcoming(from, 3 * HOUR).caveat().unwrap();
    assert!(caveat(2 * HOUR).ends_with("may still be then: 1."));
    assert!(!caveat(HOUR).contains("active now"));
}

#[test]
fn each_minute_counts_its_starts_and_its_active_runs() {
    let played = Played::new(
        [
            cronjob("long", "58 * * * *", 4 * MINUTE + 30),
            cronjob("overlapping", "1,2 * * * *", 2 * MINUTE + 30),
            cronjob("same-ticks", "1,2 * * * *", 10),
            cronjob("often", "@every 10s", 5),
            cronjob("unmeasured", "4 3 * * *", HOUR),
        ],
        2 * HOUR,
    );
    let upcoming = played.upcoming(3 * HOUR, 3 * HOUR + 6 * MINUTE);
    let load = Load::of(&upcoming);
    let counts = Vec::from_iter(load.minutes.iter().map(|it| (it.starts, it.active)));
    assert_eq!(counts, [(1, 2), (3, 4), (3, 4), (1, 2), (2, 2), (1, 1)]);
    let [(_, by_starts), _] = load.worst();
    assert_eq!(by_starts[0].at, MIDNIGHT + 3 * HOUR + MINUTE);
    assert_eq!(
        by_starts[0].starters(),
        "shop/often, shop/overlapping, shop/same-ticks"
    );
}

#[test]
fn the_list_and_the_drawing_agree() {
    let demo = |flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cronjob-exporter"));
        command.args([
            "upcoming",
            "--demo",
            "-n",
            "platform",
            "--from",
            "20 Jan 2040 02:00 CET",
            "--to",
            "4am",
        ]);
        String::from_utf8(command.args(flags).output().unwrap().stdout).unwrap()
    };
    let items = |flags| serde_json::from_str::<Value>(&demo(flags)).unwrap()["items"].take();
    let (runs, minutes) = (
        items(&["-o", "json"]),
        items(&["-o", "json", "--by-minute"]),
    );
    let starts = minutes
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["starts"].as_u64().unwrap());
    assert_eq!(
        (starts.sum(), runs.as_array().unwrap().len()),
        (121_u64, 121)
    );
    assert_eq!(
        [&runs[31]["name"], &runs[31]["tick"]],
        ["postgres-backup", "2040-01-20T01:30:00Z"]
    );
    let drawing = demo(&["--by-minute"]);
    assert!(
        drawing.contains("04:00 CET, in namespace platform"),
        "{drawing}"
    );
    let worst = drawing
        .split("Most starts")
        .nth(1)
        .unwrap()
        .lines()
        .nth(2)
        .unwrap();
    assert!(
        worst.contains("02:30") && worst.contains("platform/postgres-backup"),
        "{drawing}"
    );
}

#[test]
fn the_page_draws_the_next_day_of_a_namespace() {
    let clock = Arc::new(Clock::default());
    let (mut fleet, now) = (Fleet::new(Settings::default(), 1), clock.now());
    Demo::new(&mut fleet, now, &[], true);
    let exporter = Exporter::new(fleet, clock, true);
    let page = |namespace| {
        exporter
            .page("/", &format!("view=upcoming&namespace={namespace}"))
            .unwrap()
            .text
    };
    let platform = page("platform");
    assert_eq!(platform.matches("<path d=\"M0 0V-").count(), 2);
    for text in ["at most 2", "00:00</b> 2 starts", "platform/cert-renewal"] {
        assert!(platform.contains(text), "{text}");
    }
    let nowhere = page("<b>nowhere");
    assert!(
        nowhere.contains("at most 0")
            && !nowhere.contains("<path")
            && !nowhere.contains("<b>nowhere")
    );
}
