//! One CronJob's waits, and the one warning and one critical alert that it may have.

use std::sync::Arc;

use super::alert::{AlertKind, Severity, is_behind_a_run};
use super::trouble::Trouble;
use crate::core::annotations::Importance;
use crate::core::time::{Seconds, Timestamp};
use crate::core::verdict::{Cause, Problem};

/// What has been decided of one CronJob.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Told {
    pub warning: Option<Raised>,
    pub critical: Option<Raised>,
    /// The serial of the incident that it belongs to.
    pub incident: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raised {
    /// That of the first problem. It stays through later ones, or each would notify anew.
    pub kind: AlertKind,
    /// The incident's alert stands for it.
    pub folded: bool,
}

const LEVELS: [Severity; 2] = [Severity::Warning, Severity::Critical];

#[derive(Default)]
pub struct Concern {
    pub told: Told,
    /// `None` while all is well.
    pub trouble: Option<Arc<Trouble>>,
    /// Since when it has had a problem that its incident does not explain.
    pub strayed: Option<Timestamp>,
    /// Since when each of its problems has held.
    held: Vec<(AlertKind, Timestamp)>,
    /// For each level, the trouble that last bore its alert out.
    grounds: [Option<Arc<Trouble>>; 2],
}

/// A late tick that turns into a miss has waited already.
fn wait_key(cause: Cause) -> AlertKind {
    match AlertKind::of(cause) {
        AlertKind::Late => AlertKind::MissedSchedule,
        kind => kind,
    }
}

impl Told {
    fn at(&mut self, level: Severity) -> &mut Option<Raised> {
        match level {
            Severity::Critical => &mut self.critical,
            _ => &mut self.warning,
        }
    }

    /// What the incident stood for is untold again.
    pub(super) fn leave_incident(&mut self) {
        self.incident = None;
        self.warning.take_if(|it| it.folded);
        self.critical.take_if(|it| it.folded);
    }
}

impl Concern {
    /// At first sight a problem has held for as long as the evidence says, so that a restart
    /// resolves no alert.
    pub fn observe(&mut self, trouble: Option<Trouble>, is_first_sight: bool) {
        let before = std::mem::take(&mut self.held);
        if let Some(trouble) = &trouble {
            let held = |problem: &Problem| {
                let key = wait_key(problem.cause);
                let seen = before.iter().find(|it| it.0 == key).map(|it| it.1);
                let from = match problem.cause {
                    _ if !is_first_sight => seen.unwrap_or(trouble.as_of),
                    Cause::Failing(_) => trouble.onset.began,
                    _ => problem.since,
                };
                match problem.cause {
                    Cause::Failing(_) | Cause::Stuck(_) => (key, from),
                    // A start between two reviews begins the wait anew.
                    _ => (key, from.max(problem.since)),
                }
            };
            self.held = trouble.problems.iter().map(held).collect();
        }
        self.trouble = trouble.map(Arc::new);
    }

    /// Its problems, root cause first, with how long each has held.
    pub fn problems(&self) -> impl Iterator<Item = (&Problem, Seconds)> {
        self.trouble.iter().flat_map(|trouble| {
            let held = self.held.iter().map(|&(_, from)| trouble.as_of - from);
            trouble.problems.iter().zip(held)
        })
    }

    fn problems_at(&self, level: Severity) -> impl Iterator<Item = (Cause, Seconds)> {
        let importance = self.trouble.as_ref().map(|it| it.importance());
        let level_of = move |cause| match (importance, cause) {
            (Some(Importance::High), _) | (Some(Importance::Normal), Cause::Stale(_)) => {
                Severity::Critical
            }
            _ => Severity::Warning,
        };
        let problems = self.problems().map(|(problem, held)| (problem.cause, held));
        problems.filter(move |&(cause, _)| level_of(cause) == level)
    }

    /// The first problem of a level whose wait has run out.
    fn due(&self, level: Severity) -> Option<AlertKind> {
        let mut problems = self.problems_at(level);
        let problem = problems.find(|&(cause, held)| held >= AlertKind::wait(cause));
        let at_risk = level == Severity::Warning && self.trouble.as_ref()?.risk.is_some();
        (problem.map(|(cause, _)| AlertKind::of(cause))).or(at_risk.then_some(AlertKind::AtRisk))
    }

    /// Whether it is about to raise an alert.
    pub fn has_news(&self) -> bool {
        let mut told = self.told;
        (LEVELS.into_iter()).any(|level| told.at(level).is_none() && self.due(level).is_some())
    }

    /// Raises what is due, and ends what has had no grounds for long enough.
    pub fn decide(&mut self, as_of: Timestamp) {
        let folded = self.told.incident.is_some();
        let is_low = (self.trouble.as_ref()).is_some_and(|it| it.importance() == Importance::Low);
        for (nth, level) in LEVELS.into_iter().enumerate() {
            let due = self.due(level);
            let goes_on = self.problems_at(level).any(|it| !is_behind_a_run(it.0));
            let raised = self.told.at(level);
            // What was told of its runs is no longer the matter, nor a deletion once it is back.
            let is_deletion = |kind| kind == AlertKind::Deleted;
            raised.take_if(|it| due.is_some_and(|due| is_deletion(due) != is_deletion(it.kind)));
            *raised = raised.or(due.map(|kind| Raised { kind, folded }));
            let grounds = &mut self.grounds[nth];
            if due.is_some() || goes_on {
                grounds.clone_from(&self.trouble);
            }
            let is_spent = |it: &mut Arc<Trouble>| as_of - it.as_of > level.hold();
            grounds.take_if(|it| is_spent(it) && due.is_none() && !goes_on);
            if grounds.is_none() || raised.is_none() || is_low && level == Severity::Critical {
                (*raised, *grounds) = (None, None);
            }
        }
    }

    /// Those that no incident stands for.
    pub fn alerts(&self) -> impl Iterator<Item = (AlertKind, Severity, &Arc<Trouble>)> {
        let raised = [self.told.warning, self.told.critical]
            .into_iter()
            .zip(LEVELS);
        raised
            .zip(&self.grounds)
            .filter_map(|((raised, level), grounds)| {
                Some((
                    raised.filter(|it| !it.folded)?.kind,
                    level,
                    grounds.as_ref()?,
                ))
            })
    }
}
