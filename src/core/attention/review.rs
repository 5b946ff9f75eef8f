//! Goes over the whole fleet, once for each round of proofs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::alert::{AlertKind, LONG_SUSPENSION, Severity};
use super::concern::{Concern, Told};
use super::gathering::{Candidate, gather};
use super::incident::{Incident, LEAST_MEMBERS, TOGETHER, is_unattempted};
use super::trouble::{Trouble, shared_form};
use crate::core::annotations::Importance;
use crate::core::facts::{CronJob, Id};
use crate::core::reasons::MissReason;
use crate::core::time::{MINUTE, Seconds, Timestamp};
use crate::core::verdict::Cause;

/// A controller has stalled when so many are overdue for so long, and it has been silent for so long.
const LEAST_OVERDUE: usize = 3;
const OVERDUE: Seconds = 2 * MINUTE;
const SILENCE: Seconds = 5 * MINUTE;
/// A Pod that gets going after an outage passes through other states.
const STRAY: Seconds = 2 * MINUTE;

/// The fleet at one moment.
#[derive(Default)]
pub struct Survey<'a> {
    /// The newest watermark.
    pub as_of: Timestamp,
    pub cronjobs: Vec<&'a CronJob>,
    pub troubles: Vec<Trouble>,
    /// The newest tick that started, and the newest creation of a scheduled Job.
    pub last_tick: Option<Timestamp>,
    pub last_start: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Alert {
    pub kind: AlertKind,
    pub severity: Severity,
    pub subject: Subject,
}

#[derive(Clone, Debug)]
pub enum Subject {
    CronJob(Arc<Trouble>),
    Incident(Box<Incident>),
}

/// What another process needs in order to go on with the same alerts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decisions {
    /// The first review that they go back to, and the last.
    pub began: Timestamp,
    pub as_of: Timestamp,
    pub incidents: Vec<Incident>,
    pub told: Vec<(Id, Told)>,
}

#[derive(Default)]
pub struct Attention {
    began: Option<Timestamp>,
    as_of: Timestamp,
    has_reviewed: bool,
    concerns: BTreeMap<Id, Concern>,
    incidents: Vec<Incident>,
}

impl Attention {
    /// Until then it has nothing to say, which is not the same as having no alert.
    pub fn has_reviewed(&self) -> bool {
        self.has_reviewed
    }

    /// Oldest first.
    pub fn incidents(&self) -> &[Incident] {
        &self.incidents
    }

    pub fn incident_of(&self, id: &Id) -> Option<&Incident> {
        let serial = self.concerns.get(id)?.told.incident?;
        self.incidents.iter().find(|it| it.serial == serial)
    }

    pub fn members(&self, incident: &Incident) -> impl Iterator<Item = &Id> {
        let (concerns, serial) = (self.concerns.iter(), Some(incident.serial));
        concerns.filter_map(move |(id, it)| (it.told.incident == serial).then_some(id))
    }

    pub fn alerts(&self) -> Vec<Alert> {
        let mut alerts = Vec::new();
        let mut add = |kind, severity, subject| {
            alerts.push(Alert {
                kind,
                severity,
                subject,
            })
        };
        for incident in &self.incidents {
            for severity in incident.severities() {
                add(
                    incident.kind,
                    severity,
                    Subject::Incident(Box::new(incident.clone())),
                );
            }
        }
        for concern in self.concerns.values() {
            let is_forgotten = |it: &&Arc<Trouble>| {
                it.suspended_since
                    .is_some_and(|since| it.as_of - since >= LONG_SUSPENSION)
            };
            let forgotten = concern.trouble.as_ref().filter(is_forgotten);
            let notice = forgotten.map(|it| (AlertKind::Suspended, Severity::Info, it));
            for (kind, severity, trouble) in concern.alerts().chain(notice) {
                add(kind, severity, Subject::CronJob(Arc::clone(trouble)));
            }
        }
        alerts
    }

    pub fn decisions(&self) -> Option<Decisions> {
        let told = self.concerns.iter().map(|(id, it)| (id.clone(), it.told));
        Some(Decisions {
            began: self.began?,
            as_of: self.as_of,
            incidents: self.incidents.clone(),
            told: told.filter(|it| it.1 != Told::default()).collect(),
        })
    }

    /// Those that go back furthest win, so that replicas come to agree. Returns whether these did.
    pub fn recall(&mut self, kept: Decisions) -> bool {
        if self.began.is_some_and(|own| own <= kept.began) {
            return false;
        }
        (self.began, self.as_of, self.incidents) = (Some(kept.began), kept.as_of, kept.incidents);
        (self.concerns.values_mut()).for_each(|it| it.told = Told::default());
        for (id, told) in kept.told {
            self.concerns.entry(id).or_default().told = told;
        }
        true
    }

    /// Returns whether anything was decided that is worth saving.
    pub fn review(&mut self, mut survey: Survey) -> bool {
        let told = |this: &Self| Vec::from_iter(this.concerns.values().map(|it| it.told));
        let is_first = !std::mem::replace(&mut self.has_reviewed, true);
        self.began.get_or_insert(survey.as_of);
        self.observe(std::mem::take(&mut survey.troubles), is_first);
        let before = (told(self), self.incidents.clone());

        self.release_members();
        self.count_members();
        let stall = self.stall(&survey);
        let previous = std::mem::replace(&mut self.as_of, survey.as_of);
        self.incidents.retain_mut(|it| {
            let holds = if it.is_stall() {
                stall.is_some()
            } else {
                it.members >= LEAST_MEMBERS
            };
            it.persists(holds, previous, survey.as_of)
        });
        self.release_members();
        self.note_stall(stall);
        self.admit_members();
        self.found_incidents(&survey.cronjobs);
        for concern in self.concerns.values_mut() {
            concern.decide(survey.as_of);
        }
        self.count_members();

        let has_changed = before != (told(self), self.incidents.clone());
        (self.concerns).retain(|_, it| it.trouble.is_some() || it.told != Told::default());
        has_changed
    }

    fn observe(&mut self, troubles: Vec<Trouble>, is_first: bool) {
        let mut troubles =
            BTreeMap::from_iter(troubles.into_iter().map(|it| (it.cronjob.id.clone(), it)));
        for (id, concern) in &mut self.concerns {
            concern.observe(troubles.remove(id), is_first);
        }
        for (id, trouble) in troubles {
            self.concerns
                .entry(id)
                .or_default()
                .observe(Some(trouble), is_first);
        }
    }

    /// Those that have recovered, have a problem of their own, or whose incident is over.
    fn release_members(&mut self) {
        let incidents = BTreeMap::from_iter(self.incidents.iter().map(|it| (it.serial, it)));
        for concern in self.concerns.values_mut() {
            let incident = concern.told.incident.and_then(|it| incidents.get(&it));
            let stays =
                incident
                    .zip(concern.trouble.as_ref())
                    .is_some_and(|(incident, trouble)| {
                        let strayed = concern.strayed.or(Some(trouble.as_of));
                        concern.strayed = strayed.filter(|_| !incident.explains(trouble));
                        incident.may_keep(trouble)
                            && concern
                                .strayed
                                .is_none_or(|since| trouble.as_of - since < STRAY)
                    });
            if !stays {
                concern.told.leave_incident();
                concern.strayed = None;
            }
        }
    }

    /// An incident also raises each alert that a member has folded into it.
    fn count_members(&mut self) {
        let mut members = BTreeMap::<u32, Vec<(&Id, Told)>>::new();
        for (id, Concern { told, .. }) in &self.concerns {
            if let Some(serial) = told.incident {
                members.entry(serial).or_default().push((id, *told));
            }
        }
        for incident in &mut self.incidents {
            let members = members.remove(&incident.serial).unwrap_or_default();
            incident.members = members.len();
            incident.namespaces =
                BTreeSet::from_iter(members.iter().map(|it| &it.0.namespace)).len();
            for (_, told) in members {
                incident.warns |= told.warning.is_some_and(|it| it.folded);
                incident.pages |= told.critical.is_some_and(|it| it.folded);
            }
        }
    }

    /// Since when the controller has stalled, and whether that stops more than CronJobs of low importance.
    fn stall(&self, survey: &Survey) -> Option<(Timestamp, bool)> {
        let overdue = self.concerns.values().filter_map(|concern| {
            let (problem, _) = concern.problems().find(|(problem, held)| {
                // A miss lasts until the next run, and tells nothing once a later tick has started anywhere.
                shared_form(problem.cause).is_some_and(is_unattempted)
                    && Some(problem.since + MINUTE) >= survey.last_tick
                    && *held >= OVERDUE
            })?;
            Some((problem.since, concern.trouble.as_deref()?))
        });
        let overdue = Vec::from_iter(overdue);
        let is_silent = survey.last_start <= Some(survey.as_of - SILENCE);
        let since = overdue.iter().map(|it| it.0).min()?;
        let matters = overdue
            .iter()
            .any(|it| it.1.importance() != Importance::Low);
        // Without Events, a quota on one namespace looks just the same.
        let may_be_refused = (overdue.iter()).all(|it| {
            !it.1.sees_events && it.1.cronjob.id.namespace == overdue[0].1.cronjob.id.namespace
        });
        (is_silent && overdue.len() >= LEAST_OVERDUE && !may_be_refused).then_some((since, matters))
    }

    fn note_stall(&mut self, stall: Option<(Timestamp, bool)>) {
        let Some((since, matters)) = stall else {
            return;
        };
        if !self.incidents.iter().any(Incident::is_stall) {
            self.open(
                AlertKind::ControllerStalled,
                Cause::Missed(MissReason::NotAttempted),
                since,
            );
        }
        for incident in self.incidents.iter_mut().filter(|it| it.is_stall()) {
            (incident.warns, incident.pages) = (true, incident.pages || matters);
        }
    }

    fn open(&mut self, kind: AlertKind, cause: Cause, since: Timestamp) -> &mut Incident {
        let newest = self.incidents.last().map(|it| it.serial);
        self.incidents.push_mut(Incident {
            serial: newest.map_or(0, |serial| serial.wrapping_add(1)),
            kind,
            cause,
            namespace: None,
            labels: Vec::new(),
            since,
            open_until: since + TOGETHER,
            waning: None,
            warns: false,
            pages: false,
            members: 0,
            namespaces: 0,
        })
    }

    fn admit_members(&mut self) {
        for concern in self
            .concerns
            .values_mut()
            .filter(|it| it.told.incident.is_none())
        {
            if let Some(trouble) = concern.trouble.as_ref().filter(|it| it.is_ailing())
                && let Some(incident) = self.incidents.iter_mut().rfind(|it| it.admits(trouble))
            {
                incident.take(trouble);
                concern.told.incident = Some(incident.serial);
            }
        }
    }

    /// Only when one of the CronJobs would otherwise raise an alert of its own.
    fn found_incidents(&mut self, fleet: &[&CronJob]) {
        let loose = || {
            self.concerns
                .values()
                .filter(|it| it.told.incident.is_none())
        };
        if !loose().any(Concern::has_news) {
            return;
        }
        let loose = loose().filter_map(|it| Some((it.trouble.clone()?, it.has_news())));
        let loose = Vec::from_iter(loose);
        let candidates = loose.iter().map(|(trouble, has_news)| Candidate {
            trouble,
            has_news: *has_news,
        });
        for gathering in gather(candidates, fleet, &self.incidents) {
            let first = gathering.members[0];
            let incident = self.open(AlertKind::SharedCause, gathering.cause, first.onset.began);
            incident.namespace = gathering.namespace.map(Into::into);
            incident.labels = first.cronjob.labels.clone();
            gathering.members.iter().for_each(|it| incident.take(it));
            let serial = incident.serial;
            for member in gathering.members {
                if let Some(concern) = self.concerns.get_mut(&member.cronjob.id) {
                    concern.told.incident = Some(serial);
                }
            }
        }
    }
}
