//! Bounds how much costly work runs at once.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

/// Under Prometheus's default scrape timeout of 10 s, so that it reports our 503 and not a timeout.
pub const MAX_WAIT: Duration = Duration::from_secs(8);

/// A semaphore whose holders can tell that somebody waits.
pub struct Permits {
    free: Arc<Semaphore>,
    /// Has one receiver for each waiter, also when a wait is cancelled.
    waiters: watch::Sender<()>,
}

pub struct Permit {
    _permit: OwnedSemaphorePermit,
    waiters: watch::Sender<()>,
}

impl Permits {
    pub fn new(at_once: usize) -> Self {
        Self {
            free: Arc::new(Semaphore::new(at_once)),
            waiters: watch::Sender::new(()),
        }
    }

    pub async fn take(&self) -> Permit {
        let permit = match self.free.clone().try_acquire_owned() {
            Ok(permit) => Ok(permit),
            Err(_) => {
                let _waiting = self.waiters.subscribe();
                self.free.clone().acquire_owned().await
            }
        };
        Permit {
            _permit: permit.expect("the semaphore is never closed"),
            waiters: self.waiters.clone(),
        }
    }
}

impl Permit {
    pub fn is_wanted(&self) -> bool {
        self.waiters.receiver_count() > 0
    }
}
