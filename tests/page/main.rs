//! The page, rendered in this process from the demo and from fleets made here.

mod cronjob;
mod doubt;
mod fleet;
mod support;
