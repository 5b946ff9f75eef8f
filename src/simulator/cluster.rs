//! The API objects, what people do to them, and the timers of the controllers.

use std::collections::BTreeMap;

use super::manifest::{FOR_EVER, Manifest, Work};
use crate::core::facts::{
    CronJob, EventReason, FailedJob, Id, Job, Markings, Object, Pod, Resource, Uid,
};
use crate::core::reasons::RunResult;
use crate::core::schedule::Zone;
use crate::core::time::{Seconds, Timestamp};

pub(super) const EVENT_LIFE: Seconds = 3600;

pub struct Cluster {
    pub now: Timestamp,
    pub controller_zone: Zone,
    /// How long the CronJob controller takes to get to a sync.
    pub controller_delay: Seconds,
    /// How far the controllers' clock is ahead of the API server's.
    pub controller_skew: Seconds,
    /// The share of Events that are never written.
    pub events_lost: f64,
    /// The truth, kept once this is `Some`.
    pub journal: Option<Vec<(Timestamp, Id, Happening)>>,
    pub(super) controller_down: bool,
    pub(super) cronjobs: BTreeMap<Id, StoredCronJob>,
    pub(super) jobs: BTreeMap<Uid, StoredJob>,
    namespaces: BTreeMap<String, Object>,
    /// What the watches have yet to notice, and whether it is a deletion.
    pub(super) changes: Vec<(Object, bool)>,
    pub(super) random: fastrand::Rng,
    agenda: BTreeMap<(Timestamp, u64), Action>,
    serial: u64,
}

#[derive(Clone, Debug)]
pub enum Happening {
    /// The CronJob was created or edited.
    Written(Box<CronJob>),
    Deleted,
    /// Forbid held this tick back.
    Blocked(Timestamp),
    /// The Job of this tick was refused.
    Refused(Timestamp),
    /// With the Job's tick, unless it is a manual run.
    Started(Option<Timestamp>),
    PodFailed,
    Ended(Option<Timestamp>, RunResult),
}

pub(super) struct StoredCronJob {
    pub object: CronJob,
    pub work: Work,
    /// Oldest first.
    pub jobs: Vec<Uid>,
    pub events: BTreeMap<EventReason, Timestamp>,
    /// The Events of its Jobs' failures, which outlive the Jobs.
    pub failed_jobs: Vec<FailedJob>,
    pub jobs_refused: bool,
    pub pods_refused: bool,
    /// Syncs in a row that failed.
    pub errors: u32,
    /// When its newest timer goes off.
    pub timer: Timestamp,
}

pub(super) struct StoredJob {
    pub cronjob: Id,
    pub disowned: bool,
    pub object: Job,
    pub work: Work,
    pub active_deadline: Option<Seconds>,
    pub ttl: Option<Seconds>,
    pub pods: Vec<Pod>,
    /// Its newest FailedCreate Event.
    pub refused: Option<Timestamp>,
}

pub(super) enum Action {
    Sync(Id),
    Job(Uid, JobStep),
}

#[derive(Clone, Copy)]
pub(super) enum JobStep {
    Begin,
    CreatePod,
    StartPod,
    StartMainContainer,
    Exit,
    ExceedDeadline,
    Expire,
}

impl Cluster {
    pub(super) fn new(now: Timestamp, seed: u64) -> Self {
        Self {
            now,
            controller_zone: Zone::utc(),
            controller_delay: 0,
            controller_skew: 0,
            events_lost: 0.0,
            journal: None,
            controller_down: false,
            cronjobs: BTreeMap::new(),
            jobs: BTreeMap::new(),
            namespaces: BTreeMap::new(),
            changes: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
            agenda: BTreeMap::new(),
            serial: 0,
        }
    }

    /// Takes the place of any CronJob of the same name.
    pub fn create(&mut self, Manifest { mut spec, work }: Manifest) {
        let id = spec.id.clone();
        self.delete(&id);
        (spec.uid, spec.created, spec.generation) = (self.new_uid(), self.now, 0);
        let stored = StoredCronJob {
            object: spec,
            work,
            jobs: Vec::new(),
            events: BTreeMap::new(),
            failed_jobs: Vec::new(),
            jobs_refused: false,
            pods_refused: false,
            errors: 0,
            timer: Timestamp::MIN,
        };
        self.cronjobs.insert(id.clone(), stored);
        self.edit(&id, |_| ());
    }

    /// As the one manager of the whole spec, so that any edit moves the time in managedFields.
    pub fn edit(&mut self, id: &Id, change: impl FnOnce(&mut CronJob)) {
        let now = self.now;
        self.patch(id, |cronjob| {
            (cronjob.timing_written, cronjob.template_written) = (Some(now), Some(now));
            change(cronjob);
            cronjob.generation += 1;
        });
        let written = Box::new(self.stored(id).object.clone());
        self.note(id, Happening::Written(written));
    }

    /// A write that only removes a field leaves the times in managedFields as they were.
    pub fn remove_zone(&mut self, id: &Id) {
        let written = self.stored(id).object.timing_written;
        self.edit(id, |it| (it.time_zone, it.timing_written) = (None, written));
    }

    /// Changes the status or the metadata, which leaves the generation alone.
    pub fn patch(&mut self, id: &Id, change: impl FnOnce(&mut CronJob)) {
        change(&mut self.stored(id).object);
        self.publish_cronjob(id);
        self.enqueue(id);
    }

    /// With its Jobs.
    pub fn delete(&mut self, id: &Id) {
        if let Some(stored) = self.cronjobs.remove(id) {
            self.note(id, Happening::Deleted);
            let object = Object::CronJob(Box::new(stored.object));
            self.changes.push((object, true));
            for job in stored.jobs {
                self.delete_job(job, RunResult::Lost);
            }
        }
    }

    pub fn mark_namespace(&mut self, name: &str, markings: Markings) {
        let object = Object::Namespace(name.into(), Box::new(markings));
        self.changes.push((object.clone(), false));
        self.namespaces.insert(name.into(), object);
    }

    /// What the Jobs that are created from now on do.
    pub fn set_work(&mut self, id: &Id, work: Work) {
        self.stored(id).work = work;
    }

    /// As a quota or an admission webhook does.
    pub fn refuse_jobs(&mut self, id: &Id, refused: bool) {
        self.stored(id).jobs_refused = refused;
    }

    pub fn refuse_pods(&mut self, id: &Id, refused: bool) {
        self.stored(id).pods_refused = refused;
    }

    /// `kubectl create job --from`.
    pub fn run_by_hand(&mut self, id: &Id, work: Work) {
        self.create_job(id, None, work);
    }

    pub fn delete_active_jobs(&mut self, id: &Id) {
        self.delete_jobs(id, |job| job.end.is_none());
    }

    /// As a person or a janitor does.
    pub fn delete_jobs(&mut self, id: &Id, chosen: impl Fn(&Job) -> bool) {
        for job in self.stored(id).jobs.clone() {
            if chosen(&self.jobs[&job].object) {
                self.delete_job(job, RunResult::Lost);
            }
        }
    }

    /// Takes the owner reference off its active Jobs, so that the controller never hears of their end.
    pub fn disown_active_jobs(&mut self, id: &Id) {
        for (uid, _) in self.stored(id).object.active.clone() {
            self.stored(id).jobs.retain(|&other| other != uid);
            if let Some(job) = self.jobs.get_mut(&uid) {
                job.disowned = true;
                self.changes.push((job.to_object(), false));
            }
        }
    }

    pub fn stop_controller(&mut self) {
        self.controller_down = true;
    }

    pub fn start_controller(&mut self) {
        self.controller_down = false;
        for id in Vec::from_iter(self.cronjobs.keys().cloned()) {
            self.enqueue(&id);
        }
    }

    pub fn list(&self, resource: Resource) -> Vec<Object> {
        let (cronjobs, jobs) = (self.cronjobs.values(), self.jobs.values());
        match resource {
            Resource::CronJobs => cronjobs.map(StoredCronJob::to_object).collect(),
            Resource::Jobs => jobs.map(StoredJob::to_object).collect(),
            Resource::Namespaces => self.namespaces.values().cloned().collect(),
            Resource::Pods => (jobs.flat_map(|job| job.pods.iter().cloned()))
                .map(Object::Pod)
                .collect(),
            Resource::Events => {
                let kept = |at: Timestamp| at + EVENT_LIFE > self.now;
                let of_cronjobs = cronjobs.flat_map(|stored| {
                    let events = stored.events.iter().filter(|&(_, &at)| kept(at));
                    let id = || stored.object.id.clone();
                    let failed = stored.failed_jobs.iter().filter(|job| kept(job.at));
                    (events.map(move |(&reason, &at)| Object::CronJobEvent(id(), reason, at)))
                        .chain(failed.map(move |&job| Object::JobFailed(id(), job)))
                });
                let of_jobs = jobs.filter_map(|job| {
                    let at = job.refused.filter(|&at| kept(at))?;
                    Some(Object::PodRefused(job.object.uid, at))
                });
                of_cronjobs.chain(of_jobs).collect()
            }
        }
    }

    /// Does one thing whose time has come. Returns whether there was one.
    pub(super) fn act(&mut self) -> bool {
        let first = self.agenda.first_entry();
        let Some(due) = first.filter(|first| first.key().0 <= self.now) else {
            return false;
        };
        match due.remove() {
            Action::Sync(id) => self.sync(&id),
            Action::Job(job, step) => self.step(job, step),
        }
        true
    }

    pub(super) fn wakes(&self) -> Option<Timestamp> {
        self.agenda.first_key_value().map(|(&(at, _), _)| at)
    }

    pub(super) fn step_clock(&mut self, by: Seconds) {
        self.now += by;
        self.cronjobs.values_mut().for_each(|one| one.timer += by);
        let agenda = std::mem::take(&mut self.agenda).into_iter();
        self.agenda = agenda.map(|((at, nth), it)| ((at + by, nth), it)).collect();
    }

    pub(super) fn after(&mut self, wait: Seconds, action: Action) {
        if wait < FOR_EVER / 2 {
            self.serial += 1;
            self.agenda.insert((self.now + wait, self.serial), action);
        }
    }

    pub(super) fn new_uid(&mut self) -> Uid {
        Uid(self.random.u64(..))
    }

    pub(super) fn controller_now(&self) -> Timestamp {
        self.now + self.controller_skew
    }

    pub(super) fn event_is_written(&mut self) -> bool {
        self.random.f64() >= self.events_lost
    }

    pub(super) fn stored(&mut self, id: &Id) -> &mut StoredCronJob {
        (self.cronjobs.get_mut(id)).expect("the script names a CronJob that exists")
    }

    pub(super) fn publish_cronjob(&mut self, id: &Id) {
        self.changes.push((self.cronjobs[id].to_object(), false));
    }

    pub(super) fn note(&mut self, id: &Id, happening: Happening) {
        if let Some(journal) = &mut self.journal {
            journal.push((self.now, id.clone(), happening));
        }
    }
}

impl StoredCronJob {
    fn to_object(&self) -> Object {
        Object::CronJob(Box::new(self.object.clone()))
    }
}

impl StoredJob {
    pub fn to_object(&self) -> Object {
        let owner = (!self.disowned).then(|| self.cronjob.clone());
        Object::Job(owner, self.object.clone())
    }
}
