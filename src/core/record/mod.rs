//! What is kept of one CronJob's past: a fold over the entries of its ledger.

pub mod archive;
mod entry;
mod fold;
mod history;
mod lengths;
mod occurrence;
mod outcomes;
mod packed;

pub use entry::{Ending, Entry, Length};
pub use fold::{Counters, Missed, Record};
pub use history::{History, ROWS_KEPT};
pub use lengths::Lengths;
pub use occurrence::{Fate, Occurrence, Offset, Outcome};
pub use outcomes::{Failure, Outcomes};
