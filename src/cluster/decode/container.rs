//! The status of one container of a Pod.

use compact_str::CompactString;
use serde::Deserialize;

use super::common::Time;
use crate::core::facts::CRASH_LOOP_RECOVERY;
use crate::core::reasons::StuckReason;
use crate::core::time::{Seconds, Timestamp};

/// The kubelet restarts at once, then waits this long, doubling up to the cap.
const FIRST_BACKOFF: Seconds = 10;
const LONGEST_BACKOFF: Seconds = 300;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: CompactString,
    pub state: ContainerState,
    last_state: ContainerState,
    /// It has passed its startup probe.
    pub started: Option<bool>,
    restart_count: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ContainerState {
    pub waiting: Option<StateDetails>,
    pub running: Option<StateDetails>,
    pub terminated: Option<StateDetails>,
}

/// A container's time in one state.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StateDetails {
    pub reason: CompactString,
    pub exit_code: i64,
    started_at: Time,
    pub finished_at: Time,
}

impl StateDetails {
    /// A container that could not start has the epoch as its start.
    pub fn start(&self) -> Option<Timestamp> {
        self.started_at.0.filter(|&at| at > 0)
    }
}

impl ContainerStatus {
    pub fn last_exit(&self) -> Option<&StateDetails> {
        self.state
            .terminated
            .as_ref()
            .or(self.last_state.terminated.as_ref())
    }

    /// The earliest start that the status still shows.
    pub fn first_start(&self) -> Option<Timestamp> {
        let spells = [
            &self.state.running,
            &self.state.terminated,
            &self.last_state.terminated,
        ];
        spells
            .into_iter()
            .flatten()
            .filter_map(StateDetails::start)
            .min()
    }

    pub fn hindrance(&self) -> Option<StuckReason> {
        match self.state.waiting.as_ref()?.reason.as_str() {
            "ErrImagePull"
            | "ImagePullBackOff"
            | "InvalidImageName"
            | "ErrImageNeverPull"
            | "ImageInspectError"
            | "RegistryUnavailable"
            | "SignatureValidationFailed" => Some(StuckReason::ImagePull),
            "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
                Some(StuckReason::ConfigError)
            }
            "PostStartHookError" => Some(StuckReason::HookFailed),
            _ => None,
        }
    }

    /// The status shows only the last crash, so the backoffs before it are added up.
    pub fn crashing_since(&self, placed: Timestamp) -> Option<Timestamp> {
        let backing_off = self
            .state
            .waiting
            .as_ref()
            .is_some_and(|wait| wait.reason == "CrashLoopBackOff");
        let Some(exit) = self.last_exit().filter(|exit| exit.exit_code != 0) else {
            return backing_off.then_some(placed);
        };
        let ended = exit.finished_at.0.unwrap_or(placed);
        if exit
            .start()
            .is_some_and(|start| ended - start >= CRASH_LOOP_RECOVERY)
        {
            return backing_off.then_some(ended);
        }
        let waits = (1..self.restart_count.clamp(0, 1 << 20))
            .map(|nth| LONGEST_BACKOFF.min(FIRST_BACKOFF << (nth - 1).min(8)));
        (backing_off || self.restart_count >= 2).then(|| placed.max(ended - waits.sum::<Seconds>()))
    }
}
