//! Turns a ledger into a verdict.

mod clues;
mod forecast;
mod judge;
mod onset;
mod plan;
mod problems;
mod risks;
mod story;
mod stuck;
mod survey;
mod suspects;

pub(crate) use forecast::Forecast;
pub use judge::Judge;
pub use plan::{ExpectedRun, Plan, Prospect};
pub use suspects::Suspects;
