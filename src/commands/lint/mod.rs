//! `lint`: checks manifests, with no cluster.

mod admission;
mod field_types;
mod files;
mod finding;
mod first_sight;
mod manifests;
mod output;
mod run;
mod yaml;

pub use run::report;
