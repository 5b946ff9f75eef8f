//! Shows the core's verdicts: as words, metrics, a page and JSON.

pub mod api;
pub mod json;
pub mod metrics;
pub mod page;
pub mod reply;
pub mod report;
pub mod runbooks;
pub mod upcoming;
pub mod words;
