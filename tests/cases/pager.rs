//! What a pager would be told, if it were wired straight to the core's alerts.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

pub use cronjob_exporter::core::annotations::Annotations;
use cronjob_exporter::core::attention::{Alert, Subject};
pub use cronjob_exporter::core::facts::Markings;

use crate::scenario::*;

pub const TEN_MINUTES: &str = "*/10 * * * *";

pub struct Pager {
    scenario: Scenario,
    firing: BTreeSet<(String, i64)>,
    unread: Vec<String>,
}

/// With what else tells it from another of that name.
fn identity(alert: &Alert) -> (String, i64) {
    let (subject, labels, since) = match &alert.subject {
        Subject::CronJob(it) => (
            format!("{}/{}", it.cronjob.id.namespace, it.cronjob.id.name),
            &it.cronjob.labels,
            0,
        ),
        Subject::Incident(it) => {
            let place = it.namespace.as_deref().unwrap_or("*");
            (
                format!("{place} {}", it.cause.reason()),
                &it.labels,
                it.since,
            )
        }
    };
    let labels = String::from_iter(labels.iter().map(|(key, value)| format!(" {key}={value}")));
    let severity = <&str>::from(alert.severity);
    (
        format!("{severity} {:?} {subject}{labels}", alert.kind),
        since,
    )
}

pub fn marked(annotations: &[(&str, &str)], team: Option<&str>) -> Markings {
    let keys = Vec::from_iter(
        annotations
            .iter()
            .map(|it| format!("cronjob-exporter/{}", it.0)),
    );
    Markings {
        annotations: Annotations::read(
            keys.iter().zip(annotations).map(|(key, it)| (&**key, it.1)),
        ),
        labels: Vec::from_iter(team.map(|team| ("team".into(), team.into()))),
    }
}

impl Pager {
    /// At 08:30, with a CronJob that shows that the controller works.
    pub fn new() -> Self {
        Self::of(Scenario::new("08:30", cron("*/2 * * * *")))
    }

    pub fn of(scenario: Scenario) -> Self {
        Self {
            scenario,
            firing: BTreeSet::new(),
            unread: Vec::new(),
        }
    }

    pub fn add(&mut self, id: &str, schedule: &str, shape: impl Fn(Manifest) -> Manifest) -> Id {
        let (namespace, name) = id.split_once('/').unwrap();
        let id = Id::new(namespace, name);
        self.create(shape(Manifest::new(id.clone(), schedule).zone("UTC")));
        id
    }

    pub fn break_all(&mut self, ids: &[Id], work: Work) {
        ids.iter().for_each(|id| self.set_work(id, work));
    }

    /// The Jobs that were held up go, as if they had got going and failed for it.
    pub fn mend_all(&mut self, ids: &[Id]) {
        for id in ids {
            self.set_work(id, Work::succeeds(30));
            self.delete_active_jobs(id);
        }
    }

    /// Until then exactly these fire, and those with `resolved` in front end.
    #[track_caller]
    pub fn hears(&mut self, until: &str, expected: &[&str]) -> &mut Self {
        self.listen(until);
        let mut heard = std::mem::take(&mut self.unread);
        let mut expected = expected.to_vec();
        heard.sort();
        expected.sort();
        assert_eq!(heard, expected, "by {until}");
        self
    }

    /// What has been told by then.
    pub fn listen(&mut self, until: &str) -> &mut Vec<String> {
        let Self {
            scenario,
            firing,
            unread,
        } = self;
        let mut reviewed = None;
        scenario.play(scenario.time(until), |s| {
            // Prometheus holds the alerts of an exporter that is not ready.
            if s.fleet.attention().has_reviewed()
                && reviewed.replace(s.now / 10) != Some(s.now / 10)
            {
                let now = BTreeSet::from_iter(s.fleet.attention().alerts().iter().map(identity));
                unread.extend(now.difference(firing).map(|it| it.0.clone()));
                unread.extend(
                    firing
                        .difference(&now)
                        .map(|it| format!("resolved {}", it.0)),
                );
                *firing = now;
            }
        });
        unread
    }

    pub fn members(&self) -> Vec<usize> {
        Vec::from_iter(
            self.fleet
                .attention()
                .incidents()
                .iter()
                .map(|it| it.members),
        )
    }
}

impl Deref for Pager {
    type Target = Scenario;

    fn deref(&self) -> &Scenario {
        &self.scenario
    }
}

impl DerefMut for Pager {
    fn deref_mut(&mut self) -> &mut Scenario {
        &mut self.scenario
    }
}
