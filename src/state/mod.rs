//! The saved state: its format, its two homes, and when it is written.

mod config_maps;
mod fault;
mod file;
pub mod format;
mod home;
mod keeper;
mod reading;

pub use fault::StateFault;
pub use home::{Home, Place};
pub use keeper::{Keeper, Unsaved};
pub use reading::load;
