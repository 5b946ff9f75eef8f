//! How the watch on one resource is doing.

use crate::core::facts::Resource;
use crate::core::time::Timestamp;

#[derive(Debug)]
pub struct ViewHealth {
    pub resource: Resource,
    pub fresh: bool,
    pub errors: u64,
    pub relists: u64,
    pub objects: usize,
}

/// How the saving of the state goes. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct StateHealth {
    pub healthy: bool,
    pub size: u64,
    pub written: u64,
}

/// What the rules choose among replicas by.
#[derive(Debug)]
pub struct Replica {
    pub selection: String,
    pub started: Timestamp,
    pub fresh_scopes: usize,
}

impl Replica {
    /// It is above zero only if it sees anything.
    pub(super) fn precedence(&self) -> i64 {
        self.fresh_scopes as i64 * 10_000_000_000 - self.started
    }
}
