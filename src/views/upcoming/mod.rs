//! What will run in a window of time: each run, or their number minute by minute.

mod load;
mod runs;
mod typed_time;
mod window;

pub use load::{Load, MinuteLoad};
pub use runs::Upcoming;
pub use window::Window;
