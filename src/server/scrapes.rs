//! Lets the scrapes that wait share one render.
//!
//! Served one by one, each client that stalls would add its timeout to Prometheus's wait. Served together, they
//! time out together.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::{
    permits::Permits,
    site::Site,
    stream::{self, Recipient},
};
use crate::views::metrics::Format;

/// Each render holds a snapshot of every CronJob. Two serve a pair of Prometheus replicas side by side.
const RENDERS_AT_ONCE: usize = 2;

pub struct Scrapes {
    permits: Permits,
    /// By format and gzip. Each entry has one task that waits for a permit.
    waiting: Mutex<HashMap<(u8, bool), Vec<Recipient>>>,
}

impl Scrapes {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            permits: Permits::new(RENDERS_AT_ONCE),
            waiting: Mutex::default(),
        })
    }

    /// Adds `recipient` to the next render that begins, so that it never gets data older than its request.
    pub fn join(
        self: Arc<Self>,
        site: Arc<dyn Site>,
        format: Format,
        gzip: bool,
        recipient: Recipient,
    ) {
        let encoding = (format as u8, gzip);
        let mut waiting = self.waiting.lock();
        if let Some(recipients) = waiting.get_mut(&encoding) {
            recipients.retain(Recipient::is_connected);
            return recipients.push(recipient);
        }
        waiting.insert(encoding, vec![recipient]);
        drop(waiting);
        tokio::spawn(async move {
            let permit = self.permits.take().await;
            let recipients = self.waiting.lock().remove(&encoding);
            stream::start(permit, recipients.unwrap_or_default(), gzip, move |out| {
                site.write_metrics(format, out)
            });
        });
    }
}
