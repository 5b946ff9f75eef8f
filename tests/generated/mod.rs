//! Files that a test writes anew when `UPDATE` is set.

use std::{env, fs};

#[track_caller]
pub fn assert_file_holds(path: &str, expected: &str) {
    if env::var_os("UPDATE").is_some() {
        fs::write(path, expected).unwrap();
    }
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        expected,
        "{path} is out of date"
    );
}
