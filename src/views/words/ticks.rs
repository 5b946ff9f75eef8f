//! What became of each tick.

use strum::{IntoStaticStr, VariantArray};

use super::problems;
use super::times::local_time;
use crate::core::duration::brief;
use crate::core::reasons::{FailReason, RunResult, StuckReason};
use crate::core::record::{Fate, Occurrence, Outcome};
use crate::core::text::printable;
use crate::core::time::{Seconds, Timestamp};
use crate::core::verdict::{Omission, Story};

/// A tick's fate and its run's result, in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum TickLabel {
    Succeeded,
    Active,
    Failed,
    Stuck,
    Missed,
    Due,
    Replaced,
    Deleted,
    Suspended,
    Unknown,
    /// It came after the last proof of a view that is out of date.
    Unseen,
    /// Stands for ticks that are not listed.
    Omitted,
}

impl TickLabel {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

/// One line of a CronJob's history.
pub struct TickRow {
    at: Timestamp,
    /// Empty for an omission.
    pub time: String,
    pub outcome: TickLabel,
    /// What the outcome's word leaves out. May be empty.
    pub detail: String,
    pub job: String,
    /// From the tick to the Job's creation and to its first running container, where known.
    pub delays: [String; 2],
    /// How long it ran, or has been seen to run.
    pub ran: Option<Seconds>,
}

impl TickRow {
    fn without_run(story: &Story, at: Timestamp, outcome: TickLabel, detail: &str) -> Self {
        Self {
            at,
            time: local_time(story, at),
            outcome,
            detail: detail.into(),
            job: String::new(),
            delays: Default::default(),
            ran: None,
        }
    }

    fn of(story: &Story, entry: &Occurrence, job: &str) -> Self {
        let verdict = &story.verdict;
        let stuck = story.stuck.iter().find(|it| it.0 == job).map(|it| it.1);
        let (outcome, why) = match outcome(entry, stuck) {
            (TickLabel::Due, _) if verdict.is_out_of_date() => {
                (TickLabel::Due, "no Job when last seen")
            }
            (TickLabel::Active, _) if verdict.is_out_of_date() => {
                (TickLabel::Active, "when last seen")
            }
            told => told,
        };
        let kind = match entry.fate {
            Fate::Manual => "started by hand",
            _ if entry.start_line() > entry.at => "caught up after an edit or a resume",
            _ => "",
        };
        let details = Vec::from_iter([kind, why].into_iter().filter(|part| !part.is_empty()));
        let delay = |offset| Some(format!("+{}", brief(entry.delay(offset)?)));
        let running = entry
            .time(entry.pod_running)
            .filter(|_| entry.result.is_none());
        // Its time would count from its Job's creation.
        let never_ran = matches!(entry.fail_reason, Some(FailReason::Stuck(_)))
            && entry.time(entry.pod_running).is_none();
        Self {
            job: printable(job),
            delays: [entry.job_created, entry.pod_running].map(|it| delay(it).unwrap_or_default()),
            ran: (entry.duration().filter(|_| !never_ran))
                .or(running.map(|since| (verdict.as_of - since).max(0))),
            ..Self::without_run(story, entry.at, outcome, &details.join("; "))
        }
    }

    fn omitted(story: &Story, &Omission { after, missed }: &Omission) -> Self {
        let detail = match missed {
            0 => "more ticks, which are not listed".into(),
            _ => format!("more ticks, {missed} of them missed"),
        };
        Self {
            time: String::new(),
            ..Self::without_run(story, after, TickLabel::Omitted, &detail)
        }
    }

    /// `26s`, or `7m so far`. May be empty.
    pub fn duration(&self) -> String {
        match (self.ran.map(brief), self.outcome) {
            (Some(length), TickLabel::Active | TickLabel::Stuck) => format!("{length} so far"),
            (length, _) => length.unwrap_or_default(),
        }
    }
}

/// Oldest first.
pub fn ticks(story: &Story) -> Vec<TickRow> {
    let known = story.history.iter();
    let known =
        known.map(|(entry, job)| TickRow::of(story, entry, job.as_deref().unwrap_or_default()));
    let unseen =
        |&at| TickRow::without_run(story, at, TickLabel::Unseen, "the cluster is out of sight");
    let omitted = story.omissions.iter().map(|it| TickRow::omitted(story, it));
    let mut rows = Vec::from_iter(known.chain(story.unseen.iter().map(unseen)).chain(omitted));
    rows.sort_by_key(|row| row.at);
    rows
}

/// Why a tick did not succeed. May be empty.
pub fn cause(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Failed(reason) => problems::failure(reason),
        Outcome::Replaced => "still running at the next tick",
        Outcome::Deleted => "its Job was deleted before it ended",
        Outcome::Missed(reason) => problems::miss(reason),
        Outcome::Unknown => "nobody was watching, and no Job is left",
        Outcome::Succeeded | Outcome::Suspended => "",
    }
}

fn outcome(entry: &Occurrence, stuck: Option<StuckReason>) -> (TickLabel, &'static str) {
    match (entry.fate, entry.result) {
        (Fate::Due, _) => (TickLabel::Due, "no Job yet; it can still start"),
        (Fate::Missed(reason), _) => (TickLabel::Missed, problems::miss(reason)),
        (Fate::Suspended, _) => (TickLabel::Suspended, ""),
        (Fate::Unknown, _) => (TickLabel::Unknown, "missed, or its Job was cleaned away"),
        (_, Some(RunResult::Succeeded)) => (TickLabel::Succeeded, ""),
        (_, Some(RunResult::Failed)) => (
            TickLabel::Failed,
            entry.fail_reason.map_or("", problems::failure),
        ),
        (_, Some(RunResult::Replaced)) => (TickLabel::Replaced, cause(Outcome::Replaced)),
        (_, Some(RunResult::Lost)) if entry.time(entry.ended).is_some() => {
            (TickLabel::Deleted, cause(Outcome::Deleted))
        }
        (_, Some(RunResult::Lost)) => (TickLabel::Unknown, "it started, but its Job is gone"),
        (_, None) if entry.time(entry.job_created).is_none() => {
            (TickLabel::Unknown, "it started, but its Job was not seen")
        }
        (_, None) if let Some(reason) = stuck => (TickLabel::Stuck, problems::stuck(reason)),
        (_, None) => (TickLabel::Active, ""),
    }
}
