//! What a person must hear now: waits have run out, effects are folded into their cause, and
//! CronJobs with one shared cause are one incident.

mod alert;
mod concern;
mod gathering;
mod incident;
mod review;
mod trouble;

pub use alert::{AlertKind, LONG_SUSPENSION, Severity};
pub use concern::{Raised, Told};
pub use incident::Incident;
pub use review::{Alert, Attention, Decisions, Subject, Survey};
pub use trouble::{Onset, Trouble, shared_form};
