//! Routes each object to its CronJob's slot. The watches share no order, so a Job may come before
//! its CronJob, and a Pod before its Job.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use compact_str::CompactString;

use super::slot::{Posting, Slot};
use crate::core::facts::{CronJob, Id, Job, MOST_SKEW, Markings, Object, Resource, Uid};
use crate::core::ledger::{Evidence, Gone, Ledger, Pods, REBIRTH_WINDOW, Run};
use crate::core::time::{SLACK, Seconds, Timestamp};

/// How long a deleted Job waits for its Pods' last word, and a Pod or an Event for its owner.
const STRAGGLER_WAIT: Seconds = 60;
/// The same while the watermark stands still: deleted Jobs for each CronJob, and a Pod's wait.
const MOST_GONE: usize = 50;
const LONGEST_STRAY: Seconds = 3600;
/// Names that only an Event has told of, between two sweeps.
const MOST_RUMOURS: usize = 1000;

#[derive(Default)]
pub struct Slots {
    pub by_id: BTreeMap<Arc<Id>, Slot>,
    owners: HashMap<Uid, Arc<Id>>,
    /// Pods of Jobs that are not known, by Job, with the time of the last news.
    strays: HashMap<Uid, (Timestamp, Box<Pods>)>,
    /// Those that have anything to hand down.
    namespaces: HashMap<CompactString, Box<Markings>>,
    /// `None` until the CronJobs are listed.
    rumours: Option<usize>,
    /// Ledgers are opened once the first lists are in.
    pub open: bool,
}

impl Slots {
    pub fn change(&mut self, object: Object, listed: bool, posting: &mut Posting) {
        let now = posting.moment.now;
        match object {
            Object::CronJob(mut cronjob) => {
                for time in [&mut cronjob.last_schedule, &mut cronjob.last_success] {
                    time.take_if(|&mut at| at > now + MOST_SKEW);
                }
                let namespace = self.namespaces.get(&cronjob.id.namespace);
                cronjob.inherit(namespace.map(Box::as_ref));
                self.change_cronjob(Arc::from(cronjob), listed, posting)
            }
            Object::Job(Some(owner), job) => {
                let uid = job.uid;
                self.store_job(owner, job, now);
                if !listed {
                    self.change_run(uid, posting, |_| ());
                }
            }
            // Its owner reference is gone, if it ever had one.
            Object::Job(None, job) => self.delete(Object::Job(None, job), posting),
            Object::Pod(pod) => self.change_pods(pod.job, posting, |pods| pods.update(pod)),
            Object::PodRefused(job, at) => {
                self.change_pods(job, posting, |pods| {
                    pods.refused = pods.refused.max(Some(at))
                });
            }
            Object::CronJobEvent(id, reason, at) => {
                self.add_event(id, |evidence| {
                    evidence.add_event(reason, at.min(now + SLACK))
                });
            }
            Object::ApiUnreachable(id, at) => {
                self.add_event(id, |evidence| evidence.add_unreachable(at.min(now + SLACK)));
            }
            Object::JobFailed(id, job) if job.at <= now + MOST_SKEW => {
                self.add_event(id, |evidence| evidence.add_failed_job(job));
            }
            Object::JobFailed(..) | Object::SameJobs(_) => {}
            Object::Namespace(name, markings) => self.change_namespace(name, markings, posting),
        }
    }

    pub fn delete(&mut self, object: Object, posting: &mut Posting) {
        let now = posting.moment.now;
        match object {
            Object::CronJob(cronjob) => match self.by_id.get_mut(&cronjob.id) {
                Some(Slot::Waiting(waiting, _)) => *waiting = None,
                Some(open) => open.book(posting, Ledger::delete),
                None => {}
            },
            Object::Job(owner, job) => {
                let uid = job.uid;
                if let Some(owner) = owner {
                    self.store_job(owner, job, now);
                }
                self.change_run(uid, posting, |run| {
                    _ = run.gone.get_or_insert(Gone::Deleted(now))
                });
            }
            Object::Pod(pod) => self.change_pods(pod.job, posting, |pods| pods.delete(pod, now)),
            Object::Namespace(name, _) => self.change_namespace(name, Box::default(), posting),
            Object::SameJobs(_) => {}
            // An Event that expires still happened.
            Object::CronJobEvent(..)
            | Object::ApiUnreachable(..)
            | Object::PodRefused(..)
            | Object::JobFailed(..) => {}
        }
    }

    /// Takes a whole list. Whatever it lacks was deleted unseen, after `last_proof`.
    pub fn replace(
        &mut self,
        resource: Resource,
        objects: Vec<Object>,
        last_proof: Timestamp,
        posting: &mut Posting,
    ) {
        if resource == Resource::Namespaces {
            let listed = HashSet::<&str>::from_iter(objects.iter().filter_map(Object::namespace));
            let gone = self.namespaces.keys().filter(|it| !listed.contains(&***it));
            for name in Vec::from_iter(gone.cloned()) {
                self.change_namespace(name, Box::default(), posting);
            }
        }
        let (mut listed, mut names) = (HashSet::<Uid>::new(), HashSet::new());
        for object in &objects {
            match object {
                Object::CronJob(cronjob) => {
                    listed.insert(cronjob.uid);
                    names.insert(&cronjob.id);
                }
                Object::Job(Some(_), job) => _ = listed.insert(job.uid),
                Object::SameJobs(jobs) => listed.extend(jobs),
                _ => {}
            }
        }
        for slot in self.by_id.values_mut() {
            let is_lacking = slot.cronjob().is_some_and(|it| !listed.contains(&it.uid));
            let is_missed = resource == Resource::CronJobs
                && (slot.ledger().map(Ledger::cronjob))
                    .is_some_and(|it| it.is_vital() && !names.contains(&it.id));
            let runs = slot.evidence_mut().runs.values_mut();
            match resource {
                Resource::CronJobs if is_lacking && is_missed => slot.book(posting, Ledger::delete),
                // Its last runs are unknown, so a successor may not be able to carry its ledger on.
                Resource::CronJobs if is_lacking => slot.close(posting),
                Resource::Jobs => runs
                    .filter(|run| !listed.contains(&run.job.uid))
                    .for_each(|run| _ = run.gone.get_or_insert(Gone::Vanished(last_proof))),
                Resource::Pods => runs.for_each(|run| run.pods.await_list()),
                Resource::CronJobs | Resource::Events | Resource::Namespaces => {}
            }
        }
        drop((listed, names));
        match resource {
            Resource::Pods => (self.strays.values_mut()).for_each(|(_, pods)| pods.await_list()),
            Resource::CronJobs => _ = self.rumours.get_or_insert(0),
            Resource::Jobs | Resource::Events | Resource::Namespaces => {}
        }
        for object in objects {
            self.change(object, true, posting);
        }
        if resource == Resource::Jobs {
            for slot in self.by_id.values_mut() {
                slot.book(posting, Ledger::book_listed_runs);
            }
        }
    }

    pub fn slot(&mut self, id: Id) -> (Arc<Id>, &mut Slot) {
        let known = self.by_id.get_key_value(&id);
        let id = known.map_or_else(|| Arc::new(id), |(id, _)| Arc::clone(id));
        (Arc::clone(&id), self.by_id.entry(id).or_default())
    }

    fn add_event(&mut self, id: Id, add: impl FnOnce(&mut Evidence)) {
        match &mut self.rumours {
            _ if self.by_id.contains_key(&id) => {}
            Some(MOST_RUMOURS..) => return,
            Some(rumours) => *rumours += 1,
            None => {}
        }
        add(self.slot(id).1.evidence_mut());
    }

    fn change_cronjob(&mut self, cronjob: Arc<CronJob>, listed: bool, posting: &mut Posting) {
        let (open, moment, created) = (self.open, posting.moment, cronjob.created);
        let (_, slot) = self.slot(cronjob.id.clone());
        let Slot::Waiting(waiting, _) = slot else {
            return slot.book(posting, |ledger, moment| {
                ledger.update(cronjob, listed, moment)
            });
        };
        *waiting = Some(cronjob);
        if open {
            // A new CronJob has been watched all its life; an old one just came into the selector.
            let is_new = !listed && created >= moment.watermark - SLACK;
            let seen = if is_new { created } else { moment.now };
            slot.open(seen, seen.min(moment.watermark) - 1, posting);
            slot.book(posting, Ledger::advance);
        }
    }

    fn change_namespace(&mut self, name: CompactString, new: Box<Markings>, posting: &mut Posting) {
        let new = Some(new).filter(|it| **it != Markings::default());
        if self.namespaces.get(&name) == new.as_ref() {
            return;
        }
        let from = self.by_id.range(Id::new(&name, "")..);
        let slots = from.take_while(|(id, _)| id.namespace == name);
        for mut cronjob in Vec::from_iter(slots.filter_map(|(_, it)| it.cronjob().cloned())) {
            Arc::make_mut(&mut cronjob).inherit(new.as_deref());
            self.change_cronjob(cronjob, false, posting);
        }
        match new {
            Some(new) => self.namespaces.insert(name, new),
            None => self.namespaces.remove(&name),
        };
    }

    fn store_job(&mut self, owner: Id, mut job: Job, now: Timestamp) {
        if let Some(end) = job.end.as_mut().filter(|end| end.at > now + MOST_SKEW) {
            end.at = job.created;
        }
        let uid = job.uid;
        if let Some(former) = self.owners.get(&uid).filter(|former| ***former != owner)
            && let Some(slot) = self.by_id.get_mut(former)
        {
            // Somebody gave it to another CronJob.
            slot.evidence_mut().runs.remove(&uid);
        }
        let pods = self.strays.remove(&uid).map(|(_, pods)| *pods);
        let (id, slot) = self.slot(owner);
        let runs = &mut slot.evidence_mut().runs;
        if let Some(run) = runs.get_mut(&uid) {
            run.update(job, now);
        } else {
            runs.insert(uid, Box::new(Run::new(job, pods.unwrap_or_default(), now)));
            self.owners.insert(uid, id);
        }
    }

    fn change_run(&mut self, job: Uid, posting: &mut Posting, change: impl FnOnce(&mut Run)) {
        if let Some(slot) = (self.owners.get(&job)).and_then(|owner| self.by_id.get_mut(owner))
            && let Some(run) = slot.evidence_mut().runs.get_mut(&job)
        {
            change(run);
            slot.book(posting, |ledger, moment| ledger.book_run(job, moment));
        }
    }

    fn change_pods(&mut self, job: Uid, posting: &mut Posting, change: impl FnOnce(&mut Pods)) {
        if self.owners.contains_key(&job) {
            self.change_run(job, posting, |run| change(&mut run.pods));
        } else {
            let (news, pods) = self.strays.entry(job).or_default();
            *news = posting.moment.now;
            change(pods);
        }
    }

    pub fn holds_finished(&self, owner: &Id, job: &Job) -> bool {
        let run = self
            .by_id
            .get(owner)
            .and_then(|it| it.evidence().runs.get(&job.uid));
        job.end.is_some() && run.is_some_and(|run| run.gone.is_none() && run.job == *job)
    }

    /// Forgets what nothing can need any more.
    pub fn sweep(&mut self, posting: &mut Posting) {
        let watermark = posting.moment.watermark;
        let expired = |at: Timestamp| at + STRAGGLER_WAIT < watermark;
        self.strays.retain(|_, (news, _)| !expired(*news));
        self.strays.shrink_to(2 * self.strays.len());
        let mut rumours = 0;
        self.by_id.retain(|_, slot| {
            let ledger = slot.ledger().filter(|ledger| !ledger.is_mourned(watermark));
            let deleted = ledger.and_then(|ledger| ledger.specs.deleted);
            if deleted.is_some_and(|at| at + REBIRTH_WINDOW < watermark) {
                slot.close(posting);
            }
            let is_done = |run: &&Run| {
                run.gone.is_some_and(|gone| expired(gone.at()))
                    && slot.ledger().is_none_or(|ledger| ledger.is_done_with(run))
            };
            for job in Vec::from_iter(
                slot.evidence()
                    .runs()
                    .filter(is_done)
                    .map(|run| run.job.uid),
            ) {
                slot.evidence_mut().runs.remove(&job);
                self.owners.remove(&job);
            }
            let Slot::Waiting(None, evidence) = slot else {
                return true;
            };
            let is_rumour =
                evidence.runs.is_empty() && evidence.events.iter().any(|&(_, at)| !expired(at));
            rumours += usize::from(is_rumour);
            !evidence.runs.is_empty() || is_rumour && rumours <= MOST_RUMOURS
        });
        self.rumours = Some(rumours);
    }

    /// Bounds what one watch piles up while the other is blind, at the price of some evidence.
    pub fn limit_backlog(&mut self, posting: &mut Posting) {
        let now = posting.moment.now;
        self.strays
            .retain(|_, (news, _)| now - *news < LONGEST_STRAY);
        for slot in self.by_id.values_mut() {
            let runs = slot.evidence().runs();
            let mut gone =
                Vec::from_iter(runs.filter_map(|run| Some((run.gone?.at(), run.job.uid))));
            if gone.len() > MOST_GONE {
                gone.sort_unstable();
                for (_, uid) in &gone[..gone.len() - MOST_GONE] {
                    slot.evidence_mut().runs.remove(uid);
                    self.owners.remove(uid);
                }
                slot.book(posting, |ledger, moment| ledger.relisted(now, moment));
            }
        }
    }

    /// How many objects of a resource are held.
    pub fn count(&self, resource: Resource) -> usize {
        let count = |slot: &Slot| {
            let runs = slot.evidence().runs();
            match resource {
                Resource::CronJobs => usize::from(slot.cronjob().is_some()),
                Resource::Jobs => runs.filter(|run| run.gone.is_none()).count(),
                Resource::Events => slot.evidence().events.len(),
                Resource::Pods => runs.map(|run| run.pods.live.len()).sum(),
                Resource::Namespaces => 0,
            }
        };
        match resource {
            Resource::Namespaces => self.namespaces.len(),
            _ => self.by_id.values().map(count).sum(),
        }
    }
}
