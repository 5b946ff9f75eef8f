//! Any annotation value: no panic, no hang, and either a setting in range or a reported refusal.

#![no_main]

use libfuzzer_sys::fuzz_target;
use parsers::core::annotations::{Annotations, PREFIX};
use parsers::core::duration;

const NAMES: [&str; 8] = [
    "importance",
    "grace",
    "pod-start-grace",
    "min-duration",
    "max-duration",
    "max-success-age",
    "failure-threshold",
    "ignore",
];

fuzz_target!(|value: &str| {
    let refused = Annotations {
        bad: true,
        ..Annotations::default()
    };
    for name in NAMES.into_iter().chain([value]) {
        let key = format!("{PREFIX}{name}");
        let read = Annotations::read([(key.as_str(), value)]);
        assert!(!read.bad || read == refused);
        assert_ne!(read.failure_threshold, Some(0));

        let waits = read.grace.or(read.pod_start_grace).or(read.max_success_age);
        if let Some(seconds) = waits.or(read.min_duration).or(read.max_duration) {
            assert!((0..=3_653 * 86_400).contains(&seconds));
            assert_eq!(duration::parse(&format!("{seconds}s")), Ok(seconds));
        }
    }
});
