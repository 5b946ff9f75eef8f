//! What the exporter would say of a CronJob that has just been created.

use std::iter::successors;

use serde::Deserialize;
use serde_json::Value;
use strum::VariantArray;

use super::finding::{Finding, Gravity};
use super::yaml::Node;
use crate::cluster::decode::{ApiCronJob, Decode};
use crate::core::facts::{Object, Resource};
use crate::core::fleet::{Fleet, Update};
use crate::core::policy::Settings;
use crate::core::reasons::InvalidReason;
use crate::core::risk::Risk;
use crate::core::schedule::{Schedule, Zone};
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Verdict};
use crate::views::json;
use crate::views::words::{problems, risks};

const TICKS_SHOWN: usize = 4;
const SCHEDULE: &str = "spec.schedule";
const STARTING_DEADLINE: &str = "spec.startingDeadlineSeconds";
const ACTIVE_DEADLINE: &str = "spec.jobTemplate.spec.activeDeadlineSeconds";

pub struct FirstSight<'a> {
    pub manifest: &'a Node<'a>,
    pub is_patch: bool,
    pub settings: &'a Settings,
    pub now: Timestamp,
}

impl FirstSight<'_> {
    /// `admitted` has the fields of the manifest that the API server would take.
    pub fn findings(&self, mut admitted: Value) -> Vec<Finding> {
        admitted["metadata"]["creationTimestamp"] = json::time(self.now).into();
        let Some(verdict) = self.verdict(&admitted) else {
            return Vec::new();
        };
        let cronjob = &verdict.cronjob;
        let mut findings = Vec::from_iter(
            verdict
                .problems
                .iter()
                .filter_map(|it| self.invalid(it.cause)),
        );
        let zone = self.settings.controller_zone.clone().unwrap_or(Zone::utc());
        let schedule = Schedule::parse(&cronjob.schedule, cronjob.time_zone.as_deref(), &zone).ok();
        let is_stopped = schedule
            .as_ref()
            .is_some_and(|it| it.is_stopped_by(cronjob.effective_deadline()));
        if is_stopped {
            let message = "No run will ever start: the starting deadline hides every tick from the controller.";
            let remedy = format!(
                "{} For no deadline, leave it out.",
                risks::remedy(Risk::StartingDeadlineTooShort)
            );
            findings.push(self.nothing_runs(STARTING_DEADLINE, message, &remedy));
        }
        if cronjob.active_deadline == Some(0) {
            let message = "Every Job will fail at once, at its deadline of 0 s.";
            findings.push(self.nothing_runs(
                ACTIVE_DEADLINE,
                message,
                "Raise activeDeadlineSeconds.",
            ));
        }
        let has = |path| self.manifest.get(path).is_some();
        let is_news = |risk: &&Risk| match risk {
            Risk::StartingDeadlineTooShort => !is_stopped,
            // A deadline that was refused has its own finding.
            Risk::NoActiveDeadline => {
                !self.is_patch && has("spec.jobTemplate") && !has(ACTIVE_DEADLINE)
            }
            Risk::DstSkip | Risk::DstRepeat => !self.is_patch || cronjob.time_zone.is_some(),
            _ => true,
        };
        findings.extend(
            verdict
                .risks
                .iter()
                .filter(is_news)
                .map(|&risk| self.warning(risk, schedule.as_ref())),
        );
        findings
    }

    fn verdict(&self, admitted: &Value) -> Option<Verdict> {
        let Object::CronJob(mut cronjob) = ApiCronJob::deserialize(admitted).ok()?.facts(&[])?
        else {
            return None;
        };
        // That turns alerts off, and would hide a schedule that is invalid.
        cronjob.annotations.ignore = false;
        let (mut fleet, mut cronjob) = (
            Fleet::new(self.settings.clone(), 1),
            Some(Object::CronJob(cronjob)),
        );
        for &resource in Resource::VARIANTS {
            let objects = Vec::from_iter(cronjob.take_if(|_| resource == Resource::CronJobs));
            fleet.apply(0, Update::Listed(resource, objects, self.now), self.now);
        }
        fleet.verdicts(self.now).pop()
    }

    fn invalid(&self, cause: Cause) -> Option<Finding> {
        let effect = match cause {
            Cause::Invalid(InvalidReason::NeverFires) => "No run will ever start",
            Cause::Invalid(InvalidReason::TooLong) => "No missed run will be noticed",
            // The API server's refusal has been told.
            _ => return None,
        };
        let (at, message) = (
            self.manifest.position_of(SCHEDULE),
            format!("{effect}: {}.", problems::clause(cause)),
        );
        Some(Finding::error(
            at,
            cause.reason(),
            message,
            problems::advice(cause),
        ))
    }

    fn nothing_runs(&self, path: &str, message: &str, remedy: &str) -> Finding {
        Finding::error(
            self.manifest.position_of(path),
            "nothing_runs",
            message,
            remedy,
        )
    }

    fn warning(&self, risk: Risk, schedule: Option<&Schedule>) -> Finding {
        let path = match risk {
            Risk::NoActiveDeadline => ACTIVE_DEADLINE,
            Risk::StartingDeadlineTooShort => STARTING_DEADLINE,
            _ => SCHEDULE,
        };
        let touched = schedule.and_then(|it| match risk {
            Risk::DstSkip => it.clock_change_risks(self.now).skip,
            Risk::DstRepeat => it.clock_change_risks(self.now).repeat,
            _ => None,
        });
        let sentence = risks::sentence(risk);
        let message = touched.map_or(sentence.into(), |it| {
            format!(
                "{}: that of {}.",
                sentence.trim_end_matches('.'),
                it.format("%a %-d %b %Y %R")
            )
        });
        let ticks = |it: &Schedule| {
            let ticks = successors(it.tick_after(self.now), |&tick| it.tick_after(tick));
            (it.zone().clone(), ticks.take(TICKS_SHOWN).collect())
        };
        Finding {
            gravity: Gravity::Warning,
            next_ticks: schedule.filter(|_| risk != Risk::NeverFires).map(ticks),
            ..Finding::error(
                self.manifest.position_of(path),
                risk.into(),
                message,
                risks::remedy(risk),
            )
        }
    }
}
