//! Incidents and alerts in plain words.
