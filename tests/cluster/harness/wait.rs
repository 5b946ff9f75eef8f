//! Waiting on conditions. Times are Unix seconds.

use std::thread::sleep;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(500);

pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// Polls until `probe` has a value, and fails the test after `limit` seconds.
#[track_caller]
pub fn wait_for<T>(what: &str, limit: i64, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = now() + limit;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(now() <= deadline, "not within {limit} s: {what}");
        sleep(POLL);
    }
}

#[track_caller]
pub fn eventually(what: &str, limit: i64, mut holds: impl FnMut() -> bool) {
    wait_for(what, limit, || holds().then_some(()));
}

/// Repeats the assertions in `check` up to the instant `end`.
pub fn throughout(end: i64, mut check: impl FnMut()) {
    check();
    while now() < end {
        sleep(POLL);
        check();
    }
}

/// For scenarios in which the passing of a tick is itself the condition.
pub fn wait_until(instant: i64) {
    throughout(instant, || ());
}
