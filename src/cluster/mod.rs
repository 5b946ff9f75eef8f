//! Reads the cluster: lists and watches, decoded into facts.

mod api;
mod body;
mod clock;
mod connect;
pub mod decode;
mod error;
mod follow;
mod list;
mod pace;
mod selection;

pub use api::Api;
pub use clock::Clock;
pub use connect::{Access, tidy_no_proxy};
pub use error::ApiError;
pub use follow::{Subscriber, watch_all};
pub use list::{List, give_up_after, list};
pub use selection::{JOB_NAME_LABEL, Selection, namespace};
