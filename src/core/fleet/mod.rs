//! All the ledgers.

mod door;
mod outlook;
mod records;
mod routing;
mod scope;
mod shelf;
mod slot;
mod update;

pub use crate::core::ledger::{ALWAYS, Edit, EditKind, Retained, RetainedSpec};
pub use door::{Delays, Fleet};
pub use outlook::Outlook;
pub use update::Update;
