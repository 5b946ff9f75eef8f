//! Stories that users bring, played on the simulator's clock. Times are UTC.

mod clocks;
mod demo;
mod edits;
mod odd_objects;
mod runs;
mod scenario;
mod stuck;
mod ticks;
mod watches;
