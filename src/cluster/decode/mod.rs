//! Slim, lenient types for the five resources. What they do not name is skipped unread, so no
//! Pod template or environment is ever held.

mod common;
mod container;
mod cronjob;
mod decodable;
mod event;
mod job;
mod namespace;
mod pod;

pub use cronjob::ApiCronJob;
pub use decodable::Decode;
pub use event::ApiEvent;
pub use job::ApiJob;
pub use namespace::ApiNamespace;
pub use pod::ApiPod;
