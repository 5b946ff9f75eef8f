//! Gives every CronJob of the API server a full record, in a saved state.

use std::path::PathBuf;
use std::sync::Arc;

use cronjob_exporter::cluster::{Access, Api, Selection, decode, list};
use cronjob_exporter::core::facts::Object;
use cronjob_exporter::core::fleet::{ALWAYS, Retained, RetainedSpec};
use cronjob_exporter::core::record::Occurrence;
use cronjob_exporter::core::schedule::{Schedule, Zone};
use cronjob_exporter::state::{Home, Keeper, Place};
use parking_lot::Mutex;

use crate::full_records::{full_records, new_fleet};
use crate::harness::{Plane, now, scratch_dir};

#[tokio::main(flavor = "current_thread")]
pub async fn save(plane: &Plane) -> PathBuf {
    let access = Access {
        kubeconfig: Some(plane.kubeconfig.clone()),
        ..Access::default()
    };
    let api = Api::new(&access, Arc::default()).await.unwrap();
    let listed = list::<decode::ApiCronJob>(&api, &Selection::default(), Some).await;
    let (mut fleet, now) = (new_fleet(), now());
    let patterns = full_records(1000, now).1;
    for (object, pattern) in listed
        .unwrap()
        .objects
        .into_iter()
        .zip(patterns.iter().cycle())
    {
        let Object::CronJob(cronjob) = object else {
            unreachable!()
        };
        let ticks = Schedule::parse(
            &cronjob.schedule,
            cronjob.time_zone.as_deref(),
            &Zone::utc(),
        )
        .unwrap();
        let mut record = pattern.record.clone();
        let mut tick = cronjob.anchor();
        for row in record.history.rows.iter_mut().rev() {
            *row = Occurrence { at: tick, ..*row };
            tick = ticks.last(0, tick - 1).unwrap();
        }
        record.history.rows.retain(|row| row.outcome().is_some());
        (record.history.forgotten, record.outcomes.seen) = (Some(tick), cronjob.last_success);
        (record.outcomes.reported, record.owed_before) = (cronjob.last_success, None);
        let spec = RetainedSpec {
            schedule: cronjob.schedule,
            time_zone: cronjob.time_zone,
            suspend: false,
            starting_deadline: None,
            since: ALWAYS,
            cursor: cronjob.last_schedule.unwrap(),
            end: None,
        };
        let kept = Retained {
            id: cronjob.id,
            as_of: spec.cursor,
            born: cronjob.created,
            created: cronjob.created,
            generation: cronjob.generation,
            timing_written: cronjob.timing_written,
            last_schedule: cronjob.last_schedule,
            last_success: cronjob.last_success,
            specs: vec![spec],
            record,
            ..Retained::default()
        };
        fleet.recall(kept, now);
    }
    let path = scratch_dir().join("state");
    let home = Home {
        place: Place::File(path.clone()),
        api,
    };
    Keeper::new(home, Arc::new(Mutex::new(fleet)), Arc::default())
        .finish()
        .await;
    path
}
