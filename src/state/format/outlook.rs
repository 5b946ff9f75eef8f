//! Turns the fleet's outlook into format 2, and back.

use super::reader::{Reader, exactly, if_any};
use super::span::bounded;
use super::v1::Word;
use super::v2::{SavedIncident, SavedOutlook, SavedTold};
use super::writer::Writer;
use crate::core::attention::{Decisions, Incident, Raised, Told, shared_form};
use crate::core::facts::{AllowedLabels, Id};
use crate::core::fleet::Outlook;
use crate::core::reasons::FailReason;
use crate::core::verdict::Cause;

impl Writer {
    pub fn outlook(&mut self, outlook: &Outlook) -> SavedOutlook {
        let Outlook {
            decisions,
            vital,
            filter,
        } = outlook;
        SavedOutlook {
            began: decisions.began,
            as_of: decisions.as_of,
            filter: filter.clone(),
            incidents: Vec::from_iter(decisions.incidents.iter().map(|it| SavedIncident {
                serial: it.serial,
                alert: self.word(it.kind.into()),
                reason: self.word(it.cause.reason()),
                namespace: it.namespace.as_ref().map(|name| self.word(name)),
                labels: self.labels(&it.labels),
                since: it.since,
                open_until: it.open_until,
                waning: it.waning,
                warns: it.warns,
                pages: it.pages,
            })),
            told: Vec::from_iter(decisions.told.iter().map(|(id, told)| {
                SavedTold {
                    namespace: self.word(&id.namespace),
                    name: id.name.clone(),
                    alerts: [told.warning, told.critical]
                        .map(|raised| raised.map(|it| (self.word(it.kind.into()), it.folded))),
                    incident: told.incident,
                }
            })),
            vital: Vec::from_iter(vital.iter().map(|(id, labels)| {
                (
                    self.word(&id.namespace),
                    id.name.clone(),
                    self.labels(labels),
                )
            })),
        }
    }

    fn labels(&mut self, labels: &AllowedLabels) -> Vec<(Word, Word)> {
        Vec::from_iter(
            labels
                .iter()
                .map(|(key, value)| (self.word(key), self.word(value))),
        )
    }
}

impl Reader<'_> {
    pub fn outlook(&self, saved: SavedOutlook) -> Option<Outlook> {
        let id = |namespace, name: &str| Some(Id::new(self.word(namespace)?, name));
        let told = |saved: &SavedTold| {
            let raised = |(kind, folded)| {
                Some(Raised {
                    kind: self.parse(kind)?,
                    folded,
                })
            };
            let told = Told {
                warning: if_any(saved.alerts[0], raised)?,
                critical: if_any(saved.alerts[1], raised)?,
                incident: saved.incident,
            };
            Some((id(saved.namespace, &saved.name)?, told))
        };
        let vital = (saved.vital.iter())
            .map(|(namespace, name, labels)| Some((id(*namespace, name)?, self.labels(labels)?)));
        Some(Outlook {
            decisions: Decisions {
                began: bounded(saved.began),
                as_of: bounded(saved.as_of),
                incidents: exactly(saved.incidents.iter().map(|it| self.incident(it)))?,
                told: exactly(saved.told.iter().map(told))?,
            },
            vital: exactly(vital)?,
            filter: saved.filter,
        })
    }

    fn incident(&self, saved: &SavedIncident) -> Option<Incident> {
        let failure = FailReason::named(self.word(saved.reason)?).map(Cause::Failing);
        Some(Incident {
            serial: saved.serial,
            kind: self.parse(saved.alert)?,
            cause: shared_form(failure.or_else(|| self.parse(saved.reason).map(Cause::Missed))?)?,
            namespace: if_any(saved.namespace, |name| Some(self.word(name)?.into()))?,
            labels: self.labels(&saved.labels)?,
            since: bounded(saved.since),
            open_until: bounded(saved.open_until),
            waning: saved.waning.map(bounded),
            warns: saved.warns,
            pages: saved.pages,
            members: 0,
            namespaces: 0,
        })
    }

    fn labels(&self, labels: &[(Word, Word)]) -> Option<AllowedLabels> {
        exactly(
            (labels.iter())
                .map(|&(key, value)| Some((self.word(key)?.into(), self.word(value)?.into()))),
        )
    }
}
