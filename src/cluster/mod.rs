//! Reads the cluster: lists and watches, decoded into facts.

mod api;
mod body;
mod complaints;
pub mod decode;
mod list;
mod selection;
mod watch;

pub use api::{Access, Api, ApiError};
pub use list::{List, list};
pub use selection::{JOB_NAME_LABEL, Selection};
pub use watch::{fresh_for, watch_all};
