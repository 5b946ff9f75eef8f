//! Records that are as large as they get.

use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::{Fleet, Retained};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::reasons::FailReason;
use cronjob_exporter::core::record::Outcome;
use cronjob_exporter::core::record::archive::{Exception, Tally, day_of, month_of};
use cronjob_exporter::core::time::{DAY, HOUR, Timestamp};
use cronjob_exporter::simulator::{Manifest, Simulator, Work};

pub fn new_fleet() -> Fleet {
    let mut fleet = Fleet::new(Settings::default(), 1);
    fleet.keep_records();
    fleet
}

pub fn play(simulator: &mut Simulator, fleet: &mut Fleet, length: i64) {
    let until = simulator.cluster.now + length;
    while let Some(update) = simulator.next_update(until) {
        fleet.apply(0, update, simulator.cluster.now);
    }
}

/// Hourly, with a full history, all its tallies and a hundred exceptions, none of them regular.
pub fn full_records(count: usize, now: Timestamp) -> (Simulator, Vec<Retained>) {
    let (mut simulator, mut fleet) = (Simulator::new(now - DAY, 1), new_fleet());
    simulator.watches().for_each(|it| it.proof_every = HOUR);
    let mut random = fastrand::Rng::with_seed(1);
    for nth in 0..count {
        let id = Id::new(
            &format!("team-{}", nth % 50),
            &format!("task-{:x}", random.u32(..)),
        );
        let takes = random.i64(10..900);
        let work = Work {
            spread: takes / 4,
            ..Work::succeeds(takes)
        };
        simulator
            .cluster
            .create(Manifest::new(id, &format!("{} * * * *", nth % 60)).work(work));
    }
    play(&mut simulator, &mut fleet, DAY);
    let mut records = fleet.retained(|_| true);
    for kept in &mut records {
        let (longest, mut archive) = (
            kept.record.lengths.longest().0 as u32,
            kept.record.archive.unpack(),
        );
        let mut tally = |period: u16, ticks: u16, most_failed: u16| {
            let failed = random.u16(..=most_failed);
            let longest_run = longest - random.u32(..=longest / 20);
            Tally {
                period,
                counts: [ticks - failed, failed, 0, 0, 0, 0],
                longest_run,
            }
        };
        archive.days = Vec::from_iter((0..36).map(|nth| tally(day_of(now) - 35 + nth, 24, 1)));
        archive.months =
            Vec::from_iter((0..14).map(|nth| tally(month_of(now) - 13 + nth, 720, 20)));
        let mut last = (now - 300 * DAY) as u32;
        let exception = |_| {
            let (first, count) = (
                last + 3600 * random.u32(2..100),
                random.choice([1, 1, 1, 2]).unwrap(),
            );
            last = first + 3600 * (count - 1);
            let reason = random.choice([FailReason::BackoffLimitExceeded, FailReason::OomKilled]);
            Exception {
                first,
                last,
                count,
                outcome: Outcome::Failed(reason.unwrap()),
            }
        };
        archive.exceptions = (0..100).map(exception).collect();
        kept.record.archive = archive.pack();
    }
    (simulator, records)
}
