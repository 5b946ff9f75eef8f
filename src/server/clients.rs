//! The open connections: how long each may stay, and which one goes when there are too many.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{
    sync::{Notify, watch},
    time::{Instant, timeout},
};

const MAX_CONNECTIONS: usize = 256;
/// For the TLS handshake and the head of the first request together.
const FIRST_REQUEST_DEADLINE: Duration = Duration::from_secs(10);
/// From one answer to the next request. Longer than a usual scrape interval, so that Prometheus keeps its connection.
const NEXT_REQUEST_DEADLINE: Duration = Duration::from_secs(150);

/// One connection.
#[derive(Clone)]
pub struct Client {
    /// When a request last came, or a render for it ended.
    pub last_active: watch::Sender<Instant>,
    /// Closes the connection. A render keeps a clone, which marks the client as busy.
    pub dismissal: Arc<Notify>,
}

impl Client {
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.dismissal) > 1
    }

    /// Completes when the connection must be closed: it was dismissed, or its next request is overdue.
    pub fn dismissed(&self) -> impl Future<Output = ()> {
        // Now, not at the first poll, which may come after the first request.
        let mut requests = self.last_active.subscribe();
        let overdue = async move {
            let mut deadline = FIRST_REQUEST_DEADLINE;
            while timeout(deadline, requests.changed()).await.is_ok() {
                deadline = NEXT_REQUEST_DEADLINE;
            }
        };
        async {
            tokio::select! {
                () = overdue => {}
                () = self.dismissal.notified() => {}
            }
        }
    }
}

#[derive(Default)]
pub struct Clients(Vec<Weak<Client>>);

impl Clients {
    /// Never refuses, since the newcomer may be a probe. At the cap, the one that was active longest ago goes.
    pub fn admit(&mut self) -> Arc<Client> {
        let mut open: Vec<_> = self.0.iter().filter_map(Weak::upgrade).collect();
        if open.len() >= MAX_CONNECTIONS {
            // The larger group pays, so that idle clients do not push out a scrape, nor scrapes a probe.
            let most_are_busy = open.iter().filter(|it| it.is_busy()).count() > open.len() / 2;
            let rank = |it: &Client| (it.is_busy() != most_are_busy, *it.last_active.borrow());
            if let Some(oldest) = (0..open.len()).min_by_key(|&index| rank(&open[index])) {
                open.swap_remove(oldest).dismissal.notify_one();
            }
        }
        let client = Arc::new(Client {
            last_active: watch::Sender::new(Instant::now()),
            dismissal: Arc::default(),
        });
        self.0 = open.iter().chain([&client]).map(Arc::downgrade).collect();
        client
    }
}
