//! A CronJob among others, their cluster and an exporter, and all that the exporter has told of it.

use std::collections::BTreeMap;

use cronjob_exporter::core::facts::{CronJob, Id, Resource};
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::record::{Entry, Fate, Occurrence};
use cronjob_exporter::core::schedule::Zone;
use cronjob_exporter::core::time::{Seconds, Timestamp};
use cronjob_exporter::core::verdict::Verdict;
use cronjob_exporter::simulator::{Cluster, Happening, Manifest, Simulator};
use cronjob_exporter::state::format::{Saved, decode, encode};
use fastrand::Rng;
use strum::VariantArray;

pub const MINUTE: Seconds = 60;
pub const HOUR: Seconds = 60 * MINUTE;

/// An evening in January, and those before Europe's clock changes.
const STARTS: [Timestamp; 3] = [1_799_100_000, 1_806_188_400, 1_824_937_200];

pub fn it() -> Id {
    Id::new("default", "report")
}

/// A Job is named by its tick's minute, so that is what tells two ticks apart.
pub fn minute(tick: Timestamp) -> Timestamp {
    tick - tick % MINUTE
}

pub struct History {
    pub random: Rng,
    pub simulator: Simulator,
    /// As last applied.
    pub manifest: Manifest,
    pub fleet: Fleet,
    /// When the exporter last started.
    pub started: Timestamp,
    /// The last state of each settled tick, by the entries of this exporter.
    pub entries: BTreeMap<Timestamp, Occurrence>,
    /// Each watermark, and when it was reached.
    pub watermarks: BTreeMap<Timestamp, Timestamp>,
    /// Whether an Event may have been lost or behind.
    pub events_unreliable: bool,
    /// Whether a watch is stalled and will go on without a list.
    pub stalling: bool,
    /// Whether a watch has lost its place and has yet to list.
    pub blind: bool,
    pub settings: Settings,
    /// Nothing but the CronJob's own starts tells the controller's zone.
    pub zone_is_untold: bool,
    /// How much more time passes between two disturbances than usual.
    pub pace: Seconds,
    verbose: bool,
}

impl History {
    pub fn new(seed: u64, cronjob: fn(&mut Rng) -> Manifest) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let started = random.choice(STARTS).unwrap() + random.i64(0..HOUR);
        let mut history = Self {
            simulator: Simulator::new(started - 25 * HOUR, seed),
            manifest: cronjob(&mut random),
            fleet: Fleet::new(Settings::default(), 1),
            random,
            started,
            entries: BTreeMap::new(),
            watermarks: BTreeMap::new(),
            events_unreliable: false,
            stalling: false,
            blind: false,
            settings: Settings::default(),
            zone_is_untold: false,
            pace: 1,
            verbose: std::env::var_os("SEED").is_some() && std::env::var_os("HISTORIES").is_none(),
        };
        history.cluster().journal = Some(Vec::new());
        history.cluster().controller_delay = history.random.i64(0..=2);
        history
    }

    /// Starts the exporter and, a minute later, creates the CronJob.
    pub fn begin(&mut self) {
        self.simulator.watches().for_each(|it| it.stalled = true);
        self.play(self.started - self.now(), |_| ());
        self.simulator.watches().for_each(|it| it.stalled = false);
        self.restart();
        self.play(MINUTE, |_| ());
        self.create();
    }

    pub fn controller_zone(&self) -> &Zone {
        &self.simulator.cluster.controller_zone
    }

    pub fn cluster(&mut self) -> &mut Cluster {
        &mut self.simulator.cluster
    }

    pub fn now(&self) -> Timestamp {
        self.simulator.cluster.now
    }

    pub fn journal(&self) -> impl DoubleEndedIterator<Item = (Timestamp, &Happening)> {
        let journal = self.simulator.cluster.journal.iter().flatten();
        let (id, own) = (it(), journal);
        own.filter_map(move |(at, of, happening)| (*of == id).then_some((*at, happening)))
    }

    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.fleet.cronjob(&it(), self.now())?.verdict())
    }

    /// What an exporter that starts now would say.
    pub fn first_sight(&self) -> Verdict {
        let (mut fleet, now) = (Fleet::new(self.settings.clone(), 1), self.now());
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

    pub fn remove_zone(&mut self) {
        self.log("remove the zone");
        self.manifest.spec.time_zone = None;
        self.cluster().remove_zone(&it());
    }

    /// A restart that carries on from the saved state.
    pub fn roll(&mut self) {
        let saved = encode(&Saved {
            records: self.fleet.retained(|_| true),
            outlook: self.fleet.outlook(),
            ..Saved::default()
        });
        self.restart();
        let (saved, now) = (decode(&saved).unwrap(), self.now());
        for kept in saved.records {
            self.fleet.recall(kept, now);
        }
        if let Some(outlook) = saved.outlook {
            self.fleet.recall_outlook(outlook, now);
        }
    }

    pub fn restart(&mut self) {
        self.log("restart");
        self.fleet = Fleet::new(self.settings.clone(), 1);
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
            self.apply(update);
            check(self);
        }
    }

    pub fn pass_time(&mut self, check: impl FnMut(&Self)) {
        let longest = self.random.choice([10, MINUTE, 10 * MINUTE, 40 * MINUTE]);
        let mut length = self.pace * self.random.i64(1..=longest.unwrap());
        if self.stalling {
            // Or the ledger would give up deleted Jobs to bound its memory.
            length = length.min(14 * MINUTE);
        }
        self.play(length, check);
    }

    /// Ends with every view proven at this very second.
    pub fn catch_up(&mut self) {
        for watch in self.simulator.watches() {
            (watch.stalled, watch.lag) = (false, 0);
        }
        self.play(MINUTE, |_| ());
        self.prove();
    }

    /// Only for watches that have told all there is.
    pub fn prove(&mut self) {
        for &resource in Resource::VARIANTS {
            self.apply(Update::Proven(resource, self.now()));
        }
    }

    fn apply(&mut self, update: Update) {
        let (now, id, mut told) = (self.now(), it(), Vec::new());
        self.fleet.apply_and_tell(0, update, now, |cronjob, entry| {
            told.extend((cronjob.id == id).then_some(entry));
        });
        let proofs = [Resource::CronJobs, Resource::Jobs].map(|view| self.fleet.proven(view));
        if let Some(watermark) = proofs[0].min(proofs[1]) {
            self.watermarks.entry(watermark).or_insert(now);
        }
        for entry in told {
            self.log(format_args!("    {entry:?}"));
            self.take(entry);
        }
    }

    fn take(&mut self, entry: Entry) {
        let row = match entry {
            Entry::Settled { at, fate, .. } => Occurrence::new(at, fate),
            Entry::Described(run) => run,
            Entry::Ended(ending) => ending.run,
            Entry::Withdrawn { after } => {
                return (self.entries)
                    .retain(|_, row| row.at <= after || row.fate == Fate::Started);
            }
            _ => return,
        };
        if row.fate != Fate::Manual
            && let Some(before) = self.entries.insert(minute(row.at), row)
        {
            // By a clock that is ahead, a CronJob and its successor can both have one tick.
            let shared = |(at, it): (Timestamp, &Happening)| {
                matches!(it, Happening::Deleted) && (0..2 * MINUTE).contains(&(row.at - at))
            };
            assert!(
                row.fate == Fate::Started || self.journal().any(shared),
                "{before:?} became {row:?}"
            );
        }
    }
}
