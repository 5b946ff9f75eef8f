//! The page at `/`: the fleet or, with `?namespace=…&cronjob=…`, one CronJob.
//!
//! Every link is a bare query, so the page works under any path that a proxy gives it.

mod cronjob;
mod fleet;
mod frame;
mod listing;
mod query;
mod record;
mod search;
mod upcoming;

use parking_lot::Mutex;

use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::views::reply::Reply;
pub use frame::{Frame, SCRIPT};
use query::Query;

pub fn render(fleet: &Mutex<Fleet>, frame: Frame, query: &str) -> Reply {
    let query = Query::parse(query);
    if query.view == "upcoming" {
        upcoming::render(fleet, frame, &query.namespace)
    } else if query.cronjob.is_empty() {
        fleet::render(fleet, frame, query)
    } else {
        cronjob::render(fleet, frame, &Id::new(&query.namespace, &query.cronjob))
    }
}
