//! One thing that is wrong, and where.

use crate::core::facts::Id;
use crate::core::schedule::Zone;
use crate::core::time::Timestamp;

/// Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

impl LineColumn {
    pub const START: Self = Self { line: 1, column: 1 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gravity {
    Warning,
    Error,
    /// The manifest was not checked.
    Unread,
}

#[derive(Debug)]
pub struct Finding {
    pub at: LineColumn,
    pub gravity: Gravity,
    pub rule: &'static str,
    pub cronjob: Option<Id>,
    /// What will really happen.
    pub message: String,
    pub remedy: String,
    pub next_ticks: Option<(Zone, Vec<Timestamp>)>,
}

impl Finding {
    pub fn error(
        at: LineColumn,
        rule: &'static str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            at,
            gravity: Gravity::Error,
            rule,
            cronjob: None,
            message: message.into(),
            remedy: remedy.into(),
            next_ticks: None,
        }
    }

    pub fn unreadable(at: LineColumn, message: impl Into<String>, remedy: &str) -> Self {
        Self {
            gravity: Gravity::Unread,
            ..Self::error(at, "unreadable", message, remedy)
        }
    }

    pub fn template(at: LineColumn) -> Self {
        let remedy = "Render it first, as in: helm template CHART | cronjob-exporter lint -";
        Self {
            rule: "template",
            ..Self::unreadable(at, "This is a template, not a manifest.", remedy)
        }
    }
}
