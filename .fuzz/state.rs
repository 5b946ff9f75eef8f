//! Whatever the reader accepts can be written again, reported on and carried on from.

#![no_main]

use std::io::Write;

use cronjob_exporter::core::facts::{CronJob, Object, Resource};
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::state::format::{Saved, decode, encode};
use cronjob_exporter::views::report::{Period, Report};
use flate2::{Compression, write::ZlibEncoder};
use libfuzzer_sys::fuzz_target;

const NOW: i64 = 1_799_056_900;

fuzz_target!(|bytes: &[u8]| {
    _ = decode(bytes);
    // The checksum would stop nearly every input, so each is also packed as a part.
    let mut packer = ZlibEncoder::new(b"cronjob-exporter state 2\n".to_vec(), Compression::none());
    packer.write_all(bytes).unwrap();
    let Ok(Saved {
        stamp,
        records,
        outlook,
    }) = decode(&packer.finish().unwrap())
    else {
        return;
    };
    let mut fleet = Fleet::new(Default::default(), 1);
    let mut cronjobs = Vec::new();
    for kept in &records {
        cronjobs.push(Object::CronJob(Box::new(CronJob {
            id: kept.id.clone(),
            created: kept.created.clamp(0, NOW),
            schedule: "*/5 * * * *".into(),
            ..CronJob::default()
        })));
        fleet.recall(kept.clone(), NOW);
    }
    // The last is left out, as one that was deleted meanwhile.
    cronjobs.truncate(cronjobs.len().saturating_sub(1).max(1));
    outlook
        .into_iter()
        .for_each(|it| fleet.recall_outlook(it, NOW));
    fleet.apply(0, Update::Listed(Resource::CronJobs, cronjobs, NOW), NOW);
    for resource in [
        Resource::Jobs,
        Resource::Events,
        Resource::Pods,
        Resource::Namespaces,
    ] {
        fleet.apply(0, Update::Listed(resource, Vec::new(), NOW), NOW);
    }
    records
        .into_iter()
        .for_each(|kept| _ = fleet.recall(kept, NOW));
    fleet.verdicts(NOW);
    Report::of(
        &fleet,
        Period::parse(None, None, NOW).unwrap(),
        None,
        |_| true,
    )
    .json();
    let (records, outlook) = (fleet.retained(|_| true), fleet.outlook());
    assert!(
        decode(&encode(&Saved {
            stamp,
            records,
            outlook
        }))
        .is_ok()
    );
});
