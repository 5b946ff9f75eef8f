//! Decides when the state is written, and how much of it. Every write follows a read, so that
//! replicas add to each other's records and nothing unreadable is written over.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::fault::StateFault;
use super::format::{self, SHARDS, Saved, Stamp};
use super::home::{Head, Home, off_thread};
use super::reading::decode;
use crate::core::facts::{CronJob, Id};
use crate::core::fleet::{Fleet, Retained};
use crate::core::record::{Entry, Outcome};

/// In bytes, and in records of which that many bytes could be the whole.
const LARGEST_HEAD: usize = 600_000;
const MOST_IN_HEAD: usize = 2500;
/// In bytes a second, for trouble and for the rest. Together they stay under 2 MB a minute.
const URGENT_RATE: u64 = 20_000;
const ROUTINE_RATE: u64 = 10_000;
const URGENT_PAUSE: [u64; 2] = [5, 18];
const LEAST_ROUTINE_PAUSE: u64 = 60;
/// The replica that this one replaces has its last word within this time.
const HANDOVER: Duration = Duration::from_secs(600);
/// The watches wait no longer for the first read.
const LONGEST_START: Duration = Duration::from_secs(20);
const LOOK_AGAIN: Duration = Duration::from_secs(10);

/// What has changed since it was last written, and how the saving goes.
#[derive(Default)]
pub struct Unsaved {
    /// Those with a failure, a miss or an edit.
    urgent: BTreeSet<Id>,
    /// An alert or an incident has begun, changed or ended.
    decided: bool,
    any: bool,
    pub fault: Option<String>,
    /// In bytes.
    pub size: u64,
    pub written: u64,
}

impl Unsaved {
    fn is_urgent(&self) -> bool {
        self.decided || !self.urgent.is_empty()
    }

    pub fn note(&mut self, cronjob: &CronJob, entry: &Entry) {
        let row = match entry {
            Entry::Described(row) => Some(*row),
            entry => entry.concluded(),
        };
        let is_trouble = row
            .and_then(|row| row.outcome())
            .is_some_and(Outcome::is_trouble);
        if is_trouble || *entry == Entry::SpecEnded {
            self.urgent.insert(cronjob.id.clone());
        }
        self.any = true;
    }
}

pub struct Keeper {
    home: Home,
    fleet: Arc<Mutex<Fleet>>,
    unsaved: Arc<Mutex<Unsaved>>,
    /// Its own mark, and that of the shards which it has written or read.
    stamp: Stamp,
    /// Of the head that it last wrote, which need not be decoded again.
    own_head: Option<u64>,
    /// The records that are newer in the head than in the shards.
    in_head: BTreeSet<Id>,
    started: Instant,
    next_read: Instant,
    next_urgent: Instant,
    next_routine: Instant,
}

impl Keeper {
    pub fn new(home: Home, fleet: Arc<Mutex<Fleet>>, unsaved: Arc<Mutex<Unsaved>>) -> Self {
        fleet.lock().keep_records();
        let now = Instant::now();
        Self {
            home,
            fleet,
            unsaved,
            stamp: Stamp {
                writer: fastrand::u64(1..),
                ..Stamp::default()
            },
            own_head: None,
            in_head: BTreeSet::new(),
            started: now,
            next_read: now,
            next_urgent: now,
            next_routine: now,
        }
    }

    /// Reads the state for the first time. If that fails, a later read makes up for it.
    pub async fn start(&mut self) {
        let read = tokio::time::timeout(LONGEST_START, self.read()).await;
        match read.unwrap_or_else(|late| Err(std::io::Error::from(late).into())) {
            // A first state is written even if nothing happens, to say when the record began.
            Ok(head) => self.unsaved.lock().any |= head.part.is_empty(),
            Err(fault) => self.report(Err(fault)),
        }
    }

    pub async fn run(&mut self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            if !self.fleet.lock().has_a_view() {
                continue;
            }
            let now = Instant::now();
            let decided = self.fleet.lock().take_decided();
            let (urgent, any, failed) = {
                let mut unsaved = self.unsaved.lock();
                unsaved.decided |= decided;
                (unsaved.is_urgent(), unsaved.any, unsaved.fault.is_some())
            };
            let routine = any && now >= self.next_routine;
            let writes = routine || urgent && now >= self.next_urgent;
            let looks = now >= self.next_read && (failed || now < self.started + HANDOVER);
            if looks || writes && !failed {
                // Only a write shows that a fault has passed.
                let outcome = self.save(routine || failed, writes).await;
                self.report(outcome);
            }
        }
    }

    /// The last write, which the replica that takes over will read.
    pub async fn finish(&mut self) {
        let mut outcome = self.save(true, true).await;
        if outcome.as_ref().is_err_and(is_conflict) {
            outcome = self.save(true, true).await;
        }
        self.report(outcome);
    }

    fn report(&mut self, outcome: Result<(), StateFault>) {
        if outcome.as_ref().is_err_and(is_conflict) {
            return;
        }
        if outcome.is_err() {
            self.next_read = Instant::now() + 3 * LOOK_AGAIN;
        }
        let (place, fault) = (&self.home.place, outcome.err().map(|it| it.to_string()));
        let before = std::mem::replace(&mut self.unsaved.lock().fault, fault.clone());
        match (before, fault) {
            (None, Some(fault)) => {
                tracing::warn!("going on without the saved state at {place}: {fault}")
            }
            (Some(_), None) => tracing::info!("the state is saved at {place} again"),
            _ => {}
        }
    }

    /// Takes in what another process has written.
    async fn read(&mut self) -> Result<Head, StateFault> {
        self.next_read = Instant::now() + LOOK_AGAIN;
        let mut head = self.home.head().await?;
        if self.own_head == Some(fingerprint(&head.part)) {
            return Ok(head);
        }
        let Saved {
            stamp,
            records,
            outlook,
        } = decode(head.part.clone().into(), &head).await?;
        if stamp.writer == self.stamp.writer {
            return Ok(head);
        }
        let mut size = head.part.len();
        self.in_head.extend(records.iter().map(|it| it.id.clone()));
        let in_head = BTreeSet::from_iter(records.iter().map(|it| it.id.clone()));
        self.recall(records).await;
        if stamp.shards.is_some() && stamp.shards != self.stamp.shards {
            for nth in 0..SHARDS {
                let shard = self.home.shard(&mut head, nth).await?;
                size += shard.len();
                let mut records = decode(shard, &head).await?.records;
                records.retain(|it| !in_head.contains(&it.id));
                self.recall(records).await;
            }
            self.in_head = in_head;
            self.rest_after_all(size);
        } else if stamp.shards.is_none() && size > 0 {
            self.unsaved.lock().size = size as u64;
        }
        self.stamp.shards = stamp.shards;
        if let Some(outlook) = outlook {
            self.fleet
                .lock()
                .recall_outlook(outlook, self.home.api.clock.now());
        }
        Ok(head)
    }

    async fn recall(&self, records: Vec<Retained>) {
        for kept in records {
            let (id, now) = (kept.id.clone(), self.home.api.clock.now());
            let knows_more = self.fleet.lock().recall(kept, now);
            match knows_more {
                true => self.unsaved.lock().urgent.insert(id),
                false => self.unsaved.lock().urgent.remove(&id),
            };
            tokio::task::coop::consume_budget().await;
        }
    }

    fn rest_after_all(&mut self, size: usize) {
        let pause = LEAST_ROUTINE_PAUSE.max(size as u64 / ROUTINE_RATE);
        self.next_routine = Instant::now() + Duration::from_secs(pause);
        self.unsaved.lock().size = size as u64;
    }

    async fn save(&mut self, all: bool, urgent: bool) -> Result<(), StateFault> {
        let mut old = self.read().await?;
        if !(all || urgent && self.unsaved.lock().is_urgent()) {
            return Ok(());
        }
        old.shards.clear();
        if old.cluster.is_none() {
            old = self.home.create().await?;
        }
        self.stamp.cluster = old.cluster.clone().unwrap_or_default();
        let taken = std::mem::take(&mut self.unsaved.lock().urgent);
        let decided = std::mem::take(&mut self.unsaved.lock().decided);
        self.in_head.extend(taken.iter().cloned());
        let outcome = self.write(&old, all).await;
        if outcome.is_err() {
            let mut unsaved = self.unsaved.lock();
            unsaved.any = true;
            unsaved.decided |= decided;
            unsaved.urgent.extend(taken);
        }
        outcome
    }

    async fn write(&mut self, old: &Head, all: bool) -> Result<(), StateFault> {
        let has_room = !all && self.stamp.shards.is_some() && self.in_head.len() <= MOST_IN_HEAD;
        let news = match has_room {
            true => Some(
                self.encode(&self.stamp, true, |id| self.in_head.contains(id))
                    .await?,
            ),
            false => None,
        };
        let (stamp, head, shards) = match news.filter(|it| it.len() <= LARGEST_HEAD) {
            Some(news) => (self.stamp.clone(), news, None),
            None => self.encode_all().await?,
        };
        let size = head.len() + shards.iter().flatten().map(Vec::len).sum::<usize>();
        let is_whole = shards.is_some();
        let own_head = Some(fingerprint(&head));
        self.home.write(old, head, shards).await?;
        (self.stamp, self.own_head) = (stamp, own_head);
        self.unsaved.lock().written += size as u64;
        let pause = (size as u64 / URGENT_RATE).clamp(URGENT_PAUSE[0], URGENT_PAUSE[1]);
        self.next_urgent = Instant::now() + Duration::from_secs(pause);
        if is_whole {
            self.in_head.clear();
            self.rest_after_all(size);
        }
        Ok(())
    }

    async fn encode_all(&self) -> Result<(Stamp, Vec<u8>, Option<Vec<Vec<u8>>>), StateFault> {
        self.unsaved.lock().any = false;
        let mut stamp = Stamp {
            shards: None,
            ..self.stamp.clone()
        };
        if self.fleet.lock().records().count() <= MOST_IN_HEAD {
            let head = self.encode(&stamp, true, |_| true).await?;
            if head.len() <= LARGEST_HEAD {
                return Ok((stamp, head, Some(Vec::new())));
            }
        }
        stamp.shards = Some(fastrand::u64(..));
        let mut shards = Vec::new();
        for nth in 0..SHARDS {
            shards.push(self.encode(&stamp, false, |id| shard_of(id) == nth).await?);
        }
        let head = self.encode(&stamp, true, |_| false).await?;
        Ok((stamp, head, Some(shards)))
    }

    /// The fleet is locked only for the copy.
    async fn encode(
        &self,
        stamp: &Stamp,
        is_head: bool,
        is_chosen: impl Fn(&Id) -> bool,
    ) -> Result<Vec<u8>, StateFault> {
        let saved = {
            let fleet = self.fleet.lock();
            Saved {
                stamp: stamp.clone(),
                records: fleet.retained(is_chosen),
                outlook: is_head.then(|| fleet.outlook()).flatten(),
            }
        };
        off_thread(move || format::encode(&saved)).await
    }
}

fn fingerprint(part: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(part)
}

/// A record stays in its shard, so that a write which is cut off between two loses none.
fn shard_of(id: &Id) -> usize {
    let mut checksum = flate2::Crc::new();
    checksum.update(id.namespace.as_bytes());
    checksum.update(id.name.as_bytes());
    checksum.sum() as usize % SHARDS
}

/// Another replica wrote first. The next read takes that in.
fn is_conflict(fault: &StateFault) -> bool {
    matches!(fault, StateFault::Api(error) if error.code() == Some(409))
}
