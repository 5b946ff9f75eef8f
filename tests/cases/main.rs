//! Stories that users bring, played on the simulator's clock. Times are UTC.

mod attention;
mod clocks;
mod demo;
mod edits;
mod importance;
mod lengths;
mod odd_objects;
mod on_purpose;
mod pager;
mod runs;
mod saved;
mod scenario;
mod stuck;
mod suspects;
mod ticks;
mod traces;
mod watches;
