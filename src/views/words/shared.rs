//! The incidents that some of the CronJobs on show belong to.

use std::cmp::Reverse;

use super::incidents;
use crate::core::attention::{AlertKind, Incident};
use crate::core::facts::{Id, Resource};
use crate::core::fleet::Fleet;

pub struct SharedCause {
    pub incident: Incident,
    /// Those on show, in order.
    pub members: Vec<Id>,
    /// With a full stop.
    pub headline: String,
    pub remedy: &'static str,
}

impl SharedCause {
    fn new(fleet: &Fleet, incident: &Incident, members: Vec<Id>, headline: String) -> Self {
        Self {
            incident: incident.clone(),
            members,
            headline,
            remedy: match fleet.proven(Resource::Events) {
                None if incident.is_stall() => {
                    "Or every Job is refused: without Events, that looks the same. Check kube-controller-manager, and then a CronJob's Events."
                }
                _ => incidents::remedy(incident),
            },
        }
    }

    /// A stalled controller first, and then the largest.
    pub fn all(fleet: &Fleet) -> Vec<Self> {
        let attention = fleet.attention();
        let whole = |incident: &Incident| {
            let members = attention.members(incident).cloned().collect();
            Self::new(fleet, incident, members, incidents::summary(incident) + ".")
        };
        let mut all = Vec::from_iter(attention.incidents().iter().map(whole));
        all.sort_by_key(|it| Reverse((it.incident.is_stall(), it.members.len())));
        all
    }

    /// A part of the fleet cannot tell how far an incident reaches, or whether it is passing.
    pub fn among(fleet: &Fleet, is_shown: impl Fn(&Id) -> bool) -> Vec<Self> {
        let mut all = Self::all(fleet);
        all.retain_mut(|it| {
            it.members.retain(&is_shown);
            it.headline = format!(
                "{}: {} of these CronJobs.",
                incidents::cause(&it.incident),
                it.members.len()
            );
            !it.members.is_empty()
        });
        all
    }

    pub fn of(fleet: &Fleet, id: &Id) -> Option<Self> {
        let incident = fleet.attention().incident_of(id)?;
        let headline = incidents::cause(incident) + ". This has stopped other CronJobs too.";
        Some(Self::new(fleet, incident, vec![id.clone()], headline))
    }
}

/// Relative to the page.
pub fn runbook(kind: AlertKind) -> String {
    format!("alerts/runbooks/{}.md", incidents::alert_name(kind))
}
