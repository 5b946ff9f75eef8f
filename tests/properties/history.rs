//! One CronJob, its cluster and an exporter, and a record of all that the exporter has shown.

use std::collections::BTreeMap;

use cronjob_exporter::facts::{CronJob, Id, Resource};
use cronjob_exporter::fleet::{Fleet, Update};
use cronjob_exporter::health::Settings;
use cronjob_exporter::simulator::{Cluster, Happening, Manifest, Simulator};
use cronjob_exporter::verdict::{Entry, Fate, Verdict};
use cronjob_exporter::{Seconds, Timestamp};
use fastrand::Rng;
use strum::VariantArray;

pub const MINUTE: Seconds = 60;
pub const HOUR: Seconds = 60 * MINUTE;

/// An evening in January, and those before Europe's clock changes.
const STARTS: [Timestamp; 3] = [1_799_100_000, 1_806_188_400, 1_824_937_200];

pub fn it() -> Id {
    Id::new("default", "report")
}

pub struct History {
    pub random: Rng,
    pub simulator: Simulator,
    /// As last applied.
    pub manifest: Manifest,
    pub fleet: Fleet,
    /// When the exporter last started.
    pub started: Timestamp,
    /// The last state of each settled tick that this exporter has shown.
    pub entries: BTreeMap<Timestamp, Entry>,
    /// Each watermark, and when it was reached.
    pub watermarks: BTreeMap<Timestamp, Timestamp>,
    /// Whether an Event may have been lost or behind.
    pub events_unreliable: bool,
    pub verbose: bool,
}

impl History {
    pub fn new(seed: u64, cronjob: fn(&mut Rng) -> Manifest) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let started = random.choice(STARTS).unwrap() + random.i64(0..HOUR);
        let mut history = Self {
            simulator: Simulator::new(started, seed),
            manifest: cronjob(&mut random),
            fleet: Fleet::new(Settings::default(), 1),
            random,
            started,
            entries: BTreeMap::new(),
            watermarks: BTreeMap::new(),
            events_unreliable: false,
            verbose: std::env::var_os("SEED").is_some(),
        };
        history.cluster().journal = Some(Vec::new());
        history.cluster().controller_delay = history.random.i64(0..=2);
        history.play(MINUTE, |_| ());
        history.create();
        history
    }

    pub fn cluster(&mut self) -> &mut Cluster {
        &mut self.simulator.cluster
    }

    pub fn now(&self) -> Timestamp {
        self.simulator.cluster.now
    }

    pub fn journal(&self) -> impl DoubleEndedIterator<Item = (Timestamp, &Happening)> {
        let journal = self.simulator.cluster.journal.iter().flatten();
        journal.map(|(at, _, happening)| (*at, happening))
    }

    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.fleet.cronjob(&it(), self.now())?.verdict())
    }

    /// What an exporter that starts now would say.
    pub fn first_sight(&self) -> Verdict {
        let (mut fleet, now) = (Fleet::new(Settings::default(), 1), self.now());
        for &resource in Resource::VARIANTS {
            let objects = self.simulator.cluster.list(resource);
            fleet.apply(0, Update::Listed(resource, objects, now), now);
        }
        fleet.cronjob(&it(), now).unwrap().verdict()
    }

    pub fn log(&self, what: impl std::fmt::Display) {
        if self.verbose {
            println!("{} {what}", self.now());
        }
    }

    pub fn create(&mut self) {
        self.log(format_args!("create {:?}", self.manifest));
        self.simulator.cluster.create(self.manifest.clone());
    }

    pub fn edit(&mut self, what: &str, change: impl Fn(&mut CronJob)) {
        self.log(what);
        change(&mut self.manifest.spec);
        self.cluster().edit(&it(), change);
    }

    pub fn restart(&mut self) {
        self.log("restart");
        self.fleet = Fleet::new(Settings::default(), 1);
        self.started = self.now();
        self.entries.clear();
        self.simulator
            .watches()
            .for_each(|watch| watch.lose_place());
    }

    /// `check` sees the history after every update.
    pub fn play(&mut self, length: Seconds, mut check: impl FnMut(&Self)) {
        let until = self.now() + length;
        while let Some(update) = self.simulator.next_update(until) {
            if !matches!(update, Update::Proven(..)) {
                self.log(format_args!("  {update:?}"));
            }
            // After a stall, more ticks would settle at once than the ledger keeps on show.
            if let Update::Proven(resource, as_of) = update {
                let last = self.fleet.proven(resource).unwrap_or(as_of);
                for step in (last..as_of).step_by(10 * MINUTE as usize).skip(1) {
                    self.fleet
                        .apply(0, Update::Proven(resource, step), self.now());
                    self.record();
                }
            }
            self.fleet.apply(0, update, self.now());
            self.record();
            check(self);
        }
    }

    pub fn pass_time(&mut self, check: impl FnMut(&Self)) {
        let longest = self.random.choice([10, MINUTE, 10 * MINUTE, 40 * MINUTE]);
        let length = self.random.i64(1..=longest.unwrap());
        self.play(length, check);
    }

    /// Ends with every view proven at this very second.
    pub fn catch_up(&mut self) {
        for watch in self.simulator.watches() {
            (watch.stalled, watch.lag) = (false, 0);
        }
        self.play(MINUTE, |_| ());
        for &resource in Resource::VARIANTS {
            let now = self.now();
            self.fleet.apply(0, Update::Proven(resource, now), now);
        }
        self.record();
    }

    fn record(&mut self) {
        let now = self.now();
        let proofs = [Resource::CronJobs, Resource::Jobs].map(|view| self.fleet.proven(view));
        if let Some(watermark) = proofs[0].min(proofs[1]) {
            self.watermarks.entry(watermark).or_insert(now);
        }
        let Some(judge) = self.fleet.cronjob(&it(), now) else {
            return;
        };
        for entry in judge
            .settled()
            .iter()
            .filter(|one| one.fate != Fate::Manual)
        {
            let before = self.entries.insert(entry.at, *entry).map(|one| one.fate);
            if before != Some(entry.fate) {
                self.log(format_args!("    {} is {:?}", entry.at, entry.fate));
                let revived = entry.fate == Fate::Started;
                assert!(before.is_none() || revived, "{before:?} became {entry:?}");
            }
        }
    }
}
