//! The heap and the series stay flat as time goes by.

mod full_records;
mod heap;

use cronjob_exporter::core::facts::{Id, Resource};
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::reasons::StuckReason;
use cronjob_exporter::core::time::{Seconds, Timestamp};
use cronjob_exporter::simulator::{Manifest, Simulator, Work};
use cronjob_exporter::views::metrics::Format;
use cronjob_exporter::views::metrics::{self, Snapshot};
use heap::HELD;
use strum::VariantArray;

const HOUR: Seconds = 3600;
/// Between two ticks, when every run has ended.
const START: Timestamp = 1_799_020_850;

fn start() -> (Simulator, Fleet) {
    let mut simulator = Simulator::new(START, 1);
    simulator
        .watches()
        .for_each(|watch| watch.proof_every = 300);
    (simulator, Fleet::new(Settings::default(), 1))
}

fn every_minute(name: &str) -> Manifest {
    Manifest::new(Id::new("default", name), "* * * * *").zone("UTC")
}

fn play_an_hour(simulator: &mut Simulator, fleet: &mut Fleet) {
    let until = simulator.cluster.now + HOUR;
    while let Some(update) = simulator.next_update(until) {
        fleet.apply(0, update, simulator.cluster.now);
    }
}

fn series(fleet: &Fleet, now: Timestamp) -> Vec<String> {
    let snapshot = Snapshot {
        verdicts: fleet.cronjobs(now).map(|judge| judge.verdict()).collect(),
        alerts: fleet.attention().alerts(),
        replica: None,
        views: Vec::new(),
        namespaces: Vec::new(),
        delays: fleet.delays().clone(),
        state: None,
        process: None,
    };
    let mut text = String::new();
    metrics::write(snapshot, Format::Prometheus, &mut text).unwrap();
    let samples = text.lines().filter(|line| !line.starts_with('#'));
    samples
        .map(|line| line.rsplit_once(' ').unwrap().0.into())
        .collect()
}

/// A map's nodes fill unevenly, so the heap wavers a little.
#[track_caller]
fn assert_flat(early: isize, late: isize) {
    println!("{early} bytes, then {late}");
    assert!(late <= early + early / 20, "{early} bytes grew to {late}");
}

#[test]
fn a_hundred_every_minute_cronjobs_end_a_day_as_they_ended_its_first_hour() {
    let (mut simulator, mut fleet) = start();
    for nth in 0..100 {
        simulator
            .cluster
            .create(every_minute(&format!("job-{nth}")));
    }
    play_an_hour(&mut simulator, &mut fleet);
    let first_series = series(&fleet, simulator.cluster.now);
    let early = HELD.get();
    (1..24).for_each(|_| play_an_hour(&mut simulator, &mut fleet));
    assert_flat(early, HELD.get());
    assert!(first_series.len() > 100);
    assert_eq!(series(&fleet, simulator.cluster.now), first_series);
}

#[test]
fn a_month_with_churn_of_names_leaves_memory_flat() {
    let (mut simulator, mut fleet) = start();
    let blocked = Work::never_starts(StuckReason::ImagePull);
    simulator
        .cluster
        .create(every_minute("blocked").forbid().work(blocked));
    simulator
        .cluster
        .create(every_minute("replaced").replace().work(Work::hangs()));
    let name = |hour: usize| format!("preview-{hour}");
    let mut peaks = [0; 30];
    for hour in 0..30 * 24 {
        let work = [Work::succeeds(30), Work::fails(30), blocked][hour % 3];
        simulator
            .cluster
            .create(every_minute(&name(hour)).work(work));
        play_an_hour(&mut simulator, &mut fleet);
        simulator.cluster.delete(&Id::new("default", &name(hour)));
        if hour % 8 == 7 {
            simulator.watches().for_each(|watch| watch.lose_place());
        }
        peaks[hour / 24] = HELD.get().max(peaks[hour / 24]);
    }
    assert_flat(peaks[1], peaks[29]);
}

#[test]
fn first_sight_takes_little_more_than_it_keeps() {
    let (mut simulator, mut fleet) = start();
    (0..300).for_each(|nth| {
        simulator
            .cluster
            .create(every_minute(&format!("job-{nth}")))
    });
    simulator.watches().for_each(|watch| watch.stalled = true);
    while simulator.next_update(START + 600).is_some() {}
    let (before, mut peak) = (HELD.get(), 0);
    for &resource in Resource::VARIANTS {
        let list = Update::Listed(resource, simulator.cluster.list(resource), START + 600);
        let note_peak = |_: &_, _| peak = HELD.get().max(peak);
        fleet.apply_and_tell(0, list, START + 600, note_peak);
    }
    assert_flat(HELD.get() - before, peak - before);
}

#[test]
fn a_full_archive_takes_under_500_bytes() {
    let records = full_records::full_records(100, START).1;
    let before = HELD.get();
    let archives = Vec::from_iter(records.iter().map(|it| it.record.archive.clone()));
    let each = (HELD.get() - before) / archives.len() as isize;
    assert!(each < 500, "{each}");
}
