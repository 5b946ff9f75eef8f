//! The fate of a tick that has no Job, as a table.

use super::spec::Standing;
use crate::core::reasons::MissReason;
use crate::core::record::Fate;

#[derive(Clone, Copy, Debug)]
pub(super) struct Circumstances {
    pub standing: Standing,
    pub blocked: Blocked,
    /// Its Job may have come and gone while nobody watched.
    pub may_have_run: bool,
    /// The API server refused a Job, and took none afterwards.
    pub refused: bool,
    /// A Job, or the Event of its refusal, would have been seen.
    pub watched: bool,
}

/// For how much of the tick's time Forbid held it back.
#[derive(Clone, Copy, Debug)]
pub(super) enum Blocked {
    Never,
    AtFirst,
    Throughout,
}

impl Circumstances {
    /// `None` for a tick that is not held against the CronJob. The first row that fits wins.
    pub fn fate(self) -> Option<Fate> {
        use {Blocked::*, MissReason::*, Standing::*};
        let missed = |reason| Some(Fate::Missed(reason));
        match (self.standing, self.blocked) {
            (Withdrawn, _) => None,
            (Suspended, _) => Some(Fate::Suspended),
            (_, Throughout) => missed(JobAlreadyActive),
            _ if self.may_have_run => Some(Fate::Unknown),
            _ if self.refused => missed(CreateFailed),
            (_, AtFirst) => missed(JobAlreadyActive),
            (Doubtful, Never) => None,
            (Owed, Never) if self.watched => missed(NotAttempted),
            (Owed, Never) => missed(Unobserved),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Blocked::*, MissReason::*, Standing::*, *};

    #[test]
    fn stronger_evidence_wins() {
        let missed = |reason| Some(Fate::Missed(reason));
        for (standing, blocked, signs, expected) in [
            (Withdrawn, Throughout, "ran refused watched", None),
            (Suspended, Throughout, "ran refused", Some(Fate::Suspended)),
            (Owed, Throughout, "ran refused", missed(JobAlreadyActive)),
            (Owed, AtFirst, "ran refused", Some(Fate::Unknown)),
            (Owed, AtFirst, "refused", missed(CreateFailed)),
            (Owed, AtFirst, "watched", missed(JobAlreadyActive)),
            (Owed, Never, "watched", missed(NotAttempted)),
            (Owed, Never, "", missed(Unobserved)),
            (Doubtful, Throughout, "", missed(JobAlreadyActive)),
            (Doubtful, Never, "refused", missed(CreateFailed)),
            (Doubtful, Never, "watched", None),
        ] {
            let tick = Circumstances {
                standing,
                blocked,
                may_have_run: signs.contains("ran"),
                refused: signs.contains("refused"),
                watched: signs.contains("watched"),
            };
            assert_eq!(tick.fate(), expected, "{tick:?}");
        }
    }
}
