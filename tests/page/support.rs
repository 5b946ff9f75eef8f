//! Fleets to render, and ways to read a page.

pub use std::sync::{Arc, LazyLock};

pub use cronjob_exporter::cluster::{Clock, Subscriber};
pub use cronjob_exporter::commands::exporter::Exporter;
pub use cronjob_exporter::core::facts::{CronJob, Id, Object, Resource, Uid};
pub use cronjob_exporter::core::fleet::{Fleet, Update};
pub use cronjob_exporter::core::policy::Settings;
pub use cronjob_exporter::core::reasons::StuckReason;
pub use cronjob_exporter::core::time::{DAY, HOUR, MINUTE, Seconds, Timestamp};
pub use cronjob_exporter::server::Site;
pub use cronjob_exporter::simulator::demo::Demo;
pub use cronjob_exporter::simulator::{Manifest, Simulator, Work};
pub use cronjob_exporter::views::page::{self, Frame};
pub use cronjob_exporter::views::reply::Reply;
pub use parking_lot::Mutex;
pub use serde_json::{Value, json};

pub fn unready() -> Exporter {
    Exporter::new(Fleet::new(Settings::default(), 1), Arc::default(), true)
}

pub static DEMO: LazyLock<Exporter> = LazyLock::new(|| {
    let (mut fleet, clock) = (Fleet::new(Settings::default(), 1), Arc::<Clock>::default());
    Demo::new(&mut fleet, clock.now(), &["team".into()], true);
    let mut exporter = Exporter::new(fleet, clock, true);
    exporter.demo = true;
    exporter
});

/// Has listed `cronjobs`, and nothing else, `age` seconds ago.
pub fn listing(cronjobs: impl IntoIterator<Item = CronJob>, age: Timestamp) -> Exporter {
    let exporter = unready();
    let as_of = exporter.clock.now() - age;
    let objects = cronjobs
        .into_iter()
        .map(|cronjob| Object::CronJob(cronjob.into()));
    exporter.apply(
        0,
        Update::Listed(Resource::CronJobs, objects.collect(), as_of),
    );
    for resource in [
        Resource::Jobs,
        Resource::Events,
        Resource::Pods,
        Resource::Namespaces,
    ] {
        exporter.apply(0, Update::Listed(resource, Vec::new(), as_of));
    }
    exporter
}

pub fn cronjob(name: &str, schedule: &str) -> CronJob {
    CronJob {
        id: Id::new("shop", name),
        uid: Uid::of(name),
        created: Clock::default().now(),
        generation: 1,
        schedule: schedule.into(),
        ..CronJob::default()
    }
}

/// A simulated cluster and its fleet, whose clock runs up to `END`.
pub struct Staged {
    fleet: Mutex<Fleet>,
    pub simulator: Simulator,
}

/// Monday 2027-01-04T10:00:30Z
const END: Timestamp = 1_799_056_830;

impl Staged {
    pub fn new(length: Seconds, manifests: impl IntoIterator<Item = Manifest>) -> Self {
        let mut simulator = Simulator::new(END - length, 1);
        manifests
            .into_iter()
            .for_each(|it| simulator.cluster.create(it));
        let fleet = Mutex::new(Fleet::new(Settings::default(), 1));
        Self { fleet, simulator }
    }

    /// Plays until this long before the end.
    pub fn until(&mut self, before: Seconds) -> &mut Simulator {
        while let Some(update) = self.simulator.next_update(END - before) {
            (self.fleet.lock()).apply(0, update, self.simulator.cluster.now);
        }
        &mut self.simulator
    }

    pub fn finish(mut self) -> Self {
        self.until(0);
        self
    }
}

pub trait Pages {
    fn reply(&self, query: &str) -> Reply;
}

impl Pages for Exporter {
    fn reply(&self, query: &str) -> Reply {
        self.page("/", query).unwrap()
    }
}

impl Pages for Staged {
    fn reply(&self, query: &str) -> Reply {
        let frame = Frame {
            now: self.simulator.cluster.now,
            as_of: self.fleet.lock().proven(Resource::Jobs),
            demo: false,
            ready: true,
            blind_namespaces: Vec::new(),
        };
        page::render(&self.fleet, frame, query)
    }
}

pub const OWN_PAGE: &str = "namespace=shop&cronjob=sync";

pub fn sync(schedule: &str) -> Manifest {
    Manifest::new(Id::new("shop", "sync"), schedule)
}

#[track_caller]
pub fn assert_has(page: &str, texts: &[&str]) {
    let body = page.split_once("<body>").unwrap().1;
    for text in texts {
        assert!(body.contains(text), "no {text:?} in {body}");
    }
}

/// Its outcomes, newest first.
pub fn timeline(page: &str) -> Vec<&str> {
    between(
        between(page, "<tbody>", "</tbody>")[0],
        "class=\"mark ",
        "\"",
    )
}

#[track_caller]
pub fn html(exporter: &impl Pages, query: &str) -> String {
    let page = exporter.reply(query);
    assert_eq!(page.status, 200, "{query}");
    page.text
}

/// What stands between each `before` and the next `after`.
pub fn between<'a>(html: &'a str, before: &str, after: &str) -> Vec<&'a str> {
    let rests = html.split(before).skip(1);
    rests
        .map(|rest| rest.split(after).next().unwrap())
        .collect()
}

pub fn names(exporter: &impl Pages, query: &str) -> Vec<String> {
    let html = html(exporter, query);
    let links = between(&html, "<a class=\"name\"", "</a>").into_iter();
    links
        .map(|link| link.split_once('>').unwrap().1.into())
        .collect()
}
