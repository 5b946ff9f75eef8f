//! What the watches have shown of one CronJob's Jobs and Events, before any judgement.

use std::collections::BTreeMap;

use super::runs::Run;
use crate::core::facts::{EventReason, FailedJob, Uid};
use crate::core::reasons::CreateError;
use crate::core::time::Timestamp;

#[derive(Debug, Default)]
pub struct Evidence {
    pub runs: BTreeMap<Uid, Box<Run>>,
    /// The newest Event of each reason, sorted by reason.
    pub events: Vec<(EventReason, Timestamp)>,
    /// The first FailedCreate that no Job has followed.
    pub(super) refused_since: Option<Timestamp>,
    /// The newest FailedCreate that this process has read itself.
    create_error: Option<(Timestamp, CreateError)>,
    /// The newest failure that an Event tells of, until it has been looked into.
    pub failed_job: Option<Box<FailedJob>>,
}

impl Evidence {
    pub fn add_event(&mut self, reason: EventReason, at: Timestamp) {
        if reason == EventReason::FailedCreate {
            self.create_error = self.create_error.max(Some((at, CreateError::Refused)));
        }
        self.note_event(reason, at);
    }

    pub fn add_unreachable(&mut self, at: Timestamp) {
        self.create_error = self.create_error.max(Some((at, CreateError::Unreachable)));
        self.note_event(EventReason::FailedCreate, at);
    }

    /// What the newest FailedCreate said, which the saved state does not keep.
    pub fn create_error(&self) -> Option<CreateError> {
        let (at, error) = self.create_error?;
        (Some(at) == self.event(EventReason::FailedCreate)).then_some(error)
    }

    fn note_event(&mut self, reason: EventReason, at: Timestamp) {
        match self.events.binary_search_by_key(&reason, |event| event.0) {
            Ok(index) if self.events[index].1 >= at => return,
            Ok(index) => self.events[index].1 = at,
            Err(index) => self.events.insert(index, (reason, at)),
        }
        if reason == EventReason::FailedCreate {
            self.refused_since.get_or_insert(at);
        }
    }

    /// Adds the Events that an earlier process saw.
    pub(super) fn recall(
        &mut self,
        events: &[(EventReason, Timestamp)],
        refused_since: Option<Timestamp>,
    ) {
        let known = events.iter().find(|it| it.0 == EventReason::FailedCreate);
        let newer = self
            .refused_since
            .filter(|&at| known.is_none_or(|it| at > it.1));
        events
            .iter()
            .for_each(|&(reason, at)| self.note_event(reason, at));
        self.refused_since = refused_since.or(newer);
    }

    pub fn add_failed_job(&mut self, job: FailedJob) {
        if self.failed_job.as_ref().is_none_or(|it| it.tick < job.tick) {
            self.failed_job = Some(Box::new(job));
        }
    }

    pub(super) fn event(&self, reason: EventReason) -> Option<Timestamp> {
        Some(self.events.iter().find(|event| event.0 == reason)?.1)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().map(Box::as_ref)
    }
}
