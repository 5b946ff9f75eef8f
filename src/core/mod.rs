//! What is known of each CronJob and what follows from it. No I/O, no clock and no Kubernetes types.

mod allowance;
pub mod annotations;
pub mod attention;
mod controller_zone;
pub mod duration;
pub mod facts;
pub mod fleet;
pub mod health;
mod ledger;
pub mod policy;
pub mod reasons;
pub mod record;
pub mod risk;
pub mod schedule;
pub mod text;
pub mod time;
pub mod verdict;
