//! Format 2 is a part of format 1 followed by an optional [`SavedOutlook`]. Users have these bytes,
//! so no field here may change, move or go.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::v1::Word;

pub type SavedLabels = Vec<(Word, Word)>;

/// Times are Unix seconds.
#[derive(Serialize, Deserialize)]
pub struct SavedOutlook {
    pub began: i64,
    pub as_of: i64,
    pub filter: String,
    pub incidents: Vec<SavedIncident>,
    pub told: Vec<SavedTold>,
    /// Namespace, name and labels.
    pub vital: Vec<(Word, CompactString, SavedLabels)>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedIncident {
    pub serial: u32,
    pub alert: Word,
    pub reason: Word,
    pub namespace: Option<Word>,
    pub labels: SavedLabels,
    pub since: i64,
    pub open_until: i64,
    pub waning: Option<i64>,
    pub warns: bool,
    pub pages: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SavedTold {
    pub namespace: Word,
    pub name: CompactString,
    /// The warning and the critical alert: its name, and whether the incident stands for it.
    pub alerts: [Option<(Word, bool)>; 2],
    pub incident: Option<u32>,
}
