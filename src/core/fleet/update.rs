//! What a watch has to tell.

use crate::core::facts::{Object, Resource};
use crate::core::time::Timestamp;

#[derive(Debug)]
pub enum Update {
    /// A whole list, current as of the given time. Changes since the last proof may be lost.
    Listed(Resource, Vec<Object>, Timestamp),
    Changed(Object),
    /// With the object's last state.
    Deleted(Object),
    /// Every change up to the given time has been told.
    Proven(Resource, Timestamp),
    /// It cannot be read, so nobody waits for its first list.
    Unavailable(Resource),
}
